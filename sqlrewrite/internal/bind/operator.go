package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

func (b *binder) operation(s *scope, node *pg.A_Expr) *tree.Expr {
	_, name := qualified(node.Name)
	var operands []*tree.Expr
	if node.Lexpr != nil {
		operands = append(operands, b.expr(s, node.Lexpr))
	}
	rights := []*pg.Node{node.Rexpr}
	if list := node.Rexpr.GetList(); list != nil {
		rights = list.Items
		operands = append(operands, b.exprs(s, list.Items)...)
	} else if link := node.Rexpr.GetSubLink(); link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK && node.Lexpr.GetRowExpr() != nil {
		operands = append(operands, b.rowSubquery(s, link))
	} else {
		operands = append(operands, b.expr(s, node.Rexpr))
	}
	b.at(node.Location)
	compareWith := func(operator tree.Comparison, place int) *tree.Expr {
		if right := operands[place]; spelledAsRows(node.Lexpr, rights[place-1]) && right.Is(pgfunc.Row) {
			return b.compareWritten(operator, operands[0], right)
		}
		return b.compare(operator, operands[0], operands[place])
	}
	switch node.Kind {
	case pg.A_Expr_Kind_AEXPR_OP:
		if comparison, ok := tree.Comparisons[name]; ok && len(operands) == 2 {
			return compareWith(comparison, 1)
		}
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		return b.quantified(name, node.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL, operands[0], operands[1])
	case pg.A_Expr_Kind_AEXPR_IN:
		if node.Lexpr.GetRowExpr() == nil {
			return notIf(name == "<>", b.in(operands[0], operands[1:]))
		}
		equal := make([]*tree.Expr, len(rights))
		for i := range equal {
			equal[i] = compareWith(tree.Equal, i+1)
		}
		return notIf(name == "<>", or(equal...))
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return notIf(node.Kind == pg.A_Expr_Kind_AEXPR_DISTINCT, b.notDistinct(operands[0], operands[1]))
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return b.nullIf(operands[0], operands[1])
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN,
		pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		between := func(low, high int) *tree.Expr {
			return and(compareWith(tree.Greater|tree.Equal, low), compareWith(tree.Less|tree.Equal, high))
		}
		e := between(1, 2)
		if node.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN_SYM || node.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM {
			e = or(e, between(2, 1))
		}
		return notIf(node.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN || node.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM, e)
	}
	return b.operator(name, operands...)
}

func (b *binder) operator(name string, operands ...*tree.Expr) *tree.Expr {
	if comparison, ok := tree.Comparisons[name]; ok && len(operands) == 2 {
		return b.compare(comparison, operands[0], operands[1])
	}
	chosen, ambiguous := b.choose(pgfunc.Lookup(name), arguments{values: operands}, true)
	if chosen == nil {
		b.check(noOperator(name, ambiguous, operands...))
	}
	return b.invoke(chosen)
}

func noOperator(name string, ambiguous bool, operands ...*tree.Expr) error {
	signature := name + " " + pgfunc.TypeName(operands[len(operands)-1].Type)
	if len(operands) == 2 {
		signature = pgfunc.TypeName(operands[0].Type) + " " + signature
	}
	return unresolved("operator", "operator %[2]s: %[1]s", signature, ambiguous)
}

// comparable converts two operands so that they can be compared.
func (b *binder) comparable(operator tree.Comparison, left, right *tree.Expr) (_, _ *tree.Expr) {
	l, r := left.Type, right.Type
	if l.Kind == r.Kind && l.Alias == r.Alias && l.Kind != schema.Decimal && !l.Nested() && l.Alias == 0 ||
		pgfunc.IsInteger(l) && pgfunc.IsInteger(r) {
		return left, right
	}
	t, ok := commonType([]*tree.Expr{left, right})
	switch {
	case !ok || pgfunc.Is(t, pgfunc.JSON):
		b.check(noOperator(operator.String(), false, left, right))
	case t.Kind == schema.Float32 && !isUnknown(left) && !isUnknown(right) && !pgfunc.Is(l, r):
		t = pgfunc.Float8
	case pgfunc.Is(t, pgfunc.Inet):
	case t.Kind == schema.String && (t.Alias == bpchar.Alias || !isUnknown(left) && !isUnknown(right)):
		if t.Alias == bpchar.Alias { // the padding of neither side counts
			left, right = b.typed(left, bpchar), b.typed(right, bpchar)
		}
		t = pgfunc.Text
	case t.Kind == schema.String && t.Alias == varchar.Alias:
		t = pgfunc.Text
	}
	both := b.coerceAll([]*tree.Expr{left, right}, t)
	return both[0], both[1]
}

func (b *binder) compare(operator tree.Comparison, left, right *tree.Expr) *tree.Expr {
	if left.Is(pgfunc.Row) && right.Is(pgfunc.Row) {
		return b.compareRows(operator, left.Args, right.Args, b.compareFields)
	}
	left, right = b.besideNumeric(left, right)
	if clash(left, right) {
		return b.compareClashing(operator, left, right)
	}
	left, right = b.comparable(operator, left, right)
	if operator.Ordered() {
		left, right = tree.Sortable(left), tree.Sortable(right)
	} else {
		left, right = tree.Canonical(left), tree.Canonical(right)
	}
	switch kind := left.Type.Kind; {
	case left.IsNull() || right.IsNull():
		return tree.Null(pgfunc.Bool)
	case left.Form == tree.Constant && right.Form == tree.Constant && kind < schema.Interval:
		return tree.Boolean(operator.Holds(schema.Compare(left.Value, right.Value)))
	}
	return computedWith(pgfunc.Compare, operator, pgfunc.Bool, left, right)
}

func (b *binder) notDistinct(left, right *tree.Expr) *tree.Expr {
	if left.Is(pgfunc.Row) && right.Is(pgfunc.Row) {
		b.checkRowWidths(len(left.Args), len(right.Args))
		same := make([]*tree.Expr, len(left.Args))
		for i := range same {
			same[i] = b.notDistinct(left.Args[i], right.Args[i])
		}
		return and(same...)
	}
	left, right = b.besideNumeric(left, right)
	switch {
	case !clash(left, right):
		left, right = b.comparable(tree.Equal, left, right)
	case left.Form != tree.Constant && right.Form != tree.Constant:
		left, right = b.keyBeside(left, right.Type), b.keyBeside(right, left.Type)
	}
	switch {
	case right.IsNull():
		return isNull(left)
	case left.IsNull():
		return isNull(right)
	case left.Form == tree.Constant || right.Form == tree.Constant:
		return isTrue(b.compare(tree.Equal, left, right))
	}
	return computed(pgfunc.NotDistinct, pgfunc.Bool, tree.Canonical(left), tree.Canonical(right))
}

func (b *binder) nullIf(value, other *tree.Expr) *tree.Expr {
	value, other = b.besideNumeric(value, other)
	if clash(value, other) {
		if value = b.coerce(value, pgfunc.Numeric); pgfunc.IsVarying(value.Type) {
			return computed(pgfunc.NumericNullIf, value.Type, value, b.coerce(other, value.Type))
		}
		return nullWhere(b.compare(tree.Equal, value, other), value)
	}
	left, right := b.comparable(tree.Equal, value, other)
	if !pgfunc.Is(left.Type, value.Type) {
		value = left
	}
	if left.Form == tree.Constant && right.Form == tree.Constant || pgfunc.SpelledFreely(left.Type) || left.Type.Kind == schema.Struct {
		return nullWhere(b.compare(tree.Equal, left, right), value)
	}
	return computed(pgfunc.NullIf, value.Type, left, right)
}

// in binds subject IN (items).
func (b *binder) in(subject *tree.Expr, items []*tree.Expr) *tree.Expr {
	all := append([]*tree.Expr{subject}, items...)
	t, ok := commonType(all)
	if ok && pgfunc.Is(t, pgfunc.Numeric) {
		for i := range all {
			all[i] = b.atOneScale(b.typed(all[i], pgfunc.Numeric))
		}
		subject, items, t = all[0], all[1:], pgfunc.Numeric
		ok = !clash(all...) || pgfunc.IsVarying(subject.Type)
	}
	if ok && len(items) > 1 && subject.Form != tree.Constant && !t.Nested() && t.Alias != bpchar.Alias && !pgfunc.Is(t, pgfunc.JSON) &&
		!slices.ContainsFunc(items, func(item *tree.Expr) bool { return item.Has(^tree.HasParameter) }) {
		return computed(pgfunc.In, pgfunc.Bool, tree.Map(b.coerceAll(all, t), tree.Canonical)...)
	}
	equal := tree.Map(items, func(item *tree.Expr) *tree.Expr { return b.compare(tree.Equal, subject, item) })
	return or(equal...)
}

// quantified binds subject operator ANY (array), or ALL.
func (b *binder) quantified(operator string, all bool, subject, array *tree.Expr) *tree.Expr {
	if isUnknown(array) {
		subject = b.known(subject)
		array = b.coerce(array, schema.ListOf(loosened(subject.Type)))
	}
	if array.Type.Kind != schema.List {
		b.fail(pgerrcode.WrongObjectType, "op ANY/ALL (array) requires array on right side")
	}
	test := func(item *tree.Expr) *tree.Expr {
		e := b.operator(operator, subject, item)
		if e.Type.Kind != schema.Bool {
			b.fail(pgerrcode.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
		}
		return notIf(all, e) // x op ALL is NOT (NOT (x op item) for any item)
	}
	comparison := tree.Comparisons[operator]
	membership := comparison == tree.Equal && !all || comparison == tree.NotEqual && all
	folded := b.folded(array)
	if comparison == 0 {
		if e := b.anyPattern(folded, test); e != nil {
			return notIf(all, e)
		}
	}
	items, spelled := b.itemsOf(folded)
	switch {
	case spelled && membership:
		return notIf(all, b.in(subject, items))
	case spelled && len(items) <= maxSpelledOut:
		return notIf(all, or(tree.Map(items, test)...))
	case membership && typesClash(subject.Type, array.Type.Element()):
		subjectType := subject.Type
		subject = b.keyBeside(subject, array.Type.Element())
		array = mapped(array, func(item *tree.Expr) *tree.Expr { return b.keyBeside(item, subjectType) })
	case membership:
		var item *tree.Expr
		subject, item = b.comparable(comparison, subject, element(array))
		subject, array = tree.Canonical(subject), tree.Canonical(b.coerce(array, schema.ListOf(item.Type)))
	case subject.Has(tree.HasSubquery):
		b.refuse("a subquery before " + operator + " ANY or ALL of an array")
	default:
		subject, array = tree.Boolean(true), mapped(array, test)
	}
	return notIf(all, computed(pgfunc.Member, pgfunc.Bool, subject, array))
}
