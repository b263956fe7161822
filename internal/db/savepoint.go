package db

import (
	"context"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db/settings"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

type savepoint struct {
	name     string
	settings *settings.Profile
	// written is nil if nothing was written before it.
	written *lake.Savepoint
	drafts  draftsPoint
}

func (c *Conn) savepoint(ctx context.Context, name string) error {
	if err := c.checkInBlock("SAVEPOINT"); err != nil {
		return err
	}
	if len(c.txn.savepoints) >= maxSavepoints {
		return pgerr.New(pgerrcode.ProgramLimitExceeded, "a transaction may keep %d savepoints", maxSavepoints)
	}
	drafts, err := c.markDrafts(ctx)
	if err != nil {
		return err
	}
	point := savepoint{name: name, settings: c.Settings(), drafts: drafts}
	if c.txn.write != nil {
		written, err := c.txn.write.Savepoint(ctx)
		if err != nil {
			return err
		}
		point.written = &written
	}
	c.txn.savepoints = append(c.txn.savepoints, point)
	return nil
}

// findSavepoint returns the place of the latest savepoint of that name.
func (c *Conn) findSavepoint(what, name string) (int, error) {
	if err := c.checkInBlock(what); err != nil {
		return 0, err
	}
	for i, point := range slices.Backward(c.txn.savepoints) {
		if point.name == name {
			return i, nil
		}
	}
	return 0, pgerr.New(pgerrcode.InvalidSavepointSpecification, "savepoint %q does not exist", name)
}

func (c *Conn) release(name string) error {
	i, err := c.findSavepoint("RELEASE SAVEPOINT", name)
	if err != nil {
		return err
	}
	c.txn.savepoints = c.txn.savepoints[:i]
	for _, p := range c.portals {
		p.depth = min(p.depth, i)
	}
	return nil
}

func (c *Conn) rollbackTo(ctx context.Context, name string) error {
	i, err := c.findSavepoint("ROLLBACK TO SAVEPOINT", name)
	if err != nil {
		return err
	}
	point := c.txn.savepoints[i]
	c.txn.savepoints = c.txn.savepoints[:i+1]
	c.closePortals(func(p *portal) bool { return p.depth > i })
	if point.written == nil {
		c.abortWrite()
	} else {
		c.txn.write.RollbackTo(ctx, *point.written)
	}
	c.rollbackDraftsTo(point.drafts)
	c.settings.Store(point.settings)
	c.txn.failed = false
	return nil
}
