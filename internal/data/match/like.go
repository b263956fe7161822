package match

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// A parsed LIKE pattern is its code points, with these for the wildcards.
const (
	anyText rune = -1 - iota // %
	anyRune                  // _
	noEscape
)

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// EscapeLike returns the pattern that matches only text, where the escape is a backslash.
func EscapeLike(text string) string { return likeEscaper.Replace(text) }

// Like matches as PostgreSQL's LIKE does, or with fold as its ILIKE, which compares what lower()
// gives. The escape is one character, or "" for none.
func Like(pattern, escape string, fold bool) (*Pattern, error) {
	symbols, err := parseLike(pattern, escape)
	switch {
	case err != nil:
		return nil, err
	case fold:
		return compileLike("ILIKE", pattern, symbols, lowerCase)
	}
	return compileLike("LIKE", pattern, symbols, exactCase)
}

// LowerLike matches the values for which lower(value) LIKE pattern.
func LowerLike(pattern, escape string) (*Pattern, error) {
	const verb = "in lower case LIKE"
	symbols, err := parseLike(pattern, escape)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(symbols, func(r rune) bool { return lowerCase.fold(r) != r }) {
		never := func(context.Context, []byte) bool { return false }
		return &Pattern{test: never, need: Need{Op: Nothing}, verb: verb, texts: []string{pattern}}, nil
	}
	return compileLike(verb, pattern, symbols, lowerCase)
}

func parseEscape(escape string) (rune, error) {
	if escape == "" {
		return noEscape, nil
	}
	r, width := utf8.DecodeRuneInString(escape)
	if width < len(escape) {
		return 0, pgerr.New(pgerrcode.InvalidEscapeSequence, "invalid escape string").
			WithHint("Escape string must be empty or one character.")
	}
	return r, nil
}

func parseLike(pattern, escape string) ([]rune, error) {
	if err := checkPattern(pattern); err != nil {
		return nil, err
	}
	escaper, err := parseEscape(escape)
	if err != nil {
		return nil, err
	}
	symbols := make([]rune, 0, len(pattern))
	escaped := false
	for _, r := range pattern {
		switch {
		case escaped:
			escaped = false
		case r == escaper:
			escaped = true
			continue
		case r == '%':
			r = anyText
		case r == '_':
			r = anyRune
		}
		symbols = append(symbols, r)
	}
	if escaped {
		return nil, pgerr.New(pgerrcode.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
	}
	return symbols, nil
}

func compileLike(verb, pattern string, symbols []rune, rule caseRule) (*Pattern, error) {
	pieces := literalPieces(symbols, rule)
	needs := make([]Need, len(pieces))
	for i, piece := range pieces {
		needs[i] = needText(piece, i == 0, i == len(pieces)-1)
	}
	need := needAll(needs)
	p := &Pattern{filter: newFilter(need, rule), need: need.forIndex(), verb: verb, texts: []string{pattern}}
	if rule == exactCase && pieces[0] != "" {
		p.span = []string{pieces[0], pieces[0]}
	}
	if !slices.Contains(symbols, anyRune) {
		p.test = inOrder(pieces, rule)
		return p, nil
	}
	program, err := newProgram(likeTree(symbols, rule), nil)
	if err != nil {
		return nil, err
	}
	p.test, p.screened = program.matches, true
	return p, nil
}

// literalPieces returns the folded texts before, between and after the wildcards, empty ones too.
func literalPieces(symbols []rune, rule caseRule) []string {
	var pieces []string
	start := 0
	for i := range len(symbols) + 1 {
		if i == len(symbols) || symbols[i] < 0 {
			pieces = append(pieces, rule.foldString(string(symbols[start:i])))
			start = i + 1
		}
	}
	return pieces
}

// inOrder matches pieces that are joined by %. Taking the first occurrence of each leaves the most
// room for the rest, so it never has to go back.
func inOrder(pieces []string, rule caseRule) test {
	literals := make([]*literal, len(pieces))
	for i, piece := range pieces {
		literals[i] = newLiteral(piece, rule, false)
	}
	first, last := literals[0], literals[len(literals)-1]
	if len(literals) == 1 {
		return func(_ context.Context, value []byte) bool { return first.prefixOf(value) == len(value) }
	}
	return func(_ context.Context, value []byte) bool {
		end := first.prefixOf(value)
		for _, l := range literals[1 : len(literals)-1] {
			if end < 0 {
				return false
			}
			value = value[end:]
			end = l.find(value)
		}
		return end >= 0 && last.endsText(value[end:])
	}
}

// likeTree writes the pattern as a regular expression.
func likeTree(symbols []rune, rule caseRule) *node {
	anything := setNode(&runeSet{negated: true})
	leaves := map[rune]*node{anyRune: anything, anyText: repeatNode(anything, 0, unbounded, longest)}
	items := []*node{constraintNode(atTextStart)}
	for _, r := range symbols {
		if leaves[r] == nil {
			folded := rule.fold(r)
			leaves[r] = setNode(setOf(append(rule.variants(folded), folded)...))
		}
		items = append(items, leaves[r])
	}
	items = append(items, constraintNode(atTextEnd))
	if symbols[len(symbols)-1] == anyText { // lets the match stop before the end of the value
		items = items[:len(items)-2]
	}
	return concatNode(items)
}
