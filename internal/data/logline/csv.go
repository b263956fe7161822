package logline

import (
	"encoding/csv"
	"slices"
	"strconv"
	"strings"
)

// table reads the records under a header of CSV, as log viewers and spreadsheets export them.
type table struct {
	stream    *Stream
	separator byte
	names     []string
	source    *strings.Reader
	reader    *csv.Reader

	// lines has those of a record that is still open, which starts at line.
	lines    []string
	line     int64
	bytes    int
	inQuotes bool
}

func newTable(s *Stream, separator byte) *table {
	t := &table{stream: s, separator: separator, source: strings.NewReader("")}
	t.reader = csv.NewReader(t.source)
	t.reader.Comma, t.reader.FieldsPerRecord, t.reader.LazyQuotes, t.reader.ReuseRecord = rune(separator), -1, true, true
	return t
}

func (t *table) split(record string) []string {
	t.source.Reset(record)
	cells, _ := t.reader.Read() // with LazyQuotes, only an empty record fails
	return cells
}

// takeHeader reports whether the line names columns, or is Excel's note of the separator. A log's own line must
// not pass, so the less the file's name and the line's place say, the more the names must.
func (s *Stream) takeHeader(line string) bool {
	if len(line) == len("sep=,") && strings.HasPrefix(line, "sep=") && s.lastLine == 0 {
		return true
	}
	isFirst := s.lastLine == 0 && s.held.Line == 0
	for _, separator := range []byte(",;\t|") {
		if strings.IndexByte(line, separator) < 0 || len(line) > maxHeaderBytes {
			continue
		}
		t := newTable(s, separator)
		var has [messageRole + 1]bool
		for _, name := range t.split(line) {
			name = strings.TrimSpace(name)
			if t.names, has[roleOf(name).role] = append(t.names, name), true; !isColumnName(name) {
				t.names = nil
				break
			}
		}
		hasBoth, hasEither := has[timeRole] && has[messageRole], has[timeRole] || has[messageRole]
		mayBeProse := len(t.names) < 3 || strings.Contains(line, string(separator)+" ")
		if len(t.names) > 1 && (hasBoth || hasEither && (s.options.IsTable || isFirst && !mayBeProse) || s.options.IsTable && isFirst && !slices.Contains(t.names, "")) {
			s.release()
			s.table = t
			return true
		}
	}
	return false
}

func isColumnName(name string) bool {
	return name == "" || len(name) <= 128 && !isDigit(name[0]) && !strings.ContainsAny(name, `{}=",;`+"\t") && strings.Count(name, " ") < 5 && strings.Count(name, ":") < 2
}

func (t *table) takeLine(line string, number int64) {
	if t.line == 0 {
		t.line = number
	}
	t.lines, t.bytes = append(t.lines, line), t.bytes+len(line)
	// A quote opens a cell only at its start, or as the second of a pair.
	mayOpen := !t.inQuotes
	for i := range len(line) {
		isQuote := line[i] == '"' && (t.inQuotes || mayOpen)
		if isQuote {
			t.inQuotes = !t.inQuotes
		}
		mayOpen = !t.inQuotes && (isQuote || line[i] == t.separator)
	}
	if !t.inQuotes {
		record, first := strings.Join(t.lines, "\n"), t.line
		t.lines, t.line, t.bytes = t.lines[:0], 0, 0
		t.takeRecord(record, first)
	} else if len(t.lines) > maxRecordLines || t.bytes > MaxMessageBytes {
		t.abandonRecord()
	}
}

// abandonRecord takes the lines of a record whose quote does not close one by one.
func (t *table) abandonRecord() {
	if t.line > 0 {
		t.stream.doubt("A quote in line %d does not close, so the %d lines from there were each read as a record.", t.line, len(t.lines))
	}
	for i, line := range t.lines {
		t.takeRecord(line, t.line+int64(i))
	}
	t.lines, t.line, t.bytes, t.inQuotes = t.lines[:0], 0, 0, false
}

func (t *table) takeRecord(record string, line int64) {
	s := t.stream
	if strings.Trim(record, ` "`+string(t.separator)) == "" {
		return
	}
	var cells []string
	if strings.Count(record, string(t.separator)) < maxFields {
		cells = t.split(record)
	}
	if slices.EqualFunc(cells, t.names, func(cell, name string) bool { return strings.TrimSpace(strings.TrimPrefix(cell, "\ufeff")) == name }) {
		return // files that were put together
	}
	e := s.begin(line)
	if len(cells) < 2 {
		s.offer(e, s.parser.parseText(record, e), "")
		return
	}
	for i, cell := range cells {
		if i < len(t.names) && t.names[i] != "" {
			if roleOf(t.names[i]).role != messageRole {
				cell = strings.TrimSpace(cell)
			}
			e.Add(t.names[i], cell)
		} else if cell != "" {
			e.Add("column_"+strconv.Itoa(i+1), cell)
		}
	}
	if e.IsFlawed = len(cells) > len(t.names) && slices.ContainsFunc(cells[len(t.names):], func(cell string) bool { return cell != "" }); e.IsFlawed {
		s.doubt("Line %d has more cells than the header has names. The others are in fields, as column_%d and so on.", line, len(t.names)+1)
	}
	e.SeparateFields()
	s.offer(e, s.parser.parseMembers(record, e, 0, true), "")
}
