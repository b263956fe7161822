package numeric

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// ErrSyntax is Parse's error for a text that is no number.
var ErrSyntax = errors.New("not a number")

var specials = map[string]float64{
	"nan": math.NaN(), "inf": math.Inf(1), "+inf": math.Inf(1), "-inf": math.Inf(-1),
	"infinity": math.Inf(1), "+infinity": math.Inf(1), "-infinity": math.Inf(-1),
}

// Parse reads a number, which may have an exponent, and space around it. Zeros at its end count.
func (z *Number) Parse(text []byte) error {
	text = bytes.Trim(text, " \t\n\r\v\f")
	negative, rest := cutSign(text)
	whole, rest := cutDigits(rest)
	var fraction []byte
	if len(rest) > 0 && rest[0] == '.' {
		fraction, rest = cutDigits(rest[1:])
	}
	if len(whole)+len(fraction) == 0 {
		if len(text) <= len("+infinity") {
			if special, ok := specials[string(bytes.ToLower(text))]; ok {
				z.setSpecial(special)
				return nil
			}
		}
		return ErrSyntax
	}
	scale := len(fraction)
	if len(rest) > 0 {
		exponent, err := strconv.ParseInt(string(rest[1:]), 10, 31)
		if rest[0]|' ' != 'e' || errors.Is(err, strconv.ErrSyntax) {
			return ErrSyntax
		} else if err != nil {
			return ErrOverflow
		}
		scale -= int(exponent)
	}
	z.buffer = append(append(z.buffer[:0], whole...), fraction...)
	digits := bytes.TrimLeft(z.buffer, "0")
	if len(digits) == 0 {
		scale = max(scale, 0)
	}
	if scale > maxWrittenScale || len(digits)-scale > maxWholeDigits {
		return ErrOverflow
	}
	z.setDigits(negative, digits, 0, scale)
	return z.Limit()
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func cutDigits(text []byte) (digits, rest []byte) {
	end := 0
	for end < len(text) && text[end]-'0' <= 9 {
		end++
	}
	return text[:end], text[end:]
}

// setDigits sets the coefficient to digits and then so many zeros.
func (z *Number) setDigits(negative bool, digits []byte, zeros, scale int) *Number {
	words := z.coefficient.Bits()[:0]
	for len(digits)+zeros > 0 {
		count := min(len(digits), wordDigits)
		padding := min(zeros, wordDigits-count)
		carry := wordOf(digits[:count]) * wordPowerOfTen(padding)
		for i, word := range words {
			high, low := bits.Mul64(uint64(word), wordPowerOfTen(count+padding))
			low, overflow := bits.Add64(low, carry, 0)
			words[i], carry = big.Word(low), high+overflow
		}
		if carry > 0 {
			words = append(words, big.Word(carry))
		}
		digits, zeros = digits[count:], zeros-padding
	}
	z.setWords(negative, words)
	return z.scaled(scale)
}

func wordOf(digits []byte) (n uint64) {
	for _, digit := range digits {
		n = n*10 + uint64(digit-'0')
	}
	return n
}

var wordPowersOfTen = [wordDigits + 1]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

func wordPowerOfTen(n int) uint64 { return wordPowersOfTen[n] }

// digits spells the coefficient without its sign, in z's buffer.
func (z *Number) digits() []byte {
	switch words := z.coefficient.Bits(); {
	case len(words) == 0:
		z.buffer = append(z.buffer[:0], '0')
	case len(words) == 1:
		z.buffer = strconv.AppendUint(z.buffer[:0], uint64(words[0]), 10)
	case len(words) == 2 && words[1] < wordPower:
		upper, lower := bits.Div64(uint64(words[1]), uint64(words[0]), wordPower)
		var spelled [wordDigits]byte
		last := strconv.AppendUint(spelled[:0], lower, 10)
		z.buffer = append(appendZeros(strconv.AppendUint(z.buffer[:0], upper, 10), wordDigits-len(last)), last...)
	default:
		z.buffer = z.rest.Abs(&z.coefficient).Append(z.buffer[:0], 10)
	}
	return z.buffer
}

// Append writes z as PostgreSQL does.
func (z *Number) Append(dst []byte) []byte {
	if z.rough() < 0 {
		dst = append(dst, '-')
	}
	switch {
	case math.IsNaN(z.special):
		return append(dst, "NaN"...)
	case !z.IsFinite():
		return append(dst, "Infinity"...)
	case z.scale == 0:
		return append(dst, z.digits()...)
	}
	digits := z.digits()
	if whole := len(digits) - z.scale; whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	return append(appendZeros(append(dst, "0."...), z.scale-len(digits)), digits...)
}

func appendZeros(dst []byte, count int) []byte {
	for range count {
		dst = append(dst, '0')
	}
	return dst
}

func (z *Number) String() string { return string(z.Append(nil)) }
