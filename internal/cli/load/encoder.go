package load

import (
	"strconv"
	"time"

	"github.com/pgsearch/pgsearch/internal/data/logline"
	"github.com/pgsearch/pgsearch/internal/sql/copyformat"
)

// encoder turns the entries of one text into rows in COPY's text format.
type encoder struct {
	destination *destination
	source      []byte // escaped
	rows        []byte
	scratch     []byte
}

func newEncoder(d *destination, source string) *encoder {
	return &encoder{destination: d, source: copyformat.AppendText(nil, []byte(logline.AsText(source)))}
}

// take returns the rows made since the last call.
func (e *encoder) take() []byte {
	rows := e.rows
	e.rows = make([]byte, 0, min(len(rows), 2*readBytes))
	return rows
}

func (e *encoder) add(entry *logline.Entry) {
	rows := e.rows
	for column, isThere := range e.destination.has {
		switch {
		case !isThere:
			continue
		case column == logline.TimeColumn:
			rows = entry.Time.UTC().Truncate(time.Microsecond).AppendFormat(rows, time.RFC3339Nano)
		case column == logline.LevelColumn && entry.Level != "":
			rows = e.appendText(rows, entry.Level)
		case column == logline.MessageColumn:
			rows = e.appendText(rows, entry.Message)
		case column == logline.FieldsColumn && len(entry.Fields) > 0:
			e.scratch = logline.AppendObject(e.scratch[:0], entry.Fields)
			rows = copyformat.AppendText(rows, e.scratch)
		case column == logline.SourceColumn:
			rows = append(rows, e.source...)
		case column == logline.LineColumn:
			rows = strconv.AppendInt(rows, entry.Line, 10)
		default:
			rows = append(rows, `\N`...)
		}
		rows = append(rows, '\t')
	}
	rows[len(rows)-1] = '\n'
	e.rows = rows
}

func (e *encoder) appendText(rows []byte, text string) []byte {
	e.scratch = append(e.scratch[:0], text...)
	return copyformat.AppendText(rows, e.scratch)
}
