package match

import (
	"bytes"
	"context"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"
)

// number bounds its exponent, since comparing writes that out.
var number = regexp.MustCompile(`^[-+]?(?:\d{1,400}\.?\d{0,400}|\.\d{1,400})(?:[eE][-+]?\d{1,3})?$`)

// IsNumber reports whether a text is one in decimal digits.
func IsNumber(text string) bool { return number.MatchString(text) }

// SameNumber matches the values that are a number as it is written, but for zeros that end a fraction.
func SameNumber(text string) *Pattern {
	wanted := withoutEndZeros([]byte(text))
	whole, _, _ := strings.Cut(strings.TrimLeft(text, "-+"), ".")
	test := func(_ context.Context, value []byte) bool { return bytes.Equal(withoutEndZeros(value), wanted) }
	return &Pattern{test: test, need: needText(indexCase.foldString(whole), true, true), verb: "is the number", texts: []string{text}}
}

func withoutEndZeros(digits []byte) []byte {
	if !bytes.Contains(digits, []byte(".")) || bytes.ContainsAny(digits, "eE") {
		return digits
	}
	return bytes.TrimSuffix(bytes.TrimRight(digits, "0"), []byte("."))
}

// Beside matches the values for which holds accepts how they compare with a bound: as numbers if that is one,
// and otherwise byte by byte. The operator only describes it.
func Beside(bound, operator string, holds func(order int) bool) *Pattern {
	p := &Pattern{verb: operator, texts: []string{bound}}
	if !IsNumber(bound) {
		p.test = func(_ context.Context, value []byte) bool { return holds(strings.Compare(string(value), bound)) }
		return p
	}
	limit := decimal.RequireFromString(bound)
	p.test = func(_ context.Context, value []byte) bool {
		return number.Match(value) && holds(decimal.RequireFromString(string(value)).Cmp(limit))
	}
	return p
}

// OrItem also matches the JSON text of an array in which a number or a boolean matches.
func (p *Pattern) OrItem() *Pattern {
	return &Pattern{need: p.need, verb: "or an item " + p.verb, texts: p.texts, test: func(ctx context.Context, value []byte) bool {
		found := p.match(ctx, value)
		if !found && bytes.HasPrefix(value, []byte("[")) {
			gjson.ParseBytes(value).ForEach(func(_, item gjson.Result) bool {
				found = (item.Type == gjson.Number || item.IsBool()) && p.match(ctx, []byte(item.Raw))
				return !found
			})
		}
		return found
	}}
}
