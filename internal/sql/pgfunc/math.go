package pgfunc

import (
	"math"
	"math/big"
	"slices"
	"sort"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Outside a function's domain DuckDB gives NaN or an infinity, and PostgreSQL an error.

const squareRootSQL = `CASE WHEN $1 < 0 THEN pgsearch_raise('2201F', 'cannot take square root of a negative number') ELSE sqrt($1) END`

func logarithmSQL(function string) string {
	return `CASE WHEN $1 = 0 THEN pgsearch_raise('2201E', 'cannot take logarithm of zero')
		WHEN $1 < 0 THEN pgsearch_raise('2201E', 'cannot take logarithm of a negative number') ELSE ` + function + `($1) END`
}

func init() {
	register(
		inSQL("sqrt", takes(Float8), Float8, squareRootSQL),
		inSQL("ln", takes(Float8), Float8, logarithmSQL("ln")),
		inSQL("log", takes(Float8), Float8, logarithmSQL("log10")),
		inSQL("log10", takes(Float8), Float8, logarithmSQL("log10")),
		inSQL("exp", takes(Float8), Float8, `CASE WHEN isfinite($1) AND exp($1) IN (0, 'inf'::DOUBLE)
			THEN pgsearch_raise('22003', 'value out of range') ELSE exp($1) END`),
	)
	for _, name := range []string{"cbrt", "degrees", "radians", "atan", "sinh", "cosh", "tanh", "asinh"} {
		register(inSQL(name, takes(Float8), Float8, name+"($1)"))
	}
	for name, inDomain := range map[string]string{
		"sin": "NOT isinf($1)", "cos": "NOT isinf($1)", "tan": "NOT isinf($1)",
		"asin": "abs($1) <= 1", "acos": "abs($1) <= 1", "atanh": "abs($1) <= 1", "acosh": "$1 >= 1",
	} {
		register(inSQL(name, takes(Float8), Float8, "CASE WHEN NOT ("+inDomain+" OR isnan($1)) "+
			"THEN pgsearch_raise('22003', 'input is out of range') ELSE "+name+"($1) END"))
	}
	for _, t := range takes(Int4, Int8) {
		register(inSQL("gcd", takes(t, t), t, "gcd($1::HUGEINT, $2)"), inSQL("lcm", takes(t, t), t, "lcm($1::HUGEINT, $2)"))
	}
	register(
		inSQL("atan2", takes(Float8, Float8), Float8, "atan2($1, $2)"),
		inSQL("pi", nil, Float8, "pi()"),
		inGo("cot", takes(Float8), Float8, pure1(func(x float64) float64 { return 1 / math.Tan(x) })),
		inGo("factorial", takes(Int8), Numeric, try1(factorial)),
		inGo("width_bucket", takes(Float8, Float8, Float8, Int4), Int4, try4(widthBucket)),
		inGo("width_bucket", takes(Numeric, Numeric, Numeric, Int4), Int4, try4(exactWidthBucket)),
		inGo("width_bucket", takes(AnyElement, AnyArray), Int4, thresholdBucket),
		inGo("pg_sleep", takes(Float8), schema.Type{Kind: schema.String, Alias: voidOID}, sleep).volatile(),
	)
}

const voidOID = 2278

func factorial(n int64) (any, error) {
	const largest = 1463 // the next has more digits than a numeric holds
	if n < 0 || n > largest {
		return nil, pgerr.New(pgerrcode.NumericValueOutOfRange, "factorial takes a number from 0 to %d", largest)
	}
	return decimal.NewFromBigInt(new(big.Int).MulRange(1, n), 0), nil
}

// bucketOf places a value, given how it compares with the bounds and those with each other.
// For a value between the bounds, within gives the bucket from 0.
func bucketOf(toFirst, toLast, order int, count int64, within func() int64) (int64, error) {
	switch {
	case count <= 0:
		return 0, pgerr.New(pgerrcode.InvalidArgumentForWidthBucketFunction, "count must be greater than zero")
	case order == 0:
		return 0, pgerr.New(pgerrcode.InvalidArgumentForWidthBucketFunction, "lower bound cannot equal upper bound")
	case toFirst == order:
		return 0, nil
	case toLast == order:
		count = within()
	}
	if count >= math.MaxInt32 {
		return 0, outOfRange(Int4)
	}
	return count + 1, nil
}

func widthBucket(x, first, last float64, count int64) (int64, error) {
	if math.IsNaN(x) || math.IsNaN(first-last) || math.IsInf(first-last, 0) {
		return 0, pgerr.New(pgerrcode.InvalidArgumentForWidthBucketFunction, "the bounds must be finite, and the operand a number")
	}
	return bucketOf(schema.Compare(x, first), schema.Compare(x, last), schema.Compare(first, last), count, func() int64 {
		return int64(float64(count) * (x - first) / (last - first))
	})
}

func exactWidthBucket(x, first, last decimal.Decimal, count int64) (int64, error) {
	return bucketOf(x.Cmp(first), x.Cmp(last), first.Cmp(last), count, func() int64 {
		quotient, _ := x.Sub(first).Mul(decimal.NewFromInt(count)).QuoRem(last.Sub(first), 0)
		return quotient.IntPart()
	})
}

func thresholdBucket(_ *Env, types []schema.Type, args []any) (any, error) {
	x, thresholds := respell(types[0], args[0], appendSortKey), respell(types[1], args[1], appendSortKey).([]any)
	if slices.Contains(thresholds, nil) {
		return nil, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "thresholds array must not contain NULLs")
	}
	return int64(sort.Search(len(thresholds), func(i int) bool { return compareItems(x, thresholds[i]) < 0 })), nil
}

func sleep(env *Env, _ []schema.Type, args []any) (any, error) {
	const longest = 1e9 // seconds; more would overflow a Duration
	select {
	case <-time.After(time.Duration(min(args[0].(float64), longest) * float64(time.Second))):
		return "", nil
	case <-env.Context.Done():
		return nil, env.Context.Err()
	}
}
