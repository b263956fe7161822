package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

func (b *binder) groupBy(s *scope, q *tree.Block, stmt *pg.SelectStmt) {
	if len(stmt.GroupClause) == 0 {
		return
	}
	sets := [][]int{nil}
	for _, node := range stmt.GroupClause {
		sets = b.crossSets(sets, b.groupingSets(s, q, node))
	}
	for i := range sets {
		slices.Sort(sets[i])
		sets[i] = slices.Compact(sets[i])
	}
	if stmt.GroupDistinct {
		slices.SortFunc(sets, slices.Compare)
		sets = slices.CompactFunc(sets, slices.Equal)
	}
	if len(sets) > 1 {
		q.Sets = sets
	}
}

func (b *binder) checkSetCount(count int) {
	if count > maxGroupingSets {
		b.fail(pgerrcode.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets)
	}
}

func (b *binder) crossSets(left, right [][]int) (sets [][]int) {
	b.checkSetCount(len(left) * len(right))
	for _, l := range left {
		for _, r := range right {
			sets = append(sets, slices.Concat(l, r))
		}
	}
	return sets
}

// groupingSets expands an item of GROUP BY into sets of places in q.GroupBy.
func (b *binder) groupingSets(s *scope, q *tree.Block, node *pg.Node) (sets [][]int) {
	set := node.GetGroupingSet()
	if set == nil {
		return [][]int{b.groupKeys(s, q, node)}
	}
	if set.Kind != pg.GroupingSetKind_GROUPING_SET_SETS {
		sets = [][]int{nil}
	}
	for _, part := range set.Content {
		switch set.Kind {
		case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
			sets = append(sets, slices.Concat(sets[len(sets)-1], b.groupKeys(s, q, part)))
		case pg.GroupingSetKind_GROUPING_SET_CUBE:
			sets = b.crossSets(sets, [][]int{b.groupKeys(s, q, part), nil})
		default:
			sets = append(sets, b.groupingSets(s, q, part)...)
		}
		b.checkSetCount(len(sets))
	}
	return sets
}

// groupKeys binds a key, or a list of them in parentheses. Unlike in ORDER BY, a bare name is a
// column of FROM before it is an output.
func (b *binder) groupKeys(s *scope, q *tree.Block, node *pg.Node) (places []int) {
	if row := node.GetRowExpr(); row != nil && row.RowFormat == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		for _, part := range row.Args {
			places = append(places, b.groupKeys(s, q, part)...)
		}
		return places
	}
	output := -1
	if ref := node.GetColumnRef(); ref == nil || b.columnIn(s.items, lastName(ref.Fields), exactly, false) == nil {
		output = b.outputNamed(s, q, node)
	}
	var key *tree.Expr
	if output < 0 {
		key = b.known(b.expr(s, node))
	} else {
		key = b.known(q.Outputs[output])
		q.Outputs[output] = key
		b.checkAllowed(s, key.Traits)
	}
	b.needEquality(key)
	place := slices.IndexFunc(q.GroupBy, key.Equal)
	if place < 0 {
		place, q.GroupBy = len(q.GroupBy), append(q.GroupBy, key)
		if place == maxColumns {
			b.fail(pgerrcode.TooManyColumns, "GROUP BY can have at most %d entries", maxColumns)
		}
	}
	return []int{place}
}

func (b *binder) groupingFunction(s *scope, call *pg.GroupingFunc) *tree.Expr {
	args := b.exprs(s, call.Args)
	b.at(call.Location)
	b.checkAllowed(s, tree.HasAggregate)
	s.aggregated = true
	return tree.New(*aggregated(pgfunc.Grouping, pgfunc.Int4, args...))
}

// grouping is the inner half of a query that groups.
type grouping struct {
	*binder
	scope  *scope
	source *tree.Derived
	// ungrouped holds the columns of FROM.
	ungrouped map[*tree.Attribute]bool
}

// splitGrouping moves FROM, WHERE and GROUP BY into a subquery that gives keys and aggregates, and
// leaves q to compute from those.
func (b *binder) splitGrouping(s *scope, q *tree.Block, having []*tree.Expr) {
	inner := &tree.Block{From: q.From, Where: q.Where, Grouped: true, GroupBy: q.GroupBy, Sets: q.Sets}
	g := grouping{binder: b, scope: s, source: &tree.Derived{Query: inner}, ungrouped: make(map[*tree.Attribute]bool)}
	for _, column := range tree.ColumnsOf(q.From) {
		g.ungrouped[column] = true
	}
	for _, key := range inner.GroupBy {
		g.add(key)
	}
	for _, list := range [][]*tree.Expr{q.Outputs, having} {
		for i, e := range list {
			list[i] = e.Replace(g.lift)
		}
	}
	b.expandSetKeys(inner)
	b.computeShared(inner)
	b.computeSpelledKeys(inner)
	q.From, q.Where, q.GroupBy, q.Sets = g.source, having, nil, nil
}

// computeSpelledKeys gives each key that is spelled freely a column, since grouping by value names it several times.
func (b *binder) computeSpelledKeys(q *tree.Block) {
	own := tree.ColumnsOf(q.From)
	keys := slices.DeleteFunc(slices.Clone(q.GroupBy), func(key *tree.Expr) bool {
		return !pgfunc.SpelledFreely(key.Type) || key.Form == tree.Reference && slices.Contains(own, key.Column)
	})
	if len(keys) > 0 {
		b.computeFirst(q, func(e *tree.Expr) bool { return slices.Contains(keys, e) })
	}
}

func (g *grouping) add(e *tree.Expr) *tree.Expr { return g.expose(g.source, e) }

// lift swaps a key or an aggregate for the column that gives it.
func (g *grouping) lift(e *tree.Expr) *tree.Expr {
	keys := g.source.Query.GroupBy
	switch {
	case e.Form == tree.Constant && !slices.Contains(keys, e), e.Form == tree.Parameter:
		return e
	case e.Is(pgfunc.Grouping):
		return g.add(g.onKeys(e))
	case e.Form == tree.Aggregated, slices.ContainsFunc(keys, e.Equal):
		lifted := g.add(e)
		lifted.Type = e.Type
		return lifted
	case e.Written != nil && tree.Contains(e.Written.Args, func(part *tree.Expr) bool { return slices.ContainsFunc(keys, part.Equal) }):
		return e.Written.Replace(g.lift)
	case e.Form == tree.Subquery:
		replaceOuter(e.Query, g.lift)
	case e.Form == tree.OuterAggregate && g.ungrouped[e.Column]:
		return relabeled(g.add(e.Value.(*tree.Expr)), e.Type)
	case e.Form == tree.Reference && g.ungrouped[e.Column]:
		// The column may be a key under another name for the same values, as varchar is for text.
		if i := slices.IndexFunc(keys, func(key *tree.Expr) bool { return key.Column == e.Column }); i >= 0 {
			lifted := g.add(keys[i])
			lifted.Type = e.Type
			return lifted
		}
		if g.source.Query.Sets == nil && slices.ContainsFunc(keys, func(key *tree.Expr) bool { return identifies(key.Column, e.Column) }) {
			g.source.Query.GroupBy = append(g.source.Query.GroupBy, e)
			return g.add(e)
		}
		g.at(e.Location)
		g.fail(pgerrcode.GroupingError, `column "%s" must appear in the GROUP BY clause or be used in an aggregate function`,
			g.fullName(e.Column))
	}
	return nil
}

// identifies reports whether key is the oid of the system table that has the column. As that is
// its primary key, grouping by it settles the other columns.
func identifies(key, column *tree.Attribute) bool {
	return key != nil && key.Name == "oid" && pgfunc.Is(key.Type, pgfunc.OID) && key.TableOID != 0 &&
		key.TableOID == column.TableOID && key.ID-key.Number == column.ID-column.Number
}

// onKeys makes the arguments of GROUPING the very expressions that are grouped by.
func (g *grouping) onKeys(call *tree.Expr) *tree.Expr {
	keys, changed := g.source.Query.GroupBy, *call
	changed.Args = nil
	for _, arg := range call.Args {
		place := slices.IndexFunc(keys, arg.Equal)
		if place < 0 {
			g.fail(pgerrcode.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level")
		}
		changed.Args = append(changed.Args, keys[place])
	}
	return &changed
}

func (g *grouping) fullName(column *tree.Attribute) string {
	for _, it := range g.scope.items {
		for _, candidate := range it.columns {
			if candidate.expr.Column == column {
				return strings.TrimPrefix(fmt.Sprintf("%s.%s", it.name, candidate.name), ".")
			}
		}
	}
	return column.Name
}
