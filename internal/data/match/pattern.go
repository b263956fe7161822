// Package match decides whether a text satisfies a predicate: a search, LIKE or a regular
// expression. A predicate is parsed once into a Pattern, which gives both the exact matcher and
// the literals that an index can look for. Values are valid UTF-8.
package match

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// Pattern is a parsed text predicate. It is immutable and safe for concurrent use.
type Pattern struct {
	test test
	// locate is set for a Search. It returns the bytes that matched, in any order.
	locate func(ctx context.Context, value []byte) []Extent
	// screened says that test is slow, so that even a single value goes through the filter first.
	screened bool
	filter   filter
	need     Need
	// span holds the low and high of Range, or nothing.
	span []string
	// verb and texts describe the pattern.
	verb  string
	texts []string
}

// test is an exact matcher. One that can be slow gives up, with any answer, once the context ends.
type test func(ctx context.Context, value []byte) bool

// Match reports whether the value satisfies the predicate.
func (p *Pattern) Match(value []byte) bool { return p.match(context.Background(), value) }

// MatchContext is Match for a statement that may be canceled: a contrived regular expression can
// take minutes over a megabyte. The only error is the context's.
func (p *Pattern) MatchContext(ctx context.Context, value []byte) (bool, error) {
	return p.match(ctx, value), ctx.Err()
}

func (p *Pattern) match(ctx context.Context, value []byte) bool {
	return (!p.screened || p.filter.admits(value)) && p.test(ctx, value)
}

// Needs returns what every matching value contains.
func (p *Pattern) Needs() Need { return p.need }

// Range returns bounds for statistics, if the pattern has any: in byte order, every matching value
// is at least low, and is at most high or starts with it.
func (p *Pattern) Range() (low, high string, ok bool) {
	if len(p.span) == 0 {
		return "", "", false
	}
	return p.span[0], p.span[1], true
}

// String describes the predicate as it would follow a column's name, as in "LIKE 'a%'".
func (p *Pattern) String() string { return p.describe(p.texts) }

// Summary is String, cut short if there are many texts.
func (p *Pattern) Summary() string {
	if len(p.texts) <= maxListedTexts {
		return p.String()
	}
	return fmt.Sprintf("%s and %d more", p.describe(p.texts[:maxListedTexts]), len(p.texts)-maxListedTexts)
}

func (p *Pattern) describe(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return p.verb + " " + strings.Join(quoted, ", ")
}

// AppendMatchesContext appends the rows of a text vector that are not NULL and match, in ascending
// order. If the spans ascend, it searches v.Data in one pass. A dictionary is matched once.
func (p *Pattern) AppendMatchesContext(ctx context.Context, rows []uint32, v *schema.Vector) ([]uint32, error) {
	return p.appendMatches(ctx, rows, v), ctx.Err()
}

func (p *Pattern) appendMatches(ctx context.Context, rows []uint32, v *schema.Vector) []uint32 {
	// Testing one row costs about as much as passing over this many in bulk.
	const bulkAdvantage = 8
	switch {
	case v.Len == 0 || v.Type.Kind == schema.Void && len(v.Spans) == 0:
		return rows
	case len(v.Codes) == 0:
		return p.appendSpans(ctx, rows, v.Data, v.Spans[:v.Len], v.Nulls)
	case len(v.Spans) <= bulkAdvantage*v.Len:
		return p.appendCodes(ctx, rows, v)
	}
	for row := range v.Len {
		if !v.IsNull(row) && p.match(ctx, v.Bytes(row)) {
			rows = append(rows, uint32(row))
		}
	}
	return rows
}

func (p *Pattern) appendSpans(ctx context.Context, rows []uint32, data []byte, spans []schema.Span, nulls []bool) []uint32 {
	var space [2 * maxFilterLiterals]int
	known := space[:0]
	for range p.filter {
		known = append(known, -1)
	}
	// The filter has no hit from searched up to hit. It says nothing of spans outside page[searched:].
	searched, hit := 0, -1
	var page []byte
	for i := len(spans) - 1; i >= 0 && len(page) == 0; i-- {
		page = data[:spans[i].End]
	}
	for row := 0; row < len(spans); row++ {
		if row += countWithin(spans[row:], searched, hit); row == len(spans) {
			break
		}
		start, end := int(spans[row].Start), int(spans[row].End)
		if len(known) > 0 && start >= searched && end <= len(page) {
			if hit < start {
				searched, hit = start, p.filter.nextHit(page, start, known)
			}
			if hit >= end {
				continue
			}
		}
		if (len(nulls) == 0 || !nulls[row]) && p.test(ctx, data[start:end]) {
			rows = append(rows, uint32(row))
		}
	}
	return rows
}

// countWithin counts the first spans that lie between two offsets. Apart, its loop keeps to registers.
//
//go:noinline
func countWithin(spans []schema.Span, from, to int) int {
	for i, span := range spans {
		if int(span.Start) < from || int(span.End) > to {
			return i
		}
	}
	return len(spans)
}

var verdictPool = sync.Pool{New: func() any { return new([]uint8) }}

func (p *Pattern) appendCodes(ctx context.Context, rows []uint32, v *schema.Vector) []uint32 {
	before := len(rows)
	rows = p.appendSpans(ctx, rows, v.Data, v.Spans, nil)
	if len(rows) == before {
		return rows
	}
	pooled := verdictPool.Get().(*[]uint8)
	defer verdictPool.Put(pooled)
	matches := zeroed(pooled, len(v.Spans))
	for _, code := range rows[before:] {
		matches[code] = 1
	}
	rows = slices.Grow(rows[:before], v.Len)
	found, count := rows[before:before+v.Len], 0
	for row, code := range v.Codes[:v.Len] {
		// Every row is written and only a match is counted, since a branch here would be a toss-up.
		found[count] = uint32(row)
		count += int(matches[code])
	}
	if found = found[:count]; len(v.Nulls) > 0 {
		found = slices.DeleteFunc(found, func(row uint32) bool { return v.Nulls[row] })
	}
	return rows[:before+len(found)]
}

// zeroed resizes a buffer and clears it, reusing its memory if that is enough.
func zeroed[T any](buffer *[]T, size int) []T {
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	clear(*buffer)
	return *buffer
}
