package deletion

import (
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
)

var cached = newCache(cacheBytes)

// cache keeps the vectors last used. Its key is the descriptor's address, which successive
// snapshots share and two tables never do.
type cache struct {
	mu      sync.Mutex
	vectors *simplelru.LRU[*deltalog.DeletionVector, *roaring64.Bitmap]
	free    int64
}

func newCache(maxBytes int64) *cache {
	c := &cache{free: maxBytes}
	// It fails only for a size below 1.
	c.vectors, _ = simplelru.NewLRU(int(maxBytes/entryBytes)+1, func(_ *deltalog.DeletionVector, evicted *roaring64.Bitmap) {
		c.free += cost(evicted)
	})
	return c
}

func cost(positions *roaring64.Bitmap) int64 { return entryBytes + int64(positions.GetSizeInBytes()) }

func (c *cache) get(key *deltalog.DeletionVector) (*roaring64.Bitmap, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.vectors.Get(key)
}

func (c *cache) add(key *deltalog.DeletionVector, positions *roaring64.Bitmap) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.vectors.Contains(key) {
		return
	}
	c.vectors.Add(key, positions)
	for c.free -= cost(positions); c.free < 0; {
		c.vectors.RemoveOldest()
	}
}
