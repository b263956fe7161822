package bind

import (
	"fmt"
	"time"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// VersionedNamespace is what a Namespace must also be for VERSION AS OF and DESCRIBE HISTORY.
type VersionedNamespace interface {
	// RelationAt finds a table as it was at a version: a number in decimal, or a name.
	RelationAt(schema, name tree.Identifier, version string) (*tree.Relation, error)
	// History returns a relation with a row for each of a table's newest versions, at most limit.
	History(schema, name tree.Identifier, limit int) (*tree.Relation, error)
}

// TimedNamespace is what a VersionedNamespace must also be for TIMESTAMP AS OF and DESCRIBE DETAIL.
type TimedNamespace interface {
	// VersionAt returns, for RelationAt, the version that a table had at a time.
	VersionAt(schema, name tree.Identifier, at time.Time) (string, error)
	// Detail returns a relation with one row about a table.
	Detail(schema, name tree.Identifier) (*tree.Relation, error)
}

func isVersioned(table *pg.RangeVar) bool {
	_, isHistory := grammar.HistoryOf(table)
	return isHistory || grammar.IsDetail(table) || grammar.VersionOf(table) != nil || grammar.MomentOf(table) != nil
}

// findRelation finds a table, a version of it, or its history. While a version is a parameter
// without a value, the table's present columns stand in for its own.
func (b *binder) findRelation(in, name tree.Identifier, table *pg.RangeVar) (*tree.Relation, error) {
	if !isVersioned(table) {
		return b.Namespace.Relation(in, name)
	}
	versioned, ok := b.Namespace.(VersionedNamespace)
	if !ok {
		b.refuse("reading the versions of a table")
	}
	if limit, ok := grammar.HistoryOf(table); ok {
		return versioned.History(in, name, limit)
	}
	if grammar.VersionOf(table) == nil {
		return b.findTimed(versioned, in, name, table)
	} else if version, known := b.versionValue(grammar.VersionOf(table)); known {
		return versioned.RelationAt(in, name, version)
	}
	return b.Namespace.Relation(in, name)
}

func (b *binder) findTimed(versioned VersionedNamespace, in, name tree.Identifier, table *pg.RangeVar) (*tree.Relation, error) {
	const construct = "TIMESTAMP AS OF"
	timed, ok := versioned.(TimedNamespace)
	if !ok {
		b.refuse(construct + " or DESCRIBE DETAIL")
	} else if grammar.IsDetail(table) {
		return timed.Detail(in, name)
	}
	e := b.expr(new(scope).enter(construct, 0), grammar.MomentOf(table))
	if e.Type.Kind == schema.String { // as in Databricks, and as some drivers send every parameter
		e = b.cast(e, pgfunc.Timestamptz)
	}
	e = b.folded(b.argumentOf(construct, e, pgfunc.Timestamptz))
	switch b.at(table.Location); {
	case e.Traits&^tree.HasParameter != 0:
		b.refuse("a subquery or a volatile function in " + construct)
	case e.IsNull():
		b.fail(pgerrcode.NullValueNotAllowedDataException, "argument of %s must not be null", construct)
	case e.Form != tree.Constant:
		return b.Namespace.Relation(in, name)
	}
	version, err := timed.VersionAt(in, name, time.UnixMicro(e.Value.(int64)))
	if err != nil {
		return nil, err
	}
	return versioned.RelationAt(in, name, version)
}

func (b *binder) versionValue(version *pg.Node) (value string, known bool) {
	if version.GetParamRef() == nil {
		return version.GetAConst().GetSval().GetSval(), true
	}
	e := b.parameter(version.GetParamRef())
	if e.Type.Kind != schema.String || pgfunc.Is(e.Type, pgfunc.Unknown) {
		e = b.folded(b.argumentOf("VERSION AS OF", e, pgfunc.Int8))
	}
	if e.IsNull() {
		b.fail(pgerrcode.NullValueNotAllowedDataException, "argument of VERSION AS OF must not be null")
	}
	return fmt.Sprint(e.Value), b.Bound
}
