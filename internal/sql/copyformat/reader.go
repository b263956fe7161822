package copyformat

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// decoder cuts one format's input into rows.
type decoder interface {
	// next returns a row's values, nil for NULL, which are valid until the next call; or io.EOF.
	next() ([][]byte, error)
	// place returns the number of the line read last, and its text if it has any.
	place() (line int, text []byte)
}

type reader struct {
	table   string
	fields  []schema.Field
	binary  bool
	style   *pgvalue.Style
	decoder decoder
	spare   sync.Pool // of released batches
	err     error
}

// NewReader returns the rows of COPY FROM input, in the fields' types. Errors name the line and
// the column.
func NewReader(input io.Reader, table string, fields []schema.Field, o Options, style *pgvalue.Style) schema.Rows {
	r := &reader{table: table, fields: fields, binary: o.binary, style: style}
	names, types := make([]string, len(fields)), make([]schema.Type, len(fields))
	for i, field := range fields {
		names[i], types[i] = field.Name, field.Type
	}
	r.spare.New = func() any { return schema.NewBatch(types) }
	if o.binary {
		r.decoder = newBinaryDecoder(input, len(fields))
	} else {
		r.decoder, r.err = newLineDecoder(input, names, o)
	}
	return r
}

func (*reader) Close() {}

func (r *reader) Next() (*schema.Batch, error) {
	batch := r.spare.Get().(*schema.Batch)
	batch.Len, batch.OnRelease = 0, func() { r.spare.Put(batch) }
	for _, column := range batch.Columns {
		column.Reset()
	}
	for size := 0; r.err == nil && batch.Len < batchRows && size < batchBytes; {
		var rowBytes int
		rowBytes, r.err = r.readRow(batch)
		size += rowBytes
	}
	switch {
	case r.err != nil && !errors.Is(r.err, io.EOF):
		return nil, r.err
	case batch.Len == 0:
		return nil, nil
	}
	return batch, nil
}

func (r *reader) readRow(batch *schema.Batch) (size int, err error) {
	values, err := r.decoder.next()
	if bad, ok := errors.AsType[badInput](err); ok {
		line, text := r.decoder.place()
		return 0, r.at(*bad.reason, fmt.Sprintf("line %d", line), text)
	}
	if err != nil {
		return 0, err
	}
	for i, value := range values {
		if err := r.appendValue(batch.Columns[i], &r.fields[i], value); err != nil {
			line, _ := r.decoder.place()
			if r.binary {
				value = nil
			}
			return 0, r.at(*pgerr.From(err), fmt.Sprintf("line %d, column %s", line, r.fields[i].Name), value)
		}
		size += len(value)
	}
	batch.Len++
	return size, nil
}

func (r *reader) appendValue(column *schema.Vector, field *schema.Field, data []byte) (err error) {
	var value any
	switch t := &field.Type; {
	case data == nil && field.NotNull:
		return pgerr.New(pgerrcode.NotNullViolation, `null value in column "%s" of relation "%s" violates not-null constraint`, field.Name, r.table)
	case data == nil:
	case t.Kind == schema.String && t.Precision == 0 && t.Alias == 0 && isText(data):
		column.AppendBytes(data)
		return nil
	case r.binary:
		value, err = pgvalue.ParseBinary(*t, data)
	case !isText(data):
		_, err = pgvalue.ParseText(schema.Of(schema.String), string(data), nil) // only to get the error for a bad encoding
	default:
		value, err = pgvalue.ParseText(*t, string(data), r.style)
	}
	if err == nil {
		column.Append(value)
	}
	return err
}

func isText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

// badInput is an error in the data, which gets a line number. An I/O error does not.
type badInput struct{ reason *pgerr.Error }

func (b badInput) Error() string { return b.reason.Message }

func malformed(format string, args ...any) badInput {
	return badInput{pgerr.New(pgerrcode.BadCopyFileFormat, format, args...)}
}

func (b badInput) withHint(hint string) badInput { return badInput{b.reason.WithHint("%s", hint)} }

var errRowTooLarge = badInput{pgerr.New(pgerrcode.ProgramLimitExceeded, "COPY row is larger than the limit of %d bytes", maxRowBytes)}

// at puts the place in the message too, since many clients show nothing else.
func (r *reader) at(e pgerr.Error, place string, text []byte) error {
	e.Message = fmt.Sprintf("%s (%s)", shorten(e.Message, 3*maxShownBytes), place)
	e.Where = fmt.Sprintf("COPY %s, %s", r.table, place)
	if text != nil {
		e.Where += `: "` + shorten(string(text), maxShownBytes) + `"`
	}
	return &e
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}
