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

// appendMembers adds those of a JSON object, or reports false if text is none.
func appendMembers(fields []Attribute, text string) ([]Attribute, bool) {
	if rawjson.Start(text) != '{' {
		return fields, false
	}
	text, ok := CleanJSON(text)
	if !ok {
		return fields, false
	}
	before := len(fields)
	gjson.Parse(text).ForEach(func(key, value gjson.Result) bool {
		fields = append(fields, AttributeOf(key.Str, value))
		return len(fields)-before <= maxFields
	})
	if len(fields)-before > maxFields {
		return fields[:before], false
	}
	return fields, true
}

// AttributeOf takes a value of a text from CleanJSON.
func AttributeOf(name string, value gjson.Result) Attribute {
	if value.Type == gjson.String {
		return Attribute{Name: name, Value: value.Str}
	}
	return Attribute{Name: name, Value: value.Raw, IsJSON: true}
}

// lastOfEach keeps one field of each name, as a variant would.
func lastOfEach(fields []Attribute) []Attribute {
	seen := make(map[string]bool, len(fields))
	slices.Reverse(fields)
	fields = slices.DeleteFunc(fields, func(f Attribute) bool {
		defer func() { seen[f.Name] = true }()
		return seen[f.Name]
	})
	slices.Reverse(fields)
	return fields
}

// scalarText returns a string or a number. MongoDB wraps a time in an object, and the journal spells
// text that has control characters as a list of bytes.
func scalarText(f Attribute) (string, bool) {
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
