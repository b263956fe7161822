package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/google/uuid"
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/lake/delta"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Create makes a managed Delta table in the lake. The intent is recorded first, so that after a
// crash the table either is managed or does not exist.
func (w *Warehouse) Create(ctx context.Context, n Name, d delta.Definition) (*Table, error) {
	if err := w.defining.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer w.defining.Release(1)
	if err := w.checkPlace(ctx, n, nil); err != nil {
		return nil, err
	}
	location, _ := w.folderOf(n)
	d.ID = uuid.NewString()
	record := catalog.Table{Schema: n.Schema, Name: n.Table, Format: Delta, Location: location, ID: d.ID, Managed: true, Pending: catalog.Creating}
	if err := w.replace(record); err != nil {
		return nil, err
	}
	_, err := delta.Create(ctx, w.confined(location), w.footers, location, d)
	if pgerr.Code(err) == pgerrcode.DuplicateTable { // another writer's, which is not ours to manage
		return nil, errors.Join(err, w.unrecord(record))
	}
	if finishErr := w.finishCreate(context.WithoutCancel(ctx), record); err == nil {
		err = finishErr
	}
	if err != nil {
		return nil, err
	}
	return w.Find(ctx, n, false, false)
}

// finishCreate settles a creation by whether its first commit was made.
func (w *Warehouse) finishCreate(ctx context.Context, record catalog.Table) error {
	t := w.tableOf(record)
	if format, err := w.detect(ctx, t.Location); err != nil {
		return err
	} else if format != Delta {
		w.forget(t)
		return w.discard(ctx, record)
	}
	snapshot, err := t.Snapshot(ctx)
	if err != nil {
		return err
	}
	if record.ID != "" && record.ID != snapshot.TableID { // another writer took the folder after a crash
		w.forget(t)
		return w.unrecord(record)
	}
	record.ID, record.Pending, record.Replaces = snapshot.TableID, "", ""
	return w.catalog.Update(func(txn *catalog.Txn) error {
		w.catalog.Tables.Put(txn, record)
		return nil
	})
}

// checkFolder refuses a folder with other files in it, which DROP TABLE would delete.
func (w *Warehouse) checkFolder(ctx context.Context, n Name, location string) error {
	if n.Schema != DefaultSchema {
		if err := w.checkSchemaFolder(ctx, n.Schema); err != nil {
			return err
		}
	} else if _, isSchema := w.catalog.Schemas.Get(n.Table); isSchema {
		return sharedFolder(n.Table)
	}
	entries, err := w.store.List(ctx, location)
	used, innerErr := store.HoldsFiles(ctx, w.store, location, entries)
	if used || errors.Is(err, syscall.ENOTDIR) {
		return pgerr.New(pgerrcode.DuplicateFile, `cannot create table "%s": %s exists and is not an empty folder`, n, location).
			WithHint("Choose another name, or register what is there with CREATE TABLE ... LOCATION.")
	} else if err := cmp.Or(err, innerErr); err != nil {
		return err
	}
	return w.checkApart(ctx, n, location)
}

// CreateAt makes a Delta table in an empty folder, and registers it.
func (w *Warehouse) CreateAt(ctx context.Context, n Name, location string, d delta.Definition) (*Table, error) {
	return w.register(ctx, n, Delta, location, &d)
}

// Register gives a name to the table at a location, after checking that it can be read. From then
// on other tables may refer to its files, so only a superuser should be let to.
func (w *Warehouse) Register(ctx context.Context, n Name, format, location string) (*Table, error) {
	if format = strings.ToLower(format); !slices.Contains([]string{Delta, Iceberg, Parquet}, format) {
		return nil, pgerr.New(pgerrcode.FeatureNotSupported, "table format %q is not supported", format).
			WithHint("Use DELTA, ICEBERG or PARQUET.")
	}
	return w.register(ctx, n, format, location, nil)
}

func (w *Warehouse) register(ctx context.Context, n Name, format, location string, create *delta.Definition) (*Table, error) {
	location, err := store.Canonical(location)
	if err != nil {
		return nil, err
	}
	if err := w.defining.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer w.defining.Release(1)
	if err := w.checkFree(ctx, n); err != nil {
		return nil, err
	}
	if create != nil {
		if err := w.checkApart(ctx, n, location); err != nil {
			return nil, err
		}
		if _, err := delta.Create(ctx, w.confined(location), w.footers, location, *create); err != nil {
			return nil, err
		}
	}
	record := catalog.Table{Schema: n.Schema, Name: n.Table, Format: format, Location: location}
	t := w.tableOf(record)
	if _, err = t.open.Snapshot(ctx); err == nil {
		err = w.replace(record)
	} else if found, problem := w.detect(ctx, location); problem == nil && found != "" && found != format {
		err = pgerr.From(err).WithHint("The folder holds a table for USING %s.", strings.ToUpper(found))
	}
	if err != nil {
		w.forget(t)
		return nil, fmt.Errorf(`table "%s": %w`, n, err)
	}
	return t, nil
}

// checkFree checks that a new table may have the name.
func (w *Warehouse) checkFree(ctx context.Context, n Name) error {
	if isReserved(n.Schema) {
		return pgerr.New(pgerrcode.InsufficientPrivilege, `cannot create a table in the system schema "%s"`, n.Schema)
	}
	if _, err := w.folderOf(n); err != nil {
		return err
	}
	if record, ok := w.catalog.Tables.Get(n.Schema, n.Table); ok {
		if err := w.finish(ctx, record); err != nil {
			return err
		}
	}
	if _, err := w.FindSchema(ctx, n.Schema, false); err != nil {
		return err
	}
	similar, unseen := w.search(ctx, n) // not Find, which may remember a folder that is gone
	_, isIndex := w.catalog.Indexes.Get(n.Schema, n.Table)
	if _, isView := w.catalog.Views.Get(n.Schema, n.Table); isView || isIndex || slices.ContainsFunc(similar, func(t *Table) bool { return t.Name == n }) {
		return errTaken(n)
	} else if isPartial(unseen) { // a REST catalog that is down does not stop work in the lake
		return nil
	}
	return unseen
}

func errTaken(n Name) error {
	return pgerr.New(pgerrcode.DuplicateTable, `relation "%s" already exists`, n)
}

// replace stores a record, without the indexes and grants that a table of that name once had.
func (w *Warehouse) replace(record catalog.Table) error {
	return w.catalog.Update(func(txn *catalog.Txn) error {
		_, isView := w.catalog.Views.Get(record.Schema, record.Name)
		if _, isTable := w.catalog.Tables.Get(record.Schema, record.Name); isTable || isView {
			return errTaken(Name{record.Schema, record.Name}) // by another server
		}
		w.catalog.ForgetTable(txn, record.Schema, record.Name)
		w.catalog.Tables.Put(txn, record)
		return nil
	})
}

func (w *Warehouse) unrecord(record catalog.Table) error {
	return w.catalog.Update(func(txn *catalog.Txn) error {
		if stored, _ := w.catalog.Tables.Get(record.Schema, record.Name); stored.ID == record.ID { // or it is another server's
			w.catalog.Tables.Delete(txn, record)
		}
		return nil
	})
}
