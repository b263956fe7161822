package match

import (
	"context"
	"math"
	"unicode"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Terms are the different words by which values are ranked. It is safe for concurrent use.
type Terms struct {
	// places counts from 1.
	places  map[string]int
	stemmer *stemmer
	isPart  func(rune) bool
	// lengths has a bit for each length modulo 64, which spares most words the hash.
	lengths uint64
}

// NewTerms takes the runs of letters, digits and underscores of a text. With a language they include marks, and are stemmed.
func NewTerms(text, languageName string) (*Terms, error) {
	l, err := findLanguage(languageName)
	if err != nil {
		return nil, err
	} else if err := checkPattern(text); err != nil {
		return nil, err
	}
	t := &Terms{places: map[string]int{}, isPart: func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }}
	if l != nil {
		t.stemmer, t.isPart = &stemmer{language: l}, IsWordRune
	}
	eachWord(nil, []byte(text), t.isPart, func(dst []byte, start, _ int) []byte {
		word := string(dst[start:])
		if l != nil {
			word = l.stem(word)
			t.stemmer.want(word)
		}
		if t.places[word] == 0 {
			t.places[word], t.lengths = len(t.places)+1, t.lengths|1<<(len(word)%64)
		}
		return dst[:0]
	})
	if len(t.places) > maxTerms {
		return nil, pgerr.New(pgerrcode.ProgramLimitExceeded, "a rank may have %d different words", maxTerms)
	} else if len(t.places) == 0 {
		return nil, errNoWord(text)
	}
	return t, nil
}

// Len returns the number of terms.
func (t *Terms) Len() int { return len(t.places) }

// Count adds the number of a value's words to counts[0], and the occurrences of each term to the next.
func (t *Terms) Count(ctx context.Context, counts []int64, value []byte) {
	text := textPool.Get().(*[]byte)
	defer textPool.Put(text)
	*text = eachWord((*text)[:0], value, t.isPart, func(dst []byte, start, _ int) []byte {
		if counts[0]++; t.stemmer != nil {
			dst = t.stemmer.replaceLast(ctx, dst, start)
		}
		if word := dst[start:]; t.lengths>>(len(word)%64)&1 != 0 {
			if place := t.places[string(word)]; place > 0 {
				counts[place]++
			}
		}
		return dst[:0]
	})
}

// BM25 ranks a value by what Count gave for it. Totals has the number of all values, the sum of their lengths, and for
// each term the number of values that have it.
func BM25(counts, totals []int64) (rank float64) {
	const k1, b = 1.2, 0.75
	values, meanLength := float64(totals[0]), float64(totals[1])/float64(totals[0])
	for i, count := range counts[1:] {
		if tf, n := float64(count), float64(totals[2+i]); count > 0 {
			rank += math.Log(1+(values-n+0.5)/(n+0.5)) * tf * (k1 + 1) / (tf + k1*(1-b+b*float64(counts[0])/meanLength))
		}
	}
	return rank
}
