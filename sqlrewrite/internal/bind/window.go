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
	for _, offset := range []*pg.Node{w.StartOffset, w.EndOffset} {
		if offset != nil {
			clauses.Offsets = append(clauses.Offsets, addArgument(call, b.frameOffset(s, offset, key)))
		}
	}
	if key != nil && len(clauses.Offsets) > 0 && pgfunc.Is(key.Type, pgfunc.Numeric) {
		b.measureRange(call, b.atOneScale(key), w.Location)
	}
	for _, key := range clauses.Order {
		if e := call.Args[key.Output]; tree.Contains([]*tree.Expr{e}, isVolatileInDuckDB) { // which it refuses to sort a window by
			call.Args[key.Output] = once(e, w.Location)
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
	if size.Form == tree.Constant && pgfunc.CategoryOf(size.Type) == pgfunc.NumberCategory &&
		b.compare(tree.Less, size, b.constant(pgfunc.Int4, int64(0))).Value == true {
		b.check(pgfunc.ErrNegativeOffset)
	}
	return b.atOneScale(size)
}

// measureRange gives a RANGE frame a numeric key to which DuckDB can add the offsets. If no DECIMAL
// holds them all, the key becomes its ordinal, and each offset the distance in ordinals from that row.
func (b *binder) measureRange(call, key *tree.Expr, location int32) {
	clauses, order := call.Clauses, call.Clauses.Order[0]
	offsets := tree.Map(clauses.Offsets, func(place int) *tree.Expr { return call.Args[place] })
	if call.Args[order.Output] = key; !clash(append(offsets, key)...) {
		return
	}
	if key.Has(tree.Volatile | tree.HasSubquery) {
		key = once(key, location)
	}
	call.Args[order.Output] = b.apply(pgfunc.Ordinal, []*tree.Expr{key}, pgfunc.Ordinal.Returns)
	places := clauses.Offsets
	for end := range 2 {
		if bits := clauses.Frame >> end; bits&(tree.FramePreceding|tree.FrameFollowing) != 0 {
			f := pgfunc.OrdinalDistance((bits&tree.FrameFollowing != 0) != order.Descending)
			call.Args[places[0]] = once(b.apply(f, []*tree.Expr{key, call.Args[places[0]]}, f.Returns), location+int32(end)+1)
			places = places[1:]
		}
	}
}
