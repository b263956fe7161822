package match

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// fuzzyNeed returns what is left of a folded text after any so many edits.
func fuzzyNeed(runes []rune, edits int) Need {
	pieces := wholePiece(runes, edits)
	isLikeID := func(piece Need) bool {
		return len(piece.Text) >= minIDBytes && strings.ContainsAny(piece.Text, "0123456789")
	}
	if pieces.Op == Or && !slices.ContainsFunc(pieces.Of, func(piece Need) bool { return !isLikeID(piece) }) {
		return pieces
	}
	// A half of a rare phrase is often common.
	stretch := (len(runes)-1)/fuzzyStretches[edits] + 1
	return needAll([]Need{pieces, aroundEdits(runes, edits, stretch)})
}

func needRunes(runes []rune) Need { return needText(string(runes), false, false) }

// wholePiece cuts a text into one piece more than there are edits, so that one has none. A swap across a cut counts
// for the piece on its right, so the piece on its left may have the next code point before its last.
func wholePiece(runes []rune, edits int) Need {
	var options []Need
	for i := range edits + 1 {
		start, end := i*len(runes)/(edits+1), (i+1)*len(runes)/(edits+1)
		if options = append(options, needRunes(runes[start:end])); end < len(runes) {
			options = append(options, needRunes(append(slices.Clone(runes[start:end-1]), runes[end], runes[end-1])))
		}
	}
	return needAny(options)
}

// spacedPiece has fewer options than wholePiece, and shorter ones: no swap reaches across the gap between two.
func spacedPiece(runes []rune, edits int) Need {
	var options []Need
	for i := range edits + 1 {
		start, end := i*(len(runes)+1)/(edits+1), (i+1)*(len(runes)+1)/(edits+1)-1
		options = append(options, needRunes(runes[start:end]))
	}
	return needAny(options)
}

// aroundEdits has an option for each stretch in which the first edit may begin: all before it is whole, and what
// follows it, but for one code point that a swap may reach, has one edit fewer.
func aroundEdits(runes []rune, edits, stretch int) Need {
	if edits == 0 || len(runes) == 0 {
		return needRunes(runes)
	}
	var options []Need
	for start := 0; start < len(runes); start += stretch {
		rest := runes[min(start+stretch+1, len(runes)):]
		options = append(options, needAll([]Need{needRunes(runes[:start]), aroundEdits(rest, edits-1, stretch)}))
	}
	return needAny(options)
}

func fuzzyFilter(runes []rune, rule caseRule, edits int) filter {
	pieces := needAll([]Need{wholePiece(runes, edits), spacedPiece(runes, edits)})
	start := string(runes[:min(len(runes), 2*edits+nearSurplus)])
	isASCII := len(start) == utf8.RuneCountInString(start)
	if isASCII && slices.ContainsFunc(alternatives(pieces), func(piece string) bool { return len(piece) < minPieceBytes }) {
		return filter{&nearFinder{newFinder(start, rule), edits}, nonASCII}
	}
	return newFilter(pieces, rule)
}
