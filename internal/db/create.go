package db

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

func (x *execution) planCreateTable(c *command.CreateTable) (action, error) {
	fields := c.Fields
	if c.As != nil {
		plan, err := x.planQuery(c.As, nil)
		if err != nil {
			return action{}, err
		}
		for _, column := range plan.Columns {
			fields = append(fields, schema.Field{Name: column.Name, Type: storedType(column.Type)})
		}
	}
	return action{run: func(ctx context.Context) (string, error) {
		const tag = "CREATE TABLE"
		if err := x.conn.standAlone(ctx, tag); err != nil {
			return "", err
		}
		change := x.change()
		table, err := change.CreateTable(c, fields)
		if err == nil {
			x.noteTable(table.Name)
		}
		if err != nil || c.As == nil {
			return tag, change.SkipIf(c.IfNotExists, pgerrcode.DuplicateTable, err)
		}
		count, err := x.fill(ctx, table, c, fields)
		if err != nil {
			x.conn.abortWrite()
			err = errors.Join(err, x.db.Warehouse.Abandon(context.WithoutCancel(ctx), table))
		}
		return fmt.Sprint("SELECT ", count), err
	}}, nil
}

func (x *execution) fill(ctx context.Context, table *warehouse.Table, c *command.CreateTable, fields []schema.Field) (int64, error) {
	plan, err := x.planQuery(c.As, fields)
	if err != nil {
		return 0, err
	}
	places, _ := names.FindColumns(table.Table, fields, nil) // all of them
	count, err := x.insertPlan(ctx, insertTarget{table: table, fields: fields, places: places}, plan)
	if err != nil {
		return 0, err
	}
	return count, x.conn.commitWrite(ctx)
}

// storedType is the type of the column that CREATE TABLE AS makes for a result's.
func storedType(t schema.Type) schema.Type {
	t = t.SQL()
	switch t.Kind {
	case schema.List:
		return schema.ListOf(storedType(t.Element()))
	case schema.JSON:
		return schema.Of(schema.Variant)
	case schema.UUID, schema.Time, schema.Interval:
		return textType
	case schema.Decimal:
		if t.Precision == 0 {
			return command.DefaultDecimal
		}
		return t
	}
	return schema.Of(t.Kind)
}
