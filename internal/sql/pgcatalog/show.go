package pgcatalog

import (
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

// Show returns the text columns of a SHOW or DESCRIBE about tables or indexes, and what computes its rows.
// For any other command it returns nil.
func (c *System) Show(parsed any) (columns []string, rows func() ([][]any, error)) {
	switch s := parsed.(type) {
	case *command.ShowTables:
		return []string{"schema_name", "table_name", "format", "origin"}, c.showTables
	case *command.DescribeTable:
		return []string{"col_name", "data_type"}, func() ([][]any, error) { return c.describeTable(s.Table) }
	case *command.ShowIndexes:
		return []string{"name", "table_name", "columns", "tokenizer", "coverage", "size", "state"},
			func() ([][]any, error) { return c.showIndexes(s.Table) }
	case *command.DescribeIndex:
		return []string{"property", "value"}, func() ([][]any, error) { return c.describeIndex(s.Index) }
	}
	return nil, nil
}

func (c *System) showTables() (rows [][]any, _ error) {
	tables, err := c.tables()
	for _, table := range tables {
		may := func(action auth.Permission) bool { return c.actor().May(action, table.Schema, table.Table) }
		if table.IsDraft() || may(auth.Read) || may(auth.Append) || may(auth.Vacuum) {
			rows = append(rows, []any{table.Schema, table.Table, table.Format, table.Origin.String()})
		}
	}
	for _, view := range c.Catalog.Views.All() {
		if c.actor().May(auth.Read, view.Schema, view.Name) {
			rows = append(rows, []any{view.Schema, view.Name, "view", warehouse.Managed.String()})
		}
	}
	return rows, err
}

func (c *System) describeTable(name command.Reference) (rows [][]any, _ error) {
	_, fields, err := c.Scope().Fields(c.ctx, name, auth.Read)
	for _, field := range fields {
		rows = append(rows, []any{field.Name, command.SpellType(field.Type)})
	}
	return rows, err
}
