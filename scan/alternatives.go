package scan

import (
	"context"
	"fmt"

	"github.com/pgsearch/pgsearch/internal/data/match"
)

// groups collects items by key, and keeps the keys in the order of their first.
type groups[K comparable, T any] struct {
	keys  []K
	items map[K][]T
}

func (g *groups[K, T]) add(key K, item T) {
	if g.items == nil {
		g.items = make(map[K][]T)
	}
	if g.items[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.items[key] = append(g.items[key], item)
}

// compileOr gathers the equalities, the ranges and the patterns on each column, so that a long list of
// them costs one pass over a page, and one question to an index.
func (p *plan) compileOr(f Or) *condition {
	c := p.node()
	c.anyOf = true
	var (
		values groups[int, any]
		spans  groups[int, valueRange]
		texts  groups[string, Text]
	)
	for _, part := range f {
		switch part := part.(type) {
		case Compare:
			if part.Op == Equal {
				values.add(part.Column, part.Value)
				continue
			}
		case And:
			if column, r, ok := asRange(part); ok {
				spans.add(column, r)
				continue
			}
		case Text:
			texts.add(fmt.Sprintf("%d %q %t %t", part.Column, part.Path, part.AsText, part.OrArray), part)
			continue
		}
		c.parts = append(c.parts, p.compile(part))
	}
	for _, column := range values.keys {
		c.parts = append(c.parts, p.compileOneOf(column, values.items[column]))
	}
	for _, column := range spans.keys {
		c.parts = append(c.parts, p.leaf(column, newRanges(spans.items[column])))
	}
	for _, target := range texts.keys {
		for _, text := range mergeTexts(texts.items[target]) {
			c.parts = append(c.parts, p.compileText(text))
		}
	}
	return c
}

// mergeTexts takes alternatives that differ only in their patterns.
func mergeTexts(texts []Text) []Text {
	if len(texts) <= match.MaxSeparatePatterns {
		return texts
	}
	set, _ := match.NewPatternSet(context.Background(), len(texts), func(i int) (*match.Pattern, error) { return texts[i].Pattern, nil })
	merged := texts[0]
	merged.Pattern = set.Any()
	return []Text{merged}
}
