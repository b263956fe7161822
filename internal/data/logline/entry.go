// Package logline turns logs, as programs write them and people save them, into entries with a time, a level,
// a message and fields. No input is refused: what is not understood stays in the message.
package logline

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Entry is what becomes a row. All its text is as AsText leaves it.
type Entry struct {
	Time time.Time
	// Level is empty if there is none.
	Level, Message string
	Fields         []Pair
	// Line is the number of its first line, from 1.
	Line int64
	// IsFlawed says that a part of it was malformed, and has been kept as text.
	IsFlawed bool
}

// Pair is one of an entry's fields.
type Pair struct {
	Name, Value string
	// IsJSON says that Value is valid JSON, and not the text of a string.
	IsJSON bool
}

// Reset empties the entry, and keeps its memory.
func (e *Entry) Reset() { *e = Entry{Fields: e.Fields[:0]} }

// Add adds a field of text, unless that is empty.
func (e *Entry) Add(name, value string) {
	if value != "" {
		e.Fields = append(e.Fields, Pair{Name: name, Value: value})
	}
}

// Field returns the text of the first field with one of the names, the most wanted first. A name such as
// "host.name" also finds that member of an object.
func (e *Entry) Field(names ...string) string {
	best, found := len(names), ""
	for _, f := range e.Fields {
		for rank, name := range names[:best] {
			rest, ok := strings.CutPrefix(name, f.Name)
			text := ""
			if ok && rest == "" && !f.IsJSON {
				text = f.Value
			} else if ok && rest != "" && rest[0] == '.' && f.IsJSON {
				text = gjson.Get(f.Value, rest[1:]).Str
			}
			if text != "" {
				best, found = rank, text
				break
			}
		}
	}
	return found
}

func hasRepeats(fields []Pair) bool {
	if len(fields) > fewFields {
		seen := make(map[string]bool, len(fields))
		for _, f := range fields {
			seen[f.Name] = true
		}
		return len(seen) < len(fields)
	}
	for i := range fields {
		for j := range i {
			if fields[i].Name == fields[j].Name {
				return true
			}
		}
	}
	return false
}

// SeparateFields gives each field a name of its own. The second "host" becomes "host_2", or goes if it says the same.
func (e *Entry) SeparateFields() {
	if !hasRepeats(e.Fields) {
		return
	}
	first, count := make(map[string]Pair, len(e.Fields)), map[string]int{}
	for _, f := range slices.Backward(e.Fields) {
		first[f.Name] = f
	}
	kept := e.Fields[:0]
	for _, f := range e.Fields {
		name := f.Name
		if count[name]++; count[name] > 1 && f == first[name] {
			count[name]--
			continue
		}
		for isTaken := count[name] > 1; isTaken; {
			f.Name = name + "_" + strconv.Itoa(count[name])
			if _, isTaken = first[f.Name]; isTaken {
				count[name]++
			}
		}
		kept = append(kept, f)
	}
	e.Fields = kept
}

// AppendObject spells fields as JSON.
func AppendObject(dst []byte, fields []Pair) []byte {
	dst = append(dst, '{')
	for i, f := range fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = f.AppendValue(append(gjson.AppendJSONString(dst, f.Name), ':'))
	}
	return append(dst, '}')
}

// AppendValue spells the value as JSON.
func (f Pair) AppendValue(dst []byte) []byte {
	if f.IsJSON {
		return append(dst, f.Value...)
	}
	return gjson.AppendJSONString(dst, f.Value)
}

// nulSymbol stands for NUL, which PostgreSQL's clients cannot take in text.
const nulSymbol = "\u2400"

// AsText replaces NUL, and bytes that are not UTF-8.
func AsText(text string) string {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, string(utf8.RuneError))
	}
	if strings.IndexByte(text, 0) >= 0 {
		text = strings.ReplaceAll(text, "\x00", nulSymbol)
	}
	return text
}

func isLetter(c byte) bool { return 'a' <= c|' ' && c|' ' <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isCapital(c byte) bool { return 'A' <= c && c <= 'Z' }

// countWhile returns how many bytes at the start of text pass the test.
func countWhile(text string, passes func(byte) bool) int {
	n := 0
	for n < len(text) && passes(text[n]) {
		n++
	}
	return n
}

// digits returns the number in the first n bytes, or -1 unless all are digits.
func digits(text string, n int) int {
	if len(text) < n {
		return -1
	}
	value := 0
	for i := range n {
		if !isDigit(text[i]) {
			return -1
		}
		value = value*10 + int(text[i]-'0')
	}
	return value
}

// smallNumber returns -1 unless the whole text is a number of up to nine digits.
func smallNumber(text string) int {
	if text == "" || len(text) > 9 {
		return -1
	}
	return digits(text, len(text))
}
