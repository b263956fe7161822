// Package sqlrewrite turns SQL text into a typed command, or into DuckDB SQL and one scan request
// for each table reference. It does no I/O: a Resolver tells it what names mean.
package sqlrewrite

import (
	"context"

	pg_query "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/pgfunc"
	"github.com/pgsearch/pgsearch/internal/schema"
	"github.com/pgsearch/pgsearch/scan"
)

// Query is a parsed SELECT or VALUES. It is safe for concurrent use.
type Query struct {
	// tree holds a SelectStmt.
	tree *pg_query.Node
	// text is what the tree's locations count in.
	text string
}

// Identifier is a name as a statement spells it. One that is not quoted is in lower case.
type Identifier struct {
	Name   string
	Quoted bool
}

// Relation is a table or view.
type Relation struct {
	Schema, Name string
	OID          uint32
	Fields       []schema.Field
	// View, if set, is PostgreSQL SQL that stands in the relation's place.
	View string
	// Scannable says that Open applies a request's filter, order and limit, as a lake table does.
	// Otherwise a request holds only columns.
	Scannable bool
	Open      func(ctx context.Context, r scan.Request) (schema.Rows, error)
}

// TableScan is what a plan reads for one table reference.
type TableScan struct {
	Relation *Relation
	Request  scan.Request
}

// Context is all that planning knows besides the query.
type Context struct {
	Resolver
	Env *pgfunc.Env
	// ParameterTypes holds the types that the client declared. Void, or a missing one, is inferred.
	ParameterTypes []schema.Type
	// Parameters holds values if Bound. A plan that is not bound only describes.
	Parameters []any
	Bound      bool
	// Targets, for an INSERT, are the columns that the result is assigned to.
	Targets []schema.Field
}

// Resolver tells planning what names mean.
type Resolver interface {
	// Relation finds a table or view. An empty schema name means the search path.
	Relation(schema, name Identifier) (*Relation, error)
	// Functions returns overloads beyond those of pgfunc.
	Functions(schema, name string) []*pgfunc.Function
}
