package warehouse

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta"
	"github.com/pgsearch/pgsearch/internal/lake/folder"
	"github.com/pgsearch/pgsearch/internal/lake/iceberg"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// The formats of tables.
const (
	Delta   = "delta"
	Iceberg = "iceberg"
	Parquet = "parquet"
)

// Origin says how a table came to be known, which decides what DROP TABLE does.
type Origin int

const (
	// Discovered is a folder of the lake that another program wrote. It cannot be dropped.
	Discovered Origin = iota
	// Managed was created by pgsearch. Dropping it deletes its files.
	Managed
	// External was given a LOCATION. Dropping it only forgets it.
	External
	// RESTCatalog is listed by a catalog or a share. It cannot be dropped.
	RESTCatalog
	// Temporary is a DraftTable that ends with its connection.
	Temporary
	// Uncommitted is a DraftTable that will be Managed if its transaction commits.
	Uncommitted
)

func (o Origin) String() string {
	return [...]string{"discovered", "managed", "external", "catalog", "temporary", "managed"}[o]
}

// Table is a table under one name. It is safe for concurrent use.
type Table struct {
	Name
	Format string
	// Location is the table's URL in the catalog if its Origin is RESTCatalog.
	Location string
	Origin   Origin
	// Owner is the role that made a DraftTable, and empty for any other table.
	Owner string

	warehouse *Warehouse
	open      lake.Table
}

// IsDraft reports whether only one connection knows the table.
func (t *Table) IsDraft() bool { return t.Origin == Temporary || t.Origin == Uncommitted }

// Snapshot returns the table's newest state. Errors name the table.
func (t *Table) Snapshot(ctx context.Context) (*lake.Snapshot, error) {
	snapshot, err := t.open.Snapshot(ctx)
	return snapshot, t.explain(ctx, err)
}

// explain names the table in an error, if there is one, and notices that the table is gone.
func (t *Table) explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() == nil && errors.Is(err, fs.ErrNotExist) && t.vanished(ctx, err):
		t.warehouse.forget(t)
		return undefinedTable(t.Name).WithHint("It was removed a moment ago.")
	}
	return fmt.Errorf(`table "%s": %w`, t.Name, err)
}

// vanished reports whether a table that misses a file is gone altogether.
func (t *Table) vanished(ctx context.Context, cause error) bool {
	switch t.Origin {
	case Discovered:
		format, err := t.warehouse.detect(ctx, t.Location)
		return err == nil && format != t.Format
	case RESTCatalog:
		return pgerr.Code(cause) == pgerrcode.UndefinedTable
	}
	return t.warehouse.remembered(t.Name) == nil
}

// Listed returns the table as one that can be listed in part, or nil. On local disk that would gain too
// little for what it leaves unseen.
func (t *Table) Listed() lake.Listed {
	if listed, ok := t.open.(lake.Listed); ok && store.IsRemote(t.Location) {
		return listed
	}
	return nil
}

// Writable returns the table for writing, if its format allows that.
func (t *Table) Writable() (lake.Writable, error) {
	if table, ok := t.open.(lake.Writable); ok {
		return table, nil
	} else if t.IsDraft() {
		return nil, pgerr.New(pgerrcode.FeatureNotSupported, `table "%s" is temporary or not yet committed, and has no log`, t.Table)
	} else if t.Origin == RESTCatalog && t.Format == Delta {
		return nil, pgerr.New(pgerrcode.FeatureNotSupported, `cannot change table "%s", which is read from a catalog or a share`, t.Name)
	}
	return nil, pgerr.New(pgerrcode.FeatureNotSupported, `cannot change table "%s", whose format is %s`, t.Name, t.Format).
		WithHint("pgsearch writes only Delta tables. Use the engine that wrote this one.")
}

func (w *Warehouse) tableOf(record catalog.Table) *Table {
	origin := External
	if record.Managed {
		origin = Managed
		// The lake may have been moved, or mounted elsewhere, since the record was written.
		record.Location, _ = w.folderOf(Name{record.Schema, record.Name})
	}
	return w.remember(Table{Name: Name{record.Schema, record.Name}, Format: record.Format, Location: record.Location, Origin: origin})
}

// remember returns the one Table with that description, and opens it if it is new.
func (w *Warehouse) remember(t Table) *Table {
	isSame := func(known *Table) bool {
		return known != nil && known.Location == t.Location && known.Format == t.Format && known.Origin == t.Origin
	}
	w.mutex.RLock()
	known := w.known[t.Name]
	w.mutex.RUnlock()
	if isSame(known) {
		return known
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if known := w.known[t.Name]; isSame(known) {
		return known
	}
	fresh := t
	fresh.warehouse = w
	if fresh.open == nil {
		fresh.open = w.openLocked(t.Format, t.Location)
	}
	w.known[t.Name] = &fresh
	return &fresh
}

// openLocked lets two names of one location share its cached state and its queue of commits.
func (w *Warehouse) openLocked(format, location string) lake.Table {
	for _, other := range w.known {
		if other.Location == location && other.Format == format && format != Iceberg { // a discovered one may follow the REST catalog
			return other.open
		}
	}
	s := w.confined(rootOf(format, location))
	switch format {
	case Delta:
		table := delta.Open(s, w.footers, location)
		table.SetNeighbours(func() delta.Neighbours { return w.neighbours(location) })
		return table
	case Iceberg:
		return iceberg.Open(s, w.footers, location)
	}
	return folder.Open(s, w.footers, location)
}

func (w *Warehouse) forget(t *Table) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.known[t.Name] == t {
		delete(w.known, t.Name)
	}
}

// rootOf returns the folder of a table, whose location may be one of its files.
func rootOf(format, location string) string {
	if format == Iceberg {
		return iceberg.Folder(location)
	}
	return location
}

// isReserved reports whether a schema's name belongs to the system.
func isReserved(schema string) bool {
	return strings.HasPrefix(schema, "pg_") || schema == "information_schema" || schema == "pgsearch"
}
