package db

import (
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// RowType implements sqlrewrite.RowTypeResolver. It takes no privilege, since pg_catalog shows the columns to every role.
func (r resolver) RowType(in, object sqlrewrite.Identifier) ([]schema.Field, error) {
	spelled := command.Reference{Schema: in, Object: object}
	name, isKnown := r.meant(spelled, false)
	if !isKnown {
		return nil, pgerr.New(pgerrcode.UndefinedTable, `relation "%s" does not exist`, name)
	}
	found, fields, err := r.scope().Fields(r.ctx, name, auth.Mention)
	if err == nil {
		r.note(spelled, catalog.ObjectName{Schema: found.Schema, Name: found.Table})
	}
	return fields, err
}
