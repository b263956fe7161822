package bind

import (
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// picksByKey reports whether DuckDB's mode or percentile_disc would go wrong on the spellings of a type.
func picksByKey(f *pgfunc.Function, t schema.Type) bool {
	return f.Class == pgfunc.OrderedSet && (pgfunc.Is(t, pgfunc.JSONB) || f.Name == "mode" && pgfunc.IsVarying(t))
}

// pickedByKey binds such a call as a choice among sort keys, and then finds a value that has the
// chosen one. Each aggregate is completed by place.
func (b *binder) pickedByKey(call *tree.Expr, location int32, place func(call tree.Expr) *tree.Expr) *tree.Expr {
	last := call.Clauses.Arguments - 1
	value := once(call.Args[last], location)
	key := once(tree.Sortable(value), location)

	picking := *call
	picking.Type, picking.Args = key.Type, slices.Clone(call.Args)
	if picking.Args[last] = key; call.Type.Kind == schema.List {
		picking.Type = schema.ListOf(key.Type)
	}
	pair := b.row([]named{{name: "key", expr: key}, {name: "value", expr: value}})
	pairs := aggregated(pgfunc.Lookup("array_agg")[0], schema.ListOf(pair.Type), pair)
	pairs.Clauses.Distinct = true
	for _, filter := range call.Clauses.Filter {
		pairs.Clauses.Filter = []int{addArgument(pairs, call.Args[filter])}
	}
	return b.apply(pgfunc.ValueOfKey(call.Type), []*tree.Expr{place(*pairs), place(picking)}, call.Type)
}
