package db

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// insertTarget is where new rows go: their columns are those at places among the table's fields.
type insertTarget struct {
	table  *warehouse.Table
	fields []schema.Field
	places []int
	// defaulted is that of command.Insert.
	defaulted []int
	// dateFrom, if set, is the place of the timestamp whose date fills the partition columns for one.
	dateFrom *int
	// returning, if set, keeps the rows.
	returning *insertedRows
}

// sent returns the columns of the rows as they come.
func (t insertTarget) sent() []schema.Field {
	marks := slices.Repeat([]schema.Field{{Name: "default", Type: schema.Of(schema.Bool)}}, len(t.defaulted))
	return append(marks, names.At(t.fields, t.places)...)
}

func (x *execution) findTarget(name command.Reference, columns []sqlrewrite.Identifier) (target insertTarget, err error) {
	if target.table, err = x.scope().Table(x.ctx, name, auth.Append); err != nil {
		return target, err
	}
	if write := x.conn.txn.write; write != nil && sameTable(write.table, target.table) {
		target.fields = write.Base().Fields // its snapshot would end the open file after each row
	} else {
		snapshot, err := target.table.Snapshot(x.ctx)
		if err != nil {
			return target, err
		}
		target.fields = snapshot.Fields
	}
	target.places, err = names.FindColumns(target.table.Table, target.fields, columns)
	return target, err
}

// appender starts the write, and returns the function that adds batches of the target's columns.
func (x *execution) appender(ctx context.Context, target insertTarget) (func(*schema.Batch) error, error) {
	write, err := x.conn.beginAppend(ctx, target.table, x.conn.commitSharing())
	if err != nil {
		return nil, err
	}
	if !sameFields(write.Base().Fields, target.fields) {
		return nil, errColumnsChanged(target.table)
	}
	sent, check := target.sent(), x.newRowsCheck(ctx, target.table, target.fields)
	return func(batch *schema.Batch) error {
		assigned, err := assign(batch, sent)
		if err != nil {
			return err
		}
		whole, err := x.complete(ctx, target, write.Base().PartitionBy, assigned)
		if err != nil {
			return inTable(target.table.Name, err)
		} else if err := check(whole); err != nil {
			return err
		}
		if target.returning != nil {
			if err := target.returning.keep(whole); err != nil {
				return err
			}
		}
		return inTable(target.table.Name, write.Append(ctx, whole))
	}, nil
}

func errColumnsChanged(table *warehouse.Table) error {
	return pgerr.New(pgerrcode.SerializationFailure, "the columns of table %s changed during the statement", table.Name)
}

// complete gives rows all of the table's columns.
func (x *execution) complete(ctx context.Context, target insertTarget, partitionBy []int, sent *schema.Batch) (_ *schema.Batch, err error) {
	marks, given := sent.Columns[:len(target.defaulted)], sent.Columns[len(target.defaulted):]
	whole := &schema.Batch{Len: sent.Len, Columns: make([]*schema.Vector, len(target.fields))}
	for place, field := range target.fields {
		i := slices.Index(target.places, place)
		switch mark := slices.Index(target.defaulted, i); {
		case mark >= 0:
			whole.Columns[place], err = x.withDefaults(ctx, target.table, field, given[i], marks[mark])
		case i >= 0 && field.Filler.Always:
			err = errAlwaysFilled(field)
		case i >= 0:
			whole.Columns[place] = given[i]
		case target.dateFrom != nil && slices.Contains(partitionBy, place) && holdsDates(field):
			whole.Columns[place] = datesOf(given[slices.Index(target.places, *target.dateFrom)], field.Type, sent.Len)
		default:
			whole.Columns[place], err = x.defaults(ctx, target.table, field, sent.Len)
		}
		if err != nil {
			return nil, err
		}
	}
	return whole, nil
}

// holdsDates also takes the text columns by which tables from Hive and Python are often partitioned.
func holdsDates(field schema.Field) bool {
	return field.Type.Kind == schema.Date ||
		field.Type.Kind == schema.String && slices.Contains([]string{"date", "day", "dt", "ds", "event_date"}, strings.ToLower(field.Name))
}

// datesOf returns the days, in UTC, of some timestamps.
func datesOf(times *schema.Vector, t schema.Type, count int) *schema.Vector {
	const day = 24 * time.Hour
	dates := schema.NewVector(t)
	for row := range count {
		switch {
		case times.IsNull(row):
			dates.Append(nil)
		case t.Kind == schema.String:
			dates.Append(time.UnixMicro(times.Ints[row]).UTC().Format(time.DateOnly))
		default:
			dates.Append(time.UnixMicro(times.Ints[row]).Truncate(day).Unix() / int64(day/time.Second))
		}
	}
	return dates
}

// dateBy sets dateFrom, if the column is a timestamp that the rows have.
func (t *insertTarget) dateBy(column string) {
	for _, place := range t.places {
		field := t.fields[place]
		if strings.EqualFold(field.Name, column) && (field.Type.Kind == schema.Timestamp || field.Type.Kind == schema.TimestampNTZ) {
			t.dateFrom = &place
		}
	}
}

// beginAppend starts on the version last seen, since the table has just been looked up.
func (c *Conn) beginAppend(ctx context.Context, table *warehouse.Table, how sharing) (*tableWrite, error) {
	return c.beginWrite(ctx, table, lake.Writable.BeginOnLastSeen, how)
}
