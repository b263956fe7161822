package index

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Every search for a new id reads other blocks, so a cache of single blocks would stay cold until
// it held them all. Segments are therefore cached whole, in memory and, for a shared store, on
// disk. A probe never waits for that: it reads the few blocks that it needs, and asks the loader
// to bring in the rest. The loader evicts only what is idle. So a table that is larger than the
// cache keeps a steady part of itself there, where LRU would miss on every file.

// loadDelay lets the query that wants segments finish, and show which others are not idle.
const loadDelay = 50 * time.Millisecond

// wholeLimit leaves part of the memory to the headers of segments that are read by block.
func (s *Store) wholeLimit() int64 { return s.config.MemoryBytes - s.config.MemoryBytes/8 }

func (s *Store) fitsMemory(size int64) bool {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return s.memory+size <= s.wholeLimit()
}

// admit makes o the open form of g, if there is room and it is better than the present one.
func (s *Store) admit(g *Segment, o *openSegment) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if present := g.open.Load(); g.retired.Load() || present != nil && (present.data != nil || o.data == nil) {
		return false
	}
	if o.data != nil && s.memory+o.memory() > s.wholeLimit() ||
		o.data == nil && (s.memory+o.memory() > s.config.MemoryBytes || s.openFiles >= maxOpenFiles) {
		return false
	}
	s.unload(g)
	s.memory += o.memory()
	if o.file != nil {
		s.openFiles++
	}
	g.open.Store(o)
	return true
}

// unload closes a segment. The caller holds the mutex.
func (s *Store) unload(g *Segment) {
	if o := g.open.Swap(nil); o != nil {
		s.memory -= o.memory()
		if o.file != nil {
			s.openFiles--
		}
		o.close()
	}
}

// drop closes a segment if o is still its open form.
func (s *Store) drop(g *Segment, o *openSegment) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if g.open.Load() == o {
		s.unload(g)
	}
}

// keep puts a whole segment in each cache that has room.
func (s *Store) keep(ctx context.Context, g *Segment, o *openSegment) {
	if s.fitsDisk(g.key, g.size) && store.WriteFile(ctx, s.config.Files, s.localPath(g.key), store.Replace, o.data) == nil {
		if !s.reserveCopy(g.key, g.size) || g.retired.Load() {
			s.removeCopy(ctx, g.key)
		}
		s.drop(g, g.open.Load()) // it may be reading the shared store
	}
	s.admit(g, o)
}

func (s *Store) copying() bool { return s.config.Shared != "" && s.config.Folder != "" }

func (s *Store) hasCopy(key Key) bool {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	_, has := s.copies[key]
	return has
}

// fitsDisk reports whether a copy of a shared segment is missing and has room.
func (s *Store) fitsDisk(key Key, size int64) bool {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	_, has := s.copies[key]
	return s.copying() && !has && s.copyBytes+size <= s.config.DiskCacheBytes
}

func (s *Store) reserveCopy(key Key, size int64) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	total := s.copyBytes - s.copies[key] + size
	if total > s.config.DiskCacheBytes {
		return false
	}
	s.copies[key], s.copyBytes = size, total
	return true
}

func (s *Store) removeCopy(ctx context.Context, key Key) {
	if !s.copying() {
		return
	}
	s.mutex.Lock()
	s.copyBytes -= s.copies[key]
	delete(s.copies, key)
	s.mutex.Unlock()
	_ = s.config.Files.Remove(ctx, s.localPath(key)) // one that stays is counted again at the next start
}

func (s *Store) want(g *Segment) {
	s.mutex.Lock()
	s.wanted = append(s.wanted, g)
	s.mutex.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// load runs until the store is closed.
func (s *Store) load(ctx context.Context) {
	ticker := time.NewTicker(idlePeriod)
	defer ticker.Stop()
	var due <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.period.Add(1)
		case <-s.wake:
			if due == nil {
				due = time.After(loadDelay)
			}
		case <-due:
			due = nil
			if err := s.loadWanted(ctx); err != nil {
				slog.Error("could not cache segments", "error", err)
			}
		}
	}
}

func (s *Store) loadWanted(ctx context.Context) (err error) {
	defer pgerr.Recover(&err)
	s.mutex.Lock()
	wanted := s.wanted
	s.wanted = nil
	s.mutex.Unlock()

	idleInMemory := s.idleSegments()
	idleOnDisk := idleInMemory
	for _, g := range wanted {
		o := g.open.Load()
		if ctx.Err() != nil || g.retired.Load() || g.Damage() != nil {
			continue
		}
		needsMemory := (o == nil || o.data == nil) && g.size <= s.wholeLimit()
		for ; needsMemory && !s.fitsMemory(g.size) && len(idleInMemory) > 0; idleInMemory = idleInMemory[1:] {
			s.drop(idleInMemory[0], idleInMemory[0].open.Load())
		}
		needsCopy := s.copying() && !s.hasCopy(g.key) && g.size <= s.config.DiskCacheBytes
		for ; needsCopy && !s.fitsDisk(g.key, g.size) && len(idleOnDisk) > 0; idleOnDisk = idleOnDisk[1:] {
			s.removeCopy(ctx, idleOnDisk[0].key)
		}
		if needsMemory && s.fitsMemory(g.size) || needsCopy && s.fitsDisk(g.key, g.size) {
			s.loadWhole(ctx, g)
		}
	}
	return nil
}

func (s *Store) loadWhole(ctx context.Context, g *Segment) {
	o, err := (*openSegment)(nil), ErrDamaged
	if s.hasCopy(g.key) {
		o, err = readWhole(ctx, s.config.Files, s.localPath(g.key), g.key)
	}
	if err != nil {
		s.removeCopy(ctx, g.key)
		o, err = readWhole(ctx, s.config.Files, s.location(g.key), g.key)
	}
	if g.failure(err) == nil {
		s.keep(ctx, g, o)
	}
}

// idleSegments returns the cached segments that no query used for a whole period, longest idle
// first. If no more files can be opened, it closes theirs.
func (s *Store) idleSegments() (idle []*Segment) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	outOfFiles := s.openFiles >= maxOpenFiles
	for key, g := range s.segments {
		o := g.open.Load()
		if _, copied := s.copies[key]; o == nil && !copied || g.used.Load() >= s.period.Load()-1 {
			continue
		}
		if idle = append(idle, g); outOfFiles && o != nil && o.file != nil {
			s.unload(g)
		}
	}
	slices.SortFunc(idle, func(a, b *Segment) int { return cmp.Compare(a.used.Load(), b.used.Load()) })
	return idle
}
