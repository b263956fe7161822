package parquet

import (
	"encoding/binary"
	"io"

	"github.com/jackc/pgerrcode"
	pq "github.com/parquet-go/parquet-go"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// The layout suits searches, which pay for one page and one dictionary of each column they show.
const (
	// pageBytes, before compression, takes about a quarter of a millisecond to read.
	pageBytes = 256 << 10
	// dictionaryBytes is where a column gives up its dictionary: enough for hosts and services,
	// and reached within a page by messages.
	dictionaryBytes = 64 << 10
	// rowGroupBytes, before compression, bounds the memory of a writer.
	rowGroupBytes = 128 << 20
	// Pages end between steps of at most this many rows, or about this many bytes.
	stepRows, stepBytes = 512, 32 << 10
	// entryBytes is at least what the library counts for an entry beyond its value.
	entryBytes = 9
)

// Writer writes a file with zstd, page checksums, statistics and page indexes.
type Writer struct {
	file   *pq.Writer //nolint:staticcheck // GenericWriter needs a Go type for each column
	out    destination
	root   *disassembler // of a row, as a struct of its columns
	leaves []*leafBuffer
	// Sizes before compression, of the rows in the leaves' buffers and of the row group.
	buffered, inRowGroup int
	// hasOldTimes says that the footer must name the calendar, or Spark would go by its settings.
	hasOldTimes bool
}

// NewWriter starts a file. A field is stored under its first physical name, and with its id.
func NewWriter(out io.Writer, fields []schema.Field) (*Writer, error) {
	return newWriter(out, fields, zstdCodec{level: 3})
}

// NewQuickWriter compresses less, for a file that will soon be rewritten.
func NewQuickWriter(out io.Writer, fields []schema.Field) (*Writer, error) {
	return newWriter(out, fields, zstdCodec{level: 1})
}

func newWriter(out io.Writer, fields []schema.Field, codec zstdCodec) (*Writer, error) {
	w := &Writer{out: destination{out}}
	w.root = &disassembler{writer: w}
	root, err := w.root.group(nil, levels{}, fields...)
	if err != nil {
		return nil, err
	}
	if len(w.leaves) == 0 {
		return nil, pgerr.New(pgerrcode.FeatureNotSupported, "a data file needs at least one column")
	}
	w.file = pq.NewWriter(&w.out, pq.NewSchema("table", root), pq.Compression(codec),
		pq.DataPageVersion(1), pq.DataPageStatistics(false),
		pq.PageBufferSize(pageBytes+2*stepBytes), pq.DictionaryMaxBytes(dictionaryBytes))
	return w, nil
}

// Write adds the rows of a batch whose columns have the types of the fields.
func (w *Writer) Write(batch *schema.Batch) error {
	rows := &schema.Vector{Children: batch.Columns}
	for row := range batch.Len {
		if err := w.root.addChildren(rows, row, 0); err != nil {
			return err
		}
		if w.buffered >= stepBytes || row%stepRows == stepRows-1 || row == batch.Len-1 {
			if err := w.drain(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Writer) drain() error {
	for i, column := range w.file.ColumnWriters() {
		leaf := w.leaves[i]
		if _, err := column.WriteRowValues(leaf.values); err != nil {
			return err
		}
		clear(leaf.values)
		// The library goes by a page's codes, and looks at the dictionary only when a page ends. Left
		// to itself it would put megabytes of messages into the first.
		leaf.values, leaf.inPage = leaf.values[:0], leaf.inPage+entryBytes*len(leaf.values)
		if leaf.inPage >= pageBytes {
			leaf.inPage = 0
			if err := column.Flush(); err != nil {
				return err
			}
		}
	}
	// Until the row group ends, the library keeps each page's least and greatest value whole. A row
	// that fills a page is both.
	if w.buffered > pageBytes {
		w.inRowGroup += 2 * w.buffered
	}
	if w.inRowGroup, w.buffered = w.inRowGroup+w.buffered, 0; w.inRowGroup < rowGroupBytes {
		return nil
	}
	return w.EndRowGroup()
}

// Size estimates how large the file would be if it were closed now.
func (w *Writer) Size() int64 { return w.file.Size() }

// leafBuffer collects the entries of one leaf.
type leafBuffer struct {
	column int
	values []pq.Value
	// inPage is the size of the page so far, without a dictionary or compression.
	inPage int
}

// disassembler turns the values of a field into entries of its leaves.
type disassembler struct {
	writer   *Writer
	field    schema.Field
	levels   // of a value that is not NULL
	children []*disassembler
	leaves   []*leafBuffer // all under the field
}

type levels struct{ repetition, definition int }

func (d *disassembler) add(v *schema.Vector, row, repetition int) error {
	kind := d.field.Type.Kind
	switch {
	case kind == schema.Void || v.IsNull(row):
		if d.field.NotNull {
			return pgerr.New(pgerrcode.NotNullViolation, "null value in %q violates not-null constraint", d.field.Name)
		}
		d.addAbsent(repetition, d.definition-1)
	case kind == schema.Struct || kind == schema.Variant:
		return d.addChildren(v, row, repetition)
	case kind == schema.List || kind == schema.Map:
		if v.Offsets[row] == v.Offsets[row+1] {
			d.addAbsent(repetition, d.definition)
		}
		for item := v.Offsets[row]; item < v.Offsets[row+1]; item++ {
			if err := d.addChildren(v, int(item), repetition); err != nil {
				return err
			}
			repetition = d.repetition + 1
		}
	default:
		value, size := physicalValue(&d.field.Type, v, row)
		leaf := d.leaves[0]
		leaf.values = append(leaf.values, value.Level(repetition, d.definition, leaf.column))
		d.writer.buffered += size
		leaf.inPage += size
		if (kind == schema.Date || kind == schema.Timestamp) && isOld(kind, v.Ints[row]) {
			d.writer.hasOldTimes = true
		}
	}
	return nil
}

func (d *disassembler) addChildren(v *schema.Vector, row, repetition int) error {
	for i, child := range d.children {
		if err := child.add(v.Children[i], row, repetition); err != nil {
			return err
		}
	}
	return nil
}

func (d *disassembler) addAbsent(repetition, definition int) {
	for _, leaf := range d.leaves {
		leaf.values = append(leaf.values, pq.NullValue().Level(repetition, definition, leaf.column))
	}
	d.writer.buffered += len(d.leaves)
}

func physicalValue(t *schema.Type, v *schema.Vector, row int) (value pq.Value, size int) {
	switch t.Kind {
	case schema.Bool:
		return pq.BooleanValue(v.Ints[row] != 0), 1
	case schema.Int8, schema.Int16, schema.Int32, schema.Date:
		return pq.Int32Value(int32(v.Ints[row])), 4
	case schema.Float32:
		return pq.FloatValue(float32(v.Floats[row])), 4
	case schema.Float64:
		return pq.DoubleValue(v.Floats[row]), 8
	case schema.String, schema.Binary:
		text := v.Bytes(row)
		return pq.ByteArrayValue(text), 4 + len(text)
	case schema.UUID:
		return pq.FixedLenByteArrayValue(v.Bytes(row)), 16
	case schema.Decimal:
		switch wide := v.Decimals[row]; {
		case t.Precision <= int32Digits:
			return pq.Int32Value(int32(wide.Low)), 4
		case t.Precision <= int64Digits:
			return pq.Int64Value(int64(wide.Low)), 8
		default:
			raw := binary.BigEndian.AppendUint64(make([]byte, 0, 16), uint64(wide.High))
			return pq.FixedLenByteArrayValue(binary.BigEndian.AppendUint64(raw, wide.Low)), 16
		}
	}
	return pq.Int64Value(v.Ints[row]), 8
}
