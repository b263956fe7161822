package parquet

import (
	"container/list"
	"sync"
	"sync/atomic"
)

// Cache keeps what is worth keeping between reads of a file: its footer, page maps, page bounds
// and decoded dictionaries. It is safe for concurrent use.
type Cache struct {
	// Dictionaries are large and have a budget of their own, so that a scan cannot push out
	// the footers.
	metadata, dictionaries lru
	lastFooterID           atomic.Uint64
}

// NewCache returns a cache that holds about maxBytes.
func NewCache(maxBytes int64) *Cache {
	c := &Cache{}
	c.metadata.limit, c.dictionaries.limit = maxBytes/2, maxBytes/2
	return c
}

type lru struct {
	mu          sync.Mutex
	limit, used int64
	entries     map[any]*entry
	order       list.List // of *entry, most recently used first
}

type entry struct {
	key   any
	place *list.Element
	size  int64

	loading sync.Mutex
	value   any
}

// entryOverhead is roughly what an entry costs beyond its value.
const entryOverhead = 256

// cached returns the value of key, which one caller at a time tries to load. Errors are not kept.
func cached[T any](c *lru, key any, load func() (value T, size int64, err error)) (T, error) {
	e := c.touch(key)
	e.loading.Lock()
	defer e.loading.Unlock()
	if e.value != nil {
		return e.value.(T), nil
	}
	value, size, err := load()
	if err == nil {
		e.value = value
		c.charge(e, size)
	}
	return value, err
}

// has reports whether key is loaded or being loaded.
func (c *lru) has(key any) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[key] != nil
}

// mark records a key that has no value, and reports whether it was there before.
func (c *lru) mark(key any) bool {
	before := c.has(key)
	c.touch(key)
	return before
}

func (c *lru) touch(key any) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[key]; e != nil {
		c.order.MoveToFront(e.place)
		return e
	}
	if c.entries == nil {
		c.entries = make(map[any]*entry)
	}
	e := &entry{key: key, size: entryOverhead}
	e.place, c.entries[key] = c.order.PushFront(e), e
	c.used += e.size
	c.evict()
	return e
}

func (c *lru) charge(e *entry, size int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[e.key] == e {
		e.size += size
		c.used += size
		c.evict()
	}
}

func (c *lru) evict() {
	for c.used > c.limit && c.order.Len() > 0 {
		oldest := c.order.Remove(c.order.Back()).(*entry)
		delete(c.entries, oldest.key)
		c.used -= oldest.size
	}
}
