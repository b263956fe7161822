package delta

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

var kept = properties{lake.UpkeepProperty: "on"}

func TestCompactionRewritesARowOnlyAFewTimes(t *testing.T) {
	table := createLogs(t, kept)
	var ids []int64
	var rewritten int64
	chore := lake.Chore{Prepare: func(_ context.Context, added *lake.Snapshot) {
		for _, file := range added.Files {
			rewritten += file.Rows
		}
	}}
	const commits = 300
	for id := range int64(commits) {
		insert(t, table, logRows(id)...)
		ids = append(ids, id)
		_, err := table.Compact(t.Context(), chore)
		require.NoError(t, err)
		require.Less(t, len(snapshot(t, table).Files), 3*mergeGrowth)
	}
	require.Positive(t, rewritten)
	require.LessOrEqual(t, rewritten, int64(2*commits))
	requireIDs(t, table, ids...)
}

func smallFiles(t *testing.T, table *Table) {
	for id := range int64(mergeGrowth) {
		insert(t, table, logRows(id)...)
	}
	snapshot(t, table) // a chore starts on the version last seen
}

func TestOneServerAtATimeDoesChores(t *testing.T) {
	table := createLogs(t, kept)
	smallFiles(t, table)
	result, err := table.Compact(t.Context(), lake.Chore{Worker: 1})
	require.NoError(t, err)
	require.Equal(t, mergeGrowth, result.FilesRemoved)

	smallFiles(t, table)
	_, err = open(store.Local{}, table.root).Compact(t.Context(), lake.Chore{Worker: 2})
	require.ErrorIs(t, err, lake.ErrGaveWay)
}

func TestAChoreGivesWayToADelete(t *testing.T) {
	table := createLogs(t, kept)
	smallFiles(t, table)
	_, err := table.Compact(t.Context(), lake.Chore{Prepare: func(context.Context, *lake.Snapshot) { commitDelete(t, table, 0, 0) }})
	require.ErrorIs(t, err, lake.ErrGaveWay)
	require.Len(t, snapshot(t, table).Files, mergeGrowth-1)
	require.Len(t, dataFiles(t, table.root), mergeGrowth, "its own file is gone")
}

func TestRetentionDeletesOnlyExpiredRows(t *testing.T) {
	table := createLogs(t, properties{retentionProperty: "10 days"})
	aged := func(id int64, hours int) []any {
		return []any{id, time.Now().Add(-time.Duration(hours) * time.Hour).UnixMicro(), "x"}
	}
	insert(t, table, aged(1, 500), aged(2, 300))
	insert(t, table, aged(3, 241), aged(4, 239))
	insert(t, table, aged(5, 400), []any{int64(6), nil, "no time"})
	snapshot(t, table)

	result, err := table.Expire(t.Context(), lake.Chore{}, false)
	require.NoError(t, err)
	require.EqualValues(t, 3, result.RowsDeleted)
	requireIDs(t, table, 3, 4, 6) // an hour is not worth a rewrite

	_, err = table.Expire(t.Context(), lake.Chore{}, true)
	require.NoError(t, err)
	requireIDs(t, table, 4, 6)
}

func TestAMonthBackIsNeverLess(t *testing.T) {
	expired, _ := (&retention{length: schema.IntervalValue{Months: 1}}).limits(time.Date(2025, 3, 31, 12, 0, 0, 0, time.UTC))
	require.Equal(t, time.Date(2025, 2, 28, 12, 0, 0, 0, time.UTC).UnixMicro(), expired)
}

func TestCountersMoveOnlyFromWhereTheyAre(t *testing.T) {
	table := createLogs(t, properties{"delta.checkpointInterval": "1"})
	step := lake.CommitOptions{Counters: map[string]lake.Step{"position.a": {From: 0, To: 5}}}
	first, second := begin(t, table, logRows(1)...), begin(t, open(store.Local{}, table.root), logRows(2)...)
	require.NoError(t, first.Commit(t.Context(), step))
	requireCode(t, second.Commit(t.Context(), step), pgerrcode.ObjectNotInPrerequisiteState, "is at 5")
	requireIDs(t, table, 1)
	counters, err := open(store.Local{}, table.root).Counters(t.Context(), "position.")
	require.NoError(t, err)
	require.Equal(t, map[string]int64{"position.a": 5}, counters)
}

func TestTwoServersNeverTakeTheSameSerial(t *testing.T) {
	one := createLogs(t, nil)
	tables, taken := []*Table{one, open(store.Local{}, one.root)}, map[int64]bool{}
	for i := range 12 {
		first, err := tables[i%2].TakeSerials(t.Context(), "id", 700)
		require.NoError(t, err)
		for n := first; n < first+700; n++ {
			require.False(t, taken[n])
			taken[n] = true
		}
	}
}
