package jsonpath

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/match"
	"github.com/pgsearch/pgsearch/internal/data/nested"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

type parser struct {
	scanner
	// inFilters and inSubscripts count what encloses the present token.
	inFilters, inSubscripts int
	regexps                 int
}

// Parse reads a path, which must be valid UTF-8 without NUL.
func Parse(text string) (*Path, error) {
	p := parser{scanner: scanner{rest: text}}
	if p.advance(); p.token.kind == endToken && p.err == nil {
		return nil, pgerr.New(pgerrcode.InvalidTextRepresentation, `invalid input syntax for type jsonpath: "%s"`, text)
	}
	path := &Path{strict: !p.accept("lax") && p.accept("strict")}
	path.root = p.expression(orPriority)
	if p.require(p.token.kind == endToken); p.err != nil {
		return nil, p.err
	}
	return path, nil
}

// keyword returns the present token in lower case, if it is a symbol or a word.
func (p *parser) keyword() string {
	if p.token.kind != symbolToken && p.token.kind != wordToken {
		return ""
	}
	return strings.ToLower(p.token.text)
}

func (p *parser) accept(keyword string) bool {
	found := p.keyword() == keyword
	if found {
		p.advance()
	}
	return found
}

func (p *parser) require(isValid bool) {
	switch {
	case isValid:
	case p.token.kind == endToken:
		p.failSyntax("syntax error at end of jsonpath input")
	default:
		p.failSyntax(`syntax error at or near "%s" of jsonpath input`, p.token.text)
	}
}

func (p *parser) expect(keyword string) { p.require(p.accept(keyword)) }

func (p *parser) string() string {
	p.require(p.token.kind == stringToken)
	return p.advance().text
}

func quote(text string) string { return string(nested.AppendString(nil, text)) }

// operand reads a predicate, or else an expression that is none.
func (p *parser) operand(priority int, isPredicate bool) *node {
	n := p.expression(priority)
	p.require(n.isPredicate() == isPredicate)
	return n
}

// expression reads operators of at least a priority.
func (p *parser) expression(priority int) *node {
	left := p.unary()
	for {
		operator, ok := binaryOperators[p.keyword()]
		if !ok || operator.priority < priority {
			return left
		}
		joinsPredicates := operator.priority < comparisonPriority
		p.require(left.isPredicate() == joinsPredicates)
		left = &node{kind: operator.kind, text: p.keyword(), args: []*node{left}}
		switch p.advance(); operator.kind {
		case likeRegex:
			p.pattern(left)
		case startsWith:
			p.expect("with")
			p.require(p.token.kind == stringToken || p.token.kind == variableToken)
			left.args = append(left.args, p.primary())
		default:
			left.args = append(left.args, p.operand(operator.priority+1, joinsPredicates))
		}
	}
}

// pattern reads what follows like_regex, whose flags are XQuery's.
func (p *parser) pattern(n *node) {
	pattern, flags := p.string(), ""
	if p.accept("flag") {
		flags = p.string()
	}
	has := func(flag rune) bool { return strings.ContainsRune(flags, flag) }
	n.text, n.flags = quote(pattern), string(slices.DeleteFunc([]rune("ismxq"), func(flag rune) bool { return !has(flag) }))
	options := map[[2]bool]string{{false, false}: "p", {false, true}: "n", {true, false}: "s", {true, true}: "w"}[[2]bool{has('s'), has('m')}]
	if has('q') {
		options = "q"
	}
	if has('i') {
		options += "i"
	}
	var err error
	switch p.regexps++; {
	case strings.Trim(flags, n.flags) != "":
		p.failSyntax(`unrecognized flag character in "%s" of LIKE_REGEX predicate`, flags)
	case has('x') && !has('q'):
		err = pgerr.New(pgerrcode.FeatureNotSupported, `XQuery "x" flag (expanded regular expressions) is not implemented`)
	case p.regexps > maxRegexps:
		err = errTooLong
	default:
		n.regexp, err = match.CompileRegexp(pattern, options)
	}
	if err != nil {
		p.fail(err)
	}
}

func (p *parser) unary() *node {
	switch keyword := p.keyword(); {
	case p.accept("+") || p.accept("-"):
		operand := p.operand(signPriority, false)
		if !operand.isNumber() || operand.next != nil {
			return &node{kind: sign, text: keyword, args: []*node{operand}}
		}
		operand.text = signed(keyword, operand.text)
		return operand
	case p.accept("!"):
		if p.keyword() == "exists" {
			return &node{kind: not, args: []*node{p.unary()}}
		}
		return &node{kind: not, args: []*node{p.enclosed(true)}}
	case p.accept("exists"):
		return &node{kind: exists, args: []*node{p.enclosed(false)}}
	case p.accept("("):
		n := p.expression(orPriority)
		if p.expect(")"); n.isPredicate() && p.accept("is") {
			p.expect("unknown")
			return &node{kind: isUnknown, args: []*node{n}}
		}
		return p.withAccessors(n)
	}
	return p.withAccessors(p.primary())
}

func (p *parser) enclosed(isPredicate bool) *node {
	p.expect("(")
	defer p.expect(")")
	return p.operand(orPriority, isPredicate)
}

func (p *parser) primary() *node {
	n := &node{kind: literal, text: p.token.text}
	switch keyword := p.keyword(); {
	case p.token.kind == stringToken:
		n.text = quote(n.text)
	case p.token.kind == variableToken:
		n.kind, n.text = variable, quote(n.text)
	case keyword == "$":
		n.kind = root
	case keyword == "@":
		if n.kind = current; p.inFilters == 0 {
			p.failSyntax("@ is not allowed in root expressions")
		}
	case keyword == "last":
		if n.kind, n.text = lastIndex, keyword; p.inSubscripts == 0 {
			p.failSyntax("LAST is allowed only in array subscripts")
		}
	default:
		p.require(p.token.kind == numberToken || n.text == "null" || n.text == "true" || n.text == "false")
	}
	p.advance()
	if p.err != nil {
		n.text = "null" // nothing reads it, but it must be JSON
	}
	return n
}

func (p *parser) withAccessors(n *node) *node {
	for end := n; end != nil; end = end.next {
		if end.next == nil {
			end.next = p.accessor()
		}
	}
	return n
}

// accessor returns nil if none comes next.
func (p *parser) accessor() *node {
	switch {
	case p.accept("?"):
		p.inFilters++
		defer func() { p.inFilters-- }()
		return &node{kind: filter, args: []*node{p.enclosed(true)}}
	case p.accept("["):
		defer p.expect("]")
		return p.subscripts()
	case !p.accept("."):
		return nil
	case p.accept("*"):
		return &node{kind: anyMember}
	case p.accept("**"):
		return p.descendants()
	}
	name := p.keyword()
	p.require(p.token.kind == wordToken || p.token.kind == stringToken)
	key := p.advance().text
	if !slices.Contains(methods, name) || !p.accept("(") {
		return &node{kind: member, text: quote(key)}
	}
	n := &node{kind: method, text: name}
	if name == "datetime" && p.token.kind == stringToken {
		n.args = []*node{p.primary()}
	}
	p.expect(")")
	return n
}

func (p *parser) subscripts() *node {
	if p.accept("*") {
		return &node{kind: anyElement}
	}
	p.inSubscripts++
	n := &node{kind: subscripts}
	for more := true; more; more = p.accept(",") {
		if n.args = append(n.args, p.operand(orPriority, false), nil); p.accept("to") {
			n.args[len(n.args)-1] = p.operand(orPriority, false)
		}
	}
	p.inSubscripts--
	return n
}

func (p *parser) descendants() *node {
	n := &node{kind: descendants, last: lastLevel}
	if p.accept("{") {
		n.first = p.level()
		if n.last = n.first; p.accept("to") {
			n.last = p.level()
		}
		p.expect("}")
	}
	return n
}

func (p *parser) level() int {
	if p.accept("last") {
		return lastLevel
	}
	level, err := strconv.ParseInt(p.token.text, 10, 32)
	p.require(p.token.kind == numberToken && err == nil)
	p.advance()
	return int(level)
}
