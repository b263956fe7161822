package emit

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/duck"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

func columnName(column *tree.Attribute) string { return "k" + strconv.Itoa(column.ID) }

// aliased names a source's columns.
func (p *printer) aliased(sql string, columns []*tree.Attribute) string {
	p.aliases++
	sql += " AS t" + strconv.Itoa(p.aliases)
	if len(columns) == 0 {
		return sql
	}
	return sql + "(" + joinOf(columns, columnName) + ")"
}

func (p *printer) source(source tree.FromItem) string {
	switch s := source.(type) {
	case *tree.TableRef:
		return p.table(s)
	case *tree.Derived:
		return p.aliased("("+p.query(s.Query)+")", s.Columns)
	case *tree.Shared:
		return p.aliased("w"+strconv.Itoa(s.CTE.ID), s.Columns)
	case *tree.IntegerRange:
		return p.aliased(fmt.Sprintf("(SELECT CAST(n AS %s) FROM generate_series(%d, %d, %d) AS series(n))",
			duck.TypeSQL(s.Column.Type), s.First, s.Last, s.Step), []*tree.Attribute{s.Column})
	case *tree.Values:
		return p.aliased(p.values(s.Rows), s.Columns)
	case *tree.Held:
		types := tree.Map(s.Rows.Columns, func(v *schema.Vector) schema.Type { return v.Type })
		return p.aliased(p.engine.Table(types, func(context.Context) (schema.Rows, error) { return schema.RowsOf(s.Rows), nil }), s.Columns)
	case *tree.SetOperation:
		arms := make([]string, len(s.Arms))
		before, most := p.joins, p.joins
		for i, arm := range s.Arms {
			p.joins = before
			arms[i] = "(" + p.query(arm) + ")"
			most = max(most, p.joins)
		}
		p.joins = most
		return p.aliased(p.combine(s, arms), s.Columns)
	}
	join := source.(*tree.Join)
	p.joins++
	left, right := p.source(join.Left), p.source(join.Right)
	if _, nested := join.Right.(*tree.Join); nested {
		right = "(" + right + ")"
	}
	if join.Kind == tree.Inner && len(join.On) == 0 {
		return left + " CROSS JOIN " + right
	}
	return left + " " + string(join.Kind) + " JOIN " + right + " ON " + p.conjunction(join.On)
}

func (p *printer) table(table *tree.TableRef) string {
	if sql, ok := p.scans[table]; ok {
		return sql
	}
	relation, request := table.Relation, table.Request
	types, columns := make([]schema.Type, len(request.Columns)), make([]*tree.Attribute, len(request.Columns))
	for i, place := range request.Columns {
		types[i], columns[i] = table.TypeAt(place), table.ColumnAt(place)
	}
	open := func(ctx context.Context) (schema.Rows, error) { return relation.Open(ctx, request) }
	p.tables, p.scans[table] = append(p.tables, table), p.aliased(p.engine.Table(types, open), columns)
	return p.scans[table]
}

// values prints a list of rows. A long one of constants is handed over as a batch, which spares
// DuckDB from parsing it.
func (p *printer) values(rows [][]*tree.Expr) string {
	varies := func(e *tree.Expr) bool { return e.Form != tree.Constant || e.Type.Kind == schema.Struct }
	if len(rows) <= maxLiteralRows || slices.ContainsFunc(rows, func(row []*tree.Expr) bool { return slices.ContainsFunc(row, varies) }) {
		return "(VALUES " + joinOf(rows, func(row []*tree.Expr) string { return "(" + joinOf(row, p.expr) + ")" }) + ")"
	}
	types := tree.Types(rows[0])
	return p.engine.Table(types, func(context.Context) (schema.Rows, error) {
		batch := schema.NewBatch(types)
		for _, row := range rows {
			batch.Append(tree.ValuesOf(row))
		}
		return schema.RowsOf(batch), nil
	})
}
