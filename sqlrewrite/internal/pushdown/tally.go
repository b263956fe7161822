package pushdown

import (
	"math"
	"math/big"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// pushTally lets the scan merge like rows, if a query of one table only groups and counts them. The query
// still computes its keys and conditions, from the few rows that are left. Its filters must be pushed already.
func pushTally(q *tree.Block) {
	if !q.Grouped && !q.Distinct {
		return
	}
	table, restate := tableUnder(q.From)
	if table == nil || table.Request.Limit > 0 || table.Request.Summary != nil || len(table.Request.Columns) == 0 {
		return
	}
	if q.Sets != nil && q.From != table {
		return // two columns of a subquery may be one of the table, which grouping sets could not tell apart
	}
	where, keys, outputs := tree.Map(q.Where, restate), tree.Map(q.GroupBy, restate), tree.Map(q.Outputs, restate)
	all := slices.Concat(where, keys, outputs)
	if tree.Contains(all, seesEachRow) {
		return
	}
	grains := grainsOf(table, all)
	for _, place := range table.Request.Columns {
		if _, has := grains[place]; !has && !repeats(table, place) {
			return
		}
	}
	if tree.Contains(outputs, isCount) {
		table.Request.Columns = append(table.Request.Columns, scan.CountColumn)
	}
	for i, output := range q.Outputs {
		if key := slices.Index(q.GroupBy, output); key >= 0 {
			outputs[i] = keys[key]
		} else if isCount(output) {
			outputs[i] = weighted(table, outputs[i])
		}
	}
	q.From, q.Where, q.GroupBy, q.Outputs, table.Request.Tally = table, where, keys, outputs, &scan.Tally{Grids: grains}
}

func isCount(e *tree.Expr) bool {
	return e.Form == tree.Aggregated && e.Function.Name == "count" && !e.Clauses.Distinct
}

// seesEachRow reports whether an expression could tell that like rows were merged.
func seesEachRow(e *tree.Expr) bool {
	if e.Form == tree.Aggregated && !isCount(e) && !e.Clauses.Distinct && !e.Means(pgfunc.Extreme) {
		return true
	}
	return e.Form == tree.OuterAggregate || e.Has(tree.Volatile|tree.HasSubquery|tree.HasWindow|tree.HasSet)
}

// repeats reports whether a column has a type whose values the scan can merge.
func repeats(table *tree.TableRef, place int) bool {
	switch table.TypeAt(place).Kind {
	case schema.String, schema.Bool, schema.Int8, schema.Int16, schema.Int32, schema.Int64, schema.Date:
		return place != scan.RowColumn
	}
	return false
}

// weighted turns a count of rows into the sum of what they stand for.
func weighted(table *tree.TableRef, count *tree.Expr) *tree.Expr {
	sum := sumOfCounts(table)
	conditions := tree.Map(count.Clauses.Filter, func(place int) *tree.Expr { return count.Args[place] })
	for _, counted := range count.Args[:count.Clauses.Arguments] {
		conditions = append(conditions, tree.Condition(pgfunc.Not, tree.Condition(pgfunc.IsNull, counted)))
	}
	if len(conditions) > 0 {
		sum.Args, sum.Clauses.Filter = append(sum.Args, tree.Condition(pgfunc.And, conditions...)), []int{1}
	}
	return tree.Construct(pgfunc.Coalesce, pgfunc.Int8, tree.New(*sum), &tree.Expr{Form: tree.Constant, Type: pgfunc.Int8, Value: int64(0)})
}

// grainsOf finds the timestamps that the expressions read only through functions with a grain.
func grainsOf(table *tree.TableRef, list []*tree.Expr) map[int]scan.Grid {
	grains, exact := make(map[int]pgfunc.Grain), make(map[int]bool)
	var visit func(e *tree.Expr)
	visit = func(e *tree.Expr) {
		if place, ok := table.Place(columnOf(e)); ok {
			exact[place] = true
		}
		grain, args := grainOf(e)
		for i, arg := range args {
			if place, ok := table.Place(columnOf(arg)); ok && i == grain.Of-1 {
				grains[place] = finest(grain, grains[place])
			} else {
				visit(arg)
			}
		}
	}
	for _, e := range list {
		visit(e)
	}
	found := make(map[int]scan.Grid)
	for place, grain := range grains {
		if !exact[place] {
			found[place] = scan.Grid{Start: grain.First(), End: pgfunc.GrainsEnd, Width: grain.Width}
		}
	}
	return found
}

// columnOf returns a column that no table has for an expression that is none.
func columnOf(e *tree.Expr) *tree.Attribute {
	if e.Form == tree.Reference {
		return e.Column
	}
	return &tree.Attribute{ID: math.MinInt32}
}

// grainOf returns an expression's grain, if any, and the arguments that it speaks of.
func grainOf(e *tree.Expr) (pgfunc.Grain, []*tree.Expr) {
	if e.Form != tree.Computed {
		return pgfunc.Grain{}, e.Args
	} else if !e.Means(pgfunc.FloorsQuotient) || !e.Args[0].Means(pgfunc.EpochSeconds) || e.Args[1].Form != tree.Constant {
		return e.Function.Grain, e.Args
	}
	seconds, _ := pgfunc.Hold(pgfunc.Numeric, e.Args[1].Value) // it is no Varying
	if seconds, ok := seconds.(decimal.Decimal); ok {
		if width := seconds.Shift(6); width.IsInteger() && width.IsPositive() && width.LessThan(decimal.NewFromInt(pgfunc.GrainsEnd)) {
			return pgfunc.Grain{Of: 2, Width: width.IntPart()}, e.Args[0].Args
		}
	}
	return pgfunc.Grain{}, e.Args
}

// finest returns a grain whose cells lie within those of both. The second may be empty.
func finest(a, b pgfunc.Grain) pgfunc.Grain {
	if b.Of == 0 {
		return a
	}
	width := big.NewInt(a.Width)
	width.GCD(nil, nil, width, big.NewInt(b.Width))
	a.Width = width.GCD(nil, nil, width, big.NewInt(a.First()-b.First())).Int64()
	return a
}
