package engine

import (
	"context"
	"sync"
	"time"

	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/pgsearch/pgsearch/internal/schema"
)

// running finds a run by its query's id, which is all that a callback is told.
var running sync.Map

// interruptInterval spaces repeated interrupts: DuckDB forgets one that comes between the steps
// of a query.
const interruptInterval = 5 * time.Millisecond

// run is one execution of a query, and the stream of its rows.
type run struct {
	engine *Engine
	query  *Query
	ctx    context.Context
	cancel context.CancelFunc

	connection *connection
	statement  duck.PreparedStatement
	result     duck.Result
	hasResult  bool
	types      []schema.Type
	batches    sync.Pool

	stopWatching func() bool
	closed       chan struct{}

	mutex    sync.Mutex // guards failures, and connection against interrupts
	failures []error    // of callbacks, by the number that DuckDB was told
}

// Run starts a query, whose rows are computed as they are read, until ctx ends. The batches have
// DuckDB's types, which may be wider than those that the SQL's author inferred.
func (e *Engine) Run(ctx context.Context, q *Query, zone *time.Location) (schema.Rows, error) {
	for _, c := range q.calls {
		if err := e.registerCall(c); err != nil {
			return nil, err
		}
	}
	connection, err := e.acquire(zone)
	if err != nil {
		return nil, err
	}
	r := &run{engine: e, query: q, connection: connection, closed: make(chan struct{})}
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.stopWatching = context.AfterFunc(ctx, r.interrupt)
	running.Store(q.id, r)
	if err := r.start(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *run) start() error {
	if duck.Prepare(r.connection.handle, r.query.SQL, &r.statement) != duck.StateSuccess {
		return r.translate(duck.PrepareError(r.statement))
	}
	r.hasResult = true
	if duck.ExecutePreparedStreaming(r.statement, &r.result) != duck.StateSuccess {
		return r.translate(duck.ResultError(&r.result))
	}
	for column := range duck.ColumnCount(&r.result) {
		t, err := consumeType(duck.ColumnLogicalType(&r.result, column))
		if err != nil {
			return err
		}
		r.types = append(r.types, t)
	}
	return nil
}

func (r *run) Next() (*schema.Batch, error) {
	if r.ctx.Err() != nil {
		return nil, context.Cause(r.ctx)
	}
	if !r.hasResult {
		return nil, nil
	}
	chunk := duck.FetchChunk(r.result)
	if chunk.Ptr == nil {
		if message := duck.ResultError(&r.result); message != "" {
			return nil, r.translate(message)
		}
		r.destroyResult()
		return nil, nil
	}
	defer duck.DestroyDataChunk(&chunk)

	batch, _ := r.batches.Get().(*schema.Batch)
	if batch == nil {
		batch = schema.NewBatch(r.types)
	}
	batch.OnRelease = func() { r.batches.Put(batch) }
	return batch, readChunk(batch, chunk, 0)
}

func (r *run) interrupt() {
	for {
		r.mutex.Lock()
		if r.connection != nil {
			duck.Interrupt(r.connection.handle)
		}
		r.mutex.Unlock()
		select {
		case <-r.closed:
			return
		case <-time.After(interruptInterval):
		}
	}
}

func (r *run) destroyResult() {
	if r.hasResult {
		r.hasResult = false
		duck.DestroyResult(&r.result)
	}
	duck.DestroyPrepare(&r.statement)
}

func (r *run) Close() {
	r.mutex.Lock()
	connection := r.connection
	r.connection = nil
	r.mutex.Unlock()
	if connection == nil {
		return
	}
	r.stopWatching()
	r.cancel()
	close(r.closed)

	// A connection holds on to an unfinished query, and its memory, until it is closed.
	finished := !r.hasResult
	if !finished {
		duck.Interrupt(connection.handle)
	}
	r.destroyResult()
	if finished {
		r.engine.release(connection)
	} else {
		duck.Disconnect(&connection.handle)
	}
	running.Delete(r.query.id)
}
