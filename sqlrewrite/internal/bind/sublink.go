package bind

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

func enclosed(q *tree.Block) *tree.Expr {
	e := &tree.Expr{Form: tree.Subquery, Query: q, Traits: tree.HasSubquery}
	q.Rewrite(func(part *tree.Expr) *tree.Expr {
		e.Size += part.Size + 1
		return part
	})
	if len(q.Names) > 0 {
		e.Type, e.Lake = q.Outputs[0].Type, q.Outputs[0].Lake
	}
	return e
}

func (b *binder) subLink(s *scope, node *pg.SubLink) *tree.Expr {
	q := b.subquery(node.Subselect, s)
	b.at(node.Location)
	switch node.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return computed(pgfunc.Exists, pgfunc.Bool, enclosed(q))
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK:
		return b.quantifiedSubquery(s, node, q)
	}
	if len(q.Names) != 1 {
		b.fail(pgerrcode.SyntaxError, "subquery must return only one column")
	}
	if node.SubLinkType == pg.SubLinkType_EXPR_SUBLINK {
		return enclosed(q)
	}
	b.needScalar(q.Outputs[0])
	return b.collected(q)
}

// rowSubquery binds a subquery of one row that is compared with a row.
func (b *binder) rowSubquery(s *scope, node *pg.SubLink) *tree.Expr {
	rows := b.derived(b.subquery(node.Subselect, s))
	whole := &tree.Block{From: rows, Outputs: []*tree.Expr{b.row(itemOf("", rows.Columns).columns)}, Names: []string{""}}
	return b.row(b.fields(enclosed(whole)))
}

// collected returns a subquery's one column as an array, in the subquery's order.
func (b *binder) collected(q *tree.Block) *tree.Expr {
	order := q.Order
	q.Names = append(q.Names, make([]string, len(q.Outputs)-1)...)
	rows := b.derived(q)
	item := rows.Columns[0].Reference()
	if item.Type.Kind == schema.Struct {
		item = b.toJSON(item)
	}
	t := schema.ListOf(item.Type)
	all := aggregated(pgfunc.Lookup("array_agg")[0], t, item)
	for _, key := range order {
		key.Output = addArgument(all, tree.Sortable(rows.Columns[key.Output].Reference()))
		all.Clauses.Order = append(all.Clauses.Order, key)
	}
	gathering := &tree.Block{From: rows, Grouped: true, Outputs: []*tree.Expr{tree.New(*all)}, Names: []string{"array"}}
	return b.coalesce([]*tree.Expr{enclosed(gathering), b.constant(t, []any{})})
}

// comparableWithRows is comparable for a subject and the one column of a subquery.
func (b *binder) comparableWithRows(operator tree.Comparison, subject *tree.Expr, q *tree.Block) (*tree.Expr, *tree.Block) {
	subject, item := b.besideNumeric(subject, b.columnFor("", q.Outputs[0]).Reference())
	if typesClash(subject.Type, item.Type) {
		return b.keyBeside(subject, item.Type), b.convertOutputs(q, func(_ int, e *tree.Expr) *tree.Expr { return b.keyBeside(e, subject.Type) })
	}
	subject, item = b.comparable(operator, subject, item)
	key := tree.Canonical
	if operator.Ordered() {
		key = tree.Sortable
	}
	return key(subject), b.convertOutputs(q, func(_ int, e *tree.Expr) *tree.Expr { return key(b.coerce(e, item.Type)) })
}

// quantifiedSubquery binds IN, ANY or ALL of a subquery.
func (b *binder) quantifiedSubquery(s *scope, node *pg.SubLink, q *tree.Block) *tree.Expr {
	subject, operator, all := b.expr(s, node.Testexpr), "=", node.SubLinkType == pg.SubLinkType_ALL_SUBLINK
	b.at(node.Location)
	if len(node.OperName) > 0 {
		_, operator = qualified(node.OperName)
	}
	// A table's row is one value beside a column of rows, and else stands for its fields.
	byFields := subject.Is(pgfunc.Row) && (node.Testexpr.GetRowExpr() != nil || len(q.Names) != 1 || q.Outputs[0].Type.Kind != schema.Struct)
	width := 1
	if byFields {
		width = len(subject.Args)
	}
	switch {
	case len(q.Names) > width:
		b.fail(pgerrcode.SyntaxError, "subquery has too many columns")
	case len(q.Names) < width:
		b.fail(pgerrcode.SyntaxError, "subquery has too few columns")
	}
	comparison, isComparison := tree.Comparisons[operator]
	if isComparison && !byFields {
		subject, q = b.comparableWithRows(comparison, subject, q)
		if all {
			comparison = comparison.Negated()
		}
		return notIf(all, computedWith(pgfunc.CompareAny, comparison, pgfunc.Bool, subject, enclosed(q)))
	}

	// Any other test is made for each row of the subquery.
	if subject.Has(tree.HasAggregate | tree.HasWindow | tree.HasSet) {
		b.refuse("an aggregate or window function before this form of ANY or ALL")
	}
	rows := b.derived(q)
	item := rows.Columns[0].Reference()
	if byFields {
		item = b.row(itemOf("", rows.Columns).columns)
	}
	var test *tree.Expr
	if byFields && isComparison {
		test = b.compareWritten(comparison, subject, item)
	} else {
		test = b.argumentOf("ANY", b.operator(operator, subject, item), pgfunc.Bool)
	}
	tests := &tree.Block{From: rows, Outputs: []*tree.Expr{notIf(all, test)}, Names: []string{""}}
	return notIf(all, computedWith(pgfunc.CompareAny, tree.Equal, pgfunc.Bool, tree.Boolean(true), enclosed(tests)))
}
