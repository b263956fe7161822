package logline

import (
	"strings"
	"time"
)

const anHour = 3600

// zoneOffsets has the abbreviations of the tz database, in seconds east, with the most used meaning of each.
var zoneOffsets = map[string]int{
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": anHour, "BST": anHour, "CET": anHour, "MET": anHour, "MEZ": anHour, "CEST": 2 * anHour, "MEST": 2 * anHour, "MESZ": 2 * anHour,
	"EET": 2 * anHour, "EEST": 3 * anHour, "MSK": 3 * anHour, "WAT": anHour, "CAT": 2 * anHour, "SAST": 2 * anHour, "EAT": 3 * anHour, "IDT": 3 * anHour,
	"PKT": 5 * anHour, "IST": 5.5 * anHour, "WIB": 7 * anHour, "WITA": 8 * anHour, "HKT": 8 * anHour, "SGT": 8 * anHour, "AWST": 8 * anHour,
	"JST": 9 * anHour, "KST": 9 * anHour, "ACST": 9.5 * anHour, "ACDT": 10.5 * anHour, "AEST": 10 * anHour, "AEDT": 11 * anHour, "NZST": 12 * anHour, "NZDT": 13 * anHour,
	"NDT": -2.5 * anHour, "NST": -3.5 * anHour, "BRT": -3 * anHour, "ADT": -3 * anHour, "AST": -4 * anHour, "EDT": -4 * anHour, "EST": -5 * anHour,
	"CDT": -5 * anHour, "CST": -6 * anHour, "MDT": -6 * anHour, "MST": -7 * anHour, "PDT": -7 * anHour, "PST": -8 * anHour,
	"AKDT": -8 * anHour, "AKST": -9 * anHour, "HST": -10 * anHour,
}

// sharedNames says which meaning zoneOffsets has of those that several large regions use.
var sharedNames = map[string]string{"CST": "US Central time", "IST": "India's time", "AST": "Atlantic time"}

// zones reads the zones of times.
type zones struct {
	zone *time.Location
	// local has the zone's own abbreviations, which outrank the others.
	local map[string]int
	// guessed is the first of sharedNames that was met.
	guessed string
}

func newZones(zone *time.Location) zones {
	z := zones{zone: zone, local: map[string]int{}}
	for _, month := range []time.Month{time.January, time.July} {
		name, offset := time.Date(time.Now().Year(), month, 1, 0, 0, 0, 0, zone).Zone()
		z.local[name] = offset
	}
	return z
}

// offsetOf reads what follows a clock reading, in seconds east.
func (z *zones) offsetOf(text string) (offset int, ok bool, rest string) {
	rest = text
	if hasWord(text, "Z") || hasWord(text, "z") {
		ok, rest = true, text[1:]
	} else if name, after := zoneName(text); name != "" {
		if offset, ok = z.lookUp(name); ok {
			rest = after
		}
		if offset != 0 {
			return offset, true, rest
		}
	}
	numeric, after, hasNumeric := numericOffset(rest, ok)
	if !hasNumeric {
		return 0, ok, rest
	}
	if name, afterName := zoneName(after); zoneOffsets[name] == numeric && afterName == "" { // as Go prints it
		after = ""
	}
	return numeric, true, after
}

func zoneName(text string) (name, rest string) {
	word := strings.TrimPrefix(text, " ")
	name = word[:countWhile(word, isCapital)]
	rest = word[len(name):]
	if len(name) < 3 || rest != "" && (isLetter(rest[0]) || isDigit(rest[0]) || rest[0] == '_' || rest[0] == '=') {
		return "", text
	}
	return name, rest
}

func (z *zones) lookUp(name string) (offset int, ok bool) {
	if offset, ok = z.local[name]; ok {
		return offset, true
	} else if offset, ok = zoneOffsets[name]; ok && z.guessed == "" && sharedNames[name] != "" {
		z.guessed = strings.Clone(name)
	}
	return offset, ok
}

// numericOffset reads +02, +0200 or +02:00, and directly after a name such as GMT also +2.
func numericOffset(text string, afterName bool) (offset int, rest string, ok bool) {
	signed := strings.TrimPrefix(text, " ")
	if signed == "" || signed[0] != '+' && signed[0] != '-' {
		return 0, text, false
	}
	hours, minutes, end := digits(signed[1:], 2), 0, 3
	if hours < 0 && afterName && len(signed) == len(text) {
		hours, end = digits(signed[1:], 1), 2
	}
	if hours < 0 || hours > 14 {
		return 0, text, false
	}
	if tail := strings.TrimPrefix(signed[end:], ":"); digits(tail, 2) >= 0 {
		minutes, end = digits(tail, 2), len(signed)-len(tail)+2
	}
	if minutes%15 != 0 || digits(signed[end:], 1) >= 0 {
		return 0, text, false
	}
	if offset = hours*anHour + minutes*60; signed[0] == '-' {
		offset = -offset
	}
	return offset, signed[end:], true
}
