package db

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

const createTableTag = "CREATE TABLE"

func (x *execution) planCreateTable(c *command.CreateTable) (action, error) {
	fields, err := x.fieldsFor(c)
	if err == nil && c.WithKeys {
		c, err = x.withKeysOfModel(c)
	}
	return action{run: func(context.Context) (string, error) {
		create := x.createAtOnce
		if c.Temporary || x.conn.txn.explicit && c.Location == "" {
			create = x.createDraft
		}
		tag, err := create(c, fields)
		return tag, x.change().SkipIf(c.IfNotExists, pgerrcode.DuplicateTable, err)
	}}, err
}

// fieldsFor returns the columns of a new table, or nil for one that is only registered.
func (x *execution) fieldsFor(c *command.CreateTable) (fields []schema.Field, _ error) {
	switch {
	case c.Like != nil:
		_, model, err := x.scope().Fields(x.ctx, *c.Like, auth.Read)
		for _, field := range model {
			fields = append(fields, schema.Field{Name: field.Name, Type: storedType(field.Type, c.Temporary), NotNull: field.NotNull})
			if field.Type.Nested() {
				fields[len(fields)-1].Type = field.Type
			}
			if c.WithDefaults {
				fields[len(fields)-1].Filler = field.Filler
			}
		}
		return append(fields, c.Fields...), err
	case c.As == nil:
		return c.Fields, nil
	}
	plan, err := x.planQuery(c.As, nil)
	if err != nil {
		return nil, err
	} else if len(c.Renamed) > len(plan.Columns) {
		return nil, pgerr.New(pgerrcode.SyntaxError, "too many column names were specified")
	}
	for i, column := range plan.Columns {
		if i < len(c.Renamed) {
			column.Name = c.Renamed[i]
		}
		fields = append(fields, schema.Field{Name: column.Name, Type: storedType(column.Type, c.Temporary)})
	}
	return fields, nil
}

// withKeysOfModel returns the statement as if it listed the keys of the table after LIKE.
func (x *execution) withKeysOfModel(c *command.CreateTable) (*command.CreateTable, error) {
	model, view, err := x.scope().TableOrView(x.ctx, *c.Like, auth.Read)
	if err != nil || view != nil {
		return c, err
	}
	snapshot, err := model.Snapshot(x.ctx)
	if err != nil {
		return c, err
	}
	keys, err := lake.KeysOf(snapshot.Fields, snapshot.Properties)
	keyed := *c
	for _, key := range keys {
		var columns []sqlrewrite.Identifier
		for _, place := range key {
			columns = append(columns, sqlrewrite.Identifier{Name: snapshot.Fields[place].Name, Quoted: true})
		}
		keyed.Unique = append(keyed.Unique, columns)
	}
	return &keyed, err
}

func (x *execution) createAtOnce(c *command.CreateTable, fields []schema.Field) (tag string, _ error) {
	what := createTableTag
	if x.conn.txn.explicit {
		what += " with a LOCATION"
	}
	if err := x.conn.standAlone(x.ctx, what); err != nil {
		return "", err
	}
	table, err := x.change().CreateTable(c, fields)
	if err != nil {
		return createTableTag, err
	}
	if tag, err = x.fill(table, c, fields); err == nil {
		err = x.conn.commitWrite(x.ctx)
	}
	if err != nil {
		x.conn.abortWrite()
		err = errors.Join(err, x.db.Warehouse.Abandon(context.WithoutCancel(x.ctx), table))
	}
	return tag, err
}

func (x *execution) createDraft(c *command.CreateTable, fields []schema.Field) (tag string, _ error) {
	origin := warehouse.Temporary
	if !c.Temporary {
		origin = warehouse.Uncommitted
		if err := x.conn.checkWritable(createTableTag); err != nil {
			return "", err
		}
		_ = x.db.Catalog.Refresh(x.ctx) // if it fails, so will the commit
	}
	name, definition, err := x.change().DefineDraft(c, fields)
	if err != nil {
		return createTableTag, err
	}
	d, err := x.conn.newDraft(name, origin, definition)
	if err != nil {
		return "", err
	}
	// It is shown only afterwards, since its query may read a table that it will hide.
	if tag, err = x.fill(d.Table, c, fields); err == nil {
		private := x.conn.private()
		d.onCommit, private.Tables = c.OnCommit, append(slices.Clip(private.Tables), d.DraftTable)
		x.conn.setPrivate(private)
	}
	return tag, err
}

// fill writes a new table's rows, if it has any.
func (x *execution) fill(table *warehouse.Table, c *command.CreateTable, fields []schema.Field) (tag string, _ error) {
	if x.noteTable(table.Name); c.As == nil {
		return createTableTag, nil
	} else if c.NoData {
		return createTableTag + " AS", nil
	}
	plan, err := x.planQuery(c.As, fields)
	if err != nil {
		return "", err
	}
	places, _ := names.FindColumns(table.Table, fields, nil) // all of them
	count, err := x.insertPlan(x.ctx, insertTarget{table: table, fields: fields, places: places}, plan)
	return fmt.Sprint("SELECT ", count), err
}

// storedType is the type of the column that CREATE TABLE AS makes for a result's.
func storedType(t schema.Type, isTemporary bool) schema.Type {
	if t = t.SQL(); isTemporary && delta.IsOnlyTemporary(t) {
		return t
	}
	switch t.Kind {
	case schema.List:
		return schema.ListOf(storedType(t.Element(), isTemporary))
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
