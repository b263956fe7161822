package scan

import (
	"context"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
)

// compileNot moves the negation down to the leaves. An index cannot prove that a row matches, so they ask none.
func (p *plan) compileNot(f Not) *condition {
	unindexed := plan{snap: p.snap, nodes: p.nodes}
	c := unindexed.compile(f.Filter)
	p.nodes = unindexed.nodes
	c.negate()
	return c
}

func (c *condition) negate() {
	if c.predicate != nil {
		c.predicate = negation{c.predicate}
		return
	}
	c.anyOf = !c.anyOf
	for _, part := range c.parts {
		part.negate()
	}
}

// negation passes the rows that a predicate does not.
type negation struct{ of predicate }

func (n negation) judge(b lake.Bounds) verdict {
	return [...]verdict{undecided: undecided, never: always, always: never}[n.of.judge(b)]
}

func (n negation) keep(ctx context.Context, dst []uint32, v *schema.Vector, rows []uint32) ([]uint32, error) {
	passed, err := n.of.keep(ctx, nil, v, rows)
	for _, row := range rows {
		if len(passed) > 0 && passed[0] == row {
			passed = passed[1:]
		} else {
			dst = append(dst, row)
		}
	}
	return dst, err
}
