package pgvalue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/data/nested"
	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/data/rawjson"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// parseJSON checks text. With normalize it returns jsonb's spelling: the last of equal keys, keys
// by length and then by bytes, numbers without an exponent, and a space after each comma and colon.
func parseJSON(text string, normalize bool) (any, error) {
	if err := nested.CheckJSON(text); err != nil {
		return nil, err
	}
	if !normalize {
		return text, nil
	}
	w := jsonbWriter{in: rawjson.Reader{Rest: text}, out: make([]byte, 0, 3*len(text)), members: make([]jsonbMember, 0, 16)}
	w.value()
	return string(w.out), w.err
}

// jsonbWriter respells valid JSON in one pass, since queries cast a column of log lines to jsonb.
type jsonbWriter struct {
	in  rawjson.Reader
	out []byte
	// members is a stack of the members of the open objects.
	members []jsonbMember
	moved   int64
	err     error
}

// jsonbMember was written to out[start:end].
type jsonbMember struct {
	key        string
	start, end int
}

func (w *jsonbWriter) value() {
	switch token, text := w.in.Next(); {
	case token[0] == '"':
		w.string(token, text)
	case token == "{":
		w.object()
	case token == "[":
		w.out = append(w.out, '[')
		for i := 0; w.in.Peek() != ']'; i++ {
			w.out = appendComma(w.out, i)
			w.value()
		}
		w.in.Next()
		w.out = append(w.out, ']')
	case token[0] > '9' || len(token) <= maxJSONExponent && !strings.ContainsAny(token, "-eE"): // a word or a plain number
		w.out = append(w.out, token...)
	default:
		w.number(token)
	}
}

// string writes a string with only the escapes that it needs.
func (w *jsonbWriter) string(token, text string) {
	if len(token) == len(text)+len(`""`) { // it has none
		w.out = append(w.out, token...)
	} else {
		w.out = nested.AppendString(w.out, text)
	}
}

func (w *jsonbWriter) number(token string) {
	if len(token) > maxNumericDigits {
		w.err = numeric.ErrOverflow
		return
	}
	d, err := decimal.NewFromString(token)
	if err != nil || d.Exponent() > maxJSONExponent || -d.Exponent() > maxJSONExponent {
		w.err = numeric.ErrOverflow
		return
	}
	w.out = append(w.out, d.StringFixed(max(0, -d.Exponent()))...)
}

func (w *jsonbWriter) object() {
	w.out = append(w.out, '{')
	first := len(w.members)
	for i := 0; w.in.Peek() != '}'; i++ {
		w.out = appendComma(w.out, i)
		start := len(w.out)
		quoted, key := w.in.Next()
		w.string(quoted, key)
		w.out = append(w.out, ": "...)
		w.value()
		w.members = append(w.members, jsonbMember{key, start, len(w.out)})
	}
	if members := w.members[first:]; len(members) > 1 {
		w.reorder(members)
	}
	w.members = w.members[:first]
	w.in.Next()
	w.out = append(w.out, '}')
}

// reorder sorts the members that end the output, and keeps the last of those with one key.
func (w *jsonbWriter) reorder(members []jsonbMember) {
	start, end := members[0].start, len(w.out)
	w.moved += int64(end - start)
	if w.moved > maxJSONMoved {
		w.err = pgerr.New(pgerrcode.ProgramLimitExceeded, "JSON value is too large for its depth")
		return
	}
	slices.SortFunc(members, func(a, b jsonbMember) int {
		return cmp.Or(len(a.key)-len(b.key), strings.Compare(a.key, b.key), b.start-a.start)
	})
	for i, member := range slices.CompactFunc(members, func(a, b jsonbMember) bool { return a.key == b.key }) {
		w.out = append(appendComma(w.out, i), w.out[member.start:member.end]...)
	}
	w.out = append(w.out[:start], w.out[end:]...)
}

func appendComma(dst []byte, place int) []byte {
	if place > 0 {
		return append(dst, ", "...)
	}
	return dst
}
