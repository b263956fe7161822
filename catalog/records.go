package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"
)

type record interface{ key() string }

func keyOf(names ...string) string { return strings.Join(names, "\x00") }

// Records holds every record of one kind. Callers must not change a record's slices or maps.
type Records[R record] struct {
	catalog *Catalog
	prefix  string
	byKey   map[string]R
}

func loadRecords[R record](c *Catalog, into **Records[R], prefix string) error {
	records := &Records[R]{catalog: c, prefix: prefix, byKey: make(map[string]R)}
	*into = records
	return c.db.View(func(txn *badger.Txn) error {
		stored := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(prefix)})
		defer stored.Close()
		for stored.Rewind(); stored.Valid(); stored.Next() {
			var r R
			if err := stored.Item().Value(func(value []byte) error { return json.Unmarshal(value, &r) }); err != nil {
				return fmt.Errorf("record %q: %w", stored.Item().Key(), err)
			}
			records.byKey[r.key()] = r
		}
		return nil
	})
}

// Get finds a record by the identifying names that its type's comment lists.
func (rs *Records[R]) Get(names ...string) (R, bool) {
	rs.catalog.published.RLock()
	defer rs.catalog.published.RUnlock()
	r, ok := rs.byKey[keyOf(names...)]
	return r, ok
}

// All returns every record, in order of its identifying names.
func (rs *Records[R]) All() []R { return rs.Where(func(R) bool { return true }) }

// Where returns the records that keep accepts, in order. Keep must not use the catalog.
func (rs *Records[R]) Where(keep func(R) bool) []R {
	rs.catalog.published.RLock()
	defer rs.catalog.published.RUnlock()
	var kept []R
	for _, r := range rs.byKey {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	slices.SortFunc(kept, func(a, b R) int { return strings.Compare(a.key(), b.key()) })
	return kept
}

// Put adds or replaces records.
func (rs *Records[R]) Put(txn *Txn, records ...R) {
	for _, r := range records {
		value, err := json.Marshal(r)
		txn.err = errors.Join(txn.err, err, txn.badger.Set([]byte(rs.prefix+r.key()), value))
		txn.publish = append(txn.publish, func() { rs.byKey[r.key()] = r })
	}
}

// Delete removes records, if they exist.
func (rs *Records[R]) Delete(txn *Txn, records ...R) {
	for _, r := range records {
		txn.err = errors.Join(txn.err, txn.badger.Delete([]byte(rs.prefix+r.key())))
		txn.publish = append(txn.publish, func() { delete(rs.byKey, r.key()) })
	}
}
