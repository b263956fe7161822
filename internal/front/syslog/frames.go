package syslog

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
	"unicode/utf8"
)

// eachFrame cuts a stream by RFC 6587. A frame that starts with digits, a space and "<" is as long as those say.
// Any other ends at a line feed, or at the NUL that Python sends. What has come of the last is kept too.
func eachFrame(stream io.Reader, visit func(frame []byte, isSequel bool)) {
	var f framer
	scanner := bufio.NewScanner(stream)
	scanner.Buffer(nil, maxMessageBytes+maxCountBytes+2)
	scanner.Split(f.split)
	for isSequel := false; scanner.Scan(); isSequel = f.isOpen {
		visit(scanner.Bytes(), isSequel)
	}
}

const maxCountBytes = 9

type framer struct {
	// isOpen says that the last token did not end its frame, and left how much of a counted one is to come.
	isOpen bool
	left   int
}

func (f *framer) split(data []byte, atEOF bool) (advance int, token []byte, _ error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	start, length := 0, f.left
	if digits := len(data) - len(bytes.TrimLeft(data, "0123456789")); !f.isOpen && digits > 0 && digits <= maxCountBytes && data[0] != '0' {
		if rest := data[digits:]; bytes.HasPrefix(rest, []byte(" <")) {
			start = digits + 1
			length, _ = strconv.Atoi(string(data[:digits])) // they are few
		}
	}
	frame := data[start:]
	if length == 0 {
		if end := bytes.IndexAny(frame[:min(len(frame), maxMessageBytes+1)], "\n\x00"); end >= 0 {
			f.isOpen = false
			return end + 1, frame[:end], nil
		}
	} else if length <= min(len(frame), maxMessageBytes) {
		f.isOpen, f.left = false, 0
		return start + length, frame[:length], nil
	}
	if len(frame) <= maxMessageBytes {
		if !atEOF {
			return 0, nil, nil
		}
		return len(data), frame, nil
	}
	cut := maxMessageBytes
	for cut > maxMessageBytes-utf8.UTFMax && !utf8.RuneStart(frame[cut]) {
		cut--
	}
	f.isOpen, f.left = true, max(length-cut, 0)
	return start + cut, frame[:cut], nil
}
