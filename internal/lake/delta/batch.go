package delta

import (
	"bytes"
	"cmp"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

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

func isFull(batch *schema.Batch) bool { return batch.Len >= copyBatch || batch.Size() > copyBytes }

// rowComparer returns schema.Compare for two rows of a scalar vector.
func rowComparer(v *schema.Vector) func(a, b int) int {
	switch v.Type.Kind {
	case schema.String, schema.Binary, schema.UUID:
		return func(a, b int) int { return bytes.Compare(v.Bytes(a), v.Bytes(b)) }
	case schema.Float32, schema.Float64:
		return func(a, b int) int { return cmp.Compare(-v.Floats[b], -v.Floats[a]) } // with NaN last
	case schema.Decimal:
		return func(a, b int) int {
			x, y := v.Decimals[a], v.Decimals[b]
			return cmp.Or(cmp.Compare(x.High, y.High), cmp.Compare(x.Low, y.Low))
		}
	}
	return func(a, b int) int { return cmp.Compare(v.Ints[a], v.Ints[b]) }
}
