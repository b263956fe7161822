package pgvalue

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// momentToken matches the next piece of a date and time, in lower case. Which group matches says
// what it is.
var momentToken = regexp.MustCompile(`^[\s,:;()]*(?:` +
	`(\d+:[\d:.]*)` + // a clock
	`|(\d+-\d+(?:-\d+)+|\d+/\d+(?:/\d+)*|\d+\.\d+(?:\.\d+)+|\d{4}[-.]\d{3}\b|\d{1,4}-\d+|\d+[-/.][a-z]+(?:[-/.]\d+)?` +
	`|(?:` + monthPattern + `)[-/.]\d+[-/.]\d+)` + // a date
	`|(\d+(?:\.\d+)?)` + // a number
	`|([-+]\s*\d[\d:]*)` + // an offset
	`|([-+]?infinity|[a-z]+/[-+/\w]+|(?:` + monthPattern + `)\.?|[a-z]{2,}(?:[-+\d][-+\w:]*)?|[a-z])` + // a word
	`|$)`)

const monthPattern = `jan(?:uary)?|feb(?:ruary)?|march|mar|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember|t)?|oct(?:ober)?` +
	`|nov(?:ember)?|dec(?:ember)?`

var (
	monthName   = regexp.MustCompile(`^(?:` + monthPattern + `)$`)
	weekdayName = regexp.MustCompile(`^(?:(?:sun|mon|tues?|weds?|thu|thurs?|fri|sat)|(?:sun|mon|tues|wednes|thurs|fri|satur)day)$`)
)

// momentReader gathers the pieces of a date and time in any order. Numbers whose place leaves
// their meaning open are taken in the session's order.
type momentReader struct {
	moment
	timeOnly, namedMonth, shortYear, beforeChrist, afternoon, julian bool
	session                                                          Style
}

func readMoment(text string, timeOnly bool, style Style) (moment, error) {
	r := momentReader{timeOnly: timeOnly, session: style}
	if len(text) > maxTimeText {
		return moment{}, errSyntax
	}
	readers := [...]func(string) error{r.readClock, r.readDate, r.readNumber, r.readOffset, r.readWord}
	for rest := strings.ToLower(text); rest != ""; {
		token := momentToken.FindStringSubmatch(rest)
		if token == nil {
			return moment{}, errSyntax
		}
		for i, read := range readers {
			if token[i+1] == "" {
				continue
			}
			if err := read(token[i+1]); err != nil {
				return moment{}, err
			}
		}
		rest = rest[len(token[0]):]
	}
	err := r.finish()
	return r.moment, err
}

// claim notes that parts were given, each of which may be given once.
func (r *momentReader) claim(parts part) error {
	if r.has&parts != 0 {
		return errSyntax
	}
	r.has |= parts
	return nil
}

func (r *momentReader) finish() error {
	if r.has&hasMeridiem != 0 {
		if r.clock >= 13*hour {
			return errField
		}
		r.clock %= 12 * hour
		if r.afternoon {
			r.clock += 12 * hour
		}
	}
	switch {
	case r.has&hasYear == 0 || r.julian || r.infinite != 0:
	case r.year > math.MaxInt32, r.year == 0 && (r.beforeChrist || !r.shortYear):
		return errField
	case r.beforeChrist:
		r.year = 1 - r.year
	case r.shortYear && r.year < 70:
		r.year += 2000
	case r.shortYear:
		r.year += 1900
	}
	return nil
}

func (r *momentReader) readClock(text string) (err error) {
	r.clock, err = clockOf(splitClock(text))
	return cmp.Or(err, r.claim(hasClock))
}

// splitClock takes h:m, h:m:s and, if there is a fraction, m:s.
func splitClock(text string) (hours, minutes, seconds string) {
	hours, rest, _ := strings.Cut(text, ":")
	minutes, seconds, found := strings.Cut(rest, ":")
	switch {
	case found:
		return hours, minutes, seconds
	case strings.Contains(minutes, "."):
		return "0", hours, minutes
	}
	return hours, minutes, "0"
}

// clockOf returns microseconds. Hours may pass 24, and seconds may be 60 and have a fraction.
func clockOf(hours, minutes, seconds string) (int64, error) {
	whole, fraction, _ := strings.Cut(seconds, ".")
	h, m, s := int64(digitsOf(hours)), int64(digitsOf(minutes)), int64(digitsOf(whole))
	if h < 0 || m < 0 || s < 0 || fraction != "" && digitsOf(fraction) < 0 {
		return 0, errSyntax
	}
	var micros int64
	if fraction != "" {
		f, _ := strconv.ParseFloat(seconds[len(whole):], 64)
		micros = int64(math.RoundToEven(f * second))
	}
	micros += m*minute + s*second
	if m > 59 || s > 60 || h > (math.MaxInt64-micros)/hour {
		return 0, errField
	}
	return h*hour + micros, nil
}

func (r *momentReader) readDate(text string) error {
	pieces := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("-/.", c) })
	var numbers []string
	for _, piece := range pieces {
		if digitsOf(piece) >= 0 {
			numbers = append(numbers, piece)
		} else if err := r.readMonth(piece); err != nil {
			return err
		}
	}
	for _, number := range numbers {
		if err := r.readDatePart(number); err != nil {
			return err
		}
	}
	if r.has&hasDate != hasDate {
		return errSyntax
	}
	return nil
}

func (r *momentReader) readMonth(name string) error {
	if !monthName.MatchString(name) {
		return errSyntax
	}
	if r.has&(hasMonth|hasDay) == hasMonth && !r.namedMonth {
		r.day, r.has = r.month, r.has&^hasMonth|hasDay // as in 10 March
	}
	r.month, r.namedMonth = strings.Index("jan feb mar apr may jun jul aug sep oct nov dec", name[:3])/4+1, true
	return r.claim(hasMonth)
}

func (r *momentReader) readNumber(text string) error {
	whole, _, _ := strings.Cut(text, ".")
	switch n := len(whole); {
	case r.julian && r.has&hasDate == 0 && whole == text:
		r.setDays(firstDay + int64(min(digitsOf(text), math.MaxInt32)))
		return r.claim(hasDate)
	case r.has&hasDate != hasDate && !r.timeOnly:
		if whole != text {
			return errSyntax
		} else if n < 6 || r.has&hasDate != 0 {
			return r.readDatePart(text)
		}
		r.year, r.month, r.day, r.shortYear = digitsOf(text[:n-4]), digitsOf(text[n-4:n-2]), digitsOf(text[n-2:]), n == 6
		return r.claim(hasDate)
	case n == 6:
		return r.readClock(text[:2] + ":" + text[2:4] + ":" + text[4:])
	case len(text) == 4 && n == 4:
		return r.readClock(text[:2] + ":" + text[2:])
	}
	return errSyntax
}

func (r *momentReader) readDatePart(text string) error {
	n, long, has := digitsOf(text), len(text) > 2, r.has&hasDate
	switch {
	case has == hasYear && len(text) == 3 && n >= 1 && n <= 366:
		r.setDays(daysOf(min(r.year, math.MaxInt32), 1, n))
		return r.claim(hasMonth | hasDay)
	case (has == 0 || has == hasMonth && r.namedMonth) && (long || r.session.DateOrder == YMD), has == hasMonth|hasDay:
		r.year, r.shortYear = n, !long
		return r.claim(hasYear)
	case has == hasYear|hasMonth && r.namedMonth && long && r.shortYear: // what passed for the year was the day
		n, r.year, r.shortYear = r.year, n, false
	case has&hasMonth == 0 && (has != 0 || r.session.DateOrder != DMY):
		r.month = n
		return r.claim(hasMonth)
	}
	r.day = n
	return r.claim(hasDay)
}

func (r *momentReader) setDays(days int64) {
	date := time.Unix(days*secondsPerDay, 0).UTC()
	r.year, r.month, r.day = date.Year(), int(date.Month()), date.Day()
}

func (r *momentReader) readOffset(text string) (err error) {
	r.offset, err = readOffset(text)
	return cmp.Or(err, r.claim(hasZone))
}

// readOffset returns the seconds in +h, +hhmm, +h:m or +h:m:s.
func readOffset(text string) (int64, error) {
	hours, rest, hasMinutes := strings.Cut(strings.TrimLeft(text[1:], spaces), ":")
	minutes, seconds, hasSeconds := strings.Cut(rest, ":")
	h, m, s := digitsOf(hours), 0, 0
	if hasMinutes {
		m = digitsOf(minutes)
	} else if len(hours) > 2 && h >= 0 {
		h, m = h/100, h%100
	}
	if hasSeconds {
		s = digitsOf(seconds)
	}
	switch offset := int64(h*3600 + m*60 + s); {
	case h < 0 || m < 0 || s < 0:
	case h > maxOffsetHours || m > 59 || s > 59:
		return 0, errOffset
	case text[0] == '+':
		return offset, nil
	case text[0] == '-':
		return -offset, nil
	}
	return 0, errSyntax
}

func (r *momentReader) readWord(text string) (err error) {
	text = strings.TrimSuffix(text, ".")
	switch text {
	case "t", "at", "on":
		return nil
	case "j", "jd", "julian":
		r.julian = true
		return nil
	case "am", "pm":
		r.afternoon = text == "pm"
		return r.claim(hasMeridiem)
	case "ad", "bc":
		r.beforeChrist = text == "bc"
		return r.claim(hasEra)
	case "allballs":
		return r.claim(hasClock | hasZone)
	case "infinity", "+infinity", "-infinity", "epoch", "now", "yesterday", "today", "tomorrow":
		return r.readSpecial(text)
	}
	switch {
	case monthName.MatchString(text):
		return r.readMonth(text)
	case weekdayName.MatchString(text):
		return r.claim(hasWeekday)
	}
	r.zone, err = ConversionZone(text)
	if err != nil && strings.Contains(text, "/") {
		return err
	} else if err != nil {
		return errSyntax
	}
	return r.claim(hasZone)
}

func (r *momentReader) readSpecial(text string) error {
	now := time.Now().UnixMicro()
	offset := offsetAt(now/second, r.session.Zone)
	today, clock := floorDivide(now+offset*second, day)
	parts := hasDate
	switch text {
	case "infinity", "+infinity":
		r.infinite = 1
	case "-infinity":
		r.infinite = -1
	case "epoch":
		today, parts = 0, hasDate|hasZone
	case "now":
		r.clock, r.offset, parts = clock, offset, hasDate|hasClock|hasZone
	case "yesterday":
		today--
	case "tomorrow":
		today++
	}
	r.setDays(today)
	return r.claim(parts)
}
