package db

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/semaphore"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/scan"
)

// A serializable transaction that writes counts as having run at the moment of its commit, so all
// that it has read must still hold then. In the table that it writes, the log settles that: a rival
// takes the version, and the check is made again. Nothing in storage ties two tables together, so
// the commits that rest on another table take turns within the server.
//
// One that only reads counts as having run at its snapshots. Those of several tables are taken one
// after another, but only a commit that spans tables can make their order matter.

// spanningCommits orders the serializable commits that rest on other tables than the one they write.
type spanningCommits struct {
	turn *semaphore.Weighted
	// edges counts their starts and ends, so it is odd during one.
	edges atomic.Uint64
}

// tableUse is what a transaction has seen of a table, under any of its names.
type tableUse struct {
	table *warehouse.Table
	// kept is the snapshot that its statements get above READ COMMITTED.
	kept *lake.Snapshot
	// checked is the newest snapshot in which its scans are known to give the same rows.
	checked *lake.Snapshot

	mutex sync.Mutex // scans start on the engine's threads
	// filters has that of each scan. Nil stands for the whole table.
	filters []scan.Filter
}

func sameTable(a, b *warehouse.Table) bool { return a.Location == b.Location && a.Format == b.Format }

func (c *Conn) isSerializable() bool {
	return c.Settings().Get("transaction_isolation") == "serializable"
}

func (c *Conn) keepsSnapshots() bool {
	return c.isSerializable() || c.Settings().Get("transaction_isolation") == "repeatable read"
}

// useOf returns nil if the transaction has taken no snapshot of the table.
func (t *transaction) useOf(table *warehouse.Table) *tableUse {
	for _, use := range t.uses {
		if sameTable(use.table, table) {
			return use
		}
	}
	return nil
}

// snapshot returns the state of a table that the transaction sees.
func (c *Conn) snapshot(ctx context.Context, table *warehouse.Table) (*lake.Snapshot, error) {
	if table.IsDraft() {
		d, err := c.draftOf(table)
		if err != nil {
			return nil, err
		}
		return d.write.Snapshot(ctx)
	}
	use := c.txn.useOf(table)
	if write := c.txn.write; write != nil && sameTable(write.table, table) {
		if use == nil {
			c.addUse(table, write.Base())
		}
		return write.Snapshot(ctx)
	}
	if use != nil && c.keepsSnapshots() {
		return use.kept, nil
	}
	if err := c.db.shared.settle(ctx, table); err != nil {
		return nil, err
	}
	snapshot, err := table.Snapshot(ctx)
	if err == nil && use == nil {
		c.addUse(table, snapshot)
	}
	return snapshot, err
}

func (c *Conn) addUse(table *warehouse.Table, snapshot *lake.Snapshot) {
	c.txn.uses = append(c.txn.uses, &tableUse{table: table, kept: snapshot, checked: snapshot})
	if edges := c.db.spanning.edges.Load(); len(c.txn.uses) > 1 && (edges != c.txn.edgesAtStart || edges%2 == 1) {
		c.txn.mayBeTorn = true
	}
}

// trackScans records what a table reference reads: under SERIALIZABLE the rows that its scans ask
// for, and otherwise the whole table. A statement that is only described reads nothing.
func (x *execution) trackScans(read *tableRead) {
	switch use, open := x.conn.txn.useOf(read.table), read.relation.Open; {
	case use == nil: // a draft, or CREATE TABLE AS, which stands outside the transaction that planned it
	case x.conn.isSerializable():
		read.relation.Open = func(ctx context.Context, request scan.Request) (schema.Rows, error) {
			use.addScan(request.Filter)
			return open(ctx, request)
		}
	case x.parameters.bound:
		use.addScan(nil)
	}
}

func (u *tableUse) addScan(filter scan.Filter) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if filter == nil || len(u.filters) == maxTrackedScans {
		u.filters = []scan.Filter{nil}
	} else {
		u.filters = append(u.filters, filter)
	}
}

// scanned returns a filter that passes every row that was read, and whether there was any scan.
func (u *tableUse) scanned() (scan.Filter, bool) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if slices.Contains(u.filters, nil) {
		return nil, true
	}
	return scan.Or(slices.Clone(u.filters)), len(u.filters) > 0
}

// recheck returns the table's newest snapshot, or fails if the scans so far could give other rows there.
func (c *Conn) recheck(ctx context.Context, use *tableUse) (*lake.Snapshot, error) {
	filter, wasRead := use.scanned()
	if !wasRead {
		return use.checked, nil
	}
	now, changed, err := c.changedSince(ctx, use, filter)
	if changed || pgerr.Code(err) == pgerrcode.UndefinedTable {
		return nil, pgerr.New(pgerrcode.SerializationFailure, "could not serialize access due to a concurrent change to table %s", use.table.Name).
			WithHint("Nothing was changed. Run the transaction again.")
	}
	return now, err
}

func (c *Conn) changedSince(ctx context.Context, use *tableUse, filter scan.Filter) (now *lake.Snapshot, changed bool, err error) {
	if logged, err := use.table.Writable(); err == nil {
		return logged.ChangedSince(ctx, use.checked, func(touched *lake.Snapshot) (bool, error) {
			files, err := c.db.Scanner.MatchingFiles(ctx, touched, nil, filter)
			return len(files) > 0, err
		})
	}
	now, err = use.table.Snapshot(ctx)
	return now, err == nil && now != use.checked, err
}

func (c *Conn) checkReads(ctx context.Context) error {
	for _, use := range c.txn.uses {
		now, err := c.recheck(ctx, use)
		if err != nil {
			return err
		}
		use.checked = now
	}
	return nil
}

// rebase moves the transaction's view of a table to the version that its write starts from.
func (c *Conn) rebase(ctx context.Context, write *tableWrite) error {
	use, base := c.txn.useOf(write.table), write.Base()
	if use == nil || use.kept == base || !c.keepsSnapshots() {
		return nil
	}
	if _, err := c.recheck(ctx, use); err != nil {
		return err
	}
	// What was planned on the older snapshot may scan it yet, so the commit checks from there again.
	use.kept, c.txn.mayBeTorn = base, true
	return nil
}

// commitIsolated commits the write, which may be nil, if the transaction's isolation level allows.
func (c *Conn) commitIsolated(ctx context.Context, write *tableWrite) error {
	var options lake.CommitOptions
	spans := false
	for _, use := range c.txn.uses {
		_, wasRead := use.scanned()
		if write != nil && wasRead {
			options.WasRead = options.WasRead || use.kept.TableID == write.Base().TableID
			spans = spans || !sameTable(use.table, write.table)
		}
	}
	if c.isSerializable() && (spans || c.txn.mayBeTorn) {
		if err := c.db.spanning.turn.Acquire(ctx, 1); err != nil {
			return err
		}
		defer c.db.spanning.turn.Release(1)
		if spans {
			c.db.spanning.edges.Add(1)
			defer c.db.spanning.edges.Add(1)
		}
		if c.txn.mayBeTorn {
			if err := c.checkReads(ctx); err != nil {
				return err
			}
		}
	}
	if write == nil {
		return nil
	}
	if c.isSerializable() && len(c.txn.uses) > 0 {
		options.Check = c.checkReads
	}
	return inTable(write.table.Name, write.Commit(ctx, options))
}
