package db

import (
	"context"
	"fmt"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/ddl"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

// plan works out what a command will do and return. It changes nothing, so it also describes.
func (x *execution) plan(parsed any) (action, error) {
	switch c := parsed.(type) {
	case nil:
		return doing("", func() error { return nil }), nil
	case *command.Refused:
		return action{}, c.Err
	case *command.Ignored:
		return doing(c.Tag, func() error { return nil }), nil

	case *command.Select:
		return x.planSelect(c.Query)
	case *command.Explain:
		return x.planExplain(c)
	case *command.CopyTo:
		return x.planCopyTo(c)
	case *command.Insert:
		return x.planInsert(c)
	case *command.CopyFrom:
		return action{copy: func(ctx context.Context, copier Copier) (string, error) { return x.copyFrom(ctx, c, copier) }}, nil
	case *Shipment:
		return doing("APPEND", func() error { return x.ship(c) }), nil
	case *command.ShowPositions:
		return x.planShowPositions(c), nil
	case *command.Delete:
		return x.planDelete(c)
	case *command.Lock:
		return doing("LOCK TABLE", func() error { return x.lock(c) }), nil
	case *command.DescribeHistory:
		return x.planHistory(c), nil
	case *command.DescribeDetail:
		return x.planDetail(c), nil
	case *command.ShowCreateTable:
		return x.planShowCreate(c), nil

	case *command.CreateTable:
		return x.planCreateTable(c)
	case *command.AlterTable:
		return doing("ALTER TABLE", func() error { return x.alterTable(c) }), nil
	case *command.DropTable:
		return doing("DROP TABLE", func() error { return x.dropTables(c) }), nil
	case *command.CreateIndex:
		return doing("CREATE INDEX", func() error { return x.createIndex(c) }), nil
	case *command.Optimize:
		return x.planOptimize(c), nil
	case *command.Vacuum:
		return x.planVacuum(c), nil
	}
	if tag, apply := ddl.Find(parsed); apply != nil {
		return doing(tag, func() error {
			if err := x.conn.standAlone(x.ctx, tag); err != nil {
				return err
			}
			return apply(x.change())
		}), nil
	}
	if columns, rows := x.system.Show(parsed); rows != nil {
		return countedListing(columnsOf(textType, columns...), func(context.Context) ([][]any, error) { return rows() }), nil
	}
	return x.planSessionCommand(parsed)
}

// countedListing is a listing that has the tag of a query.
func countedListing(columns []schema.Column, compute func(context.Context) ([][]any, error)) action {
	listed := listing("SELECT", columns, compute)
	listed.counted = true
	return listed
}

func (x *execution) change() *ddl.Invocation {
	return &ddl.Invocation{Scope: x.scope(), Ctx: x.ctx, Indexer: x.db.Indexer, Planner: definer{x.names()}, Notify: x.conn.notify, Disconnect: x.db.disconnect,
		Verifier: x.db.Verifier, CheckDefaults: x.checkDefaults, Altered: x.db.Keeper.Wake}
}

// planSessionCommand plans the commands that touch only the session.
func (x *execution) planSessionCommand(parsed any) (action, error) {
	switch c := parsed.(type) {
	case *command.Begin:
		return doing(c.Tag, func() error { return x.conn.begin(c) }), nil
	case *command.Commit:
		return action{run: x.conn.commitBlock}, nil
	case *command.Rollback:
		return doing("ROLLBACK", x.conn.rollbackBlock), nil
	case *command.SetSavepoint:
		return doing("SAVEPOINT", func() error { return x.conn.savepoint(x.ctx, c.Name) }), nil
	case *command.Release:
		return doing("RELEASE", func() error { return x.conn.release(c.Name) }), nil
	case *command.RollbackTo:
		return doing("ROLLBACK", func() error { return x.conn.rollbackTo(x.ctx, c.Name) }), nil

	case *command.Set:
		return doing(c.Tag, func() error { return x.conn.settings.Set(c.Assignments, c.Local) }), nil
	case *command.ResetAll:
		return doing("RESET", x.conn.settings.ResetAll), nil
	case *command.Show:
		return x.planShow(c.Name)
	case *command.DiscardAll:
		return doing("DISCARD ALL", x.conn.discardAll), nil
	case *command.DiscardTemporary:
		return doing("DISCARD TEMP", x.conn.discardTemporary), nil

	case *command.Declare:
		return x.planDeclare(c)
	case *command.Fetch:
		return x.planFetch(c), nil
	case *command.Close:
		return x.planClose(c), nil
	case *command.Prepare:
		return doing("PREPARE", func() error { return x.conn.prepare(x.ctx, c.Name, c.Statement, c.ParameterOIDs) }), nil
	case *command.Execute:
		return x.planExecute(c)
	case *command.Deallocate:
		return x.planDeallocate(c), nil
	}
	return action{}, fmt.Errorf("no action for a %T", parsed)
}

func (x *execution) planShow(key string) (action, error) {
	if key == "all" {
		return listing("SHOW", columnsOf(textType, "name", "setting", "description"), func(context.Context) ([][]any, error) {
			return x.conn.Settings().Describe(), nil
		}), nil
	}
	name, _, err := x.conn.Settings().Show(key)
	return listing("SHOW", columnsOf(textType, name), func(context.Context) ([][]any, error) {
		return [][]any{{x.conn.Settings().Get(key)}}, nil
	}), err
}

// doing is the action of a statement with no rows and a fixed tag.
func doing(tag string, work func() error) action {
	return action{run: func(context.Context) (string, error) { return tag, work() }}
}
