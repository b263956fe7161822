package match

import (
	"context"
	"regexp"
	"sort"
	"sync"
	"unicode/utf8"
)

// eachWord appends a text in lower case, and has each run of some code points replaced. It tells replace where the run
// starts in what has been appended, and where it ends in the text.
func eachWord(dst, text []byte, isPart func(rune) bool, replace func(dst []byte, start, end int) []byte) []byte {
	start := -1
	for at := 0; at < len(text); {
		r, width, isInWord := rune(text[at]), 1, false
		if r < utf8.RuneSelf {
			if isInWord = IsWordRune(r); 'A' <= r && r <= 'Z' {
				r += 'a' - 'A'
			}
		} else if r, width = utf8.DecodeRune(text[at:]); isPart(r) {
			r, isInWord = searchCase.fold(r), true
		}
		if isInWord && start < 0 {
			start = len(dst)
		} else if !isInWord && start >= 0 {
			dst, start = replace(dst, start, at), -1
		}
		dst, at = utf8.AppendRune(dst, r), at+width
	}
	if start >= 0 {
		dst = replace(dst, start, len(text))
	}
	return dst
}

func isStemmed(r rune) bool { return IsWordRune(r) && !IsSolitary(r) }

var possessive = regexp.MustCompile(`['’][sS]$`)

var textPool = sync.Pool{New: func() any { return new([]byte) }}

// byStems puts the stem in the place of each word, of the pattern and of a value, and then searches as without stems.
func byStems(l *language, words []string, needsAll bool) *Pattern {
	s := &stemmer{language: l}
	stemmed, needs, quickNeeds := make([]string, len(words)), make([]Need, len(words)), make([]Need, len(words))
	for i, word := range words {
		if l == languages["english"] { // its rules drop this, which the words of a value never have
			word = possessive.ReplaceAllString(word, "")
		}
		stemmed[i] = string(eachWord(nil, []byte(word), isStemmed, func(dst []byte, start, _ int) []byte {
			stem := l.stem(string(dst[start:]))
			needs[i] = needAll([]Need{needs[i], needBeginning(l.beginnings(stem, maxStemSpellings))})
			quickNeeds[i] = needAll([]Need{quickNeeds[i], needBeginning(s.want(stem))})
			return append(dst[:start], stem...)
		}))
	}
	plain, join := literals("", stemmed, false, true, needsAll), joinOf(needsAll)
	test := func(ctx context.Context, value []byte) bool {
		text := textPool.Get().(*[]byte)
		defer textPool.Put(text)
		*text = eachWord((*text)[:0], value, isStemmed, func(dst []byte, start, _ int) []byte { return s.replaceLast(ctx, dst, start) })
		return plain.test(ctx, *text)
	}
	locate := func(ctx context.Context, value []byte) []Extent {
		ends := []Extent{{}} // of each word: in the stemmed text, and in the value
		text := eachWord(nil, value, isStemmed, func(dst []byte, start, end int) []byte {
			dst = s.replaceLast(ctx, dst, start)
			ends = append(ends, Extent{len(dst), end})
			return dst
		})
		inValue := func(at int) int {
			last := ends[sort.Search(len(ends), func(i int) bool { return ends[i].Start > at })-1]
			return min(last.End+at-last.Start, len(value))
		}
		spans := plain.locate(ctx, text)
		for i, span := range spans {
			spans[i] = Extent{inValue(span.Start), inValue(span.End)}
		}
		return spans
	}
	return &Pattern{test: test, locate: locate, screened: true, filter: newFilter(join(quickNeeds), searchCase), need: join(needs).forIndex(), texts: words}
}

func needBeginning(texts []string) Need {
	options := make([]Need, len(texts))
	for i, text := range texts {
		options[i] = needText(text, true, false)
	}
	return needAny(options)
}
