// Package warehouse turns names into open tables. A table is recorded in the catalog by CREATE
// TABLE, or discovered in the lake's folders, or listed by a catalog or a share; a name that
// several have means the first of these.
package warehouse

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/semaphore"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/iceberg"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// DefaultSchema holds the tables directly under the lake. It always exists.
const DefaultSchema = "public"

// Config is what a Warehouse works with.
type Config struct {
	// Lake is a path or a URL.
	Lake    string
	Store   store.FS
	Catalog *catalog.Catalog
	Footers *parquet.Cache
	// AllowedLocations are folders that any table may refer to, as a shallow clone does, besides
	// the lake and the registered tables.
	AllowedLocations []string
	// Reserved are the server's own folders, which no table may share. Empty ones are ignored.
	Reserved []string
	// IcebergCatalog is used if its URL is set.
	IcebergCatalog iceberg.RESTConfig
	// Sources come after that catalog, in order.
	Sources []lake.TableSource
	// Logger may be nil.
	Logger *slog.Logger
}

// Warehouse is safe for concurrent use.
type Warehouse struct {
	lake     string
	store    store.FS
	catalog  *catalog.Catalog
	footers  *parquet.Cache
	allowed  []string
	reserved []string
	rest     *iceberg.REST
	sources  []lake.TableSource
	logger   *slog.Logger

	// defining makes statements that create and drop take turns.
	defining *semaphore.Weighted
	// publishing is closed when the latest Commit ends.
	publishing atomic.Pointer[chan struct{}]

	pins pinCache
	// schemaFolders has the names of the lake's folders that were last found to be no table.
	schemaFolders sync.Map

	mutex   sync.RWMutex
	known   map[Name]*Table
	aliases map[lookup]alias
	// roots is what every table may refer to, as of the catalog's rootsGeneration.
	roots           []string
	rootsGeneration uint64
}

// Name is a table's full name.
type Name struct{ Schema, Table string }

// String leaves out the default schema.
func (n Name) String() string {
	if n.Schema == DefaultSchema {
		return n.Table
	}
	return n.Schema + "." + n.Table
}

type lookup struct {
	Name
	foldSchema, foldTable bool
}

type alias struct {
	target  Name
	expires time.Time
}

// New does no I/O. A location that is not valid fails when it is used.
func New(c Config) *Warehouse {
	w := &Warehouse{
		lake: store.CanonicalOrSame(c.Lake), store: c.Store, catalog: c.Catalog, footers: c.Footers, logger: cmp.Or(c.Logger, slog.Default()),
		defining: semaphore.NewWeighted(1), known: make(map[Name]*Table), aliases: make(map[lookup]alias),
	}
	for _, location := range append([]string{c.Lake}, c.AllowedLocations...) {
		if root, err := store.Canonical(location); err == nil {
			w.allowed = append(w.allowed, root)
		}
	}
	for _, location := range c.Reserved {
		if folder, err := store.Canonical(location); err == nil {
			w.reserved = append(w.reserved, folder)
		}
	}
	if c.IcebergCatalog.URL != "" {
		w.rest = iceberg.NewREST(c.IcebergCatalog)
		w.sources = append(w.sources, icebergSource{w})
	}
	w.sources = append(w.sources, c.Sources...)
	return w
}

// Find returns the table of that name. With foldSchema or foldTable, that part may differ in case
// if nothing matches exactly and only one table matches so. A known table costs no I/O.
func (w *Warehouse) Find(ctx context.Context, n Name, foldSchema, foldTable bool) (*Table, error) {
	if n.Schema == "" || n.Table == "" { // which search would take for any
		return nil, undefinedTable(n)
	}
	l := lookup{n, foldSchema, foldTable}
	if t := w.remembered(n); t != nil {
		return t, nil
	}
	w.awaitPublishing(ctx, n)
	w.mutex.RLock()
	a, ok := w.aliases[l]
	w.mutex.RUnlock()
	if ok && time.Now().Before(a.expires) {
		if t := w.remembered(a.target); t != nil {
			return t, nil
		}
	}

	similar, unseen := w.search(ctx, n)
	matches := slices.DeleteFunc(slices.Clone(similar), func(t *Table) bool {
		return !foldSchema && t.Schema != n.Schema || !foldTable && t.Table != n.Table
	})
	switch exact := slices.IndexFunc(matches, func(t *Table) bool { return t.Name == n }); {
	case exact >= 0:
		return matches[exact], nil
	case len(matches) == 1:
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.aliases[l] = alias{matches[0].Name, time.Now().Add(aliasLifetime)}
		return matches[0], nil
	case unseen != nil:
		return nil, unseen
	}
	return nil, undefinedTable(n).WithHint("%s", w.hint(ctx, n, similar))
}

func undefinedTable(n Name) *pgerr.Error {
	return pgerr.New(pgerrcode.UndefinedTable, `relation "%s" does not exist`, n)
}

// remembered returns a table that is recorded, or was found before.
func (w *Warehouse) remembered(n Name) *Table {
	record, recorded := w.catalog.Tables.Get(n.Schema, n.Table)
	switch {
	case recorded && record.Pending == "":
		return w.tableOf(record)
	case record.Pending == catalog.Dropping, record.Pending == catalog.Publishing:
		return nil
	}
	w.mutex.RLock()
	defer w.mutex.RUnlock()
	if t := w.known[n]; t != nil && (t.Origin == Discovered || t.Origin == RESTCatalog) {
		return t
	}
	return nil
}

func (w *Warehouse) hint(ctx context.Context, n Name, similar []*Table) string {
	if len(similar) > 0 {
		quoted := make([]string, len(similar))
		for i, t := range similar {
			quoted[i] = `"` + t.Schema + `"."` + t.Table + `"`
		}
		return "Perhaps you meant " + strings.Join(quoted, " or ") + ", in quotes."
	}
	if format, _ := w.detect(ctx, w.lake); format != "" {
		return "The lake's folder is itself a table. Start the server with --lake set to the folder above it."
	}
	if folder, err := w.folderOf(n); err == nil {
		if files, _ := w.store.List(ctx, folder); len(files) > 0 {
			return "Its folder holds no Delta or Iceberg table. If it holds Parquet files, " +
				"register it with CREATE TABLE ... USING PARQUET LOCATION."
		}
	}
	return `A table is a Delta or Iceberg folder in the lake, or is made or registered by CREATE TABLE. In psql, \dt *.* lists them.`
}

// List returns every table in order of name, without opening any.
func (w *Warehouse) List(ctx context.Context) ([]*Table, error) {
	tables, unseen := w.search(ctx, Name{})
	if unseen != nil && (!isPartial(unseen) || ctx.Err() != nil) {
		return nil, unseen
	} else if unseen != nil {
		w.logger.Warn("some tables could not be listed", "error", unseen)
	}
	return tables, nil
}

// confined returns the Store of the table at root.
func (w *Warehouse) confined(root string) store.FS {
	return store.Confine(w.store, func() []string { return append([]string{root}, w.sharedRoots()...) })
}

func (w *Warehouse) sharedRoots() []string {
	generation := w.catalog.Generation()
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.roots == nil || w.rootsGeneration != generation {
		w.roots, w.rootsGeneration = slices.Clone(w.allowed), generation
		for _, record := range w.catalog.Tables.Where(func(r catalog.Table) bool { return !r.Managed }) {
			w.roots = append(w.roots, rootOf(record.Format, record.Location))
		}
	}
	return w.roots
}
