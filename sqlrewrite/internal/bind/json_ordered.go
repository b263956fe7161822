package bind

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// orderedSetOfJSON binds mode or percentile_disc of jsonb as a choice from the sorted values.
func (b *binder) orderedSetOfJSON(s *scope, node *pg.FuncCall, name string, args []*tree.Expr, returns schema.Type) *tree.Expr {
	last := len(args) - 1
	collecting := &pg.FuncCall{
		Args: []*pg.Node{node.AggOrder[0].GetSortBy().Node}, AggOrder: node.AggOrder, AggFilter: node.AggFilter, Location: node.Location,
	}
	sorted := b.aggregate(s, collecting, b.resolve("", "array_agg", arguments{values: args[last:]}))
	return b.apply(pgfunc.OrderedSetOfJSON(name), append([]*tree.Expr{sorted}, args[:last]...), returns)
}
