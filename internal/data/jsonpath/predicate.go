package jsonpath

import (
	"cmp"
	"strings"

	"github.com/pgsearch/pgsearch/internal/data/rawjson"
)

// truth is ordered so that && gives the lesser of two, and || the greater.
type truth uint8

const (
	no truth = iota
	unknown
	yes
)

func truthOf(is bool) truth {
	if is {
		return yes
	}
	return no
}

func (t truth) jsonb() string { return [...]string{"false", "null", "true"}[t] }

// unknownIf turns an error of the data into an unknown outcome.
func unknownIf(err error) (truth, error) {
	if IsSuppressible(err) {
		err = nil
	}
	return unknown, err
}

func (r *run) test(n *node, x item) (truth, error) {
	switch n.kind {
	case comparison, startsWith, likeRegex:
		return r.testPairs(n, x)
	case exists:
		found, err := r.exists(n.args[0], x)
		if err != nil {
			return unknownIf(err)
		}
		return truthOf(found), nil
	}
	r.depth++
	defer func() { r.depth-- }()
	left, err := r.test(n.args[0], x)
	switch {
	case n.kind == not:
		return yes - left, err
	case n.kind == isUnknown:
		return truthOf(left == unknown), err
	case err != nil || left == truthOf(n.kind == or):
		return left, err
	}
	right, err := r.test(n.args[1], x)
	if n.kind == and {
		return min(left, right), err
	}
	return max(left, right), err
}

// testPairs is true if any pair of operands passes. In strict mode a pair that cannot be tested overrules that.
func (r *run) testPairs(n *node, x item) (outcome truth, _ error) {
	lefts, err := r.operands(n.args[0], x)
	var rights []item
	switch {
	case err != nil:
	case n.kind == comparison:
		rights, err = r.operands(n.args[1], x)
	case n.kind == startsWith:
		err = r.walk(n.args[1], x, &rights)
	default:
		rights = []item{{text: n.text}}
	}
	if err != nil {
		return unknownIf(err)
	}
	for _, left := range lefts {
		for _, right := range rights {
			is, err := r.testPair(n, left, right)
			if err != nil || is == yes && r.lax || is == unknown && !r.lax {
				return is, err
			}
			outcome = max(outcome, is)
		}
	}
	return outcome, nil
}

func (r *run) testPair(n *node, left, right item) (truth, error) {
	switch err := r.spend(stepWork + len(left.text) + len(right.text)); {
	case err != nil:
		return unknown, err
	case n.kind == comparison:
		return r.compare(n.text, left, right)
	case !left.isString() || !right.isString():
		return unknown, nil
	case n.kind == startsWith:
		return truthOf(strings.HasPrefix(rawjson.Unquote(left.text), rawjson.Unquote(right.text))), nil
	}
	matches, err := n.regexp.MatchContext(r.ctx, []byte(rawjson.Unquote(left.text)))
	return truthOf(matches), err
}

func (r *run) compare(operator string, left, right item) (_ truth, err error) {
	var order int
	switch {
	case (left.text == "null") != (right.text == "null"):
		return truthOf(operator == "!="), nil
	case left.time != nil && right.time != nil && left.time.HasDate == right.time.HasDate:
		order, err = r.compareTimes(*left.time, *right.time)
	case left.time != nil || left.isArray() || left.isObject() || left.typeName() != right.typeName():
		return unknown, nil
	case left.isNumber():
		order = compareNumbers(left.text, right.text)
	default: // false comes before true as text, too
		order = cmp.Compare(rawjson.Unquote(left.text), rawjson.Unquote(right.text))
	}
	if operator == "!=" {
		return truthOf(order != 0), err
	}
	return truthOf(strings.IndexByte(operator, "<=>"[order+1]) >= 0), err
}
