// Package grammar puts SQL text through PostgreSQL's own scanner and parser, within limits that
// keep the parser from overflowing its stack.
package grammar

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"
	"github.com/pganalyze/pg_query_go/v5/parser"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Token is a word, constant or symbol of SQL text.
type Token struct {
	Kind pg.Token
	// Text is as it was written, quotes included, at byte Start.
	Text    string
	Start   int
	Keyword bool
	// isReserved says that the keyword cannot be a name.
	isReserved bool
	// startsMoment marks the first word of a TIMESTAMP AS OF.
	startsMoment bool
}

// End returns the offset of the byte after the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// Is reports whether the token is the given symbol, or the given word unquoted in any case.
func (t Token) Is(text string) bool { return strings.EqualFold(t.Text, text) }

// StringValue has the grammar decode a string constant, in whichever way it is quoted.
func (t Token) StringValue() (value string, ok bool) {
	if t.Kind != pg.Token_SCONST {
		return "", false
	}
	parsed, err := pg.Parse("SELECT " + t.Text)
	if err != nil {
		return "", false
	}
	return parsed.Stmts[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Val.GetAConst().GetSval().GetSval(), true
}

// Scan cuts text into tokens, without its comments.
func Scan(text string) ([]Token, error) {
	if len(text) > maxStatementBytes {
		return nil, errTooLong
	}
	if !utf8.ValidString(text) || strings.IndexByte(text, 0) >= 0 {
		return nil, pgerr.New(pgerrcode.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`)
	}
	hidden, err := hideBackticks(text)
	if err != nil {
		return nil, err
	}
	scanned, err := pg.Scan(hidden)
	if err != nil {
		return nil, syntaxError(err, hidden, text)
	}
	tokens := make([]Token, 0, len(scanned.Tokens))
	for i, t := range scanned.Tokens {
		if t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT {
			continue
		}
		written := text[t.Start:max(t.Start, t.End)]
		if t.Token == pg.Token_USCONST || t.Token == pg.Token_UIDENT { // the scanner gives these no true end
			written = text[t.Start:]
			if i+1 < len(scanned.Tokens) {
				written = text[t.Start:scanned.Tokens[i+1].Start]
			}
		}
		tokens = append(tokens, Token{
			Kind: t.Token, Text: written, Start: int(t.Start),
			Keyword: t.KeywordKind != pg.KeywordKind_NO_KEYWORD, isReserved: t.KeywordKind == pg.KeywordKind_RESERVED_KEYWORD,
		})
	}
	return tokens, nil
}

// Position turns a byte offset in text into an error's position.
func Position(text string, offset int) int {
	return utf8.RuneCountInString(text[:min(max(offset, 0), len(text))]) + 1
}

// syntaxError converts the error of parsing a text that has the original's length in bytes.
func syntaxError(err error, parsed, original string) error {
	failure, ok := errors.AsType[*parser.Error](err)
	if !ok {
		return pgerr.New(pgerrcode.StatementTooComplex, "the statement is too complex: %w", err)
	}
	converted := pgerr.New(pgerrcode.SyntaxError, "%s", failure.Message)
	if failure.Cursorpos <= 0 {
		return converted
	}
	return converted.At(Position(original, offsetOf(parsed, failure.Cursorpos)))
}

// offsetOf undoes Position.
func offsetOf(text string, position int) (offset int) {
	for range position - 1 {
		_, size := utf8.DecodeRuneInString(text[offset:])
		offset += size
	}
	return offset
}

// tokenAt returns an empty token past either end.
func tokenAt(tokens []Token, i int) Token {
	if i < 0 || i >= len(tokens) {
		return Token{}
	}
	return tokens[i]
}

func startsWith(tokens []Token, words ...string) bool {
	return len(tokens) >= len(words) && slices.EqualFunc(tokens[:len(words)], words, Token.Is)
}
