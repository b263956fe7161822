package warehouse

import (
	"context"

	"github.com/google/uuid"

	"github.com/pgsearch/pgsearch/internal/lake/delta"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// DraftTable is a table outside the lake that one connection alone knows: a temporary one, or one that a transaction creates.
type DraftTable struct {
	*Table
	Rows *delta.Unlogged
	id   string
}

// NewDraft does no I/O. The table's files will be in a new folder under scratch.
func (w *Warehouse) NewDraft(n Name, origin Origin, owner string, s store.FS, scratch string, d delta.Definition) (*DraftTable, error) {
	d.ID = uuid.NewString()
	location := store.Join(store.CanonicalOrSame(scratch), d.ID)
	rows, err := delta.NewUnlogged(s, w.footers, location, d)
	if err != nil {
		return nil, err
	}
	return &DraftTable{&Table{Name: n, Format: Delta, Location: location, Origin: origin, Owner: owner, warehouse: w, open: rows}, rows, d.ID}, nil
}

// CheckFree refuses now what Commit would: a new table that cannot have its name, once some others are dropped.
func (w *Warehouse) CheckFree(ctx context.Context, n Name, dropped []Doomed) error {
	if err := w.defining.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.defining.Release(1)
	return w.checkPlace(ctx, n, doomedNamed(dropped, n))
}

// checkPlace checks the name and the folder of a new table. Old is the one that it replaces, or nil.
func (w *Warehouse) checkPlace(ctx context.Context, n Name, old *Doomed) error {
	if old == nil {
		if err := w.checkFree(ctx, n); err != nil {
			return err
		}
	} else if old.deletesFiles {
		return nil
	}
	location, err := w.folderOf(n)
	if err != nil {
		return err
	}
	return w.checkFolder(ctx, n, location)
}
