package db

import (
	"context"
	"io"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// Output takes the results of statements.
type Output interface {
	// Describe comes before the rows of each statement of Exec that can have any.
	Describe(Shape) error
	// Rows must neither wait for the client nor keep the window.
	Rows(Window) error
	// AwaitRoom follows each call of Rows, and may wait. A statement that waits for long holds little meanwhile.
	AwaitRoom() error
	// Done ends a statement with its command tag, which for an empty one is "".
	Done(tag string) error
}

// Discard is the Output of statements whose results are not wanted.
type Discard struct{}

// Describe implements Output.
func (Discard) Describe(Shape) error { return nil }

// Rows implements Output.
func (Discard) Rows(Window) error { return nil }

// AwaitRoom implements Output.
func (Discard) AwaitRoom() error { return nil }

// Done implements Output.
func (Discard) Done(string) error { return nil }

// Copier is an Output that can also carry the data of COPY.
type Copier interface {
	Output
	// SendCopy returns a writer that gets each row in a write of its own. Like Rows, it must not wait.
	SendCopy(binary bool, columns int) (io.WriteCloser, error)
	ReceiveCopy(ctx context.Context, binary bool, columns int) (io.Reader, error)
}

// Shape describes a statement's rows.
type Shape struct {
	// Columns is nil if it has none to give.
	Columns []schema.Column
	// Binary says whether the binary form was asked for. It has no entry, one for all columns, or one for each.
	Binary []bool
}

// Window is a batch's rows from From up to To, and the style in which to show them.
type Window struct {
	Shape
	Batch    *schema.Batch
	From, To int
	pgvalue.Style
}

// sink is Output's Rows and AwaitRoom. Its windows have only their rows set.
type sink struct {
	use  func(Window) error
	wait func() error
}

var nowhere = sink{func(Window) error { return nil }, func() error { return nil }}

// rowSource gives out a statement's rows in any portions.
type rowSource interface {
	// take passes up to limit rows on, and counts them. Fewer than limit means the end.
	take(ctx context.Context, limit int64, to sink) (int64, error)
	close()
}

// drain passes every batch to use, closes the stream, and counts its rows. A batch that would be
// huge once copied comes in portions.
func drain(ctx context.Context, rows schema.Rows, use func(*schema.Batch) error) (count int64, err error) {
	defer rows.Close()
	for ctx.Err() == nil {
		batch, err := rows.Next()
		if batch == nil || err != nil {
			return count, err
		}
		for start := 0; start < batch.Len && ctx.Err() == nil; {
			portion := batch
			if n := batch.RowsWithin(start, batch.Len-start, drainBytes); n < batch.Len {
				portion = batch.Copy(start, start+n)
			}
			if err := use(portion); err != nil {
				return count, err
			}
			start += portion.Len
		}
		count += int64(batch.Len)
		batch.Release()
	}
	return count, context.Cause(ctx)
}

// listed is the rowSource of the rest of one batch.
type listed struct{ rest Window }

func (l *listed) take(_ context.Context, limit int64, to sink) (int64, error) {
	start := l.rest.From
	l.rest.From += int(min(limit, int64(l.rest.To-start)))
	if err := to.use(Window{Batch: l.rest.Batch, From: start, To: l.rest.From}); err != nil {
		return 0, err
	}
	return int64(l.rest.From - start), to.wait()
}

func (*listed) close() {}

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
		return &listed{Window{Batch: schema.NewBatch(types, rows...), To: len(rows)}}, nil
	}}
}

func oneColumn(lines []string) (rows [][]any) {
	for _, line := range lines {
		rows = append(rows, []any{line})
	}
	return rows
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
