package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// computeFirst moves FROM, WHERE and the chosen parts of the outputs and keys into a subquery, which it returns.
func (b *binder) computeFirst(q *tree.Block, chosen func(*tree.Expr) bool) *tree.Block {
	rows := &tree.Derived{Query: &tree.Block{From: q.From, Where: q.Where}}
	own := tree.ColumnsOf(q.From)
	// A shared part must stay shared: DuckDB knows a key in the outputs by its text, and each copy of
	// a call into Go is printed differently.
	done := make(map[*tree.Expr]*tree.Expr)
	var through func(e *tree.Expr) *tree.Expr
	through = func(e *tree.Expr) *tree.Expr {
		switch {
		case done[e] != nil:
		case chosen(e), e.Form == tree.Reference && slices.Contains(own, e.Column):
			done[e] = b.expose(rows, e)
		case e.Form == tree.Subquery:
			replaceOuter(e.Query, through)
			done[e] = e
		default:
			done[e] = e.Replace(func(part *tree.Expr) *tree.Expr {
				if part == e {
					return nil
				}
				return through(part)
			})
		}
		return done[e]
	}
	q.Outputs, q.GroupBy = tree.Map(q.Outputs, through), tree.Map(q.GroupBy, through)
	q.From, q.Where = rows, nil
	return rows.Query
}

// once marks a part of an aggregate or a window that is to be computed ahead of it. Where it stands
// in the statement tells a volatile one from another that is written alike.
func once(e *tree.Expr, location int32) *tree.Expr {
	if !e.Has(tree.Volatile | tree.HasSubquery) {
		location = 0
	}
	return computedWith(pgfunc.Once, location, e.Type, e)
}

// computeShared gives each pgfunc.Once in the query's aggregates or windows a column, the inner ones first.
func (b *binder) computeShared(q *tree.Block) {
	shared := func(e *tree.Expr) bool { return e.Is(pgfunc.Once) }
	for q.OutputsHave(tree.HasAggregate|tree.HasWindow) && tree.Contains(q.Outputs, shared) {
		b.computeFirst(q, func(e *tree.Expr) bool { return shared(e) && !tree.Contains(e.Args, shared) })
	}
}

// replaceOuter applies replace to what a subquery may take from the queries around it, and to
// nothing that it computes itself.
func replaceOuter(q *tree.Block, replace func(*tree.Expr) *tree.Expr) {
	q.Rewrite(func(e *tree.Expr) *tree.Expr {
		return e.Replace(func(e *tree.Expr) *tree.Expr {
			if e.Form == tree.Reference || e.Form == tree.Subquery || e.Form == tree.OuterAggregate {
				return replace(e)
			}
			return nil
		})
	})
}

// expandSetKeys computes keys such as unnest(tags) before grouping, since they multiply the rows.
func (b *binder) expandSetKeys(q *tree.Block) {
	if q.OutputsHave(tree.HasSet) {
		b.expandNestedSets(b.computeFirst(q, func(e *tree.Expr) bool { return e.Has(tree.HasSet) }))
	}
}

// expandNestedSets gives each level of set-returning functions inside others a query of its own.
func (b *binder) expandNestedSets(q *tree.Block) {
	nested := func(e *tree.Expr) bool { return e.Is(pgfunc.Unnest) && e.Args[0].Has(tree.HasSet) }
	for q.OutputsHave(tree.HasSet) && tree.Contains(q.Outputs, nested) {
		b.computeFirst(q, func(e *tree.Expr) bool {
			return e.Form == tree.Windowed || e.Is(pgfunc.Unnest) && !e.Args[0].Has(tree.HasSet)
		})
	}
}

// expose returns the column of a subquery that gives e, adding one if need be.
func (b *binder) expose(d *tree.Derived, e *tree.Expr) *tree.Expr {
	place := include(d.Query, e)
	if place == maxAggregates {
		b.fail(pgerrcode.StatementTooComplex, "a query can have at most %d aggregates", maxAggregates)
	}
	if place == len(d.Columns) {
		d.Query.Names, d.Columns = append(d.Query.Names, ""), append(d.Columns, b.columnFor("", e))
	}
	return d.Columns[place].Reference()
}
