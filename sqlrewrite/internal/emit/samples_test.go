package emit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/plantest"
)

const (
	units = "microseconds|milliseconds|second|minute|hour|day|week|month|quarter|year|decade|century|millennium|" +
		"dow|isodow|doy|isoyear|epoch|timezone|timezone_hour"
	moments = "infinity|-infinity|1970-01-01|1969-12-31 23:59:59.999999|2024-02-29 12:00|2026-01-31 23:59:59.5|2026-03-08 07:30|" +
		"2021-01-03|2000-01-01|0001-01-01|0001-12-31 01:02:03 BC|0015-06-01 BC|4713-01-02 BC|9999-12-31 23:59:59|290000-01-01"
	floats = "0|-0|1|-1|0.5|-0.5|1.5|2.5|-2.5|0.1|1.005|32767.5|2147483647.5|-2147483648.5|9223372036854775807|1e30|1e-30"
)

// edges has the values that are worth trying, as PostgreSQL writes them.
var edges = map[schema.Kind]string{
	schema.Bool:    "t|f",
	schema.Int16:   "0|1|-1|2|7|32767|-32768",
	schema.Int32:   "0|1|-1|2|-2|7|18|19|32768|2147483647|-2147483648",
	schema.Int64:   "0|1|-1|2|7|2147483648|9007199254740993|9223372036854775807|-9223372036854775808",
	schema.Float32: floats + "|NaN|Infinity|-Infinity",
	schema.Float64: floats + "|NaN|Infinity|-Infinity|1e300|1e-300",
	schema.Decimal: "0|1|-1|0.5|-0.5|2.5|-2.5|0.05|9.99|99.95|32767.5|-32768.5|99999999.99",
	schema.String: "| |a|ab|  a b  |abcabc|ÉÀ ß ẞ ǅ İ ı ſ|ΟΔΟΣ ς|e\u0301|\u0301|👨‍👩‍👧|中文|\u00a0a\t|a\r\nb|x'y\\z|%|" +
		"UTC|Etc/GMT+5|+03:30|Europe/Berlin|" + units,
	schema.Binary:       `|a|\x00ff|\x5c`,
	schema.UUID:         "00000000-0000-0000-0000-000000000000|ffffffff-0000-4000-8000-000000000001",
	schema.JSON:         `{"a": "x", "ab": null, "day": [1]}|{}|[1, 2]|"a"|1|true|null`,
	schema.Date:         moments + "|5874897-12-31",
	schema.Timestamp:    moments,
	schema.TimestampNTZ: moments,
	schema.Time:         "00:00|00:00:00.000001|12:34:56.789|23:59:59.999999|24:00",
	schema.Interval: "0|1 microsecond|1 second|7 minutes|-90 minutes|25 hours|1 day|-1 day|7 days|1 month|-1 month|" +
		"1 year 1 month -3 days 04:05:06|-1 month 1 day|5000 years|-8000 years|300000 years|2000000000 hours",
}

// numerics are the ways to hold a numeric.
var numerics = []schema.Type{
	{Kind: schema.Decimal, Precision: 10, Scale: 2}, {Kind: schema.Decimal, Precision: 18, Scale: 6}, pgfunc.Exact(0), pgfunc.Exact(10),
}

type sampler struct {
	*rand.Rand
	t *testing.T
}

func pick[T any](s sampler, from []T) T { return from[s.IntN(len(from))] }

// sample is a call in a time zone. Each operand is a column, or a parameter that has its place in constants.
type sample struct {
	call, zone          string
	types               []schema.Type
	operands, constants []any
	isConstant          []bool
}

func (s sampler) sample(call string, declared []schema.Type) sample {
	c := sample{call: call, zone: pick(s, []string{"UTC", "GMT-05:30", "America/New_York"})}
	for i, t := range declared {
		held, isConstant := s.heldAs(t), s.IntN(2) == 0 && (i < len(declared)-1 || slices.Contains(c.isConstant, false))
		operand, constant := fmt.Sprint("a", i), any(nil)
		if isConstant {
			operand, constant = fmt.Sprint("$", i+1), s.value(held)
		}
		c.types, c.isConstant = append(c.types, held), append(c.isConstant, isConstant)
		c.operands, c.constants = append(c.operands, operand), append(c.constants, constant)
	}
	return c
}

func (s sampler) row(c sample) []any {
	row := slices.Clone(c.constants)
	for i, t := range c.types {
		if !c.isConstant[i] {
			row[i] = s.value(t)
		}
	}
	return row
}

func (c sample) show(row []any) string {
	shown := make([]any, len(row))
	for i, t := range c.types {
		shown[i] = fmt.Sprintf("[%s %s %q]", c.operands[i], t, plantest.ShowValue(t, row[i]))
	}
	return fmt.Sprintf(c.call, shown...) + " in " + c.zone
}

// heldAs chooses a type for an argument that is declared as t.
func (s sampler) heldAs(t schema.Type) schema.Type {
	switch {
	case pgfunc.IsOpen(t):
		return pick(s, numerics)
	case pgfunc.Is(t, pgfunc.AnyArray):
		return pgfunc.TextArray
	case t.Kind == schema.Void:
		return pgfunc.Text
	}
	return t
}

// value returns NULL, an edge value, or any other.
func (s sampler) value(t schema.Type) any {
	switch {
	case s.IntN(12) == 0:
		return nil
	case t.Kind == schema.List:
		return []any{s.value(t.Element()), s.value(t.Element())}[:s.IntN(3)]
	case pgfunc.IsVarying(t):
		value, err := pgfunc.Hold(t, s.value(pick(s, numerics)))
		require.NoError(s.t, err)
		return value
	case pgfunc.Is(t, pgfunc.Inet):
		return pick(s, []string{"10.0.0.1", "10.0.0.0/8", "::1"})
	case s.IntN(3) == 0:
		if value := s.ordinary(t); value != nil {
			return value
		}
	}
	require.Contains(s.t, edges, t.Kind, "no values to try for type %s", t)
	plain := t
	plain.Alias = 0
	value, err := pgvalue.ParseText(plain, pick(s, strings.Split(edges[t.Kind], "|")), nil)
	require.NoError(s.t, err)
	return value
}

// ordinary returns a random value, or nil for a type of which the edges are enough.
func (s sampler) ordinary(t schema.Type) any {
	const century = 36525 * 86400e6
	signed := func(bits int) int64 { return int64(s.Uint64()) >> (64 - 1 - s.IntN(bits)) }
	switch t.Kind {
	case schema.Int16:
		return signed(16)
	case schema.Int32:
		return signed(32)
	case schema.Int64:
		return signed(64)
	case schema.Float32:
		return float64(float32(s.NormFloat64() * math.Pow10(s.IntN(12))))
	case schema.Float64:
		return s.NormFloat64() * math.Pow10(s.IntN(20))
	case schema.Decimal:
		return decimal.New(signed(min(3*t.Precision, 64)), int32(-t.Scale))
	case schema.Date:
		return signed(18)
	case schema.Timestamp, schema.TimestampNTZ:
		return s.Int64N(2*century) - century
	case schema.Time:
		return s.Int64N(86400e6)
	case schema.Interval:
		return schema.IntervalValue{Months: int32(signed(6) * s.Int64N(2)), Days: int32(signed(8)), Microseconds: signed(40)}
	}
	return nil
}
