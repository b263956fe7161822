// Package catalog keeps durable metadata in Badger: registered tables, index definitions, the
// segments that exist, roles and grants.
//
// A key is one letter for the kind of record, a slash, and the record's identifying names joined
// by NUL bytes: "t/public\x00logs". A value is the record as JSON, so a field can be added
// without a new format version. All records are also held in memory, and no read touches Badger.
package catalog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

// Catalog is an open state folder's metadata. It is safe for concurrent use.
type Catalog struct {
	Schemas  *Records[Schema]
	Tables   *Records[Table]
	Indexes  *Records[Index]
	Segments *Records[Segment]
	Roles    *Records[Role]
	Grants   *Records[Grant]

	folder     string
	lock       *os.File
	db         *badger.DB
	writing    sync.Mutex   // one Update at a time
	published  sync.RWMutex // guards every Records' map
	generation atomic.Uint64
	oids       oidTable
}

// Open opens or creates the catalog of a state folder, and keeps other processes out of it.
func Open(stateFolder string) (*Catalog, error) {
	lock, err := claim(stateFolder)
	if err != nil {
		return nil, err
	}
	c := &Catalog{folder: filepath.Join(stateFolder, "catalog"), lock: lock}
	if err := c.load(); err != nil {
		return nil, errors.Join(fmt.Errorf("open the catalog in %s: %w", c.folder, err), c.Close())
	}
	return c, nil
}

func (c *Catalog) load() error {
	if err := checkFreeSpace(filepath.Dir(c.folder)); err != nil {
		return err
	}
	if err := removeEmptyLogs(c.folder); err != nil {
		return err
	}
	// Badger's defaults suit gigabytes. These keep it to a few megabytes of memory and of disk
	// written at once, and keep every value out of the value log, which would need collecting.
	db, err := badger.Open(badger.DefaultOptions(c.folder).
		WithSyncWrites(true).WithLogger(nil).WithMetricsEnabled(false).
		WithMemTableSize(4 << 20).WithValueThreshold(512 << 10).WithValueLogFileSize(1 << 20).
		WithNumCompactors(2).WithCompression(options.None).WithBlockCacheSize(0))
	if err != nil {
		return err
	}
	c.db = db
	return errors.Join(
		loadRecords(c, &c.Schemas, "n/"), loadRecords(c, &c.Tables, "t/"),
		loadRecords(c, &c.Indexes, "i/"), loadRecords(c, &c.Segments, "s/"),
		loadRecords(c, &c.Roles, "r/"), loadRecords(c, &c.Grants, "g/"))
}

// Close releases the state folder.
func (c *Catalog) Close() error {
	c.writing.Lock()
	defer c.writing.Unlock()
	var err error
	if c.db != nil {
		// Closing writes a table file. Without room for it, the synced log is left to be replayed.
		if err = checkFreeSpace(c.folder); err == nil {
			err = c.db.Close()
		}
	}
	return errors.Join(err, c.lock.Close())
}

// Generation changes with every Update, so that what is derived from records can be cached.
func (c *Catalog) Generation() uint64 { return c.generation.Load() }

// Txn collects the changes of one Update.
type Txn struct {
	badger  *badger.Txn
	publish []func()
	err     error
}

// Update runs change, then stores and syncs what it put and deleted, all or nothing. Updates run
// one at a time, and reads within one see the state before it. One can hold MaxChanges changes.
func (c *Catalog) Update(change func(*Txn) error) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	txn := &Txn{badger: c.db.NewTransaction(true)}
	defer txn.badger.Discard()
	if err := change(txn); err != nil {
		return err
	}
	if txn.err != nil || len(txn.publish) == 0 {
		return txn.err
	}
	if err := checkFreeSpace(c.folder); err != nil {
		return err
	}
	if err := txn.badger.Commit(); err != nil {
		return fmt.Errorf("write the catalog: %w", err)
	}
	c.published.Lock()
	defer c.published.Unlock()
	for _, publish := range txn.publish {
		publish()
	}
	c.generation.Add(1)
	return nil
}

// MaxChanges is how many records of ordinary size fit in one Update: Badger limits a transaction
// to 15% of its memtable.
const MaxChanges = 2000
