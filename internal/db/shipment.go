package db

import (
	"context"
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// Shipment is rows for a table from a front that speaks no SQL. They share a file and a commit with others.
type Shipment struct {
	Table command.Reference
	// Columns names those of the batches. The table must have Needed, and gets the others that it has.
	Columns []string
	Needed  string
	// DateFrom names the column whose date fills the table's partition columns for one.
	DateFrom string
	// Rows is called once the role is known to be allowed. A batch that it adds must not change afterwards.
	Rows func(has []bool, add func(*schema.Batch) error) error
	// NoWait returns before the commit, which follows within a second.
	NoWait bool
}

// Ship is a statement and a transaction of its own, and needs what INSERT does.
func (c *Conn) Ship(ctx context.Context, s *Shipment) error {
	return c.call(ctx, func(ctx context.Context) error {
		return c.execOne(ctx, command.Statement{Command: s, Text: "APPEND TO " + s.Table.String()}, Discard{}, true)
	})
}

func (x *execution) ship(s *Shipment) error {
	if err := x.conn.checkWritable("INSERT"); err != nil {
		return err
	} else if err := x.conn.checkOutsideBlock("a shipment"); err != nil {
		return err
	}
	table, err := x.scope().Table(x.ctx, s.Table, auth.Append)
	if err != nil {
		return err
	}
	how := awaited
	if s.NoWait {
		how = unawaited
	}
	write, err := x.conn.beginAppend(x.ctx, table, how)
	if err != nil {
		return err
	}
	target := insertTarget{table: table, fields: write.Base().Fields}
	has := make([]bool, len(s.Columns))
	for i, name := range s.Columns {
		places, err := names.FindColumns(table.Table, target.fields, []sqlrewrite.Identifier{{Name: name}})
		if err != nil && name == s.Needed {
			return pgerr.From(err).WithHint("Name a table that does not exist yet, and it will be created.")
		}
		has[i], target.places = err == nil, append(target.places, places...)
	}
	target.dateBy(s.DateFrom)
	add, err := x.appender(x.ctx, target)
	if err != nil {
		return err
	}
	return s.Rows(slices.Clone(has), func(batch *schema.Batch) error {
		kept := &schema.Batch{Len: batch.Len}
		for i, column := range batch.Columns {
			if has[i] {
				kept.Columns = append(kept.Columns, column)
			}
		}
		return add(kept)
	})
}
