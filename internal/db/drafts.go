package db

import (
	"context"
	"os"
	"slices"
	"sync/atomic"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

// drafts has the tables that only a connection knows: the temporary ones, and those that its transaction creates. Their
// files are in the spool's folder, which a start of the server empties. Each has one write for all its life, so to roll
// back is to return to an earlier names.Private, and each write to a savepoint.
type drafts struct {
	// visible is also read by the engine's threads.
	visible   atomic.Pointer[names.Private]
	committed names.Private
	// all also has those that the transaction has dropped.
	all []*draft
	// temporaryBytes counts the files of the temporary ones.
	temporaryBytes atomic.Int64
}

type draft struct {
	*warehouse.DraftTable
	definition delta.Definition
	write      *tableWrite
	onCommit   command.OnCommit
	// committed is where a ROLLBACK returns to.
	committed lake.Savepoint
}

// private returns how the connection's tables differ from everyone's.
func (c *Conn) private() names.Private {
	if visible := c.drafts.visible.Load(); visible != nil {
		return *visible
	}
	return names.Private{}
}

func (c *Conn) setPrivate(p names.Private) { c.drafts.visible.Store(&p) }

// newDraft returns one that no name finds yet. Unless it is shown, it ends with the transaction.
func (c *Conn) newDraft(name warehouse.Name, origin warehouse.Origin, definition delta.Definition) (*draft, error) {
	if len(c.drafts.all) >= maxDrafts {
		return nil, pgerr.New(pgerrcode.ConfigurationLimitExceeded, "a connection may have %d tables that are temporary or not yet committed", maxDrafts)
	}
	table, err := c.db.Warehouse.NewDraft(name, origin, c.settings.Actor().Role, c.scratch(origin), c.db.Spool.Path, definition)
	if err != nil {
		return nil, err
	}
	d := &draft{DraftTable: table, definition: definition, write: &tableWrite{Writer: table.Rows.Writer(), conn: c, table: table.Table}}
	if d.write.keys, err = newKeyCheck(c.db.Scanner, d.write.Base()); err != nil {
		return nil, err
	}
	c.drafts.all = append(c.drafts.all, d)
	return d, nil
}

func (c *Conn) scratch(origin warehouse.Origin) store.FS {
	counted := &c.drafts.temporaryBytes
	if origin != warehouse.Temporary {
		counted = new(atomic.Int64)
	}
	return &store.Scratch{
		Take: func(bytes int64) error {
			if origin == warehouse.Temporary && counted.Load()+bytes > c.db.maxTemporaryBytes {
				return pgerr.New(pgerrcode.ConfigurationLimitExceeded, "a connection's temporary tables may take %d MB", c.db.maxTemporaryBytes>>20).
					WithHint("Drop some, or use CREATE TABLE.")
			} else if !c.db.Spool.Take(bytes) {
				return pgerr.New(pgerrcode.DiskFull, "the server's disk has no room for a table that is temporary or not yet committed")
			}
			counted.Add(bytes)
			return nil
		},
		Give: func(bytes int64) {
			counted.Add(-bytes)
			c.db.Spool.Give(bytes)
		},
	}
}

// draftOf fails for a table that has ended since a statement was bound to it.
func (c *Conn) draftOf(table *warehouse.Table) (*draft, error) {
	if i := slices.IndexFunc(c.drafts.all, func(d *draft) bool { return d.Table == table }); i >= 0 {
		return c.drafts.all[i], nil
	}
	return nil, pgerr.New(pgerrcode.UndefinedTable, `relation "%s" does not exist`, table.Table)
}

// writeToDraft notes that the transaction changes one. Only the few that it changed last keep rows in memory.
func (c *Conn) writeToDraft(ctx context.Context, table *warehouse.Table) (*tableWrite, error) {
	d, err := c.draftOf(table)
	if err != nil {
		return nil, err
	}
	c.txn.changed = append(slices.DeleteFunc(c.txn.changed, func(other *draft) bool { return other == d }), d)
	if idle := len(c.txn.changed) - 1 - maxOpenDrafts; idle >= 0 {
		_, err = c.txn.changed[idle].write.Savepoint(ctx)
	}
	return d.write, err
}

// draftsPoint is the drafts' part of a savepoint.
type draftsPoint struct {
	private names.Private
	written map[*draft]lake.Savepoint
}

func (c *Conn) markDrafts(ctx context.Context) (point draftsPoint, err error) {
	point = draftsPoint{c.private(), map[*draft]lake.Savepoint{}}
	for _, d := range c.txn.changed {
		if point.written[d], err = d.write.Savepoint(ctx); err != nil {
			return point, inTable(d.Name, err)
		}
	}
	return point, nil
}

func (c *Conn) rollbackDraftsTo(point draftsPoint) {
	c.setPrivate(point.private)
	for _, d := range c.txn.changed {
		to, wasChanged := point.written[d]
		if !wasChanged {
			to = d.committed
		}
		d.write.RollbackTo(context.Background(), to)
	}
}

// settleDrafts follows markDrafts and the rest of a commit, and cannot fail.
func (c *Conn) settleDrafts() {
	var kept names.Private
	for _, table := range c.private().Tables {
		d, _ := c.draftOf(table.Table)
		if d.Origin != warehouse.Temporary || d.onCommit == command.DropOnCommit {
			continue
		}
		if kept.Tables = append(kept.Tables, table); slices.Contains(c.txn.changed, d) {
			if d.onCommit == command.DeleteOnCommit {
				d.write.RollbackTo(context.Background(), lake.Savepoint{})
			}
			d.committed = d.Rows.Settle(context.Background())
		}
	}
	c.keepDrafts(kept)
}

// keepDrafts deletes all others, between transactions.
func (c *Conn) keepDrafts(kept names.Private) {
	c.setPrivate(kept)
	c.drafts.committed = kept
	c.drafts.all = slices.DeleteFunc(c.drafts.all, func(d *draft) bool {
		isKept := slices.Contains(kept.Tables, d.DraftTable)
		if !isKept {
			d.write.Abort(context.Background())
			_ = os.RemoveAll(d.Location) // or the next start will
		}
		return !isKept
	})
}

func (c *Conn) discardTemporary() error {
	c.setPrivate(c.private().Without(func(t *warehouse.Table) bool { return t.Origin == warehouse.Temporary }))
	return nil
}
