package bind

import (
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// tryCast is cast with NULL for each value that it cannot convert. An error in computing e stays one.
func (b *binder) tryCast(e *tree.Expr, to schema.Type) *tree.Expr {
	env := b.envOf(e)
	e = b.known(e)
	switch from := e.Type; {
	case pgfunc.CoercionOf(from, to) == pgfunc.Impossible, fits(from, to), e.IsNull(), from.Kind == schema.Struct:
		return b.cast(e, to)
	case pgfunc.IsObjectName(to), to.Kind == schema.List && pgfunc.IsObjectName(to.Element()):
		b.refuse("try_cast to the name of an object")
	case from.Kind == schema.List && to.Kind == schema.List:
		return b.tryCast(b.cast(e, pgfunc.Text), to)
	case pgfunc.IsObjectName(from):
		return b.cast(e, to)
	}
	strict := pgfunc.Cast(env, e.Type, to, true)
	if strict == nil {
		return relabeled(e, to)
	}
	convert := strict.Caller(env, []schema.Type{e.Type}, schema.Type{})
	return b.apply(&pgfunc.Function{Name: "TRY_CAST", Args: strict.Args, Returns: strict.Returns,
		Call: func(_ *pgfunc.Env, _ []schema.Type, args []any) (any, error) {
			value, err := convert(args)
			if err != nil && pgerrcode.IsDataException(pgerr.Code(err)) {
				return nil, nil
			}
			return value, err
		},
	}, []*tree.Expr{e}, strict.Returns)
}
