package pgfunc

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// Exact averages and variances follow from a count, a sum and a sum of squares. DuckDB gathers those,
// so they work in windows and in parallel. What could overflow it is summed in parts.

// Total says how to gather one of them.
type Total struct {
	// Split, if set, is applied to each value first.
	Split *Function
	// Parts are aggregates of one argument.
	Parts []*Function
	// Join, if set, makes the total of their results. Otherwise there is only one.
	Join *Function
}

// summableDigits is the precision of which a DECIMAL can hold the sum of ten billion values.
const summableDigits = schema.MaxPrecision - 10

func part(aggregator, sql string, returns schema.Type) *Function {
	name := aggregator
	if sql != "$1" {
		name += " of " + sql // calls are told apart by name
	}
	return &Function{Name: name, Class: Aggregate, Aggregator: aggregator, SQL: sql, Returns: returns}
}

// Count counts the values of a type that are not NULL. It shares the Split of a Varying's Sum.
func Count(t schema.Type) Total {
	if IsVarying(t) {
		return Total{Split: Sum(t).Split, Parts: []*Function{part("count", field(scaleField), Int8)}}
	}
	return Total{Parts: []*Function{part("count", "$1", Int8)}}
}

// Largest picks the largest of integers.
var Largest = Total{Parts: []*Function{part("max", "$1", Int4)}}

// Sum adds up integers or numerics of a type.
func Sum(t schema.Type) Total {
	switch whole, scale := Digits(t); {
	case IsVarying(t):
		return inLimbs("SUM", func(*number) {})
	case whole+scale > summableDigits:
		return inWords(scale)
	default:
		return Total{Parts: []*Function{part("sum", "$1", Exact(scale))}}
	}
}

// SumOfSquares is Sum for the squares.
func SumOfSquares(t schema.Type) Total {
	const high, low = "($1 >> 32)", "($1 & 4294967295)"
	switch whole, scale := Digits(t); {
	case t.Kind == schema.Int64:
		lowSquare := fmt.Sprintf("CAST(%[1]s AS UBIGINT) * CAST(%[1]s AS UBIGINT)", low)
		return weighted([]string{high + " * " + high, high + " * " + low, lowSquare}, []uint{64, 33, 0}, 0)
	case IsInteger(t):
		return Total{Parts: []*Function{part("sum", "CAST($1 AS BIGINT) * $1", Exact(0))}}
	case 2*(whole+scale) <= summableDigits:
		return Total{Parts: []*Function{part("sum", fmt.Sprintf("CAST($1 AS DECIMAL(38, %d)) * $1", scale), Exact(2*scale))}}
	}
	return inLimbs("SQUARES", square)
}

func square(x *number) { x.Mul(x, x) }

// weighted sums integer terms. The total is that of each sum times 2^shift, with a point put in at the scale.
func weighted(terms []string, shifts []uint, scale int) (t Total) {
	for _, term := range terms {
		t.Parts = append(t.Parts, part("sum", term, Exact(0)))
	}
	unit := numeric.New(1, scale)
	join := onNumbers("JOIN", slices.Repeat(takes(Numeric), len(terms)), Varying, func(z *number, sums []number) error {
		z.SetInt64(0)
		for i := range sums {
			z.Add(z, sums[i].Lsh(&sums[i], shifts[i]))
		}
		z.Mul(z, unit)
		return nil
	})
	t.Join = &join
	return t
}

// inWords sums the upper and lower 64 bits of DECIMALs apart.
func inWords(scale int) Total {
	t := weighted([]string{field(0), field(1)}, []uint{64, 0}, scale)
	t.Split = &Function{Name: "WORDS", Returns: structOf(Int8, Int8), Batch: func(args *schema.Batch, out *schema.Vector) error {
		in, upper, lower := args.Columns[0], out.Children[0], out.Children[1]
		for row, n := range in.Decimals {
			if in.IsNull(row) {
				upper.Append(nil)
				lower.Append(nil)
			} else { // a lower word whose first bit is set counts as negative, and so borrows
				upper.AppendInt(n.High + int64(n.Low>>63))
				lower.AppendInt(int64(n.Low))
			}
		}
		out.Len += args.Len
		return nil
	}}
	return t
}

func field(place int) string { return fmt.Sprintf("struct_extract_at($1, %d)", place+1) }

func structOf(types ...schema.Type) schema.Type {
	t := schema.Of(schema.Struct)
	for _, fieldType := range types {
		t.Fields = append(t.Fields, schema.Field{Type: fieldType})
	}
	return t
}

// After its limbs a value has its scale, and its text if it is one of the few that limbs cannot hold.
const scaleField, textField = numeric.Limbs, numeric.Limbs + 1

// inLimbs sums what prepare makes of any numerics. In place of a quotient, its Split takes the operands.
func inLimbs(name string, prepare func(*number)) (t Total) {
	for place := range numeric.Limbs {
		t.Parts = append(t.Parts, part("sum", field(place), Exact(0)))
	}
	t.Parts = append(t.Parts, part("max", field(scaleField), Int4), part("string_agg", field(textField)+", ' '", Text))
	fields := append(slices.Repeat(takes(Int8), numeric.Limbs), Int4, Text)
	t.Split = &Function{Name: "LIMBS OF " + name, Returns: structOf(fields...), Batch: func(args *schema.Batch, out *schema.Vector) error {
		var x, divisor number
		for row := range args.Len {
			if hasNull(args, row) {
				for _, child := range out.Children {
					child.Append(nil)
				}
				continue
			}
			_ = readNumber(&x, args.Columns[0], row) // it is no text
			if len(args.Columns) > 1 {
				_ = readNumber(&divisor, args.Columns[1], row)
				if err := x.Quo(&x, &divisor); err != nil {
					return err
				}
			}
			prepare(&x)
			appendLimbs(out.Children, &x)
		}
		out.Len += args.Len
		return nil
	}}
	t.Join = &Function{Name: "JOIN", Returns: Varying, Batch: joinLimbs}
	return t
}

func appendLimbs(fields []*schema.Vector, x *number) {
	limbs, ok := x.Split()
	for i, limb := range limbs {
		fields[i].AppendInt(limb)
	}
	if fields[scaleField].AppendInt(int64(x.Scale())); ok {
		fields[textField].Append(nil)
	} else {
		fields[textField].AppendWith(x.Append)
	}
}

func joinLimbs(args *schema.Batch, out *schema.Vector) error {
	var sum, term number
	for row := range args.Len {
		if args.Columns[scaleField].IsNull(row) {
			out.Append(nil)
			continue
		}
		sum.SetInt64(0)
		for i, limb := range args.Columns[:numeric.Limbs] {
			sum.Add(&sum, term.SetUnscaled(limb.Decimals[row], numeric.LimbScale-i*numeric.LimbDigits))
		}
		sum.Round(&sum, min(int(args.Columns[scaleField].Ints[row]), numeric.LimbScale), numeric.Nearest)
		for text := range bytes.FieldsSeq(args.Columns[textField].Bytes(row)) {
			if err := term.Parse(text); err != nil {
				return err
			}
			sum.Add(&sum, &term)
		}
		if err := appendNumber(out, &sum); err != nil {
			return err
		}
	}
	return nil
}

// OfDistinct returns the count, the sum and the sum of squares of distinct values of a type. Parts of
// different values may be alike, so where there would be parts, Go is given the list of values.
func OfDistinct(t schema.Type) (count, sum, squares Total) {
	ofList := func(name string, prepare func(*number)) Total {
		join := &Function{Name: name, Returns: Varying, Batch: func(args *schema.Batch, out *schema.Vector) error {
			return sumLists(args.Columns[0], prepare, out)
		}}
		return Total{Parts: []*Function{part("list", "$1", schema.ListOf(t))}, Join: join}
	}
	count, sum = Total{Parts: []*Function{part("count", "$1", Int8)}}, Sum(t)
	if sum.Join != nil {
		sum = ofList("SUM OF LIST", func(*number) {})
	}
	if IsVarying(t) {
		count.Split = Canonical(t)
	}
	return count, sum, ofList("SQUARES OF LIST", square)
}

// sumLists sums what prepare makes of each list's items, of which Varying ones may still be equal.
func sumLists(lists *schema.Vector, prepare func(*number), out *schema.Vector) error {
	var sum, x number
	items := lists.Children[0]
	for row := range lists.Len {
		seen, isEmpty := make(map[string]bool), true
		sum.SetInt64(0)
		for i := int(lists.Offsets[row]); i < int(lists.Offsets[row+1]); i++ {
			if items.IsNull(i) {
				continue
			}
			if items.Type.Kind == schema.Binary {
				key := numeric.Key(items.Bytes(i))
				if seen[string(key)] {
					continue
				}
				seen[string(key)] = true
			}
			_ = readNumber(&x, items, i) // it is no text
			prepare(&x)
			sum.Add(&sum, &x)
			isEmpty = false
		}
		if isEmpty {
			out.Append(nil)
		} else if err := appendNumber(out, &sum); err != nil {
			return err
		}
	}
	return nil
}

// Spread returns what gives a variance or a standard deviation, by its name, from a count, a sum and
// a sum of squares. The count must be NULL unless it is more than fewest.
func Spread(name string) (f *Function, fewest int64) {
	sample, isRoot := !strings.HasSuffix(name, "_pop"), strings.HasPrefix(name, "stddev")
	spread := onNumbers(name, takes(Numeric, Numeric, Numeric), Numeric, func(z *number, args []number) error {
		if z.SetVariance(&args[0], &args[1], &args[2], sample); isRoot {
			z.Root(z, z.Scale())
		}
		return nil
	})
	if sample {
		fewest = 1
	}
	return &spread, fewest
}
