package engine

import (
	"strconv"
	"sync"

	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/pgsearch/pgsearch/internal/nested"
	"github.com/pgsearch/pgsearch/internal/schema"
)

// boundTable is a reference to the table function in a query's plan.
type boundTable struct {
	run    *run
	source source
}

func (t *boundTable) declareColumns(info duck.BindInfo) {
	types := t.source.types
	if len(types) == 0 {
		types = []schema.Type{schema.Of(schema.Bool)} // DuckDB needs a column, even to count rows
	}
	for i, column := range types {
		withLogicalType(column.SQL(), func(logical duck.LogicalType) {
			duck.BindAddResultColumn(info, "c"+strconv.Itoa(i), logical)
		})
	}
}

// openTable is one pass over a source, shared by DuckDB's threads. The source is opened by the
// first thread that wants rows: DuckDB sets up every scan of a plan at once, also those that it
// runs late or never.
type openTable struct {
	*boundTable
	once sync.Once
	rows schema.Rows
	err  error
}

func (t *openTable) next() (*schema.Batch, error) {
	t.once.Do(func() { t.rows, t.err = t.source.open(t.run.ctx) })
	if t.err != nil {
		return nil, t.err
	}
	return t.rows.Next()
}

func (t *openTable) Close() {
	if t.err == nil && t.rows != nil {
		t.rows.Close()
	}
}

// tableThread is one thread's place in a batch, which may fill many chunks.
type tableThread struct {
	writer
	batch    *schema.Batch
	position int
	rendered *schema.Vector
}

// fill writes the next rows into the chunk. Leaving it empty ends the thread's scan.
func (t *tableThread) fill(table *openTable, chunk duck.DataChunk) (err error) {
	for t.batch == nil || t.position == t.batch.Len {
		t.Close()
		if t.batch, err = table.next(); t.batch == nil || err != nil {
			return err
		}
	}
	n := min(t.batch.Len-t.position, int(duck.VectorSize()))
	for i, column := range t.batch.Columns {
		start := t.position
		if column.Type.Nested() && column.Type.SQL().Kind == schema.JSON {
			if err := t.renderJSON(column, start, n); err != nil {
				return err
			}
			column, start = t.rendered, 0
		}
		if err := t.write(duck.DataChunkGetVector(chunk, duck.IdxT(i)), column, start, n); err != nil {
			return err
		}
	}
	t.position += n
	duck.DataChunkSetSize(chunk, duck.IdxT(n))
	return nil
}

func (t *tableThread) renderJSON(column *schema.Vector, start, n int) (err error) {
	if t.rendered == nil {
		t.rendered = schema.NewVector(schema.Of(schema.JSON))
	}
	t.rendered.Reset()
	for row := start; row < start+n; row++ {
		if column.IsNull(row) {
			t.rendered.Append(nil)
			continue
		}
		if t.text, err = nested.AppendJSON(t.text[:0], column, row); err != nil {
			return err
		}
		t.rendered.AppendBytes(t.text)
	}
	return nil
}

func (t *tableThread) Close() {
	if t.batch != nil {
		t.batch.Release()
	}
	t.batch, t.position = nil, 0
}
