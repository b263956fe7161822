package pgvalue

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// epochDays is 2000-01-01, from which binary dates and timestamps count.
const epochDays = 10957

func newBinaryEncoder(shown schema.Type) Encoder {
	switch shown.OID() {
	case pgtype.BoolOID:
		return sendBool
	case pgtype.ByteaOID, pgtype.UUIDOID:
		return sendBytes
	case pgtype.Float4OID:
		return sendFloat4
	case pgtype.Float8OID:
		return sendFloat8
	case pgtype.NumericOID:
		return sendNumeric
	case pgtype.DateOID:
		return sendDate
	case pgtype.TimeOID:
		return newIntegerSender(schema.Of(schema.Int64))
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		return sendTimestamp
	case pgtype.IntervalOID:
		return sendInterval
	case pgtype.JSONOID:
		return encodeJSON
	case pgtype.JSONBOID:
		return sendJSONB
	case pgtype.JSONPathOID:
		return func(dst []byte, v *schema.Vector, row int) ([]byte, error) {
			return sendBytes(append(dst, jsonbVersion), v, row)
		}
	case pgtype.QCharOID:
		return sendChar
	case pgtype.InetOID:
		return sendInet
	case pgtype.ACLItemOID, pgtype.RecordOID:
		return func(dst []byte, _ *schema.Vector, _ int) ([]byte, error) { return dst, noBinaryForm(shown) }
	}
	if builtin, _ := schema.ByOID(shown.OID()); isInteger(builtin.Type.Kind) {
		return newIntegerSender(builtin.Type)
	}
	return encodeText
}

func noBinaryForm(t schema.Type) error {
	return pgerr.New(pgerrcode.FeatureNotSupported, "type %s has no binary format", t).
		WithHint("Cast the value to text, or use the text format.")
}

func sendBool(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	return append(dst, byte(v.Ints[row])), nil
}

func sendBytes(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	return append(dst, v.Bytes(row)...), nil
}

func sendJSONB(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	return encodeJSON(append(dst, jsonbVersion), v, row)
}

func sendChar(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	if text := v.Bytes(row); len(text) > 0 {
		return append(dst, text[0]), nil
	}
	return append(dst, 0), nil
}

// A binary inet is its family, the length of its mask, a zero, the length of the address, and the address.
const inetFamily4, inetFamily6 = 2, 3

func sendInet(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	prefix, err := ParseInet(string(v.Bytes(row)))
	if err != nil {
		return dst, err
	}
	address, family := prefix.Addr().AsSlice(), byte(inetFamily4)
	if prefix.Addr().Is6() {
		family = inetFamily6
	}
	return append(append(dst, family, byte(prefix.Bits()), 0, byte(len(address))), address...), nil
}

func sendFloat4(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(floatAt(v, row)))), nil
}

func sendFloat8(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	f := floatAt(v, row)
	if math.IsNaN(f) {
		return binary.BigEndian.AppendUint64(dst, 0x7FF8<<48), nil // Go's own NaN has another payload
	}
	return binary.BigEndian.AppendUint64(dst, math.Float64bits(f)), nil
}

func newIntegerSender(t schema.Type) Encoder {
	builtin, _ := schema.ByOID(t.OID())
	lowest, highest := integerRange(t)
	return func(dst []byte, v *schema.Vector, row int) ([]byte, error) {
		n, ok := integerAt(v, row)
		switch {
		case !ok && v.Type.Kind == schema.String:
			return dst, noBinaryForm(t)
		case !ok || n < lowest || n > highest:
			return dst, pgerr.New(pgerrcode.NumericValueOutOfRange, "%s out of range", t)
		case builtin.Size == 2:
			return binary.BigEndian.AppendUint16(dst, uint16(n)), nil
		case builtin.Size == 4:
			return binary.BigEndian.AppendUint32(dst, uint32(n)), nil
		}
		return binary.BigEndian.AppendUint64(dst, uint64(n)), nil
	}
}

func integerAt(v *schema.Vector, row int) (int64, bool) {
	if len(v.Ints) > 0 {
		return v.Ints[row], true
	}
	text, _ := encodeNumber(nil, v, row)
	n, err := strconv.ParseInt(string(text), 10, 64)
	return n, err == nil
}

func sendDate(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	days := shiftEpoch(v.Ints[row], epochDays, schema.InfiniteDate)
	return binary.BigEndian.AppendUint32(dst, uint32(days)), nil
}

func sendTimestamp(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	micros := shiftEpoch(v.Ints[row], epochDays*day, schema.InfiniteTimestamp)
	return binary.BigEndian.AppendUint64(dst, uint64(micros)), nil
}

// shiftEpoch counts n from 2000. The infinities become the two ends of the integer's range.
func shiftEpoch(n, epoch, infinite int64) int64 {
	switch {
	case n >= infinite:
		return infinite
	case n < -infinite+epoch:
		return -infinite - 1
	}
	return n - epoch
}

func sendInterval(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	interval := v.Intervals[row]
	dst = binary.BigEndian.AppendUint64(dst, uint64(interval.Microseconds))
	return appendLongs(dst, uint32(interval.Days), uint32(interval.Months)), nil
}

// A binary numeric is a run of 16-bit words: the number of digits, the power of 10,000 that the
// first one stands for, the sign, the scale, and then the digits in base 10,000, without zeros at
// either end. So -12345.60 is 3, 1, 0x4000, 2, then 1, 2345, 6000.
const (
	numericNegative      = 0x4000
	numericNaN           = 0xC000
	numericInfinity      = 0xD000
	numericMinusInfinity = 0xF000
	// numericInfiniteScale is what PostgreSQL happens to send as the scale of an infinity.
	numericInfiniteScale = 32
)

// sendNumeric converts from the text form, so that both forms always agree.
func sendNumeric(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	start := len(dst)
	dst, err := encodeNumber(dst, v, row)
	end := len(dst)
	dst = appendBinaryNumeric(dst, dst[start:end])
	return append(dst[:start], dst[end:]...), err
}

func appendBinaryNumeric(dst, text []byte) []byte {
	switch string(text) {
	case "NaN":
		return appendWords(dst, 0, 0, numericNaN, 0)
	case "Infinity":
		return appendWords(dst, 0, 0, numericInfinity, numericInfiniteScale)
	case "-Infinity":
		return appendWords(dst, 0, 0, numericMinusInfinity, numericInfiniteScale)
	}
	text, negative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	var buffer [16]int
	digits := buffer[:0]
	for place := len(whole) - (len(whole)+3)/4*4; place < len(whole)+len(fraction); place += 4 {
		digit := 0
		for i := place; i < place+4; i++ {
			digit *= 10
			if i >= 0 && i < len(whole) {
				digit += int(whole[i] - '0')
			} else if i >= 0 && i < len(whole)+len(fraction) {
				digit += int(fraction[i-len(whole)] - '0')
			}
		}
		digits = append(digits, digit)
	}
	weight, sign := (len(whole)+3)/4-1, 0
	for len(digits) > 0 && digits[0] == 0 {
		digits, weight = digits[1:], weight-1
	}
	for len(digits) > 0 && digits[len(digits)-1] == 0 {
		digits = digits[:len(digits)-1]
	}
	if len(digits) == 0 {
		weight = 0
	} else if negative {
		sign = numericNegative
	}
	return appendWords(appendWords(dst, len(digits), weight, sign, len(fraction)), digits...)
}

func appendWords(dst []byte, words ...int) []byte {
	for _, word := range words {
		dst = binary.BigEndian.AppendUint16(dst, uint16(word))
	}
	return dst
}
