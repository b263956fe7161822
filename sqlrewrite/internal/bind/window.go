package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// window returns a window's definition with what it takes from a named one filled in.
func (b *binder) window(named []*pg.WindowDef, w *pg.WindowDef, baseName string) *pg.WindowDef {
	if baseName == "" {
		return w
	}
	place := slices.IndexFunc(named, func(other *pg.WindowDef) bool { return other.Name == baseName })
	if place < 0 {
		b.fail(pgerrcode.UndefinedObject, `window "%s" does not exist`, baseName)
	}
	base := b.window(named[:place], named[place], named[place].Refname)
	switch {
	case w.Refname == "":
		return base
	case len(w.PartitionClause) > 0, len(w.OrderClause) > 0 && len(base.OrderClause) > 0, base.FrameOptions&tree.FrameGiven != 0:
		b.fail(pgerrcode.WindowingError, `cannot override the clauses of window "%s"`, baseName)
	}
	return &pg.WindowDef{
		PartitionClause: base.PartitionClause, OrderClause: slices.Concat(base.OrderClause, w.OrderClause),
		FrameOptions: w.FrameOptions, StartOffset: w.StartOffset, EndOffset: w.EndOffset,
	}
}

// over gives a call its window.
func (b *binder) over(s *scope, call *tree.Expr, w *pg.WindowDef) {
	b.at(w.Location)
	w = b.window(s.windows, w, w.Name+w.Refname)
	// A named window that calls a function over itself would never end.
	inner := *s
	inner.windows = nil
	defer func() { s.aggregated = s.aggregated || inner.aggregated }()

	clauses := call.Clauses
	for _, key := range b.exprs(&inner, w.PartitionClause) {
		clauses.Partition = append(clauses.Partition, addArgument(call, tree.Canonical(b.known(key))))
	}
	key := b.sortKeys(&inner, call, w.OrderClause)
	clauses.Frame = w.FrameOptions
	if clauses.Frame&tree.FrameRange == 0 {
		key = nil
	} else if (w.StartOffset != nil || w.EndOffset != nil) && len(w.OrderClause) != 1 {
		b.fail(pgerrcode.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
	}
	if key != nil && pgfunc.IsVarying(key.Type) && (w.StartOffset != nil || w.EndOffset != nil) {
		call.Args[clauses.Order[0].Output] = b.measurable(key)
	}
	for _, key := range clauses.Order {
		if e := call.Args[key.Output]; tree.Contains([]*tree.Expr{e}, isVolatileInDuckDB) { // which it refuses to sort a window by
			call.Args[key.Output] = once(e, w.Location)
		}
	}
	for _, offset := range []*pg.Node{w.StartOffset, w.EndOffset} {
		if offset != nil {
			clauses.Offsets = append(clauses.Offsets, addArgument(call, b.frameOffset(s, offset, key)))
		}
	}
}

func isVolatileInDuckDB(e *tree.Expr) bool {
	return e.Has(tree.Volatile) || e.Function != nil && e.Function.Raises()
}

// frameOffset binds how far one end of a frame lies: a distance in key, or without one a count.
func (b *binder) frameOffset(s *scope, offset *pg.Node, key *tree.Expr) *tree.Expr {
	distance := pgfunc.Int8
	switch {
	case key == nil:
	case pgfunc.CategoryOf(key.Type) == pgfunc.NumberCategory:
		distance = loosened(key.Type)
	case pgfunc.CategoryOf(key.Type) == pgfunc.MomentCategory || key.Type.Kind == schema.Interval:
		distance = pgfunc.Interval
	default:
		b.refuse("RANGE with an offset on type " + pgfunc.TypeName(key.Type))
	}
	size := b.argumentOf("a window frame", b.expr(s.seeing(nil).enter("a window frame", 0), offset), distance)
	if n, ok := size.Value.(int64); ok && n < 0 {
		b.fail(pgerrcode.InvalidPrecedingOrFollowingSize, "frame offset must not be negative")
	}
	return b.measurable(size)
}

// measurable makes a Varying a DECIMAL, to which DuckDB can add a frame's offset.
func (b *binder) measurable(e *tree.Expr) *tree.Expr {
	const scale = 18 // which leaves room for a bigint
	if e = b.atOneScale(e); pgfunc.IsVarying(e.Type) {
		return b.coerce(e, pgfunc.Exact(scale))
	}
	return e
}
