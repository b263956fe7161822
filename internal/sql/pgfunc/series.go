package pgfunc

import (
	"github.com/jackc/pgerrcode"
	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// maxSeries bounds a series that is built in memory. It is a week of seconds and more. A series of
// integers in FROM is streamed, and has no bound.
const maxSeries = 1 << 20

// ErrZeroStep is the error of a series that would never end.
var ErrZeroStep = pgerr.New(pgerrcode.InvalidParameterValue, "step size cannot equal zero")

var errLongSeries = pgerr.New(pgerrcode.ProgramLimitExceeded, "generate_series would give more than %d rows", maxSeries).
	WithHint("Only a series of integers with constant bounds, in FROM, can be longer.")

func init() {
	const name = "generate_series"
	for _, t := range []schema.Type{Int4, Int8} {
		register(Function{Name: name, Class: SetReturning, Args: takes(t, t, t), Defaults: []any{int64(1)}, Returns: t, Meaning: Counts,
			Call: func(_ *Env, _ []schema.Type, args []any) (any, error) {
				step := args[2].(int64)
				return series(args[0], args[1], schema.Compare(step, int64(0)), func(n any) (any, error) {
					if next := n.(int64) + step; (next < n.(int64)) == (step < 0) {
						return next, nil
					}
					return nil, nil
				})
			}})
	}
	for _, t := range []schema.Type{Timestamp, Timestamptz} {
		register(Function{Name: name, Class: SetReturning, Args: takes(t, t, Interval), Returns: t,
			Call: func(env *Env, _ []schema.Type, args []any) (any, error) {
				step := args[2].(schema.IntervalValue)
				length := (float64(step.Months)*30+float64(step.Days))*float64(dayMicros) + float64(step.Microseconds)
				return series(args[0], args[1], schema.Compare(length, 0.0), func(n any) (any, error) {
					return moveBy(env.Zone, t.Kind, n.(int64), step)
				})
			}})
	}
	register(
		Function{Name: name, Class: SetReturning, Args: takes(Numeric, Numeric, Numeric), Defaults: []any{decimal.New(1, 0)}, Returns: Numeric,
			Specialize: func(_ *Env, args []Operand) (Function, error) {
				first, last, step := args[0].Type, args[1].Type, args[2].Type
				if t := CommonNumeric(CommonNumeric(first, last), step); t.Scale == first.Scale {
					return Function{Returns: t}, nil
				}
				return Function{}, nil
			},
			Call: try3(numericSeries)},
		Function{Name: "unnest", Class: SetReturning, Args: takes(AnyArray), Returns: AnyElement, SQL: "$1"},
	)
}

// numericSeries is sized before it is built, since each value may have thousands of digits.
func numericSeries(first, last, step decimal.Decimal) (any, error) {
	if step.IsZero() {
		return nil, ErrZeroStep
	}
	steps, _ := last.Sub(first).QuoRem(step, 0)
	if steps.Cmp(decimal.New(maxSeries, 0)) >= 0 {
		return nil, errLongSeries
	}
	digits := first.Abs().Add(last.Abs()).Add(step.Abs()).NumDigits()
	if err := CheckResultBytes(decimal.Max(steps, decimal.Zero).IntPart() * int64(digits)); err != nil {
		return nil, err
	}
	return series(first, last, step.Sign(), func(n any) (any, error) { return n.(decimal.Decimal).Add(step), nil })
}

// series lists values from first until they pass last in the given direction, or next gives nil.
func series(first, last any, direction int, next func(any) (any, error)) (any, error) {
	if direction == 0 {
		return nil, ErrZeroStep
	}
	values := []any{}
	for value := first; value != nil && schema.Compare(value, last) != direction; {
		if len(values) == maxSeries {
			return nil, errLongSeries
		}
		values = append(values, value)
		var err error
		if value, err = next(value); err != nil {
			return nil, err
		}
	}
	return values, nil
}
