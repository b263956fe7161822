package pgvalue

import (
	"bytes"
	"strconv"
	"time"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// Lengths in microseconds.
const (
	second = 1_000_000
	minute = 60 * second
	hour   = 60 * minute
	day    = 24 * hour
)

const secondsPerDay = day / second

func newDateEncoder(n Notation) Encoder {
	return func(dst []byte, v *schema.Vector, row int) ([]byte, error) {
		days := v.Ints[row]
		if name := infinityName(days, schema.InfiniteDate); name != "" {
			return append(dst, name...), nil
		}
		date := dateOf(days)
		return append(n.appendDate(dst, date), date.era...), nil
	}
}

func encodeTime(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	return appendClock(dst, uint64(v.Ints[row])), nil
}

// newTimestampEncoder writes instants as they are in the style's zone, or wall times if that is nil.
func newTimestampEncoder(style Style) Encoder {
	return func(dst []byte, v *schema.Vector, row int) ([]byte, error) {
		micros := v.Ints[row]
		if name := infinityName(micros, schema.InfiniteTimestamp); name != "" {
			return append(dst, name...), nil
		}
		seconds, fraction := floorDivide(micros, second)
		abbreviation, offset := "UTC", 0
		if style.Zone != nil && style.Zone != time.UTC {
			abbreviation, offset = time.Unix(seconds, 0).In(style.Zone).Zone()
		}
		days, clock := floorDivide(seconds+int64(offset), secondsPerDay)
		date, sinceMidnight := dateOf(days), uint64(clock*second+fraction)
		if style.DateFormat == PostgresDates {
			dst = date.appendYear(append(appendClock(style.appendNamedDay(dst, days), sinceMidnight), ' '))
		} else {
			dst = appendClock(append(style.appendDate(dst, date), ' '), sinceMidnight)
		}
		switch {
		case style.Zone == nil:
		case style.DateFormat == ISODates:
			dst = appendOffset(dst, int64(offset))
		default:
			dst = append(append(dst, ' '), abbreviation...)
		}
		return append(dst, date.era...), nil
	}
}

func infinityName(n, infinite int64) string {
	switch {
	case n >= infinite:
		return "infinity"
	case n <= -infinite:
		return "-infinity"
	}
	return ""
}

func floorDivide(n, by int64) (quotient, remainder int64) {
	if n%by < 0 {
		return n/by - 1, n%by + by
	}
	return n / by, n % by
}

// calendarDate is a date as it is written. Its era goes at the very end of a value.
type calendarDate struct {
	year, month, day uint64
	era              string
}

func dateOf(days int64) calendarDate {
	year, month, date := time.Unix(days*secondsPerDay, 0).UTC().Date()
	if year <= 0 {
		return calendarDate{uint64(1 - year), uint64(month), uint64(date), " BC"}
	}
	return calendarDate{uint64(year), uint64(month), uint64(date), ""}
}

func (d calendarDate) appendYear(dst []byte) []byte {
	return appendPair(appendHundreds(dst, d.year/100), d.year%100)
}

var dateSeparators = [...]byte{ISODates: '-', SQLDates: '/', PostgresDates: '-', GermanDates: '.'}

func (n Notation) appendDate(dst []byte, d calendarDate) []byte {
	first, next, separator := d.month, d.day, dateSeparators[n.DateFormat]
	if n.DateFormat == ISODates {
		return appendPair(append(appendPair(append(d.appendYear(dst), separator), first), separator), next)
	}
	if n.DateFormat == GermanDates || n.DateOrder == DMY {
		first, next = next, first
	}
	return d.appendYear(append(appendPair(append(appendPair(dst, first), separator), next), separator))
}

func (n Notation) appendNamedDay(dst []byte, days int64) []byte {
	layout := "Mon Jan 02 "
	if n.DateOrder == DMY {
		layout = "Mon 02 Jan "
	}
	return time.Unix(days*secondsPerDay, 0).UTC().AppendFormat(dst, layout)
}

func appendPair(dst []byte, n uint64) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

// appendHundreds writes two digits, or more if n needs them.
func appendHundreds(dst []byte, n uint64) []byte {
	if n < 100 {
		return appendPair(dst, n)
	}
	return strconv.AppendUint(dst, n, 10)
}

func appendClock(dst []byte, micros uint64) []byte {
	return appendPastHour(appendHundreds(dst, micros/hour), micros)
}

// appendPastHour writes the :mm:ss of a clock.
func appendPastHour(dst []byte, micros uint64) []byte {
	dst = appendPair(append(dst, ':'), micros/minute%60)
	return appendFraction(appendPair(append(dst, ':'), micros/second%60), micros%second)
}

func appendFraction(dst []byte, micros uint64) []byte {
	if micros == 0 {
		return dst
	}
	return bytes.TrimRight(appendPair(appendPair(appendPair(append(dst, '.'), micros/10000), micros/100%100), micros%100), "0")
}

func appendSign(dst []byte, n int64) []byte {
	if n < 0 {
		return append(dst, '-')
	}
	return append(dst, '+')
}

func appendOffset(dst []byte, east int64) []byte {
	seconds := magnitude(east)
	dst = appendHundreds(appendSign(dst, east), seconds/3600)
	if seconds%3600 != 0 {
		dst = appendPair(append(dst, ':'), seconds/60%60)
	}
	if seconds%60 != 0 {
		dst = appendPair(append(dst, ':'), seconds%60)
	}
	return dst
}
