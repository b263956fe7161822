package iceberg

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/jackc/pgerrcode"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/iceberg/icebergtest"
	"github.com/pgsearch/pgsearch/internal/lake/laketest"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/lake/store/storetest"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

const (
	idJSON    = `{"id": 1, "name": "id", "type": "long", "required": false}`
	levelJSON = `{"id": 2, "name": "level", "type": "string", "required": false}`
	logsJSON  = idJSON + "," + levelJSON
)

var (
	id    = schema.Field{ID: 1, Name: "id", Type: schema.Of(schema.Int64)}
	level = schema.Field{ID: 2, Name: "level", Type: schema.Of(schema.String)}
	logs  = []schema.Field{id, level}
)

func row(values ...any) []any {
	for i, value := range values {
		if n, ok := value.(int); ok {
			values[i] = int64(n)
		}
	}
	return values
}

func open(location string) *Table { return Open(store.Local{}, parquet.NewCache(1<<20), location) }

func dataFile(b *icebergtest.Table, partition any, rows ...[]any) ice.DataFile {
	return b.File(ice.EntryContentData, partition, logs, rows...).Build()
}

func snapshotOf(t *testing.T, table *Table) *lake.Snapshot {
	snapshot, err := table.Snapshot(t.Context())
	require.NoError(t, err)
	return snapshot
}

func TestFollowsCommits(t *testing.T) {
	for format := 1; format <= newestFormat; format++ {
		b := icebergtest.New(t, t.TempDir(), format, logsJSON)
		b.Commit(dataFile(b, nil, row(1, "info")))
		watched := storetest.New(store.Local{})
		table, pinned := Open(watched, parquet.NewCache(1<<20), b.Folder), open(b.MetadataFile)
		first := snapshotOf(t, table)

		long := time.Now().Add(-time.Hour)
		require.NoError(t, os.Chtimes(filepath.Dir(b.MetadataFile), long, long))
		snapshotOf(t, table)
		watched.Reset()
		require.Same(t, first, snapshotOf(t, table))
		require.Empty(t, watched.Requests(storetest.List, storetest.ReadFile))

		b.Commit(dataFile(b, nil, row(2, "warn")))
		second := snapshotOf(t, table)
		require.Len(t, watched.Requests(storetest.ReadFile), 3, "the metadata, its manifest list and the new manifest")
		require.Same(t, first.Files[0], second.Files[0])
		require.Greater(t, second.Version, first.Version)
		require.Equal(t, [][]any{row(1, "info"), row(2, "warn")}, laketest.Rows(t, table))
		require.Equal(t, [][]any{row(1, "info")}, laketest.Rows(t, pinned))

		require.NoError(t, os.RemoveAll(b.Folder))
		b = icebergtest.New(t, b.Folder, format, logsJSON)
		b.Commit()
		require.NotEqual(t, first.TableID, snapshotOf(t, table).TableID)
		require.Empty(t, laketest.Rows(t, table))
	}
}

func TestSchemaEvolution(t *testing.T) {
	b := icebergtest.New(t, t.TempDir(), 3, `{"id": 1, "name": "n", "type": "int", "required": false},`+levelJSON)
	b.Commit(b.File(ice.EntryContentData, nil, []schema.Field{{ID: 1, Name: "n", Type: schema.Of(schema.Int32)}, level}, row(-7, "old")).
		LowerBoundValues(map[int][]byte{1: {0xF9, 0xFF, 0xFF, 0xFF}}).Build())
	table := open(b.Folder)
	before := snapshotOf(t, table)

	b.SetSchema(`{"id": 3, "name": "level", "type": "string", "required": false},` + idJSON + `,
		{"id": 4, "name": "big", "type": "long", "required": true, "initial-default": 9007199254740993},
		{"id": 5, "name": "raw", "type": "fixed[2]", "required": false, "initial-default": "00ff"},
		{"id": 6, "name": "at", "type": "timestamptz", "required": false, "initial-default": "1970-01-01T01:00:00.000005+01:00"},
		{"id": 7, "name": "s", "required": false, "initial-default": {}, "type": {"type": "struct", "fields": [
			{"id": 8, "name": "tags", "required": false, "initial-default": ["a"],
			 "type": {"type": "list", "element-id": 9, "element": "string", "element-required": false}}]}}`)
	b.Commit()
	require.Equal(t, [][]any{row(nil, -7, 9007199254740993, "\x00\xff", 5, row(row("a")))}, laketest.Rows(t, table))
	after := snapshotOf(t, table).Files[0]
	require.Equal(t, before.Files[0].Identity, after.Identity)
	require.Equal(t, lake.Bounds{Min: int64(-7)}, after.Statistics.Bounds(1))
}

func TestMigratedFromHive(t *testing.T) {
	b := icebergtest.New(t, t.TempDir(), 1, logsJSON+`, {"id": 3, "name": "added", "type": "long", "required": false}`)
	b.Properties["schema.name-mapping.default"] = `[{"field-id": 1, "names": ["id", "old_id"]}]`
	b.PartitionBy(2)
	withoutIDs := []schema.Field{{Name: "added", Type: id.Type}, {Name: "old_id", Type: id.Type}}
	b.Commit(b.File(ice.EntryContentData, "warn", withoutIDs, row(9, 1)).Build(), b.File(ice.EntryContentData, nil, withoutIDs, row(9, 2)).Build())
	b.PartitionBy(0)
	b.Commit(dataFile(b, nil, row(3, "info")))
	require.Equal(t, [][]any{row(1, "warn", nil), row(2, nil, nil), row(3, "info", nil)}, laketest.Rows(t, open(b.Folder)))
}

func TestBounds(t *testing.T) {
	long := func(n uint64) []byte { return binary.LittleEndian.AppendUint64(nil, n) }
	b := icebergtest.New(t, t.TempDir(), 3, logsJSON+`,
		{"id": 3, "name": "clean", "type": "double", "required": false}, {"id": 4, "name": "nan", "type": "double", "required": false},
		{"id": 5, "name": "fine", "type": "timestamp_ns", "required": false}, {"id": 6, "name": "price", "type": "decimal(9, 2)", "required": false},
		{"id": 7, "name": "key", "type": "uuid", "required": false}`)
	one := long(math.Float64bits(1))
	bounds := map[int][]byte{2: []byte("é"), 3: one, 4: one, 5: long(5500), 6: {0xFF, 0x38}, 7: make([]byte, 16)}
	b.Commit(b.File(ice.EntryContentData, nil, logs, row(nil, "é")).LowerBoundValues(bounds).UpperBoundValues(bounds).
		NullValueCounts(map[int]int64{1: 1, 2: 0}).NaNValueCounts(map[int]int64{3: 0}).Build())
	price := decimal.New(-200, -2)
	require.Equal(t, statistics{
		{AllNulls: true}, {Min: "é", Max: "é", NoNulls: true}, {Min: 1.0, Max: 1.0}, {Min: 1.0},
		{Min: int64(4), Max: int64(6)}, {Min: price, Max: price}, {},
	}, snapshotOf(t, open(b.Folder)).Files[0].Statistics)
}

func positionDeletes(b *icebergtest.Table, partition any, rows ...[]any) ice.DataFile {
	return b.File(ice.EntryContentPosDeletes, partition, []schema.Field{pathField, positionField}, rows...).Build()
}

func equalityDeletes(b *icebergtest.Table, partition any, fields []schema.Field, ids []int, rows ...[]any) ice.DataFile {
	return b.File(ice.EntryContentEqDeletes, partition, fields, rows...).EqualityFieldIDs(ids).Build()
}

func TestPositionDeletesOfAMovedTable(t *testing.T) {
	b := icebergtest.New(t, t.TempDir(), 2, logsJSON)
	b.Recorded = "hdfs://namenode:8020/warehouse/logs"
	first, second := dataFile(b, nil, row(1, "a"), row(2, "a")), dataFile(b, nil, row(3, "a"), row(4, "a"))
	b.Commit(first, second, positionDeletes(b, nil, row(first.FilePath(), 0), row(second.FilePath(), 1), row(second.FilePath(), 99)))
	table := open(b.Folder)
	require.Equal(t, [][]any{row(2, "a"), row(3, "a")}, laketest.Rows(t, table))

	before := snapshotOf(t, table)
	b.Commit(dataFile(b, nil, row(5, "a")))
	after := snapshotOf(t, table)
	require.Same(t, before.Files[0], after.Files[0])
	require.Nil(t, after.Files[2].Deletes)
	positions, err := after.Files[1].Deletes.Positions(t.Context())
	require.NoError(t, err)
	require.Equal(t, []uint64{1}, positions.ToArray())
}

func TestDeletionVectors(t *testing.T) {
	b := icebergtest.New(t, t.TempDir(), 3, logsJSON)
	file := dataFile(b, nil, row(1, "a"), row(2, "a"), row(3, "a"))
	b.Commit(file, dataFile(b, nil, row(4, "a")))
	vector := b.Vector(nil, file, 0, 2).Build()
	b.Commit(vector)
	require.Equal(t, [][]any{row(2, "a"), row(4, "a")}, laketest.Rows(t, open(b.Folder)))

	rewrite(t, vector.FilePath(), func(data []byte) []byte { return append(data[:len(data)-5], 1, 2, 3, 4, 5) })
	_, err := laketest.Read(t.Context(), open(b.Folder))
	require.Equal(t, pgerrcode.DataCorrupted, pgerr.Code(err))
}

func TestEqualityDeletes(t *testing.T) {
	b := icebergtest.New(t, t.TempDir(), 2, logsJSON)
	table := open(b.Folder)
	b.PartitionBy(2)
	b.Commit(dataFile(b, "a", row(1, "a"), row(2, "a"), row(nil, "a")), dataFile(b, "b", row(1, "b"), row(2, "b")))

	// An update: the delete spares its own commit's row, and other partitions.
	b.Commit(dataFile(b, "a", row(1, "a")), equalityDeletes(b, "a", logs[:1], []int{1}, row(1), row(nil)))
	require.Equal(t, [][]any{row(2, "a"), row(1, "b"), row(2, "b"), row(1, "a")}, laketest.Rows(t, table))

	b.PartitionBy(0)
	b.Commit(equalityDeletes(b, nil, logs, []int{1, 2}, row(2, "b"), row(1, "c")))
	require.Equal(t, [][]any{row(2, "a"), row(1, "b"), row(1, "a")}, laketest.Rows(t, table))

	b.SetSchema(levelJSON)
	b.Commit()
	require.Equal(t, [][]any{row("a"), row("b"), row("a")}, laketest.Rows(t, table), "deletes outlive their column")
}

func TestEqualityDeletesOnAFieldOfAStruct(t *testing.T) {
	b := icebergtest.New(t, t.TempDir(), 2, `{"id": 3, "name": "s", "required": false, "type": {"type": "struct", "fields": [`+logsJSON+`]}}`)
	within := func(fields ...schema.Field) []schema.Field {
		return []schema.Field{{ID: 3, Name: "s", Type: schema.Type{Kind: schema.Struct, Fields: fields}}}
	}
	b.Commit(b.File(ice.EntryContentData, nil, within(id, level), row(row(1, "a")), row(row(2, "b"))).Build())
	b.Commit(equalityDeletes(b, nil, within(level), []int{2}, row(row("a"))))
	require.Equal(t, [][]any{row(row(2, "b"))}, laketest.Rows(t, open(b.Folder)))
}

func rewrite(t *testing.T, path string, change func([]byte) []byte) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, change(data), 0o600))
}

func TestWrongSizeInAManifest(t *testing.T) {
	b := icebergtest.New(t, t.TempDir(), 2, logsJSON)
	file := dataFile(b, nil, row(1, "a"))
	b.Commit(b.Describe(ice.EntryContentData, ice.ParquetFile, file.FilePath(), nil, 1, 9999).Build())
	require.Equal(t, [][]any{row(1, "a")}, laketest.Rows(t, open(b.Folder)))
}

func TestChoiceOfMetadata(t *testing.T) {
	b := icebergtest.New(t, t.TempDir(), 2, logsJSON)
	rename := func(name string) {
		require.NoError(t, os.Rename(b.MetadataFile, store.Join(b.Folder, "metadata", name)))
	}
	b.Commit(dataFile(b, nil, row(1, "a")))
	rename("99999-a.metadata.json")
	b.Commit(dataFile(b, nil, row(2, "a")))
	rewrite(t, b.MetadataFile, func(data []byte) []byte {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(data)
		require.NoError(t, w.Close())
		return packed.Bytes()
	})
	rename("100000-b.gz.metadata.json")
	require.Len(t, laketest.Rows(t, open(b.Folder)), 2)

	b.Commit(dataFile(b, nil, row(3, "a")))
	rename("100000-c.metadata.json")
	_, err := open(b.Folder).Snapshot(t.Context())
	require.ErrorContains(t, err, "cannot tell whether")
	require.NoError(t, os.WriteFile(store.Join(b.Folder, "metadata", "version-hint.text"), []byte("100000-c\r\n"), 0o600))
	require.Len(t, laketest.Rows(t, open(b.Folder)), 3)
}

func TestRefusals(t *testing.T) {
	edit := func(from, to string) func(*icebergtest.Table) {
		return func(b *icebergtest.Table) {
			rewrite(t, b.MetadataFile, func(data []byte) []byte { return []byte(strings.Replace(string(data), from, to, 1)) })
		}
	}
	for _, c := range []struct {
		code, message string
		harm          func(*icebergtest.Table)
	}{
		{pgerrcode.FeatureNotSupported, "version 4", edit(`"format-version":2`, `"format-version":4`)},
		{pgerrcode.FeatureNotSupported, `column "id": type "vector"`, edit(`"long"`, `"vector"`)},
		{pgerrcode.DataCorrupted, "current snapshot", edit(`"current-snapshot-id":1`, `"current-snapshot-id":5`)},
		{pgerrcode.DataCorrupted, "1 of its 2 data files", edit(`"added-data-files":"1"`, `"total-data-files":"2"`)},
		{pgerrcode.DataCorrupted, "cannot be read", edit(`{`, `[`)},
		{pgerrcode.DataCorrupted, "cut short", func(b *icebergtest.Table) {
			rewrite(t, b.Manifests[0].FilePath(), func(data []byte) []byte {
				const syncMarker = 16 // it ends the header and every block
				return data[:bytes.Index(data, data[len(data)-syncMarker:])+syncMarker]
			})
		}},
		{pgerrcode.UndefinedFile, "m0.avro", func(b *icebergtest.Table) { require.NoError(t, os.Remove(b.Manifests[0].FilePath())) }},
		{pgerrcode.UndefinedTable, "no Iceberg metadata", func(b *icebergtest.Table) { require.NoError(t, os.Remove(b.MetadataFile)) }},
		{pgerrcode.FeatureNotSupported, "ORC", func(b *icebergtest.Table) {
			b.Commit(b.Describe(ice.EntryContentData, ice.OrcFile, b.Folder+"/data/1.orc", nil, 1, 1).Build())
		}},
	} {
		b := icebergtest.New(t, t.TempDir(), 2, logsJSON)
		b.Commit(dataFile(b, nil, row(1, "a")))
		c.harm(b)
		_, err := open(b.Folder).Snapshot(t.Context())
		require.ErrorContains(t, err, c.message)
		require.Equal(t, c.code, pgerr.Code(err), c.message)
	}
}

func FuzzMetadata(f *testing.F) {
	b := icebergtest.New(f, f.TempDir(), 2, logsJSON+`, {"id": 3, "name": "m", "required": false, "initial-default": {"keys": [1], "values": ["1.5"]},
		"type": {"type": "map", "key-id": 4, "key": "int", "value-id": 5, "value": "decimal(3,1)", "value-required": false}}`)
	b.PartitionBy(2)
	b.Commit(dataFile(b, "a", row(1, "a")))
	f.Add(b.Metadata())
	confined := store.Confine(store.Local{}, func() []string { return []string{b.Folder} })
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(b.MetadataFile, data, 0o600))
		if _, err := Open(confined, parquet.NewCache(1<<20), b.Folder).Snapshot(t.Context()); err != nil {
			require.NotEqual(t, pgerrcode.InternalError, pgerr.Code(err), err)
		}
	})
}
