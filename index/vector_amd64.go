package index

import (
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
		words[2*i], words[2*i+1] = uint32(mask.head), uint32(mask.head>>32)
	}
	hashGramsAVX2(&slots[0], &coded[0], len(slots), &words)
}

func setFlags(flags *slotFlags, slots []uint32) {
	whole := len(slots) &^ 3
	if whole > 0 {
		setFlagsBy4(flags, &slots[0], whole)
	}
	setFlagsPortable(flags, slots[whole:])
}

// setFlagsBy4 checks no bounds: no tokenizer makes a slot above noSlot.
//
//go:noescape
func setFlagsBy4(flags *slotFlags, slots *uint32, count int)

func packFlags(set *slotSet, flags *slotFlags) {
	if cpu.X86.HasAVX2 {
		packFlagsAVX2(set, flags, len(set))
	} else {
		packFlagsPortable(set, flags)
	}
}

//go:noescape
func packFlagsAVX2(set *slotSet, flags *slotFlags, words int)

// recodeAVX2 needs at least 32 bytes. What it writes is right only if it returns true.
//
//go:noescape
func recodeAVX2(coded, text *byte, count int) (ascii bool)

// hashGramsAVX2 hashes grams of up to 8 bytes, 8 at a time: it rounds count up.
//
//go:noescape
func hashGramsAVX2(slots *uint32, coded *byte, count int, masks *[6]uint32)
