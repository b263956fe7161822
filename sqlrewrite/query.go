// Package sqlrewrite turns a query into DuckDB SQL and one scan request for each table
// reference. It does no I/O: a Resolver tells it what names mean.
package sqlrewrite

import (
	"slices"

	pg_query "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/duck"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/bind"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/emit"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/pushdown"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// Query is a parsed SELECT or VALUES. It is safe for concurrent use.
type Query struct {
	// tree holds a SelectStmt.
	tree *pg_query.Node
	// text is what the tree's locations count in.
	text string
}

// Identifier is a name as a statement spells it. One that is not quoted is in lower case.
type Identifier = tree.Identifier

// Relation is a table or view.
type Relation = tree.Relation

// What users have stored.
type (
	// Fragment is SQL with names and rights of its own.
	Fragment = tree.Fragment
	// StoredView is a user's view.
	StoredView = tree.StoredView
	// InlineFunction is a user's function.
	InlineFunction = tree.InlineFunction
	// Guard has the rules on a relation.
	Guard = tree.Guard
	// AnyOf is a clause of a Guard.
	AnyOf = tree.AnyOf
	// InlineNamespace is what a Resolver must also be to have the functions.
	InlineNamespace = tree.InlineNamespace
)

// Resolver tells planning what names mean.
type Resolver interface {
	// Relation finds a table or view. An empty schema name means the search path.
	Relation(schema, name Identifier) (*Relation, error)
	// Functions returns overloads beyond those of pgfunc.
	Functions(schema, name string) []*pgfunc.Function
	// Evaluate runs a query of one value, for a constant that only DuckDB can compute.
	Evaluate(q *duck.Program) (any, error)
}

// VersionResolver is what a Resolver must also be, or else VERSION AS OF and DESCRIBE HISTORY are refused.
type VersionResolver = bind.VersionedNamespace

// RowTypeResolver is what a Resolver must also be, or else a table's name is no type.
type RowTypeResolver = bind.RowTypeNamespace

// TimeResolver is what a VersionResolver must also be, or else TIMESTAMP AS OF and DESCRIBE DETAIL are refused.
type TimeResolver = bind.TimedNamespace

// TailResolver is what a Resolver must also be for pgsearch.appended.
type TailResolver = bind.TailedNamespace

// Context is all that planning knows besides the query.
type Context struct {
	Resolver
	Env *pgfunc.Env
	// ParameterTypes holds the types that the client declared. Void, or a missing one, is inferred.
	ParameterTypes []schema.Type
	// Parameters holds values if Bound. A plan that is not bound only describes.
	Parameters []any
	Bound      bool
	// Targets, for an INSERT, are the columns that the result is assigned to, from the first on.
	Targets []schema.Field
	// Binary says which result columns are sent in binary: it has no entry, one for all, or one for each.
	Binary []bool
	// Deletes says that the query finds the rows of a DELETE, whose target comes first in FROM.
	Deletes bool
	// Defines says that guards are being tried out, so that one which fails gives its own error.
	Defines bool
}

// Plan says what a query gives and how to run it.
type Plan struct {
	// Columns and ParameterTypes are the same whether the plan is bound or not.
	Columns        []schema.Column
	ParameterTypes []schema.Type
	// Query and Scans are set only if the plan is bound. A result of no columns has a dummy one.
	Query *duck.Program
	Scans []TableScan
	// Direct says that the result is exactly the rows of Scans[0], so that Query need not run.
	Direct bool
	// Sorting, if set, gives the result from the rows of Scans[0], unless they are too many for it.
	Sorting *scan.Sorting
	// Gathers says that Query holds its whole result until the last row has been read.
	Gathers bool

	// query is what Query was printed from, and tables has the source of each of Scans.
	query   *tree.Block
	tables  []*tree.TableRef
	context *Context
}

// TableScan is what a plan reads for one table reference.
type TableScan struct {
	Relation *Relation
	Request  scan.Request
}

// Plan binds the query and pushes what it can into scans. Constants such as now() are computed, so
// a plan serves one execution.
func (q *Query) Plan(c Context) (*Plan, error) {
	input := bind.Input{
		Statement: q.tree.GetSelectStmt(), Text: q.text, Namespace: c.Resolver, Env: c.Env, Evaluate: c.evaluate,
		ParameterTypes: c.ParameterTypes, Parameters: c.Parameters, Targets: c.Targets, Binary: c.Binary,
		Deletes: c.Deletes, Defines: c.Defines,
	}
	input.Bound = c.Bound && len(c.Parameters) <= len(c.ParameterTypes) &&
		!slices.ContainsFunc(c.ParameterTypes, func(t schema.Type) bool { return t.Kind == schema.Void })
	bound, err := bind.Select(input)
	if err == nil && c.Bound && !input.Bound {
		input.ParameterTypes, input.Bound = bound.ParameterTypes, true
		bound, err = bind.Select(input)
	}
	if err != nil {
		return nil, grammar.WithSpelling(err, q.text)
	}
	plan := &Plan{Columns: bound.Columns, ParameterTypes: bound.ParameterTypes}
	if !c.Bound {
		return plan, nil
	}

	pushdown.Apply(bound.Query, c.evaluate)
	if c.Targets == nil {
		plan.Direct, plan.Sorting = pushdown.Direct(bound.Query), pushdown.Sorting(bound.Query)
	}
	if err := plan.print(&c, bound.Query); err != nil {
		return nil, err
	}
	return plan, nil
}

func (p *Plan) print(c *Context, q *tree.Block) (err error) {
	if p.Query, p.tables, err = emit.Query(c.Env.Context, q); err != nil {
		return err
	}
	p.query, p.context, p.Query.Streams, p.Gathers = q, c, q.Streams(), q.Gathers()
	p.listScans()
	return nil
}

func (p *Plan) listScans() {
	p.Scans = nil
	for _, table := range p.tables {
		p.Scans = append(p.Scans, TableScan{Relation: table.Relation, Request: table.Request})
	}
}

func (c *Context) evaluate(e *tree.Expr) (any, error) {
	q, _, err := emit.Query(c.Env.Context, &tree.Block{Outputs: []*tree.Expr{e}, Names: []string{""}})
	if err != nil {
		return nil, err
	}
	return c.Evaluate(q)
}
