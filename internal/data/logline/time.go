package logline

import (
	"strconv"
	"strings"
	"time"
)

// clock finds the time in a line. It looks for a reading, hh:mm:ss, and then for a date
// before it and a fraction and a zone after it.
type clock struct {
	calendar
	zones
	// last is the latest time read in the local zone.
	last time.Time
}

// found is a time, and where it is in its text.
type found struct {
	time       time.Time
	start, end int
}

const clockBytes = len(time.TimeOnly)

func (c *clock) find(line string) (found, bool) {
	head := line[:min(len(line), headBytes)]
	if at, ok := leadingEpoch(head); ok {
		return found{time: at}, true
	}
	for start := 0; start+clockBytes <= len(head); start++ {
		if head[start+2] != ':' || head[start+5] != ':' {
			continue
		}
		if at, ok := c.timeAround(line, start); ok {
			return at, true
		}
	}
	if _, stamp, isAudit := strings.Cut(head, "audit("); isAudit {
		at, rest, ok := epoch(stamp)
		return found{time: at}, ok && strings.HasPrefix(rest, ":")
	}
	return found{}, false
}

func (c *clock) timeAround(line string, start int) (found, bool) {
	before, reading, after := line[:start], line[start:], line[start+clockBytes:]
	hour, minute, second := digits(reading, 2), digits(reading[3:], 2), digits(reading[6:], 2)
	if len(before) > 0 && reading[0] == ' ' { // an hour of one digit
		hour = digits(reading[1:], 1)
	} else if len(before) > 0 {
		before = before[:len(before)-1] // a space, T or the like
	}
	if min(hour, minute, second) < 0 || hour > 23 || minute > 59 || second > 60 {
		return found{}, false
	}
	date, lead, ok := c.dateEnding(strings.TrimRight(before, " ,@-"))
	if !ok {
		return found{}, false
	}
	nanos, after := fraction(after)
	hour, after = onTheFullDay(hour, after)
	offset, hasOffset, after := c.offsetOf(after)
	wall := func(year int) time.Time {
		return time.Date(year, date.Month(), date.Day(), hour, minute, second, nanos, time.UTC)
	}
	year := date.Year()
	if year == 0 {
		year = c.guessYear(withoutZoneName(lead, date, after), wall)
	}
	at := found{wall(year).Add(-time.Duration(offset) * time.Second), len(lead), len(line) - len(after)}
	if !hasOffset {
		at.time = c.inLocalZone(at.time)
	}
	return at, 1 < year && year < 9999
}

// onTheFullDay applies AM or PM. Java and browsers put a narrow space before it.
func onTheFullDay(hour int, after string) (int, string) {
	rest := strings.TrimPrefix(strings.TrimPrefix(after, " "), "\u202f")
	isPM := hasWord(rest, "PM") || hasWord(rest, "pm")
	switch {
	case hour > 12 || !isPM && !hasWord(rest, "AM") && !hasWord(rest, "am"):
		return hour, after
	case isPM:
		return hour%12 + 12, rest[2:]
	}
	return hour % 12, rest[2:]
}

// inLocalZone finds the instant of a wall time, which is given as if in UTC. The hour that comes twice in autumn
// is the first until the log steps back.
func (c *clock) inLocalZone(wall time.Time) time.Time {
	if c.zone == time.UTC {
		return wall
	}
	at := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), c.zone)
	const nearby = 3 * time.Hour
	_, before := at.Add(-nearby).Zone()
	if _, after := at.Add(nearby).Zone(); before > after {
		first, second := wall.Add(-time.Duration(before)*time.Second).In(c.zone), wall.Add(-time.Duration(after)*time.Second).In(c.zone)
		_, inFirst := first.Zone()
		if _, inSecond := second.Zone(); inFirst == before && inSecond == after {
			// A log that has reached the second round stays in it.
			_, inLast := c.last.In(c.zone).Zone()
			if at = first; c.last.Sub(first).Abs() < nearby && (inLast == after || c.last.Sub(first) > disorder) {
				at = second
			}
		}
	}
	c.last = at
	return at
}

// withoutZoneName skips an unknown abbreviation that date(1) or Java put before the year, as in
// "Tue Mar  5 10:11:12 XYZ 2024". It does so only if the weekday agrees with that year.
func withoutZoneName(lead string, date time.Time, after string) string {
	name := strings.TrimPrefix(after, " ")
	rest := name[countWhile(name, isCapital):]
	if len(lead) < len("Tue ") || rest == "" {
		return after
	}
	year := digits(rest[1:], 4)
	if year < 0 || !strings.HasSuffix(lead, date.AddDate(year, 0, 0).Format("Mon ")) {
		return after
	}
	return rest
}

// guessYear takes the year that follows, as in ctime's form, or else the latest year that does not
// put the date after the log was written.
func (c *clock) guessYear(after string, in func(year int) time.Time) int {
	latest := c.latest()
	if len(after) > 0 && after[0] == ' ' && (len(after) == 5 || len(after) > 5 && (after[5] == ' ' || after[5] == ']' || after[5] == ':')) {
		if year := digits(after[1:], 4); 1970 <= year && year <= latest.Year() {
			return year
		}
	}
	if in(latest.Year()).After(latest) {
		return latest.Year() - 1
	}
	return latest.Year()
}

// readField reads a field that should hold a time, and says whether it holds nothing else.
func (c *clock) readField(value string) (at time.Time, isOnlyTime, ok bool) {
	if len(value) > len(time.DateTime) && value[len(time.DateOnly)] == 'T' { // the usual form, for which the library is quicker
		if at, err := time.Parse(time.RFC3339Nano, value); err == nil && value[0] != '0' && value[0] != '9' {
			return at, true, true
		}
	}
	// Some encoders write epoch seconds with an exponent.
	if len(value) > 1 && value[1] == '.' {
		if seconds, err := strconv.ParseFloat(value, 64); err == nil {
			value = strconv.FormatFloat(seconds, 'f', -1, 64)
		}
	}
	if at, rest, ok := epoch(value); ok {
		return at, true, rest == ""
	}
	// A longer text is not the time of the line, even if it mentions one.
	if len(value) > len("Wednesday, 02 Jan 2006 15:04:05.999999999 +0000 UTC m=+1000000.000000000") {
		return time.Time{}, false, false
	}
	if colon := strings.IndexByte(value, ':'); colon > 0 && digits(value[colon+1:], 2) >= 0 && !strings.HasPrefix(value[colon+3:], ":") &&
		!strings.Contains(value[:colon], "/"+value[max(colon-4, 0):colon]) {
		value = value[:colon+3] + ":00" + value[colon+3:] // a spreadsheet drops the seconds
	}
	read, ok := c.find(value)
	return read.time, read.start == 0 && read.end == len(value), ok
}

func hasWord(text, word string) bool {
	return strings.HasPrefix(text, word) && (len(text) == len(word) || !isLetter(text[len(word)]))
}

// fraction reads a point or comma and its digits, if there are any, as billionths.
func fraction(text string) (billionths int, rest string) {
	if len(text) < 2 || text[0] != '.' && text[0] != ',' || !isDigit(text[1]) {
		return 0, text
	}
	n := countWhile(text[1:], isDigit)
	billionths = digits(text[1:], min(n, 9))
	for range 9 - min(n, 9) {
		billionths *= 10
	}
	return billionths, text[1+n:]
}

// epoch reads seconds, milliseconds, microseconds or nanoseconds since 1970. For the years 2001
// to 2096, the number of digits tells which.
func epoch(text string) (at time.Time, rest string, ok bool) {
	const secondDigits = 10
	n := countWhile(text, isDigit)
	if n < secondDigits || n > secondDigits+9 || (n-secondDigits)%3 != 0 || text[0] == '0' || text[0] > '3' {
		return time.Time{}, "", false
	}
	unit := int(time.Second)
	for range n - secondDigits {
		unit /= 10
	}
	billionths, rest := fraction(text[n:])
	nanos := digits(text[secondDigits:], n-secondDigits)*unit + billionths*unit/1e9
	return time.Unix(int64(digits(text, secondDigits)), int64(nanos)), rest, true
}

// ParseEpoch reads a text that is nothing but such a number.
func ParseEpoch(text string) (time.Time, bool) {
	at, rest, ok := epoch(text)
	return at, ok && rest == ""
}

// leadingEpoch reads an epoch time that is a line's first word, as Squid and Nagios write it.
func leadingEpoch(line string) (time.Time, bool) {
	at, rest, ok := epoch(strings.TrimPrefix(line, "["))
	// A time cannot be in the future, and an id that looks like one often is.
	return at, ok && rest != "" && strings.IndexByte(" \t],", rest[0]) >= 0 && time.Until(at) < clockSlack
}
