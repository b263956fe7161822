package logline

import (
	"encoding/binary"
	"strings"
)

// journal reads systemd's export format. An empty line ends an entry. A field is NAME=text on a line, or
// else NAME on a line, eight bytes of length, that many of data, and a line feed.
type journal struct {
	stream *Stream
	// line is the first of the open entry, or 0.
	line   int64
	fields []Pair
	bytes  int
	// binaryName is set while its length and data are being gathered.
	binaryName string
	data       []byte
}

func startsJournal(line string) bool {
	return strings.HasPrefix(line, "__CURSOR=") || strings.HasPrefix(line, "__REALTIME_TIMESTAMP=")
}

func (j *journal) takeLine(raw string, number int64) {
	if j.binaryName != "" {
		const lengthBytes = 8
		j.data = append(append(j.data, raw...), '\n')
		if len(j.data) <= lengthBytes {
			return
		}
		if length := binary.LittleEndian.Uint64(j.data); length > MaxMessageBytes { // it was a stray line, and no name
			j.endBinary(j.data[:len(j.data)-1])
		} else if length < uint64(len(j.data)-lengthBytes) {
			j.endBinary(j.data[lengthBytes : len(j.data)-1])
		}
		return
	}
	line := strings.TrimSuffix(raw, "\r")
	if line == "" || j.bytes > MaxMessageBytes || len(j.fields) >= maxFields {
		if j.end(); line == "" {
			return
		}
	}
	if j.line == 0 {
		j.line = number
	}
	if name, value, isText := strings.Cut(line, "="); isText {
		j.add(name, value)
	} else {
		j.binaryName = line
	}
}

func (j *journal) add(name, value string) {
	j.fields, j.bytes = append(j.fields, Pair{Name: AsText(name), Value: AsText(value)}), j.bytes+len(name)+len(value)
}

func (j *journal) endBinary(value []byte) {
	j.add(j.binaryName, string(value))
	j.binaryName, j.data = "", j.data[:0]
}

func (j *journal) end() {
	if j.binaryName != "" {
		j.endBinary(j.data)
	}
	if j.line == 0 {
		return
	}
	s := j.stream
	e := s.begin(j.line)
	e.Fields = append(e.Fields, j.fields...)
	j.line, j.fields, j.bytes = 0, j.fields[:0], 0
	e.SeparateFields()
	s.offer(e, s.parser.parseMembers(string(AppendObject(nil, e.Fields)), e, 0, true), "")
}
