package db

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
)

func (x *execution) planDeclare(c *command.Declare) (action, error) {
	if !x.parameters.bound {
		_, err := x.planQuery(c.Query, nil) // for the parameters' types
		return action{}, err
	}
	return doing("DECLARE CURSOR", func() error {
		if !c.Hold {
			if err := x.conn.checkInBlock("DECLARE CURSOR"); err != nil {
				return err
			}
		}
		query := command.Statement{Command: &command.Select{Query: c.Query}, Text: x.statement.Text}
		cursor, err := x.conn.newPortal(x.ctx, query, x.parameters)
		if err != nil {
			return err
		}
		cursor.hold, cursor.action.binary = c.Hold, c.Binary
		return x.conn.addPortal(c.Name, cursor)
	}), nil
}

func (x *execution) planFetch(c *command.Fetch) action {
	// As in PostgreSQL, a missing cursor is an error only when the statement runs.
	cursor, err := x.conn.findPortal(c.Name)
	if err == nil && (cursor.action.open == nil || cursor.action.fetches) {
		err = pgerr.New(pgerrcode.InvalidCursorState, "portal %q is not a cursor", c.Name)
	}
	switch {
	case err != nil:
		return doing("", func() error { return err })
	case c.Move:
		return action{run: func(ctx context.Context) (string, error) {
			moved, err := cursor.take(ctx, c.Count, nowhere)
			return fmt.Sprint("MOVE ", moved), err
		}}
	}
	return action{tag: "FETCH", counted: true, fetches: true, columns: cursor.shape.Columns, binary: cursor.action.binary,
		open: func(context.Context) (rowSource, error) { return &fetchSource{cursor, c.Count}, nil }}
}

// fetchSource is the next rows of a cursor.
type fetchSource struct {
	cursor    *portal
	remaining int64
}

func (f *fetchSource) take(ctx context.Context, limit int64, to sink) (int64, error) {
	taken, err := f.cursor.take(ctx, min(limit, f.remaining), to)
	f.remaining -= taken
	return taken, err
}

func (*fetchSource) close() {}

// completeHeldCursors computes, as PostgreSQL does at a commit, the rows of the cursors that outlive
// it, so that they no longer need their table's files. A huge result reads on from the table instead,
// unless this commit, or a later one to a temporary table, may delete files that it needs.
func (c *Conn) completeHeldCursors(ctx context.Context) error {
	for _, p := range c.portals {
		if !p.hold || p.depth < 0 || !p.isOpen() {
			continue
		}
		readsDraft := slices.ContainsFunc(p.execution.reads, func(r *tableRead) bool { return r.table.IsDraft() })
		err := p.proceed(ctx, func() (more bool, err error) {
			return true, p.source.(*stream).runAhead(c.txn.write != nil || len(c.private().Dropped) > 0 || readsDraft)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) planClose(c *command.Close) action {
	if c.Name == "" {
		return doing("CLOSE CURSOR ALL", func() error {
			x.conn.closePortals(func(*portal) bool { return true })
			return nil
		})
	}
	return doing("CLOSE CURSOR", func() error {
		_, err := x.conn.findPortal(c.Name)
		x.conn.ClosePortal(c.Name)
		return err
	})
}

// planExecute has the execution run a prepared statement in place of its own.
func (x *execution) planExecute(c *command.Execute) (action, error) {
	statement, err := x.conn.Statement(c.Name)
	if err != nil {
		return action{}, err
	}
	if _, nested := statement.statement.Command.(*command.Execute); nested {
		return action{}, pgerr.New(pgerrcode.FeatureNotSupported, "EXECUTE of another EXECUTE is not supported")
	}
	values, err := x.evaluateArguments(c, statement.ParameterTypes)
	if err != nil {
		return action{}, err
	}
	own := x.parameters
	defer func() { x.parameters.types = own.types }()
	x.parameters = parameters{slices.Clone(statement.ParameterTypes), values, own.bound, own.binary}
	return x.plan(statement.statement.Command)
}

func (x *execution) evaluateArguments(c *command.Execute, types []schema.Type) (values []any, err error) {
	if c.Count != len(types) {
		return nil, pgerr.New(pgerrcode.SyntaxError, "wrong number of parameters for prepared statement %q", c.Name).
			WithDetail("Expected %d parameters but got %d.", len(types), c.Count)
	}
	if c.Count == 0 {
		return nil, nil
	}
	targets := make([]schema.Field, len(types))
	for i, t := range types {
		targets[i] = schema.Field{Name: fmt.Sprint("$", i+1), Type: t}
	}
	plan, err := x.planQuery(c.Arguments, targets)
	if err != nil || !x.parameters.bound {
		return nil, err
	}
	_, err = x.drainPlan(x.ctx, plan, func(batch *schema.Batch) error {
		for row := range batch.Len {
			values = batch.Row(row)
		}
		return nil
	})
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = pgfunc.Hold(types[i], values[i])
	}
	return values, err
}

func (x *execution) planDeallocate(c *command.Deallocate) action {
	if c.Name == "" {
		return doing("DEALLOCATE ALL", func() error {
			clear(x.conn.statements)
			return nil
		})
	}
	return doing("DEALLOCATE", func() error {
		_, err := x.conn.Statement(c.Name)
		x.conn.CloseStatement(c.Name)
		return err
	})
}

func (c *Conn) discardAll() error {
	if err := c.checkOutsideBlock("DISCARD ALL"); err != nil {
		return err
	}
	c.closePortals(func(*portal) bool { return true })
	clear(c.statements)
	c.lastScans = nil
	c.settings.Discard()
	return c.discardTemporary()
}
