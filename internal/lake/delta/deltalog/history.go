package deltalog

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// RemovalsSince returns the removals after cutoff, from the commits themselves: a checkpoint has
// only those within the retention that the table had at the time. isComplete is false if commits
// after cutoff may have been cleaned away.
func (l *Log) RemovalsSince(ctx context.Context, cutoff time.Time) (removals []*Remove, isComplete bool, err error) {
	found, err := l.list(ctx)
	if err != nil {
		return nil, false, err
	}
	written := map[int64]time.Time{}
	for _, file := range found.files {
		if version, suffix, ok := splitName(file.Name); ok && suffix == ".json" {
			written[version] = file.Modified
		}
	}
	for newest := found.newest; newest >= 0; newest -= parallelReads {
		commits, err := l.readBackwards(ctx, newest, min(newest+1, parallelReads))
		if err != nil {
			return nil, false, err
		}
		for i, actions := range commits {
			if actions == nil {
				return removals, false, nil
			}
			at := commitTime(actions, written[newest-int64(i)])
			if at <= cutoff.UnixMilli() {
				return removals, true, nil
			}
			for _, action := range actions {
				if r := action.Remove; r != nil && (r.DeletionTimestamp == 0 || r.DeletionTimestamp > cutoff.UnixMilli()) {
					r.DeletionVector = r.DeletionVector.orNil()
					removals = append(removals, r)
				}
			}
		}
	}
	return removals, true, nil
}

// readBackwards returns count commits from newest down, with nil for a missing one.
func (l *Log) readBackwards(ctx context.Context, newest, count int64) ([][]Action, error) {
	commits := make([][]Action, count)
	err := store.Parallel(ctx, parallelReads, len(commits), func(ctx context.Context, i int) (err error) {
		commits[i], err = l.readJSON(ctx, l.commitLocation(newest-int64(i)))
		if errors.Is(err, fs.ErrNotExist) {
			return ctx.Err()
		}
		return err
	})
	return commits, errors.Join(err, ctx.Err())
}

// commitTime returns, in milliseconds, the latest time that a commit or its file bears.
func commitTime(actions []Action, written time.Time) int64 {
	times := []int64{written.UnixMilli()}
	for _, action := range actions {
		if action.Remove != nil {
			times = append(times, action.Remove.DeletionTimestamp)
		} else if action.CommitInfo != nil {
			times = append(times, gjson.GetBytes(action.CommitInfo, "timestamp").Int())
		}
	}
	return slices.Max(times)
}

// StateAt returns the state that the table had at a time, or else the oldest that the log still has.
func (l *Log) StateAt(ctx context.Context, at time.Time) (*State, error) {
	found, err := l.list(ctx)
	if err != nil {
		return nil, err
	}
	found.newest = 0
	if len(found.checkpoints) > 0 && !slices.ContainsFunc(found.files, func(f store.Info) bool { return f.Name == CommitName(0) }) {
		found.newest = found.checkpoints[len(found.checkpoints)-1].version
	}
	for _, file := range found.files {
		if version, suffix, ok := splitName(file.Name); ok && suffix == ".json" && !file.Modified.After(at) {
			found.newest = max(found.newest, version)
		}
	}
	found.checkpoints = slices.DeleteFunc(found.checkpoints, func(c checkpoint) bool { return c.version > found.newest })
	return l.replay(ctx, found)
}

// FirstCommit returns what version 0 says about itself and when it was stored, or nil if it has
// been cleaned away.
func (l *Log) FirstCommit(ctx context.Context) (info []byte, stored time.Time, _ error) {
	commits, err := l.readBackwards(ctx, 0, 1)
	i := slices.IndexFunc(commits[0], func(a Action) bool { return a.CommitInfo != nil })
	if i < 0 {
		return nil, stored, err
	}
	file, err := l.store.Stat(ctx, l.commitLocation(0))
	return commits[0][i].CommitInfo, file.Modified, err
}
