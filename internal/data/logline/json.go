package logline

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/data/nested"
	"github.com/pgsearch/pgsearch/internal/data/rawjson"
)

// CleanJSON returns text as JSON that a variant can hold, if it is that but for NUL, NaN and Infinity.
func CleanJSON(text string) (clean string, ok bool) {
	if strings.Contains(text, `\u0000`) {
		text = nulEscapes.Replace(text)
	}
	if !rawjson.Valid(text) {
		if !strings.Contains(text, "NaN") && !strings.Contains(text, "Infinity") {
			return "", false
		} else if text = quoteNonNumbers(text); !rawjson.Valid(text) {
			return "", false
		}
	}
	if len(text) > plainDepth && strings.Count(text, "{")+strings.Count(text, "[") > plainDepth && nested.CheckDepth(text, 1) != nil {
		return "", false
	}
	return text, true
}

var (
	nulEscapes        = strings.NewReplacer(`\\`, `\\`, `\u0000`, nulSymbol)
	stringOrNonNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?Infinity|-?NaN`)
)

// quoteNonNumbers makes strings of the floats that Python writes and JSON lacks.
func quoteNonNumbers(text string) string {
	return stringOrNonNumber.ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == '"' {
			return token
		}
		return `"` + token + `"`
	})
}

// appendMembers adds those of a JSON object, or reports false if text is none. Most of a log is strings without
// escapes, which it passes in one step: checking the line and then splitting it takes three times as long.
func appendMembers(fields []Pair, text string) ([]Pair, bool) {
	before := len(fields)
	rest, ok := cutByte(text, '{')
	if after, isEmpty := cutByte(rest, '}'); ok && isEmpty {
		return fields, skipSpace(after) == ""
	}
	for ok && len(fields)-before < maxFields {
		var f Pair
		if f.Name, rest, ok = cutString(skipSpace(rest)); ok {
			rest, ok = cutByte(rest, ':')
		}
		if rest = skipSpace(rest); !ok || rest == "" {
			break
		} else if f.IsJSON = rest[0] != '"'; f.IsJSON {
			f.Value, rest, ok = cutJSON(rest)
		} else {
			f.Value, rest, ok = cutString(rest)
		}
		fields = append(fields, f)
		if after, isLast := cutByte(rest, '}'); ok && isLast && skipSpace(after) == "" {
			return fields, true
		} else if ok {
			rest, ok = cutByte(rest, ',')
		}
	}
	return fields[:before], false
}

func skipSpace(text string) string {
	for text != "" && text[0] <= ' ' && (text[0] == ' ' || text[0] == '\t' || text[0] == '\r' || text[0] == '\n') {
		text = text[1:]
	}
	return text
}

func cutByte(text string, c byte) (rest string, ok bool) {
	if rest = skipSpace(text); rest == "" || rest[0] != c {
		return text, false
	}
	return rest[1:], true
}

// cutString tolerates the raw tabs that careless writers leave in one.
func cutString(text string) (value, rest string, ok bool) {
	if text == "" || text[0] != '"' {
		return "", text, false
	} else if end := 1 + strings.IndexByte(text[1:], '"'); end > 0 && strings.IndexByte(text[1:end], '\\') < 0 {
		return text[1:end], text[end+1:], true
	}
	if _, rest, ok = cutQuoted(text); ok {
		value, ok = CleanJSON(text[:len(text)-len(rest)])
	}
	return gjson.Parse(value).Str, rest, ok
}

// cutJSON takes a value that is no string.
func cutJSON(text string) (value, rest string, ok bool) {
	for i, depth := 0, 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			if _, rest, ok = cutQuoted(text[i:]); !ok {
				return "", text, false
			}
			i = len(text) - len(rest) - 1
		case c == '{' || c == '[':
			depth++
		case depth > 0 && (c == '}' || c == ']'):
			depth--
		case depth == 0 && (c == ',' || c == '}' || c <= ' '):
			value, ok = CleanJSON(text[:i])
			return value, text[i:], ok
		}
	}
	return "", text, false
}

// PairOf takes a value of a text from CleanJSON.
func PairOf(name string, value gjson.Result) Pair {
	if value.Type == gjson.String {
		return Pair{Name: name, Value: value.Str}
	}
	return Pair{Name: name, Value: value.Raw, IsJSON: true}
}

// lastOfEach keeps one field of each name, as a variant would.
func lastOfEach(fields []Pair) []Pair {
	seen := make(map[string]bool, len(fields))
	slices.Reverse(fields)
	fields = slices.DeleteFunc(fields, func(f Pair) bool {
		defer func() { seen[f.Name] = true }()
		return seen[f.Name]
	})
	slices.Reverse(fields)
	return fields
}

// scalarText returns a string or a number. MongoDB wraps a time in an object, and the journal spells
// text that has control characters as a list of bytes.
func scalarText(f Pair) (string, bool) {
	switch {
	case !f.IsJSON || isDigit(f.Value[0]):
		return f.Value, true
	case f.Value[0] == '{':
		date := gjson.Get(f.Value, `\$date`)
		if date.IsObject() {
			date = date.Get(`\$numberLong`)
		}
		return date.String(), date.Exists()
	case f.Value[0] != '[' || f.Name != "MESSAGE":
		return "", false
	}
	var text []byte
	for _, element := range rawjson.Members(f.Value) {
		c := smallNumber(element)
		if c < 0 || c > 255 {
			return "", false
		}
		text = append(text, byte(c))
	}
	return AsText(string(text)), true
}
