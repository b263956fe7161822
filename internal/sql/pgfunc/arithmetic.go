package pgfunc

import (
	"math/big"

	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

type callFunc = func(env *Env, types []schema.Type, args []any) (any, error)

func init() {
	for _, t := range []schema.Type{Int2, Int4, Int8} {
		registerIntegerOperators(t)
	}
	for _, pair := range [][]schema.Type{{Float4, Float4}, {Float8, Float8}, {Float4, Float8}, {Float8, Float4}} {
		result := Float8
		if Is(pair[0], pair[1]) {
			result = pair[0]
		}
		register(
			Function{Name: "+", Args: pair, Returns: result, SQL: "$1 + $2"},
			Function{Name: "-", Args: pair, Returns: result, SQL: "$1 - $2"},
			Function{Name: "*", Args: pair, Returns: result, SQL: "$1 * $2"},
			Function{Name: "/", Args: pair, Returns: result, Specialize: dividing("$1 / $2")},
		)
	}
	for name, sql := range map[string]string{"+": "$1", "-": "-$1", "@": "abs($1)", "abs": "abs($1)"} {
		for _, t := range takes(Int2, Int4, Int8, Float4, Float8) {
			register(inSQL(name, takes(t), t, sql))
		}
	}
	const power = `CASE
		WHEN $1 = 0 AND $2 < 0 THEN pgsearch_raise('2201F', 'zero raised to a negative power is undefined')
		WHEN $1 < 0 AND floor($2) <> $2 THEN pgsearch_raise('2201F', 'a negative number raised to a non-integer power yields a complex result')
		WHEN isinf(pow($1, $2)) AND isfinite($1) AND isfinite($2) THEN pgsearch_raise('22003', 'value out of range: overflow')
		ELSE pow($1, $2) END`
	for _, name := range []string{"^", "power", "pow"} {
		register(inSQL(name, takes(Float8, Float8), Float8, power))
	}
	register(inSQL("|/", takes(Float8), Float8, squareRootSQL), inSQL("||/", takes(Float8), Float8, "cbrt($1)"))
}

func registerIntegerOperators(t schema.Type) {
	pair := takes(t, t)
	// Arithmetic shifts wrap around in PostgreSQL, where DuckDB's own fail.
	shift := func(move func(n int64, by uint) int64) callFunc {
		return func(_ *Env, _ []schema.Type, args []any) (any, error) {
			width := uint(bitsOf(t))
			moved := move(args[0].(int64), uint(args[1].(int64))%max(width, 32))
			return moved << (64 - width) >> (64 - width), nil
		}
	}
	register(
		Function{Name: "+", Args: pair, Returns: t, SQL: "$1 + $2", Call: onIntegers(t, (*big.Int).Add)},
		Function{Name: "-", Args: pair, Returns: t, SQL: "$1 - $2", Call: onIntegers(t, (*big.Int).Sub)},
		Function{Name: "*", Args: pair, Returns: t, SQL: "$1 * $2", Call: onIntegers(t, (*big.Int).Mul)},
		Function{Name: "/", Args: pair, Returns: t, Specialize: dividing("$1 // $2"), Call: nonZero(onIntegers(t, (*big.Int).Quo))},
		Function{Name: "%", Args: pair, Returns: t, Specialize: dividing("$1 % $2"), Call: nonZero(onIntegers(t, (*big.Int).Rem))},
		Function{Name: "mod", Args: pair, Returns: t, Specialize: dividing("$1 % $2")},
		Function{Name: "&", Args: pair, Returns: t, SQL: "$1 & $2"},
		Function{Name: "|", Args: pair, Returns: t, SQL: "$1 | $2"},
		Function{Name: "#", Args: pair, Returns: t, SQL: "xor($1, $2)"},
		Function{Name: "~", Args: takes(t), Returns: t, SQL: "~$1"},
		Function{Name: "<<", Args: takes(t, Int4), Returns: t, Call: shift(func(n int64, by uint) int64 { return n << by })},
		Function{Name: ">>", Args: takes(t, Int4), Returns: t, Call: shift(func(n int64, by uint) int64 { return n >> by })},
	)
}

// bitsOf returns the size of an integer or float type.
func bitsOf(t schema.Type) int {
	switch t.Kind {
	case schema.Int16:
		return 16
	case schema.Int32, schema.Float32:
		return 32
	}
	return 64
}

// narrowed returns n as a value of the integer type t.
func narrowed(t schema.Type, n *big.Int) (any, error) {
	spare := 64 - bitsOf(t)
	if value := n.Int64(); n.IsInt64() && value<<spare>>spare == value {
		return value, nil
	}
	return nil, outOfRange(t)
}

func onIntegers(t schema.Type, op func(z, x, y *big.Int) *big.Int) callFunc {
	return try2(func(x, y int64) (any, error) { return narrowed(t, op(new(big.Int), big.NewInt(x), big.NewInt(y))) })
}

func isZero(number any) bool {
	if d, ok := number.(decimal.Decimal); ok {
		return d.IsZero()
	}
	return number == int64(0) || number == 0.0
}

func nonZero(divide callFunc) callFunc {
	return func(env *Env, types []schema.Type, args []any) (any, error) {
		if isZero(args[1]) {
			return nil, numeric.ErrDivisionByZero
		}
		return divide(env, types, args)
	}
}

// guarded makes a division fail on a zero divisor, unless that is known not to occur.
func guarded(sql string, divisor Operand) string {
	if divisor.Value != nil && !isZero(divisor.Value) {
		return sql
	}
	return "CASE WHEN $2 = 0 AND $1 IS NOT NULL THEN pgsearch_raise('22012', 'division by zero') ELSE " + sql + " END"
}

func dividing(sql string) func(*Env, []Operand) (Function, error) {
	return func(_ *Env, args []Operand) (Function, error) { return Function{SQL: guarded(sql, args[1])}, nil }
}
