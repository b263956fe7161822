package command

import (
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
)

// Parse reads every statement of a text. A syntax error in any of them fails them all.
func Parse(text string) ([]Statement, error) {
	statements, err := parse(text)
	return statements, grammar.WithSpelling(err, text)
}

func parse(text string) ([]Statement, error) {
	tokens, err := grammar.Scan(text)
	if err != nil {
		return nil, err
	}
	var statements []Statement
	var standard [][]grammar.Token // of each statement that is left to PostgreSQL's grammar
	for len(tokens) > 0 {
		end := slices.IndexFunc(tokens, func(t grammar.Token) bool { return t.Kind == pg.Token_ASCII_59 })
		if end < 0 {
			end = len(tokens)
		}
		own, withSemicolon := tokens[:end], tokens[:min(end+1, len(tokens))]
		tokens = tokens[len(withSemicolon):]
		if len(own) == 0 {
			continue
		}
		command, err := parseExtension(text, own)
		if err != nil {
			return nil, err
		}
		if command == nil {
			standard = append(standard, withSemicolon)
		}
		statements = append(statements, Statement{Command: command, Text: withoutPasswords(text, own)})
	}
	return statements, parseStandard(text, standard, statements)
}

// parseStandard fills in the statements that have no command yet.
func parseStandard(text string, tokens [][]grammar.Token, statements []Statement) error {
	if len(tokens) == 0 {
		return nil
	}
	trees, err := grammar.Parse(text, slices.Concat(tokens...))
	if err != nil {
		return err
	}
	for i := range statements {
		if statements[i].Command != nil {
			continue
		}
		if len(trees) == 0 { // the grammar kept a semicolon inside a rule or a function
			return unsupported("a statement that holds other statements")
		}
		statements[i].Command = source{text, statements[i].Text, tokens[0]}.convertOrRefuse(trees[0])
		if _, isRefused := statements[i].Command.(*Refused); isRefused {
			statements[i].Text = Censored(statements[i].Text)
		}
		trees, tokens = trees[1:], tokens[1:]
	}
	return nil
}

// withoutPasswords returns a statement's text, cut short if it could hold a password.
func withoutPasswords(text string, tokens []grammar.Token) string {
	if first := tokens[0].Kind; first == pg.Token_CREATE || first == pg.Token_ALTER {
		for _, token := range tokens {
			if token.Kind == pg.Token_PASSWORD {
				return text[tokens[0].Start:token.End()] + " <hidden>"
			}
		}
	}
	return strings.TrimSpace(text[tokens[0].Start:tokens[len(tokens)-1].End()])
}

// beforePasswords each match up to where one could start. The second allows for a keyword that is misspelled.
var beforePasswords = []*regexp.Regexp{regexp.MustCompile(`(?i)password`), regexp.MustCompile(`(?is)(create|alter)\s+(role|user)\s.*?\s*['$]`)}

// Censored cuts a text that was not understood where a password could start.
func Censored(text string) string {
	end := len(text) + 1
	for _, before := range beforePasswords {
		if found := before.FindStringIndex(text); found != nil {
			end = min(end, found[1])
		}
	}
	if end > len(text) {
		return text
	}
	return text[:end] + " <hidden>"
}

func unsupported(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerrcode.FeatureNotSupported, format+" is not supported", args...)
}

// ParseReference reads a table's name as a statement would spell it.
func ParseReference(text string) (Reference, error) {
	if tokens, err := grammar.Scan(text); err == nil {
		r := &reader{text: text, tokens: tokens}
		if name := r.name(); r.err == nil && len(r.tokens) == 0 {
			return name, nil
		}
	}
	return Reference{}, pgerr.New(pgerrcode.InvalidName, "invalid name syntax: %q", text)
}
