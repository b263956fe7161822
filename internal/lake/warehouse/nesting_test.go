package warehouse

import (
	"os"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/cloud"
	"github.com/pgsearch/pgsearch/internal/lake/cloud/cloudtest"
	"github.com/pgsearch/pgsearch/internal/lake/laketest"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

var other = Name{DefaultSchema, "other"}

func (f *fixture) register(n Name, format, location string) *Table {
	f.Helper()
	t, err := f.Register(f.Context(), n, format, location)
	require.NoError(f, err)
	return t
}

func (f *fixture) vacuum(t *Table) []string {
	f.Helper()
	table, err := t.Writable()
	require.NoError(f, err)
	removed, err := table.Vacuum(f.Context(), lake.VacuumOptions{Retain: new(time.Duration(0)), SkipRetentionCheck: true})
	require.NoError(f, err)
	return removed
}

func TestNewTablesNeedAFolderOfTheirOwn(t *testing.T) {
	f, ctx, outside := newFixture(t), t.Context(), t.TempDir()
	f.config.Reserved = []string{outside + "/state", f.lake + "/segments", ""}
	f.restart()
	require.Equal(t, pgerrcode.DuplicateFile, codeOf(f.CreateAt(ctx, other, f.lake, definition)))
	managed := f.create(logs).Location
	f.put(outside+"/used/a.parquet", laketest.Parquet(t, fields))
	f.put(outside+"/files/a.parquet", laketest.Parquet(t, fields))
	f.register(Name{DefaultSchema, "files"}, Parquet, outside+"/files")
	require.NoError(t, os.Symlink(managed, outside+"/link"))
	for _, location := range []string{
		outside, outside + "/used", outside + "/used/a.parquet", outside + "/files/new", outside + "/state", outside + "/state/spill/new",
		managed + "/day=1/new", outside + "/link/new", f.writeDelta(outside+"/delta") + "/a/b", f.writeIceberg(outside+"/iceberg").Folder + "/data/new",
	} {
		require.Equal(t, pgerrcode.DuplicateFile, codeOf(f.CreateAt(ctx, other, location, definition)), location)
		require.NoDirExists(t, location+"/_delta_log")
	}
	require.Equal(t, pgerrcode.DuplicateFile, codeOf(f.Create(ctx, Name{DefaultSchema, "segments"}, definition)))
	require.Equal(t, pgerrcode.DuplicateTable, codeOf(f.CreateAt(ctx, other, managed, definition)))

	f.put(outside+"/volume/.keep", nil)
	require.Empty(t, codeOf(f.CreateAt(ctx, other, outside+"/volume", definition)))

	f.config.Lake = outside + "/state/lake"
	f.restart()
	f.create(Name{DefaultSchema, "fresh"})
	f.config.Lake = outside + "/delta"
	f.restart()
	require.Equal(t, pgerrcode.DuplicateFile, codeOf(f.Create(ctx, Name{DefaultSchema, "inner"}, definition)))
}

func TestWhatLiesInsideATableSurvivesIt(t *testing.T) {
	for name, fill := range map[string]func(f *fixture, root string){
		"delta":     func(f *fixture, root string) { f.writeDelta(root + "/day=1/inner") },
		"hidden":    func(f *fixture, root string) { f.writeDelta(root + "/_archive/inner") },
		"iceberg":   func(f *fixture, root string) { f.writeIceberg(root + "/inner") },
		"files":     func(f *fixture, root string) { f.put(root+"/exports/day=1/a.parquet", nil) },
		"partition": func(f *fixture, root string) { f.put(root+"/day=1/a.parquet", nil) },
		"twin":      func(f *fixture, root string) { f.register(other, Delta, root) },
		"registered files": func(f *fixture, root string) {
			f.put(root+"/a.parquet", laketest.Parquet(f, fields))
			f.register(other, Parquet, root)
		},
		"registered through a link": func(f *fixture, root string) {
			f.put(root+"/day=1/a.parquet", laketest.Parquet(f, fields))
			link := f.TempDir() + "/link"
			require.NoError(f, os.Symlink(root+"/day=1", link))
			f.register(other, Parquet, link)
		},
		"segments": func(f *fixture, root string) {
			f.put(root+"/index=1/segment", nil)
			f.config.Reserved = []string{root + "/index=1"}
			f.restart()
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			fill(f, f.create(logs).Location)
			require.Empty(t, f.vacuum(f.find(logs)))
			require.Equal(t, pgerrcode.DependentObjectsStillExist, pgerr.Code(f.Drop(t.Context(), f.find(logs))))
			require.Empty(t, codeOf(f.find(logs).Snapshot(t.Context())))
		})
	}
}

func TestRecoverySparesWhatCameAfterTheCrash(t *testing.T) {
	for _, c := range []struct {
		pending catalog.Pending
		folder  string
		want    []string
	}{
		{catalog.Creating, "logs", []string{"logs delta discovered"}},
		{catalog.Dropping, "logs", []string{"logs delta discovered"}},
		{catalog.Dropping, "logs/inner", []string{"logs.inner delta discovered"}},
	} {
		f := newFixture(t)
		require.NoError(t, os.RemoveAll(f.create(logs).Location))
		record, _ := f.catalog.Tables.Get(logs.Schema, logs.Table)
		record.Pending = c.pending
		require.NoError(t, f.unrecord(record))
		require.NoError(t, f.replace(record))
		f.writeDelta(c.folder)
		f.restart()
		require.NoError(t, f.Recover(t.Context()))
		require.Equal(t, c.want, f.listed())
	}
}

func TestDropsLeaveFilesThatTookThePlace(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	table := f.create(logs)
	require.NoError(t, os.RemoveAll(table.Location))
	f.put(table.Location+"/a.parquet", nil)
	require.NoError(t, f.Drop(ctx, table))
	require.FileExists(t, table.Location+"/a.parquet")
	require.Empty(t, f.listed())

	require.NoError(t, f.CreateSchema(ctx, "notes"))
	f.put(f.lake+"/notes", nil)
	require.NoError(t, f.DropSchema(ctx, "notes"))
	require.FileExists(t, f.lake+"/notes")
}

func TestAbandonedLocationCanBeUsedAgain(t *testing.T) {
	f, folder := newFixture(t), t.TempDir()
	for range 2 {
		table, err := f.CreateAt(t.Context(), logs, folder, definition)
		require.NoError(t, err)
		require.NoError(t, os.MkdirAll(folder+"/day=1/hour=2", 0o700))
		require.NoError(t, f.Abandon(t.Context(), table))
		require.DirExists(t, folder)
	}
}

func TestNestingInObjectStorage(t *testing.T) {
	cloudtest.StartS3(t)
	f, ctx := newFixture(t), t.Context()
	f.config.Lake, f.config.Store = cloudtest.Bucket+"/lake", cloud.NewRouter()
	f.restart()
	put := func(location string) {
		require.NoError(t, store.WriteFile(ctx, f.store, location, store.Replace, []byte("x")))
	}
	table := f.create(logs)
	put(f.lake + "/used/a.parquet")
	for _, location := range []string{f.lake + "/used", table.Location + "/inner", store.Parent(f.lake)} {
		require.Equal(t, pgerrcode.DuplicateFile, codeOf(f.CreateAt(ctx, other, location, definition)), location)
	}
	require.Empty(t, codeOf(f.CreateAt(ctx, other, table.Location+"-2", definition)))

	inner := table.Location + "/day=1/_delta_log/00000000000000000000.json"
	put(inner)
	require.Equal(t, pgerrcode.DependentObjectsStillExist, pgerr.Code(f.Drop(ctx, table)))
	require.NoError(t, f.store.Remove(ctx, inner))
	require.NoError(t, f.Drop(ctx, table))
	require.NoError(t, f.Drop(ctx, f.create(logs)))
	require.Equal(t, []string{"logs-2 delta discovered", "other delta external"}, f.listed())
}
