package logline

import (
	"strconv"
	"strings"
)

func isKeyByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c >= 0x80 || strings.IndexByte("_.-@/", c) >= 0
}

// appendPairs adds those of a line of logfmt: it starts with key=value, and has more of those than of other words.
func appendPairs(fields []Pair, line string) ([]Pair, bool) {
	before, words := len(fields), 0
	for rest := line; rest != ""; rest = strings.TrimLeft(rest, " \t") {
		key := rest[:countWhile(rest, isKeyByte)]
		value, isPair := strings.CutPrefix(rest[len(key):], "=")
		if isPair && key != "" {
			value, rest = cutValue(value)
			fields = append(fields, Pair{Name: key, Value: value})
		} else if len(fields) > before {
			_, rest = cutValue(rest)
			words++
		}
		if len(fields) == before || len(fields)-before > maxFields {
			return fields[:before], false
		}
	}
	if pairs := len(fields) - before; pairs < 2 || pairs <= words {
		return fields[:before], false
	}
	return fields, true
}

// cutValue takes a word or a quoted string. auditd has single quotes.
func cutValue(text string) (value, rest string) {
	if text != "" && (text[0] == '"' || text[0] == '\'') {
		if quoted, rest, ok := cutQuoted(text); ok {
			if strings.IndexByte(quoted, '\\') >= 0 && text[0] == '"' {
				if unquoted, err := strconv.Unquote(text[:len(text)-len(rest)]); err == nil {
					return AsText(unquoted), rest
				}
			}
			return quoted, rest
		}
		return text, "" // looking for each next quote's end would take quadratic time
	}
	end := countWhile(text, func(c byte) bool { return c != ' ' && c != '\t' })
	return text[:end], text[end:]
}

// cutQuoted returns what stands between the first byte and the next of its kind that has no backslash.
func cutQuoted(text string) (quoted, rest string, ok bool) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return text[1:i], text[i+1:], true
		}
	}
	return "", text, false
}
