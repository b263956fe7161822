package delta

import "github.com/pgsearch/pgsearch/internal/schema"

func emptyLike(batch *schema.Batch) *schema.Batch {
	empty := &schema.Batch{Columns: make([]*schema.Vector, len(batch.Columns))}
	for i, column := range batch.Columns {
		empty.Columns[i] = schema.NewVector(column.Type)
	}
	return empty
}

func appendRow(to, from *schema.Batch, row int) {
	for i, column := range to.Columns {
		column.AppendRow(from.Columns[i], row)
	}
	to.Len++
}

func reset(batch *schema.Batch) {
	for _, column := range batch.Columns {
		column.Reset()
	}
	batch.Len = 0
}

// batchBytes estimates the memory that a batch's values take.
func batchBytes(batch *schema.Batch) int { return vectorBytes(batch.Columns) }

func vectorBytes(vectors []*schema.Vector) (total int) {
	for _, v := range vectors {
		total += len(v.Nulls) + len(v.Data) + 4*len(v.Offsets) + 8*(len(v.Ints)+len(v.Floats)+len(v.Spans)) +
			16*len(v.Decimals) + vectorBytes(v.Children)
	}
	return total
}
