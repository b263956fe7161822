// Package emit prints a bound query as DuckDB SQL. Every name in it is generated, every operand is
// enclosed, and a client's text appears only inside literals.
package emit

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsearch/pgsearch/internal/sql/duck"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

type printer struct {
	ctx    context.Context
	engine *duck.Program
	tables []*tree.TableRef
	// printed and scans keep the text of what is shared, which DuckDB must see spelled alike.
	printed map[*tree.Expr]spelling
	scans   map[*tree.TableRef]string
	// bytes counts all text made so far. Past maxBytes, nothing more is.
	bytes   int
	aliases int
	// joins counts towards maxJoins. Of a set operation only the arm with the most does.
	joins int
	// repeats counts towards maxRepeats, within the expression that is being printed.
	repeats int
	// multiplied counts towards maxMultipliedBytes.
	multiplied int
}

type spelling struct {
	sql     string
	repeats int
}

// Query prints a query that pushdown has worked on, and lists the tables that it reads.
func Query(ctx context.Context, q *tree.Block) (*duck.Program, []*tree.TableRef, error) {
	p := &printer{ctx: ctx, engine: duck.NewProgram(), printed: make(map[*tree.Expr]spelling), scans: make(map[*tree.TableRef]string)}
	p.engine.SQL = p.query(q)
	if p.bytes > maxBytes || p.repeats > maxRepeats || p.multiplied > maxMultipliedBytes {
		return nil, nil, errTooLarge
	}
	if p.joins > maxJoins {
		return nil, nil, errTooManyJoins
	}
	return p.engine, p.tables, nil
}

func (p *printer) query(q *tree.Block) string {
	q = p.byValue(q)
	var sql strings.Builder
	p.with(&sql, q.With)
	sql.WriteString("SELECT ")
	if q.Distinct {
		sql.WriteString("DISTINCT ")
	}
	if q.DistinctOn != nil {
		sql.WriteString("DISTINCT ON (" + joinOf(q.DistinctOn, func(place int) string { return p.output(q, place) }) + ") ")
	}
	if len(q.Names) == 0 {
		sql.WriteString("NULL")
	}
	for i, output := range q.Result() {
		if i > 0 {
			sql.WriteString(", ")
		}
		sql.WriteString(p.expr(output) + " AS o" + strconv.Itoa(i))
	}
	if q.From != nil {
		sql.WriteString(" FROM " + p.source(q.From))
	}
	if len(q.Where) > 0 {
		sql.WriteString(" WHERE " + p.conjunction(q.Where))
	}
	p.groupBy(&sql, q)
	p.orderAndLimit(&sql, q)
	if q.Barrier {
		p.barrier(&sql, q)
	}
	p.bytes += sql.Len()
	return sql.String()
}

// barrier ends a query with a LIMIT, below which DuckDB moves no condition. None is needed if a scan drops all hidden rows.
func (p *printer) barrier(sql *strings.Builder, q *tree.Block) {
	_, isScan := q.From.(*tree.TableRef)
	filters := len(q.Where) > 0 || !isScan
	if filters && q.Offset == nil && (q.Limit == nil || q.WithTies) {
		sql.WriteString(" LIMIT " + strconv.FormatInt(maxRowCount, 10))
	}
	computes := func(e *tree.Expr) bool { return e.Form != tree.Reference && e.Form != tree.Constant }
	p.engine.Conceals = p.engine.Conceals || filters || slices.ContainsFunc(q.Outputs, computes) || slices.ContainsFunc(q.GroupBy, computes)
}

func joinOf[T any](items []T, spell func(T) string) string {
	return strings.Join(tree.Map(items, spell), ", ")
}

func (p *printer) conjunction(conditions []*tree.Expr) string {
	if len(conditions) == 0 {
		return "true"
	}
	return strings.Join(tree.Map(conditions, p.expr), " AND ")
}

func (p *printer) with(sql *strings.Builder, ctes []*tree.CTE) {
	separator := "WITH "
	if slices.ContainsFunc(ctes, func(cte *tree.CTE) bool { return cte.Recursion != nil }) {
		separator = "WITH RECURSIVE "
	}
	for _, cte := range ctes {
		switch {
		case cte.Used == nil:
			continue
		case cte.Recursion == nil:
			fmt.Fprintf(sql, "%sw%d AS MATERIALIZED (%s) ", separator, cte.ID, p.query(cte.Query))
		case cte.All:
			fmt.Fprintf(sql, "%sw%d AS ((%s) UNION ALL (%s)) ", separator, cte.ID, p.query(cte.Query), p.query(cte.Recursion))
		default:
			fmt.Fprintf(sql, "%sw%d AS (%s) ", separator, cte.ID, p.recursiveUnion(cte))
		}
		separator = ", "
	}
}

func (p *printer) groupBy(sql *strings.Builder, q *tree.Block) {
	switch {
	case q.Sets != nil:
		sql.WriteString(" GROUP BY GROUPING SETS (" + joinOf(q.Sets, func(set []int) string {
			return "(" + joinOf(set, func(place int) string { return p.expr(q.GroupBy[place]) }) + ")"
		}) + ")")
	case len(q.GroupBy) > 0:
		sql.WriteString(" GROUP BY " + joinOf(q.GroupBy, p.expr))
	case q.Grouped && !q.OutputsHave(tree.HasAggregate):
		sql.WriteString(" GROUP BY ()")
	}
}

// output refers to an output from a clause that can name the result's columns.
func (p *printer) output(q *tree.Block, place int) string {
	if place < len(q.Names) {
		return "o" + strconv.Itoa(place)
	}
	return p.expr(q.Outputs[place])
}

func (p *printer) orderAndLimit(sql *strings.Builder, q *tree.Block) {
	order := joinOf(q.Order, func(key tree.SortKey) string {
		if e := q.Outputs[key.Output]; q.WithTies || tree.Sortable(e) != e {
			return p.expr(tree.Sortable(e)) + direction(key)
		}
		return p.output(q, key.Output) + direction(key)
	})
	if q.WithTies {
		offset := "0"
		if q.Offset != nil {
			offset = p.expr(q.Offset)
		}
		fmt.Fprintf(sql, " QUALIFY rank() OVER (ORDER BY %s) - %s <= %s", order, offset, p.expr(q.Limit))
	}
	if order != "" {
		sql.WriteString(" ORDER BY " + order)
	}
	if q.Limit != nil && !q.WithTies {
		sql.WriteString(" LIMIT " + p.rowCount(q.Limit))
	}
	if q.Offset != nil {
		sql.WriteString(" OFFSET " + p.rowCount(q.Offset))
	}
}

func (p *printer) rowCount(e *tree.Expr) string {
	if count, ok := e.Value.(int64); ok && e.Form == tree.Constant {
		return strconv.FormatInt(min(count, maxRowCount), 10)
	}
	return p.expr(e)
}
