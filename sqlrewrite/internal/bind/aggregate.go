package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// template builds the SQL of a call together with the list of what it refers to.
type template struct {
	strings.Builder
	args []*tree.Expr
}

// add writes text and then a reference to e.
func (t *template) add(text string, e *tree.Expr) {
	t.args = append(t.args, e)
	fmt.Fprintf(t, "%s$%d", text, len(t.args))
}

// aggregate binds a call of an aggregate or window function.
func (b *binder) aggregate(s *scope, node *pg.FuncCall, c *candidate) *tree.Expr {
	b.checkAggregateForm(node, c.Function)
	args, returns := b.convertArguments(c)
	f := c.Function
	if f.Specialize != nil {
		f, args, returns = b.specialize(f, args, returns)
	}
	call := &template{args: slices.Clone(args)}
	function, inside, _ := strings.Cut(strings.TrimSuffix(f.SQL, ")"), "(")
	if node.AggDistinct {
		inside = "DISTINCT " + inside
	}
	call.WriteString(function + "(" + strings.ReplaceAll(inside, "$*", placeholders(1, len(args), ", ")))
	if node.AggWithinGroup {
		call.add(") WITHIN GROUP (ORDER BY ", args[len(args)-1])
		call.WriteString(b.direction(node.AggOrder[0].GetSortBy()).Direction())
	} else {
		b.sortKeys(s, call, node.AggOrder)
	}
	call.WriteString(")")
	if node.AggFilter != nil {
		call.add(" FILTER (WHERE ", b.condition(s, node.AggFilter, "FILTER"))
		call.WriteString(")")
	}
	e := tree.Expr{Op: tree.Aggregated, Name: f.Name, Type: pgfunc.Held(returns), Lazy: true, Traits: tree.HasAggregate}
	if node.Over != nil {
		e.Op, e.Traits = tree.Windowed, tree.HasWindow
		b.over(s, call, node.Over)
	}
	b.at(node.Location)
	b.checkAggregatePlace(s, e.Traits, call.args)
	e.SQL, e.Args = call.String(), call.args
	if len(args) == 1 && pgfunc.Is(e.Type, args[0].Type) {
		e.Lake = args[0].Lake
	}
	if f.Then != nil {
		return b.apply(f.Then, []*tree.Expr{tree.New(e)}, f.Then.Returns)
	}
	return tree.New(e)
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
	case s.parent != nil && !inside.Has(tree.HasSubquery) && onlyOuterColumns(s, inside):
		b.refuse("an aggregate of an outer query's columns")
	}
	s.aggregated = true
}

func onlyOuterColumns(s *scope, e *tree.Expr) bool {
	used := make(map[*tree.Column]bool)
	e.Walk(func(e *tree.Expr) {
		if e.Op == tree.Reference {
			used[e.Column] = true
		}
	})
	own := false
	for _, it := range s.items {
		for _, column := range it.columns {
			column.expr.Walk(func(e *tree.Expr) { own = own || used[e.Column] })
		}
	}
	return len(used) > 0 && !own
}

// sortKeys writes an ORDER BY, and returns its first key.
func (b *binder) sortKeys(s *scope, t *template, items []*pg.Node) (first *tree.Expr) {
	separator := " ORDER BY "
	for _, item := range items {
		key := b.known(b.expr(s, item.GetSortBy().Node))
		if first == nil {
			first = key
		}
		// DISTINCT lets a call sort only by what it is given, spelled alike.
		if place := slices.IndexFunc(t.args, key.Equal); place >= 0 {
			key = t.args[place]
		}
		t.add(separator, tree.Sortable(key))
		t.WriteString(b.direction(item.GetSortBy()).Direction())
		separator = ", "
	}
	return first
}
