package delta

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltatest"
	"github.com/pgsearch/pgsearch/internal/lake/laketest"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/lake/store/storetest"
)

func pin(t *testing.T, table *Table, version int) *lake.Pinned {
	t.Helper()
	pinned, err := table.Pin(t.Context(), fmt.Sprint(version))
	require.NoError(t, err)
	return pinned
}

func holds(t *testing.T, pinned *lake.Pinned) bool {
	t.Helper()
	holds, err := pinned.Holds(t.Context())
	require.NoError(t, err)
	return holds
}

func TestPinGivesEachVersionAsItWas(t *testing.T) {
	table := createLogs(t, properties{"delta.checkpointInterval": "3"})
	seen := []*lake.Snapshot{snapshot(t, table)}
	for _, change := range []func(){
		func() { insert(t, table, logRows(1, 2, 3)...) },
		func() { insert(t, table, logRows(4, 5)...) },
		func() { commitDelete(t, table, 0, 1) },
		func() { deltatest.SetDeletedRows(t, table.root, 0, 0) },
		func() { optimize(t, table) },
		func() {
			deltatest.Alter(t, table.root, func(m *deltalog.Metadata) { m.SchemaString = strings.Replace(m.SchemaString, "message", "text", 1) })
		},
		func() { insert(t, table, logRows(6)...) },
	} {
		change()
		seen = append(seen, snapshot(t, table))
	}
	for version, then := range seen {
		for _, reader := range []*Table{table, open(store.Local{}, table.root)} {
			got := pin(t, reader, version).Snapshot
			require.Equal(t, then.Fields, got.Fields)
			requireRows(t, deltatest.Rows(t, then), deltatest.Rows(t, got))
		}
	}
	require.Same(t, seen[7], pin(t, table, 7).Snapshot)

	// A later version that cannot be read takes nothing from the earlier ones.
	deltatest.Commit(t, table.root, deltalog.Action{Protocol: &deltalog.Protocol{MinReaderVersion: 99, MinWriterVersion: 7}})
	require.EqualValues(t, 7, pin(t, table, 7).Snapshot.Version)
	_, err := table.Pin(t.Context(), "8")
	requireCode(t, err, pgerrcode.FeatureNotSupported, "99")
	require.Len(t, laketest.History(t, table, math.MaxInt), 9)
}

func TestPinOfAVersionThatIsGone(t *testing.T) {
	table := createLogs(t, properties{"delta.checkpointInterval": "3"}, []int64{1}, []int64{2}, []int64{3}, []int64{4}, []int64{5})
	second, fifth := pin(t, table, 2), pin(t, table, 5)
	require.True(t, holds(t, second))
	for version := range 4 {
		require.NoError(t, os.Remove(commitFile(table, version)))
	}
	require.False(t, holds(t, second))
	_, err := table.Pin(t.Context(), "2")
	requireCode(t, err, pgerrcode.SnapshotTooOld, "cleaned away")
	require.Len(t, pin(t, table, 3).Snapshot.Files, 3, "its checkpoint is enough")
	_, err = table.Pin(t.Context(), "6")
	requireCode(t, err, pgerrcode.UndefinedObject, "version 6 does not exist")
	for _, reader := range []*Table{table, open(store.Local{}, table.root)} {
		require.Len(t, laketest.History(t, reader, 5), 2)
	}

	require.NoError(t, os.Remove(commitFile(table, 4)))
	_, err = open(store.Local{}, table.root).Pin(t.Context(), "5")
	requireCode(t, err, pgerrcode.DataCorrupted, "gap")

	require.NoError(t, os.RemoveAll(table.root))
	anew := createAt(t, store.Local{}, table.root, Definition{Fields: logFields})
	for id := range int64(5) {
		insert(t, anew, logRows(id)...)
	}
	require.False(t, holds(t, fifth))
	require.NotEqual(t, fifth.Snapshot.TableID, pin(t, table, 5).Snapshot.TableID)
}

func TestHistoryReadsLittleOfLargeCommits(t *testing.T) {
	table := createLogs(t, nil)
	filler, stored := strings.Repeat(`{"txn":{"appId":"commitInfo","version":1}}`+"\n", 20_000), time.UnixMilli(5000)
	write := func(version int, text string) {
		require.NoError(t, os.WriteFile(commitFile(table, version), []byte(text), 0o666))
		require.NoError(t, os.Chtimes(commitFile(table, version), stored, stored))
	}
	for version := 1; version <= 150; version++ {
		write(version, `{"commitInfo":{"operation":"SMALL"}}`)
	}
	write(151, `{"txn":{"appId":"a","version":1}}`)
	write(152, filler+`{"commitInfo":{"operation":"MIDDLE","timestamp":1e300}}`+"\n"+filler)
	write(153, filler+`{"commitInfo":{"operation":"LAST","timestamp":1000}}`)
	write(154, `{"commitInfo":{"operation":"FIRST","timestamp":1000,"inCommitTimestamp":2000}}`+"\n"+filler)

	watched := storetest.New(store.Local{})
	require.Len(t, laketest.History(t, open(watched, table.root), 2), 2)
	require.Less(t, watched.BytesRead(), int64(len(filler)/2))

	var lines []string
	for i, commit := range laketest.History(t, open(watched, table.root), math.MaxInt) {
		require.EqualValues(t, 154-i, commit.Version)
		lines = append(lines, fmt.Sprint(gjson.GetBytes(commit.Info, "operation"), " ", commit.Time.UnixMilli()))
	}
	require.Len(t, lines, 155)
	require.Equal(t, []string{"FIRST 2000", "LAST 1000", "MIDDLE 5000", " 5000", "SMALL 5000"}, lines[:5])
}

func TestVersionAt(t *testing.T) {
	table := createLogs(t, properties{"delta.feature.inCommitTimestamp": "supported"})
	start := time.Now().Add(time.Hour).UnixMilli()
	commit := func(key string, after int64, more ...deltalog.Action) {
		deltatest.Commit(t, table.root, append([]deltalog.Action{{CommitInfo: fmt.Appendf(nil, `{%q: %d}`, key, start+after)}}, more...)...)
	}
	requireVersions := func(want map[int64]int) {
		t.Helper()
		for after, version := range want {
			got, err := table.VersionAt(t.Context(), time.UnixMilli(start+after))
			require.NoError(t, err)
			require.Equal(t, fmt.Sprint(version), got, after)
		}
	}
	for _, after := range []int64{10, 50, 20, 30, 30, 60} { // the middle three count as 51 to 53
		commit("timestamp", after)
	}
	for version := int64(7); version < 100; version++ {
		commit("timestamp", version*10)
	}
	requireVersions(map[int64]int{9: 0, 10: 1, 30: 1, 49: 1, 50: 2, 51: 3, 59: 5, 60: 6, 705: 70, 1e9: 99})
	_, err := table.VersionAt(t.Context(), time.UnixMilli(0))
	requireCode(t, err, pgerrcode.UndefinedObject, "no version at or before 1970-01-01")

	// From when in-commit timestamps are on, the commits before them do not count, however young they seem.
	metadata := deltatest.State(t, table.root).Metadata.Complete()
	metadata.Configuration = properties{commitTimestampsProperty: "true", firstStampedProperty: "100", firstStampProperty: fmt.Sprint(start + 200)}
	commit("inCommitTimestamp", 200, deltalog.Action{Metadata: metadata})
	commit("inCommitTimestamp", 300)
	requireVersions(map[int64]int{199: 19, 200: 100, 299: 100, 300: 101})

	require.NoError(t, os.Remove(commitFile(table, 0)))
	_, err = table.VersionAt(t.Context(), time.UnixMilli(start))
	requireCode(t, err, pgerrcode.SnapshotTooOld, "cleaned away")
}
