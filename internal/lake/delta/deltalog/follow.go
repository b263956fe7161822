package deltalog

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// Mark is the place in a log up to which a State was read. It remembers how the file of that
// version looked: a table that was written anew has another file there or none, whatever its
// number of versions, and so has a log that was cleaned past the version.
type Mark struct {
	version  int64
	location string
	info     store.Info
	// next is the location of the next commit.
	next string
	// searched is the last search of a local folder that found no later version.
	searched atomic.Pointer[gapSearch]
}

func (l *Log) mark(ctx context.Context, version int64, name string) (*Mark, error) {
	location := store.Join(l.folder, name)
	info, err := l.store.Stat(ctx, location)
	if err != nil {
		return nil, err
	}
	return &Mark{version: version, location: location, info: info, next: l.commitLocation(version + 1)}, nil
}

// markCommit returns nil if the version has no commit.
func (l *Log) markCommit(ctx context.Context, version int64) (*Mark, error) {
	m, err := l.mark(ctx, version, CommitName(version))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return m, err
}

func (l *Log) intact(ctx context.Context, m *Mark) (bool, error) {
	info, err := l.store.Stat(ctx, m.location)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && info.Size == m.info.Size && info.Modified.Equal(m.info.Modified) && info.Tag == m.info.Tag, err
}

func (l *Log) has(ctx context.Context, location string) (bool, error) {
	_, err := l.store.Stat(ctx, location)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Outlook is what a look at the end of a log showed.
type Outlook struct {
	from *Mark
	// continues says that the log is still the one that was read up to from.
	continues bool
	// next marks the version after from, if there is one.
	next *Mark
	// newest is the log's last version, or unknown.
	newest int64
}

const unknown = -1

// IsCurrent reports whether the log ended at the mark that it was looked at from.
func (o Outlook) IsCurrent() bool { return o.continues && o.newest == o.from.version }

// IsCoveredBy reports whether a state that was read up to a mark, no earlier than the one looked
// from, has every commit that was there to see.
func (o Outlook) IsCoveredBy(m *Mark) bool {
	return o.continues && o.newest != unknown && m.version >= o.newest
}

// Look finds out what follows a mark. It costs three calls of stat on local disk, and three
// simultaneous requests elsewhere.
func (l *Log) Look(ctx context.Context, m *Mark) (Outlook, error) {
	o := Outlook{from: m, newest: unknown}
	_, err := l.all(ctx,
		func() (_ bool, err error) {
			o.next, err = l.markCommit(ctx, m.version+1)
			return o.next == nil, err
		},
		func() (_ bool, err error) {
			o.continues, err = l.intact(ctx, m)
			return o.continues, err
		},
		func() (_ bool, err error) {
			o.newest, err = l.newestFrom(ctx, m)
			return true, err
		},
	)
	if o.next != nil && o.newest == m.version {
		o.newest++
		if l.cannotScan.Load() {
			o.newest = unknown
		}
	}
	return o, err
}

// all reports whether every check holds. On object storage they share one round trip.
func (l *Log) all(ctx context.Context, checks ...func() (bool, error)) (bool, error) {
	if !store.IsRemote(l.root) {
		for _, check := range checks {
			if holds, err := check(); !holds || err != nil {
				return false, err
			}
		}
		return true, nil
	}
	holds := make([]bool, len(checks))
	err := store.Parallel(ctx, len(checks), len(checks), func(_ context.Context, i int) (err error) {
		holds[i], err = checks[i]()
		return err
	})
	return err == nil && !slices.Contains(holds, false), err
}

// Advance brings a state that was read up to the mark to the log's end, and returns it. The outlook is
// from that mark or an earlier one. If the log does not continue that state it returns another. After an
// error the state may be half changed, unless it is returned with its mark.
func (l *Log) Advance(ctx context.Context, state *State, from *Mark, seen Outlook) (*State, *Mark, error) {
	// A cancelled statement must not cost every other one a replay of the whole log, so the state
	// is changed only once all has been read.
	commits, end, err := l.readPast(ctx, from, seen)
	if err != nil && !isDamage(err) {
		return state, from, err
	} else if err != nil || end == nil { // a later checkpoint may make up for a commit that cannot be read
		return l.Load(ctx)
	}
	for _, actions := range commits {
		if state.apply(actions) != nil {
			return l.Load(ctx)
		}
		state.Version++
	}
	return state, end, nil
}

// readPast returns the commits that follow a mark, and the mark of the last. That is nil if the log
// has to be loaded anew.
func (l *Log) readPast(ctx context.Context, from *Mark, seen Outlook) (commits [][]Action, end *Mark, err error) {
	newest, isListed := seen.newest, seen.continues && seen.newest != unknown
	if own := l.written.Load(); own.isAllOf(seen) && seen.from == from {
		actions, err := decode(own.text)
		return [][]Action{actions}, seen.next, err
	} else if !isListed {
		if newest, err = l.probeEnd(ctx, from); err != nil {
			return nil, nil, err
		}
	}
	if newest-from.version > maxAdvance {
		return nil, nil, nil
	}
	end = from
	if found, err := l.all(ctx,
		func() (_ bool, err error) {
			if newest > from.version {
				end, err = l.markCommit(ctx, newest)
			}
			return end != nil, err
		},
		func() (bool, error) {
			for actions, err := range l.Commits(ctx, from.version+1, newest) {
				if err != nil {
					return false, err
				}
				commits = append(commits, actions)
			}
			return true, nil
		},
	); !found {
		return nil, nil, err
	}
	if continues, err := l.continues(ctx, from, end, isListed); !continues {
		return nil, nil, err
	}
	return commits, end, nil
}

// probeEnd asks for the commits past a mark by name, and returns the version before the first that is missing.
func (l *Log) probeEnd(ctx context.Context, from *Mark) (newest int64, _ error) {
	for newest = from.version; newest-from.version <= maxAdvance; {
		found := make([]bool, 1)
		if store.IsRemote(l.root) {
			found = make([]bool, min(2+3*(newest-from.version), store.Overlap))
		}
		if err := store.Parallel(ctx, len(found), len(found), func(ctx context.Context, i int) (err error) {
			found[i], err = l.has(ctx, l.commitLocation(newest+1+int64(i)))
			return err
		}); err != nil {
			return 0, err
		}
		if missing := slices.Index(found, false); missing >= 0 {
			return newest + int64(missing), nil
		}
		newest += int64(len(found))
	}
	return newest, nil
}

// continues reports whether the commits up to end belong to the table that was read up to from,
// and are all that it has. With isListed, a listing has shown the latter.
func (l *Log) continues(ctx context.Context, from, end *Mark, isListed bool) (bool, error) {
	if isListed {
		return l.intact(ctx, from)
	}
	return l.all(ctx,
		func() (bool, error) { return l.intact(ctx, from) },
		func() (bool, error) {
			if newest, err := l.newestFrom(ctx, end); newest == end.version || err != nil {
				return true, err
			}
			return l.has(ctx, end.next) // a busy writer has gone on, which is no gap
		},
	)
}
