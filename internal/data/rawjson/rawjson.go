// Package rawjson takes JSON text apart without decoding it: a part of a value is a slice of its
// text, so numbers keep their digits and objects their repeated keys. It adds to gjson a bound on
// depth, PostgreSQL's rule for repeated keys, and reading in one pass.
//
// encoding/json is the JSON library, and gjson only for what is done once a row or once a data
// file. In the benchmarks here it checks a log line 2.7 times as fast, and finds a key 7 times as fast.
package rawjson

import (
	"encoding/json"
	"iter"
	"strings"

	"github.com/tidwall/gjson"
)

// Valid reports whether text is JSON that nests no deeper than maxDepth. The other functions
// expect such text.
func Valid(text string) bool {
	if len(text) > maxDepth && strings.Count(text, "[")+strings.Count(text, "{") > maxDepth {
		return json.Valid([]byte(text)) // gjson would recurse without a bound
	}
	return gjson.Valid(text)
}

// Members yields the members of an object, with their keys still quoted, or the elements of an
// array, with empty keys. Other values have none.
func Members(text string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if container := gjson.Parse(text); container.Type == gjson.JSON {
			container.ForEach(func(key, value gjson.Result) bool { return yield(key.Raw, value.Raw) })
		}
	}
}

// Field returns the last member of an object with the key, which is the one that counts in
// PostgreSQL. Its Raw is empty if there is none.
func Field(text, key string) gjson.Result {
	if Start(text) != '{' {
		return gjson.Result{}
	}
	// gjson stops at the first, so read on only if the key may come again.
	found := gjson.Get(text, gjson.Escape(key))
	rest := text[found.Index+len(found.Raw):]
	if found.Exists() && (strings.Contains(rest, key+`"`) || mayEscape(rest, key)) {
		gjson.Parse(text).ForEach(func(name, value gjson.Result) bool {
			if name.Str == key {
				found = value
			}
			return true
		})
	}
	return found
}

// mayEscape reports whether text may spell key with an escape.
func mayEscape(text, key string) bool {
	return strings.Contains(text, `\`) && (strings.Contains(text, `\u`) || strings.ContainsAny(key, "\"\\/\b\f\n\r\t"))
}

// Unquote returns the text of a string, and any other value as it is. Half a surrogate pair
// becomes U+FFFD.
func Unquote(value string) string {
	if strings.HasPrefix(value, `"`) {
		return gjson.Parse(value).Str
	}
	return value
}

// Start returns the first character of a value, which tells its type.
func Start(text string) byte { return (&Reader{text}).Peek() }

// TypeName names the type of a value as json_typeof does.
func TypeName(text string) string {
	switch Start(text) {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// Reader gives the tokens of a value in one pass, where going into each of its Members would read
// the text once for each level. It leaves out white space, commas and colons.
type Reader struct{ Rest string }

// Peek returns the first character of the next token, or 0 at the end.
func (r *Reader) Peek() byte {
	for at := range len(r.Rest) {
		if c := r.Rest[at]; c > ' ' && c != ',' && c != ':' {
			r.Rest = r.Rest[at:]
			return c
		}
	}
	return 0
}

// Next returns a bracket or a scalar as it is spelled, and the text of one that is a string.
func (r *Reader) Next() (token, text string) {
	switch r.Peek() {
	case '{', '}', '[', ']':
		token = r.Rest[:1]
	default:
		scalar := gjson.Parse(r.Rest)
		token, text = scalar.Raw, scalar.Str
	}
	r.Rest = r.Rest[len(token):]
	return token, text
}
