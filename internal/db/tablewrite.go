package db

import (
	"cmp"
	"context"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// tableWrite is a transaction's write. One that may share a commit holds its rows in memory, and
// becomes an ordinary write as soon as it does more than add a few.
type tableWrite struct {
	lake.Writer
	conn     *Conn
	table    *warehouse.Table
	counters map[string]lake.Step
	held     *delivery // nil in an ordinary write
	keys     *keyCheck // nil if the table has none
}

// beginWrite returns the transaction's write to a table, and starts it with begin if need be.
func (c *Conn) beginWrite(ctx context.Context, table *warehouse.Table, begin func(lake.Writable, context.Context) (lake.Writer, error), how sharing) (*tableWrite, error) {
	if table.IsDraft() {
		return c.writeToDraft(ctx, table)
	} else if write := c.txn.write; write != nil {
		if write.table.Name != table.Name {
			return nil, pgerr.New(pgerrcode.FeatureNotSupported, "a transaction can write to only one table").
				WithHint("Commit the writes to %s first.", write.table.Name)
		}
		return write, nil
	}
	write := &tableWrite{conn: c, table: table}
	if err := write.start(ctx, begin, how); err != nil {
		return nil, err
	}
	c.txn.write = write
	return write, c.rebase(ctx, write)
}

func (w *tableWrite) start(ctx context.Context, begin func(lake.Writable, context.Context) (lake.Writer, error), how sharing) error {
	writable, err := w.table.Writable()
	if err == nil && how == unshared {
		err = w.conn.db.shared.settle(ctx, w.table)
	}
	if err != nil {
		return err
	}
	writer, err := begin(writable, ctx)
	if err != nil {
		return inTable(w.table.Name, err)
	}
	if w.keys, err = newKeyCheck(w.conn.db.Scanner, writer.Base()); err != nil {
		writer.Abort(ctx)
		return inTable(w.table.Name, err)
	}
	if w.Writer, w.held = writer, nil; how != unshared && w.keys == nil {
		w.held = &delivery{how: how, tableID: writer.Base().TableID, fields: writer.Base().Fields}
	}
	return nil
}

// commitSharing says how an INSERT or a COPY would be committed now.
func (c *Conn) commitSharing() sharing {
	if c.Settings().Get("synchronous_commit") == "off" && !c.keepsSnapshots() {
		return acknowledged
	}
	return unshared
}

// release makes the write an ordinary one, on a version that has all acknowledged rows.
func (w *tableWrite) release(ctx context.Context) error {
	held := w.held
	if held == nil {
		return nil
	}
	defer w.Abort(ctx) // the one that only checked the rows
	if err := w.start(ctx, lake.Writable.BeginOnLastSeen, unshared); err != nil {
		return err
	} else if w.Base().TableID != held.tableID || !sameFields(w.Base().Fields, held.fields) {
		return errColumnsChanged(w.table)
	}
	return held.appendTo(ctx, w.Writer)
}

func (w *tableWrite) Append(ctx context.Context, batch *schema.Batch) error {
	isSQL := w.held != nil && w.held.how == acknowledged
	if isSQL && w.held.bytes+int64(batch.CopySize(0, batch.Len)) > maxHeldBytes {
		if err := w.release(ctx); err != nil {
			return err
		}
	}
	if w.keys != nil {
		if err := w.keys.add(ctx, w.Writer, batch); err != nil {
			return err
		}
	}
	if w.held == nil {
		return w.Writer.Append(ctx, batch)
	} else if err := w.CheckRows(batch); err != nil { // later, nobody could be told
		return err
	}
	if isSQL {
		batch = batch.Copy(0, batch.Len)
	}
	w.held.batches = append(w.held.batches, batch)
	w.held.bytes += int64(batch.Size() + vectorBytes*len(batch.Columns))
	return nil
}

func (w *tableWrite) Delete(ctx context.Context, rows map[*lake.File]*roaring64.Bitmap) error {
	w.forgetKeys()
	return w.Writer.Delete(ctx, rows)
}

func (w *tableWrite) RollbackTo(ctx context.Context, to lake.Savepoint) {
	w.forgetKeys()
	w.Writer.RollbackTo(ctx, to)
}

func (w *tableWrite) forgetKeys() {
	if w.keys != nil {
		w.keys.stored = nil
	}
}

func (w *tableWrite) Snapshot(ctx context.Context) (*lake.Snapshot, error) {
	if err := w.release(ctx); err != nil {
		return nil, err
	}
	return w.Writer.Snapshot(ctx)
}

func (w *tableWrite) Savepoint(ctx context.Context) (lake.Savepoint, error) {
	if err := w.release(ctx); err != nil {
		return lake.Savepoint{}, err
	}
	return w.Writer.Savepoint(ctx)
}

func (w *tableWrite) Commit(ctx context.Context, options lake.CommitOptions) error {
	options.Counters = w.counters
	if checkReads := options.Check; w.keys != nil {
		options.Check = func(ctx context.Context) (err error) {
			if checkReads != nil {
				err = checkReads(ctx)
			}
			writable, _ := w.table.Writable() // the write began on it
			return cmp.Or(err, w.keys.checkRivals(ctx, writable, w.Base()))
		}
	}
	isBlind := !options.WasRead && options.Check == nil && options.Counters == nil
	if held := w.held; held != nil && isBlind && (held.how != acknowledged || w.conn.commitSharing() == acknowledged) {
		w.Abort(ctx)
		return w.conn.db.shared.deliver(ctx, w.table, held)
	}
	if err := w.release(ctx); err != nil {
		return err
	} else if err := w.Writer.Commit(ctx, options); err != nil {
		return err
	}
	w.conn.db.noteCommit(w.table)
	return nil
}

func (d *DB) noteCommit(table *warehouse.Table) {
	d.Indexer.Wake(table)
	d.Keeper.Wake(table)
}
