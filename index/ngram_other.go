//go:build !amd64

package index

func recode(coded, text []byte) (ascii bool) { return recodePortable(coded, text) }

func hashGrams(slots []uint32, coded []byte, masks *[3]gramMask) {
	hashGramsPortable(slots, coded, masks)
}
