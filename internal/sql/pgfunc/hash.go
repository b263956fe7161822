package pgfunc

import (
	"encoding/binary"
	"math/bits"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// People sample and shard by these numbers, so they are PostgreSQL's own, as on a little-endian machine.

func init() {
	for name, t := range map[string]schema.Type{"hashtext": Text, "hashint2": schema.Of(schema.Int16), "hashint4": Int4, "hashint8": Int8} {
		register(
			inGo(name, takes(t), Int4, pure1(func(value any) int64 { return int64(int32(lookup3(hashedBytes(value), 0))) })),
			inGo(name+"extended", takes(t, Int8), Int8, pure2(func(value any, seed int64) int64 { return int64(lookup3(hashedBytes(value), uint64(seed))) })),
		)
	}
}

// hashedBytes folds an integer into 32 bits, in such a way that its width does not matter.
func hashedBytes(value any) []byte {
	n, isInteger := value.(int64)
	if !isInteger {
		return []byte(value.(string))
	}
	return binary.LittleEndian.AppendUint32(nil, uint32(n^n>>32^n>>63))
}

// lookup3 is Bob Jenkins' hash as PostgreSQL varies it: the start value and the place of the last bytes differ.
func lookup3(data []byte, seed uint64) uint64 {
	start := uint32(0x9e3779b9+3923095) + uint32(len(data))
	state := hashState{start, start, start}
	if seed != 0 {
		state[0] += uint32(seed >> 32)
		state[1] += uint32(seed)
		state.mix()
	}
	var last [12]byte
	for ; len(data) >= len(last); data = data[len(last):] {
		state.add(data)
		state.mix()
	}
	copy(last[:8], data)
	copy(last[9:], data[min(8, len(data)):])
	state.add(last[:])
	for step, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		to, from := &state[(step+2)%3], state[(step+1)%3]
		*to = (*to ^ from) - bits.RotateLeft32(from, turn)
	}
	return uint64(state[1])<<32 | uint64(state[2])
}

type hashState [3]uint32

func (s *hashState) add(block []byte) {
	for i := range s {
		s[i] += binary.LittleEndian.Uint32(block[4*i:])
	}
}

func (s *hashState) mix() {
	for step, turn := range [...]int{4, 6, 8, 16, 19, 4} {
		own, next, previous := step%3, (step+1)%3, (step+2)%3
		s[own] = (s[own] - s[previous]) ^ bits.RotateLeft32(s[previous], turn)
		s[previous] += s[next]
	}
}
