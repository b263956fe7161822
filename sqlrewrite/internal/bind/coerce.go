package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

var (
	bpchar  = schema.Type{Kind: schema.String, Alias: pgtype.BPCharOID}
	varchar = schema.Type{Kind: schema.String, Alias: pgtype.VarcharOID}
)

func isUnknown(e *tree.Expr) bool { return e.Type.Alias == pgtype.UnknownOID }

// typed gives e the type t if it has none yet.
func (b *binder) typed(e *tree.Expr, t schema.Type) *tree.Expr {
	if isUnknown(e) {
		return b.coerce(e, t)
	}
	return e
}

// known makes e text if it has no type yet.
func (b *binder) known(e *tree.Expr) *tree.Expr { return b.typed(e, pgfunc.Text) }

// loosened returns t without its length, precision or scale.
func loosened(t schema.Type) schema.Type {
	switch {
	case t.Kind == schema.List && t.Alias == 0:
		return schema.ListOf(loosened(t.Element()))
	case pgfunc.Is(t, pgfunc.Numeric):
		return pgfunc.Numeric
	}
	t.Precision = 0
	return t
}

// commonType chooses the type of a CASE, a UNION's column and the like, by PostgreSQL's rule.
// For a numeric, it is open if a literal or parameter is yet to be read.
func commonType(list []*tree.Expr) (t schema.Type, ok bool) {
	t = pgfunc.Unknown
	for _, e := range list {
		switch next := e.Type; {
		case isUnknown(e), pgfunc.Is(t, next):
		case pgfunc.Is(t, pgfunc.Unknown):
			t = next
		case pgfunc.CategoryOf(t) != pgfunc.CategoryOf(next):
			return t, false
		case !pgfunc.IsPreferred(t) && pgfunc.CoercionOf(t, next) == pgfunc.Implicit && pgfunc.CoercionOf(next, t) != pgfunc.Implicit:
			t = next
		}
	}
	if pgfunc.Is(t, pgfunc.Unknown) {
		return pgfunc.Text, true
	}
	for _, e := range list {
		if pgfunc.CoercionOf(e.Type, t) != pgfunc.Implicit {
			return t, false
		}
		if e.Type.Kind != t.Kind || e.Type.Precision != t.Precision || e.Type.Scale != t.Scale || e.Type.Kind == schema.List || isUnknown(e) {
			t = loosened(t)
		}
	}
	return t, true
}

// commonType is the function of that name, with a numeric's digits settled.
func (b *binder) commonType(construct string, list []*tree.Expr) schema.Type {
	t, ok := commonType(list)
	if !ok {
		other := list[slices.IndexFunc(list, func(e *tree.Expr) bool {
			return !isUnknown(e) && (pgfunc.CoercionOf(e.Type, t) != pgfunc.Implicit || pgfunc.CategoryOf(e.Type) != pgfunc.CategoryOf(t))
		})]
		b.fail(pgerrcode.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, pgfunc.TypeName(t), pgfunc.TypeName(other.Type))
	}
	return b.roomFor(list, t, pgfunc.MixedNumeric)
}

// roomFor settles an open numeric type so that it holds all of the list.
func (b *binder) roomFor(list []*tree.Expr, t schema.Type, forBoth func(a, b schema.Type) schema.Type) schema.Type {
	if !pgfunc.IsOpen(t) {
		return t
	}
	room, isFirst := pgfunc.Settled(pgfunc.Numeric, nil), true
	for _, e := range list {
		if e.IsNull() {
			continue
		}
		held := b.coerce(e, t).Type
		if held.Kind == schema.List {
			held = held.Element()
		}
		if isFirst {
			room, isFirst = held, false
		}
		room = forBoth(room, held)
	}
	if t.Kind == schema.List {
		return schema.ListOf(room)
	}
	return room
}

// coerceAll converts a list to one type. An open numeric gets one scale, which is enough to compare by.
func (b *binder) coerceAll(list []*tree.Expr, t schema.Type) []*tree.Expr {
	t = b.roomFor(list, t, pgfunc.CommonNumeric)
	return tree.Map(list, func(e *tree.Expr) *tree.Expr { return b.coerce(e, t) })
}

func (b *binder) unify(construct string, list []*tree.Expr) []*tree.Expr {
	return b.coerceAll(list, b.commonType(construct, list))
}

// commonLake returns the lake type that all of the list but its NULLs have, if any.
func commonLake(list []*tree.Expr) (lake *schema.Type) {
	for _, e := range list {
		switch {
		case e.IsNull():
		case e.Lake == nil || lake != nil && !tree.SameShape(lake, e.Lake):
			return nil
		default:
			lake = e.Lake
		}
	}
	return lake
}

// coerce converts e where the statement does not ask for it. The caller has checked that it may.
func (b *binder) coerce(e *tree.Expr, to schema.Type) *tree.Expr { return b.convert(e, to, false) }

// cast converts e as CAST does.
func (b *binder) cast(e *tree.Expr, to schema.Type) *tree.Expr {
	if pgfunc.CoercionOf(e.Type, to) == pgfunc.Impossible {
		b.fail(pgerrcode.CannotCoerce, "cannot cast type %s to %s", pgfunc.TypeName(e.Type), to)
	}
	return b.convert(e, to, true)
}

// fits reports whether values of from are values of to as they are held.
func fits(from, to schema.Type) bool {
	switch {
	case !pgfunc.Is(from, to):
		return false
	case from.Kind == schema.List:
		return fits(from.Element(), to.Element())
	case from.Kind == schema.Struct:
		return true
	}
	return pgfunc.IsOpen(to) || from.Kind == to.Kind && (to.Precision == 0 || from.Precision == to.Precision && from.Scale == to.Scale)
}

func (b *binder) convert(e *tree.Expr, to schema.Type, explicit bool) *tree.Expr {
	from := e.Type
	switch {
	case fits(from, to):
		return e
	case e.IsNull():
		return tree.Null(to)
	case e.Form == tree.Parameter && isUnknown(e):
		return b.convert(b.inferParameter(e, to), to, explicit)
	case to.Kind == schema.Struct:
		b.refuse("input of a record")
	case from.Kind == schema.List && to.Kind == schema.List:
		return b.convertArray(e, to, explicit)
	case from.Kind == schema.String && to.Kind == schema.List && pgfunc.IsVarying(to.Element()):
		return b.convert(b.coerce(e, loosened(to)), to, explicit)
	case from.Kind == schema.Struct:
		return b.convert(b.recordText(e), to, explicit)
	case from.Kind == schema.String && pgfunc.IsObjectName(to):
		return b.call(typeName(to), b.coerce(e, pgfunc.Text))
	case to.Kind == schema.String && pgfunc.IsObjectName(from):
		return b.convert(b.call(typeName(from)+"out", e), to, explicit)
	case from.Kind == schema.String && to.Kind == schema.List && pgfunc.IsObjectName(to.Element()),
		to.Kind == schema.String && from.Kind == schema.List && pgfunc.IsObjectName(from.Element()):
		return b.convert(b.coerce(e, pgfunc.TextArray), to, explicit)
	}
	if pgfunc.CategoryOf(to) == pgfunc.NumberCategory {
		if even := b.atOneScale(e); even != e {
			return b.convert(even, to, explicit)
		}
	}
	f := pgfunc.Cast(b.envOf(e), from, to, explicit)
	if f == nil {
		return relabeled(e, to)
	}
	if e.Form != tree.Constant {
		return b.apply(f, []*tree.Expr{e}, f.Returns)
	}
	value, err := f.Call(b.Env, nil, []any{e.Value})
	if err != nil && !isUnknown(e) { // perhaps no row reaches it
		return b.apply(f, []*tree.Expr{e}, f.Returns)
	}
	if err != nil && e.Location > 0 {
		b.at(e.Location)
	}
	b.check(err)
	return b.constant(to, value)
}

// relabeled returns e under another type that is held in the same way.
func relabeled(e *tree.Expr, t schema.Type) *tree.Expr {
	changed := *e
	changed.Type = t
	if t.Kind != schema.JSON {
		changed.Lake = nil
	}
	return &changed
}

func typeName(t schema.Type) string {
	builtin, _ := schema.ByOID(t.OID())
	return builtin.Name
}

// inferParameter gives a parameter the type that its first use asks for.
func (b *binder) inferParameter(e *tree.Expr, t schema.Type) *tree.Expr {
	place := e.Value.(int)
	t = loosened(t)
	if known := b.ParameterTypes[place]; known.Kind != schema.Void && !pgfunc.Is(known, pgfunc.Unknown) {
		if pgfunc.CoercionOf(known, t) == pgfunc.Impossible {
			b.fail(pgerrcode.AmbiguousParameter, "inconsistent types deduced for parameter $%d", place+1)
		}
		t = known
	} else if pgfunc.IsObjectName(t) || t.Kind == schema.Struct {
		t = pgfunc.Text // only the catalog can read a name
	}
	b.ParameterTypes[place] = t
	return relabeled(e, pgfunc.Settled(t, nil))
}
