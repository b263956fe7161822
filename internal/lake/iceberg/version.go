package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pgsearch/pgsearch/internal/lake"
)

// Pin implements lake.Versioned. A version is a snapshot's id, a tag or a branch.
func (t *Table) Pin(ctx context.Context, version string) (*lake.Pinned, error) {
	found, m, err := t.past.newest(ctx, mark{})
	if err != nil {
		return nil, err
	}
	if err := m.moveTo(version); err != nil {
		return nil, err
	}
	v := t.current.Load()
	if !v.shows(m) {
		if v, err = t.viewOf(ctx, m, v); errors.Is(err, fs.ErrNotExist) {
			return nil, lake.VersionTooOld(version, err)
		} else if err != nil {
			return nil, err
		}
	}
	var checked atomic.Pointer[mark]
	checked.Store(&found)
	return &lake.Pinned{Snapshot: v.snapshot, Holds: func(ctx context.Context) (bool, error) {
		found, m, err := t.past.newest(ctx, *checked.Load())
		holds := err == nil && (m == nil || m.moveTo(version) == nil && v.shows(m))
		if holds {
			checked.Store(&found)
		}
		return holds, err
	}}, nil
}

// shows reports whether the view is of the metadata's current snapshot and schema.
func (v *view) shows(m *metadata) bool {
	current, _ := m.currentSnapshot()
	if current == nil || current.ID != v.origin.ID || current.ManifestList != v.origin.ManifestList {
		return false
	}
	l, err := newLayout(m, nil)
	return err == nil && reflect.DeepEqual(l.shape, v.layout.shape)
}

// moveTo makes a version the current one. As in Spark, a branch has the table's columns, and any
// other version those that its snapshot was written with.
func (m *metadata) moveTo(version string) error {
	var refs map[string]struct {
		ID   json.Number `json:"snapshot-id"`
		Type string      `json:"type"`
	}
	wanted, isNumber := idOf(json.Number(version))
	isBranch := false
	if !isNumber {
		if m.Refs != nil && json.Unmarshal(m.Refs, &refs) != nil {
			return damaged("the metadata's branches and tags cannot be read")
		}
		ref := refs[version]
		if version == "main" { // it exists even where it is not listed
			ref.ID, ref.Type = m.CurrentSnapshotID, "branch"
		}
		wanted, isNumber = idOf(ref.ID)
		isBranch = ref.Type == "branch"
	}
	i := slices.IndexFunc(m.Snapshots, func(s jsonSnapshot) bool {
		id, ok := idOf(s.ID)
		return ok && id == wanted
	})
	if !isNumber || i < 0 {
		return lake.NoSuchVersion(version).WithDetail("The version of an Iceberg table is a tag, a branch, or the id of a snapshot that has not expired.")
	}
	m.CurrentSnapshotID = m.Snapshots[i].ID
	if schemaID, err := strconv.Atoi(m.Snapshots[i].SchemaID.String()); err == nil && !isBranch {
		m.CurrentSchemaID = schemaID
	}
	return nil
}

// idOf takes an id that only fits an unsigned number for the negative one of the same bits.
func idOf(text json.Number) (id int64, ok bool) {
	if id, err := text.Int64(); err == nil {
		return id, true
	}
	unsigned, err := strconv.ParseUint(text.String(), 10, 64)
	return int64(unsigned), err == nil
}

// VersionAt implements lake.Versioned. As the specification asks, it goes by the log of current snapshots, which leaves
// out those of branches and notes a rollback.
func (t *Table) VersionAt(ctx context.Context, at time.Time) (string, error) {
	_, m, err := t.past.newest(ctx, mark{})
	if err != nil {
		return "", err
	}
	var log []jsonSnapshot
	if m.SnapshotLog != nil && json.Unmarshal(m.SnapshotLog, &log) != nil {
		return "", damaged("the metadata's snapshot log cannot be read")
	}
	for _, entry := range slices.Backward(log) {
		if entry.Milliseconds <= at.UnixMilli() {
			return entry.ID.String(), nil
		}
	}
	return "", lake.NoVersionAt(at).WithDetail("The snapshot log has %d entries, and none of snapshots that have expired.", len(log))
}

// History implements lake.Versioned. The current snapshot need not be the newest: others may have been
// rolled back, or be on a branch.
func (t *Table) History(ctx context.Context, limit int) (lake.History, error) {
	_, m, err := t.past.newest(ctx, mark{})
	if err != nil {
		return nil, err
	}
	left := m.Snapshots
	slices.Reverse(left) // of two in one millisecond, the later is listed later
	slices.SortStableFunc(left, func(a, b jsonSnapshot) int {
		switch m.CurrentSnapshotID {
		case a.ID:
			return -1
		case b.ID:
			return 1
		}
		return cmp.Or(cmp.Compare(b.Sequence, a.Sequence), cmp.Compare(b.Milliseconds, a.Milliseconds))
	})
	left = left[:min(len(left), limit)]
	return func(context.Context) (commits []lake.Revision, _ error) {
		for ; len(left) > 0 && len(commits) < rowsAtOnce; left = left[1:] {
			id, ok := idOf(left[0].ID)
			if !ok {
				return nil, damaged("the snapshot id %q is not a 64-bit number", left[0].ID)
			}
			commits = append(commits, lake.Revision{Version: id, Time: time.UnixMilli(left[0].Milliseconds), Info: left[0].commitInfo()})
		}
		return commits, nil
	}, nil
}

// commitInfo restates the snapshot's summary as a Delta commit would have it.
func (s *jsonSnapshot) commitInfo() []byte {
	var summary map[string]any
	_ = json.Unmarshal(s.Summary, &summary) // it is optional
	info := map[string]any{"operation": summary["operation"], "operationMetrics": summary}
	delete(summary, "operation")
	if parent, ok := idOf(s.ParentID); ok {
		info["readVersion"] = parent
	}
	if engine, ok := summary["engine-name"].(string); ok {
		release, _ := summary["engine-version"].(string)
		info["engineInfo"] = strings.TrimSpace(engine + " " + release)
	}
	text, _ := json.Marshal(info) // all of it came from JSON
	return text
}
