package pgcatalog

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/index"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/db/settings"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/lake/store/storetest"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
	"github.com/pgsearch/pgsearch/internal/upkeep/indexer"
	"github.com/pgsearch/pgsearch/internal/upkeep/keeper"
	"github.com/pgsearch/pgsearch/scan"
)

// testLake has the tables public.logs (indexed), public.broken and "Audit"."Events". Of its
// roles, pgsearch is the superuser, ann may read logs, and bo may do nothing.
type testLake struct {
	Source
	t        *testing.T
	watched  *storetest.Watched
	signaled []uint32
}

// deltaLog describes a table of 10 rows in 3,000 bytes. The catalog opens no data file.
const deltaLog = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":[],"schemaString":"{\"type\":\"struct\",\"fields\":[` +
	`{\"name\":\"id\",\"type\":\"long\",\"nullable\":true},{\"name\":\"Message\",\"type\":\"string\",\"nullable\":true}]}"}}
{"add":{"path":"1.parquet","size":1000,"partitionValues":{},"modificationTime":1,"dataChange":true,"stats":"{\"numRecords\":7}"}}
{"add":{"path":"2.parquet","size":2000,"partitionValues":{},"modificationTime":1,"dataChange":true,"stats":"{\"numRecords\":3}"}}
`

const firstCommit = "/_delta_log/00000000000000000000.json"

func newLake(t *testing.T) *testLake {
	state, err := catalog.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, state.Close()) })
	require.NoError(t, state.Update(func(txn *catalog.Txn) error {
		state.Roles.Put(txn, catalog.Role{Name: "pgsearch", Superuser: true, Verifier: "secret"}, catalog.Role{Name: "ann"}, catalog.Role{Name: "bo"})
		state.Grants.Put(txn, catalog.Grant{Role: "ann", Schema: "public", Table: "logs", Privilege: catalog.Select})
		state.Indexes.Put(txn, catalog.Index{
			Schema: "public", Name: "log_idx", Table: "logs", Columns: []catalog.IndexColumn{{Name: "Message"}, {Name: "dropped"}},
			Options: map[string]string{"tokenizer": "ngram"},
		})
		return nil
	}))
	folder, footers := t.TempDir(), parquet.NewCache(1<<20)
	for table, log := range map[string]string{"/logs": deltaLog, "/Audit/Events": deltaLog, "/broken": "{not JSON\n"} {
		require.NoError(t, store.WriteFile(t.Context(), store.Local{}, folder+table+firstCommit, store.Replace, []byte(log)))
	}
	segments, err := index.OpenStore(t.Context(), index.StoreConfig{Folder: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(segments.Close)

	l := &testLake{Source: Source{Catalog: state, Own: Activity{Database: "db"}}, t: t, watched: storetest.New(store.Local{})}
	l.Warehouse = warehouse.New(warehouse.Config{Lake: folder, Store: l.watched, Catalog: state, Footers: footers})
	l.Keeper = keeper.New(keeper.Config{})
	l.Indexer = indexer.New(indexer.Config{Catalog: state, Warehouse: l.Warehouse, Segments: segments, Footers: footers, Logger: slog.Default()})
	connection := func(id uint32, role, query string) Activity {
		return Activity{ProcessID: id, Role: role, Query: query, Signal: func(bool) { l.signaled = append(l.signaled, id) }}
	}
	l.Connections = func() []Activity {
		return []Activity{connection(1, "pgsearch", "SELECT 'secret'"), connection(2, "ann", "SELECT 2")}
	}
	return l
}

// as returns what a statement of the role sees.
func (l *testLake) as(role string) *System {
	session := &settings.Holder{Login: auth.As(l.Catalog, role)}
	require.NoError(l.t, session.Start(settings.Server{MaxConnections: 1}, nil))
	source := l.Source
	source.Settings = session
	source.Scope = func() names.Scope {
		return names.Scope{Actor: session.Actor(), Path: session.Load().SearchPath(), Warehouse: l.Warehouse, Catalog: l.Catalog}
	}
	return New(l.t.Context(), source)
}

// opened lists the tables whose logs have been read.
func (l *testLake) opened() []string {
	requests := fmt.Sprint(l.watched.Requests(storetest.Open, storetest.ReadFile))
	return slices.DeleteFunc([]string{"logs", "broken", "Events"}, func(table string) bool { return !strings.Contains(requests, table+firstCommit) })
}

func show(t *testing.T, of schema.Type, value any) string {
	if value == nil {
		return ""
	}
	text, err := pgvalue.Format(of, value, nil)
	require.NoError(t, err)
	return text
}

// read returns some columns of a relation, each row as psql -A would print it.
func read(t *testing.T, c *System, name, columns string, filter scan.Filter) (lines []string) {
	t.Helper()
	relation := c.Relation(names.SystemSchema, name)
	require.NotNil(t, relation)
	request := scan.Request{Filter: filter}
	for _, column := range strings.Split(columns, ", ") {
		request.Columns = append(request.Columns, int(columnNumber(relation.Fields, column)-1))
	}
	rows, err := relation.Open(t.Context(), request)
	require.NoError(t, err)
	batch, err := rows.Next()
	require.NoError(t, err)
	for row := range batch.Len {
		var values []string
		for _, column := range batch.Columns {
			values = append(values, show(t, column.Type, column.Value(row)))
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	return lines
}

// invoke calls the first overload that holds its arguments as given.
func invoke(t *testing.T, c *System, name string, args ...any) string {
	t.Helper()
	for _, f := range c.Functions("", name) {
		if slices.EqualFunc(f.Args, args, func(of schema.Type, arg any) bool {
			_, isText := arg.(string)
			return isText == (of.Kind == schema.String)
		}) {
			value, err := f.Call(&pgfunc.Env{Context: t.Context()}, f.Args, args)
			if err != nil {
				return "error " + pgerr.Code(err)
			}
			return show(t, f.Returns, value)
		}
	}
	panic(fmt.Sprint("no function ", name, args))
}
