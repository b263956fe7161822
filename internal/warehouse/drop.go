package warehouse

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/errgroup"

	"github.com/pgsearch/pgsearch/catalog"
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
	record, recorded := w.catalog.Tables.Get(t.Schema, t.Table)
	switch {
	case t.Origin == RESTCatalog:
		return cannotDrop(t).WithHint("Drop it in the Iceberg catalog.")
	case record.Pending == catalog.Creating:
		record.Pending = ""
	case !recorded && t.Origin == Discovered:
		return cannotDrop(t).WithHint("pgsearch deletes only the tables that it created. To remove this one, delete %s.", t.Location)
	case !recorded || record.Pending != "":
		return undefinedTable(t.Name)
	}
	t = w.tableOf(record)
	defer w.forget(t)
	if !record.Managed {
		return w.catalog.Update(func(txn *catalog.Txn) error {
			w.catalog.ForgetTable(txn, t.Schema, t.Table)
			return nil
		})
	}
	if replaced, err := w.isReplaced(ctx, t, record.ID); err != nil {
		return err
	} else if replaced {
		return errors.Join(cannotDrop(t).WithHint("Another program has replaced it. To remove it, delete %s.", t.Location), w.unrecord(record))
	}
	record.Pending = catalog.Dropping
	if err := w.replace(record); err != nil {
		return err
	}
	return w.finish(ctx, record)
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
	switch n := (Name{record.Schema, record.Name}); record.Pending {
	case catalog.Creating:
		return w.finishCreate(ctx, record)
	case catalog.Dropping:
		location, err := w.folderOf(n)
		if err == nil {
			err = w.removeAll(ctx, location)
		}
		if err != nil {
			return fmt.Errorf(`table "%s" is dropped, but not all its files are deleted yet: %w`, n, err)
		}
		return w.unrecord(record)
	}
	return nil
}

// removeAll deletes a folder, following no link in it. The log goes first, so that other readers
// see no table instead of one that lacks files.
func (w *Warehouse) removeAll(ctx context.Context, folder string) error {
	entries, err := w.store.List(ctx, folder)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(entries, func(e store.Info) bool { return e.Name == "_delta_log" }); i > 0 {
		entries[0], entries[i] = entries[i], entries[0]
	}
	files, filesCtx := errgroup.WithContext(ctx)
	files.SetLimit(parallelRequests)
	for _, entry := range entries {
		location := store.Join(folder, entry.Name)
		if !entry.IsFolder || entry.IsLink {
			files.Go(func() (err error) {
				defer pgerr.Recover(&err)
				return w.store.Remove(filesCtx, location)
			})
		} else if err = w.removeAll(filesCtx, location); err != nil {
			break
		}
	}
	if err := errors.Join(files.Wait(), err); err != nil {
		return err
	}
	return w.store.Remove(ctx, folder)
}
