package pgvalue

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/nested"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// parseJSON checks text. With normalize it returns jsonb's spelling: the last of equal keys, keys
// by length and then by bytes, numbers without an exponent, and a space after each comma and colon.
func parseJSON(text string, normalize bool) (any, error) {
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return nil, pgerr.New(pgerrcode.InvalidTextRepresentation, "invalid input syntax for type json").WithDetail("%v", err)
	}
	if !normalize {
		return text, nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	normal, err := appendJSONB(nil, value)
	return string(normal), err
}

func appendJSONB(dst []byte, value any) (_ []byte, err error) {
	switch value := value.(type) {
	case map[string]any:
		keys := slices.SortedFunc(maps.Keys(value), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
		dst = append(dst, '{')
		for i := 0; i < len(keys) && err == nil; i++ {
			dst = append(nested.AppendString(appendComma(dst, i), keys[i]), ": "...)
			dst, err = appendJSONB(dst, value[keys[i]])
		}
		return append(dst, '}'), err
	case []any:
		dst = append(dst, '[')
		for i := 0; i < len(value) && err == nil; i++ {
			dst, err = appendJSONB(appendComma(dst, i), value[i])
		}
		return append(dst, ']'), err
	case json.Number:
		d, err := parseDecimal(string(value))
		if err != nil || d.Exponent() > maxJSONExponent || -d.Exponent() > maxJSONExponent {
			return nil, errNumericFormat
		}
		return append(dst, d.StringFixed(max(0, -d.Exponent()))...), nil
	case string:
		return nested.AppendString(dst, value), nil
	case nil:
		return append(dst, "null"...), nil
	}
	return fmt.Append(dst, value), nil
}

func appendComma(dst []byte, place int) []byte {
	if place > 0 {
		return append(dst, ", "...)
	}
	return dst
}
