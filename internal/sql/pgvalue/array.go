package pgvalue

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// spaces are the characters that PostgreSQL's input functions skip.
const spaces = " \t\n\r\v\f"

// isVector reports whether t is one of the catalog's arrays that count from 0 and are written
// with spaces between the elements.
func isVector(t schema.Type) bool { return t.Alias == int2VectorOID || t.Alias == oidVectorOID }

func newArrayEncoder(shown schema.Type, inBinary bool, style *Style) Encoder {
	element := NewEncoder(shown.Element(), inBinary, style)
	if inBinary {
		return newArraySender(shown, element)
	}
	open, separator, end := "{", byte(','), "}"
	if isVector(shown) {
		open, separator, end = "", ' ', ""
	}
	return func(dst []byte, v *schema.Vector, row int) (_ []byte, err error) {
		dst = append(dst, open...)
		for i := int(v.Offsets[row]); i < int(v.Offsets[row+1]); i++ {
			if i > int(v.Offsets[row]) {
				dst = append(dst, separator)
			}
			if v.Children[0].IsNull(i) {
				dst = append(dst, "NULL"...)
				continue
			}
			start := len(dst)
			dst, err = element(dst, v.Children[0], i)
			if err != nil {
				return dst, err
			}
			dst = quoteElement(dst, start)
		}
		return append(dst, end...), nil
	}
}

// quoteElement quotes dst[start:] if it needs quotes.
func quoteElement(dst []byte, start int) []byte {
	text, end := dst[start:], len(dst)
	if len(text) > 0 && !bytes.ContainsAny(text, `{},"\`+spaces) && !bytes.EqualFold(text, []byte("null")) {
		return dst
	}
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(append(dst[:start], dst[end:]...), '"')
}

// A binary array is a run of 32-bit words: the number of dimensions, whether any element is NULL,
// the elements' type, and each dimension's length and first subscript. Each element follows with
// its length in bytes, which is -1 for NULL.
func newArraySender(shown schema.Type, element Encoder) Encoder {
	elementOID, first := shown.Element().OID(), uint32(1)
	if isVector(shown) {
		first = 0
	}
	return func(dst []byte, v *schema.Vector, row int) (_ []byte, err error) {
		items, start, end := v.Children[0], int(v.Offsets[row]), int(v.Offsets[row+1])
		if start == end && !isVector(shown) {
			return appendLongs(dst, 0, 0, elementOID), nil
		}
		var hasNull uint32
		if len(items.Nulls) > 0 && slices.Contains(items.Nulls[start:end], true) {
			hasNull = 1
		}
		dst = appendLongs(dst, 1, hasNull, elementOID, uint32(end-start), first)
		for i := start; i < end; i++ {
			length := len(dst)
			dst = appendLongs(dst, nullLength)
			if items.IsNull(i) {
				continue
			}
			dst, err = element(dst, items, i)
			if err != nil {
				return dst, err
			}
			binary.BigEndian.PutUint32(dst[length:], uint32(len(dst)-length-4))
		}
		return dst, nil
	}
}

const nullLength = 1<<32 - 1

func appendLongs(dst []byte, longs ...uint32) []byte {
	for _, n := range longs {
		dst = binary.BigEndian.AppendUint32(dst, n)
	}
	return dst
}

var errDimensions = pgerr.New(pgerrcode.FeatureNotSupported, "only arrays of one dimension that start at 1 are supported")

func receiveArray(t schema.Type, data []byte) (any, error) {
	truncated := false
	next := func() (n uint32) {
		truncated = truncated || len(data) < 4
		if !truncated {
			n, data = binary.BigEndian.Uint32(data), data[4:]
		}
		return n
	}
	dimensions, _, elementOID := next(), next(), next()
	var count uint32
	if dimensions > 0 {
		count = next()
		if first := next(); !truncated && (dimensions > 1 || first > 1) {
			return nil, errDimensions
		}
	}
	if sent, _ := schema.ByOID(elementOID); !truncated && elementOID != t.Element().OID() && sent.Type.Kind != t.Element().Kind {
		return nil, pgerr.New(pgerrcode.DatatypeMismatch, "binary data has array element type %d instead of expected %d (%s)",
			elementOID, t.Element().OID(), t.Element())
	}
	items := []any{}
	for range count {
		length := next()
		if length == nullLength {
			items = append(items, nil)
			continue
		} else if truncated || int64(length) > int64(len(data)) {
			return nil, badBinary(t)
		}
		item, err := ParseBinary(t.Element(), data[:length])
		if err != nil {
			return nil, err
		}
		items, data = append(items, item), data[length:]
	}
	if truncated || len(data) > 0 {
		return nil, badBinary(t)
	}
	return items, nil
}

// arrayBounds matches what may stand before the brace, as in [1:2]={a,b}.
var arrayBounds = regexp.MustCompile(`^(\[[-+\d:]+\])+\s*=\s*`)

func parseArray(t schema.Type, text string, style *Style) (any, error) {
	items, err := splitArray(t, text)
	values := make([]any, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		if item, ok := items[i].(string); ok {
			values[i], err = ParseText(t.Element(), item, style)
		}
	}
	if err != nil {
		return nil, err
	}
	return values, nil
}

// splitArray returns the texts of an array's elements, and nil for each NULL.
func splitArray(t schema.Type, text string) (items []any, _ error) {
	if isVector(t) {
		for field := range strings.FieldsSeq(text) {
			items = append(items, field)
		}
		return items, nil
	}
	rest := strings.Trim(text, spaces)
	if bounds := arrayBounds.FindString(rest); bounds != "" {
		if !strings.HasPrefix(bounds, "[1:") {
			return nil, errDimensions
		}
		rest = rest[len(bounds):]
	}
	rest, ok := strings.CutPrefix(rest, "{")
	rest = strings.TrimLeft(rest, spaces)
	if ok && rest == "}" {
		return nil, nil
	} else if ok && strings.HasPrefix(rest, "{") {
		return nil, errDimensions
	}
	for ok {
		var item any
		item, rest, ok = cutElement(strings.TrimLeft(rest, spaces))
		items = append(items, item)
		if ok && rest == "}" {
			return items, nil
		}
		ok = ok && strings.HasPrefix(rest, ",")
		rest = strings.TrimPrefix(rest, ",")
	}
	return nil, pgerr.New(pgerrcode.InvalidTextRepresentation, `malformed array literal: "%s"`, text)
}

// cutElement reads one element and the spaces after it.
func cutElement(text string) (item any, rest string, ok bool) {
	text, quoted := strings.CutPrefix(text, `"`)
	var value []byte
	kept, escaped := 0, false // kept leaves out the spaces that follow a bare element
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			value = append(value, text[i])
			kept, escaped = len(value), true
		case c == '"':
			return string(value), strings.TrimLeft(text[i+1:], spaces), quoted
		case !quoted && (c == ',' || c == '}' || c == '{'):
			if !escaped && bytes.EqualFold(value[:kept], []byte("null")) {
				return nil, text[i:], true
			}
			return string(value[:kept]), text[i:], kept > 0
		default:
			value = append(value, c)
			if strings.IndexByte(spaces, c) < 0 {
				kept = len(value)
			}
		}
	}
	return nil, "", false
}
