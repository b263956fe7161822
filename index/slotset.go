package index

import (
	"encoding/binary"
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

func (s *slotSet) add(slots []uint32) {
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

// collector fills one unit's slotSet. Storing a byte is faster than setting a bit, which
// has to be read first. So once a unit proves large enough to pay for packing them, its slots go
// to a byte each.
type collector struct {
	set   *slotSet
	count int
	flags *slotFlags
}

const slotsWorthFlags = 128 << 10

// slotFlags has flagSet or 0 for each slot.
type slotFlags [len(slotSet{}) * 64]byte

const flagSet = 0x80

var clearFlags = sync.Pool{New: func() any { return new(slotFlags) }}

func (c *collector) add(slots []uint32) {
	if c.flags == nil {
		if c.count += len(slots); c.count < slotsWorthFlags {
			c.set.add(slots)
			return
		}
		c.flags = clearFlags.Get().(*slotFlags)
	}
	setFlags(c.flags, slots)
}

func setFlagsPortable(flags *slotFlags, slots []uint32) {
	for _, slot := range slots {
		flags[slot] = flagSet
	}
}

// finish completes the set.
func (c *collector) finish() {
	if c.flags != nil {
		packFlags(c.set, c.flags)
		clearFlags.Put(c.flags)
		c.flags = nil
	}
}

// packFlagsPortable moves the flags into the set, and leaves them clear.
func packFlagsPortable(set *slotSet, flags *slotFlags) {
	// The product has the high bits of eight bytes side by side in its top byte.
	const gather = 0x0002040810204081
	for i := range len(set) * 8 {
		set[i/8] |= binary.LittleEndian.Uint64(flags[i*8:]) * gather >> 56 << (i % 8 * 8)
	}
	clear(flags[:])
}
