package match

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// fuzzy finds the parts of a value that are within some edits of a text. An edit inserts, deletes or replaces a code
// point, or swaps two neighbours, and none is edited twice.
//
// It keeps a column of the edit-distance table as bits that say where the distance rises and falls: Myers' method
// (1999), with the swaps of Hyyrö (2003).
type fuzzy struct {
	length, words, edits int
	// ascii and others have the words of bits that say where in the text a code point stands.
	ascii  []uint64
	others map[rune][]uint64
	filter filter
}

func withinEdits(text string, fold bool, edits int) (*Pattern, error) {
	rule := ruleIf(fold, searchCase)
	runes := []rune(rule.foldString(text))
	if len(runes) > maxFuzzyRunes {
		return nil, pgerr.New(pgerrcode.ProgramLimitExceeded, "a pattern with edits may have %d characters", maxFuzzyRunes)
	} else if len(runes) <= edits {
		return nil, pgerr.New(pgerrcode.InvalidParameterValue, "the pattern %q must be longer than its edits, which are %d", text, edits)
	}
	f := &fuzzy{length: len(runes), words: (len(runes) + 63) / 64, edits: edits, others: map[rune][]uint64{}}
	f.ascii = make([]uint64, utf8.RuneSelf*f.words)
	for i, folded := range runes {
		for _, r := range append([]rune{folded}, rule.variants(folded)...) {
			if r >= utf8.RuneSelf && f.others[r] == nil {
				f.others[r] = make([]uint64, f.words)
			}
			f.placesOf(r)[i/64] |= 1 << (i % 64)
		}
	}
	f.filter = fuzzyFilter(runes, rule, edits)
	return &Pattern{
		test: f.test, locate: f.locate, filter: f.filter, need: fuzzyNeed(runes, edits).forIndex(),
		verb: inCase(fmt.Sprintf("contains, with edits => %d,", edits), fold), texts: []string{text},
	}, nil
}

var noPlaces [maxFuzzyRunes / 64]uint64

func (f *fuzzy) placesOf(r rune) []uint64 {
	if r < utf8.RuneSelf {
		return f.ascii[int(r)*f.words:][:f.words]
	} else if places := f.others[r]; places != nil {
		return places
	}
	return noPlaces[:f.words]
}

// fuzzyWord is 64 rows of a column. Same has those whose distance is that of the row before in the column before.
type fuzzyWord struct{ rises, falls, same, equal uint64 }

// scan calls visit, until that returns false, with each end of a part of the text that is within the edits. If
// anchored, the parts begin where the text does.
func (f *fuzzy) scan(ctx context.Context, text []byte, anchored bool, visit func(end, distance int) (more bool)) {
	const bytesBetweenChecks = 1 << 16
	var few [2]fuzzyWord
	column := slices.Grow(few[:0], f.words)[:f.words]
	for i := range column {
		column[i].rises = ^uint64(0)
	}
	distance, last, firstRise := f.length, uint(f.length-1)%64, uint64(0)
	if anchored {
		firstRise = 1
	}
	for end, checked := 0, 0; end < len(text); {
		r, width := rune(text[end]), 1
		if r >= utf8.RuneSelf {
			r, width = utf8.DecodeRune(text[end:])
		}
		var up, down uint64
		upCarry, downCarry, swapCarry := firstRise, uint64(0), uint64(0)
		for i, equal := range f.placesOf(r) {
			w := &column[i]
			swappable, x := equal&^w.same, equal|downCarry
			same := ((x&w.rises + w.rises) ^ w.rises) | x | w.falls | (swappable<<1|swapCarry)&w.equal
			up, down = w.falls|^(same|w.rises), same&w.rises
			upBelow, downBelow := up<<1|upCarry, down<<1|downCarry
			*w = fuzzyWord{downBelow | ^(same | upBelow), upBelow & same, same, equal}
			upCarry, downCarry, swapCarry = up>>63, down>>63, swappable>>63
		}
		distance += int(up>>last&1) - int(down>>last&1)
		if end += width; distance <= f.edits && !visit(end, distance) {
			return
		} else if end > checked+bytesBetweenChecks {
			if checked = end; ctx.Err() != nil {
				return
			}
		}
	}
}

// firstEnd returns where the first match that starts at or after an offset ends, or -1.
func (f *fuzzy) firstEnd(ctx context.Context, value []byte, from int) int {
	first := -1
	f.scan(ctx, value[from:], false, func(end, _ int) bool {
		first = from + end
		return false
	})
	return first
}

func (f *fuzzy) test(ctx context.Context, value []byte) bool {
	from := 0
	if len(f.filter) > 0 {
		hit := f.filter.firstHit(value)
		if hit < 0 {
			return false
		}
		from = runesBack(value, hit, f.length+f.edits)
	}
	return f.firstEnd(ctx, value, from) >= 0
}

// locate takes, of the matches around each first end, the closest; then the one most like a whole word; then the shortest.
func (f *fuzzy) locate(ctx context.Context, value []byte) (spans []Extent) {
	for from := 0; ctx.Err() == nil; from = spans[len(spans)-1].End {
		first := f.firstEnd(ctx, value, from)
		if first < 0 {
			break
		}
		best, bestCost := Extent{}, []int{f.edits + 1}
		start := max(runesBack(value, first, f.length+f.edits), from)
		for tries := 0; tries <= 4*f.edits && start < first; tries++ {
			f.scan(ctx, value[start:min(start+utf8.UTFMax*(f.length+f.edits), len(value))], true, func(length, distance int) bool {
				cost := []int{distance, 0, length}
				for _, edge := range []int{start, start + length} {
					if !isBoundary(value, edge) {
						cost[1]++
					}
				}
				if slices.Compare(cost, bestCost) < 0 {
					best, bestCost = Extent{start, start + length}, cost
				}
				return true
			})
			_, width := utf8.DecodeRune(value[start:])
			start += width
		}
		spans = append(spans, best)
	}
	return spans
}

// runesBack returns the start of the code point that lies some before an offset, or 0.
func runesBack(text []byte, at, count int) int {
	for ; at > 0 && count > 0; at-- {
		if utf8.RuneStart(text[at-1]) {
			count--
		}
	}
	return at
}
