// Package numeric computes as PostgreSQL 15 does with its type numeric: each value has a scale of
// its own, and each operation chooses its result's. Unlike decimal.Decimal, a Number is reused, so
// that a loop over a column allocates nothing.
package numeric

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// Number is a decimal of any length, NaN or an infinity. The zero value is 0. As with big.Int, an
// operation sets its receiver, which may also be an operand, and a Number must not be copied.
type Number struct {
	// The value is coefficient / 10^scale, unless special is not 0. The scale is not negative.
	coefficient big.Int
	scale       int
	special     float64

	// These are the receiver's scratch memory.
	left, right, rest big.Int
	buffer            []byte
}

// A big.Word has 64 bits on every platform that the SQL engine runs on.
const (
	wordDigits = 19
	wordPower  = 1e19
)

var powersOfTen = func() (powers [128]big.Int) {
	powers[0].SetInt64(1)
	for i := 1; i < len(powers); i++ {
		powers[i].Mul(&powers[i-1], big.NewInt(10))
	}
	return powers
}()

// powerOfTen's result must not be changed.
func powerOfTen(n int) *big.Int {
	if n < len(powersOfTen) {
		return &powersOfTen[n]
	}
	return new(big.Int).Exp(&powersOfTen[1], big.NewInt(int64(n)), nil)
}

// New returns unscaled / 10^scale.
func New(unscaled int64, scale int) *Number {
	return new(Number).SetUnscaled(schema.Int128Of(unscaled), scale)
}

// Set copies x.
func (z *Number) Set(x *Number) *Number {
	z.coefficient.Set(&x.coefficient)
	z.scale, z.special = x.scale, x.special
	return z
}

// SetInt64 sets z to n.
func (z *Number) SetInt64(n int64) *Number {
	z.coefficient.SetInt64(n)
	return z.scaled(0)
}

// SetUnscaled sets z to n / 10^scale.
func (z *Number) SetUnscaled(n schema.Int128, scale int) *Number {
	negative := n.High < 0
	if negative {
		n = n.Negated()
	}
	z.setWords(negative, append(z.coefficient.Bits()[:0], big.Word(n.Low), big.Word(n.High)))
	return z.scaled(scale)
}

func (z *Number) setWords(negative bool, words []big.Word) {
	if z.coefficient.SetBits(words); negative {
		z.coefficient.Neg(&z.coefficient)
	}
}

// SetDecimal sets z to d, with the zeros at its end.
func (z *Number) SetDecimal(d decimal.Decimal) *Number {
	z.coefficient.Set(d.Coefficient())
	return z.scaled(int(-d.Exponent()))
}

// SetFloat sets z to so many significant digits of x, without zeros at the end.
func (z *Number) SetFloat(x float64, digits int) *Number {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return z.setSpecial(x)
	}
	var text [32]byte
	_ = z.Parse(strconv.AppendFloat(text[:0], x, 'g', digits, 64)) // every float is in range
	return z
}

// scaled completes a finite number whose coefficient is set.
func (z *Number) scaled(scale int) *Number {
	if scale < 0 {
		z.coefficient.Set(shifted(&z.left, &z.coefficient, -scale))
	}
	z.scale, z.special = max(scale, 0), 0
	return z
}

// shifted returns n * 10^places, which is n itself or else is put in spare.
func shifted(spare, n *big.Int, places int) *big.Int {
	if places == 0 {
		return n
	}
	return spare.Mul(n, powerOfTen(places))
}

// setSpecial takes NaN, an infinity or 0.
func (z *Number) setSpecial(x float64) *Number {
	z.SetInt64(0).special = x
	return z
}

// IsFinite reports whether z is neither NaN nor infinite.
func (z *Number) IsFinite() bool { return z.special == 0 }

// Sign returns -1, 0, 1 or NaN.
func (z *Number) Sign() float64 {
	if math.IsInf(z.special, 0) {
		return math.Copysign(1, z.special)
	}
	return z.rough()
}

// rough stands for z in an operation with a number that is not finite, where only its sign counts.
func (z *Number) rough() float64 { return z.special + float64(z.coefficient.Sign()) }

// Scale returns the number of digits after the point.
func (z *Number) Scale() int { return z.scale }

// WholeDigits returns the number of digits before the point, less any zeros right after it.
func (z *Number) WholeDigits() int {
	const log2, unit = 30103, 100000 // their ratio is a little more than log10(2)
	if words := z.coefficient.Bits(); len(words) == 1 {
		count := bits.Len(uint(words[0])) * log2 / unit
		if uint64(words[0]) >= wordPowerOfTen(count) {
			count++
		}
		return count - z.scale
	}
	count := z.coefficient.BitLen()*log2/unit + 1
	for count > 0 && z.coefficient.CmpAbs(powerOfTen(count-1)) < 0 {
		count--
	}
	return count - z.scale
}

// Unscaled returns z without its point. It must have at most 38 digits.
func (z *Number) Unscaled() schema.Int128 {
	var words [2]big.Word
	copy(words[:], z.coefficient.Bits())
	n := schema.Int128{Low: uint64(words[0]), High: int64(words[1])}
	if z.coefficient.Sign() < 0 {
		return n.Negated()
	}
	return n
}

// Int64 converts a finite number of scale 0, and reports whether it fits.
func (z *Number) Int64() (n int64, fits bool) { return z.coefficient.Int64(), z.coefficient.IsInt64() }

// Decimal converts a finite number.
func (z *Number) Decimal() decimal.Decimal {
	return decimal.NewFromBigInt(&z.coefficient, int32(-z.scale))
}

// Float returns the nearest float of 32 or 64 bits, which is infinite if z is too large.
func (z *Number) Float(size int) float64 {
	if !z.IsFinite() {
		return z.special
	}
	z.buffer = strconv.AppendInt(append(z.digits(), "e-"...), int64(z.scale), 10)
	x, _ := strconv.ParseFloat(string(z.buffer), size)
	return math.Copysign(x, z.rough())
}
