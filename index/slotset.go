package index

import (
	"math/bits"
	"sync"
)

// slotSet has a bit for each slot, and for noSlot.
type slotSet [noSlot/64 + 1]uint64

var slotSets = sync.Pool{New: func() any { return new(slotSet) }}

func newSlotSet() *slotSet {
	set := slotSets.Get().(*slotSet)
	clear(set[:])
	return set
}

func (s *slotSet) addPortable(slots []uint32) {
	for _, slot := range slots {
		s[slot/64] |= 1 << (slot % 64)
	}
}

func (s *slotSet) identifiers() []uint64 { return s[:firstVocabularySlot/64] }

func (s *slotSet) vocabulary() []uint64 { return s[firstVocabularySlot/64 : noSlot/64] }

func countBits(words []uint64) (count int) {
	for _, word := range words {
		count += bits.OnesCount64(word)
	}
	return count
}
