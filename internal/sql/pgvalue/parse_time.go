package pgvalue

import (
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// The range of dates and timestamps, in days since 1970. PostgreSQL starts at Julian day 0.
var (
	firstDay         = daysOf(-4713, 11, 24)
	lastDay          = daysOf(maxDateYear, 12, 31)
	lastTimestampDay = daysOf(maxYear, 12, 31)
)

// Why a date, time or interval was refused. The caller adds the text to the message.
var (
	errSyntax = errors.New("invalid syntax")
	errField  = errors.New("field out of range")
	errOffset = errors.New("offset out of range")
	errRange  = errors.New("value out of range")
)

func daysOf(year, month, date int) int64 {
	return time.Date(year, time.Month(month), date, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
}

func temporalName(kind schema.Kind) string {
	return strings.TrimSuffix(schema.Of(kind).String(), " without time zone")
}

func parseDateTime(kind schema.Kind, text string, style Style) (any, error) {
	var value int64
	var err error
	m, ok := readISO(text)
	if !ok {
		m, err = readMoment(text, kind == schema.Time, style)
	}
	if err == nil {
		value, err = m.value(kind, style.Zone)
	}
	switch {
	case err == nil:
		return value, nil
	case errors.Is(err, errSyntax):
		return nil, pgerr.New(pgerrcode.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, temporalName(kind), text)
	case errors.Is(err, errField):
		return nil, pgerr.New(pgerrcode.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, text)
	case errors.Is(err, errOffset):
		return nil, pgerr.New(pgerrcode.InvalidTimeZoneDisplacementValue, `time zone displacement out of range: "%s"`, text)
	case errors.Is(err, errRange):
		name, _, _ := strings.Cut(temporalName(kind), " ")
		return nil, pgerr.New(pgerrcode.DatetimeFieldOverflow, `%s out of range: "%s"`, name, text)
	}
	return nil, err
}

// part names one piece of a moment, as a bit.
type part uint16

const (
	hasYear part = 1 << iota
	hasMonth
	hasDay
	hasClock
	hasZone
	hasEra
	hasMeridiem
	hasWeekday

	hasDate = hasYear | hasMonth | hasDay
)

// moment is a date and time as it was written.
type moment struct {
	has              part
	year, month, day int // year 0 is 1 BC
	clock            int64
	offset           int64          // seconds east of UTC, unless there is a zone
	zone             *time.Location // a zone given by name
	infinite         int64          // -1, 0 or 1
}

func (m *moment) value(kind schema.Kind, zone *time.Location) (int64, error) {
	switch {
	case m.clock > day:
		return 0, errField
	case kind == schema.Time && m.has&hasClock == 0:
		return 0, errSyntax
	case kind == schema.Time && m.has&hasDate == 0:
		return m.clock, nil
	case m.infinite != 0 && kind == schema.Date:
		return m.infinite * schema.InfiniteDate, nil
	case m.infinite != 0:
		return m.infinite * schema.InfiniteTimestamp, nil
	case m.has&hasMonth != 0 && (m.month < 1 || m.month > 12), m.has&hasDay != 0 && (m.day < 1 || m.day > 31):
		return 0, errField
	case m.has&hasDate != hasDate:
		return 0, errSyntax
	}
	days := daysOf(m.year, m.month, m.day)
	switch {
	case m.day > 28 && days >= daysOf(m.year, m.month+1, 1):
		return 0, errField
	case kind == schema.Time:
		return m.clock, nil
	case days < firstDay || days > lastDay || kind != schema.Date && days > lastTimestampDay:
		return 0, errRange
	case kind == schema.Date:
		return days, nil
	}
	micros := days*day + m.clock
	switch {
	case kind == schema.TimestampNTZ:
	case m.zone != nil:
		micros = Instant(micros, m.zone)
	case m.has&hasZone != 0:
		micros -= m.offset * second
	default:
		micros = Instant(micros, zone)
	}
	if micros < firstDay*day {
		return 0, errRange
	}
	return micros, nil
}

// readISO is the fast path for what programs write: 2024-03-10 01:02:03.456+01:00, with a T or a
// space, and with or without the time and the offset. Anything else is left to readMoment.
func readISO(text string) (m moment, ok bool) {
	const dateLength, secondsEnd = len("2006-01-02"), len("2006-01-02 15:04:05")
	if len(text) < dateLength || text[4] != '-' || text[7] != '-' {
		return m, false
	}
	m.has, m.year, m.month, m.day = hasDate, digitsOf(text[:4]), digitsOf(text[5:7]), digitsOf(text[8:10])
	if m.year <= 0 || m.month < 0 || m.day < 0 {
		return m, false
	}
	if len(text) < secondsEnd || text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return m, len(text) == dateLength
	}
	rest := strings.TrimLeft(text[secondsEnd:], ".0123456789")
	clock, err := clockOf(text[11:13], text[14:16], text[17:len(text)-len(rest)])
	m.clock, m.has = clock, m.has|hasClock
	if err != nil || rest == "" {
		return m, err == nil
	}
	m.has |= hasZone
	if rest != "Z" {
		m.offset, err = readOffset(rest)
	}
	return m, err == nil
}

// digitsOf returns the value of a run of digits, or -1. It caps the value at 2^40, so that none overflows.
func digitsOf(text string) int {
	if text == "" {
		return -1
	}
	n := 0
	for _, c := range []byte(text) {
		if c < '0' || c > '9' {
			return -1
		}
		n = min(n*10+int(c-'0'), 1<<40)
	}
	return n
}
