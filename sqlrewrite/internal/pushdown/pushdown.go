// Package pushdown moves filters, limits and the choice of columns from a query into its scans.
// Nothing that it does changes an answer.
package pushdown

import (
	"slices"

	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

type pusher struct {
	// evaluate computes an expression that has no traits.
	evaluate func(*tree.Expr) (any, error)
	done     map[*tree.Block]bool
	// offered has the conditions for each table that is not Scannable, in order of their first.
	offered []*offers
	// inspect, if set, gets what would be offered to each table, and nothing changes.
	inspect func(*tree.TableRef, *tree.Expr)
	// These count towards maxWork and maxEvaluations.
	work, evaluations int
}

// value returns the value of an expression that is the same for every row. One that fails is left
// to fail when a row reaches it.
func (p *pusher) value(e *tree.Expr) (value any, ok bool) {
	if e.Form == tree.Constant {
		return e.Value, true
	}
	if e.Traits != 0 || p.evaluations == maxEvaluations {
		return nil, false
	}
	p.evaluations++
	value, err := p.evaluate(e)
	return value, err == nil
}

// Apply fills in the request of each table, marks the columns that are used, and takes from the
// query the conditions that scans apply exactly.
func Apply(q *tree.Block, evaluate func(*tree.Expr) (any, error)) {
	p := pusher{evaluate: evaluate, done: make(map[*tree.Block]bool)}
	p.query(q, nil)
	p.findKeys()
	flatten(q)
}

// flatten lets a query that only picks columns through views or guards be Direct.
func flatten(q *tree.Block) {
	table, restate := tableUnder(q.From)
	if table == nil || !keepsRows(q) {
		return
	}
	if outputs := tree.Map(q.Outputs, restate); !slices.ContainsFunc(outputs, func(e *tree.Expr) bool { return e.Form != tree.Reference }) {
		q.From, q.Outputs = table, outputs
	}
}

// query works from the outside in. Of the result only the wanted columns are needed; nil means all.
func (p *pusher) query(q *tree.Block, wanted []bool) {
	q.Where = p.offerAll(q.From, q.Where)
	dropUnwanted(q, wanted)
	p.use(q.Outputs...)
	p.use(q.GroupBy...)
	p.use(q.Where...)
	p.use(q.Limit, q.Offset)
	p.source(q.From)
	for _, cte := range slices.Backward(q.With) {
		switch {
		case cte.Used == nil:
		case cte.Recursion != nil:
			p.query(cte.Recursion, nil)
			p.query(cte.Query, nil)
		default:
			p.query(cte.Query, cte.Used)
		}
	}
	pushLimit(q)
	pushSummary(q)
	pushTally(q)
}

// dropUnwanted makes NULL of the outputs that nothing reads and that decide no row.
// One such as that of (SELECT setseed(0.5)) is there for its effect, and is still computed.
func dropUnwanted(q *tree.Block, wanted []bool) {
	if q.Distinct {
		return
	}
	var effects []*tree.Expr
	for i, needed := range wanted {
		sorts := slices.ContainsFunc(q.Order, func(key tree.SortKey) bool { return key.Output == i })
		if !needed && !sorts && !slices.Contains(q.DistinctOn, i) && !q.Outputs[i].Has(tree.HasSet) {
			if e := q.Outputs[i]; q.From == nil && len(q.Where) == 0 && e.Has(tree.Volatile) && !e.Has(tree.HasAggregate|tree.HasWindow) {
				effects = append(effects, tree.Construct(pgfunc.Perform, pgfunc.Bool, e))
			}
			q.Outputs[i] = tree.Null(q.Outputs[i].Type)
		}
	}
	q.Where = append(q.Where, effects...)
}

// use marks the columns that expressions read, and works on their subqueries.
func (p *pusher) use(list ...*tree.Expr) {
	for _, e := range list {
		switch {
		case e == nil || !e.Has(tree.HasColumn|tree.HasSubquery):
		case e.Form == tree.Reference:
			e.Column.Used = true
		case e.Is(pgfunc.Exists):
			q := e.Args[0].Query
			p.subquery(q, make([]bool, len(q.Names)))
			if q.Limit == nil && q.Offset == nil {
				limitRows(q, 1, nil)
			}
		case e.Form == tree.Subquery:
			p.subquery(e.Query, nil)
		default:
			p.use(e.Args...)
		}
	}
}

// subquery works on a query once, though expressions may share it.
func (p *pusher) subquery(q *tree.Block, wanted []bool) {
	if p.done[q] {
		return
	}
	p.done[q] = true
	p.query(q, wanted)
}

func used(columns []*tree.Attribute) []bool {
	return tree.Map(columns, func(column *tree.Attribute) bool { return column.Used })
}

func (p *pusher) source(source tree.FromItem) {
	switch s := source.(type) {
	case *tree.TableRef:
		for _, column := range s.Columns {
			if column.Used {
				place, _ := s.Place(column)
				s.Request.Columns = append(s.Request.Columns, place)
			}
		}
	case *tree.Derived:
		p.query(s.Query, used(s.Columns))
	case *tree.Join:
		p.offerJoinConditions(s)
		p.use(s.On...)
		p.source(s.Right) // first, since it may read columns of the left
		p.source(s.Left)
	case *tree.SetOperation:
		var wanted []bool
		if s.Appends {
			wanted = used(s.Columns)
		}
		for _, arm := range s.Arms {
			p.query(arm, wanted)
		}
	case *tree.Values:
		for _, row := range s.Rows {
			p.use(row...)
		}
	case *tree.Shared:
		if s.CTE.Used == nil {
			s.CTE.Used = make([]bool, len(s.Columns))
		}
		for i, column := range s.Columns {
			s.CTE.Used[i] = s.CTE.Used[i] || column.Used
		}
	}
}

// Direct reports whether one scan gives exactly the query's result. If so, it puts the request's
// columns in the result's order.
func Direct(q *tree.Block) bool {
	table, ok := q.From.(*tree.TableRef)
	if !ok || !table.Relation.Scannable || !keepsRows(q) || len(q.Order) > 0 || q.Offset != nil ||
		len(q.Outputs) != len(table.Request.Columns) || q.Limit != nil && q.Limit.Value != table.Request.Limit {
		return false
	}
	places := make([]int, len(q.Outputs))
	for i, output := range q.Outputs {
		if output.Form != tree.Reference || output.Type.Kind != output.Column.Type.Kind {
			return false
		}
		places[i], _ = table.Place(output.Column)
	}
	table.Request.Columns = places
	return true
}
