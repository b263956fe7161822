package pgfunc

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// Time zones are applied in Go, by PostgreSQL's rules. Where a zone's offset never changes, as in
// UTC, the work is plain arithmetic and is left to DuckDB.

const (
	secondMicros = int64(1e6)
	minuteMicros = 60 * secondMicros
	hourMicros   = 60 * minuteMicros
	dayMicros    = 24 * hourMicros
	// PostgreSQL's timestamps start in 4714 BC. Counted from 1970, 64 bits end a little before its own do.
	firstMicros, lastMicros = -210866803200 * secondMicros, 9222422400000 * secondMicros
)

var errTimestampRange = fieldOverflow("timestamp out of range")

func init() {
	clock := func(name string, read func(*Env) time.Time) Function {
		return inGo(name, nil, Timestamptz, func(env *Env, _ []schema.Type, _ []any) (any, error) { return read(env).UnixMicro(), nil })
	}
	now := clock("now", func(env *Env) time.Time { return env.TransactionStart })
	register(
		now, now.named("transaction_timestamp"),
		clock("statement_timestamp", func(env *Env) time.Time { return env.StatementStart }),
		clock("clock_timestamp", func(*Env) time.Time { return time.Now() }).volatile(),
		inGo("timeofday", nil, Text, func(env *Env, _ []schema.Type, _ []any) (any, error) {
			return time.Now().In(cmp.Or(env.Zone, time.UTC)).Format("Mon Jan 02 15:04:05.000000 2006 MST"), nil
		}).volatile(),
	)
	for _, zone := range []schema.Type{Text, Interval} {
		register(atTimeZone(zone, Timestamptz, Timestamp), atTimeZone(zone, Timestamp, Timestamptz))
	}
}

func atTimeZone(zoneType, from, to schema.Type) Function {
	return Function{
		Name: "timezone", Args: takes(zoneType, from), Returns: to,
		Call: func(_ *Env, _ []schema.Type, args []any) (any, error) {
			zone, err := zoneOf(args[0])
			if err != nil {
				return nil, err
			}
			return convertMoment(zone, from.Kind, to.Kind, args[1].(int64))
		},
		Specialize: func(_ *Env, args []Operand) (Function, error) {
			if args[0].Value == nil {
				return Function{}, nil
			}
			zone, err := zoneOf(args[0].Value)
			if err != nil {
				return Function{}, err
			}
			f := onWall(zone, 2, from.Kind, "%s", to.Kind)
			f.Call = try2(func(_ any, n int64) (any, error) { return convertMoment(zone, from.Kind, to.Kind, n) })
			return f, nil
		},
	}
}

func zoneOf(value any) (*time.Location, error) {
	offset, ok := value.(schema.IntervalValue)
	if !ok {
		return pgvalue.ConversionZone(value.(string))
	}
	if offset.Months != 0 || offset.Days != 0 {
		return nil, invalidArgument("interval time zone must not include months or days")
	}
	return time.FixedZone("", int(offset.Microseconds/secondMicros)), nil
}

func isEndless(micros int64) bool {
	return micros == schema.InfiniteTimestamp || micros == -schema.InfiniteTimestamp
}

// floorTo rounds n down to a multiple of step.
func floorTo(n, step int64) int64 { return n - (n%step+step)%step }

func offsetMicros(instant int64, zone *time.Location) int64 {
	_, offset := time.UnixMicro(instant).In(cmp.Or(zone, time.UTC)).Zone()
	return int64(offset) * secondMicros
}

// shifts reports whether going by a zone's clocks from one kind to another meets changes of its offset.
func shifts(zone *time.Location, from, to schema.Kind) bool {
	start, end := time.Unix(0, 0).In(cmp.Or(zone, time.UTC)).ZoneBounds()
	return (from == schema.Timestamp || to == schema.Timestamp) && (!start.IsZero() || !end.IsZero())
}

// unusualSQL is true of a time that is infinite or far away. DuckDB's range differs from PostgreSQL's.
func unusualSQL(place int) string {
	return fmt.Sprintf("$%d NOT BETWEEN '0001-01-01' AND '9999-12-31'", place)
}

// toWall returns what a zone's clocks show for a date, a timestamp or an instant.
func toWall(zone *time.Location, kind schema.Kind, n int64) (int64, error) {
	switch {
	case kind == schema.Date && (n == schema.InfiniteDate || n == -schema.InfiniteDate):
		return n / schema.InfiniteDate * schema.InfiniteTimestamp, nil
	case kind == schema.Date && n > lastMicros/dayMicros:
		return 0, errTimestampRange
	case kind == schema.Date:
		return n * dayMicros, nil
	case kind == schema.Timestamp && !isEndless(n):
		return n + offsetMicros(n, zone), nil
	}
	return n, nil
}

// fromWall is the inverse of toWall. It also gives the time of day.
func fromWall(zone *time.Location, kind schema.Kind, wall int64) (any, error) {
	switch {
	case isEndless(wall) && kind == schema.Time:
		return nil, nil
	case isEndless(wall) && kind == schema.Date:
		return wall / schema.InfiniteTimestamp * schema.InfiniteDate, nil
	case isEndless(wall):
		return wall, nil
	case wall < firstMicros || wall > lastMicros:
		return nil, errTimestampRange
	case kind == schema.Date:
		return floorTo(wall, dayMicros) / dayMicros, nil
	case kind == schema.Time:
		return wall - floorTo(wall, dayMicros), nil
	case kind == schema.Timestamp:
		return pgvalue.Instant(wall, cmp.Or(zone, time.UTC)), nil
	}
	return wall, nil
}

// onWall returns how DuckDB turns the argument at a place into a TIMESTAMP on the zone's clocks, applies
// a rising format with one %s to that, and makes a value of the kind to. It has no SQL if Go must do it.
func onWall(zone *time.Location, place int, from schema.Kind, format string, to schema.Kind) Function {
	if shifts(zone, from, to) {
		return Function{Rise: Rise{With: place, Dips: true}}
	}
	offset, sql := offsetMicros(0, zone), fmt.Sprintf("CAST($%d AS TIMESTAMP)", place)
	if from == schema.Timestamp {
		sql = fmt.Sprintf("make_timestamp(epoch_us($%d) + (%d))", place, offset)
	}
	sql = fmt.Sprintf(format, sql)
	if to == schema.Timestamp {
		sql = fmt.Sprintf("make_timestamptz(epoch_us(%s) - (%d))", sql, offset)
	}
	return Function{SQL: sql, Unless: unusualSQL(place), Rise: Rise{With: place}}
}

// wallGrain is that of a function which sees a zone's clocks only in units of a length. 0 stands for a day or more.
func wallGrain(zone *time.Location, place int, kind schema.Kind, length int64) Grain {
	g := Grain{Of: place, Width: cmp.Or(length, dayMicros)}
	switch {
	case shifts(zone, kind, kind):
		g.Width = min(g.Width, minuteMicros)
	case kind == schema.Timestamp:
		g.Origin = -offsetMicros(0, zone)
	case kind != schema.TimestampNTZ:
		return Grain{}
	}
	return g
}

func castMoment(zone *time.Location, from, to schema.Kind) Function {
	switch from {
	case schema.Time:
		return Function{Call: pure1(func(n int64) any { return schema.IntervalValue{Microseconds: n} })}
	case schema.Interval:
		return Function{Call: try1(func(v schema.IntervalValue) (any, error) {
			return fromWall(zone, schema.Time, v.Microseconds%dayMicros)
		})}
	}
	convert := func(n int64) (any, error) { return convertMoment(zone, from, to, n) }
	f := onWall(zone, 1, from, "%s", to)
	f.Call = try1(convert)
	if to == schema.Date {
		f.Grain = wallGrain(zone, 1, from, 0)
	}
	switch {
	case to == schema.Time: // it starts again each day
		f.Rise = Rise{}
	case from == schema.Timestamp && to == schema.Date:
		f.Batch = bySecond(convert)
	}
	return f
}

func convertMoment(zone *time.Location, from, to schema.Kind, n int64) (any, error) {
	wall, err := toWall(zone, from, n)
	if err != nil {
		return nil, err
	}
	return fromWall(zone, to, wall)
}

// bySecond computes a function of the last argument, an instant, that gives one value for a whole
// second. Logs come in order of time, so most rows repeat the one before.
func bySecond(compute func(instant int64) (any, error)) func(*schema.Batch, *schema.Vector) error {
	return func(args *schema.Batch, out *schema.Vector) error {
		instants := args.Columns[len(args.Columns)-1]
		var start, end int64
		for row, n := range instants.Ints[:args.Len] {
			switch {
			case instants.IsNull(row):
				out.Append(nil)
				end = start
			case start <= n && n < end:
				out.AppendRow(out, row-1)
			default:
				value, err := compute(n)
				if err != nil {
					return err
				}
				out.Append(value)
				if isEndless(n) {
					end = start
				} else {
					start = floorTo(n, secondMicros)
					end = start + secondMicros
				}
			}
		}
		return nil
	}
}
