package duck

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/data/spool"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// repeated returns rows that all hold one text, by way of a dictionary.
func repeated(rows, bytes int) *schema.Batch {
	column := &schema.Vector{Type: text, Len: rows, Data: []byte(strings.Repeat("x", bytes)), Spans: []schema.Span{{End: uint32(bytes)}}, Codes: make([]uint32, rows)}
	return &schema.Batch{Len: rows, Columns: []*schema.Vector{column}}
}

func TestLargeValuesPassThroughLittleMemory(t *testing.T) {
	e := newEngine(t, Config{MemoryLimit: 32 << 20, Threads: 2})
	got, err := query(t, e, func(q *Program) string {
		longer := q.Call(text, func(args []any) (any, error) { return args[0].(string) + "y", nil }, "c0")
		return "SELECT sum(strlen(" + longer + "))::BIGINT FROM " + tableOf(q, repeated(600, 1<<20))
	})
	require.NoError(t, err)
	require.Equal(t, [][]any{{int64(600<<20 + 600)}}, got)
}

func TestALargeChunkIsReadAndWrittenInPortions(t *testing.T) {
	lists := schema.ListOf(text)
	q := NewProgram()
	copied := q.Call(lists, func(args []any) (any, error) { return args[0], nil },
		"CASE WHEN range % 5 > 0 THEN [repeat(range || ',', 50000), NULL, 'short'] END")
	q.SQL = "SELECT range, " + copied + " FROM range(100)"
	rows, err := newEngine(t, Config{}).Run(t.Context(), q)
	require.NoError(t, err)
	defer rows.Close()
	for n := 0; n < 100; {
		batch, err := rows.Next()
		require.NoError(t, err)
		require.Less(t, batch.Size(), portionBytes+1<<10)
		for row := range batch.Len {
			want := []any{int64(n), []any{strings.Repeat(fmt.Sprint(n, ","), 50000), nil, "short"}}
			if n%5 == 0 {
				want[1] = nil
			}
			require.Equal(t, want, batch.Row(row))
			n++
		}
	}
}

func TestAValueThatDoesNotFitFailsOnlyItsQuery(t *testing.T) {
	e := newEngine(t, Config{MemoryLimit: 16 << 20, Threads: 2})
	numbers := &schema.Vector{Type: bigint, Len: 4 << 20, Ints: make([]int64, 4<<20)}
	list := &schema.Vector{Type: schema.ListOf(bigint), Len: 1, Offsets: []int32{0, 4 << 20}, Children: []*schema.Vector{numbers}}
	huge := strings.Repeat("x", 32<<20)
	for name, build := range map[string]func(*Program) string{
		"text": func(q *Program) string { return "FROM " + tableOf(q, repeated(1, len(huge))) },
		"list": func(q *Program) string {
			return "FROM " + tableOf(q, &schema.Batch{Len: 1, Columns: []*schema.Vector{list}})
		},
		"function": func(q *Program) string {
			return "SELECT " + q.Call(text, func([]any) (any, error) { return huge, nil }, "range") + " FROM range(2)"
		},
	} {
		_, err := query(t, e, build)
		require.Equal(t, pgerrcode.OutOfMemory, pgerr.Code(err), name)
		require.NotErrorIs(t, err, ErrSharedMemory, name)
	}
	got, err := query(t, e, func(q *Program) string { return "SELECT strlen(c0) FROM " + tableOf(q, repeated(1, 100)) })
	require.NoError(t, err)
	require.Equal(t, [][]any{{int64(100)}}, got)
}

func TestFunctionResultsAreBoundedThoughDuckDBDoesNotCountThem(t *testing.T) {
	e, large := newEngine(t, Config{}), strings.Repeat("x", 1<<20)
	e.maxCallBytes = 16 << 20
	total := func(rows int) ([][]any, error) {
		return query(t, e, func(q *Program) string {
			made := q.Call(text, func([]any) (any, error) { return large, nil }, "range")
			return fmt.Sprintf("SELECT sum(strlen(%s))::BIGINT FROM range(%d)", made, rows)
		})
	}
	_, err := total(2048)
	require.Equal(t, pgerrcode.OutOfMemory, pgerr.Code(err))
	got, err := total(12)
	require.NoError(t, err)
	require.Equal(t, [][]any{{int64(12 << 20)}}, got)
}

func TestAQueryIsToldThatItSharedTheMemory(t *testing.T) {
	e, other := newEngine(t, Config{MemoryLimit: 16 << 20}), NewProgram()
	other.SQL = "SELECT 1 FROM " + other.Table(nil, func(context.Context) (schema.Rows, error) {
		return schema.RowsOf(&schema.Batch{Len: 1 << 30}), nil
	})
	rows, err := e.Run(t.Context(), other)
	require.NoError(t, err)
	defer rows.Close()
	_, err = query(t, e, func(q *Program) string { return "FROM " + tableOf(q, repeated(1, 32<<20)) })
	require.ErrorIs(t, err, ErrSharedMemory)
}

func TestNothingAllocatesForAVectorUnguarded(t *testing.T) {
	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NotRegexp(t, `capi\.(\w*Assign\w*|ListVector(Reserve|SetSize)|\w*Writable|Slice\w*|Vector(Copy|Reference)\w*)\(`, string(source), file)
	}
}

func TestAQueryThatHasGivenRowsIsSafeFromGreedyOnes(t *testing.T) {
	e := newEngine(t, Config{MemoryLimit: 32 << 20, Threads: 2, Spill: &spool.Folder{Path: t.TempDir()}})
	_, err := query(t, e, func(*Program) string { return "SELECT len(list(range)) FROM range(100000000)" })
	require.ErrorIs(t, err, errOutOfMemory)

	for _, order := range []string{"", " ORDER BY hash(range)"} {
		q := NewProgram()
		q.SQL, q.Streams = "SELECT range FROM range(300000)"+order, order == ""
		rows, err := e.Run(t.Context(), q)
		require.NoError(t, err)
		// It either has no more to compute, or does so where nothing sorts, joins or groups.
		require.Equal(t, q.Streams, rows.(*Rows).hasResult)
		require.Equal(t, q.Streams, rows.(*Rows).database == &e.streaming)
		var sum int64
		for batch, err := rows.Next(); batch != nil; batch, err = rows.Next() {
			require.NoError(t, err)
			for _, n := range batch.Columns[0].Ints {
				sum += n + 1
			}
		}
		rows.Close()
		require.EqualValues(t, 300000*300001/2, sum)
	}
}
