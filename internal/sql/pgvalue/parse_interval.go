package pgvalue

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// unit is a length of time. One of its fields is set.
type unit struct{ months, days, micros int64 }

var (
	oneYear, oneMonth, oneWeek, oneDay = unit{months: 12}, unit{months: 1}, unit{days: 7}, unit{days: 1}
	oneHour, oneMinute, oneSecond      = unit{micros: hour}, unit{micros: minute}, unit{micros: second}
)

var unitsByName = func() map[string]unit {
	byName := make(map[string]unit)
	for u, names := range map[unit]string{
		{micros: 1}:     "us usec usecs usecond useconds microsecon microsecond microseconds",
		{micros: 1000}:  "ms msec msecs msecond mseconds millisecon millisecond milliseconds",
		oneSecond:       "s sec secs second seconds",
		oneMinute:       "m min mins minute minutes",
		oneHour:         "h hr hrs hour hours",
		oneDay:          "d day days",
		oneWeek:         "w week weeks",
		oneMonth:        "mon mons month months",
		oneYear:         "y yr yrs year years",
		{months: 120}:   "dec decs decade decades",
		{months: 1200}:  "c cent century centuries",
		{months: 12000}: "mil mils millennium millennia millenniums",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = u
		}
	}
	return byName
}()

// intervalSum adds up the parts of an interval, and keeps the first error.
type intervalSum struct {
	unit
	seen []unit
	err  error
}

func parseInterval(text string, format IntervalFormat) (any, error) {
	var sum intervalSum
	switch {
	case len(text) > maxTimeText:
		sum.fail(errSyntax)
	case strings.HasPrefix(text, "P"):
		sum.readISO(text)
	default:
		sum.readWords(strings.ToLower(text), format)
	}
	switch {
	case errors.Is(sum.err, errSyntax):
		return nil, pgerr.New(pgerrcode.InvalidDatetimeFormat, `invalid input syntax for type interval: "%s"`, text)
	case sum.err != nil || sum.days != int64(int32(sum.days)):
		return nil, pgerr.New(pgerrcode.IntervalFieldOverflow, `interval field value out of range: "%s"`, text)
	case sum.months != int64(int32(sum.months)):
		return nil, pgerr.New(pgerrcode.DatetimeFieldOverflow, "interval out of range")
	}
	return schema.IntervalValue{Months: int32(sum.months), Days: int32(sum.days), Microseconds: sum.micros}, nil
}

func (s *intervalSum) fail(err error) { s.err = cmp.Or(s.err, err) }

// claim refuses a unit that was given before.
func (s *intervalSum) claim(units ...unit) {
	for _, u := range units {
		if slices.Contains(s.seen, u) {
			s.fail(errSyntax)
		}
		s.seen = append(s.seen, u)
	}
}

func (s *intervalSum) accumulate(total *int64, n, scale int64) {
	product := n * scale
	if sum := *total + product; scale != 0 && product/scale != n || (sum > *total) != (product > 0) {
		s.fail(errField)
	}
	*total += product
}

// add counts a number of units. A fraction of a year is rounded to months; other fractions run
// on into days and microseconds, a month being 30 days.
func (s *intervalSum) add(number string, u unit) {
	whole, decimals, _ := strings.Cut(number, ".")
	n, err := strconv.ParseInt(whole, 10, 64)
	if errors.Is(err, strconv.ErrRange) || u.micros == 0 && n != int64(int32(n)) {
		s.fail(errField)
	}
	s.accumulate(&s.months, n, u.months)
	s.accumulate(&s.days, n, u.days)
	s.accumulate(&s.micros, n, u.micros)

	fraction, _ := strconv.ParseFloat("0."+decimals, 64)
	if strings.HasPrefix(number, "-") {
		fraction = -fraction
	}
	if u.months > 1 {
		s.months += int64(math.RoundToEven(fraction * float64(u.months)))
		return
	}
	wholeDays, rest := math.Modf(fraction * float64(30*u.months+u.days))
	micros, rest := math.Modf(rest*day + fraction*float64(u.micros))
	s.days += int64(wholeDays)
	s.accumulate(&s.micros, int64(micros+math.RoundToEven(rest)), 1)
}

// intervalToken matches a sign, and then a clock, years-months, a number or a word.
var intervalToken = regexp.MustCompile(`^[\s@,]*(?:([-+]?)\s*(?:(\d+:[\d:.]*)|(\d+-\d+)|(\d+\.?\d*|\.\d+))|([a-z]+)|$)`)

// readWords reads from the right, since a unit follows its number. A bare number is seconds, or
// days if hours follow it.
func (s *intervalSum) readWords(text string, format IntervalFormat) {
	var tokens [][]string
	for text != "" {
		token := intervalToken.FindStringSubmatch(text)
		if token == nil {
			s.fail(errSyntax)
			return
		}
		tokens, text = append(tokens, token), text[len(token[0]):]
	}
	isSigned := func(token []string) bool { return token[1] != "" }
	if format == StandardIntervals && len(tokens) > 0 && tokens[0][1] == "-" && !slices.ContainsFunc(tokens[1:], isSigned) {
		for _, token := range tokens {
			token[1] = "-"
		}
	}
	u, ago := oneSecond, false
	for _, token := range slices.Backward(tokens) {
		switch sign, clock, yearsMonths, number, word := token[1], token[2], token[3], token[4], token[5]; {
		case clock != "":
			s.claim(oneHour, oneMinute, oneSecond)
			s.addClock(sign, clock)
			u = oneDay
		case yearsMonths != "":
			y, m, _ := strings.Cut(yearsMonths, "-")
			if digitsOf(m) >= 12 {
				s.fail(errField)
			}
			s.claim(oneMonth)
			s.add(sign+y, oneYear)
			s.add(sign+m, oneMonth)
		case number != "":
			s.claim(u)
			s.add(sign+number, u)
			if u == oneHour {
				u = oneDay
			}
		case word == "ago":
			ago = true
		case word != "":
			u = unitsByName[word]
			if u == (unit{}) {
				s.fail(errSyntax)
			}
		}
	}
	if len(s.seen) == 0 {
		s.fail(errSyntax)
	}
	if ago {
		s.unit = unit{-s.months, -s.days, -s.micros}
	}
}

func (s *intervalSum) addClock(sign, clock string) {
	micros, err := clockOf(splitClock(clock))
	s.fail(err)
	if sign == "-" {
		micros = -micros
	}
	s.accumulate(&s.micros, micros, 1)
}

const isoNumber = `(-?(?:\d+\.?\d*|\.\d+))`

// ISO 8601 writes a duration as P1Y2M3W4DT5H6M7S, as P0001-02-04T05:06:07, or as P00010204T050607.
var isoIntervals = []*regexp.Regexp{
	regexp.MustCompile(strings.ReplaceAll(`^P(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?$`, "#", isoNumber)),
	regexp.MustCompile(`^P(\d{4})(\d\d)()(\d\d)(?:T(\d\d)(\d\d)(\d\d))?$`),
	regexp.MustCompile(strings.ReplaceAll(`^P(?:#(?:-#()(?:-#)?)?)?(?:T#(?::#(?::#)?)?)?$`, "#", isoNumber)),
}

func (s *intervalSum) readISO(text string) {
	for _, form := range isoIntervals {
		if numbers := form.FindStringSubmatch(text); numbers != nil && text != "P" {
			for i, u := range [...]unit{oneYear, oneMonth, oneWeek, oneDay, oneHour, oneMinute, oneSecond} {
				s.add(numbers[i+1], u)
			}
			return
		}
	}
	s.fail(errSyntax)
}
