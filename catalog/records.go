package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

type record interface{ key() string }

func keyOf(names ...string) string { return strings.Join(names, "\x00") }

// Records holds every record of one kind. Callers must not change a record's slices or maps.
type Records[R record] struct {
	catalog *Catalog
	kind    string
	byKey   map[string]R
}

// anyRecords is the Records of any kind.
type anyRecords interface {
	stage(*badger.Txn, Change) (publish func(), err error)
	isShared(Change) bool
	toShare() []Change
}

// maxRecordBytes is well within what a transaction of Badger's holds.
const maxRecordBytes = 256 << 10

func loadRecords[R record](c *Catalog, into **Records[R], kind string) error {
	records := &Records[R]{catalog: c, kind: kind, byKey: make(map[string]R)}
	*into, c.kinds[kind] = records, records
	return c.db.View(func(txn *badger.Txn) error {
		stored := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(kind + "/")})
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
func (rs *Records[R]) Put(txn *Txn, records ...R) { rs.note(txn, records, false) }

// Delete removes records, if they exist.
func (rs *Records[R]) Delete(txn *Txn, records ...R) { rs.note(txn, records, true) }

func (rs *Records[R]) note(txn *Txn, records []R, deleted bool) {
	for _, r := range records {
		value, err := json.Marshal(r)
		if len(value) > maxRecordBytes && !deleted {
			err = pgerr.New(pgerrcode.ProgramLimitExceeded, "a definition, or the rules of one table, may take %d KB", maxRecordBytes>>10)
		}
		txn.changes, txn.err = append(txn.changes, Change{rs.kind, value, deleted}), errors.Join(txn.err, err)
	}
}

// stage writes a change to a Badger transaction, and returns the function that makes it in memory.
func (rs *Records[R]) stage(stored *badger.Txn, change Change) (publish func(), err error) {
	var r R
	if err := json.Unmarshal(change.Record, &r); err != nil {
		return nil, pgerr.New(pgerrcode.DataCorrupted, "a changed record of kind %q is damaged: %w", rs.kind, err)
	}
	key := []byte(rs.kind + "/" + r.key())
	if change.Deleted {
		return func() { delete(rs.byKey, r.key()) }, stored.Delete(key)
	}
	return func() { rs.byKey[r.key()] = r }, stored.Set(key, change.Record)
}
