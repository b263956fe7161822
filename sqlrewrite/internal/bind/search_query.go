package bind

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/match"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/querybox"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

const queryName, queryMatchesName = "search_query", "search_query_matches"

// box writes out one call's query as the conditions that it stands for.
type box struct {
	*binder
	targets []*tree.Expr
	query   *tree.Expr
	// text is the query's value, and location the byte of the statement at which its literal stands, if not 0.
	text     string
	location int32
	// columns are those of the targets' tables.
	columns []named
}

// openBox returns the parsed query too, unless it is NULL or waits for a parameter.
func (b *binder) openBox(s *scope, function string, given arguments) (*box, *querybox.Clause) {
	positional, _ := b.searchArguments(function, given)
	last := len(positional) - 1
	if last < 1 {
		b.check(noFunction(function, given, false))
	}
	x := &box{binder: b, query: b.searchTexts(function, positional[last:])[0]}
	x.targets = tree.Map(positional[:last], func(target *tree.Expr) *tree.Expr { return b.searchTarget(function, target) })
	if varies(x.query) {
		b.check(pgerr.New(pgerrcode.FeatureNotSupported, "the query of %s must be a constant or a parameter", function).
			WithHint("search and isearch take a pattern from a column."))
	}
	text, isKnown := x.query.Value.(string)
	if !isKnown || x.query.Form != tree.Constant {
		return x, nil
	}
	x.text, x.location = text, positional[last].Location
	clause, mistake := querybox.Parse(text)
	if mistake != nil {
		x.failAt(mistake.At, pgerr.New(pgerrcode.SyntaxError, "%s", mistake.Problem).WithHint(quoteHint))
	}
	x.columns = columnsBeside(s, x.targets)
	return x, &clause
}

const quoteHint = "To find text as it is, put it in double quotes."

func columnsBeside(s *scope, targets []*tree.Expr) (columns []named) {
	for _, target := range targets {
		target.Walk(func(e *tree.Expr) {
			isThat := func(c named) bool { return c.expr.Column == e.Column }
			for level := s; level != nil && e.Form == tree.Reference && !slices.ContainsFunc(columns, isThat); level = level.parent {
				// A table comes before a join that lists its columns again.
				if i := slices.IndexFunc(level.items, func(it *item) bool { return slices.ContainsFunc(it.columns, isThat) }); i >= 0 {
					columns = append(columns, level.items[i].visible()...)
				}
			}
		})
	}
	return columns
}

// failAt points at a byte of the query: in the message, and in the statement too if the query is a plain literal there.
func (x *box) failAt(at int, err *pgerr.Error) {
	before := x.text[:at]
	if spelled, start := "'"+strings.ReplaceAll(before, "'", "''"), int(x.location); start > 0 && start < len(x.Text) && strings.HasPrefix(x.Text[start:], spelled) {
		x.at(int32(start + len(spelled)))
	}
	x.check(fmt.Errorf("%w, at character %d of the search query", err, utf8.RuneCountInString(before)+1))
}

func (b *binder) searchQuery(s *scope, given arguments) *tree.Expr {
	x, clause := b.openBox(s, queryName, given)
	switch {
	case clause != nil:
		return x.clause(*clause)
	case x.query.IsNull():
		return tree.Null(pgfunc.Bool)
	}
	return tree.New(tree.Expr{Form: tree.Matches, Type: pgfunc.Bool, Args: append(x.targets, x.query)})
}

// clause gives a condition that is never NULL.
func (x *box) clause(c querybox.Clause) *tree.Expr {
	switch {
	case c.Term != nil:
		return isTrue(x.term(c.Term))
	case c.AnyOf:
		return or(tree.Map(c.Parts, x.clause)...)
	}
	return notIf(c.Negated, and(tree.Map(c.Parts, x.clause)...))
}

func (x *box) compiled(pattern *match.Pattern, err error) *match.Pattern {
	x.check(err)
	return pattern
}

func (x *box) substring(text string, edits int) *match.Pattern {
	x.countText(text)
	return x.compiled(match.Search{AnyCase: true, Edits: edits}.Compile(text))
}

func (x *box) term(t *querybox.Term) *tree.Expr {
	if column := x.column(t.Name); column != nil {
		return x.testColumn(column, t)
	}
	pattern := x.substring(t.Text, t.Edits)
	asText := or(tree.Map(x.targets, func(target *tree.Expr) *tree.Expr { return matches(target, pattern, nil) })...)
	if t.Name == "" || t.Value == "" && !t.IsQuoted {
		return asText
	}
	var passes, isPresent []*tree.Expr
	for _, place := range x.places(t.Name) {
		passes, isPresent = append(passes, x.testPlace(place, t)), append(isPresent, x.has(place))
	}
	return or(append(passes, and(asText, not(isTrue(or(isPresent...)))))...)
}

// column returns nil if there is none of the name.
func (x *box) column(name string) *tree.Expr {
	for _, same := range spellings(tree.Identifier{}) {
		if i := slices.IndexFunc(x.columns, func(c named) bool { return same(c.name, name) }); i >= 0 && name != "" {
			return x.use(x.columns[i])[0].expr
		}
	}
	return nil
}

func (x *box) isTarget(column *tree.Expr) bool { return slices.ContainsFunc(x.targets, column.Equal) }

// queryMatches gives the different texts in the targets that the query's terms matched.
func (b *binder) queryMatches(s *scope, given arguments) *tree.Expr {
	x, clause := b.openBox(s, queryMatchesName, given)
	if clause == nil {
		return tree.Null(pgfunc.TextArray)
	}
	patterns := x.wanted(*clause, false)
	return computed(&pgfunc.Function{Name: queryMatchesName + " " + x.text, Batch: func(args *schema.Batch, out *schema.Vector) error {
		for row := range args.Len {
			found := []any{}
			for i, target := range x.targets {
				if _, err := tree.VisitLeaves(target.Type, target.Lake, args.Columns[i], row, func(leaf []byte) bool {
					found = x.appendMatched(found, patterns, leaf)
					return len(found) < maxMatchedTexts
				}); err != nil {
					return err
				}
			}
			out.Append(found)
		}
		return b.Env.Context.Err()
	}}, pgfunc.TextArray, x.targets...)
}

func (x *box) appendMatched(found []any, patterns []*match.Pattern, leaf []byte) []any {
	for _, pattern := range patterns {
		spans, _ := pattern.Highlights(x.Env.Context, leaf) // the caller sees that the context has ended
		if len(spans) == 0 {
			continue
		}
		characters := []rune(string(leaf))
		for _, span := range spans {
			if text := string(characters[span.Start:span.End]); len(found) < maxMatchedTexts && !slices.Contains(found, any(text)) {
				found = append(found, text)
			}
		}
	}
	return found
}

// wanted returns the texts that a clause looks for in the targets, and not those that it rules out.
func (x *box) wanted(c querybox.Clause, isNegated bool) (patterns []*match.Pattern) {
	for _, part := range c.Parts {
		patterns = append(patterns, x.wanted(part, isNegated != c.Negated)...)
	}
	if t := c.Term; t != nil && !isNegated {
		if column := x.column(t.Name); column == nil {
			return []*match.Pattern{x.substring(t.Text, t.Edits)}
		} else if x.isTarget(column) && t.Operator == "" {
			return []*match.Pattern{x.substring(t.Value, t.Edits)}
		}
	}
	return patterns
}
