package bind

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/match"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// searchOptions has the named arguments of a search function.
type searchOptions struct {
	function string
	values   map[string]any
	// isAwaited says that one is a parameter without a value yet.
	isAwaited bool
}

func (b *binder) searchArguments(function string, given arguments, allowed ...string) (positional []*tree.Expr, _ searchOptions) {
	positional, options := given.values[:len(given.values)-len(given.names)], searchOptions{function: function, values: map[string]any{}}
	for i, name := range given.names {
		if _, isRepeated := options.values[name]; isRepeated || !slices.Contains(allowed, name) {
			b.check(noFunction(function, given, false))
		}
		value := given.values[len(positional)+i]
		if name == "edits" {
			value = b.folded(b.typed(value, pgfunc.Int4))
		} else {
			value = b.searchTexts(function, []*tree.Expr{value})[0]
		}
		if varies(value) {
			b.fail(pgerrcode.FeatureNotSupported, "only one pattern of %s, and not its %s, may differ from row to row", function, name)
		}
		options.values[name], options.isAwaited = value.Value, options.isAwaited || value.Has(tree.HasParameter)
		if name == "edits" && value.Type.Kind != schema.Int16 && value.Type.Kind != schema.Int32 && value.Type.Kind != schema.Int64 {
			options.values[name] = nil
		}
	}
	return positional, options
}

// chosen returns the place of an option's value. The first is the default.
func (b *binder) chosen(o searchOptions, name string, choices ...string) int {
	value, isGiven := o.values[name]
	text, _ := value.(string)
	place, last := slices.Index(choices, strings.ToLower(text)), len(choices)-1
	if isGiven && place < 0 {
		b.fail(pgerrcode.InvalidParameterValue, "%s of %s must be '%s' or '%s'", name, o.function, strings.Join(choices[:last], "', '"), choices[last])
	}
	return max(place, 0)
}

func (b *binder) language(o searchOptions) string {
	value, isGiven := o.values["stem"]
	name, _ := value.(string)
	if isGiven && name == "" {
		b.check(match.UnknownLanguage(name))
	}
	return strings.ToLower(name)
}

var optionsOfSearch = []string{"mode", "edits", "stem"}

func (b *binder) searchBy(o searchOptions, anyCase bool) match.Search {
	value, isGiven := o.values["edits"]
	edits, isNumber := value.(int64)
	if isGiven && (!isNumber || edits < 0 || edits > match.MaxEdits) {
		b.fail(pgerrcode.InvalidParameterValue, "edits of %s must be 0, 1, 2 or 3", o.function)
	}
	s := match.Search{Mode: match.SearchMode(b.chosen(o, "mode", "substring", "word", "any")), AnyCase: anyCase, Edits: int(edits), Stem: b.language(o)}
	b.check(s.Check())
	return s
}
