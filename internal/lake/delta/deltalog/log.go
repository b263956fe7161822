package deltalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"sync/atomic"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Log is the log of the table at one location. It is safe for concurrent use.
type Log struct {
	store   store.FS
	footers *parquet.Cache
	root    string
	folder  string

	// scanDebt is the time, in Unix nanoseconds, at which the scans of a local folder are paid off.
	scanDebt atomic.Int64
	// cannotScan says that the object store has no cheap way to list the end of this log.
	cannotScan atomic.Bool
	written    atomic.Pointer[ownCommit]
}

// New returns the log of the table in the folder root. It does no I/O.
func New(s store.FS, footers *parquet.Cache, root string) *Log {
	return &Log{store: s, footers: footers, root: root, folder: store.Join(root, Folder)}
}

func (l *Log) commitLocation(version int64) string { return store.Join(l.folder, CommitName(version)) }

// Exists reports whether the log has any version.
func (l *Log) Exists(ctx context.Context) (bool, error) {
	found, err := l.list(ctx)
	return err == nil && found.newest >= 0, err
}

// Load reads the newest state. If there is no table, the error is fs.ErrNotExist.
func (l *Log) Load(ctx context.Context) (*State, *Mark, error) {
	l.written.Store(nil) // the table may have been written anew
	var wasPartial bool
	state, mark, err := l.load(ctx, func() (found listing, err error) {
		found, wasPartial, err = l.listRecent(ctx)
		return found, err
	})
	if wasPartial && isDamage(err) { // an older checkpoint may be whole
		return l.load(ctx, func() (listing, error) { return l.list(ctx) })
	}
	return state, mark, err
}

func (l *Log) errNoLog() error {
	return pgerr.New(pgerrcode.UndefinedTable, "no Delta log in %s: %w", l.root, fs.ErrNotExist)
}

// load reads the newest state in a listing.
func (l *Log) load(ctx context.Context, list func() (listing, error)) (*State, *Mark, error) {
	for range loadAttempts {
		found, err := list()
		if err != nil {
			return nil, nil, err
		} else if found.newest < 0 {
			return nil, nil, l.errNoLog()
		}
		mark, err := l.mark(ctx, found.newest, found.newestName)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, nil, err
		}
		state, replayErr := l.replay(ctx, found)
		switch intact, err := l.intact(ctx, mark); {
		case err != nil:
			return nil, nil, err
		case intact:
			return state, mark, replayErr
		}
	}
	return nil, nil, pgerr.New(pgerrcode.SerializationFailure, "the Delta log in %s keeps being replaced while it is read", l.root)
}

// replay starts from the newest checkpoint that can be read, or else from version 0. If nothing
// works it reports what was wrong with the first choice.
func (l *Log) replay(ctx context.Context, found listing) (*State, error) {
	var first error
	for _, start := range append(found.checkpoints, checkpoint{version: -1}) {
		state, err := l.replayFrom(ctx, start, found.newest)
		if !isDamage(err) {
			return state, err
		} else if first == nil {
			first = err
		}
	}
	return nil, first
}

func (l *Log) replayFrom(ctx context.Context, start checkpoint, newest int64) (*State, error) {
	state := NewState(l.root)
	if err := l.readCheckpoint(ctx, start, state); err != nil {
		return nil, err
	}
	for actions, err := range l.Commits(ctx, state.Version+1, newest) {
		if err != nil {
			return nil, err
		}
		state.Version++
		if err := state.apply(actions); err != nil {
			return nil, fmt.Errorf("%s: %w", l.commitLocation(state.Version), err)
		}
	}
	if state.Protocol == nil || state.Metadata == nil {
		return nil, Damaged("the Delta log in %s lacks a protocol or metaData action", l.root)
	}
	return state, nil
}

// Commits yields the actions of each version from first to last, which must all exist. It asks for
// them by name, since a listing that was taken during commits can show gaps that are not there.
func (l *Log) Commits(ctx context.Context, first, last int64) iter.Seq2[[]Action, error] {
	return store.Ahead(ctx, int(last-first+1), nil, func(ctx context.Context, i int) ([]Action, error) {
		return l.ReadCommit(ctx, first+int64(i))
	})
}

// ErrGap says that a commit is missing.
var ErrGap = errors.New("the Delta log has a gap")

// ReadCommit returns the actions of a version that must exist.
func (l *Log) ReadCommit(ctx context.Context, version int64) ([]Action, error) {
	actions, err := l.readJSON(ctx, l.commitLocation(version))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, Damaged("%w: version %d is missing from %s", ErrGap, version, l.folder).
			WithHint("Restore the file %s, or a checkpoint of a later version.", CommitName(version))
	}
	return actions, err
}

func (l *Log) readJSON(ctx context.Context, location string) ([]Action, error) {
	data, err := l.store.ReadFile(ctx, location)
	if err != nil {
		return nil, err
	}
	actions, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", location, err)
	}
	return actions, nil
}
