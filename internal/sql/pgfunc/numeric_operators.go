package pgfunc

import (
	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

type number = numeric.Number

func init() {
	register(
		ofTwo("+", func(z, x, y *number) error { z.Add(x, y); return nil }).onDecimals(summing("$1 + $2")).that(Grows),
		ofTwo("-", func(z, x, y *number) error { z.Sub(x, y); return nil }).onDecimals(summing("$1 - $2")).that(Grows),
		ofTwo("*", func(z, x, y *number) error { z.Mul(x, y); return nil }).onDecimals(multiplying).that(Grows),
		ofTwo("/", (*number).Quo).that(Divides),
		ofTwo("div", (*number).WholeQuo),
		ofTwo("log", (*number).Log),
		ofOne("sqrt", (*number).Sqrt),
		ofOne("exp", (*number).Exp),
		ofOne("ln", (*number).Ln),
		ofOne("trim_scale", func(z, x *number) error { z.Trim(x); return nil }),
		scaleOf("scale", func(_, x *number) *number { return x }),
		scaleOf("min_scale", (*number).Trim),
	)
	for _, name := range []string{"%", "mod"} {
		register(ofTwo(name, (*number).Rem).onDecimals(func(args []Operand) Function {
			t := CommonNumeric(args[0].Type, args[1].Type)
			return Function{Args: takes(t, t), Returns: t, SQL: guarded("$1 % $2", args[1])}
		}))
	}
	for _, name := range []string{"^", "power", "pow"} {
		register(ofTwo(name, (*number).Pow))
	}
	for _, name := range []string{"log", "log10"} {
		register(ofOne(name, func(z, x *number) error { return z.Log(numeric.New(10, 0), x) }))
	}
	keepingType := func(name, sql string, set func(z, x *number) *number) Function {
		return ofOne(name, func(z, x *number) error { set(z, x); return nil }).
			onDecimals(func(args []Operand) Function { return Function{Returns: args[0].Type, SQL: sql} })
	}
	register(
		keepingType("+", "$1", (*number).Set), keepingType("-", "0 - $1", (*number).Neg),
		keepingType("@", "abs($1)", (*number).Abs), keepingType("abs", "abs($1)", (*number).Abs),
	)
}

func ofOne(name string, compute func(z, x *number) error) Function {
	return onNumbers(name, takes(Numeric), Numeric, func(z *number, args []number) error { return compute(z, &args[0]) })
}

func ofTwo(name string, compute func(z, x, y *number) error) Function {
	return onNumbers(name, takes(Numeric, Numeric), Numeric, func(z *number, args []number) error { return compute(z, &args[0], &args[1]) })
}

// onDecimals lets DuckDB compute a call if its arguments are DECIMALs, and special finds one for the result.
func (f Function) onDecimals(special func(args []Operand) Function) Function {
	f.Specialize = func(_ *Env, args []Operand) (Function, error) {
		if inDuckDB := special(args); !IsVarying(args[0].Type) && !IsVarying(inDuckDB.Returns) {
			return inDuckDB, nil
		}
		return Function{}, nil
	}
	return f
}

func summing(sql string) func([]Operand) Function {
	return func(args []Operand) Function {
		aWhole, aScale := Digits(args[0].Type)
		bWhole, bScale := Digits(args[1].Type)
		t := decimalType(max(aWhole, bWhole)+1, max(aScale, bScale))
		return Function{Args: takes(t, t), Returns: t, SQL: sql}
	}
}

func multiplying(args []Operand) Function {
	aWhole, aScale := Digits(args[0].Type)
	bWhole, bScale := Digits(args[1].Type)
	f := Function{Returns: decimalType(aWhole+bWhole, aScale+bScale), SQL: "$1 * $2"}
	if f.Returns.Precision > narrowDigits { // DuckDB would not widen the product
		f.Args = takes(Exact(aScale), Exact(bScale))
	}
	return f
}

// scaleOf defines a function that gives the scale of what it makes of a number, or NULL if that is not finite.
func scaleOf(name string, prepare func(z, x *number) *number) Function {
	return inBatches(name, takes(Numeric), Int4, func(args *schema.Batch, out *schema.Vector) error {
		var x number
		for row := range args.Len {
			if in := args.Columns[0]; !in.IsNull(row) && readNumber(&x, in, row) == nil && x.IsFinite() {
				out.AppendInt(int64(prepare(&x, &x).Scale()))
			} else {
				out.Append(nil)
			}
		}
		return nil
	})
}
