package copyformat

import (
	"encoding/binary"
	"io"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// Writer writes the output of COPY TO. Like PostgreSQL it makes one write for each row, since
// clients take each CopyData message for a row.
type Writer struct {
	output   io.Writer
	options  Options
	encoders []pgvalue.Encoder
	escapes  [256]byte
	// alwaysQuoted has an entry for each column.
	alwaysQuoted []bool
	// header is the line of names, until it is written.
	header     []byte
	row, value []byte
	err        error
}

// NewWriter returns a writer that shows values in a style. Options that do not suit the columns are
// reported by Write or Close.
func NewWriter(output io.Writer, columns []schema.Column, o Options, style *pgvalue.Style) *Writer {
	w := &Writer{output: output, options: o, escapes: textEscapes(o.delimiter)}
	var names []string
	for _, column := range columns {
		names = append(names, column.Name)
		w.encoders = append(w.encoders, pgvalue.NewEncoder(column.Type, o.binary, style))
	}
	switch {
	case o.forceNotNull != nil || o.forceNull != nil:
		w.err = unsupported("COPY force null and force not null are only available using COPY FROM")
	case o.matchHeader:
		w.err = unsupported(`cannot use "match" with HEADER in COPY TO`)
	default:
		w.alwaysQuoted, w.err = chosenColumns("FORCE_QUOTE", o.forceQuote, names)
	}
	if o.binary {
		w.row = []byte(binaryHeader) // goes out with the first row
	}
	if o.header {
		for i, name := range names {
			if i > 0 {
				w.header = append(w.header, o.delimiter)
			}
			w.header = w.appendText(w.header, []byte(name), false)
		}
		w.header = append(w.header, '\n')
	}
	return w
}

// Write writes rows [from, to) of a batch that has a vector for each column.
func (w *Writer) Write(batch *schema.Batch, from, to int) error {
	w.writeHeader()
	for row := from; row < to && w.err == nil; row++ {
		if w.options.binary {
			w.err = w.encodeBinary(batch.Columns, row)
		} else {
			w.err = w.encodeLine(batch.Columns, row)
		}
		w.write(w.row)
		w.row = w.row[:0]
	}
	return w.err
}

// Close ends the data. It does not close the output.
func (w *Writer) Close() error {
	w.writeHeader()
	if w.options.binary {
		w.write(append(w.row, binaryTrailer...))
	}
	return w.err
}

func (w *Writer) writeHeader() {
	if w.header != nil {
		w.write(w.header)
		w.header = nil
	}
}

func (w *Writer) write(data []byte) {
	if w.err == nil {
		_, w.err = w.output.Write(data)
	}
}

func (w *Writer) encodeLine(columns []*schema.Vector, row int) (err error) {
	for i, encode := range w.encoders {
		if i > 0 {
			w.row = append(w.row, w.options.delimiter)
		}
		if columns[i].IsNull(row) || columns[i].Type.Kind == schema.Void {
			w.row = append(w.row, w.options.null...)
			continue
		}
		w.value, err = encode(w.value[:0], columns[i], row)
		if err != nil {
			return err
		}
		w.row = w.appendText(w.row, w.value, w.alwaysQuoted[i])
	}
	w.row = append(w.row, '\n')
	return nil
}

func (w *Writer) appendText(dst, value []byte, alwaysQuoted bool) []byte {
	switch o := &w.options; {
	case !o.csv:
		return appendEscaped(dst, value, &w.escapes)
	case alwaysQuoted || o.needsQuotes(value, len(w.encoders) == 1):
		return o.appendQuoted(dst, value)
	}
	return append(dst, value...)
}

func (w *Writer) encodeBinary(columns []*schema.Vector, row int) (err error) {
	w.row = binary.BigEndian.AppendUint16(w.row, uint16(len(w.encoders)))
	for i, encode := range w.encoders {
		w.row = append(w.row, binaryNull...)
		if columns[i].IsNull(row) || columns[i].Type.Kind == schema.Void {
			continue
		}
		start := len(w.row)
		w.row, err = encode(w.row, columns[i], row)
		if err != nil {
			return err
		}
		binary.BigEndian.PutUint32(w.row[start-len(binaryNull):], uint32(len(w.row)-start))
	}
	return nil
}
