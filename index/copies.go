package index

import (
	"context"

	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// The disk cache holds whole copies of shared segments, in Folder under the same names.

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

// saveCopy does nothing without room. A copy that cannot be written only costs remote reads.
func (s *Store) saveCopy(ctx context.Context, g *Segment, data []byte) {
	if !s.fitsDisk(g.key, g.size) || store.WriteFile(ctx, s.config.Files, s.localPath(g.key), store.Replace, data) != nil {
		return
	}
	if !s.reserveCopy(g.key, g.size) || g.retired.Load() {
		s.removeCopy(ctx, g.key)
	}
}
