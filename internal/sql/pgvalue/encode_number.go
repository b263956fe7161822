package pgvalue

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"sync"

	"github.com/pgsearch/pgsearch/internal/data/nested"
	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

var numbers = sync.Pool{New: func() any { return new(numeric.Number) }}

// encodeNumber writes a number without an exponent, however it is held.
func encodeNumber(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	switch v.Type.Kind {
	case schema.Decimal:
		return appendDecimal(dst, v.Decimals[row], v.Type.Scale), nil
	case schema.Binary:
		n := numbers.Get().(*numeric.Number)
		defer numbers.Put(n)
		return n.Unpack(v.Bytes(row)).Append(dst), nil
	case schema.Float32, schema.Float64:
		return nested.AppendFloat(dst, v.Floats[row], -1, 64), nil
	case schema.String:
		return encodeText(dst, v, row)
	}
	return strconv.AppendInt(dst, v.Ints[row], 10), nil
}

func appendDecimal(dst []byte, n schema.Int128, scale int) []byte {
	if n.High < 0 {
		n, dst = n.Negated(), append(dst, '-')
	}
	const lowDigits = 19
	start := len(dst)
	if upper, lower := bits.Div64(uint64(n.High), n.Low, 1e19); upper > 0 {
		dst = appendPadded(appendPadded(dst, upper, scale+1-lowDigits), lower, lowDigits)
	} else {
		dst = appendPadded(dst, lower, scale+1)
	}
	if scale > 0 {
		dst = slices.Insert(dst, max(start, len(dst)-scale), '.')
	}
	return dst
}

// appendPadded writes n with leading zeros up to width digits.
func appendPadded(dst []byte, n uint64, width int) []byte {
	var buffer [20]byte
	digits := strconv.AppendUint(buffer[:0], n, 10)
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

func floatAt(v *schema.Vector, row int) float64 {
	switch v.Type.Kind {
	case schema.Float32, schema.Float64:
		return v.Floats[row]
	case schema.Decimal:
		return v.Decimals[row].Decimal(v.Type.Scale).InexactFloat64()
	}
	return float64(v.Ints[row])
}

func newFloatEncoder(size int) Encoder {
	return func(dst []byte, v *schema.Vector, row int) ([]byte, error) {
		return appendFloat(dst, floatAt(v, row), size), nil
	}
}

// appendFloat writes the shortest text that reads back as f, which has size bits.
func appendFloat(dst []byte, f float64, size int) []byte {
	smallest, largest, mantissa := 1e-4, 1e15, uint(53)
	if size == 32 {
		f = float64(float32(f))
		smallest, largest, mantissa = float64(float32(1e-4)), 1e6, 24
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return nested.AppendFloat(dst, f, -1, size)
	}
	magnitude := math.Abs(f)
	if magnitude == 0 || magnitude >= smallest && magnitude < largest {
		return strconv.AppendFloat(dst, f, 'f', -1, size)
	}
	text := strconv.AppendFloat(dst, f, 'e', -1, size)
	// Go accepts a text exactly halfway to the next float, such as 1e+23. PostgreSQL adds digits
	// instead. Only in this range can a short text be halfway.
	if magnitude >= float64(uint64(1)<<mantissa) && magnitude < 1e41 {
		for digits := 0; !isNearest(string(text[len(dst):]), f, size, mantissa); digits++ {
			text = strconv.AppendFloat(dst, f, 'e', digits, size)
		}
	}
	return text
}

// isNearest reports whether text is strictly nearer to f than to any other float.
func isNearest(text string, f float64, size int, mantissa uint) bool {
	if parsed, _ := strconv.ParseFloat(text, size); parsed != f {
		return false
	}
	exact, _, _ := big.ParseFloat(text, 10, 256, big.ToNearestEven)
	return exact.MinPrec() != mantissa+1
}
