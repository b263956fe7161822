package engine

import (
	"encoding/binary"
	"errors"
	"math"

	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/pgsearch/pgsearch/internal/schema"
)

// writer fills DuckDB's vectors. It keeps scratch memory, so each thread has its own.
type writer struct {
	text       []byte
	dictionary []duckString
}

// write copies n rows, from row start on, into a fresh vector of the type TypeSQL(from.Type).
func (w *writer) write(to duck.Vector, from *schema.Vector, start, n int) error {
	if n == 0 {
		return nil
	}
	writeNulls(to, from, start, n)
	switch from.Type.Kind {
	case schema.Void:
	case schema.Bool:
		convert(cells[int8](to, n), from.Ints[start:])
	case schema.Int8, schema.Int16:
		convert(cells[int16](to, n), from.Ints[start:])
	case schema.Int32, schema.Date:
		convert(cells[int32](to, n), from.Ints[start:])
	case schema.Float32:
		convert(cells[float32](to, n), from.Floats[start:])
	case schema.Float64:
		copy(cells[float64](to, n), from.Floats[start:])
	case schema.Interval:
		copy(cells[schema.IntervalValue](to, n), from.Intervals[start:])
	case schema.Decimal:
		writeDecimals(to, from.Type, from.Decimals[start:start+n])
	case schema.UUID:
		writeUUIDs(cells[schema.Int128](to, n), from, start)
	case schema.String, schema.Binary, schema.JSON:
		w.writeText(to, from, start, n)
	case schema.List:
		return w.writeLists(to, from, start, n)
	case schema.Struct:
		for i, child := range from.Children {
			if err := w.write(duck.StructVectorGetChild(to, duck.IdxT(i)), child, start, n); err != nil {
				return err
			}
		}
	default:
		copy(cells[int64](to, n), from.Ints[start:])
	}
	return nil
}

func writeNulls(to duck.Vector, from *schema.Vector, start, n int) {
	if len(from.Nulls) == 0 && from.Type.Kind != schema.Void {
		return
	}
	duck.VectorEnsureValidityWritable(to)
	valid := validity(to, n)
	if from.Type.Kind == schema.Void {
		clear(valid)
		return
	}
	for row, null := range from.Nulls[start : start+n] {
		if null {
			valid[row/64] &^= 1 << (row % 64)
		}
	}
}

func writeDecimals(to duck.Vector, t schema.Type, from []schema.Int128) {
	switch decimalBytes(t) {
	case 2:
		narrowDecimals(cells[int16](to, len(from)), from)
	case 4:
		narrowDecimals(cells[int32](to, len(from)), from)
	case 8:
		narrowDecimals(cells[int64](to, len(from)), from)
	default:
		copy(cells[schema.Int128](to, len(from)), from)
	}
}

func narrowDecimals[To int16 | int32 | int64](to []To, from []schema.Int128) {
	for i, unscaled := range from {
		to[i] = To(unscaled.Low)
	}
}

func writeUUIDs(to []schema.Int128, from *schema.Vector, start int) {
	for i := range to {
		if !from.IsNull(start + i) {
			id := from.Bytes(start + i)
			to[i] = schema.Int128{High: int64(binary.BigEndian.Uint64(id) ^ uuidSignBit), Low: binary.BigEndian.Uint64(id[8:])}
		}
	}
}

func (w *writer) writeLists(to duck.Vector, from *schema.Vector, start, n int) error {
	offsets := from.Offsets[start : start+n+1]
	first, count := offsets[0], offsets[n]-offsets[0]
	if duck.ListVectorReserve(to, duck.IdxT(count)) != duck.StateSuccess ||
		duck.ListVectorSetSize(to, duck.IdxT(count)) != duck.StateSuccess {
		return errors.New("could not size a list")
	}
	entries := cells[duckListEntry](to, n)
	for i := range entries {
		entries[i] = duckListEntry{offset: uint64(offsets[i] - first), length: uint64(offsets[i+1] - offsets[i])}
	}
	return w.write(duck.ListVectorGetChild(to), from.Children[0], int(first), int(count))
}

func (w *writer) writeText(to duck.Vector, from *schema.Vector, start, n int) {
	out := cells[duckString](to, n)
	if len(from.Codes) == 0 {
		w.place(to, out, from.Data, from.Spans[start:start+n])
		return
	}
	codes := from.Codes[start : start+n]
	switch {
	case len(from.Spans) == 0: // the dictionary of a page of NULLs
		clear(out)
	case len(from.Spans) <= n: // each entry is copied once, and a row costs 16 bytes
		w.dictionary = append(w.dictionary[:0], make([]duckString, len(from.Spans))...)
		w.place(to, w.dictionary, from.Data, from.Spans)
		for i, code := range codes {
			out[i] = w.dictionary[code]
		}
	default:
		spans := make([]schema.Span, n)
		for i, code := range codes {
			spans[i] = from.Spans[code]
		}
		w.place(to, out, from.Data, spans)
	}
}

// place fills out with the spans' text. The long ones point into one block, which the vector's
// heap takes with a single call and frees with the vector.
func (w *writer) place(vector duck.Vector, out []duckString, data []byte, spans []schema.Span) {
	low, high, longBytes := uint32(math.MaxUint32), uint32(0), 0
	for _, span := range spans {
		if length := span.End - span.Start; length > maxInlineBytes {
			low, high, longBytes = min(low, span.Start), max(high, span.End), longBytes+int(length)
		}
	}
	var block []byte
	dense := longBytes > 0 && int(high-low) <= 2*longBytes
	if dense {
		block = ownedCopy(vector, data[low:high])
	} else if longBytes > 0 {
		w.text = w.text[:0]
		for _, span := range spans {
			if span.End-span.Start > maxInlineBytes {
				w.text = append(w.text, data[span.Start:span.End]...)
			}
		}
		block = ownedCopy(vector, w.text)
	}

	var packed uint32
	for i, span := range spans {
		cell := &out[i]
		*cell = duckString{length: span.End - span.Start}
		copy(cell.body[:], data[span.Start:span.End])
		if cell.length <= maxInlineBytes {
			continue
		}
		offset := span.Start - low
		if !dense {
			offset, packed = packed, packed+cell.length
		}
		cell.pointTo(&block[offset])
	}
}

// ownedCopy copies long text into the vector's heap, by way of its first cell.
func ownedCopy(vector duck.Vector, text []byte) []byte {
	duck.UnsafeVectorAssignStringElementLen(vector, 0, text)
	return cells[duckString](vector, 1)[0].bytes()
}
