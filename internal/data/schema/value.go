package schema

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"

	"github.com/shopspring/decimal"
)

// Infinite dates and timestamps. Minus infinity is the negation.
const (
	InfiniteDate      = math.MaxInt32
	InfiniteTimestamp = math.MaxInt64
)

// MaxPrecision is the number of digits that a Decimal can hold.
const MaxPrecision = 38

// IntervalValue is a value of kind Interval.
type IntervalValue struct {
	Months, Days int32
	Microseconds int64
}

// VariantValue is a value of kind Variant, in Parquet's unshredded variant encoding.
type VariantValue struct {
	Metadata, Value string
}

// Int128 is a decimal's unscaled value, in two's complement.
type Int128 struct {
	Low  uint64
	High int64
}

// Int128Of widens n.
func Int128Of(n int64) Int128 { return Int128{Low: uint64(n), High: n >> 63} }

// Negated returns -n.
func (n Int128) Negated() Int128 {
	low, borrow := bits.Sub64(0, n.Low, 0)
	return Int128{Low: low, High: -n.High - int64(borrow)}
}

// Decimal returns n divided by ten to the power of scale.
func (n Int128) Decimal(scale int) decimal.Decimal {
	if n == Int128Of(int64(n.Low)) {
		return decimal.New(int64(n.Low), int32(-scale))
	}
	wide := big.NewInt(n.High)
	wide.Lsh(wide, 64).Add(wide, new(big.Int).SetUint64(n.Low))
	return decimal.NewFromBigInt(wide, int32(-scale))
}

var twoTo128 = new(big.Int).Lsh(big.NewInt(1), 128)

// Unscaled rounds d to scale digits after the point. The caller has checked that it fits.
func Unscaled(d decimal.Decimal, scale int) Int128 {
	wide := d.Shift(int32(scale)).Round(0).BigInt()
	var raw [16]byte
	wide.Mod(wide, twoTo128).FillBytes(raw[:])
	return Int128{Low: binary.BigEndian.Uint64(raw[8:]), High: int64(binary.BigEndian.Uint64(raw[:8]))}
}

// Compare orders two non-NULL values of one scalar kind other than Interval, as PostgreSQL does
// in the C collation: NaN equals itself and is above every number.
func Compare(a, b any) int {
	switch a := a.(type) {
	case bool:
		return cmp.Compare(boolToInt(a), boolToInt(b.(bool)))
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		// cmp.Compare puts NaN first, so comparing the negations in reverse puts it last.
		return cmp.Compare(-b.(float64), -a)
	case decimal.Decimal:
		return a.Cmp(b.(decimal.Decimal))
	default:
		return cmp.Compare(a.(string), b.(string))
	}
}

func boolToInt(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// OrNull turns a zero value into NULL.
func OrNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}
