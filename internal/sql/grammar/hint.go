package grammar

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

//go:embed spellings.txt
var spellings string

// nearTokens is how far a syntax error may be from the phrase that caused it.
const nearTokens = 2

// WithSpelling gives an error, if it is about something that Databricks spells so, the hint of how pgsearch does.
func WithSpelling(err error, text string) error {
	code := pgerr.Code(err)
	if !slices.Contains([]string{pgerrcode.SyntaxError, pgerrcode.UndefinedFunction, pgerrcode.UndefinedColumn, pgerrcode.UndefinedObject}, code) {
		return err
	}
	failure := pgerr.From(err)
	tokens, _ := Scan(text)
	if failure.Position == 0 || tokens == nil {
		return err
	}
	at, _ := slices.BinarySearchFunc(tokens, offsetOf(text, failure.Position), func(t Token, offset int) int { return t.Start - offset })
	for line := range strings.Lines(spellings) {
		phrases, example, isEntry := strings.Cut(strings.TrimSpace(line), " => ")
		for phrase := range strings.SplitSeq(phrases, " | ") {
			if isEntry && line[0] != '#' && isAbout(code, strings.Fields(phrase), tokens, at) {
				return failure.WithHint("That is Databricks' spelling. Write it as in: %s", example)
			}
		}
	}
	return err
}

// isAbout reports whether an error at a token comes from a phrase of spellings.txt.
func isAbout(code string, phrase []string, tokens []Token, at int) bool {
	first, last := at, at
	switch mistaken := slices.Index(phrase, "^"); {
	case (mistaken >= 0) != (code == pgerrcode.UndefinedColumn):
		return false
	case mistaken >= 0:
		first, last = at-mistaken, at-mistaken
	case code == pgerrcode.SyntaxError && phrase[0] == "!":
		phrase = phrase[1:]
		first, last = at-len(phrase)-nearTokens+1, at+1
	case code == pgerrcode.SyntaxError:
		return false
	}
	for start := max(first, 0); start <= last && start+len(phrase) <= len(tokens); start++ {
		if slices.EqualFunc(tokens[start:start+len(phrase)], phrase, func(t Token, word string) bool { return word == "_" || word == "^" || t.Is(word) }) {
			return true
		}
	}
	return false
}
