package pgfunc

import (
	"bytes"
	"strconv"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// NewJSONEncoder returns what writes a result's column as to_json would, on one line. It takes NULLs too,
// and is for one goroutine.
func NewJSONEncoder(shown schema.Type, style pgvalue.Style) pgvalue.Encoder {
	shown, style.DateFormat = shown.SQL(), pgvalue.ISODates
	encode := newJSONValueEncoder(shown, style)
	return func(dst []byte, v *schema.Vector, row int) ([]byte, error) {
		if v.IsNull(row) {
			return append(dst, "null"...), nil
		}
		return encode(dst, v, row)
	}
}

func newJSONValueEncoder(shown schema.Type, style pgvalue.Style) pgvalue.Encoder {
	if shown.Kind == schema.List {
		element := NewJSONEncoder(shown.Element(), style)
		return func(dst []byte, v *schema.Vector, row int) (_ []byte, err error) {
			dst = append(dst, '[')
			for i := v.Offsets[row]; i < v.Offsets[row+1] && err == nil; i++ {
				dst, err = element(dst, v.Children[0], int(i))
				dst = append(dst, ',')
			}
			return append(bytes.TrimSuffix(dst, []byte(",")), ']'), err
		}
	}
	asText := pgvalue.NewEncoder(shown, false, &style)
	appendScalar := jsonScalarWriter[[]byte](shown)
	var text []byte
	return func(dst []byte, v *schema.Vector, row int) (_ []byte, err error) {
		switch text, err = asText(text[:0], v, row); {
		case err != nil:
			return dst, err
		case shown.Kind == schema.JSON: // a line break in it can only be white space
			return append(dst, bytes.Map(withoutLineBreaks, text)...), nil
		case shown.Kind == schema.Bool:
			return strconv.AppendBool(dst, text[0] == 't'), nil
		}
		return appendScalar(dst, text), nil
	}
}

func withoutLineBreaks(c rune) rune {
	if c == '\n' || c == '\r' {
		return ' '
	}
	return c
}
