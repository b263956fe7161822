package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// aggregated starts a call of an aggregate, which tree.New completes once it has all its clauses.
func aggregated(f *pgfunc.Function, t schema.Type, args ...*tree.Expr) *tree.Expr {
	clauses := &tree.Clauses{Arguments: len(args)}
	return &tree.Expr{Form: tree.Aggregated, Function: f, Type: t, Args: slices.Clone(args), Clauses: clauses, Traits: tree.HasAggregate}
}

// addArgument gives a call what one of its clauses refers to, and returns its place.
func addArgument(call, e *tree.Expr) int {
	call.Args = append(call.Args, e)
	return len(call.Args) - 1
}

// aggregate binds a call of an aggregate or window function.
func (b *binder) aggregate(s *scope, node *pg.FuncCall, c *candidate) *tree.Expr {
	b.checkAggregateForm(node, c.Function)
	args, returns := b.convertArguments(c)
	if c.Name == "sum" && b.isRoundedQuotient(args[0]) && pgfunc.Sum(args[0].Type).Join != nil {
		args[0] = b.coerce(args[0], pgfunc.Varying)
	}
	f, args, returns := b.specialize(c.Function, args, returns)
	last := len(args) - 1
	switch {
	case f.Meaning == pgfunc.OfSeconds:
		args[last] = b.call("date_part", b.constant(pgfunc.Text, "epoch"), args[last])
	case f.Meaning == pgfunc.Extreme && (pgfunc.Is(args[last].Type, pgfunc.Inet) || args[last].Type.Kind == schema.List && pgfunc.SpelledFreely(args[last].Type)):
		f, args = &pgfunc.Function{Name: f.Name, Class: f.Class, Aggregator: "arg_" + f.Aggregator, SQL: "$*"}, append(args, tree.Sortable(args[last]))
	case f.Meaning == pgfunc.Extreme && !sortsAsHeld(args[last]):
		b.check(noFunction(f.Name, arguments{values: args}, false))
	case node.AggDistinct && f.Meaning != pgfunc.Collects && f.Meaning != pgfunc.Totals && f.Meaning != pgfunc.Extreme:
		args = tree.Map(args, tree.Canonical)
	}
	call := aggregated(f, pgfunc.Held(returns), args...)
	if node.AggWithinGroup && last > 0 {
		call.Args[0] = b.withoutNulls(args[0])
	}
	call.Clauses.Distinct = node.AggDistinct
	then := f.Then
	switch {
	case node.AggDistinct && f.Meaning == pgfunc.Collects && pgfunc.SpelledFreely(args[0].Type) && !args[0].Type.Nested():
		then = b.distinctItems(s, args[0], node.AggOrder)
	case node.AggWithinGroup:
		if !sortsAsHeld(args[last]) && !picksByKey(f, args) {
			b.refuse("WITHIN GROUP on type " + args[last].Type.String())
		}
		call.Clauses.Order = []tree.SortKey{b.sortKey(node.AggOrder[0].GetSortBy(), last)}
	case node.AggDistinct && len(node.AggOrder) == 0 && f.Meaning == pgfunc.Collects && tree.Sortable(args[0]) == args[0]:
		// PostgreSQL finds distinct values by sorting, and queries have come to count on that order.
		call.Clauses.Order = []tree.SortKey{{Output: 0}}
	default:
		b.sortKeys(s, call, node.AggOrder)
	}
	if node.AggFilter != nil {
		filter := computeOnlyIf(b.condition(s, node.AggFilter, "FILTER"), call.Args, node.Location)
		call.Clauses.Filter = []int{addArgument(call, filter)}
	}
	if node.Over != nil {
		call.Form, call.Traits = tree.Windowed, tree.HasWindow
		b.over(s, call, node.Over)
	}
	b.at(node.Location)
	owner, column := s, (*tree.Attribute)(nil)
	if node.Over == nil {
		owner, column = ownerOf(s, call.Args)
	}
	b.checkAggregatePlace(owner, call.Traits, call.Args)
	if len(args) == 1 && pgfunc.Is(call.Type, args[0].Type) {
		call.Lake = args[0].Lake
	}
	place := func(call tree.Expr) *tree.Expr {
		if owner == s {
			return tree.New(call)
		}
		return &tree.Expr{Form: tree.OuterAggregate, Type: call.Type, Value: tree.New(call), Column: column, Traits: tree.HasColumn}
	}
	if f.Meaning == pgfunc.Totals {
		return b.fromTotals(call, node.Location, place)
	}
	result := place(*call)
	if picksByKey(f, args) {
		result = b.pickedByKey(call, node.Location, place)
	}
	if node.AggWithinGroup && last > 0 && args[0].Form == tree.Constant && !args[0].Equal(call.Args[0]) {
		result = b.apply(pgfunc.NullWithFraction(result.Type, args[0].Type), []*tree.Expr{result, args[0]}, result.Type)
	}
	if then != nil {
		return b.apply(then, []*tree.Expr{result}, then.Returns)
	}
	return result
}

// sortsAsHeld reports whether DuckDB can pick the least of e's values, if not tell which are equal.
func sortsAsHeld(e *tree.Expr) bool {
	return pgfunc.IsVarying(e.Type) || e.Type.Kind != schema.JSON && tree.Sortable(e) == e
}

// distinctItems returns what finishes array_agg(DISTINCT e) for values that DuckDB tells apart by their spelling.
func (b *binder) distinctItems(s *scope, e *tree.Expr, order []*pg.Node) *pgfunc.Function {
	var first tree.SortKey
	for _, item := range slices.Backward(order) {
		if !b.expr(s, item.GetSortBy().Node).Equal(e) {
			b.fail(pgerrcode.InvalidColumnReference, "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")
		}
		first = b.sortKey(item.GetSortBy(), 0)
	}
	return pgfunc.DistinctItems(e.Type, first.Descending, first.NullsFirst)
}

// computeOnlyIf keeps arguments from failing on the rows that FILTER drops, for which DuckDB would
// compute them too. It returns the condition for the FILTER itself.
func computeOnlyIf(filter *tree.Expr, args []*tree.Expr, location int32) *tree.Expr {
	mayFail := func(arg *tree.Expr) bool {
		return (arg.Form == tree.Computed || arg.Form == tree.Matches) && arg.Has(^tree.HasParameter)
	}
	if filter.Form == tree.Constant && filter.Value == true || !slices.ContainsFunc(args, mayFail) {
		return filter
	}
	if filter.Has(tree.Volatile | tree.HasSubquery) {
		filter = once(filter, location)
	}
	for i, arg := range args {
		if mayFail(arg) {
			args[i] = computed(pgfunc.Case, arg.Type, filter, arg)
			args[i].Lake = arg.Lake
		}
	}
	return filter
}

func (b *binder) checkAggregateForm(node *pg.FuncCall, f *pgfunc.Function) {
	switch {
	case f.Class == pgfunc.Window && node.Over == nil:
		b.fail(pgerrcode.WrongObjectType, "window function %s requires an OVER clause", f.Name)
	case f.Class == pgfunc.OrderedSet && !node.AggWithinGroup:
		b.fail(pgerrcode.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", f.Name)
	case f.Class != pgfunc.OrderedSet && node.AggWithinGroup:
		b.fail(pgerrcode.WrongObjectType, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", f.Name)
	case f.Class == pgfunc.Aggregate && len(node.Args) == 0 && !node.AggStar:
		b.fail(pgerrcode.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", f.Name)
	case node.Over != nil && (node.AggDistinct || len(node.AggOrder) > 0):
		b.refuse("DISTINCT, ORDER BY or WITHIN GROUP in a window function")
	case f.Class == pgfunc.Window && node.AggFilter != nil:
		b.refuse("FILTER on a window function that is no aggregate")
	}
}

// checkAggregatePlace fails if an aggregate or window function may not stand here, on these arguments.
func (b *binder) checkAggregatePlace(s *scope, kind tree.Traits, args []*tree.Expr) {
	b.checkAllowed(s, kind)
	inside := tree.New(tree.Expr{Args: args})
	if inside.Has(tree.HasWindow) {
		b.checkRanksAlone(s)
	}
	switch {
	case inside.Has(tree.HasSet):
		b.fail(pgerrcode.FeatureNotSupported, "aggregate and window function calls cannot contain set-returning function calls")
	case kind == tree.HasWindow && inside.Has(tree.HasWindow):
		b.fail(pgerrcode.WindowingError, "window function calls cannot be nested")
	case kind == tree.HasWindow:
		return
	case inside.Has(tree.HasAggregate):
		b.fail(pgerrcode.GroupingError, "aggregate function calls cannot be nested")
	case inside.Has(tree.HasWindow):
		b.fail(pgerrcode.GroupingError, "aggregate function calls cannot contain window function calls")
	}
	s.aggregated = true
}

// ownerOf returns the innermost query whose columns an aggregate reads, with one of those. That is
// the query whose rows it gathers.
func ownerOf(s *scope, args []*tree.Expr) (owner *scope, column *tree.Attribute) {
	inside := tree.New(tree.Expr{Args: args})
	if s.parent == nil || inside.Has(tree.HasSubquery) {
		return s, nil
	}
	used := make(map[*tree.Attribute]bool)
	inside.Walk(func(e *tree.Expr) { used[e.Column] = e.Form == tree.Reference })
	for owner = s; owner != nil; owner = owner.parent {
		for _, it := range owner.items {
			for _, candidate := range it.columns {
				candidate.expr.Walk(func(e *tree.Expr) {
					if used[e.Column] {
						column = e.Column
					}
				})
			}
		}
		if column != nil {
			return owner, column
		}
	}
	return s, nil
}

// sortKeys gives a call an ORDER BY, and returns its first key.
func (b *binder) sortKeys(s *scope, call *tree.Expr, items []*pg.Node) (first *tree.Expr) {
	for _, item := range items {
		key := b.known(b.expr(s, item.GetSortBy().Node))
		if first == nil {
			first = key
		}
		// DISTINCT lets a call sort only by what it is given, spelled alike.
		if place := slices.IndexFunc(call.Args, key.Equal); place >= 0 {
			key = call.Args[place]
		}
		call.Clauses.Order = append(call.Clauses.Order, b.sortKey(item.GetSortBy(), addArgument(call, tree.Sortable(key))))
	}
	return first
}
