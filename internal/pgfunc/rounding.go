package pgfunc

import (
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/schema"
)

// maxRoundingPlaces bounds the zeros that rounding a constant can add or drop.
const maxRoundingPlaces = 1000

func init() {
	for name, sql := range map[string]string{
		"floor": "floor($1)", "ceil": "ceil($1)", "ceiling": "ceil($1)", "trunc": "trunc($1)", "sign": "sign($1)",
		"round": "round($1)",
	} {
		register(Function{Name: name, Args: takes(Numeric), Returns: Numeric, Specialize: func(_ *Env, args []Operand) (Function, error) {
			if isFloat(args[0].Type) {
				return Function{Returns: Inexact, SQL: sql}, nil
			}
			whole, _ := digits(args[0].Type)
			return Function{Returns: decimalType(whole+1, 0), SQL: sql}, nil
		}})
		onFloat := sql
		if name == "round" {
			onFloat = "CASE WHEN abs($1 - trunc($1)) = 0.5 THEN 2 * round($1 / 2) ELSE round($1) END" // half to even
		}
		register(Function{Name: name, Args: takes(Float8), Returns: Float8, SQL: onFloat})
	}
	register(
		rounding("round", decimal.Decimal.Round),
		rounding("trunc", func(d decimal.Decimal, places int32) decimal.Decimal { return d.RoundDown(places).Round(places) }),
	)
}

// rounding defines name(numeric, places), whose result has exactly that many places.
func rounding(name string, round func(decimal.Decimal, int32) decimal.Decimal) Function {
	return Function{
		Name: name, Args: takes(Numeric, Int4), Returns: Numeric,
		Call: func(_ *Env, _ []schema.Type, args []any) (any, error) {
			places := min(max(args[1].(int64), -maxRoundingPlaces), maxRoundingPlaces)
			return round(args[0].(decimal.Decimal), int32(places)), nil
		},
		Specialize: func(_ *Env, args []Operand) (Function, error) {
			places, known := args[1].Value.(int64)
			if !known || places < -narrowDigits || places > narrowDigits {
				return Function{Returns: Inexact}, nil
			}
			scale := max(int(places), 0)
			if isFloat(args[0].Type) { // Call sees the float's shortest decimal form, so 1.005 rounds up
				return Function{Returns: Exact(scale)}, nil
			}
			whole, _ := digits(args[0].Type)
			return Function{Returns: decimalType(whole+1, scale), SQL: fmt.Sprintf("%s($1, %d)", name, places)}, nil
		},
	}
}
