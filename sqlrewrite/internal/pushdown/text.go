package pushdown

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pgsearch/pgsearch/internal/data/match"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// target returns a Text filter without its pattern for a text column, a nested column, or a path
// of constant keys into one.
func (t translator) target(e *tree.Expr) (target scan.Text, ok bool) {
	if place, ok := fieldOf(t.table, e); ok {
		// A nested column that is cast to text has its keys and numbers in it.
		return scan.Text{Column: place}, e.Type.Kind == e.Column.Type.Kind
	}
	if e.Is(pgfunc.Texts) && e.Type.Element().Kind == schema.String {
		target, ok = t.target(e.Args[0])
		target.AsText = false
		return target, ok
	}
	asText := extractsText(e)
	if !asText && !extractsJSON(e) {
		return target, false
	}
	target, ok = t.target(e.Args[0])
	if !ok || e.Args[0].Type.Kind != schema.JSON || e.Args[1].Form != tree.Constant {
		return target, false
	}
	keys, isPath := e.Args[1].Value.([]any)
	if !isPath {
		keys = []any{e.Args[1].Value}
	}
	for _, key := range keys {
		name, ok := key.(string)
		if _, err := strconv.Atoi(strings.TrimSpace(name)); !ok || isPath && err == nil { // it may be a place in an array
			return target, false
		}
		target.Path = append(target.Path, name)
	}
	target.AsText = asText
	return target, len(keys) > 0
}

func extractsText(e *tree.Expr) bool {
	return e.Means(pgfunc.Extracts) && e.Function.Returns.Kind == schema.String
}

func extractsJSON(e *tree.Expr) bool {
	return e.Means(pgfunc.Extracts) && !extractsText(e) && e.Type.Kind == schema.JSON
}

// leavesAreIn reports whether all the strings of e are string leaves of its first argument.
func leavesAreIn(e *tree.Expr) bool {
	switch {
	case e.Is(pgfunc.Item):
		return e.Type.Kind == schema.String && e.Args[0].Type.Element().Kind == schema.String
	case extractsText(e):
		lake := tree.LakeAt(e.Args[0].Lake, e.Args[1])
		return lake != nil && lake.Kind == schema.String
	}
	return extractsJSON(e) && e.Lake != nil
}

// matching translates "subject matches the pattern", unless the pattern could not be made.
func (t translator) matching(subject *tree.Expr, pattern *match.Pattern, err error) translation {
	if err != nil {
		return translation{}
	}
	if subject.Is(pgfunc.Coalesce) && len(subject.Args) == 2 && subject.Type.Kind == schema.String {
		fallback, ok := subject.Args[1].Value.(string)
		if !ok || subject.Args[1].Form != tree.Constant || pattern.Match([]byte(fallback)) {
			return translation{}
		}
		subject = subject.Args[0]
	}
	if target, ok := t.target(subject); ok {
		target.Pattern = pattern
		return exactly(target)
	}
	if (subject.Means(pgfunc.Excerpts) || subject.Means(pgfunc.Lowers)) && subject.Type.Kind == schema.String {
		pattern = pattern.Loosened()
	} else if !leavesAreIn(subject) {
		return translation{}
	}
	if pattern == nil {
		return translation{}
	}
	return translation{filter: t.matching(subject.Args[0], pattern, nil).filter}
}

// like translates "subject LIKE pattern", also where the subject is lower(column).
func (t translator) like(subject *tree.Expr, text string) translation {
	if subject.Means(pgfunc.Lowers) {
		pattern, err := match.LowerLike(text, `\`)
		return t.matching(subject.Args[0], pattern, err)
	}
	pattern, err := match.Like(text, `\`, false)
	return t.matching(subject, pattern, err)
}

// startingWith translates LIKE for a constant text that follows before, a wildcard or nothing.
func (t translator) startingWith(subject *tree.Expr, before string, text *tree.Expr) translation {
	if !t.reads(subject) {
		return translation{}
	}
	value, _ := t.value(text)
	if text, ok := value.(string); ok && subject.Type.Kind == schema.String {
		return t.like(subject, before+match.EscapeLike(text)+"%")
	}
	return translation{}
}

// text translates a search, a pattern operator, starts_with, @>, &&, a jsonpath, or 'text' = ANY (column).
func (t translator) text(e *tree.Expr) translation {
	switch {
	case e.Form == tree.Matches && e.Value != nil && e.Args[0].Means(pgfunc.Lowers):
		return t.like(e.Args[0], e.Value.(string))
	case e.Form == tree.Matches && tree.SameShape(e.Lake, e.Args[0].Lake):
		return t.matching(e.Args[0], e.Pattern, nil)
	case e.Means(pgfunc.StartsWith):
		return t.startingWith(e.Args[0], "", e.Args[1])
	case e.Means(pgfunc.ContainsJSON) && e.Args[1].Form == tree.Constant && !e.Args[1].IsNull():
		if target, ok := t.target(e.Args[0]); ok {
			return translation{filter: containing(target, decoded(e.Args[1].Value.(string)))}
		}
	case e.Means(pgfunc.FindsPath), e.Means(pgfunc.MatchesPath):
		return translation{filter: t.jsonPath(e)}
	case e.Means(pgfunc.MatchesRegex) && e.Args[1].Form == tree.Constant && e.Args[2].Form == tree.Constant:
		if text, ok := e.Args[1].Value.(string); ok && (e.Args[2].Value == "" || e.Args[2].Value == "i") {
			pattern, err := match.Regex(text, e.Args[2].Value == "i")
			return t.matching(e.Args[0], pattern, err)
		}
	case e.Means(pgfunc.HasAll), e.Means(pgfunc.HasAny) && e.Args[1].Form == tree.Constant:
		return t.holding(e.Args[0], e.Args[1], e.Means(pgfunc.HasAll))
	case e.Means(pgfunc.AllIn), e.Means(pgfunc.HasAny):
		return t.holding(e.Args[1], e.Args[0], e.Means(pgfunc.AllIn))
	case e.Is(pgfunc.Member) && e.Args[0].Form == tree.Constant && e.Args[0].Type.Kind == schema.String && !e.Args[0].IsNull():
		pattern, err := match.Equal(e.Args[0].Value.(string))
		return t.matching(e.Args[1], pattern, err)
	}
	return translation{}
}

// holding translates "an array of text holds all the items of a constant one", or any of them.
func (t translator) holding(array, wanted *tree.Expr, all bool) translation {
	items, ok := wanted.Value.([]any)
	if !ok || wanted.Form != tree.Constant || wanted.Type.Element().Kind != schema.String || len(items) > maxSearches {
		return translation{}
	}
	texts := slices.DeleteFunc(slices.Clone(items), func(item any) bool { return item == nil })
	return translation{filter: joined(all, texts, func(text any) translation {
		pattern, err := match.Equal(text.(string))
		return t.matching(array, pattern, err)
	}).filter}
}

// position translates the comparisons of strpos that ask whether a text occurs, or comes first.
func (t translator) position(operator tree.Comparison, call *tree.Expr, place int64) translation {
	if before, ok := positionAsLike(operator, place); ok {
		return t.startingWith(call.Args[0], before, call.Args[1])
	}
	return translation{}
}

// positionAsLike returns what stands before the text in a LIKE pattern that means the same.
func positionAsLike(operator tree.Comparison, place int64) (before string, ok bool) {
	if place == 0 && (operator == tree.Greater || operator == tree.NotEqual) || place == 1 && operator == tree.Greater|tree.Equal {
		return "%", true
	}
	return "", place == 1 && operator == tree.Equal
}

// textIn translates IN for a text that is not a plain column. It reports false for other subjects.
func (t translator) textIn(subject *tree.Expr, items []*tree.Expr) (translation, bool) {
	if subject.Type.Kind != schema.String || subject.Form == tree.Reference || subject.Means(pgfunc.Lowers) && len(items) <= maxSearches {
		return translation{}, false
	}
	var texts []string
	for _, item := range items {
		if item.Form != tree.Constant {
			return translation{}, false
		}
		if text, ok := item.Value.(string); ok {
			texts = append(texts, text)
		}
	}
	return t.textEqual(subject, texts), true
}

func (t translator) textEqual(subject *tree.Expr, texts []string) translation {
	if subject.Means(pgfunc.Lowers) && len(texts) == 1 {
		return t.like(subject, match.EscapeLike(texts[0]))
	}
	pattern, err := match.Equal(texts...)
	return t.matching(subject, pattern, err)
}
