package bind

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

var joinKinds = map[pg.JoinType]tree.JoinKind{
	pg.JoinType_JOIN_INNER: tree.Inner, pg.JoinType_JOIN_LEFT: tree.Left,
	pg.JoinType_JOIN_RIGHT: tree.Right, pg.JoinType_JOIN_FULL: tree.Full,
}

// join binds a join. The last of the items that it returns lists the join's own columns.
func (b *binder) join(s *scope, node *pg.JoinExpr, outer []*item) (tree.FromItem, []*item) {
	join := &tree.Join{Kind: joinKinds[node.Jointype]}
	var leftItems, rightItems []*item
	join.Left, leftItems = b.fromItem(s, node.Larg, outer)
	if join.Kind == tree.Inner || join.Kind == tree.Left {
		outer = slices.Concat(outer, leftItems)
	}
	join.Right, rightItems = b.fromItem(s, node.Rarg, outer)
	items := b.beside(leftItems, rightItems)
	if node.Quals != nil {
		join.On = tree.Conjuncts(b.condition(s.seeing(items).enter("JOIN conditions", 0), node.Quals, "JOIN/ON"))
	}
	markSide(leftItems, &join.Left, join.Kind == tree.Right || join.Kind == tree.Full)
	markSide(rightItems, &join.Right, join.Kind == tree.Left || join.Kind == tree.Full)

	left, right := leftItems[len(leftItems)-1].visible(), rightItems[len(rightItems)-1].visible()
	using := names(node.UsingClause)
	if node.IsNatural {
		for _, column := range left {
			if slices.ContainsFunc(right, func(other named) bool { return other.name == column.name }) {
				using = append(using, column.name)
			}
		}
	}
	var merged []named
	for _, name := range using {
		l, r := b.takeColumn(&left, name, "left"), b.takeColumn(&right, name, "right")
		b.use(l, r)
		join.On = append(join.On, b.compare(tree.Equal, l.expr, r.expr))
		merged = append(merged, named{name: l.name, expr: b.merge(join.Kind, l.expr, r.expr)})
	}
	whole := &item{columns: slices.Concat(merged, left, right)}
	if node.Alias != nil {
		return join, []*item{b.aliased(whole, node.Alias)}
	}
	if node.JoinUsingAlias != nil {
		items = b.beside(items, []*item{{name: node.JoinUsingAlias.Aliasname, columns: merged}})
	}
	// Only the outermost join's list can be named, so the others are dropped.
	items = slices.DeleteFunc(items, func(it *item) bool { return it.name == "" })
	for _, it := range items {
		it.joined = true
	}
	return join, append(items, whole)
}

func markSide(items []*item, place *tree.FromItem, optional bool) {
	if len(items) == 1 {
		items[0].place = place
	}
	for _, it := range items {
		it.optional = it.optional || optional
	}
}

// takeColumn removes the column that USING names from one side's list.
func (b *binder) takeColumn(columns *[]named, name, side string) named {
	for _, same := range []func(a, b string) bool{exactly, strings.EqualFold} {
		isIt := func(column named) bool { return same(column.name, name) }
		place := slices.IndexFunc(*columns, isIt)
		if place < 0 {
			continue
		}
		found := (*columns)[place]
		*columns = slices.Delete(*columns, place, place+1)
		if slices.ContainsFunc(*columns, isIt) {
			b.fail(pgerrcode.AmbiguousColumn, `common column name "%s" appears more than once in %s table`, name, side)
		}
		return found
	}
	b.fail(pgerrcode.UndefinedColumn, `column "%s" specified in USING clause does not exist in %s table`, name, side)
	return named{}
}

// merge returns the one column that stands for both sides' in USING.
func (b *binder) merge(kind tree.JoinKind, left, right *tree.Expr) *tree.Expr {
	both := []*tree.Expr{left, right}
	if t, _ := commonType(both); kind != tree.Full && pgfunc.Is(t, pgfunc.Numeric) { // each side keeps its scale
		both = []*tree.Expr{b.coerce(left, pgfunc.Numeric), b.coerce(right, pgfunc.Numeric)}
	} else {
		both = b.unify("JOIN/USING", both)
	}
	switch kind {
	case tree.Right:
		return both[1]
	case tree.Full:
		return b.coalesce(both)
	}
	return both[0]
}
