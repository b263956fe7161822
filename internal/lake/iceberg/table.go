// Package iceberg reads Apache Iceberg tables of format versions 1 to 3.
//
// A metadata file names the current snapshot. Its manifest list names manifests, and those list
// data files and delete files. None of these ever changes, so following a commit costs the new
// metadata file, its manifest list and the manifests that are new.
package iceberg

import (
	"cmp"
	"context"
	"reflect"
	"sync/atomic"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/semaphore"

	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Table is an Iceberg table. It implements lake.Table.
type Table struct {
	source source
	// past is the same source, for when all snapshots are wanted.
	past    source
	footers *parquet.Cache

	current atomic.Pointer[view]
	// following is held to replace current.
	following *semaphore.Weighted
}

// source finds a table's current metadata.
type source interface {
	// newest returns a mark, and the metadata too unless it is the one that last marks.
	newest(ctx context.Context, last mark) (mark, *metadata, error)
	// withAllSnapshots returns a source whose metadata has the earlier snapshots too.
	withAllSnapshots() source
}

// mark tells one metadata file from another. Its stamp makes the next look cheaper.
type mark struct {
	file, content, stamp string
	// isSuccessor says that a catalog's table stands in for a folder's.
	isSuccessor bool
	// byCatalog says that a catalog named the file, and that it is no copy from another folder.
	byCatalog bool
}

// view is one state of the table. It never changes.
type view struct {
	mark   mark
	layout *layout
	// origin is the metadata's record of the snapshot, if the table has one.
	origin    jsonSnapshot
	manifests map[string]*manifest
	files     map[*entry]*lake.File
	snapshot  *lake.Snapshot
}

// Open returns the table in a folder, or as of one metadata file. It does no I/O.
func Open(s store.FS, footers *parquet.Cache, location string) *Table {
	return newTable(fileSource{s, location}, footers)
}

func newTable(from source, footers *parquet.Cache) *Table {
	t := &Table{source: from, past: from.withAllSnapshots(), footers: footers, following: semaphore.NewWeighted(1)}
	t.current.Store(new(view))
	return t
}

// Snapshot implements lake.Table.
func (t *Table) Snapshot(ctx context.Context) (*lake.Snapshot, error) {
	for {
		last := t.current.Load()
		found, m, err := t.source.newest(ctx, last.mark)
		if err != nil {
			return nil, err
		} else if m == nil {
			if found != last.mark {
				stamped := *last
				stamped.mark = found
				t.current.CompareAndSwap(last, &stamped)
			}
			return last.snapshot, nil
		}
		if next, err := t.follow(ctx, last, found, m); next != nil || err != nil {
			return next, err
		}
	}
}

// follow moves from last to the metadata found. It returns nil if the caller must look again,
// because another has meanwhile moved to what may be newer.
func (t *Table) follow(ctx context.Context, last *view, found mark, m *metadata) (*lake.Snapshot, error) {
	if err := t.following.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.following.Release(1)
	if now := t.current.Load(); now.mark.file == found.file && now.mark.content == found.content && now.snapshot != last.snapshot {
		return now.snapshot, nil
	} else if now.snapshot != last.snapshot {
		return nil, nil
	}

	next, err := t.viewOf(ctx, m, last)
	if err != nil {
		return nil, err
	}
	next.mark = found
	t.current.Store(next)
	return next.snapshot, nil
}

// viewOf presents the metadata's current snapshot.
func (t *Table) viewOf(ctx context.Context, m *metadata, last *view) (next *view, err error) {
	next = new(view)
	next.layout, err = newLayout(m, t.footers)
	if err != nil {
		return nil, err
	}
	if last.layout != nil && reflect.DeepEqual(last.layout.shape, next.layout.shape) {
		next.layout = last.layout
	} else {
		last = new(view)
	}
	next.snapshot, err = next.read(ctx, m, last)
	return next, err
}

// read fills the view, with all that it can share with last.
func (v *view) read(ctx context.Context, m *metadata, last *view) (*lake.Snapshot, error) {
	l := v.layout
	snapshot := &lake.Snapshot{TableID: l.id, Location: l.root, Revision: -1, Fields: l.fields, Store: l.store}
	current, err := m.currentSnapshot()
	if current == nil {
		return snapshot, err
	}
	v.origin = *current
	snapshot.Revision, _ = idOf(current.ID)
	manifests, err := l.readManifests(ctx, current, last.manifests)
	if err != nil {
		return nil, err
	}
	deletes := indexDeletes(manifests)
	v.manifests, v.files = make(map[string]*manifest, len(manifests)), make(map[*entry]*lake.File, len(last.files))
	for _, manifest := range manifests {
		v.manifests[manifest.key] = manifest
		for _, e := range manifest.data {
			v.files[e] = l.fileOf(e, deletes.of(e), last.files[e])
			snapshot.Files = append(snapshot.Files, v.files[e])
		}
	}
	if listed := gjson.GetBytes(current.Summary, "total-data-files").Int(); int64(len(snapshot.Files)) < listed {
		return nil, damaged("the manifests of snapshot %s list %d of its %d data files", current.ID, len(snapshot.Files), listed)
	}
	snapshot.Version = cmp.Or(current.Sequence, current.Milliseconds) // format 1 has no sequence numbers
	return snapshot, nil
}

func damaged(format string, args ...any) error {
	return pgerr.New(pgerrcode.DataCorrupted, format, args...)
}

func unsupported(format string, args ...any) error {
	return pgerr.New(pgerrcode.FeatureNotSupported, format, args...)
}
