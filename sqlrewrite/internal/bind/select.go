package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

const inSelectList = tree.HasAggregate | tree.HasWindow | tree.HasSet

// query binds a SELECT, a VALUES or a set operation. Outputs of unknown type keep it, for the
// caller to settle.
func (b *binder) query(stmt *pg.SelectStmt, parent *scope, targets []schema.Field) *tree.Block {
	switch {
	case stmt.IntoClause != nil:
		b.refuse("SELECT INTO")
	case len(stmt.LockingClause) > 0:
		b.refuse("locking rows")
	}
	s := &scope{parent: parent}
	if stmt.WithClause != nil {
		b.with(s, stmt.WithClause)
	}
	var q *tree.Block
	switch {
	case len(stmt.ValuesLists) > 0:
		q = b.sortedWhole(s, stmt, b.values(s, stmt.ValuesLists, targets))
	case isSetOperation(stmt):
		q = b.sortedWhole(s, stmt, b.setOperation(s, stmt))
	default:
		q = b.selection(s, stmt)
	}
	q.Limit = b.rowCount(s, stmt.LimitCount, "LIMIT", pgerrcode.InvalidRowCountInLimitClause)
	q.Offset = b.rowCount(s, stmt.LimitOffset, "OFFSET", pgerrcode.InvalidRowCountInResultOffsetClause)
	q.WithTies = stmt.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES && q.Limit != nil
	if q.WithTies && (q.Distinct || q.DistinctOn != nil || q.OutputsHave(tree.HasWindow|tree.HasSet)) {
		b.refuse("WITH TIES beside DISTINCT, a window function or a set-returning function")
	}
	if q.Limit != nil || q.Offset != nil || q.DistinctOn != nil || q.OutputsHave(tree.HasWindow) {
		b.unrepeatable++
	} else if s.aggregated {
		b.unrepeatable, b.groupings = b.unrepeatable+1, b.groupings+1
	}
	for _, cte := range s.ctes {
		if cte.shared.Query != nil {
			q.With = append(q.With, cte.shared)
		}
	}
	return q
}

// subquery binds a query whose outputs of unknown type are text.
func (b *binder) subquery(node *pg.Node, parent *scope) *tree.Block {
	if node.GetSelectStmt() == nil {
		b.refuse("a statement that changes data inside a query")
	}
	q := b.query(node.GetSelectStmt(), parent, nil)
	q.Outputs = tree.Map(q.Outputs, b.known)
	return q
}

func (b *binder) from(s *scope, stmt *pg.SelectStmt) *tree.Block {
	q := &tree.Block{}
	for _, node := range stmt.FromClause {
		source, items := b.fromItem(s, node, s.items)
		s.items = b.beside(s.items, items)
		if q.From != nil {
			source = &tree.Join{Kind: tree.Inner, Left: q.From, Right: source}
		}
		q.From = source
	}
	return q
}

func (b *binder) where(s *scope, stmt *pg.SelectStmt) []*tree.Expr {
	if stmt.WhereClause == nil {
		return nil
	}
	return tree.Conjuncts(b.condition(s.enter("WHERE", 0), stmt.WhereClause, "WHERE"))
}

func (b *binder) selection(s *scope, stmt *pg.SelectStmt) *tree.Block {
	q := b.from(s, stmt)
	s.windows, s.ranking = tree.Map(stmt.WindowClause, (*pg.Node).GetWindowDef), &ranking{stmt: stmt}
	for _, column := range b.list(s.enter("SELECT", inSelectList), stmt.TargetList) {
		q.Outputs, q.Names = append(q.Outputs, column.expr), append(q.Names, column.name)
	}
	if len(q.Outputs) > maxColumns {
		b.fail(pgerrcode.TooManyColumns, "target lists can have at most %d entries", maxColumns)
	}
	q.Where = b.where(s, stmt)
	var having []*tree.Expr
	if stmt.HavingClause != nil {
		having = tree.Conjuncts(b.condition(s.enter("HAVING", tree.HasAggregate), stmt.HavingClause, "HAVING"))
	}
	b.groupBy(s.enter("GROUP BY", tree.HasSet), q, stmt)
	b.orderBy(s.enter("ORDER BY", inSelectList), q, stmt.SortClause)
	b.distinct(s.enter("DISTINCT ON", inSelectList), q, stmt.DistinctClause)
	if s.aggregated || stmt.HavingClause != nil || len(stmt.GroupClause) > 0 {
		b.checkRanksAlone(s)
		b.splitGrouping(s, q, having)
	}
	b.computeShared(q)
	b.expandNestedSets(q)
	return q
}

// list binds a select list or the fields of a row, with stars expanded.
func (b *binder) list(s *scope, nodes []*pg.Node) []named {
	columns := make([]named, 0, len(nodes))
	for _, node := range nodes {
		var alias string
		if target := node.GetResTarget(); target != nil {
			node, alias = target.Val, target.Name
		}
		ref, indirect := node.GetColumnRef(), node.GetAIndirection()
		switch {
		case isStar(ref.GetFields()):
			columns = append(columns, b.star(s, ref)...)
		case isStar(indirect.GetIndirection()):
			columns = append(columns, b.fields(b.indirection(s, indirect.Arg, indirect.Indirection[:len(indirect.Indirection)-1]))...)
		case alias != "":
			columns = append(columns, named{name: alias, expr: b.expr(s, node)})
		case ref != nil:
			columns = append(columns, b.columnRef(s, ref))
		default:
			e := b.expr(s, node)
			columns = append(columns, named{name: columnName(node, e), expr: e})
		}
		if len(columns) > 0 {
			b.followRestyling(columns[len(columns)-1].expr)
		}
	}
	return columns
}

// sortedWhole selects all columns of a VALUES list or a set operation, and applies ORDER BY.
func (b *binder) sortedWhole(s *scope, stmt *pg.SelectStmt, source tree.FromItem) *tree.Block {
	q := selectAll(source)
	s.items = []*item{itemOf("", tree.ColumnsOf(source))}
	b.orderBy(s.enter("ORDER BY", 0), q, stmt.SortClause)
	return q
}

func selectAll(source tree.FromItem) *tree.Block {
	q := &tree.Block{From: source}
	for _, column := range tree.ColumnsOf(source) {
		q.Outputs, q.Names = append(q.Outputs, column.Reference()), append(q.Names, column.Name)
	}
	return q
}

// outputNamed returns the place of the output that a number or a bare name stands for, or -1.
func (b *binder) outputNamed(s *scope, q *tree.Block, node *pg.Node) int {
	if constant := node.GetAConst(); constant != nil {
		b.at(constant.Location)
		if constant.GetIval() == nil {
			b.fail(pgerrcode.SyntaxError, "non-integer constant in %s", s.clause)
		}
		position := int(constant.GetIval().Ival)
		if position < 1 || position > len(q.Names) {
			b.fail(pgerrcode.InvalidColumnReference, "%s position %d is not in select list", s.clause, position)
		}
		return position - 1
	}
	place := -1
	if ref := node.GetColumnRef(); len(ref.GetFields()) == 1 {
		b.at(ref.Location)
		for i, name := range q.Names {
			switch {
			case name != ref.Fields[0].GetString_().GetSval():
			case place < 0:
				place = i
			case !q.Outputs[i].Equal(q.Outputs[place]):
				b.fail(pgerrcode.AmbiguousColumn, `%s "%s" is ambiguous`, s.clause, name)
			}
		}
	}
	return place
}

// outputFor returns the place of an item of ORDER BY or DISTINCT ON, adding an output if need be.
func (b *binder) outputFor(s *scope, q *tree.Block, node *pg.Node) int {
	place := b.outputNamed(s, q, node)
	if place < 0 {
		place = include(q, b.expr(s, node))
	}
	q.Outputs[place] = b.known(q.Outputs[place])
	return place
}

func include(q *tree.Block, e *tree.Expr) int {
	if place := slices.IndexFunc(q.Outputs, e.Equal); place >= 0 {
		return place
	}
	q.Outputs = append(q.Outputs, e)
	return len(q.Outputs) - 1
}

func (b *binder) orderBy(s *scope, q *tree.Block, items []*pg.Node) {
	if len(items) > maxColumns {
		b.fail(pgerrcode.TooManyColumns, "ORDER BY can have at most %d entries", maxColumns)
	}
	for _, node := range items {
		key := b.sortKey(node.GetSortBy(), b.outputFor(s, q, node.GetSortBy().Node))
		b.needEquality(q.Outputs[key.Output])
		q.Order = append(q.Order, key)
	}
}

func (b *binder) sortKey(item *pg.SortBy, place int) tree.SortKey {
	descending := item.SortbyDir == pg.SortByDir_SORTBY_DESC
	if item.SortbyDir == pg.SortByDir_SORTBY_USING {
		_, operator := qualified(item.UseOp)
		descending = operator == ">"
		if !descending && operator != "<" {
			b.at(item.Location)
			b.fail(pgerrcode.WrongObjectType, "operator %s is not a valid ordering operator", operator)
		}
	}
	return tree.SortKey{Output: place, Descending: descending, NullsFirst: item.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST ||
		descending && item.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST}
}

func (b *binder) needEquality(e *tree.Expr) {
	if pgfunc.Is(e.Type, pgfunc.JSON) {
		b.fail(pgerrcode.UndefinedFunction, "could not identify an equality operator for type json")
	}
}

func (b *binder) distinct(s *scope, q *tree.Block, items []*pg.Node) {
	if len(items) == 0 {
		return
	}
	q.Distinct = items[0].GetNode() == nil
	if q.Distinct {
		if len(q.Outputs) > len(q.Names) {
			b.fail(pgerrcode.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
		}
		for _, output := range q.Outputs {
			b.needEquality(output)
		}
		return
	}
	for _, node := range items {
		q.DistinctOn = append(q.DistinctOn, b.outputFor(s, q, node))
	}
	unsorted := slices.Clone(q.DistinctOn)
	for _, key := range q.Order {
		same := func(place int) bool { return q.Outputs[place].Equal(q.Outputs[key.Output]) }
		if len(unsorted) > 0 && !slices.ContainsFunc(q.DistinctOn, same) {
			b.fail(pgerrcode.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
		}
		unsorted = slices.DeleteFunc(unsorted, same)
	}
}

// rowCount binds LIMIT or OFFSET. It returns nil if there is none.
func (b *binder) rowCount(s *scope, node *pg.Node, clause, negativeCode string) *tree.Expr {
	if node == nil {
		return nil
	}
	count := b.folded(b.argumentOf(clause, b.expr(s.seeing(nil).enter(clause, 0), node), pgfunc.Int8))
	if count.IsNull() {
		return nil
	}
	if count.Form == tree.Constant && count.Value.(int64) < 0 {
		b.fail(negativeCode, "%s must not be negative", clause)
	}
	return count
}
