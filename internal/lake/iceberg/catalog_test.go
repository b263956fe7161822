package iceberg

import (
	"net/http"
	"os"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/pgsearch/pgsearch/internal/lake/iceberg/icebergtest"
	"github.com/pgsearch/pgsearch/internal/lake/laketest"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// What package rest does.
const catalogTries, statusLoginExpired = 3, 419

func anySchema(string) bool { return true }

func TestCatalog(t *testing.T) {
	b, server := icebergtest.New(t, t.TempDir(), 2, logsJSON), icebergtest.StartCatalog(t)
	b.Commit(dataFile(b, nil, row(1, "a")))
	server.Publish("ops", "a/b c", b)
	server.Publish("ops", "logs", b)
	server.Publish("ops.eu", "logs", b)
	server.Publish("web", "hits", b)
	catalog := NewREST(RESTConfig{URL: server.URL + "/", Warehouse: icebergtest.Warehouse, Credential: icebergtest.Credential})
	tables, err := catalog.Tables(t.Context(), func(schema string) bool { return schema != "web" })
	require.NoError(t, err)
	require.Equal(t, []TableName{{[]string{"ops"}, "a/b c"}, {[]string{"ops"}, "logs"}, {[]string{"ops", "eu"}, "logs"}}, tables)

	table := catalog.Open(tables[0], parquet.NewCache(1<<20), func(root string) store.FS {
		require.Equal(t, b.Folder, root)
		return store.Local{}
	})
	first := snapshotOf(t, table)
	b.Commit(dataFile(b, nil, row(2, "a")))
	server.Fail(catalogTries - 1)
	require.Same(t, first, snapshotOf(t, table), "a commit counts once the catalog has it")
	server.Publish("ops", "a/b c", b)
	require.Len(t, laketest.Rows(t, table), 2)

	server.Fail(catalogTries)
	_, err = table.Snapshot(t.Context())
	require.Equal(t, pgerrcode.IOError, pgerr.Code(err))
	server.Publish("ops", "a/b c", nil)
	_, err = table.Snapshot(t.Context())
	require.Equal(t, pgerrcode.UndefinedTable, pgerr.Code(err))
}

func TestCatalogLogins(t *testing.T) {
	server := icebergtest.StartCatalog(t)
	for config, want := range map[RESTConfig]string{
		{Token: icebergtest.Token}:   "",
		{}:                           pgerrcode.InsufficientPrivilege,
		{Token: "wrong"}:             pgerrcode.InsufficientPrivilege,
		{Credential: "reader:wrong"}: pgerrcode.InsufficientPrivilege,
	} {
		config.URL, config.Warehouse = server.URL, icebergtest.Warehouse
		_, err := NewREST(config).Tables(t.Context(), anySchema)
		require.Equal(t, want, pgerr.Code(err), config)
	}
}

func TestRefusedTokenLeadsToOneNewLogin(t *testing.T) {
	server := icebergtest.StartCatalog(t)
	catalog := NewREST(RESTConfig{URL: server.URL, Warehouse: icebergtest.Warehouse, Credential: icebergtest.Credential})
	for round, status := range []int{http.StatusUnauthorized, statusLoginExpired, http.StatusUnauthorized} {
		var queries errgroup.Group
		for range 8 {
			queries.Go(func() error {
				_, err := catalog.Tables(t.Context(), anySchema)
				return err
			})
		}
		require.NoError(t, queries.Wait())
		require.Equal(t, round+1, server.Revoke(status))
	}
}

func TestFolderWaitsForTheCatalogThatWroteIt(t *testing.T) {
	lake, server := t.TempDir(), icebergtest.StartCatalog(t)
	b := icebergtest.New(t, store.Join(lake, "logs"), 2, logsJSON)
	b.Commit(dataFile(b, nil, row(1, "a")))
	openFolder := func() *Table {
		return NewREST(RESTConfig{URL: server.URL, Warehouse: icebergtest.Warehouse, Token: icebergtest.Token}).OpenFolder(
			TableName{[]string{"ops"}, "logs"}, b.Folder, lake, parquet.NewCache(1<<20), func(string) store.FS { return store.Local{} })
	}
	server.Fail(catalogTries)
	require.Len(t, laketest.Rows(t, openFolder()), 1, "no catalog wrote it")

	require.NoError(t, os.Rename(b.MetadataFile, store.Join(b.Folder, "metadata", "00001-a.metadata.json")))
	table := openFolder()
	server.Fail(catalogTries)
	_, err := table.Snapshot(t.Context())
	require.Equal(t, pgerrcode.IOError, pgerr.Code(err))
	require.Len(t, laketest.Rows(t, table), 1)
	server.Fail(catalogTries)
	require.Len(t, laketest.Rows(t, table), 1, "the catalog is known not to have it")
}

func TestFolderAndItsNamesakeOutsideTheLake(t *testing.T) {
	lake, server := t.TempDir(), icebergtest.StartCatalog(t)
	old, remade := icebergtest.New(t, store.Join(lake, "logs"), 2, logsJSON), icebergtest.New(t, t.TempDir(), 2, logsJSON)
	old.Commit(dataFile(old, nil, row(1, "old")))
	remade.Commit(dataFile(remade, nil, row(2, "new")))
	openFolder := func(folder string) *Table {
		return NewREST(RESTConfig{URL: server.URL, Warehouse: icebergtest.Warehouse, Credential: icebergtest.Credential}).OpenFolder(
			TableName{[]string{"ops"}, "logs"}, folder, lake, parquet.NewCache(1<<20), func(string) store.FS { return store.Local{} })
	}
	shows := func(table *Table, want []any, why string) {
		require.Equal(t, [][]any{want}, laketest.Rows(t, table), why)
	}
	server.Publish("ops", "logs", remade)
	shows(openFolder(old.Folder), row(1, "old"), "no catalog wrote it")

	require.NoError(t, os.Rename(old.MetadataFile, store.Join(old.Folder, "metadata", "00001-a.metadata.json")))
	shows(openFolder(old.Folder), row(2, "new"), "after a restart")
	require.NoError(t, os.CopyFS(lake+"/copy", os.DirFS(old.Folder)))
	shows(openFolder(lake+"/copy"), row(1, "old"), "no catalog wrote it there")

	table := openFolder(old.Folder)
	server.Publish("ops", "logs", nil)
	shows(table, row(1, "old"), "dropped")
	server.Publish("ops", "logs", remade)
	shows(table, row(2, "new"), "made again")

	for status, code := range map[int]string{http.StatusForbidden: pgerrcode.InsufficientPrivilege, http.StatusBadRequest: pgerrcode.IOError} {
		table := openFolder(old.Folder)
		_, err := table.source.(*folderOrSuccessor).successor.catalog.loadRoutes(t.Context())
		require.NoError(t, err)
		server.Revoke(status)
		_, err = table.Snapshot(t.Context())
		require.Equal(t, code, pgerr.Code(err), "the old rows are no stand-in")
	}
}
