package bind

import (
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/match"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// searchFunction defines a function that takes targets, and then patterns.
type searchFunction struct {
	anyCase bool
	// ofMany is set for one that takes one target and the option case. The others take one pattern.
	ofMany func(patterns []string, anyCase bool) (*match.Pattern, error)
}

var searchFunctions = map[string]searchFunction{
	"search": {}, "isearch": {anyCase: true}, "search_substring": {ofMany: match.AllSubstrings}, "search_word": {ofMany: match.AllPhrases},
}

// compiler returns how a call makes a Pattern, and a text that tells that from other ways.
func (b *binder) compiler(f searchFunction, options searchOptions) (func(patterns []string) (*match.Pattern, error), string) {
	if f.ofMany != nil {
		anyCase := b.chosen(options, "case", "sensitive", "insensitive") == 1
		return func(patterns []string) (*match.Pattern, error) { return f.ofMany(patterns, anyCase) }, fmt.Sprint(anyCase)
	}
	s := b.searchBy(options, f.anyCase)
	return func(patterns []string) (*match.Pattern, error) { return s.Compile(patterns[0]) }, fmt.Sprint(s)
}

func (b *binder) search(name string, f searchFunction, given arguments) *tree.Expr {
	allowed, split := optionsOfSearch, len(given.values)-len(given.names)-1
	if f.ofMany != nil {
		allowed, split = []string{"case"}, 1
	}
	positional, options := b.searchArguments(name, given, allowed...)
	if len(positional) < 2 {
		b.check(noFunction(name, given, false))
	}
	targets := tree.Map(positional[:split], func(target *tree.Expr) *tree.Expr { return b.searchTarget(name, target) })
	patterns := b.searchTexts(name, positional[split:])
	varying := slices.IndexFunc(patterns, varies)
	if slices.ContainsFunc(patterns[varying+1:], varies) {
		b.fail(pgerrcode.FeatureNotSupported, "only one pattern of %s may differ from row to row", name)
	}
	if options.isAwaited || slices.ContainsFunc(patterns, func(e *tree.Expr) bool { return e.Has(tree.HasParameter) }) {
		return tree.New(tree.Expr{Form: tree.Matches, Type: pgfunc.Bool, Args: append(targets, patterns...)})
	}
	compileAll, way := b.compiler(f, options)
	if slices.ContainsFunc(patterns, (*tree.Expr).IsNull) {
		return tree.Null(pgfunc.Bool)
	}
	constants := tree.Map(patterns, func(e *tree.Expr) (text string) { text, _ = e.Value.(string); return text })
	if varying >= 0 {
		compile := func(text string) (*match.Pattern, error) {
			return compileAll(slices.Replace(slices.Clone(constants), varying, varying+1, text))
		}
		name = fmt.Sprintf("%s %s %q", name, way, constants)
		return or(tree.Map(targets, func(target *tree.Expr) *tree.Expr { return b.varyingSearch(name, compile, target, patterns[varying]) })...)
	}
	pattern, err := compileAll(constants)
	b.check(err)
	for i, target := range targets {
		targets[i] = matches(target, pattern, nil)
	}
	return or(targets...)
}

const highlightName = "search_highlight"

func (b *binder) highlight(given arguments) *tree.Expr {
	positional, options := b.searchArguments(highlightName, given, optionsOfSearch...)
	if len(positional) != 2 {
		b.check(noFunction(highlightName, given, false))
	} else if target := positional[0].Type; target.Kind != schema.String {
		b.check(pgerr.New(pgerrcode.DatatypeMismatch, "%s gives positions in text, not in %s", highlightName, pgfunc.TypeName(target)).WithHint("Cast it to text."))
	}
	args, returns := []*tree.Expr{b.coerce(positional[0], pgfunc.Text), b.searchTexts(highlightName, positional[1:])[0]}, schema.ListOf(pgfunc.Int4)
	if options.isAwaited {
		return tree.Null(returns)
	}
	s := b.searchBy(options, true)
	compile := pgfunc.CachePatterns(s.Compile)
	if text, isConstant := args[1].Value.(string); isConstant {
		_, err := compile(text)
		b.check(err)
	}
	return b.apply(&pgfunc.Function{Name: fmt.Sprint(highlightName, s), Call: func(env *pgfunc.Env, _ []schema.Type, args []any) (any, error) {
		pattern, err := compile(args[1].(string))
		if err != nil {
			return nil, err
		}
		spans, err := pattern.Highlights(env.Context, []byte(args[0].(string)))
		positions := make([]any, 0, 2*len(spans))
		for _, span := range spans {
			positions = append(positions, int64(span.Start+1), int64(span.End-span.Start))
		}
		return positions, err
	}}, args, returns)
}

func varies(e *tree.Expr) bool { return e.Has(^tree.HasParameter) }

// varyingSearch binds a search whose pattern is known only as the query runs. The name tells what compile does.
func (b *binder) varyingSearch(name string, compile func(string) (*match.Pattern, error), target, pattern *tree.Expr) *tree.Expr {
	cached := pgfunc.CachePatterns(compile)
	f := &pgfunc.Function{Name: name, Compile: compile}
	f.Batch = tree.LeafMatcher(b.Env.Context, target.Type, target.Lake, func(args *schema.Batch, row int) (*match.Pattern, error) {
		if args.Columns[1].IsNull(row) {
			return nil, nil
		}
		return cached(string(args.Columns[1].Bytes(row)))
	})
	return computed(f, pgfunc.Bool, target, pattern)
}

func (b *binder) searchTarget(function string, target *tree.Expr) *tree.Expr {
	target = b.known(target)
	t := target.Type
	if target.Lake != nil {
		t = *target.Lake
	}
	if !t.Searchable() {
		b.check(pgerr.New(pgerrcode.DatatypeMismatch, "%s cannot search a value of type %s that holds no string", function, pgfunc.TypeName(target.Type)).
			WithHint("Cast it to text to search its text form."))
	}
	if t.Kind == schema.Struct && target.Lake == nil {
		b.check(pgerr.New(pgerrcode.DatatypeMismatch, "%s cannot search a whole row", function).WithHint("List the columns to search."))
	}
	return target
}

// searchTexts makes constants of the patterns and options that can be.
func (b *binder) searchTexts(function string, args []*tree.Expr) []*tree.Expr {
	return tree.Map(args, func(arg *tree.Expr) *tree.Expr {
		if arg.Type.Kind != schema.String {
			b.fail(pgerrcode.DatatypeMismatch, "the pattern of %s must be text, not %s", function, pgfunc.TypeName(arg.Type))
		}
		return b.folded(b.coerce(arg, pgfunc.Text))
	})
}

func matches(target *tree.Expr, pattern *match.Pattern, text any) *tree.Expr {
	if value, ok := target.Value.(string); ok && target.Form == tree.Constant && target.Type.Kind == schema.String && len(value) <= maxMatchedConstant {
		return tree.Boolean(pattern.Match([]byte(value)))
	}
	return tree.New(tree.Expr{Form: tree.Matches, Type: pgfunc.Bool, Lake: target.Lake, Args: []*tree.Expr{target}, Pattern: pattern, Value: text})
}

// constantPattern compiles the pattern of LIKE or a regular expression once, if it is the same for every row.
func (b *binder) constantPattern(f *pgfunc.Function, args []*tree.Expr) *tree.Expr {
	if f.Compile == nil {
		return nil
	}
	text := b.folded(args[1])
	switch {
	case text.IsNull():
		return tree.Null(pgfunc.Bool)
	case text.Form != tree.Constant:
		return nil
	}
	pattern, err := f.Compile(text.Value.(string))
	b.check(err)
	if f.Meaning == pgfunc.Like {
		return notIf(f.Negated, matches(args[0], pattern, text.Value))
	}
	return notIf(f.Negated, matches(args[0], pattern, nil))
}

// anyPattern makes one test of a long array of constant patterns. It returns nil for any other array or test.
func (b *binder) anyPattern(array *tree.Expr, test func(item *tree.Expr) *tree.Expr) *tree.Expr {
	texts, _ := array.Value.([]any)
	if array.Form != tree.Constant || len(texts) <= match.MaxSeparatePatterns || array.Type.Element().Kind != schema.String {
		return nil
	}
	t, ok := tree.PatternTest(test(element(array)))
	if !ok || !t.Key.Is(pgfunc.Element) {
		return nil
	}
	e, err := t.AnyOf(b.Env.Context, texts)
	b.check(err)
	return e
}
