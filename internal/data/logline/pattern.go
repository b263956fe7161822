package logline

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

const hole = "<*>"

// What a byte tells of the word that has it. A word ends at a byte that is a space or a separator.
const (
	marksSpace = 1 << iota
	marksSeparator
	marksDigit
	marksPunctuation
)

var byteMarks = func() (marks [256]uint8) {
	for mark, members := range map[uint8]string{
		marksSpace: " \t\r\n\v\f\x1b", marksSeparator: `,;=()[]{}<>|"'`, marksDigit: "0123456789", marksPunctuation: `/\@.:#`,
	} {
		for _, c := range []byte(members) {
			marks[c] = mark
		}
	}
	return marks
}()

// A terminal's colours count as white space.
var colourAfterEscape = regexp.MustCompile(`^\[[\d;]*m`)

var (
	unitWords     = strings.Fields("B kB KB MB GB TB KiB MiB GiB TiB ns us µs ms s sec secs min")
	calendarWords = strings.Fields("Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec")
	// The value of a key that ends in one of namingKeys names something. That of one of proseKeys is a line of its own.
	namingKeys = strings.Fields("user host name id")
	proseKeys  = strings.Fields("msg message err error")
	// requestStarts tell the quoted request of an access log, whose method is worth keeping.
	requestStarts = []string{"GET ", "HEAD ", "POST ", "PUT ", "PATCH ", "DELETE ", "OPTIONS "}
)

// AppendPattern appends a line with <*> for each of its variable parts, and one space for each run of white space.
// All else is copied as it is, so a search for any word of a pattern finds all its lines.
func AppendPattern(dst, line []byte) []byte {
	m := masker{out: dst, start: len(dst)}
	m.text(line)
	return m.out[:m.start+len(bytes.TrimRight(m.out[m.start:], " "))]
}

type masker struct {
	out   []byte
	start int
	// holeEnd is the length of out after the last hole.
	holeEnd int
}

func (m *masker) text(line []byte) {
	var unclosed [2]bool // which kinds of quote have no end, so that each is sought once
	for at := 0; at < len(line); {
		c, end := line[at], at+1
		switch {
		case byteMarks[c] == marksSpace:
			if c == '\x1b' {
				end += len(colourAfterEscape.Find(line[end:]))
			}
			if len(m.out) > m.start && m.out[len(m.out)-1] != ' ' {
				m.out = append(m.out, ' ')
			}
		case (c == '"' || c == '\'' && (at == 0 || !isInWord(line[at-1]))) && !unclosed[c&1]:
			length := quotedLength(line[at:])
			if unclosed[c&1] = length == 0; length == 0 {
				continue
			}
			end = at + length
			isKey := c == '"' && bytes.HasPrefix(line[end:], []byte(":"))
			if m.quoted(line[at:end], isKey); isKey {
				m.out, end = append(m.out, ':'), end+1
			}
		case c == ')' && (end == len(line) || !isLetterByte(line[end])): // dropping it must not join two words
			m.closeBracket()
		case byteMarks[c] == marksSeparator:
			m.out = append(m.out, c)
		default:
			marks := byteMarks[c]
			for ; end < len(line) && isInWord(line[end]); end++ {
				marks |= byteMarks[line[end]]
			}
			m.word(line[at:end], marks)
		}
		at = end
	}
}

func isInWord(c byte) bool { return byteMarks[c]&(marksSpace|marksSeparator) == 0 }

// quotedLength includes both quotes, and is 0 if there is no second. An apostrophe is none.
func quotedLength(text []byte) int {
	for i := 1; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if text[i] == text[0] && (text[0] == '"' || i+1 == len(text) || !isLetterByte(text[i+1])) {
			return i + 1
		}
	}
	return 0
}

func isLetterByte(c byte) bool { return isLetter(c) || c >= 0x80 }

func (m *masker) quoted(text []byte, isKey bool) {
	quote, inner := text[0], text[1:len(text)-1]
	key := m.key()
	isProse := slices.Contains(proseKeys, string(key)) ||
		slices.ContainsFunc(requestStarts, func(start string) bool { return bytes.HasPrefix(inner, []byte(start)) })
	if isKey = isKey && !bytes.ContainsRune(inner, ' '); quote != '"' || !isKey && !isProse {
		m.hole()
		return
	}
	m.out = append(m.out, quote)
	m.text(inner) // its double quotes are all escaped, so this goes no deeper
	m.out = append(m.out, quote)
}

// key returns the end of the name in a `name=` or `"name":` that has just been written.
func (m *masker) key() []byte {
	const longest = 8
	written := m.out[max(m.start, len(m.out)-2*longest):]
	name, found := bytes.CutSuffix(written, []byte("="))
	if !found {
		if name, found = bytes.CutSuffix(bytes.TrimSuffix(written, []byte(" ")), []byte(`":`)); !found {
			return nil
		}
	}
	start := len(name)
	for start > 0 && isLetterByte(name[start-1]) {
		start--
	}
	return name[start:]
}

func (m *masker) word(word []byte, marks uint8) {
	var tail []byte
	if marks&marksPunctuation != 0 {
		kept := len(bytes.TrimRight(word, ".:"))
		word, tail = word[:kept], word[kept:]
		for label := labelLength(word); label > 0; label = labelLength(word) {
			m.out, word = append(m.out, word[:label]...), word[label:]
		}
	}
	if len(word) > 0 && (marks&marksDigit != 0 || marks&marksPunctuation != 0 && isAddress(word) || m.isVariable(word)) {
		m.hole()
	} else {
		m.out = append(m.out, word...)
	}
	m.out = append(m.out, tail...)
}

// labelLength is that of the start of a word such as retries:3 or worker#7, or 0. Hexadecimal digits may be an address.
func labelLength(word []byte) int {
	end := 0
	for end < len(word) && (isLetterByte(word[end]) || word[end] == '_') {
		end++
	}
	if end < 2 || end+1 >= len(word) || word[end] != ':' && word[end] != '#' || word[end+1] == '/' || isHexLetters(word[:end]) {
		return 0
	}
	return end + 1
}

func isHexLetters(word []byte) bool {
	return !slices.ContainsFunc(word, func(c byte) bool { return c|0x20 < 'a' || c|0x20 > 'f' })
}

// isAddress recognises a path, a URL, a mail address, and a host name of three parts or more.
func isAddress(word []byte) bool {
	return len(word) > 1 && word[0] == '/' || bytes.Count(word, []byte("/")) > 1 || bytes.IndexByte(word, '\\') > 0 ||
		bytes.IndexByte(word[:len(word)-1], '@') > 0 ||
		bytes.Count(word, []byte(".")) > 1 && !bytes.Contains(word, []byte("..")) &&
			!slices.ContainsFunc(word, func(c byte) bool { return (c < 'a' || c > 'z') && c != '.' && c != '-' })
}

// isVariable judges a word without digits.
func (m *masker) isVariable(word []byte) bool {
	const shortestID, shortestSuffix = 8, 6
	hex := 0
	for hex < len(word) && isHexLetters(word[len(word)-hex-1:][:1]) {
		hex++
	}
	switch {
	case hex == len(word) && hex >= shortestID, hex >= shortestSuffix && hex < len(word) && word[len(word)-hex-1] == '-',
		len(word) == 3 && word[0] < 'a' && slices.Contains(calendarWords, string(word)),
		len(word) <= 4 && m.sinceHole(" ") && slices.Contains(unitWords, string(word)):
		return true
	case len(m.out) == m.start || m.out[len(m.out)-1] != '=':
		return false
	}
	key := m.key()
	return slices.ContainsFunc(namingKeys, func(end string) bool {
		return len(key) >= len(end) && bytes.EqualFold(key[len(key)-len(end):], []byte(end))
	})
}

func (m *masker) sinceHole(text string) bool {
	return m.holeEnd > 0 && string(m.out[m.holeEnd:]) == text
}

// hole makes one of neighbours, so that a list has the same pattern at any length. It takes in the sign of "<1".
func (m *masker) hole() {
	if bytes.HasSuffix(m.out[m.start:], []byte(" <")) {
		m.out = m.out[:len(m.out)-1]
	}
	if m.sinceHole("") || m.sinceHole(" ") || m.sinceHole(",") || m.sinceHole(", ") {
		m.out = m.out[:m.holeEnd]
		return
	}
	m.out = append(m.out, hole...)
	m.holeEnd = len(m.out)
}

// closeBracket drops a remark that has only a value or nothing, as in "2048 bytes (2 KB)", since writers leave those out at will.
func (m *masker) closeBracket() {
	for _, remark := range [...]string{" (", " (" + hole} {
		if before, found := bytes.CutSuffix(m.out[m.start:], []byte(remark)); found {
			if m.out = m.out[:m.start+len(before)]; m.holeEnd > len(m.out) {
				m.holeEnd = 0
			}
			if bytes.HasSuffix(before, []byte(hole)) {
				m.holeEnd = len(m.out)
			}
			return
		}
	}
	m.out = append(m.out, ')')
}
