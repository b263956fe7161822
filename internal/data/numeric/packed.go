package numeric

import (
	"bytes"
	"encoding/binary"
	"math"
)

// A packed number is bytes that sort as the number does, so that an engine which knows only bytes
// can order them and pick the least. It is never stored. Its parts are:
//
//	2 bytes  the sign, and the count of digits before the point
//	n bytes  the digits, without zeros at either end, and then a zero byte
//	2 bytes  the scale
//
// So 12.50 is C0 02, "125", 00, 00 02. In a negative number all but the scale has its bits flipped.
// Equal numbers of different scales, such as 1.0 and 1.00, differ in the last two bytes alone.
const (
	packedZero     = 0x8000
	packedPositive = 0xC000
	packedInfinity = 0xFFFE
	packedNaN      = 0xFFFF

	headBytes, scaleBytes = 2, 2
)

// AppendPacked packs a number that is within the limits.
func (z *Number) AppendPacked(dst []byte) []byte {
	var digits []byte
	head, start := packedZero, len(dst)
	switch {
	case math.IsNaN(z.special):
		head = packedNaN
	case !z.IsFinite():
		head = packedInfinity
	case z.coefficient.Sign() != 0:
		digits = z.digits()
		head = packedPositive + len(digits) - z.scale
	}
	dst = append(append(binary.BigEndian.AppendUint16(dst, uint16(head)), bytes.TrimRight(digits, "0")...), 0)
	if z.rough() < 0 {
		flip(dst[start:])
	}
	return binary.BigEndian.AppendUint16(dst, uint16(z.scale))
}

func flip(data []byte) {
	for i := range data {
		data[i] = ^data[i]
	}
}

// Unpack reads what AppendPacked wrote.
func (z *Number) Unpack(packed []byte) *Number {
	body, scale := Key(packed), int(binary.BigEndian.Uint16(packed[len(packed)-scaleBytes:]))
	negative := body[0] < packedZero>>8
	if negative {
		z.buffer = append(z.buffer[:0], body...)
		body = z.buffer
		flip(body)
	}
	switch head, digits := int(binary.BigEndian.Uint16(body)), body[headBytes:len(body)-1]; {
	case head == packedNaN:
		return z.setSpecial(math.NaN())
	case head == packedInfinity && negative:
		return z.setSpecial(math.Inf(-1))
	case head == packedInfinity:
		return z.setSpecial(math.Inf(1))
	case head == packedZero:
		return z.SetInt64(0).scaled(scale)
	default:
		return z.setDigits(negative, digits, head-packedPositive+scale-len(digits), scale)
	}
}

// Key returns the part of a packed number that is the same in equal numbers. It sorts as they do.
func Key(packed []byte) []byte { return packed[:len(packed)-scaleBytes] }

// AppendTrimmed copies a packed number with the least scale that holds it, which makes equal numbers alike.
func AppendTrimmed(dst, packed []byte) []byte {
	key, head, scale := Key(packed), binary.BigEndian.Uint16(packed), 0
	if head < packedZero {
		head = ^head
	}
	if digits := len(key) - headBytes - 1; digits > 0 {
		scale = max(digits-(int(head)-packedPositive), 0)
	}
	return binary.BigEndian.AppendUint16(append(dst, key...), uint16(scale))
}
