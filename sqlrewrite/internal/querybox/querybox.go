// Package querybox parses what people type into a search box:
//
//	query  = all { "OR" all }
//	all    = one { [ "AND" ] one }
//	one    = ( "-" | "NOT" ) one | [ name ":" ] "(" query ")" | term
//	term   = [ name ":" [ "=" | "<" | "<=" | ">" | ">=" ] ] ( word | phrase ) [ "~" [ digit ] ]
//
// Pasted log text should mean itself, so quotes and brackets within a word are part of it.
package querybox

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pgsearch/pgsearch/internal/data/match"
)

// Clause is a term, or all or any of its parts. With neither it is true of every row.
type Clause struct {
	Term           *Term
	Parts          []Clause
	AnyOf, Negated bool
}

// Term is a text to find, or a test of a field.
type Term struct {
	// Name is empty for plain text. Operator is what follows its colon, if anything.
	Name, Operator string
	Value          string
	IsQuoted       bool
	Edits          int
	// Text is what to find where Name means nothing: all of the term as it was typed.
	Text string
	// At is the byte at which the value starts.
	At int
}

// Mistake is a malformed query.
type Mistake struct {
	At      int
	Problem string
}

// Parse takes a query of any length, and stops at the first mistake.
func Parse(query string) (Clause, *Mistake) {
	p := &parser{query: query}
	if p.skipSpace(); p.at == len(query) {
		return Clause{}, nil
	}
	clause := p.alternatives("")
	if p.at < len(query) {
		p.fail(p.at, "this ) closes nothing")
	}
	return clause, p.mistake
}

type parser struct {
	query   string
	at      int
	mistake *Mistake
	// inWords counts the brackets that were opened within a word, whose ends are text too.
	inWords              int
	depth, groups, terms int
}

// fail also ends the input, so that every loop stops.
func (p *parser) fail(at int, format string, args ...any) {
	p.mistake, p.at = cmp.Or(p.mistake, &Mistake{at, fmt.Sprintf(format, args...)}), len(p.query)
}

func (p *parser) rest() string { return p.query[p.at:] }

func (p *parser) skipSpace() {
	p.at = len(p.query) - len(strings.TrimLeftFunc(p.rest(), unicode.IsSpace))
}

func (p *parser) take(text string) bool {
	found := strings.HasPrefix(p.rest(), text)
	if found {
		p.at += len(text)
	}
	return found
}

// endsTerm takes an end of the query.
func (p *parser) endsTerm(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	standsAlone := strings.HasSuffix(p.query[:len(p.query)-len(text)], " ")
	return text == "" || unicode.IsSpace(first) || first == ')' && (p.inWords == 0 || p.groups > 0 && standsAlone)
}

func (p *parser) sees(keyword string) bool {
	after, found := strings.CutPrefix(p.rest(), keyword)
	return found && (p.endsTerm(after) || after[0] == '(')
}

// keyword takes one that must have a term after it.
func (p *parser) keyword(word string) bool {
	start := p.at
	if !p.sees(word) {
		return false
	}
	p.at += len(word)
	if p.skipSpace(); p.endsTerm(p.rest()) {
		p.fail(start, "%s needs a term after it", word)
	}
	return true
}

// alternatives gives its terms the name, if they have none.
func (p *parser) alternatives(name string) Clause {
	either := Clause{AnyOf: true}
	for more := true; more; more = p.keyword("OR") {
		var all Clause
		for more := true; more; more = p.keyword("AND") || !p.endsTerm(p.rest()) && !p.sees("OR") {
			all.Parts = append(all.Parts, p.one(name))
			p.skipSpace()
		}
		either.Parts = append(either.Parts, all)
	}
	return either
}

// fieldName does not start with a digit, so times and addresses with ports are plain text.
var fieldName = regexp.MustCompile(`^(?:[\pL_@$][\pL\pN\pM_@$./-]*|"(?:[^"\\]|\\.)+"):`)

func (p *parser) one(name string) (c Clause) {
	start := p.at
	if p.depth++; p.depth > maxDepth {
		p.fail(start, "brackets and negations may be nested %d deep", maxDepth)
		return c
	}
	defer func() { p.depth-- }()
	switch rest := p.rest(); {
	case p.sees("OR") || p.sees("AND"):
		p.fail(start, "%s needs a term before it", strings.TrimRight(rest[:min(len(rest), 3)], " \t\r\n()"))
		return c
	case p.keyword("NOT"), len(rest) > 1 && rest[1] != '-' && !p.endsTerm(rest[1:]) && p.take("-"): // --force is text
		c = p.one(name)
		return Clause{Parts: []Clause{c}, Negated: true}
	case name == "":
		name = fieldName.FindString(rest)
		p.at += len(name)
	}
	if !p.take("(") {
		return Clause{Term: p.term(name)}
	}
	open := p.at - 1
	if p.skipSpace(); strings.HasPrefix(p.rest(), ")") {
		p.fail(open, "these brackets are empty")
	} else if p.rest() != "" {
		p.groups++
		c = p.alternatives(name)
		p.groups, p.inWords = p.groups-1, 0
	}
	if !p.take(")") {
		p.fail(open, "this ( is not closed")
	}
	return c
}

var (
	operators = regexp.MustCompile(`^(?:[<>]=?|=)`)
	edits     = regexp.MustCompile(`~\d*$`)
	unescape  = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
)

// term takes the name as it was typed, with its colon.
func (p *parser) term(name string) *Term {
	start, t := p.at, &Term{Name: strings.TrimSuffix(name, ":")}
	if p.terms++; p.terms > maxTerms {
		p.fail(start, "a query may have %d terms", maxTerms)
	}
	if strings.HasPrefix(name, `"`) {
		t.Name = unescape.Replace(t.Name[1 : len(t.Name)-1])
	}
	if name != "" {
		t.Operator = operators.FindString(p.rest())
		p.at += len(t.Operator)
	}
	t.At, t.IsQuoted = p.at, strings.HasPrefix(p.rest(), `"`)
	if t.IsQuoted {
		t.Value = p.phrase()
	}
	word := p.word()
	suffix := edits.FindString(word)
	if suffix == word && !t.IsQuoted || t.Operator != "" {
		suffix = ""
	}
	if typed := p.query[t.At : p.at-len(suffix)]; !t.IsQuoted || word != suffix { // "a","b" is text, quotes and all
		t.Value, t.IsQuoted = typed, false
	}
	if t.Text = t.Value; name != "" {
		t.Text = name + p.query[start:p.at-len(suffix)]
	}
	if suffix != "" {
		t.Edits = p.edits(suffix, t.Value)
	}
	return t
}

func (p *parser) edits(suffix, value string) int {
	count, err := strconv.Atoi(cmp.Or(suffix[1:], "1"))
	if at := p.at - len(suffix); err != nil || count > match.MaxEdits {
		p.fail(at, "~ takes up to %d edits", match.MaxEdits)
	} else if count > 0 && utf8.RuneCountInString(value) <= count {
		p.fail(at, "a term must be longer than its edits")
	}
	return count
}

func (p *parser) phrase() string {
	for i := p.at + 1; i < len(p.query); i++ {
		switch p.query[i] {
		case '\\':
			i++
		case '"':
			text := p.query[p.at+1 : i]
			p.at = i + 1
			return unescape.Replace(text)
		}
	}
	p.fail(p.at, `this " is not closed`)
	return ""
}

func (p *parser) word() string {
	start := p.at
	for !p.endsTerm(p.rest()) {
		c, size := utf8.DecodeRuneInString(p.rest())
		if p.at += size; c == '(' {
			p.inWords++
		} else if c == ')' {
			p.inWords--
		}
	}
	return p.query[start:p.at]
}
