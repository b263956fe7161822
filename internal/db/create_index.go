package db

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// createIndex leaves that of a table which the transaction creates to COMMIT.
//
// pandas and migration tools follow CREATE TABLE with B-trees, which change no answer, so those are skipped there.
// A unique one becomes a key.
// Whoever asks for one on any other table wants speed, and is told how to get it.
func (x *execution) createIndex(c *command.CreateIndex) error {
	const tag = "CREATE INDEX"
	change, private := x.change(), x.conn.private()
	table, err := change.Table(x.ctx, c.Table, auth.CreateIndex)
	isDraft := table != nil && table.IsDraft()
	switch {
	case !isDraft && c.Unique:
		return cmp.Or(err, errKeyTooLate())
	case !isDraft && c.Plain:
		return command.ErrPlainIndex
	case !isDraft:
		if err := x.conn.standAlone(x.ctx, tag); err != nil {
			return err
		}
		return change.CreateIndex(c)
	case err != nil:
		return err
	case c.Unique:
		return x.alterTable(&command.AlterTable{Table: c.Table, TableKeys: command.TableKeys{Unique: [][]sqlrewrite.Identifier{c.Columns}}})
	case c.Plain:
		x.conn.notify("notice", pgerr.New(pgerrcode.SuccessfulCompletion, "pgsearch has only search indexes, skipping").
			WithHint("Files and pages are skipped by their statistics without an index."))
		return nil
	case table.Origin == warehouse.Temporary:
		return pgerr.New(pgerrcode.FeatureNotSupported, "a search index on a temporary table is not supported")
	}
	index, err := change.DefineIndex(c, table)
	if err == nil {
		private.Indexes = append(slices.Clip(private.Indexes), index)
		x.conn.setPrivate(private)
	}
	return change.SkipIf(c.IfNotExists, pgerrcode.DuplicateTable, err)
}
