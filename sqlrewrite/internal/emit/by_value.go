package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// Equal values of jsonb and numeric may be spelled differently. Wherever DuckDB would merge rows, it is made to
// group by the canonical spelling, and to show the first one that it met. That is done here and not in
// package bind, so that pushdown still sees a plain DISTINCT or UNION.

// firstOwnID is above the IDs of the columns that package bind makes.
const firstOwnID = 1 << 30

func isSpelledFreely(e *tree.Expr) bool {
	return e.Form != tree.Constant && pgfunc.SpelledFreely(e.Type)
}

func (p *printer) newColumn(t schema.Type) *tree.Attribute {
	p.aliases++
	return &tree.Attribute{ID: firstOwnID + p.aliases, Column: schema.Column{Type: t}}
}

// byValue returns a query that merges rows by value. It leaves q as it is, which may be printed again.
func (p *printer) byValue(q *tree.Block) *tree.Block {
	needsKey := func(place int) bool { return isSpelledFreely(q.Outputs[place]) }
	switch {
	case q.Distinct && slices.ContainsFunc(q.Outputs, isSpelledFreely):
		q = p.overOutputs(q)
		q.Distinct, q.Grouped, q.GroupBy = false, true, q.Outputs
	case slices.ContainsFunc(q.DistinctOn, needsKey):
		q = p.overOutputs(q)
		for i, place := range q.DistinctOn {
			q.DistinctOn[i], q.Outputs = len(q.Outputs), append(q.Outputs, tree.Canonical(q.Outputs[place]))
		}
	case slices.ContainsFunc(q.Order, func(key tree.SortKey) bool { return needsKey(key.Output) && q.Outputs[key.Output].Has(tree.Volatile) }):
		q = p.overOutputs(q)
	}
	if slices.ContainsFunc(q.GroupBy, isSpelledFreely) {
		return groupedByValue(*q, tree.Boolean(true))
	}
	return q
}

// overOutputs moves the computing of outputs into a subquery, so that each can be named twice.
func (p *printer) overOutputs(q *tree.Block) *tree.Block {
	inner := &tree.Block{From: q.From, Where: q.Where, Outputs: q.Outputs, Names: make([]string, len(q.Outputs)), Barrier: q.Barrier}
	columns := tree.Map(tree.Types(q.Outputs), p.newColumn)
	outer := *q
	outer.From, outer.Where, outer.DistinctOn = &tree.Derived{Query: inner, Columns: columns}, nil, slices.Clone(q.DistinctOn)
	outer.Outputs = tree.Map(columns, (*tree.Attribute).Reference)
	return &outer
}

// groupedByValue shows the keys of a row that has the least rank.
func groupedByValue(q tree.Block, rank *tree.Expr) *tree.Block {
	keys := q.GroupBy
	q.GroupBy = tree.Map(keys, tree.Canonical)
	q.Outputs = tree.Map(q.Outputs, func(e *tree.Expr) *tree.Expr {
		if e.Is(pgfunc.Grouping) {
			grouping := *e
			grouping.Args = tree.Map(e.Args, func(arg *tree.Expr) *tree.Expr { return q.GroupBy[slices.IndexFunc(keys, arg.Equal)] })
			return &grouping
		} else if place := slices.IndexFunc(keys, e.Equal); place >= 0 {
			return firstSpelling(keys[place], q.GroupBy[place], rank)
		}
		return e
	})
	return &q
}

// firstSpelling gives a group's key as its first row has it. Only an odd spelling is kept in the
// aggregate, which unlike the keys must stay in memory. A grouping set that lacks the key gives NULL.
func firstSpelling(e, canonical, rank *tree.Expr) *tree.Expr {
	if !isSpelledFreely(e) {
		return canonical
	}
	odd := tree.Construct(pgfunc.Case, e.Type, tree.Condition(pgfunc.Not, tree.Condition(pgfunc.NotDistinct, e, canonical)), e)
	first := tree.New(tree.Expr{Form: tree.Aggregated, Function: pgfunc.FirstBy, Type: e.Type, Args: []*tree.Expr{odd, rank}, Clauses: &tree.Clauses{Arguments: 2}})
	return tree.Construct(pgfunc.Case, e.Type, tree.Condition(pgfunc.IsNull, canonical), canonical, tree.Construct(pgfunc.Coalesce, e.Type, first, canonical))
}

// combine prints a set operation on the text of its arms.
func (p *printer) combine(s *tree.SetOperation, arms []string) string {
	columns := tree.Map(s.Columns, (*tree.Attribute).Reference)
	if s.Appends || !slices.ContainsFunc(columns, isSpelledFreely) {
		operator := " " + s.Operator + " "
		if s.All {
			operator += "ALL "
		}
		return "(" + strings.Join(arms, operator) + ")"
	}

	// All rows are grouped together, each with the number of its arm. With ALL, a value's
	// first occurrences in each arm make one group, its second ones another, and so on.
	numbered := make([]string, len(arms))
	for i, arm := range arms {
		number := i
		if s.Operator == "EXCEPT" { // all that is taken away counts as one arm
			number = min(i, 1)
		}
		numbered[i] = fmt.Sprintf("SELECT *, %d FROM %s", number, arm)
	}
	armNumber := p.newColumn(pgfunc.Int4)
	grouped := groupedByValue(tree.Block{GroupBy: columns, Outputs: columns}, armNumber.Reference())
	keys, arm := joinOf(grouped.GroupBy, p.expr), columnName(armNumber)
	rows := p.aliased("("+strings.Join(numbered, " UNION ALL ")+")", append(slices.Clip(s.Columns), armNumber))
	if s.All {
		rows = fmt.Sprintf("(SELECT *, row_number() OVER (PARTITION BY %s, %s) AS occurrence FROM %s)", arm, keys, rows)
		keys += ", occurrence"
	}
	having := map[string]string{"INTERSECT": fmt.Sprintf(" HAVING count(DISTINCT %s) = %d", arm, len(arms)), "EXCEPT": " HAVING max(" + arm + ") = 0"}
	return fmt.Sprintf("(SELECT %s FROM %s GROUP BY %s%s)", joinOf(grouped.Outputs, p.expr), rows, keys, having[s.Operator])
}

// recursiveUnion prints the arms of a recursive query that drops the rows that it has had.
func (p *printer) recursiveUnion(cte *tree.CTE) string {
	start, step := "("+p.query(cte.Query)+")", "("+p.query(cte.Recursion)+")"
	if types := tree.Types(cte.Query.Result()); slices.ContainsFunc(types, pgfunc.SpelledFreely) {
		columns := tree.Map(types, p.newColumn)
		start = p.combine(&tree.SetOperation{Operator: "UNION", Columns: columns}, []string{start})
		step = p.combine(&tree.SetOperation{Operator: "EXCEPT", Columns: columns}, []string{step, fmt.Sprintf("(FROM recurring.w%d)", cte.ID)})
	}
	return start + " UNION " + step
}
