// Package catalog keeps durable metadata in Badger: registered tables, index definitions, the
// segments that exist, roles, grants, views, functions and rules.
//
// A key is one letter for the kind of record, a slash, and the record's identifying names joined
// by NUL bytes: "t/public\x00logs". A value is the record as JSON, so a field can be added
// without a new format version. All records are also held in memory, and no read touches Badger.
// Every write is a numbered ChangeSet.
package catalog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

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

	RoleProfiles *Records[RoleProfile]
	ColumnGrants *Records[ColumnGrant]
	Views        *Records[View]
	Functions    *Records[SQLFunction]
	Rules        *Records[TableRules]
	TagPolicies  *Records[TagPolicy]

	// Share, if set before any Update, gets each Update's change set just before it is stored, and
	// can refuse it. It must not change the catalog.
	Share func(ChangeSet) error

	last     *Records[lastSet]
	position *Records[position]
	// replica is nil unless the catalog is shared.
	replica   *replica
	kinds     map[string]anyRecords
	folder    string
	lock      *os.File
	db        *badger.DB
	writing   sync.Mutex   // one change set at a time
	published sync.RWMutex // guards every Records' map
	numbering sync.Mutex   // guards oidOwners
	oidOwners map[uint32]string
}

// Open opens or creates the catalog of a state folder, and keeps other processes out of it.
func Open(stateFolder string) (*Catalog, error) {
	lock, err := claim(stateFolder)
	if err != nil {
		return nil, err
	}
	c := &Catalog{folder: filepath.Join(stateFolder, "catalog"), lock: lock, oidOwners: map[uint32]string{}}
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
	c.db, c.kinds = db, map[string]anyRecords{}
	return errors.Join(
		loadRecords(c, &c.Schemas, "n"), loadRecords(c, &c.Tables, "t"),
		loadRecords(c, &c.Indexes, "i"), loadRecords(c, &c.Segments, "s"),
		loadRecords(c, &c.Roles, "r"), loadRecords(c, &c.Grants, "g"), loadRecords(c, &c.last, "c"), loadRecords(c, &c.position, "p"),
		loadRecords(c, &c.RoleProfiles, "m"), loadRecords(c, &c.ColumnGrants, "k"), loadRecords(c, &c.Views, "v"),
		loadRecords(c, &c.Functions, "f"), loadRecords(c, &c.Rules, "u"), loadRecords(c, &c.TagPolicies, "a"))
}

// Close releases the state folder.
func (c *Catalog) Close() error {
	c.writing.Lock()
	defer c.writing.Unlock()
	var err error
	if c.db != nil {
		// Closing writes a table file. Without room for it, the synced log is left to be replayed.
		err = checkFreeSpace(c.folder)
		if err == nil {
			err = c.db.Close()
		}
	}
	return errors.Join(err, c.lock.Close())
}
