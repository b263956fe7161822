package grammar

import (
	"regexp"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// To PostgreSQL a backtick is a character of operators, none of which pgsearch has. Databricks quotes names with it.

var (
	// opaquePiece matches what is to be passed over whole, other than a comment or a plain string: a string with escapes and
	// the lines that continue it, a parameter, the start of a dollar-quoted string, or a word, which may hold a $ or end in E.
	opaquePiece = regexp.MustCompile(`^(?s:[eE]'(?:[^'\\]|\\.|''|'(?:[ \t\f]|--[^\n\r]*)*[\n\r](?:[ \t\n\r\f]|--[^\n\r]*[\n\r])*')*'|\$\d+|` +
		`(\$(?:[A-Za-z_[:^ascii:]][\w[:^ascii:]]*)?\$)|[A-Za-z_[:^ascii:]][\w$[:^ascii:]]*)`)
	backticked = regexp.MustCompile("^`(?:[^`]|``)*`")
)

// hideBackticks returns a text of the same length in which the scanner takes each name in backticks for one in quotes.
func hideBackticks(text string) (string, error) {
	if !strings.Contains(text, "`") {
		return text, nil
	}
	hidden := []byte(text)
	for rest := text; rest != ""; {
		if rest[0] != '`' {
			rest = skipOpaque(rest)
			continue
		}
		start, name := len(text)-len(rest), backticked.FindString(rest)
		switch {
		case name == "":
			return "", pgerr.New(pgerrcode.SyntaxError, "unterminated name in backticks").At(Position(text, start))
		case strings.Contains(name, `"`): // which would have to be doubled, and move all that follows
			return "", pgerr.New(pgerrcode.SyntaxError, "a name in backticks cannot hold a double quote").
				WithHint(`Write it as in "a""b".`).At(Position(text, start))
		}
		copy(hidden[start:], `"`+strings.Repeat("x", len(name)-2)+`"`)
		rest = rest[len(name):]
	}
	return string(hidden), nil
}

func skipOpaque(text string) string {
	found := opaquePiece.FindStringSubmatch(text)
	if found == nil {
		return skipPiece(text)
	}
	_, rest, _ := strings.Cut(text[len(found[0]):], found[1])
	return rest
}

// Backticked returns the name that a token has in backticks. As in Databricks, its case is kept but need not match.
func (t Token) Backticked() (name string, ok bool) {
	if len(t.Text) < 2 || t.Text[0] != '`' || t.Text[len(t.Text)-1] != '`' {
		return "", false
	}
	return strings.ReplaceAll(t.Text[1:len(t.Text)-1], "``", "`"), true
}

// spelling returns what the parser is shown of a token, which is no longer than its text.
func (t Token) spelling() string {
	if name, ok := t.Backticked(); ok {
		return `"` + name + `"`
	}
	return t.Text
}
