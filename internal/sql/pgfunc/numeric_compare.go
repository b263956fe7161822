package pgfunc

import (
	"bytes"
	"math"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// NumericNullIf is NullIf for two Varying operands, whose last two bytes are their scales.
var NumericNullIf = construct("NULLIF", "CASE WHEN array_slice($1, 1, -3) = array_slice($2, 1, -3) THEN NULL ELSE $1 END")

// ExtremeNumeric returns Greatest or Least for Varying arguments. Of equal ones it gives the first.
func ExtremeNumeric(f *Function) *Function {
	better := 1
	if f == Least {
		better = -1
	}
	return &Function{Name: f.Name, SeesNulls: true, Batch: func(args *schema.Batch, out *schema.Vector) error {
		for row := range args.Len {
			var best []byte
			for _, arg := range args.Columns {
				if !arg.IsNull(row) && (best == nil || bytes.Compare(numeric.Key(arg.Bytes(row)), numeric.Key(best)) == better) {
					best = arg.Bytes(row)
				}
			}
			if best == nil {
				out.Append(nil)
			} else {
				out.AppendBytes(best)
			}
		}
		return nil
	}}
}

// StandIn returns a function that turns any numeric into a DECIMAL which compares as it does with
// every value of t. That takes two digits more than t has: one for beyond its range, and one for
// between two of its values.
func StandIn(t schema.Type) *Function {
	whole, scale := Digits(t)
	half := numeric.New(5, scale+1)
	f := onNumbers("STAND-IN", takes(Numeric), Holding(whole+1, scale+1), func(z *number, args []number) error {
		switch x := &args[0]; {
		case !x.IsFinite() || x.Sign() != 0 && x.WholeDigits() > whole:
			if z.SetUnscaled(schema.Int128Of(1), -whole); x.Sign() < 0 {
				z.Neg(z)
			}
		case x.Sub(x, z.Round(x, scale, numeric.Floor)).Sign() != 0:
			z.Add(z, half)
		}
		return nil
	})
	return &f
}

// ErrNegativeOffset is the error of a window frame that would end on the wrong side of its row.
var ErrNegativeOffset = pgerr.New(pgerrcode.InvalidPrecedingOrFollowingSize, "frame offset must not be negative")

// Ordinal gives a DECIMAL that sorts as a numeric of any size does.
var Ordinal = new(onNumbers("ORDINAL", takes(Numeric), Exact(0), func(z *number, args []number) error { z.Ordinal(&args[0]); return nil }))

// OrdinalDistance returns the function that gives how far a numeric's Ordinal moves if an offset is added to it, or subtracted.
func OrdinalDistance(adds bool) *Function {
	name, move := "ORDINALS BELOW", (*number).Sub
	if adds {
		name, move = "ORDINALS ABOVE", (*number).Add
	}
	return new(onNumbers(name, takes(Numeric, Numeric), Exact(0), func(z *number, args []number) error {
		x := &args[0]
		if sign := args[1].Sign(); sign < 0 || math.IsNaN(sign) {
			return ErrNegativeOffset
		}
		z.Ordinal(move(z, x, &args[1]))
		z.Abs(z.Sub(z, x.Ordinal(x)))
		return nil
	}))
}
