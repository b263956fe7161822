package pgvalue

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// isUnsigned reports whether an integer type is oid or one of its relatives.
func isUnsigned(t schema.Type) bool {
	builtin, _ := schema.ByOID(t.Alias)
	return builtin.Size == 4 && builtin.Type.Kind == schema.Int64
}

func integerRange(t schema.Type) (lowest, highest int64) {
	switch {
	case t.Kind == schema.Int8:
		return math.MinInt8, math.MaxInt8
	case t.Kind == schema.Int16:
		return math.MinInt16, math.MaxInt16
	case t.Kind == schema.Int32:
		return math.MinInt32, math.MaxInt32
	case t.Alias != 0 && isUnsigned(t):
		return math.MinInt32, math.MaxUint32 // a negative one wraps around
	}
	return math.MinInt64, math.MaxInt64
}

func parseInteger(t schema.Type, text string) (any, error) {
	n, err := strconv.ParseInt(strings.Trim(text, spaces), 10, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return nil, invalidText(t, text)
	}
	if lowest, highest := integerRange(t); err != nil || n < lowest || n > highest {
		name := t.String()
		if t.Kind == schema.Int8 {
			name = "tinyint"
		}
		return nil, pgerr.New(pgerrcode.NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, name)
	}
	if n < 0 && isUnsigned(t) {
		n = int64(uint32(n))
	}
	return n, nil
}

func parseFloat(t schema.Type, text string) (any, error) {
	size, number := 64, strings.Trim(text, spaces)
	if t.Kind == schema.Float32 {
		size = 32
	}
	f, err := strconv.ParseFloat(number, size)
	if errors.Is(err, strconv.ErrSyntax) || strings.Contains(number, "_") {
		return nil, invalidText(t, text)
	}
	if err != nil || f == 0 && strings.ContainsAny(mantissaOf(number), "123456789") {
		return nil, pgerr.New(pgerrcode.NumericValueOutOfRange, `"%s" is out of range for type %s`, text, t)
	}
	return f, nil
}

// mantissaOf returns a number's text up to its exponent.
func mantissaOf(number string) string {
	if i := strings.IndexAny(number, "eE"); i >= 0 {
		return number[:i]
	}
	return number
}

// ParseNumber reads a numeric's text into n.
func ParseNumber(n *numeric.Number, text []byte) error {
	err := n.Parse(text)
	if errors.Is(err, numeric.ErrSyntax) {
		return invalidText("numeric", string(text))
	}
	return err
}

// FitNumber rounds n to the scale of t, a Decimal, if that declares one. It refuses what t cannot hold.
func FitNumber(t schema.Type, n *numeric.Number) error {
	if !n.IsFinite() {
		return pgerr.New(pgerrcode.FeatureNotSupported, "a numeric cannot be NaN or infinite here").
			WithHint("Use double precision for such values.")
	}
	if t.Precision > 0 && n.Round(n, t.Scale, numeric.Nearest).WholeDigits() > t.Precision-t.Scale {
		return pgerr.New(pgerrcode.NumericValueOutOfRange, "numeric field overflow").
			WithDetail("A field with precision %d, scale %d must round to an absolute value less than 10^%d.",
				t.Precision, t.Scale, t.Precision-t.Scale)
	}
	return nil
}

func parseNumeric(t schema.Type, text string) (any, error) {
	var n numeric.Number
	if err := ParseNumber(&n, []byte(text)); err != nil {
		return nil, err
	}
	return decimalOf(t, &n)
}

func decimalOf(t schema.Type, n *numeric.Number) (any, error) {
	if err := FitNumber(t, n); err != nil {
		return nil, err
	}
	return n.Decimal(), nil
}

// receiveNumeric reads the format that sendNumeric writes.
func receiveNumeric(t schema.Type, data []byte) (any, error) {
	const header = 8
	if len(data) < header || len(data) != header+2*int(word(data, 0)) || word(data, 3) > maxNumericScale {
		return nil, badBinary(t)
	}
	count, weight, sign, scale := int(word(data, 0)), int(int16(word(data, 1))), word(data, 2), int32(word(data, 3))
	text := []byte("0")
	switch sign {
	case 0:
	case numericNegative:
		text = []byte("-0")
	case numericNaN:
		return ParseText(t, "NaN", nil)
	case numericInfinity:
		return ParseText(t, "Infinity", nil)
	case numericMinusInfinity:
		return ParseText(t, "-Infinity", nil)
	default:
		return nil, badBinary(t)
	}
	for i := range count {
		if word(data, 4+i) > 9999 {
			return nil, badBinary(t)
		}
		text = appendPadded(text, uint64(word(data, 4+i)), 4)
	}
	var n numeric.Number
	if err := ParseNumber(&n, fmt.Append(text, "e", 4*(weight+1-count))); err != nil {
		return nil, err
	}
	return decimalOf(t, n.Round(&n, int(scale), numeric.TowardZero))
}
