package pgvalue

import (
	"strconv"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

var intervalWriters = [...]func([]byte, schema.IntervalValue) []byte{
	PostgresIntervals: appendPostgresInterval, VerboseIntervals: appendVerboseInterval,
	StandardIntervals: appendStandardInterval, ISOIntervals: appendISOInterval,
}

func newIntervalEncoder(format IntervalFormat) Encoder {
	write := intervalWriters[format]
	return func(dst []byte, v *schema.Vector, row int) ([]byte, error) { return write(dst, v.Intervals[row]), nil }
}

// intervalParts returns years, months, days, hours and minutes, and the microseconds that are left.
func intervalParts(v schema.IntervalValue) (whole [5]int64, micros int64) {
	return [...]int64{int64(v.Months / 12), int64(v.Months % 12), int64(v.Days), v.Microseconds / hour, v.Microseconds / minute % 60}, v.Microseconds % minute
}

var intervalUnits = [...]string{" year", " mon", " day", " hour", " min"}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

func appendUnit(dst []byte, unit string, isOne bool) []byte {
	if dst = append(dst, unit...); isOne {
		return dst
	}
	return append(dst, 's')
}

func appendSeconds(dst []byte, micros int64) []byte {
	if micros < 0 {
		dst = append(dst, '-')
	}
	return appendFraction(strconv.AppendUint(dst, magnitude(micros)/second, 10), magnitude(micros)%second)
}

// appendPostgresInterval writes the parts that are not zero. One that follows a negative part always
// has a sign, as in "-1 days +02:00:00".
func appendPostgresInterval(dst []byte, v schema.IntervalValue) []byte {
	start, afterNegative := len(dst), false
	begin := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if n < 0 || afterNegative {
			dst = appendSign(dst, n)
		}
		afterNegative = n < 0
	}
	parts, _ := intervalParts(v)
	for i, n := range parts[:3] {
		if n != 0 {
			begin(n)
			dst = appendUnit(strconv.AppendUint(dst, magnitude(n), 10), intervalUnits[i], n == 1)
		}
	}
	if v.Microseconds != 0 || len(dst) == start {
		begin(v.Microseconds)
		dst = appendClock(dst, magnitude(v.Microseconds))
	}
	return dst
}

// appendVerboseInterval turns a negative first part into "ago", which negates the others too.
func appendVerboseInterval(dst []byte, v schema.IntervalValue) []byte {
	var direction int64
	directed := func(n int64) int64 {
		if direction == 0 {
			direction = max(-1, min(n, 1))
		}
		return n * direction
	}
	dst = append(dst, '@')
	parts, micros := intervalParts(v)
	for i, n := range parts {
		if n = directed(n); n != 0 {
			dst = appendUnit(strconv.AppendInt(append(dst, ' '), n, 10), intervalUnits[i], n == 1)
		}
	}
	if micros = directed(micros); micros != 0 {
		dst = appendUnit(appendSeconds(append(dst, ' '), micros), " sec", magnitude(micros) == second)
	}
	switch direction {
	case 0:
		return append(dst, " 0"...)
	case -1:
		return append(dst, " ago"...)
	}
	return dst
}

// appendStandardInterval writes years and months, or days and a time, after one sign. SQL has no
// form for any other interval, so that gets all three parts, each with its sign.
func appendStandardInterval(dst []byte, v schema.IntervalValue) []byte {
	months, days := int64(v.Months), int64(v.Days)
	least, most := min(months, days, v.Microseconds), max(months, days, v.Microseconds)
	appendMonths := func(dst []byte) []byte {
		return strconv.AppendUint(append(strconv.AppendUint(dst, magnitude(months)/12, 10), '-'), magnitude(months)%12, 10)
	}
	appendDays := func(dst []byte) []byte { return append(strconv.AppendUint(dst, magnitude(days), 10), ' ') }
	switch {
	case least == 0 && most == 0:
		return append(dst, '0')
	case least < 0 && most > 0, months != 0 && (days != 0 || v.Microseconds != 0):
		dst = append(appendMonths(appendSign(dst, months)), ' ')
		dst = appendSign(appendDays(appendSign(dst, days)), v.Microseconds)
	default:
		if least < 0 {
			dst = append(dst, '-')
		}
		if months != 0 {
			return appendMonths(dst)
		} else if days != 0 {
			dst = appendDays(dst)
		}
	}
	micros := magnitude(v.Microseconds)
	return appendPastHour(strconv.AppendUint(dst, micros/hour, 10), micros)
}

func appendISOInterval(dst []byte, v schema.IntervalValue) []byte {
	if v == (schema.IntervalValue{}) {
		return append(dst, "PT0S"...)
	}
	dst = append(dst, 'P')
	parts, micros := intervalParts(v)
	for i, n := range parts {
		unit := "YMDHM"[i]
		if unit == 'H' && v.Microseconds != 0 {
			dst = append(dst, 'T')
		}
		if n != 0 {
			dst = append(strconv.AppendInt(dst, n, 10), unit)
		}
	}
	if micros != 0 {
		dst = append(appendSeconds(dst, micros), 'S')
	}
	return dst
}
