package delta

import (
	"cmp"
	"context"
	"iter"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
)

// rewrite replaces files of one partition by new ones, for DELETE and OPTIMIZE alike. Sources
// yields those files.
func (x *txn) rewrite(ctx context.Context, files []liveFile, sources iter.Seq2[source, error], order rowOrder) error {
	l := x.base.layout
	if err := l.checkStorable(); err != nil {
		return err
	}
	out := &fileWriter{txn: x, partition: files[0].entry.PartitionValues, fields: l.copiedFields(l.physical), mark: order.mark}
	defer out.abort()
	to := &sorter{rowOrder: order, emit: func(batch *schema.Batch) error {
		x.rest()
		return out.write(ctx, batch)
	}}
	if len(order.keys) > 0 {
		to.endStretch = func() error { return out.endStretch(ctx) }
	}
	if err := x.copyRows(ctx, sources, to); err != nil {
		return err
	}
	x.dropped = append(x.dropped, files...)
	return out.finish(ctx)
}

// copiedFields picks the stored columns from l.fields or l.physical. If the table tracks rows, it
// adds the hidden columns in which copied rows keep their id and commit version.
func (l *layout) copiedFields(all []schema.Field) []schema.Field {
	fields := pick(all, l.storedColumns)
	id, version := l.property(rowIDColumnProperty), l.property(rowVersionColumnProperty)
	if !l.enabled(rowTracking, rowTrackingProperty) || id == "" || version == "" {
		return fields
	}
	return append(fields, schema.Field{Name: id, Type: schema.Of(schema.Int64)}, schema.Field{Name: version, Type: schema.Of(schema.Int64)})
}

// copyRows passes on the copiedFields of the rows that are not deleted. It fails rather than change a value.
func (x *txn) copyRows(ctx context.Context, sources iter.Seq2[source, error], to *sorter) error {
	for s, err := range sources {
		if err == nil {
			err = x.copyFile(ctx, s, to)
		}
		if err != nil {
			return err
		}
	}
	return to.finish()
}

func (x *txn) copyFile(ctx context.Context, f source, to *sorter) error {
	l := x.base.layout
	file, err := x.table.footers.Open(ctx, f.content, f.file)
	if err != nil {
		return err
	}
	defer file.Close()
	file.ReadVerbatim()
	if err := l.checkNothingHidden(ctx, file); err != nil {
		return err
	}
	return deltalog.ReadBatches(ctx, file, l.copiedFields(l.fields), func(first int64, batch *schema.Batch) error {
		x.rest()
		for row := range batch.Len {
			position := first + int64(row)
			if f.deleted.Contains(uint64(position)) {
				continue
			}
			if err := to.add(batch, row); err != nil {
				return err
			}
			if hidden := to.window.Columns[len(l.storedColumns):]; len(hidden) > 0 {
				fillLast(hidden[0], f.entry.BaseRowID, position)
				fillLast(hidden[1], f.entry.DefaultRowCommitVersion, 0)
			}
		}
		return nil
	})
}

// checkNothingHidden refuses a file with columns that the schema lacks, and that adding them to the
// schema would show. Under column mapping they were dropped for good, and a rewrite purges them.
func (l *layout) checkNothingHidden(ctx context.Context, file *parquet.Reader) error {
	if l.isMapped() {
		return nil
	}
	fields := pick(l.fields, l.storedColumns)
	inFile, err := file.Fields()
	for _, f := range inFile {
		// A file may repeat its partition values, and keep the row ids of a time when they were tracked.
		if findColumn(pick(l.fields, l.partitionColumns), f.Name) >= 0 ||
			f.Name == l.property(rowIDColumnProperty) || f.Name == l.property(rowVersionColumnProperty) {
			fields = append(fields, f)
		}
	}
	return cmp.Or(err, file.CheckCovered(ctx, fields))
}

// fillLast replaces a NULL in the last row by base plus offset. A file that is not yet committed
// has no base, and its rows will get fresh ids.
func fillLast(v *schema.Vector, base *int64, offset int64) {
	if last := v.Len - 1; v.IsNull(last) && base != nil {
		v.Nulls[last], v.Ints[last] = false, *base+offset
	}
}
