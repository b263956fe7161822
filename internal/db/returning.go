package db

import (
	"context"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// insertedRows is a Resolver for the query of a RETURNING, and keeps the rows that it reads.
type insertedRows struct {
	resolver
	relation *sqlrewrite.Relation
	batches  []*schema.Batch
	bytes    int
}

func (r *insertedRows) Relation(in, object sqlrewrite.Identifier) (*sqlrewrite.Relation, error) {
	if object.Name == command.InsertedRows {
		return r.relation, nil
	}
	return r.resolver.Relation(in, object)
}

func (r *insertedRows) keep(batch *schema.Batch) error {
	if r.bytes += batch.CopySize(0, batch.Len); r.bytes > maxReturnedBytes {
		return pgerr.New(pgerrcode.ProgramLimitExceeded, "an INSERT with RETURNING may add %d MB of rows", maxReturnedBytes>>20)
	}
	r.batches = append(r.batches, batch.Copy(0, batch.Len))
	return nil
}

// rowsOf returns the columns that a request wants of some batches.
func rowsOf(request scan.Request, batches ...*schema.Batch) schema.Rows {
	wanted := make([]*schema.Batch, len(batches))
	for i, batch := range batches {
		wanted[i] = &schema.Batch{Len: batch.Len}
		for _, place := range request.Columns {
			wanted[i].Columns = append(wanted[i].Columns, batch.Columns[place])
		}
	}
	return schema.RowsOf(wanted...)
}

// planReturning has an INSERT give rows. As in PostgreSQL, that takes SELECT on the columns that it names.
func (x *execution) planReturning(c *command.Insert, target insertTarget, insert func(context.Context, insertTarget) (int64, error)) (action, error) {
	table, inserted := target.table, &insertedRows{resolver: x.names()}
	inserted.relation = &sqlrewrite.Relation{
		Schema: table.Schema, Name: table.Table, Fields: target.fields,
		Open: func(_ context.Context, request scan.Request) (schema.Rows, error) {
			return rowsOf(request, inserted.batches...), nil
		},
	}
	if actor := inserted.reader; !table.IsDraft() {
		if err := actor.CheckOn(auth.Read, table.Schema, table.Table); err != nil {
			return action{}, err
		} else if actor.LimitOn(table.Schema, table.Table).HasRules() {
			return action{}, pgerr.New(pgerrcode.FeatureNotSupported, "RETURNING is not supported where a policy, a row filter or a mask applies")
		} else if err := inserted.guard(inserted.relation); err != nil {
			return action{}, err
		}
	}
	plan, err := x.planWith(inserted, c.Returning, nil)
	if err != nil {
		return action{}, err
	}
	target.returning = inserted
	return action{tag: "INSERT 0", counted: true, columns: plan.Columns, open: func(ctx context.Context) (rowSource, error) {
		if _, err := insert(ctx, target); err != nil {
			return nil, err
		}
		return x.openStream(ctx, plan)
	}}, nil
}
