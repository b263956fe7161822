package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

func (b *binder) needScalar(item *tree.Expr) {
	if item.Type.Kind == schema.List {
		b.refuse("an array of more than one dimension")
	}
}

func (b *binder) arrayOf(items []*tree.Expr) *tree.Expr {
	if len(items) == 0 {
		b.check(pgerr.New(pgerrcode.IndeterminateDatatype, "cannot determine type of empty array").
			WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[]."))
	}
	for i, item := range items {
		b.needScalar(item)
		if item.Type.Kind == schema.Struct {
			items[i] = b.toJSON(item)
		}
	}
	items = b.unify("ARRAY", items)
	t := schema.ListOf(items[0].Type)
	if slices.ContainsFunc(items, func(item *tree.Expr) bool { return item.Form != tree.Constant }) {
		return computed(pgfunc.Array, t, items...)
	}
	return b.constant(t, tree.ValuesOf(items))
}

// itemsOf returns the items of an array that is constant or written out.
func (b *binder) itemsOf(array *tree.Expr) (items []*tree.Expr, ok bool) {
	if array.Is(pgfunc.Array) {
		return slices.Clone(array.Args), true
	}
	values, ok := array.Value.([]any)
	return tree.Map(values, func(value any) *tree.Expr {
		if t := array.Type.Element(); !pgfunc.IsVarying(t) {
			return b.constant(t, value)
		}
		return b.constant(pgfunc.Numeric, value) // with its own digits, it can be compared in a scan
	}), ok
}

// element stands for each item of an array inside mapped.
func element(array *tree.Expr) *tree.Expr {
	return &tree.Expr{Form: tree.Computed, Function: pgfunc.Element, Type: array.Type.Element(), Traits: tree.HasColumn}
}

// mapped returns an array of what convert makes of each item.
func mapped(array *tree.Expr, convert func(item *tree.Expr) *tree.Expr) *tree.Expr {
	item := convert(element(array))
	return computed(pgfunc.Map, schema.ListOf(item.Type), array, item)
}

func (b *binder) convertArray(array *tree.Expr, to schema.Type, explicit bool) *tree.Expr {
	convert := func(item *tree.Expr) *tree.Expr { return b.convert(item, to.Element(), explicit) }
	var e *tree.Expr
	switch items, spelled := b.itemsOf(array); {
	case fits(array.Type.Element(), to.Element()):
		e = array
	case spelled && len(items) == 0:
		return b.constant(to, []any{})
	case spelled:
		e = b.arrayOf(tree.Map(items, convert))
	default:
		e = mapped(array, convert)
	}
	t := e.Type
	t.Alias = to.Alias
	return relabeled(e, t)
}

// indirection binds subscripts and field selections.
func (b *binder) indirection(s *scope, base *pg.Node, steps []*pg.Node) *tree.Expr {
	e := b.expr(s, base)
	for _, step := range steps {
		switch indices := step.GetAIndices(); {
		case step.GetAStar() != nil:
		case indices == nil:
			e = b.field(e, step.GetString_().GetSval())
		case e.Type.Kind == schema.JSON && !indices.IsSlice:
			e = b.operator("->", e, b.expr(s, indices.Uidx))
		case e.Type.Kind == schema.List:
			e = b.subscript(s, e, indices)
		case e.Type.Alias == pgtype.NameOID && !indices.IsSlice: // its characters, from 0
			one := b.constant(pgfunc.Int4, int64(1))
			place := b.operator("+", b.argumentOf("array subscript", b.expr(s, indices.Uidx), pgfunc.Int4), one)
			e = b.cast(b.call("substr", e, place, one), schema.Type{Kind: schema.String, Alias: pgtype.QCharOID})
		default:
			b.fail(pgerrcode.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", pgfunc.TypeName(e.Type))
		}
	}
	return e
}

func (b *binder) subscript(s *scope, array *tree.Expr, indices *pg.A_Indices) *tree.Expr {
	index := func(node *pg.Node, otherwise int64) *tree.Expr {
		if node == nil {
			return b.constant(pgfunc.Int4, otherwise)
		}
		e := b.argumentOf("array subscript", b.expr(s, node), pgfunc.Int4)
		if array.Type.Alias != 0 { // int2vector and oidvector count from 0
			return b.operator("+", e, b.constant(pgfunc.Int4, int64(1)))
		}
		return e
	}
	upper := index(indices.Uidx, 1<<31-1)
	if !indices.IsSlice {
		return computed(pgfunc.Item, array.Type.Element(), array, upper)
	}
	return computed(pgfunc.Slice, schema.ListOf(array.Type.Element()), array, index(indices.Lidx, 1), upper)
}
