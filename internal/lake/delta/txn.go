package delta

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// txn implements lake.Writer. Every data file of this package is written, and committed, by one.
type txn struct {
	table *Table
	base  *view
	// rearranges says that rows only move between files.
	rearranges bool
	// redefines is set if the table's definition changes, and then nothing else does.
	redefines *redefinition
	// chore is set if no client asked for the transaction.
	chore *lake.Chore
	// smallFiles counts those of base that wait for compaction.
	smallFiles int
	// holdsGate says that it keeps chores from committing.
	holdsGate bool

	// added and dropped only grow, so a savepoint is their lengths. An added file may be dropped.
	added   []liveFile
	dropped []liveFile
	// copies has the added files whose rows the table had before, which a DELETE has kept.
	copies map[liveFile]bool
	// rows has the rows that are not yet in a finished file, if there are any.
	rows    *partitionWriter
	uploads uploads
	failed  bool
}

// liveFile is a data file, both as the log and as queries know it.
type liveFile struct {
	entry *deltalog.Entry
	file  *lake.File
}

// Begin implements lake.Writable. It refuses a table whose writers must honour a feature that
// pgsearch does not know.
func (t *Table) Begin(ctx context.Context) (lake.Writer, error) {
	x := &txn{table: t}
	err := x.holdGate(ctx)
	if err == nil {
		x.base, err = t.writable(ctx)
	}
	if err != nil {
		x.releaseGate()
		return nil, err
	}
	return x, nil
}

// BeginOnLastSeen implements lake.Writable.
func (t *Table) BeginOnLastSeen(ctx context.Context) (lake.Writer, error) {
	base, err := t.lastSeen(ctx)
	if err != nil {
		return nil, err
	}
	return &txn{table: t, base: base}, nil
}

// writable returns the newest view, if pgsearch may change the table.
func (t *Table) writable(ctx context.Context) (*view, error) {
	v, err := t.newest(ctx)
	if err != nil {
		return nil, err
	}
	return v, v.layout.checkWritable()
}

// lastSeen is writable without a look for commits, if that can be avoided.
func (t *Table) lastSeen(ctx context.Context) (*view, error) {
	if v := t.current.Load(); v != nil && v.refusal == nil {
		return v, v.layout.checkWritable()
	}
	return t.writable(ctx)
}

func (x *txn) Base() *lake.Snapshot { return x.base.snapshot }

// step runs a part of the transaction. One that fails or panics may have been done by half.
func (x *txn) step(run func() error) error {
	if x.failed {
		return pgerr.New(pgerrcode.InFailedSQLTransaction, "the transaction has failed or ended")
	}
	x.failed = true
	err := run()
	x.failed = err != nil
	return err
}

func (x *txn) Append(ctx context.Context, batch *schema.Batch) error {
	return x.step(func() error {
		if x.rows == nil {
			if err := x.base.layout.checkAppendable(); err != nil {
				return err
			}
			x.rows = &partitionWriter{txn: x, partitions: map[string]*partitionRows{}}
		}
		if err := x.base.layout.checkRows(batch); err != nil {
			return err
		}
		return x.rows.write(ctx, batch)
	})
}

func (x *txn) CheckRows(batch *schema.Batch) error {
	l := x.base.layout
	return cmp.Or(l.checkAppendable(), l.checkRows(batch), l.checkPartitions(batch))
}

func (x *txn) Snapshot(ctx context.Context) (*lake.Snapshot, error) {
	if err := x.holdGate(ctx); err != nil { // a DELETE may follow
		return nil, err
	}
	if here, err := x.Savepoint(ctx); err != nil {
		return nil, err
	} else if here == (lake.Savepoint{}) {
		return x.base.snapshot, nil
	}
	return x.base.snapshot.WithFiles(filesOf(x.liveFiles())), nil
}

func filesOf(live []liveFile) (files []*lake.File) {
	for _, f := range live {
		files = append(files, f.file)
	}
	return files
}

func (x *txn) liveFiles() []liveFile {
	files := make([]liveFile, len(x.base.entries), len(x.base.entries)+len(x.added))
	for i, entry := range x.base.entries {
		files[i] = liveFile{entry, x.base.snapshot.Files[i]}
	}
	return without(append(files, x.added...), x.dropped)
}

// without returns the files that are not among others.
func without(files, others []liveFile) []liveFile {
	excluded := make(map[liveFile]bool, len(others))
	for _, other := range others {
		excluded[other] = true
	}
	return slices.DeleteFunc(slices.Clone(files), func(f liveFile) bool { return excluded[f] })
}

func (x *txn) Savepoint(ctx context.Context) (lake.Savepoint, error) {
	err := x.step(func() error {
		if x.rows != nil {
			defer x.endRows()
			if err := x.rows.finish(ctx); err != nil {
				return err
			}
		}
		return x.uploads.await(ctx)
	})
	return x.position(), err
}

// position is a savepoint whose files may not be stored yet.
func (x *txn) position() lake.Savepoint {
	return lake.Savepoint{Added: len(x.added), Dropped: len(x.dropped)}
}

// endRows discards the appended rows that are not in a finished file.
func (x *txn) endRows() {
	if x.rows != nil {
		for _, p := range x.rows.partitions {
			p.files.abort()
		}
		x.rows = nil
	}
}

// RollbackTo leaves to VACUUM the files that it fails to delete.
func (x *txn) RollbackTo(ctx context.Context, to lake.Savepoint) {
	x.endRows()
	x.uploads.stopFrom(to.Added)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), discardTimeout)
	defer cancel()
	undone := x.added[to.Added:]
	_ = store.Parallel(ctx, store.Overlap, len(undone), func(ctx context.Context, i int) error {
		defer x.table.uncommitted.Delete(undone[i].entry.Location)
		_ = x.table.store.Remove(ctx, undone[i].entry.Location)
		return nil
	})
	x.added, x.dropped, x.failed = x.added[:to.Added], x.dropped[:to.Dropped], false
}

func (x *txn) Abort(ctx context.Context) {
	x.RollbackTo(ctx, lake.Savepoint{})
	x.failed = true
	x.releaseGate()
}
