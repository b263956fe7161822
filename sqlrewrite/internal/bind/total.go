package bind

import (
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// fromTotals binds a sum, an average or a variance of numbers as several aggregates with the clauses of
// call. Each is completed by place.
func (b *binder) fromTotals(call *tree.Expr, location int32, place func(call tree.Expr) *tree.Expr) *tree.Expr {
	if call.Form == tree.Aggregated {
		call.Clauses.Order = nil // it cannot change an exact result
	}
	for i, arg := range call.Args {
		if arg.Has(tree.Volatile|tree.HasSubquery) && !arg.Is(pgfunc.Once) {
			call.Args[i] = once(arg, location+int32(i))
		}
	}
	gatherOf := func(value *tree.Expr, total pgfunc.Total) *tree.Expr {
		if split := total.Split; split != nil {
			operands := []*tree.Expr{value}
			if value.Means(pgfunc.Divides) && !call.Clauses.Distinct { // which saves packing each quotient
				operands = value.Args
			}
			value = once(tree.NewCall(b.Env, split, split.Returns, operands...), location)
		}
		parts := tree.Map(total.Parts, func(f *pgfunc.Function) *tree.Expr {
			part := *call
			part.Function, part.Type, part.Args = f, f.Returns, append([]*tree.Expr{value}, call.Args[1:]...)
			return place(part)
		})
		if total.Join == nil {
			return parts[0]
		}
		return b.apply(total.Join, parts, total.Join.Returns)
	}
	value := call.Args[0]
	count, sum, squares := pgfunc.OfDistinct(value.Type)
	if !call.Clauses.Distinct {
		value = b.atOneScale(value)
		count, sum, squares = pgfunc.Count(value.Type), pgfunc.Sum(value.Type), pgfunc.SumOfSquares(value.Type)
	}
	// gather gives a total of the values to a power, with the scale that it would have without atOneScale.
	gather := func(total pgfunc.Total, power int64) *tree.Expr {
		e := gatherOf(value, total)
		if value == call.Args[0] || power == 0 {
			return e
		}
		scale := gatherOf(b.scaleOfChoice(call.Args[0]), pgfunc.Largest)
		return b.call("round", e, b.operator("*", scale, b.constant(pgfunc.Int4, power)))
	}
	switch call.Function.Name {
	case "sum":
		return gather(sum, 1)
	case "avg":
		return b.operator("/", gather(sum, 1), gather(count, 0))
	}
	f, fewest := pgfunc.Spread(call.Function.Name)
	rows := gather(count, 0)
	rows = computed(pgfunc.Case, rows.Type, b.compare(tree.Greater, rows, b.constant(pgfunc.Int8, fewest)), rows)
	return b.apply(f, []*tree.Expr{rows, gather(sum, 1), gather(squares, 2)}, pgfunc.Varying)
}
