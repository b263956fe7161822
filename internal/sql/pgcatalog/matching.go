package pgcatalog

import (
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/match"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

func init() {
	define("pgsearch.matching_files(text, text) text", matchingFiles).Class = pgfunc.SetReturning
	define("pgsearch.matching_files(text, text, text) text", matchingFiles).Class = pgfunc.SetReturning
}

// matchingFiles lists the files that can hold the pattern, in any case, in the given column or
// else in any indexed one.
func matchingFiles(c *System, args []any) (any, error) {
	name, err := command.ParseReference(args[0].(string))
	if err != nil {
		return nil, err
	}
	table, err := c.Scope().Table(c.ctx, name, auth.Inspect)
	if err != nil {
		return nil, err
	}
	snapshot, err := table.Snapshot(c.ctx)
	if err != nil {
		return nil, err
	}
	var columns []sqlrewrite.Identifier
	if len(args) > 2 {
		columns = append(columns, sqlrewrite.Identifier{Name: args[2].(string)})
	} else {
		for _, index := range c.Catalog.IndexesOn(table.Schema, table.Table) {
			for _, column := range c.Indexer.Status(c.ctx, index).Columns {
				columns = append(columns, sqlrewrite.Identifier{Name: column, Quoted: true})
			}
		}
	}
	filter, err := anyColumnHolds(table.Table, snapshot.Fields, columns, args[1].(string))
	if err != nil {
		return nil, err
	}
	indexes, _ := c.Indexer.Usable(table, snapshot)
	files, err := c.Scanner.MatchingFiles(c.ctx, snapshot, indexes, filter)
	locations := make([]any, len(files))
	for i, file := range files {
		locations[i] = file.Location
	}
	return locations, err
}

// anyColumnHolds returns no filter if there is no column.
func anyColumnHolds(table string, fields []schema.Field, columns []sqlrewrite.Identifier, text string) (scan.Filter, error) {
	pattern, err := match.Substring(text, true)
	if err != nil || len(columns) == 0 {
		return nil, err
	}
	var either scan.Or
	for i, column := range columns {
		places, err := names.FindColumns(table, fields, columns[i:i+1])
		if err != nil {
			return nil, err
		}
		if !fields[places[0]].Type.Searchable() {
			return nil, pgerr.New(pgerrcode.DatatypeMismatch, "column %q holds no text", column.Name)
		}
		either = append(either, scan.Text{Column: places[0], Pattern: pattern})
	}
	return either, nil
}
