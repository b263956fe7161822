package catalog

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// A shared catalog is a folder of files, 00000000000000000001.json and so on, each put only if it is missing and never
// changed. The first has all records of the server that began it, and each later one the changes of one Update.

// publishTimeout bounds how long an Update waits for storage, since all others wait for it.
const publishTimeout = 30 * time.Second

var errOvertaken = errors.New("another server has changed the catalog first")

// sharedSet is one of those files.
type sharedSet struct {
	Format int `json:"format"`
	// Catalog is random, and tells this shared catalog from another in the same place.
	Catalog string   `json:"catalog"`
	Changes []Change `json:"changes"`
}

// position is the one record of its kind: the last shared set that the copy has.
type position struct {
	Location string `json:"location"`
	Catalog  string `json:"catalog"`
	Number   int    `json:"number"`
}

func (position) key() string { return "" }

// replica keeps a Catalog the copy of a shared one.
type replica struct {
	files    store.FS
	location string
	// confirmed is when the last look that found the copy complete began.
	confirmed     atomic.Pointer[time.Time]
	onRoleDropped atomic.Pointer[func(string)]
}

func setName(number int) string { return fmt.Sprintf("%020d.json", number) }

// Join makes the catalog a copy of the shared one at a location, which it begins with its own records if there is
// none. Call it before any Update, and then Refresh often.
func (c *Catalog) Join(ctx context.Context, files store.FS, location string) error {
	c.replica = &replica{files: files, location: location}
	if at, isCopy := c.position.Get(); isCopy {
		if _, err := files.Stat(ctx, store.Join(location, setName(1))); at.Location == location || !errors.Is(err, fs.ErrNotExist) {
			return c.rejoin(ctx, at)
		}
	}
	first := sharedSet{Format: FormatVersion, Catalog: rand.Text()}
	for _, kind := range slices.Sorted(maps.Keys(c.kinds)) {
		first.Changes = append(first.Changes, c.kinds[kind].toShare()...)
	}
	if err := c.replica.write(ctx, 1, first); errors.Is(err, errOvertaken) {
		if first, err = c.replica.read(ctx, 1, ""); err != nil {
			return err
		} else if err := c.takeOver(first); err != nil {
			return err
		}
	} else if err != nil {
		return err
	}
	return c.rejoin(ctx, position{Catalog: first.Catalog, Number: 1})
}

func (c *Catalog) rejoin(ctx context.Context, at position) error {
	if _, err := c.replica.read(ctx, at.Number, at.Catalog); err != nil {
		return err
	}
	at.Location = c.replica.location
	if err := c.applyShared(nil, &at); err != nil {
		return err
	}
	return c.Refresh(ctx)
}

// takeOver applies a first set, unless that would lose a record. After a crash it finds some applied already.
func (c *Catalog) takeOver(first sharedSet) error {
	missing := map[string]Change{}
	for _, change := range first.Changes {
		missing[change.Kind+string(change.Record)] = change
	}
	for _, kind := range c.kinds {
		for _, own := range kind.toShare() {
			if _, isThere := missing[own.Kind+string(own.Record)]; isThere {
				delete(missing, own.Kind+string(own.Record))
			} else if !c.isBareSuperuser(own) {
				return pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, "the state folder has definitions or passwords that the catalog at %s lacks", c.replica.location).
					WithHint("Give this server an empty --state, or begin another shared catalog with this one.")
			}
		}
	}
	for changes := range slices.Chunk(slices.Collect(maps.Values(missing)), MaxChanges/10) {
		if err := c.applyShared(changes, nil); err != nil {
			return err
		}
	}
	return nil
}

// isBareSuperuser recognises the one role that every start makes.
func (c *Catalog) isBareSuperuser(own Change) bool {
	roles := c.Roles.All()
	return own.Kind == c.Roles.kind && len(roles) == 1 && !bytes.Contains(own.Record, []byte(`"verifier"`))
}

// Refresh applies what other servers have changed. Without a shared catalog it does nothing.
func (c *Catalog) Refresh(ctx context.Context) error {
	r, started := c.replica, time.Now()
	if r == nil {
		return nil
	}
	at, _ := c.position.Get()
	newest, err := r.newest(ctx, at.Number)
	if err != nil {
		return fmt.Errorf("read the shared catalog: %w", err)
	}
	next := at
	for set, err := range store.Ahead(ctx, newest-at.Number, nil, func(ctx context.Context, i int) (sharedSet, error) {
		return r.read(ctx, at.Number+1+i, at.Catalog)
	}) {
		next.Number++
		if err == nil {
			err = c.applyNext(set, next)
		}
		if err != nil {
			return err
		}
	}
	r.confirmed.Store(&started)
	return nil
}

// newest also looks at the last set known, since a folder that is gone lacks the next one too.
func (r *replica) newest(ctx context.Context, known int) (newest int, _ error) {
	var found [2]error
	_ = store.Parallel(ctx, len(found), len(found), func(ctx context.Context, i int) error {
		_, found[i] = r.files.Stat(ctx, store.Join(r.location, setName(known+i)))
		return nil
	})
	if found[0] == nil && errors.Is(found[1], fs.ErrNotExist) {
		return known, nil
	} else if err := cmp.Or(found[:]...); err != nil {
		return 0, err
	}
	files, err := r.files.List(ctx, r.location)
	newest = known + 1
	for _, file := range files {
		var number int
		if _, err := fmt.Sscanf(file.Name, "%20d.json", &number); err == nil && file.Name == setName(number) {
			newest = max(newest, number)
		}
	}
	return newest, err
}

// read checks that the set is of a catalog, unless that is "".
func (r *replica) read(ctx context.Context, number int, catalog string) (set sharedSet, _ error) {
	location := store.Join(r.location, setName(number))
	text, err := r.files.ReadFile(ctx, location)
	if err != nil {
		return set, fmt.Errorf("read the shared catalog: %w", err)
	}
	switch err := json.Unmarshal(text, &set); {
	case err != nil || set.Catalog == "":
		return set, pgerr.New(pgerrcode.DataCorrupted, "%s is no part of a shared catalog", location)
	case set.Format != FormatVersion:
		return set, pgerr.New(pgerrcode.FeatureNotSupported, "%s has format %d, and this pgsearch reads %d", location, set.Format, FormatVersion)
	case catalog != "" && set.Catalog != catalog:
		return set, pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, "the state folder is the copy of another catalog than that at %s", r.location).
			WithHint("Give this server an empty --state.")
	}
	return set, nil
}

func (r *replica) write(ctx context.Context, number int, set sharedSet) error {
	text, err := json.Marshal(set)
	if err == nil {
		err = store.WriteFile(ctx, r.files, store.Join(r.location, setName(number)), store.Exclusive, text)
	}
	if errors.Is(err, fs.ErrExist) {
		return errOvertaken
	} else if err != nil {
		return fmt.Errorf("write the shared catalog: %w", err)
	}
	return nil
}

// applyNext skips a set that a concurrent Refresh or Update has brought.
func (c *Catalog) applyNext(set sharedSet, next position) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if at, _ := c.position.Get(); at.Number >= next.Number {
		return nil
	} else if err := c.applyShared(set.Changes, &next); err != nil {
		return err
	}
	for _, change := range set.Changes {
		var role Role
		if tell := c.replica.onRoleDropped.Load(); tell != nil && change.Deleted && change.Kind == c.Roles.kind && json.Unmarshal(change.Record, &role) == nil {
			(*tell)(role.Name)
		}
	}
	return nil
}

func (c *Catalog) applyShared(changes []Change, reached *position) error {
	txn := Txn{changes: slices.Clip(changes)}
	if reached != nil {
		c.position.Put(&txn, *reached)
	}
	return c.apply(ChangeSet{FormatVersion, c.Generation() + 1, txn.changes}, nil)
}

// publishing returns what is to be done just before an Update is stored. It adds the new position to it.
func (c *Catalog) publishing(txn *Txn) func(ChangeSet) error {
	at, isCopy := c.position.Get()
	if !isCopy {
		return c.Share
	}
	shared := slices.DeleteFunc(slices.Clone(txn.changes), func(change Change) bool { return !c.kinds[change.Kind].isShared(change) })
	if len(shared) == 0 {
		return c.Share
	} else if c.replica == nil { // it is a copy no longer
		c.position.Delete(txn, at)
		return c.Share
	}
	at.Number++
	c.position.Put(txn, at)
	return func(set ChangeSet) error {
		ctx, cancel := context.WithTimeout(context.Background(), publishTimeout)
		defer cancel()
		if c.Share != nil {
			if err := c.Share(set); err != nil {
				return err
			}
		}
		// A put would make a folder that is gone anew, as the start of another catalog.
		if _, err := c.replica.files.Stat(ctx, store.Join(c.replica.location, setName(at.Number-1))); err != nil {
			return fmt.Errorf("read the shared catalog: %w", err)
		}
		return c.replica.write(ctx, at.Number, sharedSet{FormatVersion, at.Catalog, shared})
	}
}

// Age returns for how long the catalog may have missed other servers' changes.
func (c *Catalog) Age() time.Duration {
	if c.replica == nil {
		return 0
	}
	return time.Since(*c.replica.confirmed.Load())
}

// CopyOf returns the location of the shared catalog that the state folder last followed, or "".
func (c *Catalog) CopyOf() string {
	at, _ := c.position.Get()
	return at.Location
}

// WatchRoles has tell called for each role that another server drops. It must not change the catalog.
func (c *Catalog) WatchRoles(tell func(dropped string)) {
	if c.replica != nil {
		c.replica.onRoleDropped.Store(&tell)
	}
}

// isShared reports false for what only this server knows: its segments, how far it has indexed, and a table that it
// has yet to create, which another server's recovery would take back.
func (rs *Records[R]) isShared(change Change) bool {
	var r R
	_ = json.Unmarshal(change.Record, &r) // it has just been written
	stored, exists := rs.Get(r.key())
	switch r := any(r).(type) {
	case Segment, lastSet, position:
		return false
	case Index:
		return change.Deleted == exists
	case Table:
		if change.Deleted {
			return exists && any(stored).(Table).Pending != Creating
		}
		return r.Pending != Creating
	}
	return true
}

// toShare returns the records as a first set has them.
func (rs *Records[R]) toShare() []Change {
	var txn Txn
	for _, r := range rs.All() {
		switch known := any(r).(type) {
		case Segment, lastSet, position:
			return nil
		case Index:
			r = any(Index{Schema: known.Schema, Name: known.Name, Table: known.Table, Columns: known.Columns, Options: known.Options, TableID: known.TableID, Version: -1}).(R)
		case Table:
			if known.Pending == Creating {
				continue
			}
		}
		rs.Put(&txn, r)
	}
	return txn.changes
}
