package scan

import (
	"cmp"
	"context"
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
)

// condition is a node of a compiled filter: a predicate on a column, or else all or any of its parts.
type condition struct {
	// id is the node's place in slices that hold something for each node.
	id int

	parts []*condition
	anyOf bool

	predicate predicate
	column    int
	probes    []indexProbe
	// isSearch marks a pattern that may match anywhere in a value, which bounds hardly ever decide.
	isSearch bool
}

// predicate tests the values of one column.
type predicate interface {
	// judge says what bounds prove of all the rows that they describe.
	judge(b lake.Bounds) verdict
	// keep appends to dst those of the ascending rows that pass.
	keep(ctx context.Context, dst []uint32, v *schema.Vector, rows []uint32) ([]uint32, error)
}

type verdict uint8

const (
	undecided verdict = iota
	never
	always
)

// knowledge is what is known of a condition in one file without reading its values: it is true
// only within maybe, and everywhere within sure.
type knowledge struct{ maybe, sure rowSet }

func (v verdict) knowledge() knowledge {
	switch v {
	case never:
		return knowledge{}
	case always:
		return knowledge{everyRow, everyRow}
	}
	return knowledge{maybe: everyRow}
}

func (k knowledge) decided() bool { return len(k.maybe) == 0 || k.sure.isEveryRow() }

// refine lets learn add to what is known of each leaf, in the files where the leaf still matters,
// and works out what follows for the nodes above. Both may reorder the files.
func (c *condition) refine(files []*candidate, learn func(leaf *condition, files []*candidate)) {
	files = front(files, func(f *candidate) bool { return !f.known[c.id].decided() })
	if c.predicate != nil && len(files) > 0 {
		learn(c, files)
		return
	}
	start, join := always.knowledge(), rowSet.intersect
	if c.anyOf {
		start, join = never.knowledge(), rowSet.union
	}
	for _, f := range files {
		f.known[c.id] = start
	}
	for i := 0; i < len(c.parts) && len(files) > 0; i++ {
		c.parts[i].refine(files, learn)
		files = front(files, func(f *candidate) bool {
			k, part := &f.known[c.id], f.known[c.parts[i].id]
			*k = knowledge{join(k.maybe, part.maybe), join(k.sure, part.sure)}
			return c.anyOf && !k.sure.isEveryRow() || !c.anyOf && len(k.maybe) > 0
		})
	}
}

// front moves the files that keep accepts to the start, in their order, and returns them.
func front(files []*candidate, keep func(*candidate) bool) []*candidate {
	kept := 0
	for i, f := range files {
		if keep(f) {
			files[kept], files[i] = f, files[kept]
			kept++
		}
	}
	return files[:kept]
}

// compile turns a filter into conditions, and finds the indexes that serve them.
func (p *plan) compile(f Filter) *condition {
	switch f := f.(type) {
	case And:
		c := p.node()
		for _, part := range f {
			c.parts = append(c.parts, p.compile(part))
		}
		slices.SortStableFunc(c.parts, func(a, b *condition) int { return cmp.Compare(a.cost(), b.cost()) })
		return c
	case Or:
		return p.compileOr(f)
	case Not:
		return p.compileNot(f)
	case Text:
		return p.compileText(f)
	case Compare:
		if f.Op == Equal {
			return p.compileOneOf(f.Column, []any{f.Value})
		}
		return p.leaf(f.Column, comparison{f.Op, f.Value})
	case IsNull:
		return p.leaf(f.Column, nullTest{f.Not})
	default:
		return p.node()
	}
}

func (p *plan) node() *condition {
	p.nodes++
	return &condition{id: p.nodes - 1}
}

func (p *plan) leaf(column int, test predicate) *condition {
	c := p.node()
	c.column, c.predicate = column, test
	return c
}

// cost ranks conditions so that an AND tries those on narrow columns first.
func (c *condition) cost() int {
	total := 1
	test := c.predicate
	if n, isNegated := test.(negation); isNegated {
		test = n.of
	}
	switch test.(type) {
	case plainText:
		total = 10
	case nestedText:
		total = 100
	}
	for _, part := range c.parts {
		total += part.cost()
	}
	return total
}

// rejectsNull reports whether the condition is sure to fail wherever a column is NULL.
func (c *condition) rejectsNull(column int) bool {
	if c.predicate != nil {
		return c.column == column && c.predicate.judge(lake.Bounds{AllNulls: true}) == never
	}
	return !c.anyOf && slices.ContainsFunc(c.parts, func(part *condition) bool { return part.rejectsNull(column) })
}
