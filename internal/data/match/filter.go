package match

import "math"

// filter is a set of seekers of which at least one has a hit in every matching value. It lets one
// pass over a page rule out most rows. An empty filter rules out none.
type filter []seeker

// seeker is a finder, a nearFinder or a keyTable.
type seeker interface {
	// index returns -1 if there is no hit, and else an offset that is not past the first.
	index(text []byte) int
}

// newFilter picks the most selective literals of a need whose texts are folded by the rule.
func newFilter(need Need, rule caseRule) filter {
	var f filter
	joined := ""
	for _, text := range alternatives(need) {
		f = append(f, newFinder(text, rule))
		joined += text
	}
	return append(f, filterOfRunes(resizedVariants(joined, rule))...)
}

func filterOfRunes(runes string) filter {
	var f filter
	for _, r := range runes {
		f = append(f, newFinder(string(r), exactCase))
	}
	return f
}

// alternatives returns a few texts of which the need demands one, or nil.
func alternatives(need Need) []string {
	var texts []string
	switch need.Op {
	case Literal:
		return []string{need.Text}
	case And:
		for _, part := range need.Of {
			if other := alternatives(part); other != nil && (texts == nil || cost(other) < cost(texts)) {
				texts = other
			}
		}
	case Or:
		for _, part := range need.Of {
			other := alternatives(part)
			if other == nil || len(texts)+len(other) > maxFilterLiterals {
				return nil
			}
			texts = append(texts, other...)
		}
	}
	return texts
}

// cost estimates the work that a filter leaves: a pass for each text, and its chance hits.
func cost(texts []string) float64 {
	const pass = 0.02
	total := 0.0
	for _, text := range texts {
		total += pass + math.Pow(0.5, float64(len(text)))
	}
	return total
}

// hits reports whether any seeker has a hit.
func (f filter) hits(text []byte) bool {
	for _, s := range f {
		if s.index(text) >= 0 {
			return true
		}
	}
	return false
}

// firstHit returns an offset that is not past the first hit, or -1 if there is none.
func (f filter) firstHit(text []byte) int {
	first := -1
	for _, s := range f {
		if at := s.index(text); at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	return first
}

// admits reports whether the text may match.
func (f filter) admits(text []byte) bool { return len(f) == 0 || f.hits(text) }

// nextHit returns the offset of the first hit at or after from, or len(text). For each seeker,
// known keeps the hit that was found last, or -1, so that no byte is searched twice.
func (f filter) nextHit(text []byte, from int, known []int) int {
	first := len(text)
	for i, s := range f {
		if known[i] < from {
			known[i] = len(text)
			if at := s.index(text[from:]); at >= 0 {
				known[i] = from + at
			}
		}
		first = min(first, known[i])
	}
	return first
}
