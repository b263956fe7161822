package pgfunc

import (
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// clockField is a unit of extract and date_trunc.
type clockField struct {
	name string
	// scale is the number of digits after the point in what extract gives.
	scale int
	// ofWall and ofSpan give the field without its point, or are nil where it has no meaning.
	ofWall func(t time.Time) int
	ofSpan func(v schema.IntervalValue) int64
	// length is the unit's length if that is fixed and under a day.
	length int64
	// months is the unit's length if that is whole months.
	months int
}

var clockFields = make(map[string]*clockField)

func init() {
	micros := func(t time.Time) int { return t.Second()*1e6 + t.Nanosecond()/1e3 }
	spanMicros := func(v schema.IntervalValue) int64 { return v.Microseconds % minuteMicros }
	spanMonths := func(months int32) func(schema.IntervalValue) int64 {
		return func(v schema.IntervalValue) int64 { return int64(v.Months / months) }
	}
	for spellings, field := range map[string]clockField{
		"microseconds microsecond us usec usecs": {ofWall: micros, ofSpan: spanMicros, length: 1},
		"milliseconds millisecond ms msec msecs": {ofWall: micros, ofSpan: spanMicros, length: 1000, scale: 3},
		"second seconds s sec secs":              {ofWall: micros, ofSpan: spanMicros, length: secondMicros, scale: 6},
		"minute minutes m min mins": {ofWall: time.Time.Minute, length: minuteMicros,
			ofSpan: func(v schema.IntervalValue) int64 { return v.Microseconds / minuteMicros % 60 }},
		"hour hours h hr hrs": {ofWall: time.Time.Hour, length: hourMicros,
			ofSpan: func(v schema.IntervalValue) int64 { return v.Microseconds / hourMicros }},
		"day days d":   {ofWall: time.Time.Day, ofSpan: func(v schema.IntervalValue) int64 { return int64(v.Days) }},
		"week weeks w": {ofWall: func(t time.Time) int { _, week := t.ISOWeek(); return week }},
		"month months mon mons": {ofWall: func(t time.Time) int { return int(t.Month()) }, months: 1,
			ofSpan: func(v schema.IntervalValue) int64 { return int64(v.Months % 12) }},
		"quarter qtr": {ofWall: func(t time.Time) int { return int(t.Month()+2) / 3 }, months: 3,
			ofSpan: func(v schema.IntervalValue) int64 { return int64(v.Months%12/3 + 1) }},
		"year years y yr yrs": {ofWall: func(t time.Time) int { return countedFromOne(t.Year(), 1) }, ofSpan: spanMonths(12), months: 12},
		"decade decades dec decs": {ofWall: func(t time.Time) int { return int(floorTo(int64(t.Year()), 10) / 10) },
			ofSpan: spanMonths(120), months: 120},
		"century centuries c cent": {ofWall: func(t time.Time) int { return countedFromOne(t.Year(), 100) }, ofSpan: spanMonths(1200), months: 1200},
		"millennium millennia mil mils": {ofWall: func(t time.Time) int { return countedFromOne(t.Year(), 1000) },
			ofSpan: spanMonths(12000), months: 12000},
		"dow":     {ofWall: func(t time.Time) int { return int(t.Weekday()) }},
		"isodow":  {ofWall: func(t time.Time) int { return int(t.Weekday()+6)%7 + 1 }},
		"doy":     {ofWall: time.Time.YearDay},
		"isoyear": {ofWall: func(t time.Time) int { year, _ := t.ISOWeek(); return countedFromOne(year, 1) }},
		"epoch": {scale: 6, ofSpan: func(v schema.IntervalValue) int64 {
			return int64(v.Months/12)*dayMicros*1461/4 + (int64(v.Months%12)*30+int64(v.Days))*dayMicros + v.Microseconds
		}},
		"timezone": {}, "timezone_hour": {}, "timezone_minute": {},
	} {
		names := strings.Fields(spellings)
		field.name = names[0]
		for _, name := range names {
			clockFields[name] = &field
		}
	}
	for _, t := range []schema.Type{Timestamptz, Timestamp, Date, Time, Interval} {
		register(extracting("extract", t, Numeric), extracting("date_part", t, Float8))
	}
}

// countedFromOne numbers periods of years as the calendar does, with no period 0.
func countedFromOne(year, period int) int {
	if year > 0 {
		return (year + period - 1) / period
	}
	return year/period - 1
}

func findClockField(unit any, t schema.Type) (*clockField, error) {
	field, ok := clockFields[strings.ToLower(unit.(string))]
	if !ok {
		return nil, invalidArgument(`unit "%s" not recognized for type %s`, unit, t)
	}
	return field, nil
}

func (f *clockField) unsupported(t schema.Type) error {
	return pgerr.New(pgerrcode.FeatureNotSupported, `unit "%s" not supported for type %s`, f.name, t)
}

func extractable(unit any, t schema.Type) (*clockField, error) {
	f, err := findClockField(unit, t)
	if err != nil {
		return nil, err
	}
	ok := f.ofWall != nil
	switch t.Kind {
	case schema.Timestamp:
		ok = true
	case schema.Date:
		ok = ok && f.length == 0
	case schema.Time:
		ok = f.length > 0
	case schema.Interval:
		ok = f.ofSpan != nil
	}
	if !ok && f.name != "epoch" {
		return nil, f.unsupported(t)
	}
	return f, nil
}

func extracting(name string, t, returns schema.Type) Function {
	return Function{
		Name: name, Args: takes(Text, t), Returns: returns,
		Call: func(env *Env, _ []schema.Type, args []any) (any, error) {
			field, err := extractable(args[0], t)
			if err != nil {
				return nil, err
			}
			return field.extract(returns, env.Zone, t.Kind, args[1])
		},
		Specialize: func(env *Env, args []Operand) (Function, error) {
			if args[0].Value == nil {
				return Function{}, nil
			}
			field, err := extractable(args[0].Value, t)
			if err != nil {
				return Function{}, err
			}
			f := Function{Returns: returns}
			whole, scale := 8, field.scaleFor(t.Kind)
			if field.name == "epoch" || t.Kind == schema.Interval {
				whole = narrowDigits - scale
			}
			if IsOpen(returns) {
				f.Returns = decimalType(whole, scale)
			}
			if t.Kind != schema.Interval && (field.name == "epoch" || field.name == "year") {
				f.Rise = Rise{With: 2, Dips: field.name == "year" && shifts(env.Zone, t.Kind, t.Kind), NullAtInfinity: true}
			}
			if field.name == "epoch" && IsOpen(returns) && (t.Kind == schema.Timestamp || t.Kind == schema.TimestampNTZ) {
				f.Meaning = EpochSeconds
			}
			if t.Kind == schema.Timestamp && scale == 0 && field.length != 1 {
				f.Batch = bySecond(func(n int64) (any, error) { return field.extract(returns, env.Zone, t.Kind, n) })
			}
			if field.ofWall != nil && (field.length == 0 || field.length >= minuteMicros) {
				f.Grain = wallGrain(env.Zone, 2, t.Kind, field.length)
			}
			f.SQL = field.unscaledSQL(env.Zone, t.Kind)
			if t.Kind == schema.Date { // it may lie beyond every timestamp
				f.Unless = unusualSQL(2)
			}
			switch {
			case f.SQL == "" || scale == 0:
			case IsOpen(returns):
				f.SQL = fmt.Sprintf("CAST(%s AS DECIMAL(18,0)) * %s", f.SQL, decimal.New(1, int32(-scale)))
			default:
				f.SQL = fmt.Sprintf("%s / 1e%d", f.SQL, scale)
			}
			return f, nil
		},
	}
}

func (f *clockField) scaleFor(kind schema.Kind) int {
	if kind == schema.Date {
		return 0
	}
	return f.scale
}

func (f *clockField) unscaledSQL(zone *time.Location, kind schema.Kind) string {
	switch {
	case kind == schema.Interval, kind == schema.Time:
	case f.name == "epoch" && kind != schema.Date:
		return "epoch_us($2)"
	case f.length > 0 && f.length <= secondMicros:
		return onWall(zone, 2, kind, "date_part('microseconds', %s)", schema.Int64).SQL
	case f.ofWall != nil && f.months < 12 && f.name != "isoyear": // DuckDB counts a year 0
		return onWall(zone, 2, kind, "date_part('"+f.name+"', %s)", schema.Int64).SQL
	case f.name == "year":
		return onWall(zone, 2, kind, "year(%[1]s) - CAST(year(%[1]s) <= 0 AS INTEGER)", schema.Int64).SQL
	}
	return ""
}

func (f *clockField) extract(returns schema.Type, zone *time.Location, kind schema.Kind, value any) (any, error) {
	if span, ok := value.(schema.IntervalValue); ok {
		return fieldValue(returns, f.ofSpan(span), f.scale), nil
	}
	n := value.(int64)
	wall, err := toWall(zone, kind, n)
	if err != nil || isEndless(wall) {
		return nil, err
	}
	switch f.name {
	case "epoch":
		if kind == schema.Date {
			n = wall / secondMicros
		}
	case "timezone":
		n = (wall - n) / secondMicros
	case "timezone_hour":
		n = (wall - n) / hourMicros
	case "timezone_minute":
		n = (wall - n) / minuteMicros % 60
	default:
		n = int64(f.ofWall(time.UnixMicro(wall).UTC()))
	}
	return fieldValue(returns, n, f.scaleFor(kind)), nil
}

// fieldValue returns a field as the numeric of extract or the double of date_part.
func fieldValue(returns schema.Type, unscaled int64, scale int) any {
	if isFloat(returns) {
		return numeric.New(unscaled, scale).Float(64)
	}
	return decimal.New(unscaled, int32(-scale))
}
