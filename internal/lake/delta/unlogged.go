package delta

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// Unlogged is a draft: a table that has data files but no log. All of it is one write that is never committed. It serves
// as a temporary table, and as a new one until it is staged. Only Snapshot is safe for concurrent use.
type Unlogged struct {
	write   *txn
	settled atomic.Pointer[lake.Snapshot]
	// serials has the counter of each serial column.
	serials map[string]lake.Step
}

// NewUnlogged returns an empty one, whose files will be in a folder of its own. It does no I/O.
func NewUnlogged(s store.FS, footers *parquet.Cache, folder string, d Definition) (*Unlogged, error) {
	l, err := d.layout()
	if err != nil {
		return nil, err
	}
	t := Open(s, footers, folder)
	state := deltalog.NewState(t.root)
	state.Version, state.Protocol, state.Metadata = 0, l.protocol, l.metadata
	empty := t.viewOf(state, nil, &view{layout: l, snapshot: new(lake.Snapshot)})
	draft := &Unlogged{write: &txn{table: t, base: empty}, serials: map[string]lake.Step{}}
	draft.settled.Store(empty.snapshot)
	return draft, empty.refusal
}

// Snapshot implements lake.Table. It shows the rows as of the last Settle; the Writer's shows them all.
func (d *Unlogged) Snapshot(context.Context) (*lake.Snapshot, error) { return d.settled.Load(), nil }

// Writer returns the draft's one write, which must not be committed. Its Abort deletes the files.
func (d *Unlogged) Writer() lake.Writer { return d.write }

// Settle follows a Savepoint, and deletes the files that only earlier ones need. It returns what takes the place of all of them.
func (d *Unlogged) Settle(ctx context.Context) lake.Savepoint {
	x := d.write
	if len(x.dropped) > 0 {
		live := x.liveFiles()
		x.added, x.dropped = slices.Concat(live, x.dropped), nil
		x.RollbackTo(ctx, lake.Savepoint{Added: len(live)})
	}
	d.settled.Store(x.base.snapshot.WithFiles(filesOf(x.added)))
	return x.position()
}

// TakeSerials is as in lake.Writable.
func (d *Unlogged) TakeSerials(column string, count int) (first int64) {
	l := d.write.base.layout
	counter := l.serialCounter(findColumn(l.fields, column))
	taken := d.serials[counter].To
	d.serials[counter] = lake.Step{To: taken + int64(count)}
	return taken + 1
}

// ContinueSerials takes over the counters of another draft, whose columns are the first of this one's.
func (d *Unlogged) ContinueSerials(other *Unlogged) {
	for column := range other.write.base.layout.fields {
		if step, isUsed := other.serials[other.write.base.layout.serialCounter(column)]; isUsed {
			d.serials[d.write.base.layout.serialCounter(column)] = step
		}
	}
}

// firstCommit returns the actions that make a table of the draft.
func (d *Unlogged) firstCommit() ([]deltalog.Action, error) {
	x, l := d.write, d.write.base.layout
	whole := &proposal{txn: x, CommitOptions: lake.CommitOptions{Counters: d.serials}, adds: x.liveFiles()}
	actions, err := nextCommit{layout: l}.actions([]*proposal{whole})
	if err != nil {
		return nil, err
	}
	operation := "CREATE TABLE"
	if len(whole.adds) > 0 {
		operation = "CREATE TABLE AS SELECT"
	}
	return append(l.creation(operation), actions[1:]...), nil
}
