package duck

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/data/spool"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

var (
	text   = schema.Of(schema.String)
	bigint = schema.Of(schema.Int64)
)

func newEngine(t testing.TB, config Config) *Engine {
	e, err := Open(config)
	require.NoError(t, err)
	t.Cleanup(e.Close)
	return e
}

func collect(ctx context.Context, e *Engine, q *Program) (all [][]any, err error) {
	rows, err := e.Run(ctx, q)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		batch, err := rows.Next()
		if batch == nil || err != nil {
			return all, err
		}
		for row := range batch.Len {
			all = append(all, batch.Row(row))
		}
		batch.Release()
	}
}

func query(t testing.TB, e *Engine, build func(*Program) string) ([][]any, error) {
	q := NewProgram()
	q.SQL = build(q)
	return collect(t.Context(), e, q)
}

func tableOf(q *Program, batch *schema.Batch) string {
	var types []schema.Type
	for _, column := range batch.Columns {
		types = append(types, column.Type)
	}
	return q.Table(types, func(context.Context) (schema.Rows, error) { return schema.RowsOf(batch), nil })
}

func TestValuesPassUnchanged(t *testing.T) {
	e := newEngine(t, Config{})
	numeric := func(p int) schema.Type { return schema.Type{Kind: schema.Decimal, Precision: p, Scale: 2} }
	for _, c := range []struct {
		schema.Type
		values []any
	}{
		{schema.Of(schema.Bool), []any{true, false}},
		{schema.Of(schema.Int16), []any{int64(math.MinInt16)}},
		{schema.Of(schema.Int32), []any{int64(math.MinInt32)}},
		{bigint, []any{int64(math.MinInt64), int64(math.MaxInt64)}},
		{schema.Of(schema.Float32), []any{float64(float32(0.1))}},
		{schema.Of(schema.Float64), []any{0.1, math.Inf(1), math.Inf(-1)}},
		{numeric(4), []any{decimal.New(-1234, -2)}},
		{numeric(9), []any{decimal.New(-123456789, -2)}},
		{numeric(18), []any{decimal.New(-123456789012345, -2)}},
		{numeric(38), []any{decimal.RequireFromString("-123456789012345678901234567890.12")}},
		{text, []any{"", "twelve bytes", `it's \ longer than that`, "a\x00b", "é\u00a0x'; --"}},
		{schema.Of(schema.Binary), []any{"\xff\x00", strings.Repeat("\xfe", 40)}},
		{schema.Of(schema.UUID), []any{"\xf0123456789abcdef", "0123456789abcdef"}},
		{schema.Of(schema.Date), []any{int64(-800000), int64(schema.InfiniteDate), int64(-schema.InfiniteDate)}},
		{schema.Of(schema.Time), []any{int64(3723000004), int64(86400e6)}},
		{schema.Of(schema.Timestamp), []any{int64(-1), int64(1767225600123456), int64(schema.InfiniteTimestamp)}},
		{schema.Of(schema.TimestampNTZ), []any{int64(1), int64(-schema.InfiniteTimestamp)}},
		{schema.Of(schema.Interval), []any{schema.IntervalValue{Months: -14, Days: 3, Microseconds: -5}}},
		{schema.ListOf(text), []any{[]any{}, []any{"a", nil, "a rather long element"}}},
	} {
		t.Run(TypeSQL(c.Type), func(t *testing.T) {
			var want [][]any
			values, batch := append([]any{nil}, c.values...), schema.NewBatch([]schema.Type{c.Type})
			for i := range 5000 {
				value := values[i%len(values)]
				batch.Append([]any{value})
				want = append(want, []any{value, value})
			}
			got, err := query(t, e, func(q *Program) string {
				same := q.Call(c.Type, func(args []any) (any, error) { return args[0], nil }, "c0")
				return "SELECT c0, " + same + " FROM " + tableOf(q, batch)
			})
			require.NoError(t, err)
			require.Equal(t, want, got)

			for _, value := range values {
				got, err := query(t, e, func(*Program) string { return "SELECT " + Literal(c.Type, value) })
				require.NoError(t, err)
				require.Equal(t, [][]any{{value}}, got)
			}
		})
	}
}

func TestDictionariesAndScatteredText(t *testing.T) {
	e := newEngine(t, Config{})
	data := []byte("the first long value" + strings.Repeat(".", 500) + "shortthe second long value")
	spans := []schema.Span{{Start: 525, End: 546}, {Start: 0, End: 20}, {Start: 520, End: 525}}
	for _, codes := range [][]uint32{nil, {2, 0}, {1, 1, 0, 2}} {
		column := &schema.Vector{Type: text, Len: max(len(codes), 2), Data: data, Spans: spans, Codes: codes}
		batch := &schema.Batch{Len: column.Len, Columns: []*schema.Vector{column}}
		got, err := query(t, e, func(q *Program) string { return "FROM " + tableOf(q, batch) })
		require.NoError(t, err)
		require.Len(t, got, batch.Len)
		for row := range got {
			require.Equal(t, batch.Row(row), got[row])
		}
	}
}

func TestNestedColumnsArriveAsJSON(t *testing.T) {
	record := schema.Type{Kind: schema.Struct, Fields: []schema.Field{{Name: "n", Type: bigint}}}
	batch := schema.NewBatch([]schema.Type{record}, []any{[]any{int64(1)}}, []any{nil})
	got, err := query(t, newEngine(t, Config{}), func(q *Program) string { return "FROM " + tableOf(q, batch) })
	require.NoError(t, err)
	require.Equal(t, [][]any{{`{"n": 1}`}, {nil}}, got)
}

func TestErrors(t *testing.T) {
	e := newEngine(t, Config{MemoryLimit: 32 << 20})
	own := pgerr.New(pgerrcode.DataCorrupted, "ours")
	for sql, code := range map[string]string{
		"SELECT 2147483647::INT + 1::INT":           pgerrcode.NumericValueOutOfRange,
		"SELECT 'x'::INT":                           pgerrcode.InvalidTextRepresentation,
		"SELECT (FROM range(2))":                    pgerrcode.CardinalityViolation,
		"SELECT pgsearch_raise('22012', 'by zero')": pgerrcode.DivisionByZero,
		"SELECT count(*) FROM (SELECT list(range) FROM range(100000000) GROUP BY range % 2 HAVING len(list(range)) > 0)": pgerrcode.OutOfMemory,
		"SELECT secret_alias":               pgerrcode.FeatureNotSupported,
		"FROM read_text('engine.go')":       pgerrcode.InternalError,
		"SET enable_external_access = true": pgerrcode.InvalidParameterValue,
	} {
		_, err := query(t, e, func(*Program) string { return sql })
		require.Equal(t, code, pgerr.Code(err), "%s: %v", sql, err)
		require.NotContains(t, err.Error(), "secret_alias")
	}

	_, err := query(t, e, func(q *Program) string {
		return "FROM " + q.Table(nil, func(context.Context) (schema.Rows, error) { return nil, own })
	})
	require.Same(t, own, err)
	_, err = query(t, e, func(q *Program) string {
		return "SELECT " + q.Call(bigint, func([]any) (any, error) { return nil, own }, "range") + " FROM range(9)"
	})
	require.Same(t, own, err)
	_, err = query(t, e, func(q *Program) string {
		return "SELECT " + q.Call(bigint, func([]any) (any, error) { panic("a bug") })
	})
	require.Equal(t, pgerrcode.InternalError, pgerr.Code(err))

	got, err := query(t, e, func(*Program) string { return "SELECT 1" })
	require.NoError(t, err)
	require.Equal(t, [][]any{{int64(1)}}, got)
}

// endless is a source that never runs out.
type endless struct {
	batch  *schema.Batch
	closed atomic.Bool
}

func (s *endless) Next() (*schema.Batch, error) { return s.batch, nil }
func (s *endless) Close()                       { s.closed.Store(true) }

func (s *endless) in(q *Program) string {
	s.batch = &schema.Batch{Len: 1000}
	return q.Table(nil, func(context.Context) (schema.Rows, error) { return s, nil })
}

func TestResultsStreamAndCloseTheirSources(t *testing.T) {
	q, source := NewProgram(), new(endless)
	q.SQL = "SELECT 1 FROM " + source.in(q)
	rows, err := newEngine(t, Config{}).Run(t.Context(), q)
	require.NoError(t, err)
	batch, err := rows.Next()
	require.NoError(t, err)
	require.Positive(t, batch.Len)
	rows.Close()
	require.True(t, source.closed.Load())
}

func TestCancel(t *testing.T) {
	q, source, reason := NewProgram(), new(endless), errors.New("enough")
	q.SQL = "SELECT count(*) FROM " + source.in(q)
	ctx, cancel := context.WithTimeoutCause(t.Context(), 20*time.Millisecond, reason)
	defer cancel()
	_, err := collect(ctx, newEngine(t, Config{}), q)
	require.ErrorIs(t, err, reason)
}

func TestALargeSortSpills(t *testing.T) {
	e := newEngine(t, Config{MemoryLimit: 64 << 20, Threads: 2, Spill: &spool.Folder{Path: t.TempDir()}})
	got, err := query(t, e, func(*Program) string {
		return "SELECT max(n) FROM (SELECT row_number() OVER (ORDER BY hash(range)) n FROM range(5000000))"
	})
	require.NoError(t, err)
	require.Equal(t, [][]any{{int64(5000000)}}, got)
}

func BenchmarkSmallQuery(b *testing.B) {
	e := newEngine(b, Config{})
	batch := schema.NewBatch([]schema.Type{text}, []any{"b"}, []any{"a"})
	for b.Loop() {
		_, err := query(b, e, func(q *Program) string { return "SELECT c0 FROM " + tableOf(q, batch) + " ORDER BY 1" })
		require.NoError(b, err)
	}
}
