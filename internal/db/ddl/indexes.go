package ddl

import (
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

// CreateIndex makes and builds a search index.
func (x *Invocation) CreateIndex(c *command.CreateIndex) error {
	table, err := x.Table(x.Ctx, c.Table, auth.CreateIndex)
	if err != nil {
		return err
	}
	_, columns, err := x.indexedColumns(c, table)
	if err != nil {
		return err
	}
	err = x.Indexer.Create(x.Ctx, table, c.Index.Object.Name, columns, c.Options, x.progressOf(table.Schema, table.Table))
	return x.SkipIf(c.IfNotExists, pgerrcode.DuplicateTable, err)
}

func (x *Invocation) indexedColumns(c *command.CreateIndex, table *warehouse.Table) (*lake.Snapshot, []string, error) {
	if c.Index.Schema.Name != "" && !names.Spells(c.Index.Schema, table.Schema) {
		return nil, nil, pgerr.New(pgerrcode.InvalidObjectDefinition, "an index must be in its table's schema, %s", table.Schema)
	}
	snapshot, err := table.Snapshot(x.Ctx)
	if err != nil {
		return nil, nil, err
	}
	columns, err := columnNames(table.Name, snapshot.Fields, c.Columns)
	return snapshot, columns, err
}

func (x *Invocation) refreshIndex(c *command.RefreshIndex) error {
	index, err := x.Index(c.Index, auth.RefreshIndex)
	if err != nil {
		return err
	}
	return x.Indexer.Refresh(x.Ctx, index, c.Full, x.progressOf(index.Schema, index.Table))
}

func (x *Invocation) dropIndex(name command.Reference, ifExists bool) (func() error, error) {
	index, err := x.Index(name, auth.DropIndex)
	if err != nil {
		return nil, x.SkipIf(ifExists, pgerrcode.UndefinedObject, err)
	}
	return func() error { return x.Indexer.Drop(x.Ctx, index) }, nil
}

// progressOf returns nil for a role that may not know of the table's files.
func (x *Invocation) progressOf(schema, table string) func(string) {
	if !x.May(auth.Inspect, schema, table) {
		return nil
	}
	return x.notice
}
