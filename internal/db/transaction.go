package db

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db/settings"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

// transaction is the open transaction, or the zero value. Outside BEGIN there is an implicit one,
// which lasts to the end of Exec or to Sync.
type transaction struct {
	start            time.Time
	explicit, failed bool
	settingsBefore   *settings.Profile
	savepoints       []savepoint
	// write is the one table of the lake that it writes to: commits to two tables could not be atomic.
	write *tableWrite
	// changed has the drafts that it has written to, the latest last.
	changed []*draft
	uses    []*tableUse
	// mayBeTorn says that its snapshots may show no single state of the tables.
	mayBeTorn    bool
	edgesAtStart uint64 // of spanningCommits
}

func (c *Conn) beginImplicit(now time.Time) {
	if c.txn.start.IsZero() {
		c.txn = transaction{start: now, settingsBefore: c.Settings(), edgesAtStart: c.db.spanning.edges.Load()}
	}
}

func (c *Conn) endImplicit(ctx context.Context) error {
	if c.txn.explicit || c.txn.start.IsZero() {
		return nil
	}
	return c.recordFailure("COMMIT", c.commit(ctx))
}

// checkMayStart refuses a statement in a failed transaction, or while a REVOKE elsewhere may have gone unseen.
func (c *Conn) checkMayStart(statement command.Statement) error {
	if _, endsIt := statement.Command.(*command.Rollback); endsIt {
		return nil
	}
	return c.recordFailure(statement.Text, cmp.Or(c.checkNotFailed(statement), c.db.checkCatalogAge(c.login.Role)))
}

func (c *Conn) checkNotFailed(statement command.Statement) error {
	switch statement.Command.(type) {
	case nil, *command.Commit, *command.Rollback, *command.RollbackTo:
	default:
		if c.txn.failed {
			return pgerr.New(pgerrcode.InFailedSQLTransaction,
				"current transaction is aborted, commands ignored until end of transaction block")
		}
	}
	return nil
}

func (c *Conn) begin(statement *command.Begin) error {
	if c.txn.explicit {
		c.warn(pgerr.New(pgerrcode.ActiveSQLTransaction, "there is already a transaction in progress"))
	}
	if err := c.settings.Set(statement.Modes, true); err != nil {
		return err
	}
	c.txn.explicit = true
	return nil
}

func (c *Conn) warnOutsideBlock() {
	if !c.txn.explicit {
		c.warn(pgerr.New(pgerrcode.NoActiveSQLTransaction, "there is no transaction in progress"))
	}
}

func (c *Conn) commitBlock(ctx context.Context) (tag string, err error) {
	if c.txn.failed {
		return "ROLLBACK", c.rollbackBlock()
	}
	c.warnOutsideBlock()
	return "COMMIT", c.commit(ctx)
}

func (c *Conn) rollbackBlock() error {
	c.warnOutsideBlock()
	c.rollback()
	return nil
}

// commit ends the transaction, by rolling it back if its write fails.
func (c *Conn) commit(ctx context.Context) error {
	c.closePortals(func(p *portal) bool { return !p.hold })
	err := c.completeHeldCursors(ctx)
	if err == nil {
		err = c.commitTables(ctx)
	}
	if err != nil {
		c.rollback()
		return err
	}
	c.settleDrafts()
	for _, held := range c.portals {
		held.depth = -1
	}
	c.settings.EndTransaction()
	c.txn = transaction{}
	return nil
}

func (c *Conn) commitWrite(ctx context.Context) error {
	write := c.txn.write
	if write == nil {
		return c.commitIsolated(ctx, nil)
	}
	// The table may have been dropped since the rows were written.
	table, err := c.db.Warehouse.Find(ctx, write.table.Name, false, false)
	if err != nil {
		return err
	}
	if err = c.commitIsolated(ctx, write); err == nil {
		c.txn.write = nil
	} else if pgerr.Code(err) == pgerrcode.UndefinedFile && isReplaced(ctx, table, write.Base()) { // which deleted the write's files
		return pgerr.New(pgerrcode.SerializationFailure, "table %s was dropped and created anew during the transaction", table.Name).
			WithHint("Nothing was changed. Run the transaction again.")
	}
	return err
}

func isReplaced(ctx context.Context, table *warehouse.Table, then *lake.Snapshot) bool {
	now, err := table.Snapshot(ctx)
	return err == nil && now.TableID != then.TableID
}

func (c *Conn) rollback() {
	if c.txn.start.IsZero() {
		return
	}
	c.closePortals(func(p *portal) bool { return p.depth >= 0 })
	c.abortWrite()
	c.rollbackDraftsTo(draftsPoint{})
	c.keepDrafts(c.drafts.committed)
	c.settings.Store(c.txn.settingsBefore)
	c.txn = transaction{}
}

func (c *Conn) abortWrite() {
	if write := c.txn.write; write != nil {
		c.txn.write = nil
		write.Abort(context.Background())
	}
}

func (c *Conn) checkInBlock(what string) error {
	if !c.txn.explicit {
		return pgerr.New(pgerrcode.NoActiveSQLTransaction, "%s can only be used in transaction blocks", what)
	}
	return nil
}

func (c *Conn) checkOutsideBlock(what string) error {
	if c.txn.explicit {
		return pgerr.New(pgerrcode.ActiveSQLTransaction, "%s cannot run inside a transaction block", what).
			WithHint("It could not be rolled back. Run it by itself, with the client in autocommit mode.")
	}
	return nil
}

func (c *Conn) checkWritable(what string) error {
	switch {
	case c.db.ReadOnly:
		return pgerr.New(pgerrcode.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", what).
			WithHint("The server was started with --read-only.")
	case c.Settings().Get("transaction_read_only") == "on":
		return pgerr.New(pgerrcode.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", what)
	}
	return nil
}

// checkMayChange lets any connection change its temporary tables.
func (c *Conn) checkMayChange(table *warehouse.Table, what string) error {
	if table.Origin == warehouse.Temporary {
		return nil
	}
	return c.checkWritable(what)
}

// standAlone comes before a change that cannot be rolled back, and refuses it inside BEGIN. In a script
// sent as one text, the writes before it are committed first.
func (c *Conn) standAlone(ctx context.Context, what string) error {
	if err := c.checkWritable(what); err != nil {
		return err
	}
	if err := c.checkOutsideBlock(what); err != nil {
		return err
	}
	err := c.commitWrite(ctx)
	c.txn.uses, c.txn.mayBeTorn = nil, false
	c.db.shared.settleAll(ctx)
	_ = c.db.Catalog.Refresh(ctx) // if it fails, so will any change of the catalog
	return err
}
