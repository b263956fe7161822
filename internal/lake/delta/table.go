// Package delta reads and writes Delta Lake tables.
package delta

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deletion"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// Table is a Delta table. It implements lake.Table. A process should have one for a location, so
// that its commits take turns instead of racing.
type Table struct {
	store   store.FS
	footers *parquet.Cache
	root    string
	log     *deltalog.Log

	current atomic.Pointer[view]
	// following is held to use state, and to replace current.
	following *semaphore.Weighted
	state     *deltalog.State
	expiredAt time.Time

	commits *commitQueue
	// uncommitted has the locations of open transactions' files, which Vacuum must spare.
	uncommitted sync.Map
	neighbours  func() Neighbours

	serials serials
	upkeep  upkeepState
}

// view is one version of the table. It never changes.
type view struct {
	mark *deltalog.Mark
	// refusal, if set, says why this version cannot be read. Only mark is set beside it.
	refusal  error
	layout   *layout
	snapshot *lake.Snapshot
	// entries has the log's record of each of the snapshot's files.
	entries []*deltalog.Entry
	// fileActions counts those and the tombstones.
	fileActions int
	lease       lease
}

// Open returns the table in a folder. It does no I/O.
func Open(s store.FS, footers *parquet.Cache, location string) *Table {
	root := store.CanonicalOrSame(location)
	return &Table{
		store: s, footers: footers, root: root, log: deltalog.New(s, footers, root),
		following: semaphore.NewWeighted(1), commits: newCommitQueue(),
		neighbours: func() Neighbours { return Neighbours{} },
		serials:    serials{turn: semaphore.NewWeighted(1), blocks: map[serialKey]serialBlock{}},
		upkeep:     upkeepState{gate: semaphore.NewWeighted(wholeGate)},
	}
}

// Snapshot implements lake.Table.
func (t *Table) Snapshot(ctx context.Context) (*lake.Snapshot, error) {
	v, err := t.newest(ctx)
	if err != nil {
		return nil, err
	}
	return v.snapshot, nil
}

func (t *Table) newest(ctx context.Context) (*view, error) {
	v, seen, err := t.look(ctx)
	if err != nil {
		return nil, err
	} else if seen.IsCurrent() {
		return v, v.refusal
	}
	err = t.catchUp(ctx, seen, func(newest *view, _ *deltalog.State) error {
		v = newest
		return nil
	})
	return v, err
}

// look returns the view last taken, if there is one, and what follows it in the log.
func (t *Table) look(ctx context.Context) (v *view, seen deltalog.Outlook, err error) {
	v = t.current.Load()
	if v != nil {
		seen, err = t.log.Look(ctx, v.mark)
	}
	return v, seen, err
}

// follow reads the log to its end, and lends the state to use.
func (t *Table) follow(ctx context.Context, use func(*view, *deltalog.State) error) error {
	_, seen, err := t.look(ctx)
	if err != nil {
		return err
	}
	return t.catchUp(ctx, seen, use)
}

// catchUp is follow after its look. Callers that saw the same commits share the reading of them.
func (t *Table) catchUp(ctx context.Context, seen deltalog.Outlook, use func(*view, *deltalog.State) error) (err error) {
	if err := t.following.Acquire(ctx, 1); err != nil {
		return err
	}
	defer t.following.Release(1)

	v := t.current.Load()
	var mark *deltalog.Mark
	switch state := t.state; {
	case state == nil:
		t.state, mark, err = t.log.Load(ctx)
	case seen.IsCoveredBy(v.mark):
		mark = v.mark
	default:
		t.state = nil // in case of a panic halfway
		t.state, mark, err = t.log.Advance(ctx, state, v.mark, seen)
	}
	if t.state == nil {
		t.current.Store(nil)
	}
	if err != nil {
		return err
	}
	if v == nil || v.mark != mark {
		state := t.state
		t.state = nil
		v = t.viewOf(state, mark, v)
		t.current.Store(v)
		t.state = state
	}
	if v.refusal != nil {
		return v.refusal
	}
	if now := time.Now(); now.Sub(t.expiredAt) > tombstoneSweepInterval {
		t.expiredAt = now
		if retention, err := v.layout.duration(fileRetentionProperty, defaultFileRetention); err == nil {
			cutoff := now.Add(-retention)
			if v.layout.wantsUpkeep() {
				cutoff = cutoff.Add(-tombstoneGrace)
			}
			t.state.ExpireTombstones(cutoff)
		}
	}
	return use(v, t.state)
}

// viewOf presents a state, with all that it can share with the previous view, which may be nil.
func (t *Table) viewOf(state *deltalog.State, mark *deltalog.Mark, previous *view) *view {
	v := &view{mark: mark, entries: state.Files(), fileActions: state.FileActions(), lease: lease(state.AppVersion(ownPrefix + leaseCounter))}
	if previous != nil && previous.refusal == nil && previous.layout.protocol == state.Protocol && previous.layout.metadata == state.Metadata {
		v.layout = previous.layout
	} else {
		var err error
		if v.layout, err = t.layoutOf(state); err != nil {
			return &view{mark: mark, refusal: err}
		}
		previous = new(view)
	}
	v.snapshot = &lake.Snapshot{
		TableID: state.Metadata.ID, Location: t.root, Version: state.Version, Revision: state.Version, Properties: state.Metadata.Configuration,
		Fields: v.layout.fields, Files: make([]*lake.File, len(v.entries)), PartitionBy: v.layout.partitionColumns, Store: t.store,
	}
	// Files keep their order and new ones come last, so one pass finds those that stay.
	partitions := partitionCache{}
	old := 0
	for i, entry := range v.entries {
		for old < len(previous.entries) && previous.entries[old] != entry {
			old++
		}
		if old < len(previous.entries) {
			v.snapshot.Files[i] = previous.snapshot.Files[old]
			continue
		}
		var err error
		if v.snapshot.Files[i], err = t.fileOf(v.layout, entry, partitions); err != nil {
			return &view{mark: mark, refusal: err}
		}
	}
	return v
}

func (t *Table) fileOf(l *layout, entry *deltalog.Entry, partitions partitionCache) (*lake.File, error) {
	partition, err := partitions.parse(l, entry.PartitionValues)
	if err != nil {
		return nil, deltalog.Damaged("the log entry of %s: %w", entry.Location, err)
	}
	file := &lake.File{Location: entry.Location, Size: entry.Size, Identity: identityOf(entry.Add), Rows: -1, Partition: partition}
	if stats := newStatistics(l, entry.Stats); stats != nil {
		file.Statistics, file.Rows = stats, stats.rows
	}
	if entry.DeletionVector != nil {
		file.Deletes = deletion.Of(t.store, t.root, entry)
	}
	return file, nil
}

// identityOf uses what writers copy when they add a file again, with another deletion vector or in
// a RESTORE. The protocol forbids reusing a path; the size and time guard against those that do.
func identityOf(add *deltalog.Add) string {
	path, _ := url.PathUnescape(add.Path) // the log has checked it
	return strings.Join([]string{path, strconv.FormatInt(add.Size, 10), strconv.FormatInt(add.ModificationTime, 10)}, "|")
}
