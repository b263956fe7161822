package match

import (
	"encoding/binary"
	"math/bits"
)

// nearFinder looks in ASCII text for a short literal with some edits, where its pieces would be found in most rows.
// It is the automaton of Wu and Manber (1992) turned on its side: a word has a bit for each of 64 places in the text.
type nearFinder struct {
	*finder
	edits int
}

// A nearFinder looks at nearLanes blocks of 64 bytes at once. They overlap by the length of a hit.
const nearLanes, nearBytes = 4, 4 * 64

// nearEnds has, for each count of edits and each block, bit j set if a hit ends before byte j.
type nearEnds [MaxEdits + 1][nearLanes]uint64

func (n *nearFinder) step() int { return 64 - n.size - n.edits }

// index returns the offset of the last byte of the first hit, or -1.
func (n *nearFinder) index(text []byte) int {
	var ends nearEnds
	for at := 0; at < len(text); at += nearLanes * n.step() {
		if len(text)-at >= nearBytes {
			n.findEnds((*[nearBytes]byte)(text[at:]), &ends)
		} else {
			var padded [nearBytes]byte
			copy(padded[:], text[at:])
			n.findEnds(&padded, &ends)
		}
		for lane, found := range &ends[n.edits] {
			if found != 0 {
				if last := at + lane*n.step() + bits.TrailingZeros64(found) - 1; last < len(text) {
					return last
				}
			}
		}
	}
	return -1
}

// findEndsPortable takes the literal byte by byte. For each count of edits, a has the ends of the literal before that
// byte, next those with it, and b those before the byte before.
func (n *nearFinder) findEndsPortable(text *[nearBytes]byte, ends *nearEnds) {
	for lane := range nearLanes {
		a := [MaxEdits + 1]uint64{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}
		var b, next [MaxEdits + 1]uint64
		var before uint64
		for i := range n.size {
			equal := n.equalities(text[lane*n.step():], i)
			next[0] = a[0] & equal << 1
			for d := 1; d <= n.edits; d++ {
				next[d] = (a[d]&equal|a[d-1]|next[d-1])<<1 | a[d-1] | b[d-1]<<2&(equal<<1&before<<1)
			}
			a, b, before = next, a, equal
		}
		ends[n.edits][lane] = a[n.edits]
	}
}

// equalities has a bit for each of 64 bytes that is the finder's byte at a place.
func (f *finder) equalities(block []byte, place int) (equal uint64) {
	const gather = 0x0102040810204080 // brings the lowest bit of each byte into the highest byte
	want, ignore := lowBits*uint64(f.want[place]), lowBits*uint64(f.ignore[place])
	for at := 0; at < 64; at += 8 {
		differences := (binary.LittleEndian.Uint64(block[at:]) | ignore) ^ want
		zeros := ^((differences&^highBits + ^uint64(highBits)) | differences) & highBits
		equal |= zeros >> 7 * gather >> 56 << at
	}
	return equal
}
