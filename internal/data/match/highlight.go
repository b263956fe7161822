package match

import (
	"context"
	"slices"
	"unicode/utf8"
)

// Extent is a part of a text, from Start up to End.
type Extent struct{ Start, End int }

// Highlights returns the parts of a value that made it match a Search, in order and in code points. Those that overlap are joined.
func (p *Pattern) Highlights(ctx context.Context, value []byte) (spans []Extent, _ error) {
	if !p.match(ctx, value) {
		return nil, ctx.Err()
	}
	found := p.locate(ctx, value)
	slices.SortFunc(found, func(a, b Extent) int { return a.Start - b.Start })
	at, count := 0, 0
	countUpTo := func(offset int) int {
		if offset > at {
			at, count = offset, count+utf8.RuneCount(value[at:offset])
		}
		return count
	}
	for _, span := range found {
		if span.Start >= at {
			spans = append(spans, Extent{Start: countUpTo(span.Start)})
		}
		spans[len(spans)-1].End = countUpTo(span.End)
	}
	return spans, ctx.Err()
}

func (l *literal) appendSpans(spans []Extent, text []byte) []Extent {
	for from := 0; l.folded != ""; from = spans[len(spans)-1].End {
		end := l.find(text[from:])
		if end < 0 {
			break
		}
		spans = append(spans, Extent{runesBack(text, from+end, len(l.runes)), from + end})
	}
	return spans
}
