package command

import (
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// reader walks the tokens of one statement. After its first error it has no more tokens, so a
// parser needs no checks along the way, and every loop ends.
type reader struct {
	text   string
	tokens []grammar.Token
	end    int // of the statement, in text
	err    *pgerr.Error
	// inTemporary says that the statement defines a temporary table. Databricks has none, so PostgreSQL's rules hold.
	inTemporary bool
}

func (r *reader) fail(err *pgerr.Error) {
	if r.err == nil {
		r.err = err.At(grammar.Position(r.text, r.peek().Start))
	}
	r.tokens = nil
}

// failExpecting reports a syntax error at the next token.
func (r *reader) failExpecting(what string) {
	err := pgerr.New(pgerrcode.SyntaxError, "syntax error at end of input")
	if len(r.tokens) > 0 {
		err = pgerr.New(pgerrcode.SyntaxError, `syntax error at or near "%s"`, r.tokens[0].Text)
	}
	r.fail(err.WithHint("Expected %s.", what))
}

func (r *reader) peek() grammar.Token {
	if len(r.tokens) == 0 {
		return grammar.Token{Start: r.end}
	}
	return r.tokens[0]
}

func (r *reader) next() grammar.Token {
	token := r.peek()
	r.tokens = r.tokens[min(1, len(r.tokens)):]
	return token
}

// accept consumes the words or symbols of a phrase if they all come next.
func (r *reader) accept(phrase string) bool {
	n := 0
	for word := range strings.SplitSeq(phrase, " ") {
		if n == len(r.tokens) || !r.tokens[n].Is(word) {
			return false
		}
		n++
	}
	r.tokens = r.tokens[n:]
	return true
}

func (r *reader) expect(phrase string) {
	if !r.accept(phrase) {
		r.failExpecting(phrase)
	}
}

// list reads items that commas separate.
func list[T any](r *reader, item func() T) []T {
	items := []T{item()}
	for r.accept(",") {
		items = append(items, item())
	}
	return items
}

func parenthesized[T any](r *reader, item func() T) []T {
	r.expect("(")
	defer r.expect(")")
	return list(r, item)
}

// word reads a name, and keeps its case.
func (r *reader) word() sqlrewrite.Identifier {
	token := r.peek()
	if token.Kind != pg.Token_IDENT && !token.Keyword {
		r.failExpecting("a name")
		return sqlrewrite.Identifier{}
	}
	name := sqlrewrite.Identifier{Name: token.Text, Quoted: token.Text[0] == '"'}
	if backticked, ok := token.Backticked(); ok {
		name.Name = backticked
	} else if name.Quoted {
		name.Name = strings.ReplaceAll(token.Text[1:len(token.Text)-1], `""`, `"`)
	}
	if len(name.Name) > maxNameBytes && r.inTemporary { // as Tableau's are
		name.Name = strings.ToValidUTF8(name.Name[:maxNameBytes], "")
	} else if len(name.Name) > maxNameBytes {
		r.fail(pgerr.New(pgerrcode.NameTooLong, "the name %s is longer than %d bytes", token.Text, maxNameBytes))
	}
	r.next()
	return name
}

// identifier reads a name, and folds it as PostgreSQL does: ASCII letters only, unless quoted.
func (r *reader) identifier() sqlrewrite.Identifier {
	_, isBackticked := r.peek().Backticked()
	name := r.word()
	if !name.Quoted && !isBackticked {
		name.Name = pgfunc.FoldName(name.Name)
	}
	return name
}

// name reads [[database.]schema.]object. There is one database, under any name.
func (r *reader) name() Reference {
	name := Reference{Object: r.identifier()}
	for parts := 1; parts < 3 && r.accept("."); parts++ {
		name = Reference{Schema: name.Object, Object: r.identifier()}
	}
	return name
}

func (r *reader) atString() bool { return r.peek().Kind == pg.Token_SCONST }

func (r *reader) stringConstant() string {
	if value, ok := r.peek().StringValue(); ok {
		r.next()
		return value
	}
	r.failExpecting("a string in single quotes")
	return ""
}

func (r *reader) integer() int {
	n, err := strconv.Atoi(r.peek().Text)
	if err != nil {
		r.failExpecting("a whole number")
	}
	r.next()
	return n
}

// properties reads (key = value, …), as in OPTIONS and TBLPROPERTIES.
func (r *reader) properties(normalize func(key string) string) map[string]string {
	properties := make(map[string]string)
	parenthesized(r, func() string {
		key := normalize(r.propertyKey())
		if _, repeated := properties[key]; repeated {
			r.fail(pgerr.New(pgerrcode.InvalidParameterValue, "%q is given more than once", key))
		}
		r.accept("=")
		properties[key] = r.propertyValue()
		return key
	})
	return properties
}

func (r *reader) propertyKey() string {
	if r.atString() {
		return r.stringConstant()
	}
	key := r.word().Name
	for r.accept(".") {
		key += "." + r.word().Name
	}
	return key
}

func (r *reader) propertyValue() string {
	if r.accept("-") {
		return "-" + r.next().Text
	}
	switch token := r.peek(); {
	case r.atString():
		return r.stringConstant()
	case token.Kind == pg.Token_ICONST || token.Kind == pg.Token_FCONST:
		return r.next().Text
	case token.Kind == pg.Token_IDENT || token.Keyword:
		return r.identifier().Name
	}
	r.failExpecting("a value")
	return ""
}
