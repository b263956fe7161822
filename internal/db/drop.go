package db

import (
	"slices"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

// dropTables drops none unless all exist and may be dropped. Inside BEGIN it only hides them until COMMIT.
func (x *execution) dropTables(c *command.DropTable) error {
	const tag = "DROP TABLE"
	conn, change := x.conn, x.change()
	_ = x.db.Catalog.Refresh(x.ctx) // if it fails, so will any change of the catalog
	tables, err := change.TablesToDrop(c)
	if err != nil {
		return err
	}
	private := conn.private().Without(func(t *warehouse.Table) bool { return slices.Contains(tables, t) })
	inLake := slices.DeleteFunc(slices.Clone(tables), (*warehouse.Table).IsDraft)
	switch refusal := conn.checkWritable(tag); {
	case len(inLake) == 0 && (len(tables) > 0 || refusal != nil):
	case refusal != nil:
		return refusal
	case conn.txn.explicit:
		for _, table := range inLake {
			doomed, err := x.db.Warehouse.Doom(x.ctx, table)
			if err != nil {
				return err
			}
			doomed.By = change.Role
			private.Dropped = append(slices.Clip(private.Dropped), doomed)
		}
		private.Cascades = private.Cascades || c.Cascade
		err = change.DropDependents(new(catalog.Txn), inLake, c.Cascade) // only to be refused now
	default:
		if err = conn.standAlone(x.ctx, tag); err == nil {
			err = change.DropTables(inLake, c.Cascade)
		}
	}
	if err == nil {
		conn.setPrivate(private)
	}
	return err
}
