package numeric

// Numbers of any scale are summed by an engine that has only integers: each is cut into limbs of
// LimbDigits digits, with as many before the point as after it, and each limb is summed by itself.
const (
	Limbs      = 6
	LimbDigits = 18
	// LimbScale is the scale of the last limb.
	LimbScale = Limbs / 2 * LimbDigits
)

// Split returns z's limbs, last first and each with z's sign. It reports false if they cannot hold z.
func (z *Number) Split() (limbs [Limbs]int64, ok bool) {
	digits, place := z.digits(), LimbScale-z.scale
	if !z.IsFinite() || place < 0 || place+len(digits) > Limbs*LimbDigits {
		return limbs, false
	}
	for len(digits) > 0 {
		count := min(len(digits), LimbDigits-place%LimbDigits)
		limb := wordOf(digits[len(digits)-count:]) * wordPowerOfTen(place%LimbDigits)
		limbs[place/LimbDigits] = int64(limb) * int64(z.coefficient.Sign())
		digits, place = digits[:len(digits)-count], place+count
	}
	return limbs, true
}
