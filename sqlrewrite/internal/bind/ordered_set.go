package bind

import (
	"cmp"
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// picksByKey reports whether DuckDB's mode or percentile_disc would go wrong on the spellings of its last argument.
func picksByKey(f *pgfunc.Function, args []*tree.Expr) bool {
	return f.Class == pgfunc.OrderedSet && (pgfunc.Is(args[len(args)-1].Type, pgfunc.JSONB) || f.Name == "mode" && pgfunc.IsVarying(args[0].Type))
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

// withoutNulls puts 0 for each NULL among a percentile's constant fractions, which DuckDB would refuse.
func (b *binder) withoutNulls(fractions *tree.Expr) *tree.Expr {
	if fractions.Form != tree.Constant {
		return fractions
	}
	filled := func(fraction any) any { return cmp.Or(fraction, any(0.0)) }
	if fractions.Type.Kind != schema.List {
		return b.constant(fractions.Type, filled(fractions.Value))
	}
	items, ok := fractions.Value.([]any)
	if !ok {
		items = []any{nil}
	}
	return b.constant(fractions.Type, tree.Map(items, filled))
}
