package db

import (
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

// lock keeps nobody waiting. What a share lock is for, it does by taking each table's snapshot, which above
// READ COMMITTED the transaction then keeps. So pg_dump has its tables as they were when it began.
func (x *execution) lock(c *command.Lock) error {
	if err := x.conn.checkInBlock("LOCK TABLE"); err != nil {
		return err
	}
	for _, name := range c.Tables {
		table, view, err := x.scope().TableOrView(x.ctx, name, auth.Read)
		if err == nil && view == nil {
			_, err = x.conn.snapshot(x.ctx, table)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
