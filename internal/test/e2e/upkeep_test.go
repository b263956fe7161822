package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server"
	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

func withQuickUpkeep(c *server.Config) { c.UpkeepInterval, c.HTTP = 50*time.Millisecond, "127.0.0.1:0" }

func insertOneByOne(conn *servertest.Conn, table string, count int) {
	for i := range count {
		conn.Run(fmt.Sprintf("INSERT INTO %s VALUES (now() - interval '%d days 1 hour', 'service %d', 'needle-%04d')", table, i, i%2, i))
	}
}

func awaitLine(t *testing.T, conn *servertest.Conn, query, want string) {
	t.Helper()
	awaitTrue(t, query, func() bool { return fmt.Sprint(conn.Lines(query)) == "["+want+"]" })
}

const keptColumns = "(at timestamp, service text, message text)"

func TestTablesKeepThemselvesOnlyIfAsked(t *testing.T) {
	s := servertest.Start(t, withQuickUpkeep)
	conn := s.Connect()
	conn.Run("CREATE TABLE kept "+keptColumns+" CLUSTER BY (service) TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 2 seconds')",
		"CREATE SEARCH INDEX kept_search ON kept (message)",
		"CREATE TABLE off "+keptColumns+" TBLPROPERTIES ('pgsearch.upkeep' = 'off', 'delta.autoOptimize.autoCompact' = 'true')",
		"CREATE TABLE placed "+keptColumns+" LOCATION '"+t.TempDir()+"'")
	for _, table := range []string{"off", "placed", "kept"} {
		insertOneByOne(conn, table, 30)
	}
	awaitLine(t, conn, "SELECT files_total < 12 AND coverage = 1 FROM pgsearch.indexes", "t")
	awaitTrue(t, "a vacuum", func() bool {
		files, _ := filepath.Glob(filepath.Join(s.Config.Lake, "kept", "*.parquet"))
		return len(files) < 12
	})
	require.Equal(t, "30|1", conn.Line("SELECT count(DISTINCT message), (SELECT count(*) FROM kept WHERE search(message, 'needle-0007')) FROM kept"))
	awaitLine(t, conn, "SELECT string_agg(table_name || ' ' || task, ', ' ORDER BY task) FROM pgsearch.upkeep WHERE runs > 0 AND failures = 0", "kept compaction, kept vacuum")
	require.Contains(t, metricsOf(t, s), "pgsearch_upkeep_runs_total{")
	for _, table := range []string{"off", "placed"} {
		require.Equal(t, "30", conn.Line("SELECT max(version) FROM (DESCRIBE HISTORY "+table+") h"))
	}

	conn.Run("ALTER TABLE off SET TBLPROPERTIES ('pgsearch.upkeep' = 'on')", "ALTER TABLE placed SET TBLPROPERTIES ('pgsearch.retention' = '10 days')")
	awaitLine(t, conn, "SELECT files_removed FROM pgsearch.upkeep WHERE table_name = 'off' AND task = 'compaction'", "30")
	awaitLine(t, conn, "SELECT rows_deleted FROM pgsearch.upkeep WHERE table_name = 'placed'", "20")
	require.Equal(t, "10|needle-0009", conn.Line("SELECT count(*), max(message) FROM placed"))
}

func TestAReadOnlyServerKeepsNothingAndTwoOthersShareTheWork(t *testing.T) {
	first := servertest.Start(t, withQuickUpkeep)
	conn := first.Connect()
	conn.Run("CREATE TABLE logs " + keptColumns + " TBLPROPERTIES ('pgsearch.upkeep' = 'off')")
	insertOneByOne(conn, "logs", 30)
	beside := func(readOnly bool) *servertest.Conn {
		return servertest.Start(t, withQuickUpkeep, func(c *server.Config) { c.Lake, c.ReadOnly = first.Config.Lake, readOnly }).Connect()
	}
	second, reader := beside(false), beside(true)
	conn.Run("ALTER TABLE logs SET TBLPROPERTIES ('pgsearch.upkeep' = 'on')")
	const work = "SELECT coalesce(sum(files_removed + failures), 0) FROM pgsearch.upkeep"
	awaitTrue(t, "a compaction", func() bool { return conn.Line(work) != "0" || second.Line(work) != "0" })
	require.Equal(t, "30", reader.Line("SELECT count(*) FROM logs"))
	require.ElementsMatch(t, []string{"0", "30"}, []string{conn.Line(work), second.Line(work)})
	require.Empty(t, reader.Lines("TABLE pgsearch.upkeep"))
}

func TestAFailedChoreIsReported(t *testing.T) {
	s := servertest.Start(t, withQuickUpkeep)
	conn := s.Connect()
	conn.Run("CREATE TABLE logs " + keptColumns + " TBLPROPERTIES ('pgsearch.upkeep' = 'off')")
	insertOneByOne(conn, "logs", 15)
	files, _ := filepath.Glob(filepath.Join(s.Config.Lake, "logs", "*.parquet"))
	require.NoError(t, os.Rename(files[0], files[0]+".away"))
	conn.Run("ALTER TABLE logs SET TBLPROPERTIES ('pgsearch.upkeep' = 'on')")
	awaitLine(t, conn, "SELECT task FROM pgsearch.upkeep WHERE failures > 0 AND last_error LIKE '%"+filepath.Base(files[0])+"%'", "compaction")

	require.NoError(t, os.Rename(files[0]+".away", files[0]))
	awaitLine(t, conn, "SELECT files_removed FROM pgsearch.upkeep WHERE task = 'compaction' AND last_error IS NULL", "15")
	require.Equal(t, "15", conn.Line("SELECT count(message) FROM logs"))
}
