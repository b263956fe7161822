package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server/servertest"
	"github.com/pgsearch/pgsearch/internal/test/env"
)

// twins are pgsearch and PostgreSQL with the same table, logs.
type twins struct{ ours, theirs *servertest.Conn }

func startTwins(t *testing.T) twins {
	t.Helper()
	pair := twins{theirs: servertest.Connect(t, env.Postgres(t)), ours: servertest.Start(t).Connect()}
	const create = `CREATE TABLE logs (id int8, event_time timestamptz, day date, level text, service text, message text,
		detail text, status int4, latency float8, cost numeric(10, 2), ok boolean, tags text[], attrs %s, extra %s)`
	pair.ours.Run(fmt.Sprintf(create, "STRUCT<region: STRING, retries: INT>", "VARIANT"))
	pair.theirs.Run(fmt.Sprintf(create, "jsonb", "jsonb"))
	insert, err := os.ReadFile(filepath.Join("testdata", "dialect_rows.sql"))
	require.NoError(t, err)
	for first := 1; first < 300; first += 100 {
		sql := strings.ReplaceAll(string(insert), ":first", strconv.Itoa(first))
		pair.ours.Run(sql)
		pair.theirs.Run(sql)
	}
	pair.ours.Run("CREATE SEARCH INDEX log_idx ON logs (message, detail, tags, attrs, extra)")
	return pair
}

// answerOf returns a statement's column names and types and then its rows, or else its SQLSTATE.
func answerOf(t *testing.T, c *servertest.Conn, sql string, format int16) (lines []string, failure error) {
	t.Helper()
	reader := c.PgConn().ExecParams(t.Context(), sql, nil, nil, nil, []int16{format})
	header := headerOf(reader.FieldDescriptions()) // a Result has none if there are no rows
	result := reader.Read()
	if refusal, ok := errors.AsType[*pgconn.PgError](result.Err); ok {
		return []string{"error " + refusal.Code}, refusal
	}
	require.NoError(t, result.Err, sql)
	for _, row := range result.Rows {
		cells := make([]string, len(row))
		for i, raw := range row {
			cells[i] = cellOf(t, c.TypeMap(), result.FieldDescriptions[i], raw)
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	if !isSorted(sql) {
		slices.Sort(lines)
	}
	return append([]string{header}, lines...), nil
}

func headerOf(fields []pgconn.FieldDescription) (header string) {
	for _, field := range fields {
		header += fmt.Sprintf("%s:%d ", field.Name, field.DataTypeOID)
	}
	return header
}

// isSorted reports whether a statement has an ORDER BY outside all parentheses.
func isSorted(sql string) bool {
	at := strings.LastIndex(sql, "ORDER BY")
	return at >= 0 && strings.Count(sql[:at], "(") == strings.Count(sql[:at], ")")
}

// cellOf spells a value byte for byte, but a double's fraction to 12 digits, as that depends on the order of a sum.
func cellOf(t *testing.T, types *pgtype.Map, field pgconn.FieldDescription, raw []byte) string {
	t.Helper()
	switch oid := field.DataTypeOID; {
	case raw == nil:
		return "NULL"
	case oid == pgtype.Float8OID:
		var number float64
		require.NoError(t, types.Scan(oid, field.Format, raw, &number))
		if number == float64(int64(number)) {
			return strconv.FormatInt(int64(number), 10)
		}
		return strconv.FormatFloat(number, 'g', 12, 64)
	}
	return strconv.Quote(string(raw))
}

// agree checks that pgsearch answers ours as PostgreSQL does theirs.
func (pair twins) agree(t *testing.T, ours, theirs string, format int16) bool {
	t.Helper()
	want, theirFailure := answerOf(t, pair.theirs, theirs, format)
	got, ourFailure := answerOf(t, pair.ours, ours, format)
	if slices.Equal(want, got) {
		return true
	}
	at := 0
	for at < min(len(want), len(got)) && want[at] == got[at] {
		at++
	}
	return assert.Fail(t, "the answers differ", "%s\n(format %d, line %d)\nPostgreSQL: %s %v\npgsearch:   %s %v",
		ours, format, at, want[at:min(at+1, len(want))], theirFailure, got[at:min(at+1, len(got))], ourFailure)
}

// Each file holds one statement a line. PostgreSQL's answer is the right one. A statement that is
// meant to give no values ends in "-- no rows" or "-- error SQLSTATE", so that a typo cannot pass.
func TestStatementsMeanWhatTheyDoInPostgreSQL(t *testing.T) {
	pair := startTwins(t)
	files, err := filepath.Glob(filepath.Join("testdata", "dialect", "*.sql"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			for sql := range strings.Lines("SET TimeZone = 'UTC'\n" + string(text)) {
				sql = strings.TrimSpace(sql)
				if sql == "" || strings.HasPrefix(sql, "--") {
					continue
				}
				_, declared, _ := strings.Cut(sql, " -- ")
				assert.Equal(t, declared, pair.lackOfValues(t, sql), sql)
				if pair.agree(t, sql, sql, pgtype.TextFormatCode) {
					pair.agree(t, sql, sql, pgtype.BinaryFormatCode)
				}
			}
		})
	}
}

// lackOfValues says why PostgreSQL gives a query no values, or returns "" if it gives some.
func (pair twins) lackOfValues(t *testing.T, sql string) string {
	switch answer, failure := answerOf(t, pair.theirs, sql, pgtype.TextFormatCode); {
	case failure != nil:
		return answer[0]
	case len(answer) == 1 && answer[0] != "":
		return "no rows"
	}
	return ""
}

func TestParametersGetPostgreSQLsTypes(t *testing.T) {
	pair := startTwins(t)
	for _, sql := range []string{
		"SELECT $1",
		"SELECT id FROM logs WHERE event_time > $1 AND message LIKE $2 AND status = $3 LIMIT $4 OFFSET $5",
		"SELECT $1 + 1, $2 || 'a', $3::int8, cost * $4, latency / $5, event_time - $6::interval FROM logs",
		"SELECT id FROM logs WHERE level = ANY ($1) AND id <> ALL ($2) AND status IN ($3, $4) AND day BETWEEN $5 AND $6",
		"SELECT coalesce($1, status), CASE WHEN $2 THEN $3 ELSE cost END, lower($4), round(cost, $5), attrs ->> $6 FROM logs",
		"SELECT date_trunc($1, event_time), count(*) FROM logs WHERE $2::text IS NULL OR service = $2 GROUP BY 1",
		"SELECT $1::varchar(3), $2::numeric(5, 2), generate_series(1, $3), (SELECT $4::uuid)",
		"SELECT id FROM logs UNION ALL SELECT $1",
	} {
		want, err := pair.theirs.PgConn().Prepare(t.Context(), "", sql, nil)
		require.NoError(t, err, sql)
		got, err := pair.ours.PgConn().Prepare(t.Context(), "", sql, nil)
		require.NoError(t, err, sql)
		require.Equal(t, want.ParamOIDs, got.ParamOIDs, sql)
		require.Equal(t, headerOf(want.Fields), headerOf(got.Fields), sql)
	}
}
