package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake/delta"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

// DefineDraft checks a table that is temporary, which any role may make, or that a transaction creates.
func (x *Invocation) DefineDraft(c *command.CreateTable, fields []schema.Field) (name warehouse.Name, d delta.Definition, err error) {
	switch name = (warehouse.Name{Schema: names.TemporarySchema, Table: c.Table.Object.Name}); {
	case !c.Temporary:
		if name, err = x.ForNewTable(x.Ctx, c.Table); err == nil {
			d, err = x.defineLakeTable(name, c, fields)
		}
		if err == nil {
			err = x.Warehouse.CheckFree(x.Ctx, name, x.Private.Dropped)
		}
	case c.Table.Schema.Name != "" && !names.IsTemporary(c.Table.Schema):
		err = pgerr.New(pgerrcode.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema")
	default:
		d, err = x.defineTable(name, c, fields)
	}
	return name, d, cmp.Or(err, x.checkNotPrivate(name))
}

// RedefineDraft returns what ALTER TABLE makes of a draft's definition.
func (x *Invocation) RedefineDraft(c *command.AlterTable, table *warehouse.Table, d delta.Definition) (delta.Definition, error) {
	switch {
	case c.Add == nil && c.Column == nil && !c.AddsKey():
		return d, pgerr.New(pgerrcode.FeatureNotSupported, "this change is not supported on a table that is temporary or not yet committed").
			WithHint("Give TBLPROPERTIES and CLUSTER BY in CREATE TABLE.")
	case c.Add != nil && d.IsTemporary: // whose types are read otherwise
		return d, pgerr.New(pgerrcode.FeatureNotSupported, "a column cannot be added to a temporary table").
			WithHint("Make another with CREATE TEMP TABLE … AS SELECT.")
	}
	change, err := x.alteration(c, table.Name, d.Fields)
	if err != nil {
		return d, err
	}
	d.Fields = slices.Clone(d.Fields)
	if refill := change.Refill; refill != nil {
		field := &d.Fields[slices.Index(names.Of(d.Fields), refill.Name)]
		if field.Filler.Always {
			return d, pgerr.New(pgerrcode.InvalidTableDefinition, "column %q is a primary key, which only its serial numbers keep unique", field.Name)
		}
		*field = *refill
	}
	for _, added := range change.Add {
		if !c.IfAbsent || !slices.ContainsFunc(d.Fields, func(f schema.Field) bool { return strings.EqualFold(f.Name, added.Name) }) {
			d.Fields = append(d.Fields, added)
		}
	}
	return d, addKeys(&d, table.Name, c.TableKeys)
}

func errExists(name string) error {
	return pgerr.New(pgerrcode.DuplicateTable, "relation %q already exists", name)
}

func (x *Invocation) checkNotPrivate(name warehouse.Name) error {
	if x.Private.Find(name) != nil || slices.ContainsFunc(x.Private.Indexes, func(i catalog.Index) bool { return i.Schema == name.Schema && i.Name == name.Table }) {
		return errExists(name.Table)
	}
	return nil
}

// DefineIndex checks a search index on a table that the transaction creates.
func (x *Invocation) DefineIndex(c *command.CreateIndex, table *warehouse.Table) (catalog.Index, error) {
	snapshot, columns, err := x.indexedColumns(c, table)
	if err != nil {
		return catalog.Index{}, err
	}
	index, err := x.Indexer.Define(x.Ctx, table, snapshot, c.Index.Object.Name, columns, c.Options)
	return index, cmp.Or(err, x.checkIndexName(index, x.Private), x.checkNotPrivate(warehouse.Name{Schema: index.Schema, Table: index.Name}))
}

// checkIndexName lets an index take the name of one whose table the transaction drops.
func (x *Invocation) checkIndexName(index catalog.Index, private names.Private) error {
	old, isIndex := x.Catalog.Indexes.Get(index.Schema, index.Name)
	if _, isView := x.Catalog.Views.Get(index.Schema, index.Name); isView || isIndex && !private.Hides(warehouse.Name{Schema: old.Schema, Table: old.Table}) {
		return errExists(index.Name)
	}
	return nil
}

// Equip gives a table that is being committed its grants and indexes.
func (x *Invocation) Equip(txn *catalog.Txn, table *warehouse.Table, private names.Private) error {
	x.grantUse(txn, table.Owner, table.Name)
	for _, index := range private.Indexes {
		if index.Schema == table.Schema && index.Table == table.Table {
			if err := x.checkIndexName(index, private); err != nil {
				return err
			}
			x.Catalog.Indexes.Put(txn, index)
		}
	}
	return nil
}
