package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgsearch/pgsearch/index"
	"github.com/pgsearch/pgsearch/internal/data/match"
	"github.com/pgsearch/pgsearch/internal/data/nested"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
)

func (p *plan) compileText(f Text) *condition {
	c := p.leaf(f.Column, nestedText(f))
	c.isSearch = true
	if p.field(f.Column).Type.Kind == schema.String && len(f.Path) == 0 {
		_, _, anchored := f.Pattern.Range()
		c.predicate, c.isSearch, f.AsText = plainText{f.Pattern}, !anchored, false
	}
	return p.withProbes(c, f)
}

func (p *plan) compileOneOfTexts(column int, values oneOf) *condition {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = value.(string)
	}
	pattern, err := match.Equal(texts...)
	if err != nil {
		return p.leaf(column, values)
	}
	c := p.leaf(column, oneOfTexts{values, plainText{pattern}})
	// Equality on a column that nobody indexed is no search, and calls for no advice.
	if slices.ContainsFunc(p.indexes, func(i Index) bool { return i.Column() == column }) {
		p.withProbes(c, Text{Column: column, Pattern: pattern})
	}
	return c
}

// withProbes gives a leaf a probe for each index that can serve it, or records why there is none.
func (p *plan) withProbes(c *condition, f Text) *condition {
	name := p.field(f.Column).Name
	why := fmt.Sprintf("column %q has no search index", name)
	for _, candidate := range p.indexes {
		if candidate.Column() != f.Column {
			continue
		}
		if need := f.Pattern.Needs(); len(need.Of) > maxProbedPatterns {
			why = fmt.Sprintf("index %q is not asked about more than %d values or patterns", candidate.Name(), maxProbedPatterns)
			continue
		}
		probe := newProbe(candidate.Options(), f)
		if useless := probe.Useless(); useless != "" {
			why = fmt.Sprintf("index %q cannot help with %s %s: %s", candidate.Name(), name, f.Pattern.Summary(), useless)
			continue
		}
		c.probes = append(c.probes, indexProbe{candidate, probe})
		if _, isPacked := candidate.(PackedIndex); isPacked {
			p.packed = append(p.packed, indexProbe{candidate, probe})
		}
		p.indexesUsed = appendNew(p.indexesUsed, candidate.Name())
	}
	if len(c.probes) == 0 {
		p.whyNoIndex = appendNew(p.whyNoIndex, why)
	}
	return c
}

func newProbe(o index.Options, f Text) *index.Probe {
	if f.AsText {
		return index.NewPathProbe(o, f.Pattern.Needs(), f.Path)
	}
	return index.NewProbe(o, f.Pattern.Needs())
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// plainText matches a string column.
type plainText struct{ pattern *match.Pattern }

func (t plainText) judge(b lake.Bounds) verdict {
	least, hasLeast := b.Min.(string)
	greatest, hasGreatest := b.Max.(string)
	low, high, anchored := t.pattern.Range()
	switch {
	case b.AllNulls,
		anchored && hasGreatest && greatest < low,
		anchored && hasLeast && least > high && !strings.HasPrefix(least, high):
		return never
	case !hasLeast || b.Min != b.Max:
		return undecided
	case !t.pattern.Match([]byte(least)):
		return never
	case b.NoNulls:
		return always
	}
	return undecided
}

func (t plainText) keep(ctx context.Context, dst []uint32, v *schema.Vector, rows []uint32) ([]uint32, error) {
	// One pass over a whole page costs about as much as testing this share of its rows singly.
	const breakEven = 4
	if len(rows)*breakEven < v.Len {
		for _, row := range rows {
			if v.IsNull(int(row)) {
				continue
			}
			if found, err := t.pattern.MatchContext(ctx, v.Bytes(int(row))); err != nil {
				return nil, err
			} else if found {
				dst = append(dst, row)
			}
		}
		return dst, nil
	}
	matches, err := t.pattern.AppendMatchesContext(ctx, dst, v)
	if err != nil || len(rows) == v.Len {
		return matches, err
	}
	kept := matches[:len(dst)]
	for _, row := range matches[len(dst):] {
		for len(rows) > 0 && rows[0] < row {
			rows = rows[1:]
		}
		if len(rows) > 0 && rows[0] == row {
			kept = append(kept, row)
		}
	}
	return kept, nil
}

// oneOfTexts is a oneOf on a string column, whose pattern tests a dictionary once.
type oneOfTexts struct {
	values oneOf
	plainText
}

func (t oneOfTexts) judge(b lake.Bounds) verdict { return t.values.judge(b) }

// nestedText matches inside a struct, list, map or variant.
type nestedText Text

func (nestedText) judge(b lake.Bounds) verdict {
	if b.AllNulls {
		return never
	}
	return undecided
}

func (t nestedText) keep(ctx context.Context, dst []uint32, v *schema.Vector, rows []uint32) ([]uint32, error) {
	var (
		found, isText     bool
		text              []byte
		readErr, matchErr error
	)
	matches := func(leaf []byte) bool {
		matched, err := t.Pattern.MatchContext(ctx, leaf)
		if err != nil {
			matchErr = err
		}
		return matched || err != nil
	}
	for _, row := range rows {
		if !t.AsText {
			found, readErr = nested.HasLeaf(v, int(row), t.Path, matches)
		} else {
			text, isText, readErr = nested.AppendTextAt(text[:0], v, int(row), t.Path)
			if found = isText && matches(text); !found && t.OrArray && readErr == nil {
				found, readErr = nested.MeetsArray(v, int(row), t.Path)
			}
		}
		if err := cmp.Or(readErr, matchErr); err != nil {
			return nil, err
		}
		if found {
			dst = append(dst, row)
		}
	}
	return dst, nil
}
