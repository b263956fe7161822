package pushdown

import (
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// purpose says which subqueries are worth replacing by their values. Lists of patterns always are.
type purpose struct {
	// scalars says to replace those of one value, for the sake of tables.
	scalars bool
	tables  []*tree.TableRef
	// filters has the sources whose rows the expression can rule out by not being true.
	filters []tree.FromItem
}

// foldClause replaces the subqueries of a clause by their values, and offers what that makes of its conditions.
func (n *narrower) foldClause(c clause) {
	for i := 0; i < len(*c.conditions); i++ {
		condition := (*c.conditions)[i]
		if !condition.Has(tree.HasSubquery) {
			continue
		}
		var why purpose
		for _, in := range c.inputs {
			if in.isFiltered() {
				why.filters = append(why.filters, *in.slot)
				why.tables = append(why.tables, tablesReached(*in.slot, condition, translator.reads)...)
			}
		}
		why.scalars = len(why.tables) > 0
		folded := n.asExists(n.fold(condition, why))
		(*c.conditions)[i] = folded
		if folded != condition && slices.ContainsFunc(why.filters, func(source tree.FromItem) bool { return n.offer(source, folded) }) {
			*c.conditions = slices.Delete(*c.conditions, i, i+1)
			i--
		}
	}
}

// fold returns an expression with the same value, and fewer subqueries.
func (n *narrower) fold(e *tree.Expr, why purpose) *tree.Expr {
	if !e.Has(tree.HasSubquery) {
		return e
	}
	if n.folded[e] == nil {
		if n.folded[e] = n.foldAnew(e, why); n.folded[e] != e {
			n.changed = true
		}
	}
	return n.folded[e]
}

func (n *narrower) foldAnew(e *tree.Expr, why purpose) *tree.Expr {
	switch {
	case e.Form == tree.Subquery:
		return n.foldScalar(e, why)
	case e.Is(pgfunc.Exists), isAnyOfTests(e):
		return n.foldPatterns(e, why)
	case e.Is(pgfunc.CompareAny):
		return n.foldIn(e, why)
	case !e.Is(pgfunc.And) && !e.Is(pgfunc.Or) && !e.Is(pgfunc.IsTrue):
		why.filters = nil
	}
	if test, _, ok := arrayTest(e); ok && test.Compile != nil || e.Is(pgfunc.Ahead) {
		why.scalars = true
	}
	folded := e.Replace(func(part *tree.Expr) *tree.Expr {
		if part == e {
			return nil
		}
		return n.fold(part, why)
	})
	if folded == e {
		return e
	}
	return n.withConstantKey(folded)
}

func (n *narrower) foldScalar(e *tree.Expr, why purpose) *tree.Expr {
	if !why.scalars || isCorrelated(e.Query) || !n.await(why.tables) {
		return e
	}
	rows := n.rowsOf(&tree.Block{Outputs: []*tree.Expr{e}, Names: []string{""}}, maxValues)
	if rows == nil {
		return e
	}
	return &tree.Expr{Form: tree.Constant, Type: e.Type, Lake: e.Lake, Value: rows.Columns[0].Value(0)}
}

// withConstantKey does for a pattern or an array that has become constant what binding does for one that is.
func (n *narrower) withConstantKey(e *tree.Expr) *tree.Expr {
	test, key, isArray := arrayTest(e)
	if single, ok := tree.PatternTest(e); ok {
		test, key = single, single.Key
	} else if !isArray {
		return e
	}
	value, ok := n.value(key)
	keys, _ := value.([]any)
	switch {
	case !ok || test.Compile == nil && len(keys) > maxValues:
		return e
	case value == nil:
		return tree.Null(pgfunc.Bool)
	case !isArray:
		keys = []any{value}
	}
	return n.anyOf(test, keys, e)
}

// anyOf returns otherwise if a pattern is invalid, which is an error only once a row meets it.
func (n *narrower) anyOf(test tree.Test, keys []any, otherwise *tree.Expr) *tree.Expr {
	e, err := test.AnyOf(n.ctx, keys)
	if err != nil {
		return otherwise
	}
	return e
}

func (n *narrower) foldIn(e *tree.Expr, why purpose) *tree.Expr {
	q := e.Args[1].Query
	test := tree.Test{Subject: e.Args[0], Key: q.Outputs[0], Operator: tree.Equal}
	if e.Value != tree.Equal || test.Subject.Traits != tree.HasColumn || !isComparable(test.Key.Type) || isCorrelated(q) {
		return e
	}
	var tables []*tree.TableRef
	for _, source := range why.filters {
		tables = append(tables, tablesFiltered(source, test)...)
	}
	if !isWorthRunning(sizeOfQuery(q), tables) || !n.await(tables) {
		return e
	}
	rows := n.rowsOf(q, maxValues)
	if rows == nil {
		return e
	}
	return n.anyOf(test, valuesIn(rows.Columns[0]), e)
}

// isAnyOfTests recognises how ANY is bound for a row, or for another operator than a comparison: as a
// subquery that gives the result of the test for each row.
func isAnyOfTests(e *tree.Expr) bool {
	if !e.Is(pgfunc.CompareAny) || e.Value != tree.Equal || e.Args[0].Form != tree.Constant || e.Args[0].Value != true {
		return false
	}
	q := e.Args[1].Query
	return keepsRows(q) && q.Limit == nil && q.Offset == nil && len(q.Order) == 0
}

// asExists restates such an ANY for a clause, to which NULL is as good as false. Its test can then be a link.
func (n *narrower) asExists(condition *tree.Expr) *tree.Expr {
	if !isAnyOfTests(condition) {
		return condition
	}
	subquery, q := *condition.Args[1], *condition.Args[1].Query
	subquery.Query, q.Where, q.Outputs, q.Names, n.changed = &q, tree.Conjuncts(q.Outputs[0]), nil, nil, true
	return tree.Condition(pgfunc.Exists, &subquery)
}

// foldPatterns replaces an EXISTS or ANY that asks no more than whether a text matches any pattern of a list.
func (n *narrower) foldPatterns(e *tree.Expr, why purpose) *tree.Expr {
	q := e.Args[len(e.Args)-1].Query
	tests := patternTestsOf(q, e.Is(pgfunc.Exists))
	if len(tests) == 0 {
		return e
	}
	var tables []*tree.TableRef
	for _, source := range why.filters {
		for _, test := range tests {
			tables = append(tables, tablesFiltered(source, test)...)
		}
	}
	if !n.await(tables) {
		return e
	}
	held := n.hold(q, &q.From, maxPatterns)
	if held == nil || len(q.Where) > 1 {
		return e
	}
	var parts []*tree.Expr
	for _, test := range tests {
		keys := n.valuesOf(held, test.Key)
		if keys == nil {
			return e
		}
		if parts = append(parts, n.anyOf(test, keys[0], nil)); slices.Contains(parts, nil) {
			return e
		}
	}
	if e.Is(pgfunc.Exists) {
		return tree.Condition(pgfunc.IsTrue, tree.Either(parts))
	}
	return tree.Either(parts)
}

// patternTestsOf returns the alternatives of the one condition by which a subquery depends on the row
// outside, if each matches that row against a pattern from inside.
func patternTestsOf(q *tree.Block, exists bool) []tree.Test {
	if q.Grouped || q.Limit != nil || q.Offset != nil || q.OutputsHave(tree.HasSet) {
		return nil
	}
	conditions := q.Outputs
	if exists {
		conditions = slices.DeleteFunc(slices.Clone(q.Where), func(e *tree.Expr) bool { return isOnlyAbout(q.From, e) })
	}
	if len(conditions) != 1 || isCorrelated(&tree.Block{From: q.From}) {
		return nil
	}
	tests := testsOf(conditions[0], q.From)
	if slices.ContainsFunc(tests, func(t tree.Test) bool { return t.Compile == nil || t.Key.Has(tree.HasSet) }) {
		return nil
	}
	return tests
}

// isComparable reports whether schema.Compare orders a type as the query does.
func isComparable(t schema.Type) bool {
	return t.Kind > schema.Void && t.Kind < schema.Interval && t.Kind != schema.JSON
}
