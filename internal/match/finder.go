package match

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// finderWidth is the number of bytes that a finder compares: one AVX2 register.
const finderWidth = 32

// finder looks for the first bytes of a literal, in any case, without changing the text. Text
// byte i of a hit satisfies text[i]|ignore[i] == want[i], where ignore has the bits in which the
// variants of a character differ: 0x20 for an ASCII letter. Outside ASCII that admits too much, so
// a hit is a candidate. Variants of another length in UTF-8 are not found; see resizedVariants.
type finder struct {
	// Past size, both are all ones, which every byte satisfies.
	want, ignore [finderWidth]byte
	// rare holds the places of the two bytes that are compared first.
	rare [2]int
	size int
}

// newFinder takes a non-empty text that is folded by the rule.
func newFinder(folded string, rule caseRule) *finder {
	f := new(finder)
	f.size = copy(f.want[:], folded)
	for at, r := range folded {
		if at >= f.size {
			break
		}
		for _, variant := range rule.variants(r) {
			if other := string(variant); len(other) == utf8.RuneLen(r) {
				for i := range min(len(other), f.size-at) {
					f.ignore[at+i] |= other[i] ^ folded[at+i]
				}
			}
		}
	}
	for i := range finderWidth {
		if i >= f.size {
			f.ignore[i] = 0xff
		}
		f.want[i] |= f.ignore[i]
	}
	f.rare[0] = f.rarest(-1)
	f.rare[1] = f.rarest(f.rare[0])
	return f
}

// resizedVariants lists the code points that equal one of folded's but are longer or shorter in
// UTF-8, such as the Kelvin sign for k. Texts that have one are rare, and take a slow path.
func resizedVariants(folded string, rule caseRule) string {
	resized := ""
	if rule == exactCase {
		return resized
	}
	for _, r := range folded {
		for _, variant := range rule.variants(r) {
			if utf8.RuneLen(variant) != utf8.RuneLen(r) && !strings.ContainsRune(resized, variant) {
				resized += string(variant)
			}
		}
	}
	return resized
}

// commonBytes lists the bytes that logs are made of, the rarest first.
const commonBytes = `jqzx[]_,kwvy/="gh:mb-.u98765l43pf2nrsi1doc0tae `

// rarest picks the byte least likely to occur in text, apart from the one at taken.
func (f *finder) rarest(taken int) int {
	best, bestRank := 0, 1<<10
	for i, b := range f.want[:f.size] {
		rank := strings.IndexByte(commonBytes, b)
		if b >= 0xc0 { // a whole script shares a few leading bytes
			rank = len(commonBytes)
		}
		if taken >= 0 && (i-taken)*(i-taken) == 1 { // neighbours tend to occur together
			rank += len(commonBytes) / 4
		}
		if i != taken && rank < bestRank {
			best, bestRank = i, rank
		}
	}
	return best
}

func (f *finder) matchesAt(text []byte) bool {
	for i, b := range text[:f.size] {
		if b|f.ignore[i] != f.want[i] {
			return false
		}
	}
	return true
}

// indexPortable returns the offset of the first hit, or -1, on any processor.
func (f *finder) indexPortable(text []byte) int {
	starts := len(text) - f.size + 1
	if starts <= 0 {
		return -1
	}
	a, b := f.rare[0], f.rare[1]
	first, second := text[a:][:starts], text[b:][:starts]
	wantA, ignoreA, wantB, ignoreB := f.want[a], f.ignore[a], f.want[b], f.ignore[b]
	for at := 0; at < starts; at++ {
		if ignoreA == 0 {
			skip := bytes.IndexByte(first[at:], wantA)
			if skip < 0 {
				break
			}
			at += skip
		}
		if ((first[at]|ignoreA)^wantA)|((second[at]|ignoreB)^wantB) == 0 && f.matchesAt(text[at:]) {
			return at
		}
	}
	return -1
}
