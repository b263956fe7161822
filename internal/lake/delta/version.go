package delta

import (
	"context"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Pin implements lake.Versioned.
func (t *Table) Pin(ctx context.Context, name string) (*lake.Pinned, error) {
	version, err := strconv.ParseInt(name, 10, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return nil, pgerr.New(pgerrcode.InvalidParameterValue, "the version of a Delta table is a whole number, not %q", name)
	} else if err != nil || version < 0 {
		return nil, lake.NoSuchVersion(name)
	}
	v := t.current.Load()
	if v != nil && v.refusal == nil && v.snapshot.Version <= version {
		if v, err = t.newest(ctx); err != nil {
			v = nil // what is wrong with a later version need not be wrong with this one
		}
	}
	if v == nil || v.refusal != nil || v.snapshot.Version != version {
		state, mark, err := t.log.LoadVersion(ctx, version)
		if err != nil {
			return nil, err
		}
		v = t.viewOf(state, mark, nil)
	}
	mark := v.mark
	return &lake.Pinned{Snapshot: v.snapshot, Holds: func(ctx context.Context) (bool, error) { return t.log.Holds(ctx, mark) }}, v.refusal
}

// History implements lake.Versioned. It also serves a table whose newest version cannot be read.
func (t *Table) History(ctx context.Context, limit int) (lake.History, error) {
	newest := int64(-1)
	if t.current.Load() != nil {
		if snapshot, err := t.Snapshot(ctx); err == nil {
			newest = snapshot.Version
		}
	}
	return t.log.History(ctx, newest, limit)
}

// VersionAt implements lake.Versioned. Where in-commit timestamps were turned on later, the protocol has a time sought
// on only one side of that commit, since those before it may seem to be younger.
func (t *Table) VersionAt(ctx context.Context, at time.Time) (string, error) {
	first, last := int64(0), int64(math.MaxInt64)
	if v, err := t.newest(ctx); err == nil && v.layout.enabled(inCommitTimestamp, commitTimestampsProperty) {
		switch since := int64(v.layout.integer(firstStampedProperty, 0)); {
		case since <= 0:
		case at.UnixMilli() < int64(v.layout.integer(firstStampProperty, 0)):
			last = since - 1
		default:
			first = since
		}
	}
	version, err := t.log.VersionAt(ctx, at, first, last)
	return strconv.FormatInt(version, 10), err
}
