package logline

import (
	"slices"
	"strings"
)

// levelNames are kept as they are spelled.
var levelNames = []string{
	"trace", "debug", "info", "notice", "warn", "warning", "error", "severe", "crit", "critical", "alert", "emerg", "fatal", "panic",
}

// shortLevels are spelled out.
var shortLevels = map[string]string{
	"trc": "trace", "trce": "trace", "trac": "trace", "vrb": "trace", "dbg": "debug", "dbug": "debug", "debu": "debug", "inf": "info",
	"wrn": "warn", "err": "error", "eror": "error", "erro": "error", "crt": "critical", "ftl": "fatal", "fata": "fatal", "pnc": "panic", "pani": "panic",
}

var letterLevels = [256]string{'T': "trace", 'V': "trace", 'D': "debug", 'I': "info", 'W': "warn", 'E': "error", 'F': "fatal"}

// dotnetLevels start the lines of .NET's console.
var dotnetLevels = map[string]string{
	"trce: ": "trace", "dbug: ": "debug", "info: ": "info", "warn: ": "warn", "fail: ": "error", "crit: ": "crit",
}

var severities = [...]string{"emerg", "alert", "crit", "error", "warning", "notice", "info", "debug"}

func isSeverity(name string) bool { return name == "err" || slices.Contains(severities[:], name) }

// findLevel returns the level that a plain line gives. A word counts if it is in capitals, in square
// brackets, between tabs, or follows "level=", which outranks the others.
func findLevel(line string) string {
	head := line[:min(len(line), headBytes)]
	if level := leadingLevel(head); level != "" {
		return level
	}
	if _, named, ok := strings.Cut(head, "level="); ok {
		named = strings.TrimPrefix(named, `"`)
		if level := levelOfWord(named[:countWhile(named, isLetter)]); level != "" {
			return level
		}
	}
	for start, words := 0, 0; start < len(head) && words < levelWords; start++ {
		if !isLetter(head[start]) {
			continue
		}
		end := start + countWhile(line[start:], func(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' })
		before, word, after := line[:start], line[start:end], line[end:]
		isBetween := func(open, closing string) bool {
			return strings.HasSuffix(before, open) && strings.HasPrefix(after, closing)
		}
		if len(word) == 1 {
			// A letter must be the first word but for the T and Z of a time, and Android's comes after two ids.
			if isBetween("[", "]") && words <= 2 || isBetween(" ", " ") && words == 0 && strings.Count(before, ":") == 2 && isDigit(before[len(before)-2]) {
				if level := letterLevels[word[0]]; level != "" {
					return level
				}
			}
		} else if isCapital(word[1]) || strings.HasPrefix(after, "]") || isBetween("\t", "\t") {
			if level := levelOfWord(word); level != "" {
				return level
			}
		}
		start, words = end, words+1
	}
	return ""
}

// leadingLevel reads the marks that .NET, glog and Android put first.
func leadingLevel(head string) string {
	switch {
	case len(head) < len("E0102 "):
		return ""
	case head[4] == ':':
		return dotnetLevels[head[:6]]
	case digits(head[1:], 4) >= 0 && countWhile(head[1:], isDigit)%4 == 0 && strings.Contains(head[5:min(len(head), 13)], ":"),
		head[1] == '/' && strings.Contains(head, "): "):
		return letterLevels[head[0]]
	}
	return ""
}

func levelOfWord(word string) string {
	var lower [len("critical")]byte
	if len(word) > len(lower) {
		return ""
	}
	for i := range len(word) {
		lower[i] = word[i] | ' '
	}
	if slices.ContainsFunc(levelNames, func(name string) bool { return name == string(lower[:len(word)]) }) {
		return word
	}
	return shortLevels[string(lower[:len(word)])]
}

// SpellLevel returns a field's level as it is, or spelled out if it is a letter or a short form.
func SpellLevel(value string) string {
	switch {
	case len(value) == 1 && letterLevels[value[0]&^' '] != "" && isLetter(value[0]), len(value) == 2 && value[0] == 'D' && isDigit(value[1]):
		return letterLevels[value[0]&^' ']
	case len(value) == 3 || len(value) == 4:
		if level := levelOfWord(value); level != "" {
			return level
		}
	}
	return value
}

// levelOfNumber tells the scales of syslog, of pino and Bunyan, and of Monolog by their ranges.
func levelOfNumber(n int) string {
	switch {
	case 0 <= n && n < len(severities):
		return severities[n]
	case 10 <= n && n < 70:
		return [...]string{"trace", "debug", "info", "warn", "error", "fatal"}[n/10-1]
	case n == 250:
		return "notice"
	case n == 550:
		return "alert"
	case 100 <= n && n <= 600 && n%100 == 0:
		return [...]string{"debug", "info", "warning", "error", "critical", "emerg"}[n/100-1]
	}
	return ""
}

func levelOfPython(n int) string {
	if n < 10 || n >= 60 {
		return ""
	}
	return [...]string{"debug", "info", "warning", "error", "critical"}[n/10-1]
}

// LevelOfSeverity names one of OpenTelemetry's numbers.
func LevelOfSeverity(n int) string {
	if n < 1 || n > 24 {
		return ""
	}
	return [...]string{"trace", "debug", "info", "warn", "error", "fatal"}[(n-1)/4]
}

// withoutColours drops a terminal's escape sequences.
func withoutColours(line string) string {
	if strings.IndexByte(line, '\x1b') < 0 {
		return line
	}
	var plain strings.Builder
	for {
		before, sequence, found := strings.Cut(line, "\x1b[")
		if plain.WriteString(before); !found {
			return plain.String()
		}
		parameters := countWhile(sequence, func(c byte) bool { return ' ' <= c && c < '@' })
		line = sequence[min(parameters+1, len(sequence)):]
	}
}
