package index

import (
	"math"

	"golang.org/x/sys/cpu"
)

// recode writes the code of each byte of text, and reports whether all were ASCII.
func recode(coded, text []byte) (ascii bool) {
	if cpu.X86.HasAVX2 && len(text) >= 32 && recodeAVX2(&coded[:len(text)][0], &text[0], len(text)) {
		return true
	}
	return recodePortable(coded, text)
}

// hashGrams is hashGramsPortable. Both slices have gramPadding to spare.
func hashGrams(slots []uint32, coded []byte, masks *[3]gramMask) {
	if !cpu.X86.HasAVX2 || masks[2].tail != 0 || len(slots) == 0 {
		hashGramsPortable(slots, coded, masks)
		return
	}
	var words [6]uint32
	for i, mask := range masks {
		words[2*i], words[2*i+1] = uint32(mask.head&math.MaxUint32), uint32(mask.head>>32)
	}
	hashGramsAVX2(&slots[0], &coded[0], len(slots), &words)
}

// recodeAVX2 needs at least 32 bytes. What it writes is right only if it returns true.
//
//go:noescape
func recodeAVX2(coded, text *byte, count int) (ascii bool)

// hashGramsAVX2 hashes grams of up to 8 bytes, 8 at a time: it rounds count up.
//
//go:noescape
func hashGramsAVX2(slots *uint32, coded *byte, count int, masks *[6]uint32)
