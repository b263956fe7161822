package pgfunc

import (
	"math"

	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// The digits of a double and of a real that PostgreSQL keeps in a numeric.
const doubleDigits, realDigits = 15, 6

// numberFunc sets z from arguments that are not NULL, and which it may change.
type numberFunc = func(z *numeric.Number, args []numeric.Number) error

// onNumbers defines a function that package numeric computes. Its arguments and its result may be
// numbers of any type, or their text.
func onNumbers(name string, args []schema.Type, returns schema.Type, compute numberFunc) Function {
	return inBatches(name, args, returns, func(args *schema.Batch, out *schema.Vector) error {
		var z numeric.Number
		operands := make([]numeric.Number, len(args.Columns))
		for row := range args.Len {
			if hasNull(args, row) {
				out.Append(nil)
			} else if err := computeRow(compute, &z, operands, args, row, out); err != nil {
				return err
			}
		}
		return nil
	})
}

// inBatches defines a function of numerics, as they are held, by its Batch alone.
func inBatches(name string, declared []schema.Type, returns schema.Type, batch func(*schema.Batch, *schema.Vector) error) Function {
	call := func(_ *Env, _ []schema.Type, args []any) (_ any, err error) {
		types, row := make([]schema.Type, len(args)), make([]any, len(args))
		for i, arg := range args {
			types[i] = Settled(declared[i], arg)
			if row[i], err = Hold(types[i], arg); err != nil {
				return nil, err
			}
		}
		out := schema.NewVector(Held(returns))
		if err := batch(schema.NewBatch(types, row), out); err != nil {
			return nil, err
		}
		return out.Value(0), nil
	}
	return Function{Name: name, Args: declared, Returns: returns, Call: call, Batch: batch, AsHeld: true}
}

func hasNull(args *schema.Batch, row int) bool {
	for _, column := range args.Columns {
		if column.IsNull(row) {
			return true
		}
	}
	return false
}

func computeRow(compute numberFunc, z *numeric.Number, operands []numeric.Number, args *schema.Batch, row int, out *schema.Vector) error {
	for i, column := range args.Columns {
		if err := readNumber(&operands[i], column, row); err != nil {
			return err
		}
	}
	if err := compute(z, operands); err != nil {
		return err
	}
	return appendNumber(out, z)
}

// readNumber fails only on text.
func readNumber(z *numeric.Number, v *schema.Vector, row int) error {
	switch v.Type.Kind {
	case schema.Decimal:
		z.SetUnscaled(v.Decimals[row], v.Type.Scale)
	case schema.Binary:
		z.Unpack(v.Bytes(row))
	case schema.Float32:
		z.SetFloat(v.Floats[row], realDigits)
	case schema.Float64:
		z.SetFloat(v.Floats[row], doubleDigits)
	case schema.String, schema.JSON:
		return pgvalue.ParseNumber(z, v.Bytes(row))
	default:
		z.SetInt64(v.Ints[row])
	}
	return nil
}

// appendNumber casts z to the vector's type, which may round it.
func appendNumber(out *schema.Vector, z *numeric.Number) error {
	switch t := out.Type; t.Kind {
	case schema.Binary:
		if err := z.Limit(); err != nil {
			return err
		}
		out.AppendWith(z.AppendPacked)
	case schema.String:
		out.AppendWith(z.Append)
	case schema.Decimal:
		if err := pgvalue.FitNumber(t, z); err != nil {
			return err
		}
		out.AppendDecimal(z.Unscaled())
	case schema.Float32, schema.Float64:
		x := z.Float(bitsOf(t))
		if z.IsFinite() && (math.IsInf(x, 0) || x == 0 && z.Sign() != 0) {
			return outOfRange(t)
		}
		out.AppendFloat(x)
	default:
		if err := pgvalue.FitNumber(Numeric, z); err != nil {
			return err
		}
		n, fits := z.Round(z, 0, numeric.Nearest).Int64()
		if spare := 64 - bitsOf(t); !fits || n<<spare>>spare != n {
			return outOfRange(t)
		}
		out.AppendInt(n)
	}
	return nil
}
