package deltalog

import (
	"context"
	"errors"
	"slices"

	"github.com/pgsearch/pgsearch/internal/lake"
)

// LoadVersion reads the state at a version, which is not negative.
func (l *Log) LoadVersion(ctx context.Context, version int64) (*State, *Mark, error) {
	return l.load(ctx, func() (listing, error) {
		files, err := l.store.List(ctx, l.folder)
		if err != nil {
			return listing{}, err
		}
		return listingOf(files).upTo(version)
	})
}

// upTo returns the listing as it was when the version was the newest.
func (f listing) upTo(version int64) (listing, error) {
	if f.newest < 0 {
		return f, nil
	} else if version > f.newest {
		return f, lake.NoSuchVersion(version).WithDetail("The newest is %d.", f.newest)
	}
	then := listing{newest: version, newestName: CommitName(version), files: f.files}
	then.checkpoints = slices.DeleteFunc(slices.Clone(f.checkpoints), func(c checkpoint) bool { return c.version > version })
	start := checkpoint{version: -1}
	if len(then.checkpoints) > 0 {
		start = then.checkpoints[0]
	}
	commits := f.commits()
	if start.version == version && !slices.ContainsFunc(commits, func(c commitFile) bool { return c.version == version }) {
		then.newestName = start.files[0].Name
	}
	needed := slices.DeleteFunc(commits, func(c commitFile) bool { return c.version <= start.version || c.version > version })
	switch {
	case int64(len(needed)) == version-start.version:
		return then, nil
	case len(then.checkpoints) < len(f.checkpoints): // a later checkpoint is what lets commits be cleaned away
		return f, lake.VersionTooOld(version, errors.New("its part of the Delta log has been cleaned away"))
	}
	return f, Damaged("the Delta log has a gap at or before version %d", version)
}

// Holds reports whether the log still has the version of the mark, as it was read. It costs one stat.
func (l *Log) Holds(ctx context.Context, m *Mark) (bool, error) { return l.intact(ctx, m) }
