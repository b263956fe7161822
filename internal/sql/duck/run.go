package duck

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/data/spool"
)

// running finds a run by its query's id, which is all that a callback is told.
var running sync.Map

// interruptInterval spaces repeated interrupts: DuckDB forgets one that comes between the steps
// of a query.
const interruptInterval = 5 * time.Millisecond

// Rows is one execution of a query, and the stream of its rows.
type Rows struct {
	engine   *Engine
	database *database
	query    *Program
	ctx      context.Context
	cancel   context.CancelFunc

	connection *connection
	statement  capi.PreparedStatement
	result     capi.Result
	hasResult  bool
	types      []schema.Type
	batches    sync.Pool
	// chunk has the next rows, or is nil.
	chunk  capi.DataChunk
	reader chunkReader
	// ahead has rows that come before those.
	ahead spool.Buffer

	// alone says that no other query was running at the start, and number is its place among all.
	alone  bool
	number uint64

	stopWatching func() bool
	closed       chan struct{}

	mutex    sync.Mutex // guards the rest, and connection against interrupts
	failures []error    // of callbacks, by the number that DuckDB was told
	threads  map[*tableThread]bool
	charged  map[*call]int64
}

// Run computes a query's first rows. The others are computed as they are read, until ctx ends. The
// batches have DuckDB's types, which may be wider than those that the SQL's author inferred.
func (e *Engine) Run(ctx context.Context, q *Program) (schema.Rows, error) {
	d := &e.general
	if q.Streams {
		d = &e.streaming
	}
	for _, c := range q.calls {
		if err := d.registerCall(c); err != nil {
			return nil, err
		}
	}
	connection, err := d.acquire()
	if err != nil {
		return nil, err
	}
	r := &Rows{
		engine: e, database: d, ahead: spool.Buffer{Folder: e.spill}, query: q, connection: connection, closed: make(chan struct{}),
		threads: map[*tableThread]bool{}, charged: map[*call]int64{},
	}
	r.alone, r.number = d.active.Add(1) == 1, d.started.Add(1)
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.stopWatching = context.AfterFunc(ctx, r.interrupt)
	running.Store(q.id, r)
	err = r.start()
	if err == nil && !q.Streams && e.memoryIsScarce() {
		err = r.runAhead()
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Rows) start() error {
	if capi.Prepare(r.connection.handle, r.query.SQL, &r.statement) != capi.StateSuccess {
		return r.translate(capi.PrepareError(r.statement))
	}
	r.hasResult = true
	// This call is deprecated, but it is the only one of its API that streams. Its successor is in the
	// duckdb_v2 API, whose handles are its own and which the Go bindings neither wrap nor have a header for.
	if capi.ExecutePreparedStreaming(r.statement, &r.result) != capi.StateSuccess {
		return r.translate(capi.ResultError(&r.result))
	}
	for column := range capi.ColumnCount(&r.result) {
		t, err := consumeType(capi.ColumnLogicalType(&r.result, column))
		if err != nil {
			return err
		}
		r.types = append(r.types, t)
	}
	return r.fetch()
}

// fetch gets the next chunk. At the end it leaves none.
func (r *Rows) fetch() error {
	r.chunk = capi.FetchChunk(r.result)
	if r.chunk.Ptr != nil {
		r.reader.start(r.chunk, 0, r.types)
	} else if message := capi.ResultError(&r.result); message != "" {
		return r.translate(message)
	} else {
		r.destroyResult()
	}
	return nil
}

// runAhead computes the rest of the result, as far as there is room and time for it.
func (r *Rows) runAhead() error {
	for start := time.Now(); r.ahead.Empty() || r.ahead.HasRoom() && time.Since(start) < maxRunAheadTime; {
		batch, err := r.compute()
		if batch == nil || err != nil {
			return err
		}
		r.ahead.Add(batch)
		if r.ahead.Spill() != nil {
			break // the rest streams
		}
	}
	return nil
}

// Next implements schema.Rows.
func (r *Rows) Next() (*schema.Batch, error) {
	if !r.ahead.Empty() {
		return r.ahead.Take()
	}
	return r.compute()
}

func (r *Rows) compute() (*schema.Batch, error) {
	if r.ctx.Err() != nil {
		return nil, context.Cause(r.ctx)
	}
	if r.chunk.Ptr == nil && r.hasResult {
		if err := r.fetch(); err != nil {
			return nil, err
		}
	}
	if r.chunk.Ptr == nil {
		return nil, nil
	}
	batch, _ := r.batches.Get().(*schema.Batch)
	if batch == nil {
		batch = schema.NewBatch(r.types)
	}
	batch.OnRelease = func() { r.batches.Put(batch) }
	err := r.reader.read(batch)
	if r.reader.done() {
		capi.DestroyDataChunk(&r.chunk)
	}
	return batch, err
}

// Pause moves to disk the rows that DuckDB has taken from its sources and not used yet.
func (r *Rows) Pause() (err error) {
	r.mutex.Lock()
	threads := slices.Collect(maps.Keys(r.threads))
	r.mutex.Unlock()
	for _, thread := range threads {
		err = errors.Join(err, thread.pause())
	}
	return err
}

func (r *Rows) interrupt() {
	for {
		r.mutex.Lock()
		if r.connection != nil {
			capi.Interrupt(r.connection.handle)
		}
		r.mutex.Unlock()
		select {
		case <-r.closed:
			return
		case <-time.After(interruptInterval):
		}
	}
}

func (r *Rows) destroyResult() {
	if r.hasResult {
		r.hasResult = false
		capi.DestroyResult(&r.result)
	}
	capi.DestroyPrepare(&r.statement)
}

// Close implements schema.Rows.
func (r *Rows) Close() {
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
	r.ahead.Close()

	// A connection holds on to an unfinished query, and its memory, until it is closed.
	finished := !r.hasResult
	if !finished {
		capi.Interrupt(connection.handle)
	}
	capi.DestroyDataChunk(&r.chunk)
	r.destroyResult()
	if finished {
		r.database.release(connection)
	} else {
		capi.Disconnect(&connection.handle)
	}
	running.Delete(r.query.id)
	for _, bytes := range r.charged {
		r.database.callBytes.Add(-bytes)
	}
	r.database.active.Add(-1)
}
