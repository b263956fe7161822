package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/parquet-go/bitpack"
)

// The two integer encodings that others build on. Unlike parquet-go's decoders, these stop at
// the count that the page header gives, whatever a run claims, and return what follows.

const errValuesCutShort = damage("a page has fewer values than its header says")

// padding is how far bitpack may read past its input.
const padding = max(bitpack.PaddingInt32, bitpack.PaddingInt64)

// resized returns s with length n and unspecified contents.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func fill[T any](s []T, value T) {
	if len(s) > 0 {
		s[0] = value
	}
	for done := 1; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

func unpack[T int32 | int64 | uint32](dst []T, src []byte, width int) error {
	size := (len(dst)*width + 7) / 8
	switch {
	case size > len(src):
		return errValuesCutShort
	case width == 0:
		clear(dst)
		return nil
	case cap(src) < size+padding:
		src = append(make([]byte, 0, size+padding), src[:size]...)
	}
	bitpack.Unpack(dst, src[:size], uint(width))
	return nil
}

// decodeHybrid fills dst from the RLE/bit-packing hybrid. Each run starts with a varint: an even
// one, 2n, is followed by a value to repeat n times, and an odd one, 2n+1, by 8n packed values.
func decodeHybrid(dst []uint32, src []byte, width int) error {
	if width > 32 {
		return damaged("a page packs values in %d bits", width)
	}
	for len(dst) > 0 {
		header, n := binary.Uvarint(src)
		if n <= 0 || header > 1<<33 {
			return errValuesCutShort
		}
		src = src[n:]
		count, size := int(header>>1), (width+7)/8
		if header&1 == 1 {
			count, size = count*8, min(count*width, len(src))
		}
		run := dst[:min(count, len(dst))]
		switch {
		case size > len(src):
			return errValuesCutShort
		case header&1 == 1:
			if err := unpack(run, src, width); err != nil {
				return err
			}
		default:
			var value [4]byte
			copy(value[:], src[:size])
			fill(run, binary.LittleEndian.Uint32(value[:]))
		}
		dst, src = dst[len(run):], src[size:]
	}
	return nil
}

// allEqual reports whether hybrid data is sure to begin with count repeats of a one-byte value. It
// reads packed runs only if they are one bit wide, as the levels of a flat column are.
func allEqual(src []byte, count int, value uint8) bool {
	for count > 0 {
		header, n := binary.Uvarint(src)
		if n <= 0 || n >= len(src) || header < 2 || header > 1<<33 {
			return false
		}
		src = src[n:]
		length := int(header >> 1)
		if header&1 == 0 {
			if src[0] != value {
				return false
			}
			src, count = src[1:], count-length
			continue
		}
		if value != 1 || length > len(src) {
			return false
		}
		for _, eight := range src[:length] {
			if count > 0 && bits.TrailingZeros8(^eight) < min(count, 8) {
				return false
			}
			count -= 8
		}
		src = src[length:]
	}
	return true
}

// decodeDeltas fills dst from DELTA_BINARY_PACKED: a header with the first value, then blocks of
// a least difference, a bit width for each miniblock, and the miniblocks of packed differences.
// Sums wrap around, so 32-bit values are right in their low half.
func decodeDeltas(dst []int64, src []byte) (rest []byte, err error) {
	var header [3]uint64
	for i := range header {
		var n int
		if header[i], n = binary.Uvarint(src); n <= 0 {
			return nil, errValuesCutShort
		}
		src = src[n:]
	}
	blockSize, miniblocks, count := header[0], header[1], header[2]
	last, n := binary.Varint(src)
	if n <= 0 || count != uint64(len(dst)) || blockSize > maxPageValues || miniblocks == 0 || miniblocks > blockSize/8 {
		return nil, damaged("a page has a bad delta header")
	}
	src = src[n:]
	if len(dst) > 0 {
		dst[0], dst = last, dst[1:]
	}
	miniblockSize := int(blockSize / miniblocks)
	for len(dst) > 0 {
		least, n := binary.Varint(src)
		if n <= 0 || int(miniblocks) > len(src)-n {
			return nil, errValuesCutShort
		}
		widths := src[n : n+int(miniblocks)]
		src = src[n+len(widths):]
		for ; len(widths) > 0 && len(dst) > 0; widths = widths[1:] {
			run, width := dst[:min(miniblockSize, len(dst))], int(widths[0])
			if width > 64 {
				return nil, damaged("a page packs values in %d bits", width)
			}
			if err := unpack(run, src, width); err != nil {
				return nil, err
			}
			for i, difference := range run {
				last += least + difference
				run[i] = last
			}
			dst, src = dst[len(run):], src[min(miniblockSize*width/8, len(src)):]
		}
	}
	return src, nil
}
