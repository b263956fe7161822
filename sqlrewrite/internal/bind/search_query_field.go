package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/match"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/querybox"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

func comparisonOf(t *querybox.Term) tree.Comparison { return tree.Comparisons[cmp.Or(t.Operator, "=")] }

func asksPresence(t *querybox.Term) bool { return t.Value == "*" && t.Operator == "" && !t.IsQuoted }

func hasWildcard(t *querybox.Term) bool {
	return strings.Contains(t.Value, "*") && t.Operator == "" && !t.IsQuoted
}

func (x *box) testColumn(column *tree.Expr, t *querybox.Term) *tree.Expr {
	comparison, kind := comparisonOf(t), column.Type.Kind
	switch {
	case t.Value == "" && !t.IsQuoted:
		x.failAt(t.At, pgerr.New(pgerrcode.SyntaxError, "a value must follow %s with no space between", t.Text).WithHint(quoteHint))
	case asksPresence(t):
		return not(isNull(column))
	case kind == schema.String && t.Operator != "" && (comparison == tree.Equal || !match.IsNumber(t.Value)):
		return x.compare(comparison, column, x.constant(pgfunc.Text, t.Value))
	case kind == schema.List && !column.Type.Searchable():
		column = x.cast(column, pgfunc.TextArray)
	case kind == schema.JSON:
		return x.testNested(column, x.cast(column, pgfunc.Text), t, x.isTarget(column))
	case kind == schema.String || kind == schema.List:
	case hasWildcard(t) || t.Edits > 0:
		column = x.cast(column, pgfunc.Text)
	default:
		return x.compare(comparison, column, x.valueFor(column.Type, t))
	}
	return matches(column, x.textTest(t, x.isTarget(column)), nil)
}

func (x *box) valueFor(columnType schema.Type, t *querybox.Term) *tree.Expr {
	valueType := loosened(columnType)
	value, err := pgvalue.ParseText(valueType, t.Value, &x.Env.Style)
	if err != nil && pgfunc.IsInteger(valueType) && match.IsNumber(t.Value) { // it has a fraction, or is out of range
		valueType = pgfunc.Numeric
		value, err = pgvalue.ParseText(valueType, t.Value, &x.Env.Style)
	}
	if err != nil {
		x.failAt(t.At, pgerr.From(err).WithHint("%s is a column. "+quoteHint, t.Name))
	}
	return x.constant(valueType, value)
}

// textTest is what a term asks of a field's text. In prose a part is enough.
func (x *box) textTest(t *querybox.Term, isProse bool) *match.Pattern {
	switch {
	case t.Operator == "=":
		return x.compiled(match.Equal(t.Value))
	case t.Operator != "":
		return match.Beside(t.Value, t.Operator, comparisonOf(t).Holds)
	case t.Edits > 0 || isProse && !hasWildcard(t):
		return x.substring(t.Value, t.Edits)
	}
	like := match.EscapeLike(t.Value)
	if hasWildcard(t) {
		like = strings.ReplaceAll(like, "*", "%")
	}
	if isProse {
		like = "%" + like + "%"
	}
	return x.compiled(match.Like(like, `\`, true))
}

// keyed is a key of a nested value.
type keyed struct{ object, key *tree.Expr }

// places lists where a name may be: under the nested column that it starts with, and in each nested target.
func (x *box) places(name string) (places []keyed) {
	parts := strings.Split(name, ".")
	if len(parts) > 1 && slices.ContainsFunc(x.columns, func(c named) bool { return strings.EqualFold(c.name, parts[0]) && c.expr.Type.Kind == schema.JSON }) {
		places = x.placesIn(x.column(parts[0]), parts[1:])
	}
	for _, target := range x.targets {
		places = append(places, x.placesIn(target, parts)...)
	}
	return places
}

// placesIn tries each dot both as a step and as part of a key, since OpenTelemetry has keys such as service.name.
func (x *box) placesIn(object *tree.Expr, parts []string) (places []keyed) {
	if object.Type.Kind != schema.JSON {
		return nil
	}
	for taken := 1; taken <= len(parts); taken++ {
		if len(parts) > maxFreeDots+1 && taken > 1 && taken < len(parts) {
			continue
		}
		key := x.constant(pgfunc.Text, strings.Join(parts[:taken], "."))
		switch {
		case object.Lake != nil && tree.LakeAt(object.Lake, key) == nil:
		case taken == len(parts):
			places = append(places, keyed{object, key})
		case len(parts) <= maxNameParts:
			places = append(places, x.placesIn(x.operator("->", object, key), parts[taken:])...)
		}
	}
	return places
}

// has is true if the key's value is there and is not null.
func (x *box) has(place keyed) *tree.Expr {
	return matches(x.operator("->>", place.object, place.key), x.substring("", 0), nil)
}

func (x *box) testPlace(place keyed, t *querybox.Term) *tree.Expr {
	if asksPresence(t) {
		return x.has(place)
	}
	return x.testNested(x.operator("->", place.object, place.key), x.operator("->>", place.object, place.key), t, false)
}

// testNested tests the strings in a value at any depth, and its text if that may be a number, a boolean or an array of those.
func (x *box) testNested(value, text *tree.Expr, t *querybox.Term, isProse bool) *tree.Expr {
	pattern, inStrings := x.textTest(t, isProse), tree.Boolean(false)
	if value.Lake == nil || value.Lake.Searchable() {
		inStrings = matches(value, pattern, nil)
	}
	switch {
	case comparisonOf(t) == tree.Equal && t.Edits == 0 && match.IsNumber(t.Value):
		return or(inStrings, matches(text, match.SameNumber(t.Value).OrItem(), nil))
	case match.IsNumber(strings.Trim(t.Value, "*")), strings.EqualFold(t.Value, "true"), strings.EqualFold(t.Value, "false"),
		value.Lake != nil && !value.Lake.Nested() && value.Lake.Kind != schema.String:
		return or(inStrings, matches(text, x.textTest(t, false).OrItem(), nil))
	}
	return inStrings
}
