package iceberg

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/iceberg/icebergtest"
	"github.com/pgsearch/pgsearch/internal/lake/laketest"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// frozen is a table that stays at one snapshot.
type frozen struct{ *lake.Pinned }

func (f frozen) Snapshot(context.Context) (*lake.Snapshot, error) { return f.Pinned.Snapshot, nil }

func pin(t *testing.T, table *Table, version string) frozen {
	t.Helper()
	pinned, err := table.Pin(t.Context(), version)
	require.NoError(t, err)
	return frozen{pinned}
}

func TestVersions(t *testing.T) {
	server := icebergtest.StartCatalog(t)
	catalog := NewREST(RESTConfig{URL: server.URL, Warehouse: icebergtest.Warehouse, Token: icebergtest.Token})
	name, footers, local := TableName{[]string{"ops"}, "logs"}, parquet.NewCache(1<<20), func(string) store.FS { return store.Local{} }
	for source, openAt := range map[string]func(folder string) *Table{
		"folder":    open,
		"catalog":   func(string) *Table { return catalog.Open(name, footers, local) },
		"successor": func(folder string) *Table { return catalog.OpenFolder(name, folder, folder, footers, local) },
	} {
		for format := 1; format <= newestFormat; format++ {
			t.Run(fmt.Sprint(source, format), func(t *testing.T) {
				b := icebergtest.New(t, t.TempDir(), format, logsJSON)
				testVersions(t, b, openAt(b.Folder), func() { server.Publish("ops", "logs", b) })
			})
		}
	}
}

func TestVersionAtFollowsTheSnapshotLog(t *testing.T) {
	b := icebergtest.New(t, t.TempDir(), 2, logsJSON)
	b.Commit(dataFile(b, nil, row(1, "a")))
	b.Commit(dataFile(b, nil, row(2, "b")))
	b.Log = append(b.Log, map[string]any{"snapshot-id": 1, "timestamp-ms": 2500}) // a rollback
	b.Properties["comment"] = "about"
	b.PartitionBy(1)
	b.Commit()
	table := open(b.Folder)
	for at, want := range map[int64]string{1000: "1", 1999: "1", 2000: "2", 2500: "1", 3000: "3", 1e15: "3"} {
		version, err := table.VersionAt(t.Context(), time.UnixMilli(at))
		require.NoError(t, err)
		require.Equal(t, want, version, at)
	}
	_, err := table.VersionAt(t.Context(), time.UnixMilli(999))
	require.Equal(t, pgerrcode.UndefinedObject, pgerr.Code(err))

	detail, err := table.Detail(t.Context())
	require.NoError(t, err)
	require.Equal(t, lake.Detail{Description: "about", PartitionBy: []string{"id"}, Properties: map[string]string{"comment": "about", "format-version": "2"}}, detail)
}

func testVersions(t *testing.T, b *icebergtest.Table, table *Table, publish func()) {
	b.Commit(dataFile(b, nil, row(1, "a")))
	b.SetSchema(idJSON)
	b.Refs = map[string]any{"audit": map[string]any{"type": "tag", "snapshot-id": 1}, "old": map[string]any{"type": "branch", "snapshot-id": 1}}
	b.Commit(dataFile(b, nil, row(2, "b")))
	publish()
	require.Same(t, snapshotOf(t, table), pin(t, table, "2").Pinned.Snapshot)
	for version, want := range map[string][][]any{"1": {row(1, "a")}, "audit": {row(1, "a")}, "old": {row(1)}, "main": {row(1), row(2)}} {
		require.Equal(t, want, laketest.Rows(t, pin(t, table, version)), version)
	}
	history := laketest.History(t, table, math.MaxInt)
	require.Len(t, history, 2)
	require.EqualValues(t, 2, history[0].Version)
	require.JSONEq(t, `{"operation": "append", "readVersion": 1, "operationMetrics": {"added-data-files": "1"}}`, string(history[0].Info))

	pins := map[string]frozen{"1": pin(t, table, "1"), "2": pin(t, table, "2"), "main": pin(t, table, "main")}
	b.Snapshots = b.Snapshots[1:]
	b.Commit(dataFile(b, nil, row(3, "c")))
	publish()
	for version, pinned := range pins {
		holds, err := pinned.Holds(t.Context())
		require.NoError(t, err)
		require.Equal(t, version == "2", holds, version)
	}
	for _, version := range []string{"1", "audit", "", "0", "unknown"} {
		_, err := table.Pin(t.Context(), version)
		require.Equal(t, pgerrcode.UndefinedObject, pgerr.Code(err), version)
	}
	snapshotOf(t, table)
	require.NoError(t, os.Remove(b.Snapshots[0]["manifest-list"].(string)))
	_, err := table.Pin(t.Context(), "2")
	require.Equal(t, pgerrcode.SnapshotTooOld, pgerr.Code(err))
}

func TestHistoryStartsWithTheCurrentSnapshot(t *testing.T) {
	b := icebergtest.New(t, t.TempDir(), 2, logsJSON)
	for n := range 3 {
		b.Commit(dataFile(b, nil, row(n, "a")))
	}
	b.Snapshots[0]["snapshot-id"] = uint64(math.MaxUint64 - 6)
	b.Commit()
	rolledBack := bytes.Replace(b.Metadata(), []byte(`"current-snapshot-id":4`), []byte(`"current-snapshot-id":2`), 1)
	require.NoError(t, os.WriteFile(b.MetadataFile, rolledBack, 0o666))
	table := open(b.Folder)
	var rows []string
	for _, commit := range laketest.History(t, table, math.MaxInt) {
		rows = append(rows, fmt.Sprint(commit.Version, ":", len(laketest.Rows(t, pin(t, table, fmt.Sprint(commit.Version))))))
	}
	require.Equal(t, []string{"2:2", "4:3", "3:3", "-7:1"}, rows)
	require.Len(t, laketest.History(t, table, 1), 1)
}
