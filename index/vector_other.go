//go:build !amd64

package index

func recode(coded, text []byte) (ascii bool) { return recodePortable(coded, text) }

func hashGrams(slots []uint32, coded []byte, masks *[3]gramMask) {
	hashGramsPortable(slots, coded, masks)
}

func packFlags(set *slotSet, flags *slotFlags) { packFlagsPortable(set, flags) }

func setFlags(flags *slotFlags, slots []uint32) { setFlagsPortable(flags, slots) }
