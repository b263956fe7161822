package index

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
)

// ErrRetired says that a Segment was removed or replaced. Look its key up again.
var ErrRetired = errors.New("the segment was removed or replaced")

// Segment is a store's handle on one segment. It is safe for concurrent use.
type Segment struct {
	open    atomic.Pointer[openSegment] // changed under the store's mutex
	used    atomic.Int64                // the store's period at the last probe
	damage  atomic.Pointer[error]
	retired atomic.Bool
	store   *Store
	size    int64
	key     Key
}

// Size returns the segment's bytes.
func (g *Segment) Size() int64 { return g.size }

// Damage returns what was found wrong with the segment, or nil. It lasts until the next Put.
func (g *Segment) Damage() error {
	if err := g.damage.Load(); err != nil {
		return *err
	}
	return nil
}

// Probe returns the rows that may match. For a segment in memory it takes no lock, makes no
// system call, and allocates only the ranges that it returns.
func (g *Segment) Probe(ctx context.Context, p *Probe) (Candidates, error) {
	o := g.open.Load()
	if period := g.store.period.Load(); g.used.Load() != period {
		g.used.Store(period)
		if o == nil || o.data == nil {
			g.store.want(g)
		}
	}
	if o != nil {
		if c, err := o.probe(ctx, p); err == nil || ctx.Err() != nil {
			return c, err
		}
		// The file may only have been closed to make room, so a fresh look decides.
		g.store.drop(g, o)
	}
	if g.retired.Load() {
		return Candidates{}, ErrRetired
	} else if err := g.Damage(); err != nil {
		return Candidates{}, err
	}
	if g.store.hasCopy(g.key) {
		if c, err := g.probeAt(ctx, g.store.localPath(g.key), p); !errors.Is(err, ErrDamaged) {
			return c, g.failure(err)
		}
		g.store.removeCopy(ctx, g.key)
	}
	c, err := g.probeAt(ctx, g.store.location(g.key), p)
	return c, g.failure(err)
}

// probeAt opens the segment, and keeps it open if there is room.
func (g *Segment) probeAt(ctx context.Context, location string, p *Probe) (Candidates, error) {
	var o *openSegment
	var err error
	if g.size <= smallSegmentBytes && g.store.fitsMemory(g.size) {
		o, err = readWhole(ctx, g.store.config.Files, location, g.key)
	} else {
		o, err = readHeader(ctx, g.store.config.Files, location, g.key, g.size)
	}
	if err != nil {
		return Candidates{}, err
	}
	c, err := o.probe(ctx, p)
	if err != nil || !g.store.admit(g, o) {
		o.close()
	}
	return c, err
}

// Verify reads the stored segment and checks every block.
func (g *Segment) Verify(ctx context.Context) error {
	_, err := readWhole(ctx, g.store.config.Files, g.store.location(g.key), g.key)
	return g.failure(err)
}

// failure names the segment in an error, and remembers damage.
func (g *Segment) failure(cause error) error {
	if cause == nil {
		return nil
	} else if g.retired.Load() {
		return ErrRetired
	}
	err := fmt.Errorf("segment %s: %w", g.key, cause)
	if errors.Is(err, ErrDamaged) && g.damage.CompareAndSwap(nil, &err) {
		g.store.drop(g, g.open.Load())
		g.store.losses.Add(1)
	}
	return err
}
