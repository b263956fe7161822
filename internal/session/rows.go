package session

import (
	"context"
	"math"

	"github.com/pgsearch/pgsearch/internal/schema"
)

// window is a batch's rows from from up to to.
type window struct {
	batch    *schema.Batch
	from, to int
}

// rowSource gives out a statement's rows in any portions.
type rowSource interface {
	// take passes up to limit rows to use, and counts them. Fewer than limit means the end.
	take(ctx context.Context, limit int64, use func(window) error) (int64, error)
	close()
}

// batchSource is the rowSource of a stream of batches.
type batchSource struct {
	rows     schema.Rows
	batch    *schema.Batch
	position int
}

func (b *batchSource) take(ctx context.Context, limit int64, use func(window) error) (taken int64, err error) {
	for taken < limit {
		if ctx.Err() != nil {
			return taken, context.Cause(ctx)
		}
		if b.batch == nil {
			if b.batch, err = b.rows.Next(); b.batch == nil || err != nil {
				return taken, err
			}
			b.position = 0
		}
		n := int(min(int64(b.batch.Len-b.position), limit-taken))
		if err := use(window{b.batch, b.position, b.position + n}); err != nil {
			return taken, err
		}
		taken += int64(n)
		if b.position += n; b.position == b.batch.Len {
			b.batch.Release()
			b.batch = nil
		}
	}
	return taken, nil
}

func (b *batchSource) close() { b.rows.Close() }

// drain passes every batch to use, closes the stream, and counts its rows.
func drain(ctx context.Context, rows schema.Rows, use func(*schema.Batch) error) (int64, error) {
	defer rows.Close()
	return (&batchSource{rows: rows}).take(ctx, math.MaxInt64, func(whole window) error { return use(whole.batch) })
}

// listing is the action of a statement that computes a few rows in Go.
func listing(tag string, columns []schema.Column, compute func(context.Context) ([][]any, error)) action {
	return action{tag: tag, columns: columns, open: func(ctx context.Context) (rowSource, error) {
		rows, err := compute(ctx)
		if err != nil {
			return nil, err
		}
		types := make([]schema.Type, len(columns))
		for i, column := range columns {
			types[i] = column.Type
		}
		return &batchSource{rows: schema.RowsOf(schema.NewBatch(types, rows...))}, nil
	}}
}

var (
	textType   = schema.Of(schema.String)
	bigintType = schema.Of(schema.Int64)
)

func columnsOf(t schema.Type, names ...string) []schema.Column {
	columns := make([]schema.Column, len(names))
	for i, name := range names {
		columns[i] = schema.Column{Name: name, Type: t}
	}
	return columns
}

// orNull gives NULL for a zero value.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}
