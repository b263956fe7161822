package logline

import (
	"slices"
	"strings"
	"time"
)

// A container's runtime wraps each line of its output, and splits a long one into pieces:
//
//	2024-03-05T10:11:12.1Z stdout P the start, which ends with the next F    (CRI)
//	{"log":"a line, or a piece without this:\n","stream":"stdout","time":…}  (Docker)

var outputs = []string{"stdout", "stderr"}

// pieces gathers a line of one output. Its line is 0 between lines.
type pieces struct {
	line   int64
	time   time.Time
	fields []Pair
	text   []byte
	// lastBytes is the length of the latest piece.
	lastBytes int
}

func (s *Stream) takeCRI(line string, number int64) bool {
	if len(line) < len("2006-01-02T15:04:05Z stdout F") || line[10] != 'T' {
		return false
	}
	stamp, rest, _ := strings.Cut(line, " ")
	output, rest, _ := strings.Cut(rest, " ")
	tags, text, _ := strings.Cut(rest, " ")
	tag, _, _ := strings.Cut(tags, ":")
	if !slices.Contains(outputs, output) || tag != "F" && tag != "P" {
		return false
	}
	at, isOnlyTime, _ := s.parser.clock.readField(stamp)
	if isOnlyTime {
		s.addPiece(output, at, nil, text, number, tag == "F")
	}
	return isOnlyTime
}

// takeDocker looks at the members of a JSON line, which are the entry's fields.
func (s *Stream) takeDocker(e *Entry) bool {
	if len(e.Fields) < 3 || len(e.Fields) > 4 {
		return false
	}
	var text, output, stamp string
	var others []Pair
	hasText := false
	for _, f := range e.Fields {
		switch {
		case f.Name == "log" && !f.IsJSON:
			text, hasText = f.Value, true
		case f.Name == "stream":
			output = f.Value
		case f.Name == "time":
			stamp = f.Value
		case f.Name == "attrs":
			others = append(others, f)
		default:
			return false
		}
	}
	which := slices.Index(outputs, output)
	at, isOnlyTime, _ := s.parser.clock.readField(stamp)
	if !hasText || which < 0 || !isOnlyTime {
		return false
	}
	isLast := strings.HasSuffix(text, "\n")
	// Some shippers keep this form and drop every line end.
	if s.dockerEnded = s.dockerEnded || isLast; !s.dockerEnded && s.pieces[which].lastBytes < dockerPieceBytes {
		s.endPieces(&s.pieces[which])
	}
	s.addPiece(output, at, others, trimLineEnd(text), e.Line, isLast)
	return true
}

func (s *Stream) addPiece(output string, at time.Time, others []Pair, text string, line int64, isLast bool) {
	p := &s.pieces[slices.Index(outputs, output)]
	if len(p.text)+len(text) > MaxMessageBytes {
		s.endPieces(p)
	}
	if p.line == 0 {
		p.line, p.time, p.fields = line, at, append(append(p.fields[:0], Pair{Name: "stream", Value: output}), others...)
	}
	if p.text, p.lastBytes = append(p.text, text...), len(text); isLast {
		s.endPieces(p)
	}
}

func (s *Stream) endPieces(p *pieces) {
	if p.line == 0 {
		return
	}
	e := s.begin(p.line)
	e.Time, e.Fields = p.time, append(e.Fields, p.fields...)
	found := s.parser.parse(strings.TrimSuffix(string(p.text), "\r"), e, true)
	p.line, p.text, p.lastBytes = 0, p.text[:0], 0
	s.offer(e, found, p.fields[0].Value)
}
