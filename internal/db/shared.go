package db

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/semaphore"

	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// sharedCommits gathers the rows of many transactions into one file and one commit for each table.
//
// Rows that someone waits for start a commit as soon as the last has ended, so the slower the storage, the
// larger the groups. The others wait for company, and are tried again for as long as a fault may pass.
type sharedCommits struct {
	db *DB
	// room bounds the rows that nobody waits for.
	room    *semaphore.Weighted
	ctx     context.Context
	abandon context.CancelFunc
	working sync.WaitGroup

	mutex  sync.Mutex
	queues map[string]*sharedQueue // by the table's location
	closed bool
}

// sharedQueue has a goroutine, which ends when it has been empty for a while.
type sharedQueue struct {
	table *warehouse.Table
	stir  chan struct{}

	waiting []*delivery
	bytes   int64
	// isUrgent says that someone waits for one of them.
	isUrgent bool
	// unseen counts the acknowledged deliveries that are not committed yet.
	unseen    int
	lastStart time.Time
}

func newSharedCommits(d *DB) *sharedCommits {
	s := &sharedCommits{db: d, room: semaphore.NewWeighted(maxUnawaitedBytes), queues: map[string]*sharedQueue{}}
	s.ctx, s.abandon = context.WithCancel(context.Background())
	return s
}

// deliver queues rows, and waits for their commit if they are awaited, or else for room.
func (s *sharedCommits) deliver(ctx context.Context, table *warehouse.Table, d *delivery) error {
	if len(d.batches) == 0 {
		return nil
	} else if err := s.room.Acquire(ctx, d.room()); err != nil {
		return err
	}
	return s.enqueue(ctx, table, d)
}

func (s *sharedCommits) enqueue(ctx context.Context, table *warehouse.Table, d *delivery) error {
	d.outcome, d.arrived = make(chan error, 1), time.Now()
	s.mutex.Lock()
	if s.closed {
		s.mutex.Unlock()
		s.room.Release(d.room())
		return pgerr.New(pgerrcode.AdminShutdown, "the server is stopping")
	}
	q := s.queues[table.Location]
	if q == nil {
		q = &sharedQueue{stir: make(chan struct{}, 1)}
		s.queues[table.Location] = q
		s.working.Go(func() { s.work(table.Location, q) })
	}
	q.table, q.waiting, q.bytes, q.isUrgent = table, append(q.waiting, d), q.bytes+d.bytes, q.isUrgent || d.how == awaited
	if d.how == acknowledged {
		q.unseen++
	}
	s.mutex.Unlock()
	q.wake()
	if d.how != awaited {
		return nil
	}
	select {
	case err := <-d.outcome:
		return err
	case <-ctx.Done():
	}
	// Rows that are being written still take memory, which the caller accounts for.
	if s.withdraw(q, d) || len(d.batches) == 0 {
		return ctx.Err()
	}
	return <-d.outcome
}

func (q *sharedQueue) wake() {
	select {
	case q.stir <- struct{}{}:
	default:
	}
}

func (s *sharedCommits) withdraw(q *sharedQueue, d *delivery) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	i := slices.Index(q.waiting, d)
	if i >= 0 {
		q.waiting, q.bytes = slices.Delete(q.waiting, i, i+1), q.bytes-d.bytes
	}
	return i >= 0
}

// settle commits the rows that clients were told are in a table, so that a statement sees them as it would in PostgreSQL.
func (s *sharedCommits) settle(ctx context.Context, table *warehouse.Table) error {
	s.mutex.Lock()
	q := s.queues[table.Location]
	isBehind := q != nil && q.unseen > 0
	s.mutex.Unlock()
	if !isBehind {
		return nil
	}
	return inTable(table.Name, s.enqueue(ctx, table, &delivery{how: awaited}))
}

// settleAll comes before a definition changes. A table that cannot be written must not prevent that.
func (s *sharedCommits) settleAll(ctx context.Context) {
	var tables []*warehouse.Table
	s.mutex.Lock()
	for q := range maps.Values(s.queues) {
		tables = append(tables, q.table)
	}
	s.mutex.Unlock()
	for _, table := range tables {
		_ = s.settle(ctx, table)
	}
}

func (s *sharedCommits) work(location string, q *sharedQueue) {
	for {
		table, group, wait := s.take(location, q)
		switch {
		case table == nil:
			return
		case group == nil:
			select {
			case <-q.stir:
			case <-time.After(wait):
			}
		case s.conclude(table, q, group, s.commitGroup(table, group)):
			select {
			case <-s.ctx.Done():
			case <-time.After(sharedRetryDelay):
			}
		}
	}
}

// take returns the group to commit, or how long to wait for one, or no table if the queue has ended.
func (s *sharedCommits) take(location string, q *sharedQueue) (table *warehouse.Table, group []*delivery, wait time.Duration) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var due time.Time
	switch {
	case s.closed, q.bytes >= maxUnawaitedBytes/4, q.isUrgent && q.bytes >= worthACommit:
	case len(q.waiting) == 0, q.isUrgent:
		due = q.lastStart.Add(minCommitInterval)
	default:
		due = q.waiting[0].arrived.Add(unawaitedDelay)
	}
	if wait := time.Until(due); wait > 0 {
		return q.table, nil, wait
	} else if len(q.waiting) == 0 {
		delete(s.queues, location)
		return nil, nil, 0
	}
	group = q.waiting
	q.waiting, q.bytes, q.isUrgent, q.lastStart = nil, 0, false, time.Now()
	return q.table, group, 0
}

// conclude tells each delivery its outcome, and reports whether some are to be tried again.
func (s *sharedCommits) conclude(table *warehouse.Table, q *sharedQueue, group []*delivery, outcomes []error) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var again []*delivery
	var lostRows int
	var failure error
	for i, d := range group {
		if err := outcomes[i]; err != nil && d.how != awaited {
			if failure = err; !IsLasting(err) && s.ctx.Err() == nil {
				again, q.bytes = append(again, d), q.bytes+d.bytes
				continue
			}
			lostRows += d.rows()
		}
		if d.how == acknowledged {
			q.unseen--
		}
		s.room.Release(d.room())
		d.outcome <- outcomes[i]
	}
	q.waiting = append(again, q.waiting...)
	if lostRows > 0 {
		s.db.NoteLostRows(table.String(), lostRows, failure)
	} else if failure != nil {
		s.db.Logger.Error("could not commit, and will try again", "table", table.String(), "error", failure)
	}
	return len(again) > 0
}

// close commits what is queued, or gives up when ctx ends.
func (s *sharedCommits) close(ctx context.Context) {
	defer context.AfterFunc(ctx, s.abandon)()
	s.mutex.Lock()
	s.closed = true
	for q := range maps.Values(s.queues) {
		q.wake()
	}
	s.mutex.Unlock()
	s.working.Wait()
}
