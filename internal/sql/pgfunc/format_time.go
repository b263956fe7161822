package pgfunc

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func init() {
	for _, t := range takes(Timestamptz, Timestamp, Interval, Time) {
		register(inGo("to_char", takes(t, Text), Text, timeToChar))
	}
}

var timeSyntax = newTemplateSyntax(`A.D. A.M. AD AM B.C. BC CC DAY Day DDD DD DY Dy D FF1 FF2 FF3 FF4 FF5 FF6 FX
	HH24 HH12 HH IDDD ID IW IYYY IYY IY I J MI MM MONTH Month MON Mon MS OF P.M. PM Q RM SSSSS SSSS SS
	TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y`, true)

var romanMonths = strings.Fields("I II III IV V VI VII VIII IX X XI XII")

// julianDayOf1970 is the Julian day number of 1970-01-01.
const julianDayOf1970 = 2440588

// timeFields is a timestamp or an interval, split as to_char shows it.
type timeFields struct {
	// moment is not set for an interval.
	moment           time.Time
	interval, zoned  bool
	year, month, day int64
	micros           int64
}

func splitFields(env *Env, t schema.Type, value any) timeFields {
	if v, ok := value.(schema.IntervalValue); ok {
		return timeFields{interval: true, year: int64(v.Months / 12), month: int64(v.Months % 12), day: int64(v.Days), micros: v.Microseconds}
	}
	if t.Kind == schema.Time {
		return timeFields{interval: true, micros: value.(int64)}
	}
	moment := calendarTime(env, t, value.(int64))
	year, month, day := moment.Date()
	return timeFields{moment, false, t.Kind != schema.TimestampNTZ, yearOfEra(year), int64(month), int64(day), microsOfDay(moment)}
}

func yearOfEra(astronomical int) int64 { return int64(max(astronomical, 1-astronomical)) }

func timeToChar(env *Env, types []schema.Type, args []any) (any, error) {
	parts, err := timeSyntax.parse(args[1].(string))
	if micros, _ := args[0].(int64); err != nil || args[1] == "" || isEndless(micros) {
		return nil, err
	}
	fields := splitFields(env, types[0], args[0])
	var out strings.Builder
	for _, part := range parts {
		text := part.text
		if part.pattern != "" {
			if text, err = fields.show(part); err != nil {
				return nil, err
			}
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

func (f *timeFields) show(part templatePart) (string, error) {
	n, width := f.number(part.pattern)
	if width == 0 {
		return f.word(part)
	}
	isFraction := part.pattern[0] == 'F' || part.pattern == "MS" || part.pattern == "US"
	if n < 0 && (isFraction || part.pattern == "DD" || part.pattern == "DDD") { // there the sign takes a digit's place
		width--
	}
	digits := strconv.FormatInt(max(n, -n), 10)
	if !part.unpadded || isFraction {
		digits = strings.Repeat("0", max(width-len(digits), 0)) + digits
	}
	if n < 0 {
		digits = "-" + digits
	}
	if part.ordinal != "" {
		digits += ordinalSuffix(part.ordinal, digits)
	}
	return digits, nil
}

// number returns the value of a numeric pattern and its least digits, which are 0 for other patterns.
func (f *timeFields) number(pattern string) (n int64, width int) {
	switch pattern {
	case "HH24":
		return f.micros / hourMicros, 2
	case "HH", "HH12":
		n = f.micros / hourMicros % 12
		if n == 0 {
			n = 12
		}
		return n, 2
	case "MI":
		return f.micros / minuteMicros % 60, 2
	case "SS":
		return f.micros / secondMicros % 60, 2
	case "SSSS", "SSSSS":
		return f.micros / secondMicros, 1
	case "MS":
		return f.number("FF3")
	case "US":
		return f.number("FF6")
	case "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		width = int(pattern[2] - '0')
		return f.micros % secondMicros / powerOfTen(6-width), width
	case "YYYY":
		return f.year, 4
	case "YYY", "YY", "Y":
		return f.year % powerOfTen(len(pattern)), len(pattern)
	case "MM":
		return f.month, 2
	case "DD":
		return f.day, 2
	case "DDD":
		if f.interval {
			return (12*f.year+f.month)*daysInMonth + f.day, 3
		}
	}
	if f.interval {
		return 0, 0
	}
	return f.calendarNumber(pattern)
}

func (f *timeFields) calendarNumber(pattern string) (n int64, width int) {
	isoYear, isoWeek := f.moment.ISOWeek()
	isoDay := int64(f.moment.Weekday()+6)%7 + 1
	switch pattern {
	case "DDD":
		return int64(f.moment.YearDay()), 3
	case "D":
		return int64(f.moment.Weekday()) + 1, 1
	case "W":
		return (f.day + 6) / 7, 1
	case "WW":
		return int64(f.moment.YearDay()+6) / 7, 2
	case "Q":
		return (f.month + 2) / 3, 1
	case "CC":
		n = (f.year + 99) / 100
		if f.moment.Year() <= 0 {
			n = -n
		}
		return n, 2
	case "J":
		return time.Date(f.moment.Year(), f.moment.Month(), f.moment.Day(), 0, 0, 0, 0, time.UTC).UnixMicro()/dayMicros + julianDayOf1970, 1
	case "ID":
		return isoDay, 1
	case "IDDD":
		return 7*int64(isoWeek-1) + isoDay, 3
	case "IW":
		return int64(isoWeek), 2
	case "IYYY":
		return yearOfEra(isoYear), 4
	case "IYY", "IY", "I":
		return yearOfEra(isoYear) % powerOfTen(len(pattern)), len(pattern)
	}
	return 0, 0
}

func powerOfTen(exponent int) int64 { return int64(math.Pow10(exponent)) }

// word shows the patterns that are not plain numbers.
func (f *timeFields) word(part templatePart) (string, error) {
	name := func(word string, width int) (string, error) {
		if !part.unpadded {
			word += strings.Repeat(" ", width-len(word))
		}
		return inCaseOf(part.text, word), nil
	}
	either := func(second bool, words ...string) (string, error) {
		word := words[0]
		if second {
			word = words[1]
		}
		if len(part.pattern) == 2 {
			word = strings.ReplaceAll(word, ".", "")
		}
		return inCaseOf(part.text, word), nil
	}
	switch part.pattern {
	case "FX":
		return "", nil
	case "AM", "PM", "A.M.", "P.M.":
		return either(f.micros%dayMicros >= 12*hourMicros, "A.M.", "P.M.")
	case "Y,YYY":
		return fmt.Sprintf("%d,%03d", f.year/1000, f.year%1000), nil
	}
	if f.interval {
		return "", pgerr.New(pgerrcode.InvalidDatetimeFormat, "invalid format specification for an interval value").
			WithHint("Intervals are not tied to specific calendar dates.")
	}
	const longestName = len("Wednesday")
	switch part.pattern {
	case "AD", "BC", "A.D.", "B.C.":
		return either(f.moment.Year() <= 0, "A.D.", "B.C.")
	case "MONTH":
		return name(f.moment.Month().String(), longestName)
	case "MON":
		return name(f.moment.Month().String()[:3], 3)
	case "DAY":
		return name(f.moment.Weekday().String(), longestName)
	case "DY":
		return name(f.moment.Weekday().String()[:3], 3)
	case "RM":
		return name(romanMonths[f.month-1], len("VIII"))
	}
	return f.zone(part), nil
}

func (f *timeFields) zone(part templatePart) string {
	offset := f.moment.Format("-07:00")
	switch {
	case part.pattern == "TZH":
		return offset[:3]
	case part.pattern == "TZM":
		return offset[4:]
	case part.pattern == "OF" && part.unpadded:
		return offset[:1] + strings.TrimSuffix(strings.TrimPrefix(offset[1:], "0"), ":00")
	case part.pattern == "OF":
		return strings.TrimSuffix(offset, ":00")
	case !f.zoned:
		return ""
	}
	name, _ := f.moment.Zone()
	return inCaseOf(part.text, name)
}
