package delta

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// appendedTag marks the files of new rows in a commit that also deletes, whose other files are copies.
const appendedTag = "pgsearch.appended"

// Additions implements lake.Versioned.
func (t *Table) Additions(ctx context.Context, after, until int64) (*lake.Snapshot, []lake.Addition, error) {
	v, err := t.newest(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, version := range []int64{after, until} {
		if version < -1 || version > v.snapshot.Version {
			return nil, nil, lake.NoSuchVersion(version).WithDetail("The newest is %d.", v.snapshot.Version)
		}
	}
	if until < after {
		return nil, nil, pgerr.New(pgerrcode.InvalidParameterValue, "version %d comes before version %d", until, after)
	}
	var additions []lake.Addition
	version := after
	for actions, err := range t.log.Commits(ctx, after+1, until) {
		if version++; errors.Is(err, deltalog.ErrGap) {
			return nil, nil, lake.VersionTooOld(version, errors.New("its part of the Delta log has been cleaned away"))
		} else if err != nil {
			return nil, nil, err
		}
		addition, err := t.additionOf(v.layout, version, actions)
		if err != nil {
			return nil, nil, err
		}
		additions = append(additions, addition)
	}
	return v.snapshot, additions, nil
}

func (t *Table) additionOf(l *layout, version int64, actions []deltalog.Action) (a lake.Addition, err error) {
	var info gjson.Result
	if i := slices.IndexFunc(actions, func(a deltalog.Action) bool { return a.CommitInfo != nil }); i >= 0 {
		info = gjson.ParseBytes(actions[i].CommitInfo)
	}
	operation, predicate := info.Get("operation").Str, info.Get("operationParameters.predicate").String()
	// A whole overwrite copies nothing, even if it writes the same rows again.
	copies := operation != "DELETE" && (info.Get("operationParameters.mode").Str != "Overwrite" || predicate != "" && predicate != "[]")
	var added, removed []*deltalog.Add
	for _, action := range actions {
		if add := action.Add; add != nil && add.DataChange && (operation != "DELETE" || add.Tags[appendedTag] != nil) {
			added = append(added, add)
		} else if r := action.Remove; r != nil && r.DataChange && copies {
			removed = append(removed, &deltalog.Add{Path: r.Path, PartitionValues: r.PartitionValues, Size: -1, DeletionVector: r.DeletionVector})
			if r.Size != nil {
				removed[len(removed)-1].Size = *r.Size
			}
		}
	}
	a.Version = version
	if a.Files, err = t.filesIn(l, version, added); len(added) > 0 && err == nil {
		a.Replaced, err = t.filesIn(l, version, removed)
	}
	return a, err
}

func (t *Table) filesIn(l *layout, version int64, adds []*deltalog.Add) ([]*lake.File, error) {
	files, partitions := make([]*lake.File, len(adds)), partitionCache{}
	for i, add := range adds {
		if add.Size < 0 || len(add.PartitionValues) != len(l.partitionColumns) {
			return nil, pgerr.New(pgerrcode.FeatureNotSupported,
				"the new rows of version %d cannot be told: its files lack their sizes, or are partitioned otherwise than the table is now", version).
				WithHint("Start after that version.")
		}
		entry, err := deltalog.NewEntry(t.root, add)
		if err == nil {
			files[i], err = t.fileOf(l, entry, partitions)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
