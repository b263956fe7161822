package numeric

import (
	"math"
	"math/big"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Logarithms and powers are computed as binary floats with guardDigits more digits than the result has.
const guardDigits = 12

var (
	errNegativeRoot = pgerr.New(pgerrcode.InvalidArgumentForPowerFunction, "cannot take square root of a negative number")
	errLogOfZero    = pgerr.New(pgerrcode.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
	errNegativeLog  = pgerr.New(pgerrcode.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
	errPowerOfZero  = pgerr.New(pgerrcode.InvalidArgumentForPowerFunction, "zero raised to a negative power is undefined")
	errComplexPower = pgerr.New(pgerrcode.InvalidArgumentForPowerFunction, "a negative number raised to a non-integer power yields a complex result")
)

// Sqrt sets z to the square root of x.
func (z *Number) Sqrt(x *Number) error {
	if x.rough() < 0 {
		return errNegativeRoot
	}
	weight, _ := z.leadingGroup(x)
	z.Root(x, chosenScale(groupDigits*weight/2+1, x.scale))
	return nil
}

// Root sets z to the square root of x, which is not negative, at a given scale.
func (z *Number) Root(x *Number, scale int) *Number {
	if !x.IsFinite() {
		return z.Set(x)
	}
	z.coefficient.Sqrt(&z.round(x, 2*(scale+1), TowardZero).coefficient)
	return z.round(z.scaled(scale+1), scale, Nearest)
}

// Exp sets z to e^x.
func (z *Number) Exp(x *Number) error {
	rough := x.Float(64)
	magnitude := int(max(min(rough, maxLogarithm), -maxLogarithm) * math.Log10E)
	switch scale := chosenScale(magnitude, x.scale); {
	case !x.IsFinite():
		z.setSpecial(math.Exp(rough))
	case rough >= maxLogarithm:
		return ErrOverflow
	case rough <= -maxLogarithm:
		z.SetInt64(0).scaled(scale)
	default:
		z.setBinary(exponential(x.binary(scale+magnitude)), scale)
	}
	return nil
}

// Ln sets z to the natural logarithm of x.
func (z *Number) Ln(x *Number) error {
	if err := checkLogarithm(x); err != nil || !x.IsFinite() {
		z.Set(x)
		return err
	}
	scale := chosenScale(x.logarithmMagnitude(), x.scale)
	z.setBinary(logarithm(x.binary(scale)), scale)
	return nil
}

// Log sets z to the logarithm of x to a base.
func (z *Number) Log(base, x *Number) error {
	if math.IsNaN(base.special) || math.IsNaN(x.special) {
		z.setSpecial(math.NaN())
		return nil
	}
	for _, operand := range []*Number{base, x} {
		if err := checkLogarithm(operand); err != nil {
			return err
		}
	}
	if !base.IsFinite() || !x.IsFinite() {
		z.setSpecial(x.rough() / base.rough())
		return nil
	}
	if powerOfTen(base.scale).Cmp(&base.coefficient) == 0 {
		return ErrDivisionByZero
	}
	magnitude := x.logarithmMagnitude() - base.logarithmMagnitude()
	scale := chosenScale(magnitude, max(base.scale, x.scale))
	digits := scale + max(magnitude, 0) - min(base.logarithmMagnitude(), 0)
	result := logarithm(x.binary(digits))
	z.setBinary(result.Quo(result, logarithm(base.binary(digits))), scale)
	return nil
}

func checkLogarithm(x *Number) error {
	switch {
	case x.rough() == 0:
		return errLogOfZero
	case x.rough() < 0:
		return errNegativeLog
	}
	return nil
}

// logarithmMagnitude is PostgreSQL's estimate of the power of ten that ln(z) is near.
func (z *Number) logarithmMagnitude() int {
	var distance, tenth Number
	distance.Abs(distance.Sub(z, New(1, 0)))
	switch {
	case distance.rough() == 0:
		return 0
	case tenth.Sub(&distance, New(1, 1)).rough() <= 0:
		return distance.WholeDigits() - 1
	}
	weight, _ := distance.leadingGroup(z)
	twoGroups := distance.round(z, groupDigits*(1-weight), TowardZero)
	return int(math.Log10(math.Abs(roughLogarithm(twoGroups.binary(0)))))
}

// Pow sets z to base^exponent.
func (z *Number) Pow(base, exponent *Number) error {
	var whole, size Number
	isWhole := whole.Trim(exponent).scale == 0
	switch {
	case base.rough() == 0 && exponent.rough() < 0:
		return errPowerOfZero
	case base.rough() < 0 && !isWhole:
		return errComplexPower
	case !base.IsFinite() || !exponent.IsFinite():
		z.SetFloat(math.Pow(base.Float(64), exponent.Float(64)), -1)
		return nil
	}
	n := whole.coefficient.Int64()
	isInteger := isWhole && whole.coefficient.IsInt64() && n == int64(int32(n))
	negative := base.rough() < 0 && whole.coefficient.Bit(0) == 1
	size.Abs(base)
	switch {
	case isInteger && int64(size.coefficient.BitLen()+size.scale)*max(n, -n) <= maxWholeDigits:
		z.setExactPower(&size, n)
	case base.rough() == 0:
		z.SetInt64(0).scaled(chosenScale(0, 0))
	default:
		if err := z.setPower(&size, exponent, isInteger); err != nil {
			return err
		}
	}
	if negative {
		z.Neg(z)
	}
	return nil
}

func (z *Number) setExactPower(base *Number, n int64) {
	scale, count := chosenScale(0, base.scale), max(n, -n)
	z.coefficient.Exp(&base.coefficient, big.NewInt(count), nil)
	if z.scaled(base.scale * int(count)); n < 0 {
		_ = z.divide(New(1, 0), z, scale, Nearest) // it is not zero
	}
	z.round(z, scale, Nearest)
}

// setPower takes a positive base. Unless the exponent is an integer, the scale depends on the
// result's logarithm, which PostgreSQL estimates to eight digits.
func (z *Number) setPower(base, exponent *Number, isInteger bool) error {
	var estimate Number
	places := max(8-base.logarithmMagnitude(), 0)
	estimate.setBinary(logarithm(base.binary(places)), places)
	rough := estimate.round(estimate.Mul(&estimate, exponent), places, Nearest).Float(64)
	magnitude := int(max(min(rough*math.Log10E, maxWholeDigits), -maxWholeDigits))
	scale := chosenScale(magnitude, max(base.scale, exponent.scale))
	if isInteger {
		scale = chosenScale(0, base.scale)
	}
	switch {
	case magnitude >= maxWholeDigits, rough >= maxLogarithm && !isInteger:
		return ErrOverflow
	case rough <= -maxLogarithm:
		z.SetInt64(0).scaled(scale)
	default:
		digits := scale + magnitude + max(exponent.WholeDigits(), 0)
		product := logarithm(base.binary(digits))
		z.setBinary(exponential(product.Mul(product, exponent.binary(digits))), scale)
	}
	return nil
}

// binary converts z for a result that needs so many significant digits.
func (z *Number) binary(digits int) *big.Float {
	x := new(big.Float).SetPrec(uint(float64(max(digits, 0)+guardDigits)*math.Log2E*math.Ln10) + 16)
	return x.Quo(new(big.Float).SetInt(&z.coefficient), new(big.Float).SetInt(powerOfTen(z.scale)))
}

func (z *Number) setBinary(x *big.Float, scale int) {
	x.Mul(x, new(big.Float).SetInt(powerOfTen(scale+1))).Int(&z.coefficient)
	z.round(z.scaled(scale+1), scale, Nearest)
}

// exponential halves x until its series converges quickly, and squares the sum as often. It does so
// in integers with a fixed binary point, which are several times as fast as floats.
func exponential(x *big.Float) *big.Float {
	halvings := max(x.MantExp(nil)+int(math.Sqrt(float64(x.Prec()))), 0)
	point := x.Prec() + uint(halvings)
	var small, sum, term, product, n, rest big.Int
	result := new(big.Float).SetMantExp(x, int(point)-halvings)
	result.Abs(result).Int(&small)
	term.SetBit(&term, int(point), 1)
	for i := int64(1); term.Sign() != 0; i++ {
		sum.Add(&sum, &term)
		term.QuoRem(product.Rsh(product.Mul(&term, &small), point), n.SetInt64(i), &rest)
	}
	for range halvings {
		sum.Rsh(product.Mul(&sum, &sum), point)
	}
	if result.SetMantExp(result.SetInt(&sum), -int(point)); x.Sign() < 0 {
		result.Quo(big.NewFloat(1), result)
	}
	return result
}

func roughLogarithm(x *big.Float) float64 {
	var mantissa big.Float
	exponent := x.MantExp(&mantissa)
	rough, _ := mantissa.Float64()
	return math.Log(2*rough) + float64(exponent-1)*math.Ln2
}

// logarithm improves an estimate y by Halley's method, which triples the bits that are right.
func logarithm(x *big.Float) *big.Float {
	y := new(big.Float).SetPrec(x.Prec()).SetFloat64(roughLogarithm(x))
	for right := uint(40); right < x.Prec(); right *= 3 {
		power := exponential(y)
		step := new(big.Float).Sub(x, power)
		y.Add(y, step.SetMantExp(step.Quo(step, power.Add(power, x)), 1))
	}
	return y
}
