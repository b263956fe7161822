package schema

// Size estimates the bytes of memory that a batch's values take.
func (b *Batch) Size() int { return sizeOf(b.Columns) }

func sizeOf(vectors []*Vector) (total int) {
	for _, v := range vectors {
		total += len(v.Nulls) + len(v.Data) + 4*(len(v.Offsets)+len(v.Codes)) + 8*(len(v.Ints)+len(v.Floats)+len(v.Spans)) +
			16*(len(v.Decimals)+len(v.Intervals)) + sizeOf(v.Children)
	}
	return total
}
