package bind

import (
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// A rounded quotient is held as a DECIMAL only because that is fast. So what is computed from it
// goes back to being Varying where 38 digits might not do.

// rounded binds round or one of its kin so that no Varying is made on the way, or returns nil.
func (b *binder) rounded(f *pgfunc.Function, args []*tree.Expr) *tree.Expr {
	if f.Meaning != pgfunc.Rounds || !pgfunc.IsVarying(args[0].Type) {
		return nil
	}
	written := b.apply(f, append([]*tree.Expr{b.atOneScale(args[0])}, args[1:]...), f.Returns)
	places, known := int64(0), args[0].Means(pgfunc.Divides)
	if known && len(args) == 2 {
		places, known = args[1].Value.(int64)
	}
	if !known {
		return written
	}
	operands := args[0].Args
	fused := pgfunc.RoundedQuotient(f, operands[0].Type, operands[1].Type, places)
	if fused == nil {
		return written
	}
	e := tree.NewCall(b.Env, fused, fused.Returns, operands...)
	e.Written = b.coerce(written, e.Type)
	return e
}

// isRoundedQuotient reports whether e is a DECIMAL that comes from one.
func (b *binder) isRoundedQuotient(e *tree.Expr) bool {
	switch {
	case e.Type.Kind != schema.Decimal:
		return false
	case e.Means(pgfunc.Converts) && e.Args[0].Means(pgfunc.Rounds) && pgfunc.IsVarying(e.Args[0].Type): // as it is Written
		return true
	case e.Form == tree.Reference:
		return b.quotients[e.Column]
	case e.Form == tree.Subquery:
		return b.isRoundedQuotient(e.Query.Outputs[0])
	}
	return e.Means(pgfunc.RoundsQuotient) || e.Means(pgfunc.FloorsQuotient) || slices.ContainsFunc(e.Args, b.isRoundedQuotient)
}

// noteQuotients remembers a column that takes any of its values from a rounded quotient.
func (b *binder) noteQuotients(column *tree.Attribute, values ...*tree.Expr) {
	if slices.ContainsFunc(values, b.isRoundedQuotient) {
		b.quotients[column] = true
	}
}

// unbounded binds arithmetic on a rounded quotient that might overflow a DECIMAL, or returns nil.
func (b *binder) unbounded(f *pgfunc.Function, args []*tree.Expr) *tree.Expr {
	if f.Meaning != pgfunc.Grows || !slices.ContainsFunc(args, b.isRoundedQuotient) {
		return nil
	}
	if e := b.apply(f, args, f.Returns); e.Type.Precision < schema.MaxPrecision {
		return e
	}
	return b.apply(f, b.coerceAll(args, pgfunc.Varying), f.Returns)
}
