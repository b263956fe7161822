package db

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// historyColumns are Databricks'. After the first two, each is named as its key in a commit's Info.
var historyColumns = []schema.Column{
	{Name: "version", Type: bigintType}, {Name: "timestamp", Type: pgfunc.Timestamptz},
	{Name: "userId", Type: textType}, {Name: "userName", Type: textType},
	{Name: "operation", Type: textType}, {Name: "operationParameters", Type: pgfunc.JSONB},
	{Name: "job", Type: pgfunc.JSONB}, {Name: "notebook", Type: pgfunc.JSONB}, {Name: "clusterId", Type: textType},
	{Name: "readVersion", Type: bigintType}, {Name: "isolationLevel", Type: textType}, {Name: "isBlindAppend", Type: pgfunc.Bool},
	{Name: "operationMetrics", Type: pgfunc.JSONB}, {Name: "userMetadata", Type: textType}, {Name: "engineInfo", Type: textType},
}

func (x *execution) planHistory(c *command.DescribeHistory) action {
	return action{tag: "SELECT", counted: true, columns: historyColumns, open: func(context.Context) (rowSource, error) {
		relation, err := x.names().History(c.Table.Schema, c.Table.Object, c.Limit)
		if err != nil {
			return nil, err
		}
		all, _ := names.FindColumns(relation.Name, relation.Fields, nil)
		return x.openStream(x.ctx, &sqlrewrite.Plan{Direct: true, Scans: []sqlrewrite.TableScan{{Relation: relation, Request: scan.Request{Columns: all}}}})
	}}
}

// History implements sqlrewrite.VersionResolver.
func (r resolver) History(in, object sqlrewrite.Identifier, limit int) (*sqlrewrite.Relation, error) {
	table, err := r.table(command.Reference{Schema: in, Object: object}, auth.Inspect)
	if err != nil {
		return nil, err
	}
	relation := &sqlrewrite.Relation{Schema: table.Schema, Name: table.Table + " (history)"}
	for _, column := range historyColumns {
		relation.Fields = append(relation.Fields, schema.Field{Name: column.Name, Type: column.Type})
	}
	relation.Open = func(ctx context.Context, request scan.Request) (schema.Rows, error) {
		next, err := table.History(ctx, limit)
		return &historyRows{ctx: ctx, table: table.Name, places: request.Columns, next: next}, err
	}
	return relation, nil
}

// VersionAt implements sqlrewrite.TimeResolver.
func (r resolver) VersionAt(in, object sqlrewrite.Identifier, at time.Time) (string, error) {
	table, err := r.table(command.Reference{Schema: in, Object: object}, auth.Read)
	if err == nil {
		err = r.db.shared.settle(r.ctx, table)
	}
	if err != nil {
		return "", err
	}
	return table.VersionAt(r.ctx, at)
}

// historyRows reads commits as they are asked for. It is safe for concurrent use.
type historyRows struct {
	ctx   context.Context
	table warehouse.Name
	// places are those of the wanted columns.
	places []int

	mutex sync.Mutex
	next  lake.History
}

func (h *historyRows) Next() (*schema.Batch, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	commits, err := h.next(h.ctx)
	if len(commits) == 0 || err != nil {
		return nil, inTable(h.table, err)
	}
	batch := &schema.Batch{Len: len(commits)}
	for _, place := range h.places {
		values := schema.NewVector(historyColumns[place].Type)
		for _, commit := range commits {
			values.Append(historyValue(commit, historyColumns[place]))
		}
		batch.Columns = append(batch.Columns, values)
	}
	return batch, nil
}

func (*historyRows) Close() {}

// historyValue gives NULL for what the type cannot hold, since a commit may say anything of itself.
func historyValue(commit lake.Revision, column schema.Column) any {
	stated := gjson.GetBytes(commit.Info, column.Name)
	text := stated.String()
	switch {
	case column.Name == "version":
		return commit.Version
	case column.Name == "timestamp":
		return commit.Time.UnixMicro()
	case stated.Type == gjson.Null:
		return nil
	case column.Type.Kind == schema.JSON:
		text = stated.Raw
	}
	value, err := pgvalue.ParseText(column.Type, strings.ToValidUTF8(text, "\uFFFD"), nil)
	if err != nil {
		return nil
	}
	return value
}
