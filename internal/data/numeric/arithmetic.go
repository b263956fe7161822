package numeric

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"math/bits"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// ErrDivisionByZero is the error of a quotient or remainder.
var ErrDivisionByZero = pgerr.New(pgerrcode.DivisionByZero, "division by zero")

// Rounding says where a value between two numbers goes.
type Rounding uint8

// The roundings. Nearest takes a half away from zero.
const (
	Nearest Rounding = iota
	TowardZero
	Floor
	Ceiling
)

// step returns what to add to a quotient that was cut toward zero and left a remainder. It takes the
// sign of the exact quotient, and whether the remainder is at least half the divisor.
func (r Rounding) step(sign int, half bool) int64 {
	if r == Nearest && half || r == Floor && sign < 0 || r == Ceiling && sign > 0 {
		return int64(sign)
	}
	return 0
}

// Divide rounds the quotient of two integers of at most 62 bits.
func (r Rounding) Divide(x, y int64) int64 {
	rest := x % y
	return x/y + r.step(cmp.Compare(rest, 0)*cmp.Compare(y, 0), 2*max(rest, -rest) >= max(y, -y))
}

// aligned returns both coefficients at the larger scale.
func (z *Number) aligned(x, y *Number) (a, b *big.Int, scale int) {
	scale = max(x.scale, y.scale)
	return shifted(&z.left, &x.coefficient, scale-x.scale), shifted(&z.right, &y.coefficient, scale-y.scale), scale
}

// Add sets z to x + y, at the larger scale.
func (z *Number) Add(x, y *Number) *Number {
	if !x.IsFinite() || !y.IsFinite() {
		return z.setSpecial(x.special + y.special)
	}
	a, b, scale := z.aligned(x, y)
	z.coefficient.Add(a, b)
	return z.scaled(scale)
}

// Sub sets z to x - y, at the larger scale.
func (z *Number) Sub(x, y *Number) *Number {
	if !x.IsFinite() || !y.IsFinite() {
		return z.setSpecial(x.special - y.special)
	}
	a, b, scale := z.aligned(x, y)
	z.coefficient.Sub(a, b)
	return z.scaled(scale)
}

// Mul sets z to x * y, at the sum of the scales.
func (z *Number) Mul(x, y *Number) *Number {
	if !x.IsFinite() || !y.IsFinite() {
		return z.setSpecial(x.rough() * y.rough())
	}
	z.coefficient.Mul(&x.coefficient, &y.coefficient)
	return z.scaled(x.scale + y.scale)
}

// Lsh sets z to x * 2^n.
func (z *Number) Lsh(x *Number, n uint) *Number {
	z.Set(x).coefficient.Lsh(&z.coefficient, n)
	return z
}

// Neg sets z to -x.
func (z *Number) Neg(x *Number) *Number {
	z.Set(x).coefficient.Neg(&z.coefficient)
	z.special = -z.special
	return z
}

// Abs sets z to x without its sign.
func (z *Number) Abs(x *Number) *Number {
	z.Set(x).coefficient.Abs(&z.coefficient)
	z.special = math.Abs(z.special)
	return z
}

// Quo sets z to x / y, with at least 16 significant digits as PostgreSQL estimates them.
func (z *Number) Quo(x, y *Number) error {
	weight, top := z.leadingGroup(x)
	divisorWeight, bottom := z.leadingGroup(y)
	if top <= bottom {
		weight--
	}
	return z.divide(x, y, chosenScale(groupDigits*(weight-divisorWeight), max(x.scale, y.scale)), Nearest)
}

// WholeQuo sets z to x / y without its fraction.
func (z *Number) WholeQuo(x, y *Number) error { return z.divide(x, y, 0, TowardZero) }

// Rem sets z to what WholeQuo leaves, at the larger scale.
func (z *Number) Rem(x, y *Number) error {
	switch {
	case y.rough() == 0 && !math.IsNaN(x.special):
		return ErrDivisionByZero
	case !x.IsFinite() || math.IsNaN(y.special):
		z.setSpecial(math.NaN())
	case !y.IsFinite():
		z.Set(x)
	default:
		a, b, scale := z.aligned(x, y)
		z.rest.QuoRem(a, b, &z.coefficient)
		z.scaled(scale)
	}
	return nil
}

// chosenScale is the scale of an inexact result of about 10^magnitude.
func chosenScale(magnitude, operandScale int) int {
	const significantDigits = 16
	return min(max(significantDigits-magnitude, operandScale), maxChosenScale)
}

// groupDigits is the size of the groups, counted from the point, in which PostgreSQL holds digits.
const groupDigits = 4

// leadingGroup returns x's first group that is not zero, and the power of 10,000 that it stands for.
func (z *Number) leadingGroup(x *Number) (weight int, group uint64) {
	words := x.coefficient.Bits()
	if len(words) == 0 {
		return 0, 0
	}
	weight = (x.WholeDigits() - 1) >> 2 // unlike a division, this rounds down
	switch below := groupDigits*weight + x.scale; {
	case below <= 0:
		return weight, uint64(words[0]) * wordPowerOfTen(-below)
	case len(words) == 1:
		return weight, uint64(words[0]) / wordPowerOfTen(below)
	default:
		z.left.QuoRem(&x.coefficient, powerOfTen(below), &z.rest)
		return weight, uint64(z.left.Bits()[0])
	}
}

func (z *Number) divide(x, y *Number, scale int, rounding Rounding) error {
	switch shift := scale - x.scale + y.scale; {
	case y.rough() == 0 && !math.IsNaN(x.special):
		return ErrDivisionByZero
	case !x.IsFinite() || !y.IsFinite():
		z.setSpecial(x.rough() / y.rough())
	case rounding == Nearest && z.divideWords(x, y, shift):
		z.scaled(scale)
	default:
		divisor := z.right.Set(shifted(&z.right, &y.coefficient, max(-shift, 0))) // y may be z
		z.setQuotient(shifted(&z.left, &x.coefficient, max(shift, 0)), divisor, rounding)
		z.scaled(scale)
	}
	return nil
}

// divideWords does the usual division, of one word by another, without math/big. It reports whether it could.
func (z *Number) divideWords(x, y *Number, shift int) bool {
	a, b := x.coefficient.Bits(), y.coefficient.Bits()
	if len(a) != 1 || len(b) != 1 || shift < 0 || shift > 2*wordDigits {
		return false
	}
	negative, divisor := x.coefficient.Sign() != y.coefficient.Sign(), uint64(b[0])
	overflow, dividend := bits.Mul64(uint64(a[0]), wordPowerOfTen(max(shift-wordDigits, 0)))
	if overflow != 0 {
		return false
	}
	high, low := bits.Mul64(dividend, wordPowerOfTen(min(shift, wordDigits)))
	low, carry := bits.Add64(low, divisor/2, 0)
	high += carry
	low, _ = bits.Div64(high%divisor, low, divisor)
	z.setWords(negative, append(z.coefficient.Bits()[:0], big.Word(low), big.Word(high/divisor)))
	return true
}

func (z *Number) setQuotient(dividend, divisor *big.Int, rounding Rounding) {
	z.coefficient.QuoRem(dividend, divisor, &z.rest)
	if sign := z.rest.Sign() * divisor.Sign(); sign != 0 {
		half := z.rest.Lsh(&z.rest, 1).CmpAbs(divisor) >= 0
		z.coefficient.Add(&z.coefficient, z.rest.SetInt64(rounding.step(sign, half)))
	}
}

// Round sets z to x with exactly so many places after the point. Fewer than none make zeros before it.
func (z *Number) Round(x *Number, places int, rounding Rounding) *Number {
	return z.round(x, min(max(places, -maxWholeDigits-1), maxScale), rounding)
}

func (z *Number) round(x *Number, places int, rounding Rounding) *Number {
	switch {
	case !x.IsFinite():
		return z.Set(x)
	case places >= x.scale:
		z.coefficient.Set(shifted(&z.left, &x.coefficient, places-x.scale))
	default:
		z.setQuotient(&x.coefficient, powerOfTen(x.scale-places), rounding)
	}
	return z.scaled(places)
}

// Trim sets z to x without the zeros at the end of its fraction.
func (z *Number) Trim(x *Number) *Number {
	if z.Set(x).coefficient.Sign() == 0 {
		z.scale = 0
		return z
	}
	digits := z.digits()
	zeros := len(digits) - len(bytes.TrimRight(digits, "0"))
	return z.round(z, max(z.scale-zeros, 0), TowardZero)
}

// SetVariance sets z to the variance of a count of numbers, from their sum and that of their squares.
// The count is at least 1, or 2 for a sample.
func (z *Number) SetVariance(count, sum, squares *Number, sample bool) *Number {
	var divisor Number
	z.Sub(z.Mul(count, squares), divisor.Mul(sum, sum))
	if z.rough() <= 0 {
		return z.SetInt64(0)
	}
	if divisor.Mul(count, count); sample {
		divisor.Sub(&divisor, count)
	}
	_ = z.Quo(z, &divisor) // it is not zero
	return z
}
