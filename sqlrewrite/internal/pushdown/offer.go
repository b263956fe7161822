package pushdown

import (
	"slices"

	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// offerAll returns the conditions that must still be checked.
func (p *pusher) offerAll(source tree.FromItem, conditions []*tree.Expr) []*tree.Expr {
	return slices.DeleteFunc(conditions, func(condition *tree.Expr) bool { return p.offer(source, condition) })
}

// offer says that the rows of a source for which a condition is not true are not wanted. It
// reports whether none of them will come.
func (p *pusher) offer(source tree.FromItem, condition *tree.Expr) (exact bool) {
	p.work += condition.Size + 1
	if p.work > maxWork {
		return false
	}
	switch s := source.(type) {
	case *tree.TableRef:
		if p.inspect != nil {
			p.inspect(s, condition)
			return false
		}
		t := translation{filter: hint(s, condition)}
		if s.Relation.Scannable {
			t = translator{s, p.value}.condition(condition, false)
		} else {
			p.note(s, condition)
		}
		s.Request.Filter = allOf(s.Request.Filter, t.filter)
		return t.exact
	case *tree.Derived:
		return p.offerToQuery(s.Query, s.Columns, condition)
	case *tree.Shared:
		return s.CTE.Readers == 1 && s.CTE.Recursion == nil && p.offerToQuery(s.CTE.Query, s.Columns, condition)
	case *tree.SetOperation:
		arms := s.Arms
		if s.Operator != "UNION" && slices.ContainsFunc(s.Columns, func(c *tree.Attribute) bool { return pgfunc.SpelledFreely(c.Type) }) {
			arms = arms[:1] // the condition may drop 2.0 from another arm, and keep the 2 that equals it
		}
		exact = true
		for _, arm := range arms {
			exact = p.offerToQuery(arm, s.Columns, condition) && exact
		}
		return exact
	case *tree.Join:
		if p.inspect != nil {
			return p.offer(s.Left, condition) || p.offer(s.Right, condition)
		}
		reduceOuterJoin(s, condition)
		// A side that the join fills with NULLs would have more of them for fewer rows.
		if s.Kind == tree.Inner || s.Kind == tree.Left {
			exact = p.offer(s.Left, condition)
		}
		if !exact && (s.Kind == tree.Inner || s.Kind == tree.Right) {
			exact = p.offer(s.Right, condition)
		}
	}
	return exact
}

// offerToQuery restates a condition on a query's result in terms of its FROM. Parts that come to
// hold an aggregate, a set-returning or a volatile call stay behind, as no scan can apply them.
func (p *pusher) offerToQuery(q *tree.Block, columns []*tree.Attribute, condition *tree.Expr) bool {
	if q.Limit != nil || q.Offset != nil || q.DistinctOn != nil || q.OutputsHave(tree.HasWindow) ||
		q.Grouped && (len(q.GroupBy) == 0 || q.Sets != nil) {
		return false
	}
	restated := inTermsOf(q, columns, condition)
	return restated.Size-condition.Size <= maxGrowth && p.offer(q.From, restated)
}

// inTermsOf restates an expression on the columns of a query's result in terms of its FROM.
func inTermsOf(q *tree.Block, columns []*tree.Attribute, outer *tree.Expr) *tree.Expr {
	return outer.Replace(func(e *tree.Expr) *tree.Expr {
		place := slices.Index(columns, e.Column)
		if place < 0 {
			return nil
		}
		output := *q.Outputs[place]
		if output.Type.Kind != e.Type.Kind { // jsonb read as text
			output.Type, output.Lake = e.Type, nil
		}
		return &output
	})
}

// offerJoinConditions filters the sides whose rows count only if they find a partner.
func (p *pusher) offerJoinConditions(join *tree.Join) {
	if join.Kind == tree.Inner || join.Kind == tree.Right {
		join.On = p.offerAll(join.Left, join.On)
	}
	if join.Kind == tree.Inner || join.Kind == tree.Left {
		join.On = p.offerAll(join.Right, join.On)
	}
}

// reduceOuterJoin stops a join from adding rows of NULLs that a condition above it would drop.
func reduceOuterJoin(join *tree.Join, condition *tree.Expr) {
	keepsLeft := (join.Kind == tree.Left || join.Kind == tree.Full) && !rejectsNulls(condition, tree.ColumnsOf(join.Right))
	keepsRight := (join.Kind == tree.Right || join.Kind == tree.Full) && !rejectsNulls(condition, tree.ColumnsOf(join.Left))
	switch {
	case keepsLeft && keepsRight:
	case keepsLeft:
		join.Kind = tree.Left
	case keepsRight:
		join.Kind = tree.Right
	default:
		join.Kind = tree.Inner
	}
}

// rejectsNulls reports whether a condition cannot be true while the columns are all NULL.
func rejectsNulls(condition *tree.Expr, columns []*tree.Attribute) bool {
	rejects := func(e *tree.Expr) bool { return rejectsNulls(e, columns) }
	switch {
	case condition.Is(pgfunc.And), condition.Is(pgfunc.IsTrue):
		return slices.ContainsFunc(condition.Args, rejects)
	case condition.Is(pgfunc.Or):
		return !slices.ContainsFunc(condition.Args, func(e *tree.Expr) bool { return !rejects(e) })
	case condition.Is(pgfunc.Not) && condition.Args[0].Is(pgfunc.IsNull):
		return becomesNull(condition.Args[0].Args[0], columns)
	}
	return becomesNull(condition, columns)
}

func becomesNull(e *tree.Expr, columns []*tree.Attribute) bool {
	switch {
	case e.Form == tree.Reference:
		return slices.Contains(columns, e.Column)
	case e.Is(pgfunc.In), e.Form == tree.Matches:
		return becomesNull(e.Args[0], columns)
	case e.Form == tree.Computed && !e.Function.SeesNulls:
		return slices.ContainsFunc(e.Args, func(arg *tree.Expr) bool { return becomesNull(arg, columns) })
	}
	return false
}
