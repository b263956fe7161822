package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// MaxChanges is how many records of ordinary size fit in one Update: Badger limits a transaction
// to 15% of its memtable.
const MaxChanges = 2000

// ChangeSet is what one Update changed, in a form that can travel as JSON. Equal catalogs that
// apply the same sets stay equal.
type ChangeSet struct {
	// Format is the FormatVersion of the catalog that made it.
	Format int `json:"format"`
	// Number is the catalog's Generation once the set is applied.
	Number  uint64   `json:"number"`
	Changes []Change `json:"changes"`
}

// Change puts or deletes a record. Of two changes to one record, the later holds.
type Change struct {
	// Kind is the letter that the record's key starts with.
	Kind    string          `json:"kind"`
	Record  json.RawMessage `json:"record"`
	Deleted bool            `json:"deleted,omitempty"`
}

// Txn collects the changes of one Update.
type Txn struct {
	changes []Change
	err     error
}

// lastSet is the one record of its kind. It is stored with each change set.
type lastSet struct {
	Number uint64 `json:"number"`
}

func (lastSet) key() string { return "" }

// Generation is the number of the last change set, so what is derived from records can be cached by it.
func (c *Catalog) Generation() uint64 {
	last, _ := c.last.Get()
	return last.Number
}

// Update runs change, then stores and syncs what it put and deleted, all or nothing. Updates run
// one at a time, and reads within one see the state before it. One can hold MaxChanges changes.
// In a shared catalog, change runs again if another server comes first.
func (c *Catalog) Update(change func(*Txn) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), publishTimeout)
	defer cancel()
	for {
		if err := c.tryUpdate(change); !errors.Is(err, errOvertaken) {
			return err
		} else if err := cmp.Or(c.Refresh(ctx), ctx.Err()); err != nil {
			return err
		}
	}
}

func (c *Catalog) tryUpdate(change func(*Txn) error) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	var txn Txn
	err := change(&txn)
	if err != nil || txn.err != nil || len(txn.changes) == 0 {
		return cmp.Or(err, txn.err)
	}
	share := c.publishing(&txn)
	return c.apply(ChangeSet{FormatVersion, c.Generation() + 1, txn.changes}, share)
}

// Apply takes over another catalog's change set, all or nothing. It must be the next in order.
func (c *Catalog) Apply(set ChangeSet) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if set.Format != FormatVersion {
		return pgerr.New(pgerrcode.FeatureNotSupported, "change set %d has format %d, and this pgsearch reads %d", set.Number, set.Format, FormatVersion)
	} else if last := c.Generation(); set.Number != last+1 {
		return pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, "change set %d cannot follow %d", set.Number, last)
	}
	return c.apply(set, nil)
}

// apply is the only writer of Badger and of the records in memory. The caller holds writing.
func (c *Catalog) apply(set ChangeSet, share func(ChangeSet) error) error {
	numbered := Txn{changes: slices.Clip(set.Changes)}
	c.last.Put(&numbered, lastSet{set.Number})
	stored := c.db.NewTransaction(true)
	defer stored.Discard()
	publish := make([]func(), len(numbered.changes))
	for i, change := range numbered.changes {
		records, known := c.kinds[change.Kind]
		if !known {
			return pgerr.New(pgerrcode.FeatureNotSupported, "change set %d has a record of the unknown kind %q", set.Number, change.Kind)
		}
		var err error
		if publish[i], err = records.stage(stored, change); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(set.Changes, func(change Change) bool { return change.Kind == c.Rules.kind || change.Kind == c.TagPolicies.kind }) {
		if err := c.markGuarded(); err != nil {
			return err
		}
	}
	if err := checkFreeSpace(c.folder); err != nil {
		return err
	}
	if share != nil {
		if err := share(set); err != nil {
			return err
		}
	}
	if err := stored.Commit(); err != nil {
		return fmt.Errorf("write the catalog: %w", err)
	}
	c.published.Lock()
	defer c.published.Unlock()
	for _, show := range publish {
		show()
	}
	return nil
}
