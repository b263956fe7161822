package logline

import (
	"regexp"
	"slices"
	"time"
)

// heldEntry is the last entry, while more may be joined to it. Its Line is 0 if there is none.
type heldEntry struct {
	Entry
	shape shape
	// output is a container's stdout or stderr, if it came from one.
	output  string
	message []byte
}

// traceLine matches the unindented lines of Java, Python, Go and JavaScript stack traces.
var traceLine = regexp.MustCompile(`^(Caused by: |Traceback \(most recent|During handling of the above|The above exception was|` +
	`goroutine \d+ \[|created by |[\w.$]*(Error|Exception)(:|$)|[\w./-]+\.[\w.(*)]+\(.*\)$)`)

// offer emits an entry, or under Join adds it to the one before or holds it.
func (s *Stream) offer(e *Entry, found shape, output string) {
	if !s.options.Join {
		s.finish(e)
		return
	}
	line, held := e.Message, &s.held
	isTrace := !found.isJSON && (line == "" || line[0] == ' ' || line[0] == '\t' ||
		(!found.hasTime || found.timeStart > 0) && traceLine.MatchString(line[:min(len(line), 4*headBytes)]))
	if held.Line > 0 && held.output == output && (isTrace || held.isContinuedBy(e, found)) && len(held.message)+len(line) < MaxMessageBytes {
		held.message = append(append(held.message, '\n'), line...)
		return
	}
	s.releaseHeld()
	if isTrace && output == "" && found.timeStart > len("\t[") { // the time is in what the trace says
		e.Time, found.hasTime = time.Time{}, false
	}
	*held = heldEntry{*e, found, output, append(held.message[:0], line...)}
	held.Fields = slices.Clone(e.Fields)
}

// isContinuedBy reports whether a line lacks the time that entries of this log start with. One in its midst is
// something that the line speaks of.
func (h *heldEntry) isContinuedBy(next *Entry, found shape) bool {
	const lead = len("<191>")
	switch {
	case !h.shape.hasTime || h.shape.isJSON || found.isJSON:
		return false
	case !found.hasTime:
		return true
	}
	return found.isPlain && h.shape.timeStart <= lead && found.timeStart > lead && findLevel(withoutColours(next.Message)[:found.timeStart]) == ""
}

func (s *Stream) releaseHeld() {
	if held := &s.held; held.Line > 0 {
		held.Message = string(held.message)
		s.finish(&held.Entry)
		held.Line = 0
	}
}
