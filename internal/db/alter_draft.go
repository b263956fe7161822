package db

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/scan"
)

// alterTable can be rolled back only for a draft.
func (x *execution) alterTable(c *command.AlterTable) error {
	const tag = "ALTER TABLE"
	table, err := x.scope().Table(x.ctx, c.Table, auth.AlterTable)
	switch {
	case table != nil && table.IsDraft():
		if err := cmp.Or(err, x.conn.checkMayChange(table, tag)); err != nil {
			return err
		}
		return x.alterDraft(table, c)
	case c.AddsKey():
		return x.change().SkipIf(c.IfExists, pgerrcode.UndefinedTable, cmp.Or(err, errKeyTooLate()))
	case err == nil && x.conn.txn.explicit:
		return pgerr.From(x.conn.checkOutsideBlock(tag)).WithHint("After BEGIN it works only on a table that the transaction creates. " +
			"Run it by itself, with the client in autocommit mode.")
	}
	if err := x.conn.standAlone(x.ctx, tag); err != nil {
		return err
	}
	return x.change().AlterTable(c)
}

func errKeyTooLate() error {
	return pgerr.New(pgerrcode.FeatureNotSupported, "a key cannot be added to a table that is already in the lake").
		WithHint("Put PRIMARY KEY or UNIQUE into CREATE TABLE, or add the key in the transaction that creates the table.")
}

// alterDraft puts a copy in the draft's place. That fills the new columns and checks the new keys, and
// leaves the old draft to roll back to.
func (x *execution) alterDraft(table *warehouse.Table, c *command.AlterTable) error {
	old, err := x.conn.draftOf(table)
	if err != nil {
		return err
	}
	definition, err := x.change().RedefineDraft(c, table, old.definition)
	if err != nil {
		return err
	}
	altered, err := x.conn.newDraft(table.Name, table.Origin, definition)
	if err != nil {
		return err
	}
	altered.Owner, altered.onCommit = old.Owner, old.onCommit
	altered.Rows.ContinueSerials(old.Rows)
	if err := x.copyDraft(old, altered); err != nil {
		return err
	}
	x.conn.setPrivate(x.conn.private().Replacing(table, altered.DraftTable))
	return nil
}

// copyDraft copies the rows to a draft that starts with the same columns.
func (x *execution) copyDraft(from, to *draft) error {
	rows, err := from.write.Snapshot(x.ctx)
	if err != nil {
		return err
	}
	target := insertTarget{table: to.Table, fields: slices.Clone(to.write.Base().Fields)}
	for place := range rows.Fields {
		target.places, target.fields[place].Filler = append(target.places, place), schema.Filler{} // a serial key takes its own numbers
	}
	add, err := x.appender(x.ctx, target)
	if err != nil {
		return err
	}
	_, err = drain(x.ctx, x.db.Scanner.Open(x.ctx, rows, nil, scan.Request{Columns: target.places, Sequential: true}), add)
	return err
}
