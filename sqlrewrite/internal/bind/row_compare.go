package bind

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// Where both sides are written out as rows, a NULL field leaves a comparison unknown. Any other rows,
// such as a table's or those within another, are composite values: their NULLs are equal, and come last.

type comparer = func(operator tree.Comparison, left, right *tree.Expr) *tree.Expr

// spelledAsRows reports whether an operator stands between a written row and another, or a subquery.
func spelledAsRows(left, right *pg.Node) bool {
	return left.GetRowExpr() != nil && (right.GetRowExpr() != nil || right.GetSubLink().GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK)
}

// compareWritten is compare for operands that are spelled as rows.
func (b *binder) compareWritten(operator tree.Comparison, left, right *tree.Expr) *tree.Expr {
	return b.compareRows(operator, left.Args, right.Args, b.compare)
}

// compareFields compares the fields of two composite values, and is never NULL.
func (b *binder) compareFields(operator tree.Comparison, left, right *tree.Expr) *tree.Expr {
	if operator == tree.Equal {
		return b.notDistinct(left, right)
	}
	if operator&tree.Less != 0 {
		operator, left, right = operator.Swapped(), right, left
	}
	byNulls := isNull(left)
	if operator == tree.Greater {
		byNulls = and(byNulls, not(isNull(right)))
	}
	return or(isTrue(b.compare(operator, left, right)), byNulls)
}

func (b *binder) checkRowWidths(left, right int) {
	if left != right {
		b.fail(pgerrcode.SyntaxError, "unequal number of entries in row expressions")
	}
	if left > maxSpelledOut {
		b.fail(pgerrcode.TooManyColumns, "rows that are compared can have at most %d entries", maxSpelledOut)
	}
}

// compareRows compares field by field, up to the first pair that differs.
func (b *binder) compareRows(operator tree.Comparison, left, right []*tree.Expr, compare comparer) *tree.Expr {
	b.checkRowWidths(len(left), len(right))
	if !operator.Ordered() {
		equal := make([]*tree.Expr, len(left))
		for i := range left {
			equal[i] = compare(tree.Equal, left[i], right[i])
		}
		return notIf(operator == tree.NotEqual, and(equal...))
	}
	if len(left) == 0 {
		b.refuse("comparing rows of no fields")
	}
	last := len(left) - 1
	e := compare(operator, left[last], right[last])
	for i := last - 1; i >= 0; i-- {
		e = or(compare(operator&^tree.Equal, left[i], right[i]), and(compare(tree.Equal, left[i], right[i]), e))
	}
	return e
}
