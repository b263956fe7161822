package bind

import (
	"cmp"

	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// Numbers are compared in a DECIMAL that holds both. There is none for a numeric(38, 0) and 1.5, which
// need 39 digits together, or for a Varying and anything. This file compares such numbers.

// clash reports whether a list of integers and numerics needs more digits than a DECIMAL has.
func clash(list ...*tree.Expr) bool {
	var mostWhole, mostScale int
	for _, e := range list {
		if !pgfunc.IsInteger(e.Type) && (!pgfunc.Is(e.Type, pgfunc.Numeric) || pgfunc.IsOpen(e.Type)) {
			return false
		}
		whole, scale := pgfunc.Digits(e.Type)
		mostWhole, mostScale = max(mostWhole, whole), max(mostScale, scale)
	}
	return mostWhole+mostScale > schema.MaxPrecision
}

func typesClash(a, b schema.Type) bool { return clash(tree.Null(a), tree.Null(b)) }

// besideNumeric reads a literal or parameter of unknown type as a numeric, if the other operand is one.
func (b *binder) besideNumeric(left, right *tree.Expr) (_, _ *tree.Expr) {
	if pgfunc.Is(left.Type, pgfunc.Numeric) || pgfunc.Is(right.Type, pgfunc.Numeric) {
		return b.typed(left, pgfunc.Numeric), b.typed(right, pgfunc.Numeric)
	}
	return left, right
}

// compareClashing compares two numbers that clash.
func (b *binder) compareClashing(operator tree.Comparison, left, right *tree.Expr) *tree.Expr {
	if left, right = b.atOneScale(left), b.atOneScale(right); !clash(left, right) {
		return b.compare(operator, left, right)
	}
	if left.Form == tree.Constant {
		operator, left, right = operator.Swapped(), right, left
	}
	if left.IsNull() || right.IsNull() {
		return tree.Null(pgfunc.Bool)
	}
	if right.Form != tree.Constant {
		return computedWith(pgfunc.Compare, operator, pgfunc.Bool, b.keyBeside(left, right.Type), b.keyBeside(right, left.Type))
	}
	if bound, err := pgfunc.Hold(pgfunc.Numeric, right.Value); err == nil && !pgfunc.IsVarying(left.Type) { // it is finite
		return b.compareWithBound(operator, left, bound.(decimal.Decimal))
	}
	left, right = b.byValue(left), b.byValue(right)
	if left.Form == tree.Constant {
		return tree.Boolean(operator.Holds(schema.Compare(left.Value, right.Value)))
	}
	return computedWith(pgfunc.Compare, operator, pgfunc.Bool, left, right)
}

// compareWithBound swaps a constant for its neighbour in the subject's own type, which a scan can use.
func (b *binder) compareWithBound(operator tree.Comparison, subject *tree.Expr, bound decimal.Decimal) *tree.Expr {
	subject = b.coerce(subject, pgfunc.Numeric)
	whole, scale := pgfunc.Digits(subject.Type)
	greatest := decimal.New(1, int32(whole)).Sub(decimal.New(1, int32(-scale)))
	near := decimal.Max(decimal.Min(bound.RoundFloor(int32(scale)), greatest), greatest.Neg())
	switch order := near.Cmp(bound); {
	case order == 0:
	case operator == tree.Equal: // false, unless the subject is NULL
		operator, near = tree.Greater, greatest
	case operator == tree.NotEqual:
		operator, near = tree.Less|tree.Equal, greatest
	case operator.Holds(order): // the neighbour itself passes
		operator |= tree.Equal
	default:
		operator &^= tree.Equal
	}
	return b.compare(operator, subject, b.constant(subject.Type, near.Round(int32(scale))))
}

// keyBeside returns what stands for a number in comparisons with those of another type, with which
// it clashes. The keys of both sides have one type, so DuckDB can still join by hashing.
func (b *binder) keyBeside(e *tree.Expr, other schema.Type) *tree.Expr {
	e = b.coerce(e, pgfunc.Numeric)
	whole, scale := pgfunc.Digits(e.Type)
	otherWhole, otherScale := pgfunc.Digits(other)
	// The shorter side stays a DECIMAL, so that a scan can test id > (SELECT avg(id) …).
	if cmp.Or(cmp.Compare(whole+scale, otherWhole+otherScale), cmp.Compare(scale, otherScale)) < 0 {
		if t := pgfunc.StandIn(e.Type).Returns; !pgfunc.IsVarying(t) {
			return b.coerce(e, t)
		}
	} else if f := pgfunc.StandIn(other); !pgfunc.IsVarying(f.Returns) {
		return b.apply(f, []*tree.Expr{e}, f.Returns)
	}
	return b.byValue(e)
}

// byValue returns bytes that compare as a number does.
func (b *binder) byValue(e *tree.Expr) *tree.Expr { return tree.Canonical(b.coerce(e, pgfunc.Varying)) }
