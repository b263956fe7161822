package numeric

import (
	"math/big"
	"math/bits"
)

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
	var copied [Limbs]big.Word
	words, place := z.coefficient.Bits(), LimbScale-z.scale
	if !z.IsFinite() || place < 0 || len(words) > len(copied) {
		return limbs, false
	}
	words = copied[:copy(copied[:], words)]
	for i, zeros := place/LimbDigits, place%LimbDigits; len(words) > 0; i, zeros = i+1, 0 {
		if i == Limbs {
			return [Limbs]int64{}, false
		}
		var rest uint64
		for at := len(words) - 1; at >= 0; at-- {
			var quotient uint64
			quotient, rest = bits.Div64(rest, uint64(words[at]), wordPowerOfTen(LimbDigits-zeros))
			words[at] = big.Word(quotient)
		}
		if words[len(words)-1] == 0 {
			words = words[:len(words)-1]
		}
		limbs[i] = int64(rest*wordPowerOfTen(zeros)) * int64(z.coefficient.Sign())
	}
	return limbs, true
}
