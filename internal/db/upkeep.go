package db

import (
	"context"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

// upkeep is the action of an OPTIMIZE or a VACUUM. Its rows and notice tell of a table's sizes and paths,
// which hold partition values, so they are kept from a role that may change the table but not see all of it.
func (x *execution) upkeep(tag string, name command.Reference, needed auth.Permission, columns []schema.Column,
	work func(*warehouse.Table, lake.Writable) (rows [][]any, notice *pgerr.Error, err error),
) action {
	return listing(tag, columns, func(ctx context.Context) ([][]any, error) {
		if err := x.conn.standAlone(ctx, tag); err != nil {
			return nil, err
		}
		table, err := x.scope().Table(ctx, name, needed)
		if err != nil {
			return nil, err
		}
		writable, err := table.Writable()
		if err != nil {
			return nil, err
		}
		rows, notice, err := work(table, writable)
		if !x.conn.settings.Actor().May(auth.Inspect, table.Schema, table.Table) {
			rows = nil
		} else if notice != nil {
			x.conn.notify("notice", notice)
		}
		return rows, inTable(table.Name, err)
	})
}

func (x *execution) planOptimize(c *command.Optimize) action {
	columns := columnsOf(bigintType, "files_removed", "files_added", "bytes_removed", "bytes_added")
	return x.upkeep("OPTIMIZE", c.Table, auth.Optimize, columns, func(table *warehouse.Table, writable lake.Writable) (_ [][]any, notice *pgerr.Error, _ error) {
		done, err := writable.Optimize(x.ctx)
		if len(done.Skipped) > 0 {
			notice = pgerr.New(pgerrcode.SuccessfulCompletion, "skipped %d files that cannot be rewritten exactly; the first: %v", len(done.Skipped), done.Skipped[0])
		}
		x.db.Indexer.Wake(table)
		return [][]any{{int64(done.FilesRemoved), int64(done.FilesAdded), done.BytesRemoved, done.BytesAdded}}, notice, err
	})
}

func (x *execution) planVacuum(c *command.Vacuum) action {
	return x.upkeep("VACUUM", c.Table, auth.Vacuum, columnsOf(textType, "path"), func(_ *warehouse.Table, writable lake.Writable) ([][]any, *pgerr.Error, error) {
		paths, err := writable.Vacuum(x.ctx, lake.VacuumOptions{Retain: c.Retain, DryRun: c.DryRun,
			SkipRetentionCheck: x.conn.Settings().Get("pgsearch.vacuum_retention_check") == "off"})
		return oneColumn(paths), nil, err
	})
}
