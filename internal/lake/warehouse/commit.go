package warehouse

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/lake/delta"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// A transaction's tables come and go in three steps:
//
//  1. Each new table is staged in its folder, where no reader sees it. After a crash it is discarded.
//  2. One change of the catalog marks the new tables as Publishing, and the old ones as Dropping. That is the commit.
//  3. The old files are deleted, and the new logs are started. After a crash this is done again.
//
// Rows that the transaction writes to another table are committed by that table's log. Step 2 is then in two parts, so that
// a crash loses no row: the tables with new names before those rows, and the drops and replacements after them.

// TableChange is what a transaction does to the set of tables.
type TableChange struct {
	// Created has drafts whose writes have just had a Savepoint.
	Created []*DraftTable
	Dropped []Doomed
	// Equip adds a new table's grants and indexes to its record. Clear deals with what depends on the dropped ones, and may refuse.
	Equip func(*catalog.Txn, *DraftTable) error
	Clear func(*catalog.Txn) error
	// Check may refuse the change once the new tables are staged, which can take long.
	Check func() error
	// Write, if set, commits the rows for another table.
	Write func() error
}

// Commit makes a change. If it fails nothing is changed, unless the SQLSTATE is 40003.
func (w *Warehouse) Commit(ctx context.Context, c TableChange) error {
	if err := w.defining.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.defining.Release(1)
	if err := w.recheckDrops(ctx, c.Dropped); err != nil {
		return err
	}
	published := make(chan struct{})
	w.publishing.Store(&published)
	defer close(published)

	var records []catalog.Table
	var err error
	for i := 0; i < len(c.Created) && err == nil; i++ {
		var record catalog.Table
		if record, err = w.intend(ctx, c.Created[i], c.Dropped); err == nil {
			records, err = append(records, record), c.Created[i].Rows.Stage(ctx, w.confined(record.Location), record.Location)
		}
	}
	if err == nil {
		err = c.Check()
	}
	isWritten := false
	if err == nil {
		isWritten, err = w.decide(c, records)
	}
	ctx = context.WithoutCancel(ctx)
	if err == nil {
		return inDoubt(true, "the transaction is committed, but its tables are not all in place until the server restarts", w.finishChange(ctx, c))
	}
	mayBeWritten := isWritten || pgerr.Code(err) == pgerrcode.StatementCompletionUnknown
	for _, record := range records {
		if stored, _ := w.catalog.Tables.Get(record.Schema, record.Name); stored.ID == record.ID {
			record = stored
		}
		if mayBeWritten && record.Pending == catalog.Publishing {
			err = errors.Join(err, w.finishPublish(ctx, record))
		} else {
			err = errors.Join(err, w.discard(ctx, record))
		}
	}
	return inDoubt(isWritten, "the rows and the tables with new names are committed, but no table is dropped", err)
}

func inDoubt(is bool, outcome string, err error) error {
	if is && err != nil {
		return pgerr.New(pgerrcode.StatementCompletionUnknown, "%s: %v", outcome, err)
	}
	return err
}

func errOvertaken(n Name) error {
	return pgerr.New(pgerrcode.SerializationFailure, `could not commit because table "%s" was created or dropped meanwhile`, n).
		WithHint("Run the transaction again.")
}

func (w *Warehouse) recheckDrops(ctx context.Context, dropped []Doomed) error {
	for _, old := range dropped {
		if !w.isUnchanged(old.record) {
			return errOvertaken(old.Name)
		} else if now, err := w.doom(ctx, old.Table); err != nil {
			return err
		} else if now.deletesFiles != old.deletesFiles {
			return errOvertaken(old.Name)
		}
	}
	return nil
}

func (w *Warehouse) isUnchanged(record catalog.Table) bool {
	stored, _ := w.catalog.Tables.Get(record.Schema, record.Name)
	return stored == record
}

// intend returns a new table's record, and stores it as Creating unless the name still has another.
func (w *Warehouse) intend(ctx context.Context, d *DraftTable, dropped []Doomed) (catalog.Table, error) {
	old := doomedNamed(dropped, d.Name)
	location, _ := w.folderOf(d.Name) // checkPlace refuses a name that has none
	record := catalog.Table{Schema: d.Schema, Name: d.Name.Table, Format: Delta, Location: location, ID: d.id, Managed: true, Pending: catalog.Creating}
	switch err := w.checkPlace(ctx, d.Name, old); {
	case err != nil:
		return record, err
	case old == nil:
		return record, w.replace(record)
	case old.deletesFiles:
		record.Replaces = old.record.ID
	}
	return record, nil
}

// decide is step 2. Records has those of the new tables, in order.
func (w *Warehouse) decide(c TableChange, records []catalog.Table) (isWritten bool, _ error) {
	create := func(txn *catalog.Txn, replacing bool) error {
		for i, record := range records {
			if d := c.Created[i]; replacing == (doomedNamed(c.Dropped, d.Name) != nil) {
				if !replacing && !w.isUnchanged(record) {
					return errOvertaken(d.Name)
				}
				record.Pending = catalog.Publishing
				w.catalog.Tables.Put(txn, record)
				if err := c.Equip(txn, d); err != nil {
					return err
				}
			}
		}
		return nil
	}
	drop := func(txn *catalog.Txn) error {
		for _, old := range c.Dropped {
			if !w.isUnchanged(old.record) {
				return errOvertaken(old.Name)
			}
			old.mark(w.catalog, txn)
		}
		return errors.Join(c.Clear(txn), create(txn, true))
	}
	if c.Write == nil {
		return false, w.catalog.Update(func(txn *catalog.Txn) error { return errors.Join(drop(txn), create(txn, false)) })
	}
	// The drops are tried on a change that is thrown away, since they must not be refused after the rows.
	if err := w.catalog.Update(func(txn *catalog.Txn) error { return errors.Join(drop(new(catalog.Txn)), create(txn, false)) }); err != nil {
		return false, err
	} else if err := c.Write(); err != nil {
		return false, err
	}
	return true, w.catalog.Update(drop)
}

// finishChange is step 3. Files that could not be deleted fail no commit.
func (w *Warehouse) finishChange(ctx context.Context, c TableChange) (err error) {
	for _, old := range c.Dropped {
		w.forget(old.Table)
		if record, _ := w.catalog.Tables.Get(old.Schema, old.Name.Table); record.Pending == catalog.Dropping {
			if err := w.finishDrop(ctx, record); err != nil {
				w.logger.Warn("could not finish DROP TABLE", "error", err)
			}
		}
	}
	for _, d := range c.Created {
		record, _ := w.catalog.Tables.Get(d.Schema, d.Name.Table)
		err = errors.Join(err, w.finish(ctx, record))
	}
	return err
}

func (w *Warehouse) finishPublish(ctx context.Context, record catalog.Table) error {
	t := w.tableOf(record)
	defer w.forget(t) // it may have seen the old table
	staged, err := delta.FindStaged(ctx, w.confined(t.Location), t.Location, record.ID)
	if err != nil {
		return err
	} else if staged == nil {
		return w.finishCreate(ctx, record)
	}
	if record.Replaces != "" {
		isGone, err := w.isReplaced(ctx, t, record.Replaces)
		if err == nil && !isGone {
			err = removal{w.store, t.Location, slices.Concat(w.neighbours(t.Location).Inside, staged.Files())}.run(ctx)
		}
		if w.forget(t); err != nil {
			return err
		}
	}
	if err := staged.Publish(ctx); err != nil {
		return err
	}
	return w.finishCreate(ctx, record)
}

// discard forgets a table that never had a log, and deletes what was staged of it.
func (w *Warehouse) discard(ctx context.Context, record catalog.Table) error {
	isDecided := false
	if err := w.catalog.Update(func(txn *catalog.Txn) error {
		stored, _ := w.catalog.Tables.Get(record.Schema, record.Name)
		if isDecided = stored.ID == record.ID && stored.Pending != record.Pending; stored.ID == record.ID && !isDecided {
			stored.Pending = catalog.Discarding
			w.catalog.ForgetTable(txn, record.Schema, record.Name)
			w.catalog.Tables.Put(txn, stored)
		}
		return nil
	}); err != nil || isDecided { // by the server that was creating it
		return err
	}
	location, _ := w.folderOf(Name{record.Schema, record.Name})
	staged, err := delta.FindStaged(ctx, w.confined(location), location, record.ID)
	if staged != nil && err == nil {
		err = staged.Discard(ctx)
	}
	if err != nil {
		return err
	}
	w.removeEmptyTable(ctx, location)
	return w.unrecord(record)
}

// awaitPublishing lets a query wait for a table that this server is committing, which it would otherwise miss for a moment.
func (w *Warehouse) awaitPublishing(ctx context.Context, n Name) {
	record, _ := w.catalog.Tables.Get(n.Schema, n.Table)
	if published := w.publishing.Load(); record.Pending == catalog.Publishing && published != nil {
		select {
		case <-*published:
		case <-ctx.Done():
		}
	}
}
