package ddl

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// CreateTable makes or registers a table. A role that is no superuser gets the use of what it makes.
func (x *Invocation) CreateTable(c *command.CreateTable, fields []schema.Field) (*warehouse.Table, error) {
	name, err := x.ForNewTable(x.Ctx, c.Table)
	if err != nil {
		return nil, err
	}
	if c.Location != "" {
		if err := x.Check(auth.UseLocation); err != nil {
			return nil, err
		}
		if fields == nil {
			return x.Warehouse.Register(x.Ctx, name, c.Format, c.Location)
		}
	}
	definition, err := x.defineLakeTable(name, c, fields)
	if err != nil {
		return nil, err
	} else if c.Location != "" {
		return x.Warehouse.CreateAt(x.Ctx, name, c.Location, definition)
	}
	table, err := x.Warehouse.Create(x.Ctx, name, definition)
	if err != nil {
		return nil, err
	}
	return table, x.Catalog.Update(func(txn *catalog.Txn) error {
		x.grantUse(txn, x.Role, name)
		return nil
	})
}

func (x *Invocation) grantUse(txn *catalog.Txn, creator string, table warehouse.Name) {
	for _, privilege := range []catalog.Privilege{catalog.Select, catalog.Modify} {
		if !auth.As(x.Catalog, creator).IsSuperuser() {
			x.Catalog.Grants.Put(txn, catalog.Grant{Role: creator, Schema: table.Schema, Table: table.Table, Privilege: privilege})
		}
	}
}

func (x *Invocation) defineLakeTable(name warehouse.Name, c *command.CreateTable, fields []schema.Field) (delta.Definition, error) {
	if err := x.CheckOn(auth.CreateTable, name.Schema, name.Table); err != nil {
		return delta.Definition{}, err
	} else if err := x.checkNameIsFree(name); err != nil {
		return delta.Definition{}, err
	}
	definition, err := x.defineTable(name, c, fields)
	if c.Location == "" {
		definition.Properties = withUpkeep(definition.Properties)
	}
	return definition, err
}

func (x *Invocation) defineTable(name warehouse.Name, c *command.CreateTable, fields []schema.Field) (d delta.Definition, err error) {
	d = delta.Definition{Fields: slices.Clone(fields), Properties: c.Properties, IsTemporary: c.Temporary}
	if err := x.CheckDefaults(fields...); err != nil {
		return d, err
	} else if d.PartitionBy, err = columnNames(name, fields, c.PartitionBy); err != nil {
		return d, err
	} else if d.ClusterBy, err = columnNames(name, fields, c.ClusterBy); err != nil {
		return d, err
	}
	return d, addKeys(&d, name, c.TableKeys)
}

// addKeys lists them in a property, and makes the columns of the primary one NOT NULL.
func addKeys(d *delta.Definition, table warehouse.Name, added command.TableKeys) error {
	if !added.AddsKey() {
		return nil
	}
	keys, err := lake.KeysOf(d.Fields, d.Properties)
	if err != nil {
		return err
	}
	for i, key := range slices.Concat([][]sqlrewrite.Identifier{added.PrimaryKey}, added.Unique) {
		if key == nil {
			continue
		}
		places, err := names.FindColumns(table.Table, d.Fields, key)
		if err != nil {
			return err
		}
		for _, place := range places {
			d.Fields[place].NotNull = d.Fields[place].NotNull || i == 0
		}
		if !slices.ContainsFunc(keys, func(key []int) bool { return slices.Equal(key, places) }) {
			keys = append(keys, places)
		}
	}
	var named [][]string
	for _, key := range keys {
		named = append(named, names.Of(names.At(d.Fields, key)))
	}
	text, _ := json.Marshal(named) // it has nothing that can fail
	properties := map[string]string{}
	maps.Copy(properties, d.Properties)
	properties[lake.KeysProperty], d.Properties = string(text), properties
	return nil
}

// withUpkeep turns it on, unless the properties speak of it.
func withUpkeep(given map[string]string) map[string]string {
	properties := map[string]string{lake.UpkeepProperty: "on"}
	for key := range given {
		if strings.EqualFold(key, lake.UpkeepProperty) {
			return given
		}
	}
	maps.Copy(properties, given)
	return properties
}

// columnNames returns the stored names of the columns that a clause lists.
func columnNames(table warehouse.Name, fields []schema.Field, listed []sqlrewrite.Identifier) ([]string, error) {
	if len(listed) == 0 {
		return []string{}, nil
	}
	places, err := names.FindColumns(table.Table, fields, listed)
	return names.Of(names.At(fields, places)), err
}

// AlterTable changes a table of the lake at once.
func (x *Invocation) AlterTable(c *command.AlterTable) error {
	table, err := x.Table(x.Ctx, c.Table, auth.AlterTable)
	if err == nil && table.Origin == warehouse.External {
		err = x.Check(auth.AlterLocation)
	}
	if err != nil {
		return x.SkipIf(c.IfExists, pgerrcode.UndefinedTable, err)
	}
	writable, err := table.Writable()
	if err != nil {
		return err
	}
	snapshot, err := table.Snapshot(x.Ctx)
	if err != nil {
		return x.SkipIf(c.IfExists, pgerrcode.UndefinedTable, err)
	}
	change, err := x.alteration(c, table.Name, snapshot.Fields)
	if err != nil {
		return err
	}
	defer x.Altered(table)
	return writable.Alter(x.Ctx, change)
}

func (x *Invocation) alteration(c *command.AlterTable, table warehouse.Name, fields []schema.Field) (change lake.Alteration, err error) {
	change = lake.Alteration{Set: c.Set, Unset: c.Unset, IfSet: c.IfSet, Add: c.Add, IfAbsent: c.IfAbsent}
	switch {
	case c.ClusterBy != nil:
		change.ClusterBy, err = columnNames(table, fields, c.ClusterBy)
	case c.Add != nil:
		if err := command.CheckColumns(slices.Concat(fields, c.Add)); err != nil {
			return change, err
		}
		err = x.CheckDefaults(c.Add...)
	case c.Column != nil:
		places, err := names.FindColumns(table.Table, fields, []sqlrewrite.Identifier{*c.Column})
		if err != nil {
			return change, err
		}
		change.Refill = new(fields[places[0]])
		change.Refill.Filler = schema.Filler{Expression: c.Default}
		return change, x.CheckDefaults(*change.Refill)
	}
	return change, err
}

// TablesToDrop fails unless all exist and may be dropped. The registered ones come first, since one
// that lies in a managed table's folder keeps that from being deleted.
func (x *Invocation) TablesToDrop(c *command.DropTable) ([]*warehouse.Table, error) {
	var registered, others []*warehouse.Table
	for _, name := range c.Tables {
		table, err := x.Table(x.Ctx, name, auth.DropTable)
		switch {
		case err != nil:
			err = x.SkipIf(c.IfExists, pgerrcode.UndefinedTable, err)
		case slices.Contains(registered, table) || slices.Contains(others, table):
		case table.Origin == warehouse.External:
			registered, err = append(registered, table), x.Check(auth.DropLocation)
		default:
			others = append(others, table)
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.Concat(registered, others), nil
}

// DropTables drops those of the lake at once.
func (x *Invocation) DropTables(tables []*warehouse.Table, cascade bool) error {
	if err := x.Catalog.Update(func(txn *catalog.Txn) error { return x.DropDependents(txn, tables, cascade) }); err != nil {
		return err
	}
	for _, table := range tables {
		if err := x.Warehouse.Drop(x.Ctx, table); err != nil {
			return err
		}
	}
	return nil
}

func (x *Invocation) createSchema(c *command.CreateSchema) error {
	if err := x.Check(auth.CreateSchema); err != nil {
		return err
	}
	return x.SkipIf(c.IfNotExists, pgerrcode.DuplicateSchema, x.Warehouse.CreateSchema(x.Ctx, c.Name))
}

func (x *Invocation) dropSchema(name string, ifExists bool) (func() error, error) {
	return func() error {
		return x.SkipIf(ifExists, pgerrcode.InvalidSchemaName, x.Warehouse.DropSchema(x.Ctx, name))
	}, x.Check(auth.DropSchema)
}
