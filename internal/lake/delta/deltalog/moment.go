package deltalog

import (
	"context"
	"errors"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/pgsearch/pgsearch/internal/lake"
)

// VersionAt returns the version, of those from first to last, that was the newest at a time. It goes by the times
// that History shows. As in Spark, one that does not rise counts as a millisecond after the one before.
//
// To read every commit would take too long, so the search is binary, and then looks back over historyReads of them.
func (l *Log) VersionAt(ctx context.Context, at time.Time, first, last int64) (int64, error) {
	commits, err := l.listCommits(ctx, math.MaxInt)
	commits = slices.DeleteFunc(commits, func(c commitFile) bool { return c.version < first || c.version > last })
	slices.Reverse(commits)
	later := sort.Search(len(commits), func(i int) bool {
		if err != nil {
			return true
		}
		var found []lake.Revision
		found, err = l.describeCommits(ctx, commits[i:i+1])
		return len(found) > 0 && found[0].Time.After(at)
	})
	for later > 0 && err == nil {
		var before []lake.Revision
		if before, err = l.describeCommits(ctx, commits[max(0, later-historyReads):later]); len(before) == 0 {
			break
		}
		count := countUpTo(before, at)
		if count == len(before) {
			return before[count-1].Version, err
		}
		later -= len(before) - count
	}
	switch {
	case err != nil:
		return 0, err
	case len(commits) > 0 && commits[0].version == 0:
		return 0, lake.NoVersionAt(at)
	}
	return 0, lake.VersionTooOld("at "+lake.SpellTime(at), errors.New("its part of the Delta log has been cleaned away"))
}

// countUpTo counts the first commits, which are in order, that were made by a time.
func countUpTo(commits []lake.Revision, at time.Time) int {
	var made time.Time
	for i, commit := range commits {
		if made = made.Add(time.Millisecond); commit.Time.After(made) {
			made = commit.Time
		}
		if made.After(at) {
			return i
		}
	}
	return len(commits)
}
