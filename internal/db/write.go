package db

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/sql/copyformat"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

func (x *execution) planInsert(c *command.Insert) (action, error) {
	target, err := x.findTarget(c.Table, c.Columns)
	if err != nil {
		return action{}, err
	}
	target.defaulted = c.Defaulted
	plan, err := x.planQuery(c.Query, target.sent())
	if err != nil {
		return action{}, err
	}
	width := len(plan.Columns) - len(c.Defaulted)
	switch {
	case width > len(target.places):
		return action{}, pgerr.New(pgerrcode.SyntaxError, "INSERT has more expressions than target columns")
	case width < len(c.Columns):
		return action{}, pgerr.New(pgerrcode.SyntaxError, "INSERT has more target columns than expressions")
	}
	target.places = target.places[:width]
	insert := func(ctx context.Context, target insertTarget) (int64, error) {
		if err := x.conn.checkMayChange(target.table, "INSERT"); err != nil {
			return 0, err
		}
		return x.insertPlan(ctx, target, plan)
	}
	if c.Returning != nil {
		return x.planReturning(c, target, insert)
	}
	return action{run: func(ctx context.Context) (string, error) {
		count, err := insert(ctx, target)
		return fmt.Sprint("INSERT 0 ", count), err
	}}, nil
}

func (x *execution) insertPlan(ctx context.Context, target insertTarget, plan *sqlrewrite.Plan) (int64, error) {
	add, err := x.appender(ctx, target)
	if err != nil {
		return 0, err
	}
	return x.drainPlan(ctx, plan, add)
}

func (x *execution) copyFrom(ctx context.Context, c *command.CopyFrom, copier Copier) (tag string, err error) {
	standard, own, err := splitCopyOptions(c.Options)
	if err != nil {
		return "", err
	}
	options, err := copyformat.ParseOptions(standard)
	if err != nil {
		return "", err
	}
	target, err := x.findTarget(c.Table, c.Columns)
	if err != nil {
		return "", err
	} else if err := x.conn.checkMayChange(target.table, "COPY FROM"); err != nil {
		return "", err
	}
	if err := x.applyCopyOptions(ctx, own, &target); err != nil {
		return "", err
	}
	add, err := x.appender(ctx, target)
	if err != nil {
		return "", err
	}
	input, err := copier.ReceiveCopy(ctx, options.Binary(), len(target.places))
	if err != nil {
		return "", err
	}
	count, err := drain(ctx, copyformat.NewReader(input, target.table.Table, target.sent(), options, &x.env.Style), add)
	return fmt.Sprint("COPY ", count), err
}

// planDelete plans the search for the rows when the statement runs, on the snapshot that the
// write starts from: positions in any other would name the wrong files.
func (x *execution) planDelete(c *command.Delete) (action, error) {
	needed := auth.DeleteRows
	if x.deletion = c.Rows; c.Truncate {
		needed = auth.Truncate
	}
	table, err := x.scope().Table(x.ctx, c.Table, needed)
	if err == nil && !x.parameters.bound {
		_, err = x.planQuery(c.Rows, nil) // for the parameters' types
	}
	return action{run: func(ctx context.Context) (string, error) {
		if err := x.conn.checkMayChange(table, "DELETE"); err != nil {
			return "", err
		}
		count, err := x.deleteRows(ctx, table, c.Rows)
		if c.Truncate {
			return "TRUNCATE TABLE", err
		}
		return fmt.Sprint("DELETE ", count), err
	}}, err
}

func (x *execution) deleteRows(ctx context.Context, table *warehouse.Table, query *sqlrewrite.Query) (count uint64, err error) {
	write, err := x.conn.beginWrite(ctx, table, lake.Writable.Begin, unshared)
	if err != nil {
		return 0, err
	}
	plan, err := x.planQuery(query, nil)
	if err != nil {
		return 0, err
	}
	i := x.findRead(table, nil)
	if i < 0 || slices.ContainsFunc(write.Base().Fields, hidesPosition) {
		return 0, pgerr.New(pgerrcode.FeatureNotSupported, "the name of table %s, or of one of its columns, is reserved", table.Name)
	}
	files, doomed := x.reads[i].snapshot.Files, make(map[*lake.File]*roaring64.Bitmap)
	_, err = x.drainPlan(ctx, plan, func(batch *schema.Batch) error {
		for row := range batch.Len {
			file := files[batch.Columns[0].Ints[row]]
			if doomed[file] == nil {
				doomed[file] = roaring64.New()
			}
			if doomed[file].CheckedAdd(uint64(batch.Columns[1].Ints[row])) {
				count++
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return count, inTable(table.Name, write.Delete(ctx, doomed))
}

func hidesPosition(field schema.Field) bool {
	return strings.EqualFold(field.Name, command.FileColumn) || strings.EqualFold(field.Name, command.RowColumn)
}
