package numeric

import "math"

// ordinalDigits is the most significant digits that leave room in a DECIMAL for the difference of two ordinals.
const ordinalDigits = 33

// Ordinal sets z to an integer of at most 37 digits that sorts as x does, by its first 33 significant digits.
// Like the bits of a float, it is the magnitude followed by those digits.
func (z *Number) Ordinal(x *Number) *Number {
	const beyond = maxWholeDigits + 2 // the sum of two numbers has one digit more than they do
	sign, whole := int64(x.Sign()), x.WholeDigits()
	switch shift := ordinalDigits - whole - x.scale; {
	case math.IsNaN(x.special):
		sign, whole = 1, beyond+1
		z.SetInt64(0)
	case !x.IsFinite():
		whole = beyond
		z.SetInt64(0)
	case shift >= 0:
		z.coefficient.Set(shifted(&z.left, &x.coefficient, shift))
	default:
		z.setQuotient(&x.coefficient, powerOfTen(-shift), TowardZero)
	}
	z.coefficient.Add(&z.coefficient, z.left.Mul(z.right.SetInt64(sign*int64(whole+maxScale)), powerOfTen(ordinalDigits)))
	return z.scaled(0)
}
