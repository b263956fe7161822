package e2e

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

const (
	driverTables  = "SELECT array_agg(table_name::text) FROM information_schema.tables WHERE table_schema = $1"
	driverColumns = "SELECT array_agg(column_name::text ORDER BY ordinal_position) FROM information_schema.columns WHERE table_name = $1"
	driverSearch  = `SELECT id, event_time, cost, tags FROM logs WHERE isearch(message, $1) AND event_time > $2 AND id = ANY ($3) LIMIT $4`
)

var (
	driverColumnNames = []string{"id", "event_time", "level", "message", "latency", "cost", "tags", "attrs"}
	driverStart       = time.Date(2026, 3, 10, 0, 0, 0, 100_000, time.UTC)
)

type driverHit struct {
	id   int64
	time time.Time
	cost float64
	tags []string
}

// searchTenTimes looks for each of the table's ten errors.
func searchTenTimes(t *testing.T, search func(pattern string, ids []int64, hit *driverHit) error) {
	t.Helper()
	for n := int64(1); n <= 10; n++ {
		var hit driverHit
		require.NoError(t, search(fmt.Sprintf("REFUSED by db-%d.", n), []int64{100 * n, 7}, &hit))
		hit.time = hit.time.UTC()
		require.Equal(t, driverHit{100 * n, driverStart.Add(time.Duration(100*n) * time.Second), float64(n) / 10, []string{"eu", "a b"}}, hit)
	}
}

func TestPgxClientOverTLS(t *testing.T) {
	s, verify := startLocked(t)
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		conn := servertest.Connect(t, s.URL()+"?channel_binding=require&"+verify+"&default_query_exec_mode="+mode)
		require.NoError(t, conn.Ping(t.Context()))
		var tables, columns []string
		require.NoError(t, conn.QueryRow(t.Context(), driverTables, "public").Scan(&tables))
		require.NoError(t, conn.QueryRow(t.Context(), driverColumns, "logs").Scan(&columns))
		require.Equal(t, [][]string{{"logs"}, driverColumnNames}, [][]string{tables, columns})
		searchTenTimes(t, func(pattern string, ids []int64, hit *driverHit) error {
			return conn.QueryRow(t.Context(), driverSearch, pattern, driverStart, ids, 5).Scan(&hit.id, &hit.time, &hit.cost, &hit.tags)
		})
	}

	conn := s.Connect()
	copied, err := conn.CopyFrom(t.Context(), pgx.Identifier{"logs"}, driverColumnNames,
		pgx.CopyFromRows([][]any{{0, driverStart, "INFO", "copied", 0.5, 1.25, []string{"x"}, map[string]int{"try": 9}}}))
	require.NoError(t, err)
	require.Equal(t, int64(1), copied)
	require.Equal(t, `copied|0.5|1.25|{x}|{"try": 9}`, conn.Line("SELECT message, latency, cost, tags, attrs FROM logs WHERE id = 0"))
}

func TestLibPQClient(t *testing.T) {
	s := startForClients(t)
	db, err := sql.Open("postgres", s.URL()+"?sslmode=disable")
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.PingContext(t.Context()))
	var tables, columns []string
	require.NoError(t, db.QueryRowContext(t.Context(), driverTables, "public").Scan(pq.Array(&tables)))
	require.NoError(t, db.QueryRowContext(t.Context(), driverColumns, "logs").Scan(pq.Array(&columns)))
	require.Equal(t, [][]string{{"logs"}, driverColumnNames}, [][]string{tables, columns})

	search, err := db.PrepareContext(t.Context(), driverSearch)
	require.NoError(t, err)
	defer search.Close()
	searchTenTimes(t, func(pattern string, ids []int64, hit *driverHit) error {
		return search.QueryRowContext(t.Context(), pattern, driverStart, pq.Array(ids), 5).Scan(&hit.id, &hit.time, &hit.cost, pq.Array(&hit.tags))
	})

	ctx, cancel := context.WithCancel(t.Context())
	failed := make(chan error, 1)
	go func() {
		_, err := db.ExecContext(ctx, longSleep)
		failed <- err
	}()
	awaitRunning(t, s.Connect(), longSleep)
	cancel()
	var failure *pq.Error
	require.ErrorAs(t, <-failed, &failure)
	require.EqualValues(t, pgerrcode.QueryCanceled, failure.Code)
}

// answersUntilReady sends messages and a Sync, and names the answers.
func answersUntilReady(t *testing.T, conn *servertest.Conn, messages ...pgproto3.FrontendMessage) (answers []string) {
	t.Helper()
	frontend := conn.PgConn().Frontend()
	for _, message := range append(messages, &pgproto3.Sync{}) {
		frontend.Send(message)
	}
	require.NoError(t, frontend.Flush())
	for {
		message, err := frontend.Receive()
		require.NoError(t, err)
		switch message := message.(type) {
		case *pgproto3.ReadyForQuery:
			return answers
		case *pgproto3.DataRow:
			answers = append(answers, fmt.Sprintf("%x", message.Values))
		default:
			answers = append(answers, fmt.Sprintf("%T", message)[len("*pgproto3."):])
		}
	}
}

// These go wrong in other servers that speak the protocol. Jdbc.java has those that need JDBC.
func TestKnownClientFaults(t *testing.T) {
	conn := startForClients(t).Connect()

	t.Run("a computed numeric has the type that was described", func(t *testing.T) {
		described, err := conn.Prepare(t.Context(), "mean", "SELECT round(avg(n) / 1024.0, 2) FROM (VALUES (50000::bigint), (51000)) v (n)")
		require.NoError(t, err)
		require.EqualValues(t, pgtype.NumericOID, described.Fields[0].DataTypeOID)
		for _, format := range []int16{pgx.TextFormatCode, pgx.BinaryFormatCode} {
			var mean string
			require.NoError(t, conn.QueryRow(t.Context(), "mean", pgx.QueryResultFormats{format}).Scan(&mean))
			require.Equal(t, "49.32", mean)
		}
	})

	t.Run("every result before a Sync is binary and described first", func(t *testing.T) {
		bind, execute := &pgproto3.Bind{ResultFormatCodes: []int16{pgx.BinaryFormatCode}}, &pgproto3.Execute{}
		require.Equal(t,
			[]string{"ParseComplete", "BindComplete", "RowDescription", "[0000000000000001]", "CommandComplete", "BindComplete", "[0000000000000001]", "CommandComplete"},
			answersUntilReady(t, conn, &pgproto3.Parse{Query: "SELECT min(id) FROM logs"}, bind, &pgproto3.Describe{ObjectType: 'P'}, execute, bind, execute))
	})

	t.Run("current_catalog", func(t *testing.T) {
		require.Equal(t, "pgsearch", conn.Line("SELECT current_catalog"))
	})

	t.Run("Tableau's probes for temporary tables", func(t *testing.T) {
		const name = `"#Tableau_12_5D1A3F0C-6B7E-4C21-9A55-0F3B8E2D7C41_1_Connect_CheckCreateTempTableCap"`
		conn.Run(`CREATE LOCAL TEMPORARY TABLE `+name+` ("COL" INTEGER) ON COMMIT PRESERVE ROWS`, `INSERT INTO `+name+` ("COL") VALUES (7)`)
		require.Equal(t, "7", conn.Line(`SELECT id FROM logs JOIN `+name+` "t" ON id = "t"."COL"`))
		conn.Run("DROP TABLE "+name, `SELECT * INTO TEMPORARY `+name+` FROM (SELECT 1 AS COL) AS CHECKTEMP LIMIT 1`, "DROP TABLE "+name)
		conn.Fails(pgerrcode.UndefinedTable, "DROP TABLE "+name)
	})

	t.Run("a held cursor is declared and fetched in one Query", func(t *testing.T) {
		require.Equal(t, "FETCH 2", conn.Run(`BEGIN; DECLARE "c" CURSOR WITH HOLD FOR SELECT id FROM logs WHERE id <= 3; FETCH 2 IN "c"`))
		require.Equal(t, "FETCH 1", conn.Run(`FETCH 2 IN "c"`))
		conn.Run("COMMIT; CLOSE c")
	})

	t.Run("times compare to the microsecond", func(t *testing.T) {
		// The file's statistics give its last time only to the millisecond.
		conn.Run("CREATE TABLE times (ts timestamptz)", "INSERT INTO times VALUES ('2026-03-10 00:00:00.000100Z'), ('2026-03-10 12:00:00.080758Z')")
		require.Equal(t, "1", conn.Line("SELECT count(*) FROM times WHERE ts >= '2026-03-10 00:00:00.000101Z'"))
		require.Equal(t, "1", conn.Line("SELECT count(*) FROM times WHERE ts > '2026-03-10 12:00:00.0805Z'"))
	})
}
