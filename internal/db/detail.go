package db

import (
	"context"
	"encoding/json"
	"time"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// detailColumns are Databricks'.
var detailColumns = []schema.Column{
	{Name: "format", Type: textType}, {Name: "id", Type: textType}, {Name: "name", Type: textType},
	{Name: "description", Type: textType}, {Name: "location", Type: textType},
	{Name: "createdAt", Type: pgfunc.Timestamptz}, {Name: "lastModified", Type: pgfunc.Timestamptz},
	{Name: "partitionColumns", Type: pgfunc.TextArray}, {Name: "clusteringColumns", Type: pgfunc.TextArray},
	{Name: "numFiles", Type: bigintType}, {Name: "sizeInBytes", Type: bigintType}, {Name: "properties", Type: pgfunc.JSONB},
	{Name: "minReaderVersion", Type: pgfunc.Int4}, {Name: "minWriterVersion", Type: pgfunc.Int4}, {Name: "tableFeatures", Type: pgfunc.TextArray},
}

func (x *execution) planDetail(c *command.DescribeDetail) action {
	return countedListing(detailColumns, func(ctx context.Context) ([][]any, error) {
		table, err := x.scope().Table(ctx, c.Table, auth.Inspect)
		if err != nil {
			return nil, err
		}
		row, err := x.detailRow(table)
		return [][]any{row}, err
	})
}

// Detail implements sqlrewrite.TimeResolver.
func (r resolver) Detail(in, object sqlrewrite.Identifier) (*sqlrewrite.Relation, error) {
	table, err := r.table(command.Reference{Schema: in, Object: object}, auth.Inspect)
	if err != nil {
		return nil, err
	}
	row, err := r.detailRow(table)
	relation := &sqlrewrite.Relation{Schema: table.Schema, Name: table.Table + " (detail)"}
	var types []schema.Type
	for _, column := range detailColumns {
		relation.Fields, types = append(relation.Fields, schema.Field{Name: column.Name, Type: column.Type}), append(types, column.Type)
	}
	relation.Open = func(_ context.Context, request scan.Request) (schema.Rows, error) {
		return rowsOf(request, schema.NewBatch(types, row)), nil
	}
	return relation, err
}

func (x *execution) detailRow(table *warehouse.Table) ([]any, error) {
	snapshot, err := x.conn.snapshot(x.ctx, table)
	if err != nil {
		return nil, err
	}
	d, err := table.Detail(x.ctx)
	if err != nil {
		return nil, err
	}
	text := []byte("{}")
	if len(d.Properties) > 0 {
		text, _ = json.Marshal(d.Properties) // it has nothing that can fail
	}
	properties, err := pgvalue.ParseText(pgfunc.JSONB, string(text), nil)
	var id, location any = snapshot.TableID, table.Location
	if table.IsDraft() {
		location = nil
	} else if table.Format == warehouse.Parquet {
		id = nil
	}
	return []any{
		table.Format, id, table.Schema + "." + table.Table, schema.OrNull(d.Description), location, timeOrNull(d.Created), timeOrNull(d.Modified),
		textList(d.PartitionBy), textList(d.ClusterBy), int64(len(snapshot.Files)), snapshot.Size(), properties,
		schema.OrNull(int64(d.ReaderVersion)), schema.OrNull(int64(d.WriterVersion)), textList(d.Features),
	}, err
}

func timeOrNull(t time.Time) any {
	if t.IsZero() || t.Year() < 1 || t.Year() > 9999 {
		return nil
	}
	return t.UnixMicro()
}

func textList(texts []string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}
