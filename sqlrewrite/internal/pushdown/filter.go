package pushdown

import (
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// translation is a filter that passes every row that a condition does. A nil filter passes all, so
// the zero value stands for any condition. If exact, the filter passes no other row.
type translation struct {
	filter scan.Filter
	exact  bool
}

func exactly(filter scan.Filter) translation { return translation{filter, true} }

func settled(passes bool) translation {
	if passes {
		return exactly(nil)
	}
	return exactly(scan.Or{})
}

func allOf(a, b scan.Filter) scan.Filter {
	switch list, isList := a.(scan.And); {
	case a == nil:
		return b
	case b == nil:
		return a
	case isList:
		return append(list, b)
	}
	return scan.And{a, b}
}

// joined translates each part, and requires all of them or any.
func joined[T any](all bool, parts []T, translate func(T) translation) translation {
	whole := translation{exact: true}
	alternatives := scan.Or{}
	for _, part := range parts {
		t := translate(part)
		whole.exact = whole.exact && t.exact
		switch list, isList := t.filter.(scan.Or); {
		case all:
			whole.filter = allOf(whole.filter, t.filter)
		case t.filter == nil:
			return t
		case isList:
			alternatives = append(alternatives, list...)
		default:
			alternatives = append(alternatives, t.filter)
		}
	}
	switch {
	case all:
	case len(alternatives) == 1:
		whole.filter = alternatives[0]
	default:
		whole.filter = alternatives
	}
	return whole
}

// translator turns conditions into filters on one table.
type translator struct {
	table *tree.TableRef
	value func(*tree.Expr) (value any, ok bool)
}

// condition translates "e is true", or if negated "e is false".
func (t translator) condition(e *tree.Expr, negated bool) translation {
	whole := t.byForm(e, negated)
	if !whole.exact {
		if shards, ok := t.shardsPassing(e, negated); ok {
			return exactly(shards)
		}
	}
	return whole
}

func (t translator) byForm(e *tree.Expr, negated bool) translation {
	if value, ok := t.value(e); ok {
		return settled(value == !negated)
	}
	switch {
	case e.Is(pgfunc.And), e.Is(pgfunc.Or):
		return joined(e.Is(pgfunc.And) != negated, e.Args, func(part *tree.Expr) translation { return t.condition(part, negated) })
	case e.Is(pgfunc.Not):
		return t.condition(e.Args[0], !negated)
	case e.Is(pgfunc.IsTrue) && !negated:
		return t.condition(e.Args[0], false)
	case e.Is(pgfunc.IsTrue):
		if inner := t.condition(e.Args[0], false); inner.exact {
			return exactly(scan.Not{Filter: inner.filter})
		}
	case e.Is(pgfunc.IsNull):
		if place, ok := fieldOf(t.table, e.Args[0]); ok {
			return exactly(scan.IsNull{Column: place, Not: negated})
		}
	case e.Form == tree.Reference:
		if place, ok := scalarColumn(t.table, e); ok {
			return exactly(scan.Compare{Column: place, Op: scan.Equal, Value: !negated})
		}
	case e.Is(pgfunc.In):
		return t.in(e.Args[0], e.Args[1:], negated)
	case e.Is(pgfunc.Compare) && negated:
		return t.comparison(e.Value.(tree.Comparison).Negated(), e.Args[0], e.Args[1])
	case e.Is(pgfunc.Compare):
		return t.comparison(e.Value.(tree.Comparison), e.Args[0], e.Args[1])
	case !negated:
		return t.text(e)
	}
	return translation{}
}

func (t translator) in(subject *tree.Expr, items []*tree.Expr, negated bool) translation {
	operator := tree.Equal
	if negated {
		operator = tree.NotEqual
	} else if whole, ok := t.textIn(subject, items); ok {
		return whole
	}
	if _, plain := scalarColumn(t.table, unwidened(subject)); !plain && len(items) > maxSearches {
		return translation{}
	}
	return joined(negated, items, func(item *tree.Expr) translation { return t.comparison(operator, subject, item) })
}

// reads reports whether e reads a column of the table.
func (t translator) reads(e *tree.Expr) bool {
	if e.Form == tree.Reference {
		_, own := t.table.Place(e.Column)
		return own
	}
	return slices.ContainsFunc(e.Args, t.reads)
}

var scanOps = map[tree.Comparison]scan.Op{
	tree.Less: scan.Less, tree.Less | tree.Equal: scan.LessOrEqual, tree.Equal: scan.Equal,
	tree.Greater: scan.Greater, tree.Greater | tree.Equal: scan.GreaterOrEqual, tree.NotEqual: scan.NotEqual,
}

func (t translator) comparison(operator tree.Comparison, subject, other *tree.Expr) translation {
	if subject.Traits == 0 {
		operator, subject, other = operator.Swapped(), other, subject
	}
	if !t.reads(subject) {
		return translation{}
	}
	value, ok := t.value(other)
	if !ok {
		return translation{}
	}
	if value == nil {
		return settled(false)
	}
	if subject.Means(pgfunc.Respells) && pgfunc.IsVarying(subject.Type) {
		return t.varying(operator, subject.Args[0], value)
	}
	if place, ok := scalarColumn(t.table, unwidened(subject)); ok {
		return exactly(scan.Compare{Column: place, Op: scanOps[operator], Value: value})
	}
	switch value := value.(type) {
	case bool:
		if !operator.Ordered() {
			return t.condition(subject, value != (operator == tree.Equal))
		}
	case string:
		if operator == tree.Equal && subject.Type.Kind == schema.String {
			return t.textEqual(subject, []string{value})
		} else if operator == tree.Equal && subject.Type.Kind == schema.JSON && subject.Means(pgfunc.Respells) {
			return translation{filter: t.equalJSON(subject.Args[0], value)}
		}
	case int64:
		if subject.Means(pgfunc.Locates) {
			return t.position(operator, subject, value)
		}
	}
	return t.rising(operator, subject, value)
}

// varying tests a DECIMAL that was made Varying, as for a UNION of mixed scales.
func (t translator) varying(operator tree.Comparison, subject *tree.Expr, packed any) translation {
	if !subject.Means(pgfunc.Converts) || subject.Args[0].Type.Kind != schema.Decimal {
		return translation{}
	}
	bound, err := tree.NewConstant(pgfunc.Numeric, packed)
	if err != nil || pgfunc.IsVarying(pgfunc.CommonNumeric(subject.Args[0].Type, bound.Type)) {
		return translation{}
	}
	return t.comparison(operator, subject.Args[0], bound)
}

// fieldOf returns the place of the table's field that e is. The shard counts as one.
func fieldOf(table *tree.TableRef, e *tree.Expr) (place int, ok bool) {
	if e.Form != tree.Reference {
		return 0, false
	}
	place, ok = table.Place(e.Column)
	return place, ok && (place >= 0 || place == scan.ShardColumn) && table.TypeAt(place).Kind != schema.Void
}

// scalarColumn is fieldOf for a field that a scan can compare. It would order an inet as its text.
func scalarColumn(table *tree.TableRef, e *tree.Expr) (place int, ok bool) {
	place, ok = fieldOf(table, e)
	return place, ok && !table.TypeAt(place).Nested() && !pgfunc.Is(table.TypeAt(place), pgfunc.Inet)
}

// unwidened looks through casts that keep both the value and its Go type.
func unwidened(e *tree.Expr) *tree.Expr {
	for e.Means(pgfunc.Converts) && widens(e.Args[0].Type, e.Type) {
		e = e.Args[0]
	}
	return e
}

func widens(from, to schema.Type) bool {
	if from.Kind == schema.Decimal && to.Kind == schema.Decimal {
		return from.Scale <= to.Scale && from.Precision-from.Scale <= to.Precision-to.Scale
	}
	return pgfunc.IsInteger(from) && pgfunc.IsInteger(to) && from.Kind <= to.Kind ||
		from.Kind == schema.Float32 && pgfunc.Is(to, pgfunc.Float8)
}

// hint returns column = constant as a filter, for a relation that is free to ignore it.
func hint(table *tree.TableRef, condition *tree.Expr) scan.Filter {
	if !condition.Is(pgfunc.Compare) || condition.Value != tree.Equal {
		return nil
	}
	for side, operand := range condition.Args {
		other := condition.Args[1-side]
		if place, ok := scalarColumn(table, unwidened(operand)); ok && other.Form == tree.Constant && other.Value != nil {
			return scan.Compare{Column: place, Op: scan.Equal, Value: other.Value}
		}
	}
	return nil
}
