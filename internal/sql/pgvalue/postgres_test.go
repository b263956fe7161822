package pgvalue

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/test/env"
)

type input struct{ typeName, text string }

func readInputs(t testing.TB) (inputs []input) {
	data, err := os.ReadFile("testdata/inputs.txt")
	require.NoError(t, err)
	var typeNames []string
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSuffix(line, "\n")
		if line[0] == '[' && !strings.Contains(line, "|") {
			typeNames = strings.Fields(strings.Trim(line, "[]"))
			continue
		}
		for _, typeName := range typeNames {
			for text := range strings.SplitSeq(line, "|") {
				inputs = append(inputs, input{typeName, text})
			}
		}
	}
	return inputs
}

func randomInputs() (inputs []input) {
	r := rand.New(rand.NewPCG(1, 2))
	add := func(typeName, format string, args ...any) {
		inputs = append(inputs, input{typeName, fmt.Sprintf(format, args...)})
	}
	for range 300 {
		add("float8", "%g", math.Float64frombits(r.Uint64()>>2))
		add("float8", "%de%d", r.IntN(2000)-1000, r.IntN(60)-25)
		add("float4", "%de%d", r.IntN(200000)-100000, r.IntN(30)-15)
		add("numeric", "%d%de-%d", r.Int64()>>r.IntN(64)-50, r.Int64()>>r.IntN(64), r.IntN(38))
		add("interval", "%d mons %.2f days %.7f s", r.IntN(50)-25, r.NormFloat64()*3, r.NormFloat64()*1e5)
		add("interval", "%d mons %d days %d min %.1f s", r.IntN(3)*13-13, r.IntN(3)-1, r.IntN(3)*61-61, float64(r.IntN(5)-2)/2)
		add("date", "%02d/%d/%02d", r.IntN(33), r.IntN(15), r.IntN(40))
		add("timestamptz", "%s", time.UnixMicro(r.Int64N(1<<53)-1<<52).UTC().Format("2006-01-02 15:04:05.999999"))
	}
	return inputs
}

// oracle is a connection to a real PostgreSQL.
type oracle struct {
	*testing.T
	conn *pgconn.PgConn
}

// echo returns what PostgreSQL makes of a parameter, in the given format, or else its SQLSTATE.
func (o oracle) echo(sql string, oid uint32, text string, format int16) ([]byte, string) {
	result := o.conn.ExecParams(o.Context(), sql, [][]byte{[]byte(text)}, []uint32{oid}, nil, []int16{format}).Read()
	if failure, ok := errors.AsType[*pgconn.PgError](result.Err); ok {
		return nil, failure.Code
	}
	require.NoError(o, result.Err)
	return result.Rows[0][0], ""
}

func (o oracle) set(setting, value string) (shown, code string) {
	text, code := o.echo("SELECT set_config('"+setting+"', $1, false)", 0, value, 0)
	return string(text), code
}

func encodeValue(t require.TestingT, shown schema.Type, value any, binary bool, style *Style) []byte {
	held := holding(shown, value)
	v := schema.NewVector(held.Type)
	v.Append(nil)
	v.AppendRow(held, 0)
	data, err := NewEncoder(shown, binary, style)([]byte("kept"), v, 1)
	require.NoError(t, err)
	require.Equal(t, "kept", string(data[:4]))
	return data[4:]
}

func (o oracle) compare(in input, style *Style) {
	builtin, _ := schema.ByName(in.typeName)
	wantText, wantCode := o.echo("SELECT $1", builtin.OID, in.text, 0)
	value, err := ParseText(builtin.Type, in.text, style)
	if !assert.Equal(o, wantCode, pgerr.Code(err), "%q gives %s", in, wantText) || err != nil {
		return
	}
	text, err := Format(builtin.Type, value, style)
	require.NoError(o, err)
	if !assert.Equal(o, string(wantText), text, "%q", in) {
		return
	}
	wantBinary, _ := o.echo("SELECT $1", builtin.OID, in.text, 1)
	assert.Equal(o, wantBinary, encodeValue(o, builtin.Type, value, true, style), "%q", in)
	received, err := ParseBinary(builtin.Type, wantBinary)
	require.NoError(o, err, "%q", in)
	assert.Equal(o, string(wantText), string(encodeValue(o, builtin.Type, received, false, style)), "%q", in)
}

func TestAgainstPostgres(t *testing.T) {
	conn, err := pgconn.Connect(t.Context(), env.Postgres(t))
	require.NoError(t, err)
	defer conn.Close(t.Context())

	t.Run("values", func(t *testing.T) {
		o := oracle{t, conn}
		zone, err := LoadZone("America/New_York")
		require.NoError(t, err)
		o.set("TimeZone", zone.String())
		for _, in := range append(readInputs(t), randomInputs()...) {
			o.compare(in, &Style{Zone: zone})
		}
	})
	t.Run("notations", func(t *testing.T) {
		o := oracle{t, conn}
		inputs := slices.DeleteFunc(append(readInputs(t), randomInputs()...), func(in input) bool {
			return !regexp.MustCompile(`date|time|interval|float|bytea`).MatchString(in.typeName)
		})
		for _, c := range []struct {
			zone, dates, intervals, digits, bytea string
			Notation
		}{
			{"GMT-05:30", "SQL, DMY", "sql_standard", "0", "escape", Notation{SQLDates, DMY, StandardIntervals, true, true, 0}},
			{"America/Sao_Paulo", "Postgres, YMD", "iso_8601", "-3", "hex", Notation{PostgresDates, YMD, ISOIntervals, false, true, 3}},
			{"-3.5", "German, MDY", "postgres_verbose", "-15", "hex", Notation{GermanDates, MDY, VerboseIntervals, false, true, 15}},
			{"UTC", "Postgres, DMY", "postgres", "3", "hex", Notation{DateFormat: PostgresDates, DateOrder: DMY}},
		} {
			zone, err := LoadZone(c.zone)
			require.NoError(t, err)
			for setting, value := range map[string]string{
				"TimeZone": c.zone, "DateStyle": c.dates, "IntervalStyle": c.intervals, "extra_float_digits": c.digits, "bytea_output": c.bytea,
			} {
				o.set(setting, value)
			}
			for _, in := range inputs {
				o.compare(in, &Style{zone, c.Notation})
			}
		}
		o.set("DateStyle", "ISO, MDY")
	})
	t.Run("the TimeZone setting", func(t *testing.T) {
		o := oracle{t, conn}
		for _, name := range []string{
			"UTC", "utc", "asia/kolkata", "AMERICA/PORT-AU-PRINCE", "Australia/Lord_Howe", "etc/gmt+5", "+02", "-7", "5.5", "0", "+02:00",
			"GMT+01:00", "gmt-03:30", "UTC+2", "<+03>-03", "ABC5DEF", "CET-1CEST,M3.5.0,M10.5.0/3", "Mars/Olympus", "../zone", "Local", "200",
			"GMT-05:30:15", "interval '-08:15'", "INTERVAL '1 day'",
		} {
			wantName, wantCode := o.set("TimeZone", name)
			zone, err := LoadZone(name)
			require.Equal(t, wantCode, pgerr.Code(err), name)
			if err == nil {
				require.Equal(t, wantName, zone.String())
				o.compare(input{"timestamptz", "2024-01-15 12:00"}, &Style{Zone: zone})
				o.compare(input{"timestamptz", "2024-07-15 12:00Z"}, &Style{Zone: zone})
			}
		}
	})
	t.Run("AT TIME ZONE", func(t *testing.T) {
		o := oracle{t, conn}
		for _, name := range append(slices.Collect(maps.Keys(abbreviations)), "+02", "-03:30", "UTC+2", "europe/paris") {
			want, _ := o.echo("SELECT extract(epoch FROM timestamp '2024-07-01' AT TIME ZONE $1::text)::int8", 0, name, 0)
			zone, err := ConversionZone(name)
			require.NoError(t, err)
			assert.Equal(t, string(want), fmt.Sprint(Instant(daysOf(2024, 7, 1)*day, zone)/second), name)
		}
	})
}
