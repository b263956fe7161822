package db

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/lake/store/storetest"
)

// Storage that fails from some call on leaves what a crash at that moment would.
func TestCommitOfTablesIsAllOrNothing(t *testing.T) {
	lake, files := t.TempDir(), storetest.New(store.Local{})
	d, ctx := openDBOn(t, files, lake), t.Context()
	c, err := connect(t, d, auth.FirstRole)
	require.NoError(t, err)
	outcomes := map[string]int{}
	for n, hasFailed := 1, true; hasFailed; n++ {
		require.NotContains(t, c.exec(ctx, "CREATE TABLE a AS SELECT 'old' AS s; CREATE TABLE gone (n INT)"), "ERROR")
		require.NotContains(t, c.exec(ctx, `BEGIN; DROP TABLE a, gone; CREATE TABLE a PARTITIONED BY (n) AS SELECT 'new' AS s, 1 AS n;
			CREATE TABLE b PARTITIONED BY (n) AS TABLE a`), "ERROR")
		failed := files.FailFrom(n, syscall.EIO)
		answer := c.exec(ctx, "COMMIT")
		hasFailed = failed()
		files.Before(nil)
		require.NoError(t, d.Warehouse.Recover(ctx))

		state := c.exec(ctx, "SELECT s, to_regclass('gone') AS gone, to_regclass('b') AS b FROM a")
		outcomes[state]++
		if answer == "COMMIT\n" || answer[:11] == "ERROR 40003" {
			require.Equal(t, "s | gone | b\nnew | NULL | b\nSELECT 1\ns | n\nnew | 1\nSELECT 1\n", state+c.exec(ctx, "TABLE b"), "call %d", n)
		} else {
			require.Equal(t, "s | gone | b\nold | gone | NULL\nSELECT 1\n", state, "call %d: %s", n, answer)
		}
		require.NotContains(t, c.exec(ctx, "DROP TABLE IF EXISTS a, b, gone"), "ERROR", "call %d", n)
		left, _ := filepath.Glob(lake + "/*/*")
		require.Empty(t, left, "call %d", n)
	}
	require.Len(t, outcomes, 2)
}

func TestTemporaryTablesAreBoundedAndLeaveNothing(t *testing.T) {
	d, ctx := openDB(t), t.Context()
	d.ReadOnly, d.maxTemporaryBytes = true, 1<<20
	c, err := connect(t, d, auth.FirstRole)
	require.NoError(t, err)
	const fill = "INSERT INTO t SELECT md5(n::text) FROM generate_series(1, 40000) n"
	require.Equal(t, "NOTICE: relation \"t\" does not exist, skipping\nDROP TABLE\nCREATE TABLE\nINSERT 0 40000\n",
		c.exec(ctx, "DROP TABLE IF EXISTS t; CREATE TEMP TABLE t (id text); "+fill))
	require.Contains(t, c.exec(ctx, fill), "ERROR 53400")
	require.Equal(t, "count\n40000\nSELECT 1\nTRUNCATE TABLE\n", c.exec(ctx, "SELECT count(*) FROM t; TRUNCATE t"))
	require.Equal(t, "INSERT 0 40000\n", c.exec(ctx, fill))

	c.Close()
	left, err := os.ReadDir(d.Spool.Path)
	require.NoError(t, err)
	require.Empty(t, left)
	require.Zero(t, c.drafts.temporaryBytes.Load())
}
