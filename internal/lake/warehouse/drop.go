package warehouse

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Drop forgets a table with its indexes and grants, and deletes its files if it is managed. The
// table is gone once the intent is recorded; a crash only delays the deletion.
func (w *Warehouse) Drop(ctx context.Context, t *Table) error {
	if err := w.defining.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.defining.Release(1)
	doomed, err := w.doom(ctx, t)
	if err != nil {
		return err
	}
	defer w.forget(doomed.Table)
	if err := w.catalog.Update(func(txn *catalog.Txn) error {
		doomed.mark(w.catalog, txn)
		return nil
	}); err != nil || !doomed.deletesFiles {
		return err
	}
	return w.finishDrop(ctx, doomed.record)
}

// Doomed is a table that has been found fit to drop.
type Doomed struct {
	*Table
	// By is the role that drops it in a transaction.
	By           string
	record       catalog.Table
	deletesFiles bool
}

func doomedNamed(all []Doomed, n Name) *Doomed {
	if i := slices.IndexFunc(all, func(d Doomed) bool { return d.Name == n }); i >= 0 {
		return &all[i]
	}
	return nil
}

func (d Doomed) mark(c *catalog.Catalog, txn *catalog.Txn) {
	if c.ForgetTable(txn, d.record.Schema, d.record.Name); d.deletesFiles {
		d.record.Pending = catalog.Dropping
		c.Tables.Put(txn, d.record)
	}
}

// Doom refuses a table as Drop would, and otherwise returns it for a TableChange.
func (w *Warehouse) Doom(ctx context.Context, t *Table) (Doomed, error) {
	if err := w.defining.Acquire(ctx, 1); err != nil {
		return Doomed{}, err
	}
	defer w.defining.Release(1)
	return w.doom(ctx, t)
}

func (w *Warehouse) doom(ctx context.Context, t *Table) (d Doomed, _ error) {
	record, recorded := w.catalog.Tables.Get(t.Schema, t.Table)
	switch {
	case t.Origin == RESTCatalog:
		return d, cannotDrop(t).WithHint("Drop it in its catalog.")
	case record.Pending == catalog.Creating:
	case !recorded && t.Origin == Discovered:
		return d, cannotDrop(t).WithHint("pgsearch deletes only the tables that it created. To remove this one, delete %s.", t.Location)
	case !recorded || record.Pending != "":
		return d, undefinedTable(t.Name)
	}
	t = w.tableOf(record)
	if d = (Doomed{Table: t, record: record}); !record.Managed {
		return d, nil
	}
	if replaced, err := w.isReplaced(ctx, t, record.ID); err != nil {
		return d, err
	} else if replaced {
		w.forget(t)
		return d, errors.Join(cannotDrop(t).WithHint("Another program has replaced it. To remove it, delete %s.", t.Location), w.unrecord(record))
	}
	if format, err := w.detect(ctx, t.Location); err != nil {
		return d, err
	} else if format == "" { // without its log, nothing shows that the files are still the table's
		w.removeEmptyTable(ctx, t.Location)
		return d, nil
	}
	d.deletesFiles = true
	return d, w.checkAlone(ctx, t)
}

func (w *Warehouse) removeEmptyTable(ctx context.Context, location string) {
	w.removeEmpty(ctx, store.Join(location, deltalog.Folder))
	w.removeEmpty(ctx, location)
}

// Abandon undoes the creation of a table whose first rows could not be written. Unlike Drop it
// also empties a LOCATION again, so that the statement can be repeated.
func (w *Warehouse) Abandon(ctx context.Context, t *Table) error {
	if err := w.Drop(ctx, t); err != nil || t.Origin != External {
		return err
	}
	snapshot, err := t.open.Snapshot(ctx)
	if err != nil || snapshot.Version > 0 {
		return err
	}
	log := store.Join(t.Location, deltalog.Folder)
	if err := w.store.Remove(ctx, store.Join(log, "00000000000000000000.json")); err != nil {
		return err
	}
	w.removeEmpty(ctx, log)
	return nil
}

func cannotDrop(t *Table) *pgerr.Error {
	return pgerr.New(pgerrcode.FeatureNotSupported, `cannot drop table "%s", which pgsearch did not create`, t.Name)
}

// isReplaced reports whether a managed table's folder now holds another table. A table that is
// too damaged to tell can still be dropped.
func (w *Warehouse) isReplaced(ctx context.Context, t *Table, id string) (bool, error) {
	snapshot, err := t.Snapshot(ctx)
	if err == nil {
		return id != "" && snapshot.TableID != id, nil
	} else if ctx.Err() != nil || pgerr.Code(err) == pgerrcode.IOError {
		return false, err
	}
	format, err := w.detect(ctx, t.Location)
	return format == Iceberg, err
}

// Recover finishes the creations and deletions that a crash or a failure cut short. Until then,
// such tables are seen as they will be after it.
func (w *Warehouse) Recover(ctx context.Context) (err error) {
	if err := w.defining.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.defining.Release(1)
	for _, record := range w.catalog.Tables.All() {
		err = errors.Join(err, w.finish(ctx, record))
	}
	return err
}

func (w *Warehouse) finish(ctx context.Context, record catalog.Table) error {
	switch record.Pending {
	case catalog.Creating:
		return w.finishCreate(ctx, record)
	case catalog.Discarding:
		return w.discard(ctx, record)
	case catalog.Publishing:
		return w.finishPublish(ctx, record)
	case catalog.Dropping:
		t := w.tableOf(record)
		defer w.forget(t)
		if replaced, err := w.isReplaced(ctx, t, record.ID); err != nil {
			return err
		} else if replaced {
			return w.unrecord(record)
		}
		return w.finishDrop(ctx, record)
	}
	return nil
}

func (w *Warehouse) finishDrop(ctx context.Context, record catalog.Table) error {
	n := Name{record.Schema, record.Name}
	location, err := w.folderOf(n)
	if err == nil {
		err = removal{w.store, location, w.neighbours(location).Inside}.run(ctx)
	}
	if err != nil {
		return fmt.Errorf(`table "%s" is dropped, but not all its files are deleted yet: %w`, n, err)
	}
	return w.unrecord(record)
}
