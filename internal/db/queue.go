package db

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/semaphore"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/duck"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// queue bounds the queries that may read much and run at once. They get places in order of arrival.
type queue struct {
	size   int64
	places *semaphore.Weighted
}

func newQueue(size int) *queue {
	return &queue{size: int64(size), places: semaphore.NewWeighted(int64(size))}
}

// place is a statement's share of the queue. Any goroutine may give it up.
type place struct {
	queue *queue
	taken atomic.Int64
}

func (p *place) held() bool { return p.taken.Load() > 0 }

func (p *place) tryTake() bool {
	free := p.queue.places.TryAcquire(1)
	if free {
		p.taken.Add(1)
	}
	return free
}

func (p *place) take(ctx context.Context, places int64) error {
	if p.queue.places.Acquire(ctx, places) != nil {
		return context.Cause(ctx)
	}
	p.taken.Add(places)
	return nil
}

// takeAll waits for the queue to be empty. Later statements wait behind it, so if a long query is
// in the way it settles for one place.
func (p *place) takeAll(ctx context.Context) (all bool, err error) {
	p.leave()
	patient, cancel := context.WithTimeout(ctx, maxWaitToRunAlone)
	defer cancel()
	if p.take(patient, p.queue.size) == nil {
		return true, nil
	}
	return false, p.take(ctx, 1)
}

// keep gives up all but some places.
func (p *place) keep(places int64) {
	if taken := p.taken.Swap(places); taken > places {
		p.queue.places.Release(taken - places)
	}
}

func (p *place) leave() { p.keep(0) }

// runQueued runs a plan in DuckDB, once the server has room for it. Queries share DuckDB's memory, and
// the one that finds it used up need not be the one that used it, so that one is tried again, alone.
func (x *execution) runQueued(ctx context.Context, plan *sqlrewrite.Plan) (schema.Rows, error) {
	if err := x.enterQueue(ctx, plan); err != nil {
		return nil, err
	}
	plan.Query.Sequential = x.env.Sequential
	rows, err := x.db.Engine.Run(ctx, plan.Query)
	for tries, alone := 1, false; errors.Is(err, duck.ErrSharedMemory) && !alone && tries < maxTries; tries++ {
		if alone, err = x.place.takeAll(ctx); err != nil {
			return nil, err
		}
		x.forgetScans()
		rows, err = x.db.Engine.Run(ctx, plan.Query)
		x.place.keep(1)
	}
	x.conn.greedy = pgerr.Code(err) == pgerrcode.OutOfMemory
	return rows, err
}

// enterQueue lets a plan that reads little go ahead even while the server is busy, so that a needle
// never waits behind scans.
func (x *execution) enterQueue(ctx context.Context, plan *sqlrewrite.Plan) error {
	if x.place.held() {
		return nil
	}
	if !x.conn.greedy {
		if len(x.reads) == 0 || x.place.tryTake() {
			return nil
		}
		if light, err := x.readsLittle(ctx, plan); light || err != nil {
			return err
		}
	}
	return x.place.take(ctx, 1)
}

func (x *execution) readsLittle(ctx context.Context, plan *sqlrewrite.Plan) (bool, error) {
	var bytes float64
	for _, planned := range plan.Scans {
		read := x.readOf(planned.Relation)
		if limit := planned.Request.Limit; read == nil || limit > 0 && limit <= lightQueryRows {
			continue
		}
		stats, err := x.db.Scanner.Explain(ctx, read.snapshot, read.indexes, planned.Request)
		if err != nil {
			return false, err
		}
		files := stats.FilesTotal - stats.FilesSkippedByPartition - stats.FilesSkippedByStatistics - stats.FilesSkippedByIndex
		share := float64(files) / float64(max(stats.FilesTotal, 1))
		if stats.PagesProbed > 0 && stats.Behind.Files == 0 {
			share = min(share, 1-float64(stats.PagesSkippedByIndex)/float64(stats.PagesProbed))
		}
		bytes += share * float64(stats.BytesTotal)
	}
	return bytes <= lightQueryBytes, nil
}
