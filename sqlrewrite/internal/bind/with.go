package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// withQuery is a query named by WITH. If running it twice gives the same rows, each reference gets
// a copy of its own, into which that reference's filters can be pushed.
type withQuery struct {
	node *pg.CommonTableExpr
	// scope is what the query can name.
	scope *scope
	// spare is a bound copy that no reference has taken.
	spare *tree.Block
	// shared serves the references that get no copy. Its Query is nil until one needs it.
	shared *tree.CTE
	// copyable is false for a query that must be computed once.
	copyable, defined bool
}

func (b *binder) with(s *scope, clause *pg.WithClause) {
	for _, item := range clause.Ctes {
		node := item.GetCommonTableExpr()
		b.at(node.Location)
		if node.SearchClause != nil || node.CycleClause != nil {
			b.refuse("SEARCH or CYCLE in WITH")
		}
		if slices.ContainsFunc(s.ctes, func(w *withQuery) bool { return w.node.Ctename == node.Ctename }) {
			b.fail(pgerrcode.DuplicateAlias, `WITH query name "%s" specified more than once`, node.Ctename)
		}
		b.countSource()
		w := &withQuery{node: node, scope: s.seeing(nil), shared: &tree.CTE{ID: b.nextID()}}
		s.ctes = append(s.ctes, w)
		if stmt := node.Ctequery.GetSelectStmt(); clause.Recursive && stmt.GetOp() == pg.SetOperation_SETOP_UNION && b.recursive(w, s, stmt) {
			continue
		}
		before := b.unrepeatable
		w.spare, w.defined = b.subquery(node.Ctequery, w.scope), true
		w.copyable = b.unrepeatable == before && node.Ctematerialized != pg.CTEMaterialize_CTEMaterializeAlways
	}
}

// recursive binds a UNION whose right arm may read the query itself, and reports whether it does.
func (b *binder) recursive(w *withQuery, s *scope, stmt *pg.SelectStmt) bool {
	inner := &scope{parent: s.seeing(nil)}
	if stmt.WithClause != nil {
		b.refuse("WITH inside a recursive query")
	}
	start := b.convertOutputs(b.query(stmt.Larg, inner, nil), func(_ int, e *tree.Expr) *tree.Expr {
		e = b.known(e)
		if pgfunc.Is(e.Type, pgfunc.Numeric) { // later rows may need more digits
			return b.coerce(e, pgfunc.Varying)
		}
		return e
	})
	w.shared.Query, w.defined = start, true
	step := b.query(stmt.Rarg, inner, nil)
	if w.shared.Readers == 0 {
		w.shared.Query = nil
		return false
	}
	if !isBare(stmt) {
		b.refuse("ORDER BY, LIMIT or OFFSET in a recursive query")
	}
	b.checkWidth("UNION", start, step)
	w.shared.All = stmt.All
	w.shared.Recursion = b.convertOutputs(step, func(i int, e *tree.Expr) *tree.Expr {
		t := start.Outputs[i].Type
		if overall := b.commonType("UNION", []*tree.Expr{start.Outputs[i], e}); !pgfunc.Is(overall, t) && t.Kind != schema.String {
			b.fail(pgerrcode.DatatypeMismatch, `recursive query "%s" column %d has type %s in non-recursive term but type %s overall`,
				w.node.Ctename, i+1, t, overall)
		}
		return b.coerce(e, t)
	})
	return true
}

func (s *scope) findWith(name string) *withQuery {
	for ; s != nil; s = s.parent {
		for _, w := range s.ctes {
			if w.node.Ctename == name {
				return w
			}
		}
	}
	return nil
}

func (b *binder) copyOf(w *withQuery) (q *tree.Block) {
	q, w.spare = w.spare, nil
	if q == nil {
		b.copies++
		q = b.subquery(w.node.Ctequery, w.scope)
	}
	return q
}

func (b *binder) readWith(w *withQuery) tree.FromItem {
	if !w.defined {
		b.fail(pgerrcode.InvalidRecursion, `recursive reference to query "%s" must not appear within its non-recursive term`, w.node.Ctename)
	}
	var source tree.FromItem
	if w.copyable && (w.spare != nil || b.copies < maxCopies) {
		source = b.derived(b.copyOf(w))
	} else {
		if w.shared.Query == nil {
			w.shared.Query = b.copyOf(w)
		}
		w.shared.Readers++
		source = &tree.Shared{CTE: w.shared, Columns: b.columnsFor(w.shared.Query)}
	}
	columns := tree.ColumnsOf(source)
	if len(w.node.Aliascolnames) > len(columns) {
		b.fail(pgerrcode.InvalidColumnReference, `WITH query "%s" has %d columns available but %d columns specified`,
			w.node.Ctename, len(columns), len(w.node.Aliascolnames))
	}
	for i, name := range names(w.node.Aliascolnames) {
		columns[i].Name = name
	}
	return source
}
