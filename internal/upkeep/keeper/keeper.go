// Package keeper compacts and vacuums the tables whose properties ask for that, and deletes their expired rows.
// It decides when; each table decides what, and which server.
package keeper

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/upkeep/indexer"
)

const (
	// defaultInterval lets a property that another engine sets take effect within a minute.
	defaultInterval = 25 * time.Second
	// A table that changes is looked at this much more often, and one that this server writes more often still.
	changingShare, writtenShare = 12, 100
	// While a query or a shipment runs, a rewrite rests so many times as long as it has worked, but at most maxRest at
	// once. One that is shorter than shortJob is over before it would hurt.
	restForQueries, restForShipments, maxRest, shortJob = 4, 24, 2 * time.Second, 200 * time.Millisecond
	// Once so many files wait, they are what slows queries, and a burst of logs is no longer one.
	maxBacklog = 2000
	// A table is vacuumed so many times within its retention of files, but not more seldom than maxSweepInterval.
	sweepsPerRetention, maxSweepInterval = 4, 6 * time.Hour
	// A chore that keeps failing waits twice as long each time, up to so many intervals.
	maxBackoff = 16
)

// Config holds what a Keeper works on.
type Config struct {
	Warehouse *warehouse.Warehouse
	Indexer   *indexer.Indexer
	Logger    *slog.Logger
	// Worker tells this server from others, and stays the same when it restarts.
	Worker uint32
	// Interval is how often every table is looked at. Zero means the default.
	Interval time.Duration
}

// Keeper is safe for concurrent use. It does nothing unless it is Run.
type Keeper struct {
	config             Config
	queries, shipments atomic.Int64
	wake               chan struct{}

	mutex  sync.Mutex
	tables map[warehouse.Name]*keptTable
}

// keptTable is guarded by the Keeper's mutex, but for what only its visit uses.
type keptTable struct {
	table           *warehouse.Table
	due, lastVisit  time.Time
	visiting, woken bool
	reports         map[Task]*TaskReport
	visit
}

// New returns a keeper that has seen no table.
func New(config Config) *Keeper {
	config.Interval = cmp.Or(config.Interval, defaultInterval)
	return &Keeper{config: config, wake: make(chan struct{}, 1), tables: map[warehouse.Name]*keptTable{}}
}

// GiveWayToQuery slows the work down until its result is called.
func (k *Keeper) GiveWayToQuery() (done func()) { return counted(&k.queries) }

// GiveWayToShipment does the same, unless the work is far behind.
func (k *Keeper) GiveWayToShipment() (done func()) { return counted(&k.shipments) }

func counted(running *atomic.Int64) func() {
	running.Add(1)
	return func() { running.Add(-1) }
}

// Wake says that this server has just committed to a table.
func (k *Keeper) Wake(table *warehouse.Table) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if t := k.track(table); !t.woken {
		if t.woken = true; t.lastVisit.IsZero() { // more commits are likely to follow the first
			t.lastVisit, t.due = time.Now(), time.Now().Add(k.config.Interval)
		}
		k.stir()
	}
}

func (k *Keeper) stir() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

func (k *Keeper) track(table *warehouse.Table) *keptTable {
	t := k.tables[table.Name]
	if t == nil || t.table != table {
		t = &keptTable{table: table, reports: map[Task]*TaskReport{}}
		k.tables[table.Name] = t
	}
	return t
}

// Run returns when ctx is done and its work has stopped.
func (k *Keeper) Run(ctx context.Context) {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	jobs.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(k.config.Interval):
				k.discover(ctx)
			}
		}
	})
	// A rewrite takes a core and about 200 MB. With two turns, a long one holds up no other table.
	turns := make(chan struct{}, max(runtime.GOMAXPROCS(0)/4, 2))
	for {
		t, wait := k.next()
		if t == nil {
			select {
			case <-ctx.Done():
				return
			case <-k.wake:
			case <-time.After(wait):
			}
			continue
		}
		select {
		case <-ctx.Done():
			return
		case turns <- struct{}{}:
		}
		jobs.Go(func() {
			defer func() { <-turns }()
			k.endVisit(t, k.visit(ctx, t))
		})
	}
}

// discover finds the tables that others write, and forgets those that are gone.
func (k *Keeper) discover(ctx context.Context) {
	started := time.Now()
	tables, err := k.config.Warehouse.List(ctx)
	if err != nil {
		k.config.Logger.Debug("could not list the lake for upkeep", "error", err)
		return
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	listed := map[warehouse.Name]bool{}
	for _, table := range tables {
		if table.Format == warehouse.Delta {
			listed[k.track(table).table.Name] = true
		}
	}
	maps.DeleteFunc(k.tables, func(name warehouse.Name, t *keptTable) bool {
		return !listed[name] && !t.woken && !t.visiting && t.lastVisit.Before(started)
	})
	k.stir()
}

// next returns the table that has been due for longest, or else how long it is until one is.
func (k *Keeper) next() (chosen *keptTable, wait time.Duration) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	earliest := time.Now().Add(k.config.Interval)
	for _, t := range k.tables {
		due := t.due
		if soon := t.lastVisit.Add(k.config.Interval / writtenShare); t.woken && soon.Before(due) {
			due = soon
		}
		if !t.visiting && due.Before(earliest) {
			chosen, earliest = t, due
		}
	}
	if wait = time.Until(earliest); wait > 0 || chosen == nil {
		return nil, wait
	}
	chosen.visiting, chosen.woken = true, false
	return chosen, 0
}

func (k *Keeper) endVisit(t *keptTable, wait time.Duration) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	t.visiting, t.lastVisit, t.due = false, time.Now(), time.Now().Add(wait)
	k.stir()
}

// Reports describes each task that a table asks for, or that has run on it.
func (k *Keeper) Reports() (reports []TaskReport) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, t := range k.tables {
		for _, report := range t.reports {
			reports = append(reports, *report)
		}
	}
	slices.SortFunc(reports, func(a, b TaskReport) int {
		return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Table, b.Table), cmp.Compare(a.Task, b.Task))
	})
	return reports
}
