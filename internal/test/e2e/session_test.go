package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/server"
	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

// endlessQuery runs until it is cancelled.
const endlessQuery = "SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 100000) b, generate_series(1, 1000) c WHERE a + b + c = 0"

func TestTheManualsScriptRunsInPsql(t *testing.T) {
	script := filepath.Join(t.TempDir(), "script.sql")
	require.NoError(t, os.WriteFile(script, []byte(`
		CREATE TABLE logs (event_time TIMESTAMP, message STRING, error_detail STRING)
		  TBLPROPERTIES ('delta.enableRowTracking' = 'true');
		INSERT INTO logs VALUES (now(), 'Connection refused by db-1', NULL), (now(), 'upstream gateway timeout', 'x');
		CREATE SEARCH INDEX log_idx ON logs (message, error_detail) OPTIONS (tokenizer = 'ngram', ngram_size = 4);
		SELECT event_time, message FROM logs WHERE isearch(message, 'connection refused');
		SELECT event_time, message FROM logs WHERE search(message, 'timeout gateway upstream', mode => 'word');
		REFRESH INDEX log_idx;
		REFRESH INDEX log_idx FULL;
		DESCRIBE INDEX log_idx;
		DROP INDEX log_idx;`), 0o600))
	require.Regexp(t, `^CREATE TABLE\nINSERT 0 2\nCREATE INDEX\n.*\|Connection refused by db-1\n.*\|upstream gateway timeout\n`+
		`REFRESH INDEX\nREFRESH INDEX\n(?s:.*)coverage\|100% (?s:.*)DROP INDEX\n$`, servertest.Start(t).Psql("-At", "-f", script))
}

func TestMistakesSayWhatToDo(t *testing.T) {
	s := servertest.Start(t)
	c := s.Connect()
	c.Run("CREATE TABLE logs (n INT, message STRING)", "CREATE SEARCH INDEX taken ON logs (message)")
	for _, mistake := range []struct{ sql, code, advice string }{
		{"CREATE SEARCH INDEX i ON logs (message) OPTIONS (tokenizer = 'x')", pgerrcode.InvalidParameterValue, "split"},
		{"CREATE SEARCH INDEX i ON logs (message) OPTIONS (ngram_size = 11)", pgerrcode.InvalidParameterValue, "10"},
		{"CREATE SEARCH INDEX i ON logs (message) OPTIONS (size = 4)", pgerrcode.InvalidParameterValue, "ngram_size"},
		{"CREATE SEARCH INDEX i ON log (message)", pgerrcode.UndefinedTable, "lists them"},
		{"CREATE SEARCH INDEX i ON logs (text)", pgerrcode.UndefinedColumn, "n, message"},
		{"CREATE SEARCH INDEX i ON logs (n)", pgerrcode.DatatypeMismatch, "(?i)string"},
		{"CREATE SEARCH INDEX taken ON logs (message)", pgerrcode.DuplicateTable, "already exists"},
		{"CREATE TABLE taken (n INT)", pgerrcode.DuplicateTable, "already exists"},
		{"CREATE INDEX i ON logs (message)", pgerrcode.FeatureNotSupported, "CREATE SEARCH INDEX"},
		{"REFRESH INDEX i", pgerrcode.UndefinedObject, "SHOW INDEXES"},
		{"SET pgsearch.use_index = maybe", pgerrcode.InvalidParameterValue, "on or off"},
	} {
		failure := c.Fails(mistake.code, mistake.sql)
		require.Regexp(t, mistake.advice, failure.Message+" "+failure.Hint, mistake.sql)
	}
	_, err := server.Start(t.Context(), s.Config)
	require.Contains(t, pgerr.From(err).Hint, "--state")
}

func TestSeeingWhatAQueryDid(t *testing.T) {
	s := servertest.Start(t)
	c := s.Connect()
	c.Run("CREATE TABLE logs (message STRING)", "INSERT INTO logs VALUES ('disk is full')", "INSERT INTO logs VALUES ('all is well')",
		"CREATE SEARCH INDEX i ON logs (message) OPTIONS (refresh = 'manual')")
	s.Restart()
	c = s.Connect()
	const needle = "SELECT message FROM logs WHERE message LIKE '%disk is%'"
	const lastScan = "SELECT table_name, files_total, files_read, rows_matched, indexes_used FROM pgsearch.last_scan"
	require.Empty(t, c.Lines(lastScan))
	require.Equal(t, "disk is full", c.Line(needle))
	require.Equal(t, "logs|2|1|1|i", c.Line(lastScan))
	require.Equal(t, "logs|2|1|1|i", c.Line(lastScan), "reading the view is no scan")
	require.Len(t, c.Lines("SELECT * FROM pgsearch.matching_files('logs', 'DISK is')"), 1)

	c.Run("SET pgsearch.use_index = off")
	require.Equal(t, "disk is full", c.Line(needle))
	require.Equal(t, "logs|2|2|1|NULL", c.Line(lastScan))
	require.Contains(t, fmt.Sprint(c.Lines("EXPLAIN "+needle)), "pgsearch.use_index is off")

	c.Run("RESET ALL", "INSERT INTO logs VALUES ('disk is back')")
	require.Len(t, c.Lines(needle), 2)
	require.Equal(t, "i|logs|message|ngram|3|2",
		c.Line("SELECT name, table_name, columns, tokenizer, files_total, files_indexed FROM pgsearch.indexes"))
	require.Contains(t, c.Line("SHOW INDEXES ON logs"), "behind: queries scan 1 file")
	require.Contains(t, c.Lines("EXPLAIN ANALYZE "+needle), "Rows: 2")
}

func TestSettingsFollowTransactions(t *testing.T) {
	c := servertest.Connect(t, servertest.Start(t).URL()+"?options=-c%20statement_timeout%3D90000")
	zone := func() string {
		require.Equal(t, c.PgConn().ParameterStatus("TimeZone"), c.Line("SELECT current_setting('timezone')"))
		return c.Line("SHOW TimeZone")
	}
	c.Run("SET TIME ZONE 'asia/tokyo'")
	require.Equal(t, "1970-01-01 09:00:00+09", c.Line("SELECT to_timestamp(0)"))
	c.Run("BEGIN; SET TimeZone = 'UTC'; SAVEPOINT a; SET TimeZone = 'Europe/Paris'; ROLLBACK TO a")
	require.Equal(t, "UTC", zone())
	c.Run("ROLLBACK")
	require.Equal(t, "Asia/Tokyo", zone())
	c.Run("BEGIN; SET TimeZone = 'Europe/Paris'; SET LOCAL TimeZone = 'UTC'; COMMIT")
	require.Equal(t, "Europe/Paris", zone())
	c.Fails(pgerrcode.DivisionByZero, "SET TimeZone = 'UTC'; SELECT 1/0")
	require.Equal(t, "Europe/Paris", zone())
	c.Run("SET statement_timeout = '120s'")
	require.Equal(t, "2min", c.Line("SHOW statement_timeout"))
	c.Run("DISCARD ALL")
	require.Equal(t, "UTC", zone())
	require.Equal(t, "90s", c.Line("SHOW statement_timeout"))
	c.Fails(pgerrcode.UndefinedObject, "SET memory_limit = '1TB'")
	c.Fails(pgerrcode.CantChangeRuntimeParam, "SET server_version = '9'")
}

func TestTransactionStates(t *testing.T) {
	s := servertest.Start(t)
	c, other := s.Connect(), s.Connect()
	c.Run("CREATE TABLE a (n INT); CREATE TABLE b (n INT)", "BEGIN; SAVEPOINT s")
	c.Fails(pgerrcode.ActiveSQLTransaction, "CREATE SCHEMA s")
	require.EqualValues(t, 'E', c.PgConn().TxStatus())
	c.Fails(pgerrcode.InFailedSQLTransaction, "SELECT 1")
	c.Run("ROLLBACK TO s", "INSERT INTO a VALUES (1)")
	require.EqualValues(t, 'T', c.PgConn().TxStatus())
	c.Fails(pgerrcode.FeatureNotSupported, "INSERT INTO b VALUES (1)")
	require.Equal(t, "ROLLBACK", c.Run("COMMIT"))
	require.Empty(t, c.Lines("SELECT * FROM a"))

	c.Run("BEGIN READ ONLY")
	c.Fails(pgerrcode.ReadOnlySQLTransaction, "INSERT INTO a VALUES (1)")
	c.Run("ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM a")
	other.Run("INSERT INTO a VALUES (2)")
	require.Empty(t, c.Lines("SELECT * FROM a"))
	c.Fails(pgerrcode.SerializationFailure, "DELETE FROM a")
	c.Run("ROLLBACK")
	require.Equal(t, "2", c.Line("SELECT * FROM a"))
}

func TestCursorsAndPreparedStatements(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Run("CREATE TABLE t AS SELECT generate_series(1, 5000) AS n")
	c.Fails(pgerrcode.NoActiveSQLTransaction, "DECLARE c CURSOR FOR SELECT 1")
	c.Run("BEGIN; DECLARE held CURSOR WITH HOLD FOR SELECT n FROM t ORDER BY n; DECLARE plain CURSOR FOR SELECT n FROM t")
	require.Equal(t, []string{"1", "2"}, c.Lines("FETCH 2 FROM held"))
	require.Equal(t, "FETCH 10", c.Run("FETCH 10 FROM plain"))
	c.Run("COMMIT", "DELETE FROM t")
	c.Fails(pgerrcode.InvalidCursorName, "FETCH plain")
	require.Equal(t, "MOVE 4996", c.Run("MOVE 4996 IN held"))
	require.Equal(t, []string{"4999", "5000"}, c.Lines("FETCH ALL FROM held"))
	require.Equal(t, "FETCH 0", c.Run("FETCH held"))

	c.Run("CLOSE ALL; PREPARE p AS SELECT $1::int + 1, $2::text")
	require.Equal(t, "3|it's", c.Line("EXECUTE p(1 + 1, 'it''s')"))
	c.Fails(pgerrcode.SyntaxError, "EXECUTE p(1)")
	c.Run("DEALLOCATE p")
	c.Fails(pgerrcode.InvalidSQLStatementName, "EXECUTE p(1, 'a')")

	for i := range 64 {
		c.Run(fmt.Sprintf("DECLARE c%d CURSOR WITH HOLD FOR SELECT 1", i))
	}
	c.Fails(pgerrcode.ConfigurationLimitExceeded, "DECLARE more CURSOR WITH HOLD FOR SELECT 1")
}

func TestAPreparedStatementNeverChangesItsTypes(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Run("CREATE TABLE t (n INT)")
	_, err := c.Prepare(t.Context(), "p", "SELECT * FROM t")
	require.NoError(t, err)
	c.Run("DROP TABLE t; CREATE TABLE t (n STRING)")
	_, err = c.Exec(t.Context(), "p")
	require.ErrorContains(t, err, "cached plan must not change result type")
}

func TestStoppingStatements(t *testing.T) {
	s := servertest.Start(t)
	c, admin := s.Connect(), s.Connect()
	c.Run("SET statement_timeout = 50")
	require.Contains(t, c.Fails(pgerrcode.QueryCanceled, endlessQuery).Message, "statement timeout")
	c.Run("RESET statement_timeout")

	for function, code := range map[string]string{"pg_cancel_backend": pgerrcode.QueryCanceled, "pg_terminate_backend": pgerrcode.AdminShutdown} {
		victim, failed := s.Connect(), make(chan error)
		pid := victim.PgConn().PID()
		go func() {
			_, err := victim.Exec(t.Context(), endlessQuery, pgx.QueryExecModeSimpleProtocol)
			failed <- err
		}()
		for len(admin.Lines(fmt.Sprintf("SELECT %s(pid) FROM pg_stat_activity WHERE pid = %d AND state = 'active'", function, pid))) == 0 {
			time.Sleep(5 * time.Millisecond)
		}
		require.ErrorContains(t, <-failed, code)
	}

	c.Run("SET idle_in_transaction_session_timeout = 1", "BEGIN")
	require.ErrorContains(t, c.PgConn().WaitForNotification(t.Context()), pgerrcode.IdleInTransactionSessionTimeout)
}

func TestAStatementStartsWithItsTransaction(t *testing.T) {
	c := servertest.Start(t, func(config *server.Config) { config.MaxConnections = 7 }).Connect()
	results, err := c.PgConn().Exec(t.Context(), `SELECT concat_ws(' ', now() - query_start, now() - statement_timestamp(),
		current_setting('max_connections')) FROM pg_stat_activity WHERE pid = pg_backend_pid()`).ReadAll()
	require.NoError(t, err)
	require.Equal(t, "00:00:00 00:00:00 7", string(results[0].Rows[0][0]))
}

func TestSmallStatementsCannotAskForEndlessWork(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Run("CREATE TABLE t AS SELECT 1 AS n")
	nest := func(before, inner, after string) string {
		return strings.Repeat(before, 30) + inner + strings.Repeat(after, 30)
	}
	require.Equal(t, "1", c.Line(nest("SELECT n + n - n AS n FROM (", "TABLE t", ") s")+" WHERE n > 0"))
	require.Equal(t, "a", c.Line("SELECT (string_to_array(repeat('a', 20000), NULL))[n] FROM t"))
	c.Fails(pgerrcode.ProgramLimitExceeded, "SELECT "+nest("ROW(", "n", ")")+" FROM t")
	c.Fails(pgerrcode.ProgramLimitExceeded, "SELECT "+nest("encode(", "n::text", "::bytea, 'hex')")+" FROM t")
	c.Fails(pgerrcode.StatementTooComplex, "SELECT 1"+strings.Repeat(", (TABLE t)", 151))
	c.Fails(pgerrcode.StatementTooComplex, "SELECT "+strings.Repeat("(", 16)+"n > 0)"+strings.Repeat(" BETWEEN false AND true)", 15)+" FROM t")
	c.Fails(pgerrcode.StatementTooComplex, "SELECT "+strings.Repeat("CASE ", 4)+"n"+strings.Repeat(strings.Repeat(" WHEN 1 THEN 2", 20)+" END", 4)+" FROM t")
	require.Equal(t, "7", c.Line("SELECT "+nest("CASE n WHEN 2 THEN 0 WHEN 3 THEN 0 ELSE ", "7", " END")+" FROM t"))
	c.Run("SELECT 1" + strings.Repeat(" UNION ALL SELECT (TABLE t)", 151))
}

func TestMetricsAndHealth(t *testing.T) {
	s := servertest.Start(t, func(c *server.Config) { c.HTTP = "127.0.0.1:0" })
	s.Connect().Run("CREATE TABLE logs AS SELECT 'disk is full' AS message",
		"CREATE SEARCH INDEX i ON logs (message) OPTIONS (refresh = 'manual')",
		"SELECT * FROM logs WHERE search(message, 'nothing of the kind')", "INSERT INTO logs VALUES ('more')")
	get := func(path string) string {
		response, err := http.Get("http://" + s.HTTPAddr().String() + path)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return string(body)
	}
	require.Equal(t, "ok\n", get("/healthz"))
	metrics := get("/metrics")
	for _, line := range []string{
		"pgsearch_connections 1", "pgsearch_query_duration_seconds_count 1", "pgsearch_read_bytes_total 0",
		"pgsearch_skipped_files_total 1", `pgsearch_index_lag_files{index="i",schema="public",table="logs"} 1`,
	} {
		require.Contains(t, metrics, line+"\n")
	}
}
