package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

func isSetOperation(stmt *pg.SelectStmt) bool { return stmt.Larg != nil }

// isBare reports whether a set operation has no clause of its own.
func isBare(stmt *pg.SelectStmt) bool {
	return stmt.WithClause == nil && len(stmt.SortClause) == 0 && stmt.LimitCount == nil && stmt.LimitOffset == nil
}

func (b *binder) setOperation(s *scope, stmt *pg.SelectStmt) *tree.SetOperation {
	name := strings.TrimPrefix(stmt.Op.String(), "SETOP_")
	set := &tree.SetOperation{Operator: name, All: stmt.All, Appends: stmt.All && stmt.Op == pg.SetOperation_SETOP_UNION}
	arms := []*pg.SelectStmt{stmt.Rarg}
	left := stmt.Larg
	for ; left.Op == stmt.Op && left.All == stmt.All && isBare(left); left = left.Larg {
		arms = append(arms, left.Rarg)
	}
	for _, arm := range slices.Backward(append(arms, left)) {
		b.countSource()
		set.Arms = append(set.Arms, b.query(arm, s, nil))
		b.checkWidth(name, set.Arms[0], set.Arms[len(set.Arms)-1])
	}
	for i, columnName := range set.Arms[0].Names {
		outputs := tree.Map(set.Arms, func(arm *tree.Block) *tree.Expr { return arm.Outputs[i] })
		set.Columns = append(set.Columns, b.newColumn(columnName, b.commonType(name, outputs), commonLake(outputs)))
		b.noteQuotients(set.Columns[i], outputs...)
	}
	for k, arm := range set.Arms {
		set.Arms[k] = b.convertOutputs(arm, func(i int, e *tree.Expr) *tree.Expr { return b.coerce(e, set.Columns[i].Type) })
	}
	return set
}

func (b *binder) checkWidth(operator string, first, other *tree.Block) {
	if len(first.Names) != len(other.Names) {
		b.fail(pgerrcode.SyntaxError, "each %s query must have the same number of columns", operator)
	}
}

// values binds a VALUES list. For an INSERT, each value takes its target's type by itself.
func (b *binder) values(s *scope, lists []*pg.Node, targets []schema.Field) *tree.Values {
	s.enter("VALUES", 0)
	values := &tree.Values{Rows: make([][]*tree.Expr, len(lists))}
	width := len(lists[0].GetList().Items)
	if width > maxColumns {
		b.fail(pgerrcode.TooManyColumns, "VALUES lists can have at most %d entries", maxColumns)
	}
	if targets != nil {
		b.checkTargets(width, targets)
	}
	for r, list := range lists {
		if len(list.GetList().Items) != width {
			b.fail(pgerrcode.SyntaxError, "VALUES lists must all be the same length")
		}
		values.Rows[r] = make([]*tree.Expr, width)
		for i, node := range list.GetList().Items {
			switch {
			case targets == nil:
				values.Rows[r][i] = b.expr(s, node)
			case node.GetSetToDefault() != nil:
				values.Rows[r][i] = tree.Null(targets[i].Type.SQL())
			default:
				values.Rows[r][i] = b.assigned(b.expr(s, node), targets[i])
			}
		}
	}
	cells := make([]*tree.Expr, len(lists))
	for i := range width {
		for r, row := range values.Rows {
			cells[r] = row[i]
		}
		t := b.commonType("VALUES", cells)
		for _, row := range values.Rows {
			row[i] = b.coerce(row[i], t)
		}
		values.Columns = append(values.Columns, b.newColumn("column"+strconv.Itoa(i+1), t, nil))
	}
	return values
}
