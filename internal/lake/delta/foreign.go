package delta

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// ErrCatalogManaged is among the causes of the refusal to read a table without its catalog.
var ErrCatalogManaged = errors.New("only the table's catalog knows its newest commits")

func isCatalogFeature(name string) bool {
	return finalName(name) == "catalogManaged" || finalName(name) == "catalogOwned"
}

// layoutOf passes over the feature that asks for a catalog, if the table has one.
func (t *Table) layoutOf(state *deltalog.State) (*layout, error) {
	if _, hasCatalog := t.store.(*ratifiedLog); !hasCatalog {
		return newLayout(state.Protocol, state.Metadata)
	}
	rest := *state.Protocol
	rest.ReaderFeatures = slices.DeleteFunc(slices.Clone(rest.ReaderFeatures), isCatalogFeature)
	l, err := newLayout(&rest, state.Metadata)
	if err == nil {
		l.protocol = state.Protocol
	}
	return l, err
}

// Ratified is what a catalog says of a table's log.
type Ratified struct {
	// Newest is the last version that counts.
	Newest int64
	// Staged names the files in _delta_log/_staged_commits of the versions that may not be published yet.
	Staged map[int64]string
}

// OpenManaged returns a catalog-managed table, which may only be read, and the function that must be told what the
// catalog says before each use.
func OpenManaged(s store.FS, footers *parquet.Cache, location string) (_ *Table, tell func(Ratified)) {
	log := &ratifiedLog{FS: s, folder: store.Join(store.CanonicalOrSame(location), deltalog.Folder)}
	log.said.Store(&Ratified{Newest: -1})
	return Open(log, footers, location), func(said Ratified) {
		for last := log.said.Load(); last.Newest <= said.Newest && !log.said.CompareAndSwap(last, &said); {
			last = log.said.Load()
		}
	}
}

// ratifiedLog shows the log's folder as it will be once the ratified commits, and no others, are published.
type ratifiedLog struct {
	store.FS
	folder string
	said   atomic.Pointer[Ratified]
}

func versionIn(name string) (version int64, isCommit, ok bool) {
	digits, suffix, _ := strings.Cut(name, ".")
	version, err := strconv.ParseInt(digits, 10, 64)
	return version, suffix == "json", err == nil && len(digits) == 20
}

// inPlaceOf reads the file that stands for a location. A staged one may be cleaned away once it is published.
func inPlaceOf[T any](l *ratifiedLog, location string, read func(string) (T, error)) (none T, _ error) {
	name, isInLog := strings.CutPrefix(location, l.folder+"/")
	version, isCommit, ok := versionIn(name)
	switch said := l.said.Load(); {
	case !isInLog || !ok:
	case version > said.Newest:
		return none, &fs.PathError{Op: "open", Path: location, Err: fs.ErrNotExist}
	case isCommit && said.Staged[version] != "":
		if found, err := read(store.Join(l.folder, "_staged_commits", path.Base(said.Staged[version]))); !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
	}
	return read(location)
}

func (l *ratifiedLog) ReadFile(ctx context.Context, location string) ([]byte, error) {
	return inPlaceOf(l, location, func(at string) ([]byte, error) { return l.FS.ReadFile(ctx, at) })
}

// Stat describes a commit alike before and after it is published, or each would seem to have replaced the log.
func (l *ratifiedLog) Stat(ctx context.Context, location string) (store.Info, error) {
	info, err := inPlaceOf(l, location, func(at string) (store.Info, error) { return l.FS.Stat(ctx, at) })
	if _, isCommit, ok := versionIn(path.Base(location)); ok && isCommit {
		info = store.Info{Name: path.Base(location), Size: info.Size}
	}
	return info, err
}

func (l *ratifiedLog) List(ctx context.Context, folder string) ([]store.Info, error) {
	said := l.said.Load() // before the listing, which then has all that has been published since
	files, err := l.FS.List(ctx, folder)
	if folder != l.folder {
		return files, err
	}
	return said.amend(files), err
}

func (l *ratifiedLog) NamesAfter(ctx context.Context, folder, after string) ([]string, error) {
	said := l.said.Load()
	names, err := l.FS.NamesAfter(ctx, folder, after)
	if folder != l.folder {
		return names, err
	}
	files := make([]store.Info, len(names))
	for i, name := range names {
		files[i].Name = name
	}
	names = names[:0]
	for _, file := range said.amend(files) {
		names = append(names, file.Name)
	}
	return names, err
}

func (r *Ratified) amend(files []store.Info) []store.Info {
	files = slices.DeleteFunc(files, func(file store.Info) bool {
		version, isCommit, ok := versionIn(file.Name)
		return ok && (version > r.Newest || isCommit && r.Staged[version] != "")
	})
	for version := range r.Staged {
		if version <= r.Newest {
			files = append(files, store.Info{Name: deltalog.CommitName(version)})
		}
	}
	slices.SortFunc(files, func(a, b store.Info) int { return strings.Compare(a.Name, b.Name) })
	return files
}

// Described presents a table that has no log to read, since a server lists its actions. It is not safe for concurrent use.
type Described struct {
	table *Table
	state *deltalog.State
	last  *view
}

// NewDescribed returns one whose files are under a location of a store.
func NewDescribed(s store.FS, location string) *Described {
	return &Described{table: &Table{store: s, root: location}, state: deltalog.NewState(location)}
}

// Snapshot takes all actions of a version. It returns the last snapshot again if nothing has changed.
func (d *Described) Snapshot(version int64, actions []deltalog.Action) (*lake.Snapshot, error) {
	changed, err := d.state.Become(version, actions)
	if err != nil {
		d.state, d.last = deltalog.NewState(d.table.root), nil
		return nil, err
	} else if changed || d.last == nil {
		d.last = d.table.viewOf(d.state, nil, d.last)
	}
	return d.last.snapshot, d.last.refusal
}
