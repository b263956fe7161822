package bind

import (
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/match"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

const rankName, inSubqueryHint = "search_rank", "Rank the rows in a subquery."

// ranking is what a query's ranks share.
type ranking struct {
	stmt        *pg.SelectStmt
	usesWindows bool
	ranks       []*tree.Expr
}

var (
	countsType = schema.ListOf(pgfunc.Int8)
	bm25       = &pgfunc.Function{Name: "BM25", Batch: func(args *schema.Batch, out *schema.Vector) error {
		for row := range args.Len {
			if counts, totals := args.Columns[0], args.Columns[1]; counts.IsNull(row) {
				out.Append(nil)
			} else {
				out.Append(match.BM25(integersAt(counts, row), integersAt(totals, row)))
			}
		}
		return nil
	}}
)

func integersAt(lists *schema.Vector, row int) []int64 {
	return lists.Children[0].Ints[lists.Offsets[row]:lists.Offsets[row+1]]
}

// rank needs totals over all of the query's rows. A subquery that reads them again gets those, so that none is
// held. Only rows that could be others the second time go through a window.
func (b *binder) rank(s *scope, node *pg.FuncCall, given arguments) *tree.Expr {
	positional, options := b.searchArguments(rankName, given, "stem")
	if len(positional) != 2 {
		b.check(noFunction(rankName, given, false))
	}
	if s.allows&tree.HasWindow == 0 {
		b.check(pgerr.New(pgerrcode.WindowingError, "%s is not allowed in %s", rankName, s.clause).WithHint(inSubqueryHint))
	}
	target, words := b.searchTarget(rankName, positional[0]), b.searchTexts(rankName, positional[1:])[0]
	if varies(words) {
		b.fail(pgerrcode.FeatureNotSupported, "the words of %s must be a constant or a parameter", rankName)
	} else if words.Has(tree.HasParameter) || options.isAwaited || words.IsNull() {
		return tree.Null(pgfunc.Float8)
	}
	language := b.language(options)
	terms, err := match.NewTerms(words.Value.(string), language)
	b.check(err)
	name, r := fmt.Sprintf("%s %s %q", rankName, language, words.Value), s.ranking
	counts := b.termCounts(name, terms, target)
	if same := slices.IndexFunc(r.ranks, func(e *tree.Expr) bool { return e.Args[0].Equal(counts) }); same >= 0 {
		return r.ranks[same]
	}
	again, before := &scope{parent: s.parent, ctes: s.ctes}, b.unrepeatable-b.groupings
	rows := b.from(again, r.stmt)
	rows.Where = b.where(again, r.stmt)
	var totals *tree.Expr
	if b.unrepeatable-b.groupings == before && !target.Has(^tree.HasColumn&^tree.HasParameter) {
		totals = b.totalsOf(b.derived(rows), terms, b.termCounts(name, terms, b.known(b.expr(again.enter("SELECT", 0), node.Args[0]))))
	} else {
		b.checkAggregatePlace(s, tree.HasWindow, []*tree.Expr{target})
		r.usesWindows, totals = true, b.arrayOf(b.totals(terms, counts, true))
	}
	r.ranks = append(r.ranks, computed(bm25, pgfunc.Float8, counts, totals))
	return r.ranks[len(r.ranks)-1]
}

// checkRanksAlone fails if ranks go through a window, since they are about to be grouped or put into another.
func (b *binder) checkRanksAlone(s *scope) {
	if s.ranking != nil && s.ranking.usesWindows {
		b.check(pgerr.New(pgerrcode.FeatureNotSupported, "%s of rows that can be read only once cannot be in an aggregate, a group or a window", rankName).WithHint(inSubqueryHint))
	}
}

// termCounts gives what Terms.Count does, or NULL for a target that has no string.
func (b *binder) termCounts(name string, terms *match.Terms, target *tree.Expr) *tree.Expr {
	return computed(&pgfunc.Function{Name: name, Batch: func(args *schema.Batch, out *schema.Vector) error {
		counts := make([]int64, 1+terms.Len())
		for row := range args.Len {
			clear(counts)
			isNull := true
			if _, err := tree.VisitLeaves(target.Type, target.Lake, args.Columns[0], row, func(leaf []byte) bool {
				terms.Count(b.Env.Context, counts, leaf)
				isNull = false
				return true
			}); err != nil {
				return err
			} else if isNull {
				out.Append(nil)
			} else {
				out.AppendInts(counts)
			}
		}
		return b.Env.Context.Err()
	}}, countsType, target)
}

func (b *binder) totalsOf(rows *tree.Derived, terms *match.Terms, counts *tree.Expr) *tree.Expr {
	sums := b.derived(&tree.Block{From: rows, Grouped: true})
	totals := b.arrayOf(tree.Map(b.totals(terms, b.expose(rows, counts), false), func(total *tree.Expr) *tree.Expr { return b.expose(sums, total) }))
	return computed(pgfunc.Ahead, totals.Type, enclosed(&tree.Block{From: sums, Outputs: []*tree.Expr{totals}, Names: []string{""}}))
}

// totals returns the aggregates that match.BM25 needs.
func (b *binder) totals(terms *match.Terms, counts *tree.Expr, overWindow bool) []*tree.Expr {
	total := func(aggregator, sql string) *tree.Expr {
		call := aggregated(&pgfunc.Function{Name: aggregator + sql, Aggregator: aggregator, SQL: sql}, pgfunc.Int8, counts)
		if overWindow {
			call.Form, call.Traits = tree.Windowed, tree.HasWindow
		}
		return tree.New(*call)
	}
	totals := []*tree.Expr{total("count", "$1"), total("sum", "list_extract($1, 1)")}
	for i := range terms.Len() {
		totals = append(totals, total("count", fmt.Sprintf("nullif(list_extract($1, %d), 0)", i+2)))
	}
	return totals
}
