package logline

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// Stream turns the text of a file or a request into entries, as it comes. Its start decides whether it is a JSON
// document, a table or the journal's export. Otherwise each line is judged by itself.
type Stream struct {
	parser  *Parser
	options Options
	emit    func(*Entry)

	lines   int64  // complete ones so far
	partial []byte // the start of the next
	isSplit bool   // part of that line has been passed on already

	// At most one of these is set.
	document *document
	table    *table
	journal  *journal

	pieces      [2]pieces // of stdout and of stderr
	dockerEnded bool      // some line from Docker has had its line end
	entry       Entry
	held        heldEntry

	// lastTime is for lines without a time of their own.
	lastTime time.Time
	// lastLine is the highest Line that has been emitted.
	lastLine int64
	untimed  int64
	doubts   []string
	// firstMended is the first line that was no valid text.
	firstMended int64
}

// NewStream returns one that calls emit with each entry, which is valid only during the call.
func NewStream(o Options, emit func(*Entry)) *Stream {
	s := &Stream{parser: NewParser(o), options: o, emit: emit}
	s.document = &document{stream: s}
	if o.Reread != nil {
		s.parser.clock.settle = s.settleOrder
	}
	return s
}

func (s *Stream) settleOrder() DateOrder {
	o := s.options
	o.Reread, o.FirstLine, o.Order = nil, 0, s.parser.clock.orders
	scout := NewStream(o, func(*Entry) {})
	s.options.Reread(func(text string) bool {
		scout.Write(text)
		return !scout.parser.clock.orders.isSettled()
	})
	if !scout.parser.clock.orders.isSettled() { // the last line may lack its end
		scout.End()
	}
	return scout.parser.clock.orders
}

// Write takes the next part of the text.
func (s *Stream) Write(text string) {
	if s.document != nil {
		text = s.document.write(text)
	}
	for text != "" {
		line, rest, complete := strings.Cut(text, "\n")
		if len(s.partial) > 0 || !complete || len(line) > MaxMessageBytes {
			s.partial = append(s.partial, line...)
			if s.splitLongLine(); !complete {
				return
			}
			line = string(s.partial)
		}
		s.endLine(line)
		text = rest
	}
}

// splitLongLine passes an overlong line on in parts, which share its number.
func (s *Stream) splitLongLine() {
	for len(s.partial) > MaxMessageBytes {
		cut := MaxMessageBytes
		for cut > MaxMessageBytes-utf8.UTFMax && !utf8.RuneStart(s.partial[cut]) {
			cut--
		}
		s.takeLine(string(s.partial[:cut]))
		s.partial, s.isSplit = append(s.partial[:0], s.partial[cut:]...), true
	}
}

func (s *Stream) endLine(line string) {
	s.takeLine(line)
	s.lines++
	s.partial, s.isSplit = s.partial[:0], false
}

func (s *Stream) takeLine(raw string) {
	number := s.lines + 1
	if number == s.options.FirstLine { // an earlier run has ended its entries here
		s.release()
	}
	if number <= headerLines && s.table == nil && s.journal == nil && s.lastLine == 0 && startsJournal(raw) {
		s.journal = &journal{stream: s}
	}
	if s.journal != nil {
		s.journal.takeLine(raw, number)
		return
	} else if s.table == nil && headerLines < number && number < s.options.FirstLine-replayedLines {
		return
	}
	raw = strings.TrimSuffix(raw, "\r")
	line := AsText(raw)
	if line != raw && s.firstMended == 0 {
		s.firstMended = number
	}
	switch {
	case s.isSplit:
		s.release()
		s.begin(number).Message = line
		s.finish(&s.entry)
	case s.table != nil:
		s.table.takeLine(line, number)
	case number <= headerLines && s.takeHeader(line):
	case !s.takeCRI(line, number):
		s.takeRecord(line, number)
	}
}

func (s *Stream) begin(line int64) *Entry {
	s.entry.Reset()
	s.entry.Line = line
	return &s.entry
}

func (s *Stream) takeRecord(text string, line int64) {
	e := s.begin(line)
	var isJSON bool
	if e.Fields, isJSON = appendMembers(e.Fields, text); isJSON {
		if !s.takeDocker(e) && !s.takeWrapped(e) {
			s.offer(e, s.parser.parseMembers(text, e, 0, true), "")
		}
	} else if !s.takeArray(text, line) {
		found := s.parser.parseText(text, e)
		if e.IsFlawed && line >= s.options.FirstLine && len(s.doubts) == 0 {
			s.doubt("Line %d is the first that is malformed JSON. Such a line is kept as text, without fields.", line)
		}
		s.offer(e, found, "")
	}
}

// finish gives an entry a time if it has none, and emits it.
func (s *Stream) finish(e *Entry) {
	isWanted := e.Line >= s.options.FirstLine
	if !e.Time.IsZero() {
		s.lastTime = e.Time
	} else {
		if e.Time = s.lastTime; e.Time.IsZero() {
			e.Time = time.Now()
		}
		if isWanted && e.Message != "" && !s.isSplit {
			s.untimed++
		}
	}
	if s.lastLine = max(s.lastLine, e.Line); isWanted {
		e.SeparateFields()
		s.emit(e)
	}
}

// release emits the entries that wait for a sequel.
func (s *Stream) release() {
	for range s.pieces {
		if first := &s.pieces[0]; first.line > 0 && (s.pieces[1].line == 0 || first.line < s.pieces[1].line) {
			s.endPieces(first)
		} else {
			s.endPieces(&s.pieces[1])
		}
	}
	s.releaseHeld()
}

// Pause is for when a stream goes quiet. Later lines neither join earlier ones nor inherit their time.
func (s *Stream) Pause() {
	s.release()
	s.lastTime = time.Time{}
}

// End takes a last line that lacks its line feed.
func (s *Stream) End() {
	if s.document != nil {
		s.Write(s.document.end())
	}
	if s.lines == 0 && strings.Contains(strings.TrimSuffix(string(s.partial), "\r"), "\r") {
		s.doubt(`It has carriage returns but no line feeds, so it is one line. To split it, pipe it through tr '\r' '\n'.`)
	}
	if len(s.partial) > 0 {
		s.endLine(string(s.partial))
	}
	if s.table != nil {
		s.table.abandonRecord()
	} else if s.journal != nil {
		s.journal.end()
	}
	s.release()
}

// Lines counts the complete ones so far.
func (s *Stream) Lines() int64 { return s.lines }

// Settled returns the line before which all entries have been emitted, and whether no later one has.
// A stream with that FirstLine emits just the rest.
func (s *Stream) Settled() (line int64, isClean bool) {
	line = s.lines + 1
	waiting := []int64{s.pieces[0].line, s.pieces[1].line, s.held.Line}
	if s.table != nil {
		waiting = append(waiting, s.table.line)
	} else if s.journal != nil {
		waiting = append(waiting, s.journal.line)
	}
	for _, first := range waiting {
		if first > 0 {
			line = min(line, first)
		}
	}
	return line, s.lastLine < line
}

// Untimed counts the entries so far that had no time of their own.
func (s *Stream) Untimed() int64 { return s.untimed }

func (s *Stream) doubt(format string, args ...any) {
	if len(s.doubts) < 3 {
		s.doubts = append(s.doubts, fmt.Sprintf(format, args...))
	}
}

// Doubts tells what may have been read otherwise than it was meant, in sentences for a user of the command line.
func (s *Stream) Doubts() []string {
	doubts, c := s.doubts[:len(s.doubts):len(s.doubts)], &s.parser.clock
	if s.firstMended > 0 {
		doubts = append(doubts, fmt.Sprintf("Line %d is the first with NUL or bytes that are not UTF-8, which were replaced. "+
			"If the text is in another encoding, pipe it through iconv.", s.firstMended))
	}
	if c.ambiguous != "" {
		doubts = append(doubts, fmt.Sprintf("Dates such as %s were not read, since nothing shows their order: give --date-order DMY, MDY or YMD.", c.ambiguous))
	}
	if c.guessed != "" {
		doubts = append(doubts, fmt.Sprintf("%s was read as %s. If it is another, name that with --timezone.", c.guessed, sharedNames[c.guessed]))
	}
	return doubts
}
