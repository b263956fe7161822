package db

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/ddl"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// commitTables commits the transaction's write, with the tables that it has created and dropped.
func (c *Conn) commitTables(ctx context.Context) error {
	private := c.private()
	if len(c.txn.changed) > 0 {
		if _, err := c.markDrafts(ctx); err != nil {
			return err
		}
	}
	created := slices.DeleteFunc(slices.Clone(private.Tables), func(d *warehouse.DraftTable) bool { return d.Origin == warehouse.Temporary })
	if len(created)+len(private.Dropped) == 0 {
		return c.commitWrite(ctx)
	}
	var dropped []*warehouse.Table
	for _, doomed := range private.Dropped {
		dropped = append(dropped, doomed.Table)
	}
	definer := &ddl.Invocation{Scope: names.Scope{Actor: c.settings.Actor(), Warehouse: c.db.Warehouse, Catalog: c.db.Catalog}, Ctx: ctx}
	change := warehouse.TableChange{
		Created: created, Dropped: private.Dropped,
		Equip: func(txn *catalog.Txn, d *warehouse.DraftTable) error { return definer.Equip(txn, d.Table, private) },
		Clear: func(txn *catalog.Txn) error { return definer.DropDependents(txn, dropped, private.Cascades) },
		Check: func() error { return cmp.Or(c.checkMayStillDrop(private), c.checkReadsBeforeDrop(ctx, private)) },
	}
	if write := c.txn.write; write != nil && private.Hides(write.table.Name) {
		c.abortWrite()
	}
	if c.txn.write != nil {
		change.Write = func() error { return c.commitWrite(ctx) }
	} else if err := c.commitWrite(ctx); err != nil { // which checks what it has read
		return err
	}
	c.db.shared.settleAll(ctx)
	_ = c.db.Catalog.Refresh(ctx) // if it fails, so will the change
	if err := c.db.Warehouse.Commit(ctx, change); err != nil {
		return err
	}
	for _, index := range private.Indexes {
		if err := c.db.Indexer.Refresh(ctx, index, false, nil); err != nil {
			c.warn(pgerr.New(pgerrcode.Warning, "index %q is created, but not yet built: %v", index.Name, err).WithHint("REFRESH INDEX builds it."))
		}
	}
	return nil
}

// checkMayStillDrop keeps an open transaction from outlasting a REVOKE or a new rule, which no lock holds back.
func (c *Conn) checkMayStillDrop(private names.Private) error {
	for _, doomed := range private.Dropped {
		if err := auth.As(c.db.Catalog, doomed.By).CheckOn(auth.DropTable, doomed.Schema, doomed.Name.Table); err != nil {
			return err
		}
	}
	return nil
}

// checkReadsBeforeDrop keeps a transaction that copies a table and drops it from losing the rows that others have added meanwhile.
// To a serializable one a drop is a write, so all that it has read must still hold.
func (c *Conn) checkReadsBeforeDrop(ctx context.Context, private names.Private) error {
	for _, use := range c.txn.uses {
		if private.Hides(use.table.Name) || c.isSerializable() && len(private.Dropped) > 0 {
			if _, err := c.recheck(ctx, use); err != nil {
				return err
			}
		}
	}
	return nil
}
