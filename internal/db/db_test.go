package db

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/index"
	"github.com/pgsearch/pgsearch/internal/data/spool"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/duck"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
	"github.com/pgsearch/pgsearch/internal/upkeep/indexer"
	"github.com/pgsearch/pgsearch/internal/upkeep/keeper"
	"github.com/pgsearch/pgsearch/scan"
)

// openDB returns a database on an empty lake. Nothing in these tests opens a socket.
func openDB(t *testing.T) *DB { return openDBOn(t, store.Local{}, t.TempDir()) }

func openDBOn(t *testing.T, files store.FS, lake string) *DB {
	return openDBWith(t, files, lake, index.StoreConfig{Folder: t.TempDir()})
}

func openDBWith(t *testing.T, files store.FS, lake string, segmentStore index.StoreConfig) *DB {
	logger, footers := slog.New(slog.DiscardHandler), parquet.NewCache(8<<20)
	c := Config{Logger: logger, Observe: func(Report) {}, Spool: &spool.Folder{Path: t.TempDir()}, Scanner: scan.New(scan.Config{Footers: footers})}
	var err error
	c.Catalog, err = catalog.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Catalog.Close()) })
	require.NoError(t, auth.EnsureFirstRole(c.Catalog, "", false))
	c.Warehouse = warehouse.New(warehouse.Config{Lake: lake, Store: files, Catalog: c.Catalog, Footers: footers, Logger: logger})
	segments, err := index.OpenStore(t.Context(), segmentStore)
	require.NoError(t, err)
	t.Cleanup(segments.Close)
	c.Indexer = indexer.New(indexer.Config{Catalog: c.Catalog, Warehouse: c.Warehouse, Segments: segments, Footers: footers, Logger: logger})
	c.Keeper = keeper.New(keeper.Config{})
	c.Engine, err = duck.Open(duck.Config{MemoryLimit: 256 << 20, Spill: c.Spool})
	require.NoError(t, err)
	t.Cleanup(c.Engine.Close)
	d := New(c)
	t.Cleanup(func() { d.Close(t.Context()) })
	return d
}

// client is a Conn, and an Output that writes down what it is given.
type client struct {
	*Conn
	mutex sync.Mutex
	text  strings.Builder
}

func connect(t *testing.T, d *DB, role string) (*client, error) {
	c := new(client)
	conn, err := d.Connect(Login{Role: role, OnNotice: func(severity string, notice *pgerr.Error) { c.say(severity, ": ", notice.Message) }})
	if c.Conn = conn; err == nil {
		t.Cleanup(conn.Close)
	}
	return c, err
}

func (c *client) say(parts ...any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.text.WriteString(fmt.Sprint(parts...) + "\n")
}

func (c *client) Describe(shape Shape) error {
	var names []string
	for _, column := range shape.Columns {
		names = append(names, column.Name)
	}
	c.say(strings.Join(names, " | "))
	return nil
}

func (c *client) Rows(w Window) error {
	for row := w.From; row < w.To; row++ {
		cells := make([]string, len(w.Columns))
		for i, column := range w.Columns {
			cells[i] = "NULL"
			if values := w.Batch.Columns[i]; !values.IsNull(row) {
				text, err := pgvalue.NewEncoder(column.Type, false, &w.Style)(nil, values, row)
				if err != nil {
					return err
				}
				cells[i] = string(text)
			}
		}
		c.say(strings.Join(cells, " | "))
	}
	return nil
}

func (*client) AwaitRoom() error { return nil }

func (c *client) Done(tag string) error {
	c.say(tag)
	return nil
}

// heard returns what has come since the last call, and then the error.
func (c *client) heard(err error) string {
	if err != nil {
		c.say("ERROR ", pgerr.Code(err), ": ", err)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	defer c.text.Reset()
	return c.text.String()
}

func (c *client) exec(ctx context.Context, sql string) string { return c.heard(c.Exec(ctx, sql, c)) }

// TestScripts runs the files in testdata; -rewrite writes their output anew. A directive names a role,
// with a number if it needs several connections, and each line under it is one call of Exec.
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		d, clients := openDB(t), map[string]*client{}
		datadriven.RunTest(t, path, func(_ *testing.T, data *datadriven.TestData) (output string) {
			c := clients[data.Cmd]
			if c == nil {
				var err error
				if c, err = connect(t, d, strings.TrimRight(data.Cmd, "0123456789")); err != nil {
					return c.heard(err)
				}
				clients[data.Cmd] = c
			}
			for sql := range strings.Lines(data.Input) {
				output += c.exec(t.Context(), sql)
			}
			return output
		})
	})
}
