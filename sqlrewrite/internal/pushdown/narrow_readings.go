package pushdown

import (
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/match"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// alternativesOf splits a condition into the parts that OR joins.
func alternativesOf(condition *tree.Expr) []*tree.Expr {
	if condition.Is(pgfunc.Or) {
		return condition.Args
	}
	return []*tree.Expr{condition}
}

// testsOf returns tests of which one holds wherever a condition does. Their keys are computed from a source
// alone, and their subjects without it. It returns nil if there are no such tests.
func testsOf(condition *tree.Expr, source tree.FromItem) (tests []tree.Test) {
	if condition.Traits != tree.HasColumn {
		return nil
	}
	for _, alternative := range alternativesOf(condition) {
		readings := readingsOf(alternative)
		i := slices.IndexFunc(readings, func(t tree.Test) bool {
			keyed, tested := columnsIn(t.Key), columnsIn(t.Subject)
			return len(keyed) > 0 && hasAll(source, keyed) && len(tested) > 0 && !hasAny(source, tested)
		})
		if i < 0 {
			return nil
		}
		tests = append(tests, readings[i])
	}
	return tests
}

// readingsOf returns the ways to read an expression as a test. For an array, the key is the set of its items.
func readingsOf(e *tree.Expr) []tree.Test {
	if test, array, ok := arrayTest(e); ok {
		test.Key = unnest(array)
		return []tree.Test{test}
	} else if test, ok := tree.PatternTest(e); ok {
		return []tree.Test{test}
	} else if e.Means(pgfunc.StartsWith) {
		return []tree.Test{likeTest(e, "")}
	}
	if !e.Is(pgfunc.Compare) || !isComparable(e.Args[0].Type) {
		return nil
	}
	operator := e.Value.(tree.Comparison)
	both := []tree.Test{{Subject: e.Args[0], Key: e.Args[1], Operator: operator}, {Subject: e.Args[1], Key: e.Args[0], Operator: operator.Swapped()}}
	for _, t := range both {
		if place, ok := t.Key.Value.(int64); ok && t.Key.Form == tree.Constant && t.Subject.Means(pgfunc.Locates) {
			if before, ok := positionAsLike(t.Operator, place); ok {
				return []tree.Test{likeTest(t.Subject, before)}
			}
		}
	}
	if operator == tree.NotEqual {
		return nil
	}
	return both
}

// likeTest is for a call that looks for its second argument in its first, after a wildcard or nothing.
func likeTest(call *tree.Expr, before string) tree.Test {
	return tree.Test{Subject: call.Args[0], Key: call.Args[1], Name: "text after " + before, Compile: func(text string) (*match.Pattern, error) {
		return match.Like(before+match.EscapeLike(text)+"%", `\`, false)
	}}
}

// arrayTest recognises ANY of an array, for equality or for a pattern. The test's key only gives a type.
func arrayTest(e *tree.Expr) (test tree.Test, array *tree.Expr, ok bool) {
	if !e.Is(pgfunc.Member) {
		return test, nil, false
	}
	subject, array := e.Args[0], e.Args[1]
	if subject.Form == tree.Constant && subject.Value == true && array.Is(pgfunc.Map) {
		test, ok = tree.PatternTest(array.Args[1])
		return test, array.Args[0], ok && test.Key.Is(pgfunc.Element)
	}
	return tree.Test{Subject: subject, Key: tree.Null(array.Type.Element()), Operator: tree.Equal}, array, isComparable(subject.Type)
}

func unnest(array *tree.Expr) *tree.Expr {
	return tree.Construct(pgfunc.Unnest, array.Type.Element(), array)
}

func compare(operator tree.Comparison, left, right *tree.Expr) *tree.Expr {
	e := tree.Condition(pgfunc.Compare, left, right)
	e.Value = operator
	return e
}
