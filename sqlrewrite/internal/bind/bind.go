// Package bind gives a PostgreSQL parse tree its meaning: it resolves names, infers types, chooses
// overloads and casts as PostgreSQL does, and folds constants.
//
// Inside the package an error is a panic with a failure, which Select turns back into an error.
// Nearly every step can fail, and none can recover.
package bind

import (
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// Input is a statement and all that its meaning depends on.
type Input struct {
	Statement *pg.SelectStmt
	// Text is what the statement's locations count in.
	Text      string
	Namespace tree.Namespace
	Env       *pgfunc.Env
	// Evaluate computes an expression that has no traits.
	Evaluate func(*tree.Expr) (any, error)
	// ParameterTypes holds Void, or nothing, for those to infer. If Bound, all are given.
	ParameterTypes []schema.Type
	Parameters     []any
	Bound          bool
	// Targets are the columns that an INSERT assigns the result to.
	Targets []schema.Field
	// Binary has no entry, one for all result columns, or one for each.
	Binary []bool
	// Deletes says that the first table of FROM is the target of a DELETE.
	Deletes bool
	// Defines says that the guards are being tried out, so that their own errors are wanted.
	Defines bool
}

// Bound is a bound statement.
type Bound struct {
	Query          *tree.Block
	Columns        []schema.Column
	ParameterTypes []schema.Type
}

type binder struct {
	Input
	lastID int
	// location is the byte of Text that an error points at, or negative.
	location int32
	// unrepeatable counts what may give other rows when it is run again, or is too costly to:
	// volatile calls, LIMIT, DISTINCT ON, windows and groupings.
	unrepeatable int
	// groupings counts those of them that are only costly.
	groupings int
	// These count towards maxSources, maxCopies and maxTextBytes.
	sources, copies, textBytes int

	// depth counts the fragments that are being bound, and entry is the position at which the statement names the outermost.
	depth, entry      int
	fragmentArguments []*tree.Expr
	// literals is set if they are not read in the style of Env.
	literals *pgvalue.Style
	// quotients has the columns that hold rounded quotients.
	quotients map[*tree.Attribute]bool
	// onUse has what follows from naming a guarded column. As in PostgreSQL, a denial comes after all other errors.
	onUse  map[*tree.Attribute]func()
	denial *pgerr.Error
}

type failure struct{ err error }

// Select binds a query.
func Select(in Input) (out Bound, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	b := &binder{Input: in, location: -1, quotients: map[*tree.Attribute]bool{}, onUse: map[*tree.Attribute]func(){}}
	b.ParameterTypes = append([]schema.Type(nil), in.ParameterTypes...)
	out.Query = b.query(in.Statement, nil, in.Targets)
	b.location, in.Env.Sequential = -1, b.Env.Sequential // b.Env may have become a copy
	if in.Targets != nil {
		out.Query = b.assign(out.Query)
	}
	out.Query, out.Columns = b.present(out.Query)
	for i, t := range b.ParameterTypes {
		if t.Kind == schema.Void {
			b.ParameterTypes[i] = pgfunc.Text
		}
	}
	if out.ParameterTypes = b.ParameterTypes; b.denial != nil {
		return Bound{}, b.denial
	}
	return out, nil
}

// at notes where in the statement the work is.
func (b *binder) at(location int32) { b.location = location }

// check fails with err, if there is one, at the present location.
func (b *binder) check(err error) {
	if err == nil {
		return
	}
	if position := b.position(); position > 0 || b.depth > 0 {
		err = pgerr.From(err).At(position)
	}
	panic(failure{err})
}

// position returns the character of the statement at which the work is, or 0.
func (b *binder) position() int {
	if b.depth > 0 {
		return b.entry
	} else if b.location > 0 && int(b.location) < len(b.Text) {
		return utf8.RuneCountInString(b.Text[:b.location]) + 1
	}
	return 0
}

func (b *binder) fail(code, format string, args ...any) { b.check(pgerr.New(code, format, args...)) }

func (b *binder) refuse(what string) {
	b.fail(pgerrcode.FeatureNotSupported, "%s is not supported", what)
}

func (b *binder) nextID() int {
	b.lastID++
	return b.lastID
}

// names returns the parts of a qualified name.
func names(nodes []*pg.Node) []string {
	return tree.Map(nodes, func(node *pg.Node) string { return node.GetString_().GetSval() })
}

// qualified splits a name into its schema, which may be empty, and its last part.
func qualified(nodes []*pg.Node) (namespace, name string) {
	parts := append([]string{""}, names(nodes)...)
	return parts[len(parts)-2], parts[len(parts)-1]
}

// identifiers adds to the parts of the name at a location what the parse tree lacks: whether each
// was quoted.
func (b *binder) identifiers(location int32, parts []string) []tree.Identifier {
	found := make([]tree.Identifier, len(parts))
	for i, quoted := range grammar.QuotedParts(b.Text, int(location), len(parts)) {
		found[i] = tree.Identifier{Name: parts[i], Quoted: quoted}
	}
	return found
}
