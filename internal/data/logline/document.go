package logline

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/data/rawjson"
)

// document cuts JSON that is not a record a line into its objects: an array of any length, indented objects, or
// objects with nothing between them. Every stream starts as one, and turns to lines at the first sign of those.
type document struct {
	stream *Stream
	// text starts after the last object taken, or at the stream's start. Its first scanned bytes have been looked at.
	text    []byte
	scanned int
	// isSure says that the stream is not one of lines.
	isSure bool
	// firstEnd is the end of a first object that is on one line, until what follows tells whether it is alone there.
	firstEnd int

	// start is where the open object starts, and depth is 0 if there is none.
	start, depth        int
	inString, isEscaped bool
	previous            byte
}

// wrapperKeys are those under which exports have their list of records.
var (
	wrapperKeys  = []string{"Records", "records", "logEvents", "events", "Events", "entries", "logs", "results", "items", "data", "value"}
	wrapperStart = regexp.MustCompile(`^\{\s*"(?:` + strings.Join(wrapperKeys, "|") + `)"\s*:\s*\[`)
)

// write returns what is left to be read as lines.
func (d *document) write(text string) string {
	if !d.isSure && len(d.text) == 0 && text != "" && !strings.ContainsAny(text[:1], " \t\r\n[{") {
		d.stream.document = nil
		return text
	}
	for d.text = append(d.text, text...); d.scanned < len(d.text); {
		d.scanned++
		if !d.step(d.text[d.scanned-1]) || d.scanned-d.start > MaxMessageBytes && !d.enterWrapper() {
			return d.giveUp()
		}
	}
	return ""
}

// step reports false if the text is no such document.
func (d *document) step(c byte) bool {
	isSpace := c == ' ' || c == '\t' || c == '\r' || c == '\n'
	switch {
	case d.inString:
		d.inString, d.isEscaped = d.isEscaped || c != '"', !d.isEscaped && c == '\\'
		return c != '\n'
	case d.depth == 0:
		return d.stepBetween(c, isSpace)
	case isSpace:
		return true
	case c == '"':
		d.inString = true
	case c == '{' || c == '[':
		if d.depth++; d.previous != ':' && d.previous != '[' && d.previous != ',' {
			return false
		}
	case c == '}' || c == ']':
		if d.depth--; d.depth == 0 {
			return d.endObject()
		}
	case !isDigit(c) && strings.IndexByte(",:+-.EtruefalsnNIiy", c) < 0:
		return false
	}
	d.previous = c
	return true
}

func (d *document) stepBetween(c byte, isSpace bool) bool {
	switch {
	case d.firstEnd > 0 && (c == '{' || c == ','):
		d.scanned, d.firstEnd, d.isSure = d.firstEnd, 0, true
		return d.endObject()
	case d.firstEnd > 0:
		return isSpace && c != '\n'
	case c == '{':
		d.start, d.depth, d.previous = d.scanned-1, 1, c
	case !isSpace && c != '[' && c != ']' && (!d.isSure || c != ',' && c != '}'):
		return false
	case d.isSure:
		d.consume(d.scanned)
	}
	return true
}

func (d *document) endObject() bool {
	object := d.text[d.start:d.scanned]
	if !d.isSure && len(bytes.TrimSpace(d.text[:d.start])) == 0 && bytes.IndexByte(object, '\n') < 0 {
		d.firstEnd = d.scanned
		return true
	}
	text := AsText(string(object))
	if _, ok := CleanJSON(text); !ok {
		return false
	}
	if d.isSure = true; strings.IndexByte(text, '\n') >= 0 {
		text = gjson.Get(text, "@ugly").Raw
	}
	d.stream.takeRecord(text, d.stream.lines+1+int64(bytes.Count(d.text[:d.start], []byte("\n"))))
	d.consume(d.scanned)
	return true
}

// enterWrapper goes on inside an object that is too large to hold, if it starts with its list of records.
func (d *document) enterWrapper() bool {
	opening := wrapperStart.Find(d.text[d.start:])
	if d.depth == 0 || opening == nil {
		return false
	}
	d.consume(d.start + len(opening))
	d.scanned, d.depth, d.inString, d.isEscaped, d.isSure = 0, 0, false, false, true
	return true
}

func (d *document) consume(n int) {
	d.stream.lines += int64(bytes.Count(d.text[:n], []byte("\n")))
	d.text, d.scanned, d.start = d.text[n:], d.scanned-n, 0
}

func (d *document) giveUp() string {
	if d.isSure || d.depth > 0 && bytes.Count(d.text[:d.scanned], []byte("\n")) > 1 || d.scanned > MaxMessageBytes {
		d.stream.doubt("The JSON from line %d on is malformed, cut short or too large, so it was read line by line.", d.stream.lines+1)
	}
	d.stream.document = nil
	return string(d.text)
}

// end returns what is left to be read as lines.
func (d *document) end() string {
	if d.isSure && d.depth == 0 || string(bytes.Join(bytes.Fields(d.text), nil)) == "[]" {
		d.consume(len(d.text))
		d.stream.document = nil
		return ""
	}
	return d.giveUp()
}

func isListOfRecords(list string) bool {
	for _, element := range rawjson.Members(list) {
		if element[0] != '{' {
			return false
		}
	}
	return strings.HasPrefix(list, "[")
}

// takeArray takes a line that is a list of records.
func (s *Stream) takeArray(text string, line int64) bool {
	if !strings.HasPrefix(text, `[{"`) {
		return false
	}
	list, ok := CleanJSON(text)
	if ok = ok && isListOfRecords(list); ok {
		s.takeList(list, nil, line)
	}
	return ok
}

// takeWrapped takes an object that has such a list, and no time, level or message of its own. Its members are the
// entry's fields.
func (s *Stream) takeWrapped(e *Entry) bool {
	i := slices.IndexFunc(e.Fields, func(f Pair) bool { return f.IsJSON && f.Value[0] == '[' && slices.Contains(wrapperKeys, f.Name) })
	if i < 0 || slices.ContainsFunc(e.Fields, func(f Pair) bool { return roleOf(f.Name).role != 0 }) || !isListOfRecords(e.Fields[i].Value) {
		return false
	}
	list, others := e.Fields[i].Value, slices.Delete(slices.Clone(e.Fields), i, i+1)
	// A name such as "items" also holds what an event is about, which has no time.
	hasTime := false
	gjson.Get(list, "0").ForEach(func(key, _ gjson.Result) bool {
		hasTime = roleOf(key.Str).role == timeRole
		return !hasTime
	})
	if len(others) > 0 && !hasTime || len(AppendObject(nil, others)) > maxSharedBytes {
		return false
	}
	s.takeList(list, others, e.Line)
	return true
}

func (s *Stream) takeList(list string, shared []Pair, line int64) {
	for _, record := range rawjson.Members(list) {
		e := s.begin(line)
		found := s.parser.parse(record, e, true)
		e.Fields = append(e.Fields, shared...)
		s.offer(e, found, "")
	}
}
