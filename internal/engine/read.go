package engine

import (
	"encoding/binary"
	"slices"

	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/pgsearch/pgsearch/internal/schema"
)

// readChunk replaces the batch's rows with a copy of the chunk's columns from first on.
func readChunk(batch *schema.Batch, chunk duck.DataChunk, first int) error {
	batch.Len = int(duck.DataChunkGetSize(chunk))
	for i, column := range batch.Columns {
		column.Reset()
		if err := readVector(column, duck.DataChunkGetVector(chunk, duck.IdxT(first+i)), batch.Len); err != nil {
			return err
		}
	}
	return nil
}

// readVector copies n rows into an empty vector whose type came from consumeType.
func readVector(to *schema.Vector, from duck.Vector, n int) error {
	if to.Type.Kind == schema.List {
		return readLists(to, from, n)
	}
	to.Len = n
	if valid := validity(from, n); valid != nil {
		for row := range n {
			to.Nulls = append(to.Nulls, valid[row/64]>>(row%64)&1 == 0)
		}
	}
	switch to.Type.Kind {
	case schema.Void:
	case schema.Bool, schema.Int8:
		to.Ints = appendConverted(to.Ints, cells[int8](from, n))
	case schema.Int16:
		to.Ints = appendConverted(to.Ints, cells[int16](from, n))
	case schema.Int32, schema.Date:
		to.Ints = appendConverted(to.Ints, cells[int32](from, n))
	case schema.Float32:
		to.Floats = appendConverted(to.Floats, cells[float32](from, n))
	case schema.Float64:
		to.Floats = append(to.Floats, cells[float64](from, n)...)
	case schema.Interval:
		to.Intervals = append(to.Intervals, cells[schema.IntervalValue](from, n)...)
	case schema.Decimal:
		readDecimals(to, from, n)
	case schema.UUID:
		for _, id := range cells[schema.Int128](from, n) {
			start := uint32(len(to.Data))
			to.Data = binary.BigEndian.AppendUint64(to.Data, uint64(id.High)^uuidSignBit)
			to.Data = binary.BigEndian.AppendUint64(to.Data, id.Low)
			to.Spans = append(to.Spans, schema.Span{Start: start, End: uint32(len(to.Data))})
		}
	case schema.String, schema.Binary:
		return readStrings(to, cells[duckString](from, n))
	case schema.Struct:
		for i, child := range to.Children {
			if err := readVector(child, duck.StructVectorGetChild(from, duck.IdxT(i)), n); err != nil {
				return err
			}
		}
	default:
		to.Ints = append(to.Ints, cells[int64](from, n)...)
	}
	return nil
}

type number interface {
	int8 | int16 | int32 | int64 | float32 | float64
}

func appendConverted[To, From number](to []To, from []From) []To {
	start := len(to)
	to = slices.Grow(to, len(from))[:start+len(from)]
	convert(to[start:], from)
	return to
}

func convert[To, From number](to []To, from []From) {
	for i, value := range from[:len(to)] {
		to[i] = To(value)
	}
}

func readDecimals(to *schema.Vector, from duck.Vector, n int) {
	var narrow []int64
	switch decimalBytes(to.Type) {
	case 2:
		narrow = appendConverted(narrow, cells[int16](from, n))
	case 4:
		narrow = appendConverted(narrow, cells[int32](from, n))
	case 8:
		narrow = cells[int64](from, n)
	default:
		to.Decimals = append(to.Decimals, cells[schema.Int128](from, n)...)
	}
	for _, unscaled := range narrow {
		to.Decimals = append(to.Decimals, schema.Int128Of(unscaled))
	}
}

func readStrings(to *schema.Vector, from []duckString) error {
	for row := range from {
		start := len(to.Data)
		if !to.IsNull(row) { // a NULL's cell holds garbage
			if start+int(from[row].length) > maxVectorBytes {
				return errValuesTooLarge
			}
			to.Data = append(to.Data, from[row].bytes()...)
		}
		to.Spans = append(to.Spans, schema.Span{Start: uint32(start), End: uint32(len(to.Data))})
	}
	return nil
}

// readLists gathers each list's elements, which DuckDB may hold in any order and may share.
func readLists(to *schema.Vector, from duck.Vector, n int) error {
	elements := schema.NewVector(to.Type.Element())
	if err := readVector(elements, duck.ListVectorGetChild(from), int(duck.ListVectorGetSize(from))); err != nil {
		return err
	}
	valid, gathered := validity(from, n), to.Children[0]
	for row, entry := range cells[duckListEntry](from, n) {
		null := valid != nil && valid[row/64]>>(row%64)&1 == 0
		for i := uint64(0); !null && i < entry.length; i++ {
			gathered.AppendRow(elements, int(entry.offset+i))
		}
		if len(gathered.Data)+8*gathered.Len > maxVectorBytes {
			return errValuesTooLarge
		}
		to.Nulls = append(to.Nulls, null)
		to.Offsets = append(to.Offsets, int32(gathered.Len))
	}
	to.Len = n
	return nil
}
