package index

import (
	"context"
	"maps"
	"slices"
)

// Every search for a new id reads other blocks, so a cache of the blocks last used would stay cold.
// But an id has many grams, and any five of them rule a stripe out. So when the segments in use do
// not fit, memory holds the same share of each, and probes ask the blocks in memory first. With a
// quarter of the index in memory, a search for a trace id still reads almost nothing.

// blockLimit leaves part of the memory to the headers of segments that get no share.
func (s *Store) blockLimit() int64 { return s.config.MemoryBytes - s.config.MemoryBytes/8 }

func (s *Store) fitsMemory(size int64) bool {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return s.memory+size <= s.blockLimit()
}

// couldHold reports whether part of a segment would fit, if others were thinned.
func (s *Store) couldHold(size int64) bool {
	s.balancing.Lock()
	defer s.balancing.Unlock()
	least := size * minShare / whole
	return s.fitsMemory(least) || s.share > minShare && least <= s.blockLimit()
}

// replace changes what memory holds of g from old to o, if that is still old and o has room.
// Either may be nil.
func (s *Store) replace(g *Segment, old, o *openSegment) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	limit, growth := s.config.MemoryBytes, o.taken()-old.taken()
	if o != nil && o.share > 0 {
		limit = s.blockLimit()
	}
	if g.open.Load() != old || g.retired.Load() || growth > 0 && s.memory+growth > limit {
		return false
	}
	s.setOpen(g, o)
	return true
}

// setOpen needs the mutex held.
func (s *Store) setOpen(g *Segment, o *openSegment) {
	s.memory += o.taken() - g.open.Swap(o).taken()
}

func (o *openSegment) taken() int64 {
	if o == nil {
		return 0
	}
	return o.memory(o.share)
}

// keep caches a segment that was just written or adopted, thinning the others to make room. Data
// is nil if only the header was read.
func (s *Store) keep(ctx context.Context, g *Segment, o *openSegment, data []byte) {
	if data != nil {
		s.saveCopy(ctx, g, data)
	}
	s.balancing.Lock()
	defer s.balancing.Unlock()
	for data != nil && s.share > minShare && !s.fitsMemory(o.memory(s.share)) && o.memory(minShare) <= s.blockLimit() {
		s.setShare(s.share - 1)
	}
	if !s.fitsMemory(o.memory(s.share)) || !s.replace(g, g.open.Load(), o.thinned(s.share)) {
		s.replace(g, nil, o.thinned(0))
	}
}

// setShare thins the segments that hold more. The caller holds balancing.
func (s *Store) setShare(share int) {
	lower := share < s.share
	if s.share = share; !lower {
		return
	}
	for _, g := range s.all() {
		if o := g.open.Load(); o != nil && o.share > share {
			s.replace(g, o, o.thinned(share))
		}
	}
}

func (s *Store) all() []*Segment {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return slices.Collect(maps.Values(s.segments))
}
