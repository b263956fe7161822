package pgfunc

import (
	"cmp"
	"math"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

const (
	daysInMonth = 30 // as intervals count them

	// PostgreSQL's years, counting 1 BC as 0, as far as microseconds since 1970 fit an int64.
	firstYear, lastYear = -4712, 294246
)

func init() {
	zero := int64(0)
	parts := takes(Int4, Int4, Int4, Int4, Int4, Float8)
	partNames := []string{"year", "month", "mday", "hour", "min", "sec"}
	register(
		inGo("to_timestamp", takes(Float8), Timestamptz, try1(fromEpoch)),
		inGo("make_date", parts[:3], Date, try3(makeDate)).withArgNames("year", "month", "day"),
		inGo("make_time", parts[3:], Time, try3(makeTime)).withArgNames(partNames[3:]...),
		inGo("make_timestamp", parts, Timestamp, func(_ *Env, _ []schema.Type, args []any) (any, error) {
			return makeWallTime(args)
		}).withArgNames(partNames...),
		inGo("make_timestamptz", parts, Timestamptz, makeInstant).withArgNames(partNames...),
		inGo("make_timestamptz", append(parts, Text), Timestamptz, makeInstant).withArgNames(append(partNames, "timezone")...),
		inGo("make_interval", append(takes(Int4), parts...), Interval, makeInterval).
			withArgNames("years", "months", "weeks", "days", "hours", "mins", "secs").
			withDefaults(zero, zero, zero, zero, zero, zero, 0.0),
		inGo("justify_hours", takes(Interval), Interval, try1(func(v schema.IntervalValue) (any, error) {
			days, micros := signedSpan(schema.IntervalValue{Days: v.Days, Microseconds: v.Microseconds})
			return newInterval(int64(v.Months), days, micros)
		})),
		inGo("justify_days", takes(Interval), Interval, try1(func(v schema.IntervalValue) (any, error) {
			days := int64(v.Months)*daysInMonth + int64(v.Days)
			return newInterval(days/daysInMonth, days%daysInMonth, v.Microseconds)
		})),
		inGo("justify_interval", takes(Interval), Interval, try1(func(v schema.IntervalValue) (any, error) {
			days, micros := signedSpan(v)
			return newInterval(days/daysInMonth, days%daysInMonth, micros)
		})),
		inSQL("isfinite", takes(Date), Bool, "isfinite($1)"),
		inSQL("isfinite", takes(Interval), Bool, "$1 = $1"),
	)
	for _, t := range takes(Timestamp, Timestamptz) {
		register(
			inSQL("isfinite", takes(t), Bool, "isfinite($1)"),
			inGo("age", takes(t, t), Interval, age),
			inGo("age", takes(t), Interval, age),
			inGo("overlaps", takes(t, t, t, t), Bool, periodsOverlap).seeingNulls(),
		)
	}
}

// calendarTime returns a date or timestamp as the session's clocks show it.
func calendarTime(env *Env, t schema.Type, value int64) time.Time {
	switch t.Kind {
	case schema.Timestamp:
		return time.UnixMicro(value).In(env.Zone)
	case schema.Date:
		return time.Date(1970, 1, 1+int(value), 0, 0, 0, 0, env.Zone)
	}
	return time.UnixMicro(value).UTC()
}

func microsOfDay(t time.Time) int64 {
	hour, minute, second := t.Clock()
	return int64(hour)*hourMicros + int64(minute)*minuteMicros + int64(second)*secondMicros + int64(t.Nanosecond()/1000)
}

func fieldOverflow(format string, args ...any) error {
	return pgerr.New(pgerrcode.DatetimeFieldOverflow, format, args...)
}

func fromEpoch(seconds float64) (int64, error) {
	const year2000 = 946_684_800
	switch {
	case math.IsInf(seconds, 0):
		return int64(math.Copysign(1, seconds)) * schema.InfiniteTimestamp, nil
	case seconds >= float64(firstMicros/secondMicros) && seconds < float64(lastMicros/secondMicros): // rounded from PostgreSQL's epoch, to give its microsecond
		return int64(math.RoundToEven((seconds-year2000)*1e6)) + year2000*secondMicros, nil
	}
	return 0, fieldOverflow(`timestamp out of range: "%g"`, seconds)
}

// makeDate takes years before Christ as negative numbers.
func makeDate(year, month, day int64) (int64, error) {
	astronomical := year
	if year < 0 {
		astronomical++
	}
	t := time.Date(int(astronomical), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	if year == 0 || astronomical < firstYear || astronomical > lastYear || int64(t.Year()) != astronomical || int64(t.Month()) != month {
		return 0, fieldOverflow("date field value out of range: %d-%02d-%02d", year, month, day)
	}
	return t.UnixMicro() / dayMicros, nil
}

func makeTime(hour, minute int64, second float64) (int64, error) {
	micros := hour*hourMicros + minute*minuteMicros + int64(math.RoundToEven(second*1e6))
	if hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && second >= 0 && second <= 60 && micros <= dayMicros {
		return micros, nil
	}
	return 0, fieldOverflow("time field value out of range: %d:%02d:%02g", hour, minute, second)
}

func makeWallTime(args []any) (int64, error) {
	days, dateErr := makeDate(args[0].(int64), args[1].(int64), args[2].(int64))
	micros, timeErr := makeTime(args[3].(int64), args[4].(int64), args[5].(float64))
	return days*dayMicros + micros, cmp.Or(dateErr, timeErr)
}

func makeInstant(env *Env, _ []schema.Type, args []any) (any, error) {
	wall, err := makeWallTime(args)
	if err != nil || len(args) == 6 {
		return pgvalue.Instant(wall, env.Zone), err
	}
	// The zone is read as in a timestamp's text, where +02 is east.
	text, err := pgvalue.Format(Timestamp, wall, nil)
	if err != nil {
		return nil, err
	}
	instant, err := pgvalue.ParseText(Timestamptz, text+" "+args[6].(string), nil)
	if err != nil {
		return nil, invalidArgument(`time zone "%s" not recognized`, args[6])
	}
	return instant, nil
}

func newInterval(months, days, micros int64) (any, error) {
	if months != int64(int32(months)) || days != int64(int32(days)) {
		return nil, errIntervalRange
	}
	return schema.IntervalValue{Months: int32(months), Days: int32(days), Microseconds: micros}, nil
}

func makeInterval(_ *Env, _ []schema.Type, args []any) (any, error) {
	part := func(i int) int64 { return args[i].(int64) }
	whole, fraction := part(4)*hourMicros+part(5)*minuteMicros, math.RoundToEven(args[6].(float64)*1e6)
	if math.Abs(fraction) < math.MaxInt64 && math.Abs(float64(whole)+fraction) < math.MaxInt64 {
		return newInterval(12*part(0)+part(1), 7*part(2)+part(3), whole+int64(fraction))
	}
	return nil, errIntervalRange
}

// intervalSpan returns an interval's length, rounded down to days, and the rest.
func intervalSpan(v schema.IntervalValue) (days, micros int64) {
	days, micros = int64(v.Months)*daysInMonth+int64(v.Days)+v.Microseconds/dayMicros, v.Microseconds%dayMicros
	if micros < 0 {
		return days - 1, micros + dayMicros
	}
	return days, micros
}

// signedSpan is intervalSpan with both parts of one sign.
func signedSpan(v schema.IntervalValue) (days, micros int64) {
	days, micros = intervalSpan(v)
	if days < 0 && micros > 0 {
		return days + 1, micros - dayMicros
	}
	return days, micros
}

// age subtracts field by field. With one argument, it subtracts that from the start of today.
func age(env *Env, types []schema.Type, args []any) (any, error) {
	a, b := args[0].(int64), args[len(args)-1].(int64)
	if isEndless(a) || isEndless(b) {
		return nil, errTimestampRange
	}
	later, earlier, sign := calendarTime(env, types[0], a), calendarTime(env, types[0], b), int64(1)
	if len(args) == 1 {
		year, month, day := env.TransactionStart.In(env.Zone).Date()
		later = time.Date(year, month, day, 0, 0, 0, 0, earlier.Location())
	}
	if later.Before(earlier) {
		later, earlier, sign = earlier, later, -1
	}
	months := 12*(later.Year()-earlier.Year()) + int(later.Month()-earlier.Month())
	days, micros := later.Day()-earlier.Day(), microsOfDay(later)-microsOfDay(earlier)
	if micros < 0 {
		days, micros = days-1, micros+dayMicros
	}
	if days < 0 {
		months, days = months-1, days+time.Date(earlier.Year(), earlier.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
	}
	return newInterval(sign*int64(months), sign*int64(days), sign*micros)
}

// periodsOverlap is SQL's OVERLAPS. A period holds its start but not its end, which may be unknown.
func periodsOverlap(_ *Env, _ []schema.Type, args []any) (any, error) {
	ordered := func(a, b any) (start, end any) {
		if a == nil || b != nil && b.(int64) < a.(int64) {
			return b, a
		}
		return a, b
	}
	start, end := ordered(args[0], args[1])
	laterStart, laterEnd := ordered(args[2], args[3])
	if start == nil || laterStart == nil {
		return nil, nil
	}
	if laterStart.(int64) < start.(int64) {
		start, end, laterStart, laterEnd = laterStart, laterEnd, start, end
	}
	switch {
	case start != laterStart && end != nil && laterStart.(int64) < end.(int64):
		return true, nil
	case end == nil || laterEnd == nil:
		return nil, nil
	}
	return start == laterStart, nil
}
