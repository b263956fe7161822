package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/lake"
)

// Additions implements lake.Versioned. Each is the difference between a snapshot's files and its parent's.
func (t *Table) Additions(ctx context.Context, after, until int64) (*lake.Snapshot, []lake.Addition, error) {
	_, m, err := t.past.newest(ctx, mark{})
	if err != nil {
		return nil, nil, err
	}
	line, err := m.descent(after, until)
	if err != nil {
		return nil, nil, err
	}
	newest := t.current.Load()
	if !newest.shows(m) {
		if newest, err = t.viewOf(ctx, m, newest); err != nil {
			return nil, nil, err
		}
	}
	var additions []lake.Addition
	last := newest
	at := func(id json.Number) (_ *view, err error) {
		if last.origin.ID == id { // a commit's parent is usually the one just read
			return last, nil
		}
		m.CurrentSnapshotID = id
		if last, err = t.viewOf(ctx, m, last); errors.Is(err, fs.ErrNotExist) {
			err = lake.VersionTooOld(id, err)
		}
		return last, err
	}
	for _, s := range line {
		operation := gjson.GetBytes(s.Summary, "operation").Str
		if operation == "replace" || operation == "delete" {
			continue
		}
		before, err := at(s.ParentID)
		if err != nil {
			return nil, nil, err
		}
		now, err := at(s.ID)
		if err != nil {
			return nil, nil, err
		}
		version, _ := idOf(s.ID)
		additions = append(additions, difference(version, before.snapshot.Files, now.snapshot.Files))
	}
	return newest.snapshot, additions, nil
}

// descent returns the snapshots that lead from one to another, without the first.
func (m *metadata) descent(after, until int64) (line []jsonSnapshot, _ error) {
	byID := make(map[int64]jsonSnapshot, len(m.Snapshots))
	for _, s := range m.Snapshots {
		id, _ := idOf(s.ID)
		byID[id] = s
	}
	if _, exists := byID[after]; !exists && after != -1 {
		return nil, lake.NoSuchVersion(after).WithDetail("The version of an Iceberg table is the id of a snapshot that has not expired.")
	}
	for id := until; id != after; {
		s, exists := byID[id]
		switch {
		case exists:
		case id == until:
			return nil, lake.NoSuchVersion(until)
		case after == -1:
			return nil, lake.VersionTooOld(strconv.FormatInt(id, 10), errors.New("its snapshot has expired"))
		default:
			return nil, lake.NoSuchVersion(after).WithDetail("Version %d does not descend from it by snapshots that the table still has.", until)
		}
		delete(byID, id) // damaged parents may form a ring
		line = append(line, s)
		if id, exists = idOf(s.ParentID); !exists {
			id = -1
		}
	}
	slices.Reverse(line)
	return line, nil
}

// difference takes a file whose deletes have changed as replaced by itself.
func difference(version int64, before, after []*lake.File) lake.Addition {
	a, left := lake.Addition{Version: version}, make(map[string]*lake.File, len(before))
	for _, f := range before {
		left[f.Identity] = f
	}
	for _, f := range after {
		if old := left[f.Identity]; old == f || old != nil && old.Deletes == nil && f.Deletes == nil {
			delete(left, f.Identity)
		} else {
			a.Files = append(a.Files, f)
		}
	}
	for _, f := range before {
		if left[f.Identity] != nil {
			a.Replaced = append(a.Replaced, f)
		}
	}
	return a
}
