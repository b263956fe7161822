package jsonpath

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	symbolToken
	wordToken
	stringToken
	variableToken
	numberToken
)

// token has its text without quotes and escapes.
type token struct {
	kind tokenKind
	text string
}

// scanner gives the tokens of a path. After its first error it sees the end, so that every loop stops.
type scanner struct {
	rest   string
	token  token
	tokens int
	err    error
}

const (
	blanks = " \t\n\r\f"
	// delimiters end a word, which may hold anything else.
	delimiters = blanks + `?%$.[]{}()|&!=<>@#,*:-+/"`
)

var (
	numberForm = regexp.MustCompile(`^((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?`)
	escapeForm = regexp.MustCompile(`^\\(?:x([[:xdigit:]]{2})|u([[:xdigit:]]{4})|u\{([[:xdigit:]]{1,6})\})`)
)

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.rest, s.token = "", token{}
}

func (s *scanner) failSyntax(format string, args ...any) {
	s.fail(pgerr.New(pgerrcode.SyntaxError, format, args...))
}

// advance returns the present token, and reads the next.
func (s *scanner) advance() token {
	passed := s.token
	if s.tokens++; s.tokens > maxTokens {
		s.fail(errTooLong)
	}
	s.skipBlanks()
	if next := s.read(); s.err == nil {
		s.token = next
	}
	return passed
}

func (s *scanner) skipBlanks() {
	for s.rest = strings.TrimLeft(s.rest, blanks); strings.HasPrefix(s.rest, "/*"); s.rest = strings.TrimLeft(s.rest, blanks) {
		var closed bool
		if _, s.rest, closed = strings.Cut(s.rest[2:], "*/"); !closed {
			s.failSyntax("unexpected end of comment in jsonpath input")
		}
	}
}

func startsWord(text string) bool { return text != "" && strings.IndexByte(delimiters, text[0]) < 0 }

func (s *scanner) read() token {
	if number := numberForm.FindString(s.rest); number != "" {
		return token{numberToken, s.number(number)}
	}
	switch {
	case s.rest == "":
		return token{}
	case s.rest[0] == '"':
		return token{stringToken, s.quoted()}
	case startsWord(s.rest):
		return token{wordToken, s.until(delimiters)}
	case strings.HasPrefix(s.rest, `$"`):
		s.rest = s.rest[1:]
		return token{variableToken, s.quoted()}
	case s.rest[0] == '$' && startsWord(s.rest[1:]):
		s.rest = s.rest[1:]
		return token{variableToken, s.until(delimiters)}
	}
	symbol := s.rest[:min(2, len(s.rest))]
	if _, isOperator := binaryOperators[symbol]; !isOperator && symbol != "**" && symbol != "<>" {
		symbol = symbol[:1]
	}
	s.rest = s.rest[len(symbol):]
	return token{symbolToken, strings.Replace(symbol, "<>", "!=", 1)}
}

// number returns jsonb's spelling.
func (s *scanner) number(text string) string {
	if s.rest = s.rest[len(text):]; startsWord(s.rest) {
		s.failSyntax(`trailing junk after numeric literal at or near "%s" of jsonpath input`, text)
	}
	var n numeric.Number
	if err := n.Parse([]byte(text)); err != nil {
		s.fail(err)
		return ""
	}
	return string(n.Append(nil))
}

func (s *scanner) quoted() string {
	s.rest = s.rest[1:]
	text := s.until(`"`)
	if s.rest == "" {
		s.failSyntax("unexpected end of quoted string in jsonpath input")
	}
	s.rest = strings.TrimPrefix(s.rest, `"`)
	return text
}

// until reads up to one of some characters that is not escaped.
func (s *scanner) until(ends string) string {
	var text []byte
	for s.rest != "" && strings.IndexByte(ends, s.rest[0]) < 0 {
		if s.rest[0] != '\\' {
			text, s.rest = append(text, s.rest[0]), s.rest[1:]
			continue
		}
		r := s.escape()
		if utf16.IsSurrogate(r) && strings.HasPrefix(s.rest, `\u`) {
			if pair := utf16.DecodeRune(r, s.escape()); pair != utf8.RuneError {
				r = pair
			}
		}
		switch {
		case r == 0:
			s.fail(pgerr.New(pgerrcode.UntranslatableCharacter, "unsupported Unicode escape sequence").WithDetail(`\u0000 cannot be converted to text.`))
		case !utf8.ValidRune(r):
			s.fail(pgerr.New(pgerrcode.InvalidTextRepresentation, "invalid Unicode escape in jsonpath input"))
		}
		text = utf8.AppendRune(text, r)
	}
	return string(text)
}

func (s *scanner) escape() rune {
	if found := escapeForm.FindStringSubmatch(s.rest); found != nil {
		s.rest = s.rest[len(found[0]):]
		code, _ := strconv.ParseInt(strings.Join(found[1:], ""), 16, 32) // at most six digits
		return rune(code)
	}
	r, size := utf8.DecodeRuneInString(s.rest[1:])
	if s.rest = s.rest[1+size:]; size == 0 || r == 'x' || r == 'u' {
		s.failSyntax("invalid escape sequence in jsonpath input")
	} else if place := strings.IndexRune("bfnrtv", r); place >= 0 {
		return rune("\b\f\n\r\t\v"[place])
	}
	return r
}
