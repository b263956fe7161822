package pgvalue

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func TestDeclaredLimits(t *testing.T) {
	money := schema.Type{Kind: schema.Decimal, Precision: 5, Scale: 2}
	varchar := schema.Type{Kind: schema.String, Precision: 3, Alias: pgtype.VarcharOID}
	for _, c := range []struct {
		t                schema.Type
		text, want, code string
	}{
		{t: money, text: "1.005", want: "1.01"},
		{t: money, text: "-999.994", want: "-999.99"},
		{t: money, text: "999.995", code: pgerrcode.NumericValueOutOfRange},
		{t: money, text: "NaN", code: pgerrcode.FeatureNotSupported},
		{t: schema.Of(schema.Decimal), text: "1e4000", code: pgerrcode.NumericValueOutOfRange},
		{t: schema.Of(schema.Decimal), text: "9." + strings.Repeat("9", 50), want: "9." + strings.Repeat("9", 50)},
		{t: schema.Of(schema.Int8), text: "128", code: pgerrcode.NumericValueOutOfRange},
		{t: varchar, text: "éèa  ", want: "éèa"},
		{t: varchar, text: "abcd", code: pgerrcode.StringDataRightTruncationDataException},
		{t: schema.Type{Kind: schema.String, Precision: 3, Alias: pgtype.BPCharOID}, text: "a", want: "a  "},
		{t: schema.Of(schema.String), text: "a\x00", code: pgerrcode.CharacterNotInRepertoire},
		{t: schema.Of(schema.String), text: "a\xff", code: pgerrcode.CharacterNotInRepertoire},
		{t: schema.ListOf(schema.Of(schema.Int32)), text: "{{1},{2}}", code: pgerrcode.FeatureNotSupported},
		{t: schema.Of(schema.JSON), text: strings.Repeat("[", 1e6), code: pgerrcode.InvalidTextRepresentation},
	} {
		value, err := ParseText(c.t, c.text, nil)
		require.Equal(t, c.code, pgerr.Code(err), c.text)
		if err == nil {
			text, err := Format(c.t, value, nil)
			require.NoError(t, err)
			require.Equal(t, c.want, text)
		}
	}
}

func TestRelativeDays(t *testing.T) {
	before := time.Now()
	now, err := ParseText(schema.Of(schema.Timestamp), "now", &Style{Zone: FixedZone(-5 * 3600)})
	require.NoError(t, err)
	require.WithinRange(t, time.UnixMicro(now.(int64)), before.Truncate(time.Microsecond), time.Now())

	tomorrow, err := ParseText(schema.Of(schema.Date), "tomorrow", nil)
	require.NoError(t, err)
	require.Contains(t, []int64{before.Unix()/secondsPerDay + 1, time.Now().Unix()/secondsPerDay + 1}, tomorrow)
}

func TestNestedValuesAreJSONB(t *testing.T) {
	point := schema.Type{Kind: schema.Struct, Fields: []schema.Field{{Name: "name", Type: schema.Of(schema.String)}, {Name: "x", Type: schema.Of(schema.Int8)}}}
	const want = `[{"x": 1, "name": "a"}, null]`
	for _, held := range []schema.Type{schema.ListOf(point), schema.Of(schema.Variant)} {
		value, err := ParseText(held, `[{"name":"a","x":1},null]`, nil)
		require.NoError(t, err)
		text, err := Format(held, value, nil)
		require.NoError(t, err)
		require.Equal(t, want, text)

		data := encodeValue(t, held, value, true, nil)
		require.Equal(t, "\x01"+want, string(data))
		received, err := ParseBinary(held, data)
		require.NoError(t, err)
		require.Equal(t, want, string(encodeValue(t, held, received, false, nil)))
	}
}

func vectorOf(t schema.Type, value any) *schema.Vector {
	v := schema.NewVector(t)
	v.Append(value)
	return v
}

func TestShownAsAnotherKind(t *testing.T) {
	numeric, text := schema.Of(schema.Decimal), schema.Of(schema.String)
	for _, c := range []struct {
		shown schema.Type
		held  *schema.Vector
		want  string
	}{
		{numeric, vectorOf(schema.Of(schema.Binary), "\xC0\x02125\x00\x00\x02"), "12.50"},
		{numeric, vectorOf(schema.Of(schema.Int64), int64(-5)), "-5"},
		{schema.Of(schema.Int64), vectorOf(numeric, decimal.New(7, 0)), "7"},
		{schema.Of(schema.Float64), vectorOf(schema.Of(schema.Int32), int64(3)), "3"},
		{text, vectorOf(text, "a\x00b\x00"), "a\uFFFDb\uFFFD"},
	} {
		got, err := NewEncoder(c.shown, false, nil)(nil, c.held, 0)
		require.NoError(t, err)
		require.Equal(t, c.want, string(got))

		got, err = NewEncoder(c.shown, true, nil)(nil, c.held, 0)
		require.NoError(t, err)
		received, err := ParseBinary(c.shown, got)
		require.NoError(t, err)
		require.Equal(t, c.want, string(encodeValue(t, c.shown, received, false, nil)))
	}
}

func commonColumns() []*schema.Vector {
	return []*schema.Vector{
		vectorOf(schema.Of(schema.Int64), int64(1234567)),
		vectorOf(schema.Of(schema.Float64), 1234.567),
		vectorOf(schema.Type{Kind: schema.Decimal, Precision: 18, Scale: 3}, decimal.New(1234567, -3)),
		vectorOf(schema.Of(schema.String), "connection refused by db-1"),
		vectorOf(schema.Of(schema.Timestamp), int64(1710032523123456)),
		vectorOf(schema.Of(schema.Interval), schema.IntervalValue{Days: 1, Microseconds: hour}),
		vectorOf(schema.ListOf(schema.Of(schema.String)), []any{"a", "b c", nil}),
	}
}

func TestEncodersDoNotAllocate(t *testing.T) {
	zone, err := LoadZone("Europe/Berlin")
	require.NoError(t, err)
	buffer := make([]byte, 0, 256)
	for _, v := range commonColumns() {
		for _, binary := range []bool{false, true} {
			encode := NewEncoder(v.Type, binary, &Style{Zone: zone})
			require.Zero(t, testing.AllocsPerRun(10, func() { _, _ = encode(buffer, v, 0) }), v.Type.String())
		}
	}
}

func BenchmarkEncodeText(b *testing.B) {
	buffer := make([]byte, 0, 256)
	for _, v := range commonColumns() {
		encode := NewEncoder(v.Type, false, nil)
		b.Run(v.Type.String(), func(b *testing.B) {
			for b.Loop() {
				_, _ = encode(buffer, v, 0)
			}
		})
	}
}

func BenchmarkParseTimestamp(b *testing.B) {
	for b.Loop() {
		_, _ = ParseText(schema.Of(schema.Timestamp), "2024-03-10T01:02:03.123456Z", nil)
	}
}

// FuzzParse holds that any input is refused with a true SQLSTATE, or gives a value that survives
// being written and read again.
func FuzzParse(f *testing.F) {
	for i, in := range readInputs(f) {
		if i%7 == 0 {
			f.Add(in.typeName, in.text, false)
		}
	}
	f.Add("numeric", "\x00\x01\x00\x00\x00\x00\x00\x02\x00\x07", true)
	f.Add("_int2", "\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x15\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x02\x00\x07", true)
	f.Fuzz(func(t *testing.T, typeName, text string, binary bool) {
		builtin, known := schema.ByName(typeName)
		if !known {
			builtin = schema.Builtins[len(typeName)%len(schema.Builtins)]
		}
		value, err := ParseText(builtin.Type, text, nil)
		if binary {
			value, err = ParseBinary(builtin.Type, []byte(text))
		}
		if err != nil {
			require.NotEqual(t, pgerrcode.InternalError, pgerr.Code(err), err)
			return
		}
		written, err := Format(builtin.Type, value, nil)
		require.NoError(t, err)
		again, err := ParseText(builtin.Type, written, nil)
		if slices.Contains([]string{pgerrcode.DatetimeFieldOverflow, pgerrcode.IntervalFieldOverflow}, pgerr.Code(err)) {
			return // an offset or a sign may carry a value just past the end of the range
		}
		require.NoError(t, err, written)
		rewritten, err := Format(builtin.Type, again, nil)
		require.NoError(t, err)
		require.Equal(t, written, rewritten)
	})
}

func FuzzLoadZone(f *testing.F) {
	f.Add("CET-1CEST,M3.5.0,M10.5.0/3")
	f.Add("-3.5")
	f.Fuzz(func(t *testing.T, name string) {
		zone, err := LoadZone(name)
		if err != nil {
			require.Equal(t, pgerrcode.InvalidParameterValue, pgerr.Code(err))
			return
		}
		again, err := LoadZone(zone.String())
		require.NoError(t, err)
		require.Equal(t, Instant(0, zone), Instant(0, again))
	})
}
