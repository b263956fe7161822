package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltatest"
	"github.com/pgsearch/pgsearch/internal/lake/iceberg/icebergtest"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

// tailOf returns what checks the rows that the table logs has gained since the last check.
func tailOf(t *testing.T, c *servertest.Conn) func(want ...string) {
	seen := "-1"
	return func(want ...string) {
		t.Helper()
		newest := c.Line("SELECT pgsearch.table_version('logs')")
		require.ElementsMatch(t, want, c.Lines("SELECT n, message FROM pgsearch.appended('logs', $1, $2)", seen, newest))
		seen = newest
	}
}

func TestAppendedTellsNewRowsFromThoseThatDeltaRSRewrites(t *testing.T) {
	s, rs := servertest.Start(t), deltatest.StartDeltaRS(t)
	table := filepath.Join(s.Config.Lake, "logs")
	gained := tailOf(t, s.Connect())
	type rows []map[string]any
	rs.Do(t, "append", table, rows{{"n": 1, "message": "a"}, {"n": 2, "message": "b"}, {"n": 3, "message": "c"}})
	rs.Do(t, "append", table, rows{{"n": 3, "message": "c"}})
	gained("1|a", "2|b", "3|c", "3|c")
	rs.Do(t, "optimize", table)
	rs.Do(t, "delete", table, "n = 1")
	gained()
	rs.Do(t, "merge", table, "n", rows{{"n": 2, "message": "changed"}, {"n": 4, "message": "d"}})
	gained("2|changed", "4|d")
	rs.Do(t, "overwrite", table, rows{{"n": 4, "message": "d"}, {"n": 5, "message": "e"}})
	gained("4|d", "5|e")
	deltatest.SetDeletedRows(t, table, 0, 0)
	gained()
}

func TestAppendedOfIceberg(t *testing.T) {
	s := servertest.Start(t)
	b := icebergtest.New(t, store.Join(s.Config.Lake, "logs"), 3, icebergLogs)
	c := s.Connect()
	gained, first := tailOf(t, c), icebergFile(b, nil, 1, "a", "b", "c")
	b.Commit(first)
	b.Commit(icebergFile(b, nil, 4, "d"))
	gained("1|a", "2|b", "3|c", "4|d")
	b.Commit(b.Vector(nil, first, 0).Build(), icebergFile(b, nil, 5, "e"))
	gained("5|e")
	b.Manifests = nil // the next file takes the place of all
	b.Commit(icebergFile(b, nil, 2, "b", "c", "d", "e", "f"))
	gained("6|f")
	require.Equal(t, []string{"3|5", "4|6"}, c.Lines("SELECT _commit_version, n FROM pgsearch.appended('logs', 2) ORDER BY 1"))
	c.Fails(pgerrcode.UndefinedObject, "SELECT * FROM pgsearch.appended('logs', 9)")
	c.Fails(pgerrcode.UndefinedObject, "SELECT * FROM pgsearch.appended('logs', 3, 2)")
}

func TestAppendedPrunesAndSaysWhatIsGone(t *testing.T) {
	s := servertest.Start(t)
	c := s.Connect()
	c.Run("CREATE TABLE logs (n INT, message STRING)", "INSERT INTO logs VALUES (1, 'first line')",
		"INSERT INTO logs VALUES (2, 'second line')", "INSERT INTO logs VALUES (3, 'third line')", "CREATE SEARCH INDEX i ON logs (message)")
	for _, condition := range []string{"search_query(message, 'second')", "n = 2", "_commit_version = 2"} {
		require.Equal(t, "2|second line|2", c.Line("SELECT * FROM pgsearch.appended('logs', 1) WHERE "+condition))
		require.Equal(t, "2|1", c.Line("SELECT files_total, files_read FROM pgsearch.last_scan"))
	}
	c.Run("OPTIMIZE logs", "SET pgsearch.vacuum_retention_check = off", "VACUUM logs RETAIN 0 HOURS")
	c.Fails(pgerrcode.SnapshotTooOld, "SELECT * FROM pgsearch.appended('logs', 1)")
	require.NoError(t, os.Remove(filepath.Join(s.Config.Lake, "logs", deltalog.Folder, deltalog.CommitName(2))))
	c.Fails(pgerrcode.SnapshotTooOld, "SELECT count(*) FROM pgsearch.appended('logs', 1)")
}
