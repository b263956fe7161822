package bind

import (
	"cmp"
	"math"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

func (b *binder) typeCast(s *scope, node *pg.TypeCast) *tree.Expr {
	if row, ok := b.rowTypeNamed(node.TypeName); ok {
		return b.castRow(b.expr(s, node.Arg), row)
	}
	to := b.typeNamed(node.TypeName)
	var e *tree.Expr
	if array := node.Arg.GetAArrayExpr(); array != nil && to.Kind == schema.List && !grammar.IsTry(node) {
		items := b.exprs(s, array.Elements)
		for i, item := range items {
			b.needScalar(item)
			items[i] = b.cast(item, to.Element())
		}
		e = b.constant(to, []any{})
		if len(items) > 0 {
			e = b.arrayOf(items)
		}
	} else {
		e = b.expr(s, node.Arg)
	}
	if b.at(node.Location); grammar.IsTry(node) {
		e = b.tryCast(e, to)
	}
	modifiers := b.modifiers(node.TypeName)
	if to.Kind == schema.Interval && len(modifiers) > 0 {
		e = b.intervalOfFields(e, modifiers)
		if len(modifiers) > 1 {
			return b.roundSeconds(e, modifiers[1])
		}
		return e
	}
	e = b.cast(e, to)
	if pgfunc.CategoryOf(to) == pgfunc.MomentCategory && len(modifiers) > 0 {
		return b.roundSeconds(e, modifiers[0])
	}
	return e
}

func (b *binder) modifiers(name *pg.TypeName) []int {
	modifiers := make([]int, len(name.Typmods))
	for i, node := range name.Typmods {
		if node.GetAConst().GetIval() == nil {
			b.fail(pgerrcode.SyntaxError, "type modifiers must be integers")
		}
		modifiers[i] = int(node.GetAConst().GetIval().Ival)
	}
	return modifiers
}

// typeSynonyms adds cidr, Databricks' names, and the domains of information_schema.
var typeSynonyms = map[string]string{
	"cidr": "inet", "string": "text", "long": "int8", "double": "float8", "variant": "jsonb", "timestamp_ntz": "timestamp",
	"sql_identifier": "name", "character_data": "varchar", "yes_or_no": "varchar", "cardinal_number": "int4",
}

func builtinNamed(name string) (schema.Builtin, bool) {
	return schema.ByName(cmp.Or(typeSynonyms[name], name))
}

func (b *binder) typeNamed(node *pg.TypeName) schema.Type {
	b.at(node.Location)
	_, name := qualified(node.Names)
	builtin, ok := builtinNamed(name)
	if !ok {
		b.fail(pgerrcode.UndefinedObject, `type "%s" does not exist`, strings.Join(names(node.Names), "."))
	}
	t := builtin.Type
	switch modifiers := append(b.modifiers(node), 0); {
	case len(modifiers) == 1, t.Kind == schema.Interval, pgfunc.CategoryOf(t) == pgfunc.MomentCategory && t.Kind != schema.Date:
	case t.Kind == schema.Decimal:
		t.Precision, t.Scale = modifiers[0], modifiers[1]
		if t.Precision < 1 || t.Precision > 1000 {
			b.fail(pgerrcode.InvalidParameterValue, "NUMERIC precision %d must be between 1 and 1000", t.Precision)
		}
		t.Precision = min(t.Precision, schema.MaxPrecision)
		if t.Scale < 0 || t.Scale > t.Precision {
			b.refuse("a numeric scale that is negative, above the precision or above 38")
		}
	case t.Alias == varchar.Alias || t.Alias == bpchar.Alias:
		t.Precision = modifiers[0]
		if t.Precision < 1 || t.Precision > maxStringLength {
			b.fail(pgerrcode.InvalidParameterValue, "length for type %s must be between 1 and %d", name, maxStringLength)
		}
	default:
		b.fail(pgerrcode.SyntaxError, `type modifier is not allowed for type "%s"`, name)
	}
	if len(node.ArrayBounds) > 0 && t.Kind != schema.List {
		return schema.ListOf(t)
	}
	return t
}

// roundSeconds applies the precision of a type such as timestamp(0).
func (b *binder) roundSeconds(e *tree.Expr, places int) *tree.Expr {
	if places < 0 || places >= 6 {
		return e
	}
	step := int64(math.Pow10(6 - places))
	return b.apply(&pgfunc.Function{Name: "ROUND SECONDS", Call: func(_ *pgfunc.Env, _ []schema.Type, args []any) (any, error) {
		if v, ok := args[0].(schema.IntervalValue); ok {
			v.Microseconds += v.Microseconds%step*2/step*step - v.Microseconds%step // half away from zero
			return v, nil
		}
		n := args[0].(int64)
		if n == schema.InfiniteTimestamp || n == -schema.InfiniteTimestamp {
			return n, nil
		}
		n += step / 2
		return n - (n%step+step)%step, nil
	}}, []*tree.Expr{e, b.constant(pgfunc.Int8, step)}, e.Type)
}

// intervalFields lists the bits by which the grammar marks a field, from the smallest field up.
var intervalFields = []struct {
	bit  int
	unit string
}{{12, "second"}, {11, "minute"}, {10, "hour"}, {3, "day"}, {1, "month"}, {2, "year"}}

// intervalOfFields binds INTERVAL '5' MINUTE: a bare number counts the smallest field that is
// named, and anything smaller is dropped.
func (b *binder) intervalOfFields(e *tree.Expr, modifiers []int) *tree.Expr {
	for _, field := range intervalFields {
		if modifiers[0]&(1<<field.bit) == 0 {
			continue
		}
		if text, ok := e.Value.(string); ok && e.Form == tree.Constant && strings.Trim(text, "0123456789+-. ") == "" && !strings.Contains(strings.TrimLeft(text, " -"), "-") {
			e = b.constant(pgfunc.Unknown, text+" "+field.unit)
		}
		if field.unit != "second" {
			return b.call("date_trunc", b.constant(pgfunc.Text, field.unit), b.cast(e, pgfunc.Interval))
		}
		break
	}
	return b.cast(e, pgfunc.Interval)
}
