package warehouse

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// SnapshotAt returns the table's state at a version. While that is in use, it costs one check and
// returns the same pointer. Errors name the table.
func (t *Table) SnapshotAt(ctx context.Context, version string) (*lake.Snapshot, error) {
	table, err := t.versioned()
	if err != nil {
		return nil, err
	}
	snapshot, err := t.warehouse.pins.snapshot(ctx, pinKey{table, version})
	return snapshot, t.explain(ctx, err)
}

// History lists at most limit of the table's versions, the current one first.
func (t *Table) History(ctx context.Context, limit int) (lake.History, error) {
	table, err := t.versioned()
	if err != nil {
		return nil, err
	}
	history, err := table.History(ctx, limit)
	return history, t.explain(ctx, err)
}

// VersionAt returns, for SnapshotAt, the version that was the newest at a time.
func (t *Table) VersionAt(ctx context.Context, at time.Time) (string, error) {
	table, err := t.versioned()
	if err != nil {
		return "", err
	}
	version, err := table.VersionAt(ctx, at)
	return version, t.explain(ctx, err)
}

// Detail returns what the table's newest metadata says.
func (t *Table) Detail(ctx context.Context) (lake.Detail, error) {
	detail, err := lake.DetailOf(ctx, t.open)
	return detail, t.explain(ctx, err)
}

// Additions is that of lake.Versioned.
func (t *Table) Additions(ctx context.Context, after, until int64) (*lake.Snapshot, []lake.Addition, error) {
	table, err := t.versioned()
	if err != nil {
		return nil, nil, err
	}
	snapshot, additions, err := table.Additions(ctx, after, until)
	return snapshot, additions, t.explain(ctx, err)
}

func (t *Table) versioned() (lake.Versioned, error) {
	if table, ok := t.open.(lake.Versioned); ok {
		return table, nil
	} else if t.IsDraft() {
		return nil, pgerr.New(pgerrcode.FeatureNotSupported, `table "%s" is temporary or not yet committed, and has no versions`, t.Table)
	} else if t.Format != Parquet {
		return nil, pgerr.New(pgerrcode.FeatureNotSupported, `only the present version of the shared table "%s" can be read`, t.Name)
	}
	return nil, pgerr.New(pgerrcode.FeatureNotSupported, `table "%s" is a folder of Parquet files, which has no versions`, t.Name).
		WithHint("Only Delta and Iceberg tables have a history.")
}

// pinCache keeps the versions that were asked for lately, since each task of a job asks for the same one.
type pinCache struct {
	mutex sync.Mutex
	// pins has the one that was used last at its end.
	pins []*pin
}

type pinKey struct {
	table   lake.Versioned
	version string
}

type pin struct {
	pinKey
	pinned lake.Lazy[*lake.Pinned]
	expiry *time.Timer
	// files is -1 until the version has been read.
	files int
}

func (c *pinCache) snapshot(ctx context.Context, key pinKey) (*lake.Snapshot, error) {
	for {
		p, isFresh := c.use(key), false
		pinned, err := p.pinned.Get(ctx, func() (*lake.Pinned, error) {
			isFresh = true
			return key.table.Pin(ctx, key.version)
		})
		holds := isFresh
		if err == nil && !isFresh {
			holds, err = pinned.Holds(ctx)
		}
		switch {
		case err != nil:
			if isFresh {
				c.drop(p)
			}
			return nil, err
		case holds:
			c.weigh(p, len(pinned.Snapshot.Files))
			return pinned.Snapshot, nil
		}
		c.drop(p)
	}
}

// use returns the pin of a key, which it adds if there is none.
func (c *pinCache) use(key pinKey) *pin {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var p *pin
	if i := slices.IndexFunc(c.pins, func(p *pin) bool { return p.pinKey == key }); i >= 0 {
		p = c.pins[i]
		c.pins = slices.Delete(c.pins, i, i+1)
		p.expiry.Reset(pinLifetime)
	} else {
		p = &pin{pinKey: key, files: -1}
		p.expiry = time.AfterFunc(pinLifetime, func() { c.drop(p) })
	}
	c.pins = append(c.pins, p)
	return p
}

func (c *pinCache) drop(p *pin) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	p.expiry.Stop()
	c.pins = slices.DeleteFunc(c.pins, func(other *pin) bool { return other == p })
}

// weigh notes the size of a pin that has been read, and drops the oldest that are past the limits.
func (c *pinCache) weigh(read *pin, files int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	read.files = files
	count, total := 0, 0
	for i, p := range slices.Backward(c.pins) {
		if p.files < 0 {
			continue
		}
		count, total = count+1, total+p.files
		if count > maxPins || count > minPins && total > maxPinnedFiles {
			p.expiry.Stop()
			c.pins = slices.Delete(c.pins, i, i+1)
		}
	}
}
