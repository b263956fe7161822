package bind

import (
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// A choice such as coalesce(cost, 0) is Varying only because its arms differ in scale. What needs just
// its value, or sums it, is given the same choice among DECIMALs, which is many times as fast.

// atOneScale returns a DECIMAL of the same value as e if it finds one, and otherwise e.
func (b *binder) atOneScale(e *tree.Expr) *tree.Expr {
	if !pgfunc.IsVarying(e.Type) {
		return e
	}
	t := tree.Null(pgfunc.Numeric).Type
	if mapArms(e, t, func(arm *tree.Expr) *tree.Expr {
		t = pgfunc.CommonNumeric(t, b.beforeVarying(arm).Type)
		return arm
	}); pgfunc.IsVarying(t) {
		return e
	}
	even := *mapArms(e, t, func(arm *tree.Expr) *tree.Expr { return b.coerce(b.beforeVarying(arm), t) })
	if e.Form != tree.Constant {
		even.Written = tree.NewCall(b.Env, pgfunc.Cast(b.Env, e.Type, t, false), t, e)
	}
	return &even
}

// scaleOfChoice returns the scale of the arm that is chosen, for an e that atOneScale changes.
func (b *binder) scaleOfChoice(e *tree.Expr) *tree.Expr {
	return mapArms(e, pgfunc.Int4, func(arm *tree.Expr) *tree.Expr {
		arm = b.beforeVarying(arm)
		return nullWhere(isNull(arm), b.constant(pgfunc.Int4, int64(arm.Type.Scale)))
	})
}

// beforeVarying returns the integer or DECIMAL that an arm was made from, or else the arm.
func (b *binder) beforeVarying(arm *tree.Expr) *tree.Expr {
	switch {
	case arm.Form == tree.Constant:
		return b.constant(pgfunc.Numeric, arm.Value)
	case arm.Means(pgfunc.Converts) && (pgfunc.IsInteger(arm.Args[0].Type) || arm.Args[0].Type.Kind == schema.Decimal):
		return arm.Args[0]
	}
	return arm
}

// mapArms returns a CASE or COALESCE with its results, at any depth, converted to type t.
func mapArms(e *tree.Expr, t schema.Type, convert func(arm *tree.Expr) *tree.Expr) *tree.Expr {
	if !e.Is(pgfunc.Case) && !e.Is(pgfunc.Coalesce) {
		return convert(e)
	}
	args := slices.Clone(e.Args)
	for i, arg := range args {
		if e.Is(pgfunc.Coalesce) || i%2 == 1 || i == len(args)-1 {
			args[i] = mapArms(arg, t, convert)
		}
	}
	return computed(e.Function, t, args...)
}
