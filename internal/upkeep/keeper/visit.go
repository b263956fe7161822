package keeper

import (
	"context"
	"errors"
	"time"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Task is a kind of upkeep.
type Task string

const (
	compaction Task = "compaction"
	retention  Task = "retention"
	vacuum     Task = "vacuum"
)

// TaskReport sums up one task on one table since the server started.
type TaskReport struct {
	warehouse.Name
	Task    Task
	Enabled bool
	// Runs counts the times that it changed something.
	Runs, Failures int64
	lake.ChoreResult
	// LastCheck is when it last looked for work, and LastRun when it last found some.
	LastCheck, LastRun, LastFailure time.Time
	// LastError is empty unless the last try failed.
	LastError string

	failuresInARow int
}

// visit is what one look at a table leaves for the next.
type visit struct {
	wishes lake.Wishes
	// appliedRetention is the rule under which all expired rows have once been deleted.
	appliedRetention      string
	expiredAt, vacuumedAt time.Time
}

// visit does a piece of each task that is due, and returns the time until the next.
func (k *Keeper) visit(ctx context.Context, t *keptTable) (wait time.Duration) {
	table, err := t.table.Writable()
	if err != nil {
		return k.config.Interval
	}
	before := t.wishes
	wishes, err := readWishes(ctx, table)
	if err != nil { // only a table that has asked for upkeep is worth a report
		wishes = before
	}
	t.wishes, wait = wishes, k.config.Interval
	if wishes.Version != before.Version && wishes.Upkeep {
		wait /= changingShare
	}
	if before.Version = wishes.Version; wishes != before {
		k.forgiveFailures(t)
	}
	run := func(task Task, enabled, isDue bool, chore func(lake.Chore) (lake.ChoreResult, error)) (settled bool) {
		if !k.mayRun(t, task, enabled) || !isDue {
			return false
		}
		result, err := k.runChore(ctx, t, err, chore)
		if ctx.Err() != nil || errors.Is(err, lake.ErrGaveWay) {
			return false
		}
		k.record(t, task, result, err)
		hasMore := result.FilesRemoved > 0 && task != vacuum
		if hasMore {
			k.config.Indexer.Wake(t.table)
			wait = k.config.Interval / writtenShare
		}
		return err == nil && !hasMore
	}

	isNew := wishes.Retention != t.appliedRetention
	if run(retention, wishes.Retention != "", isNew || time.Since(t.expiredAt) >= k.config.Interval/changingShare, func(c lake.Chore) (lake.ChoreResult, error) {
		return table.Expire(ctx, c, isNew)
	}) || wishes.Retention == "" {
		t.appliedRetention, t.expiredAt = wishes.Retention, time.Now()
	}
	run(compaction, wishes.Upkeep, true, func(c lake.Chore) (lake.ChoreResult, error) { return table.Compact(ctx, c) })
	interval := max(min(wishes.FileRetention/sweepsPerRetention, maxSweepInterval), k.config.Interval)
	if t.vacuumedAt.IsZero() { // the first waits a little, so that a start or a new table costs no listing
		t.vacuumedAt = time.Now().Add(k.config.Interval - interval)
	}
	if run(vacuum, wishes.Upkeep, time.Since(t.vacuumedAt) >= interval, func(c lake.Chore) (lake.ChoreResult, error) { return table.Sweep(ctx, c) }) {
		t.vacuumedAt = time.Now()
	}
	return wait
}

func readWishes(ctx context.Context, table lake.Keepable) (_ lake.Wishes, err error) {
	defer pgerr.Recover(&err)
	return table.Wishes(ctx)
}

// runChore fails with unread if that is set: the table could not be looked at.
func (k *Keeper) runChore(ctx context.Context, t *keptTable, unread error, run func(lake.Chore) (lake.ChoreResult, error)) (_ lake.ChoreResult, err error) {
	if unread != nil {
		return lake.ChoreResult{}, unread
	}
	defer pgerr.Recover(&err)
	started := time.Now()
	workingSince := started
	rest := func(backlog int) {
		if factor := k.restFactor(backlog); factor > 0 && time.Since(started) > shortJob {
			select {
			case <-time.After(min(time.Duration(factor)*time.Since(workingSince), maxRest)):
			case <-ctx.Done():
			}
		}
		workingSince = time.Now()
	}
	return run(lake.Chore{Worker: k.config.Worker, Rest: rest, Prepare: func(ctx context.Context, added *lake.Snapshot) {
		k.config.Indexer.BuildAhead(ctx, t.table, added)
	}})
}

func (k *Keeper) restFactor(backlog int) int64 {
	switch {
	case backlog >= maxBacklog:
		return min(k.queries.Load(), 1)
	case k.shipments.Load() > 0:
		return restForShipments
	case k.queries.Load() > 0:
		return restForQueries
	}
	return 0
}

// mayRun notes whether a task is wanted, and reports false while it waits after a failure.
func (k *Keeper) mayRun(t *keptTable, task Task, enabled bool) bool {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	report := t.reports[task]
	if report == nil && !enabled {
		return false
	} else if report == nil {
		report = &TaskReport{Name: t.table.Name, Task: task}
		t.reports[task] = report
	}
	report.Enabled = enabled
	backoff := time.Duration(min(1<<min(report.failuresInARow, 16)/4, maxBackoff)) * k.config.Interval
	return enabled && (report.failuresInARow == 0 || time.Since(report.LastFailure) >= max(backoff, k.config.Interval/changingShare))
}

// forgiveFailures lets a change of the properties take effect at once.
func (k *Keeper) forgiveFailures(t *keptTable) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, report := range t.reports {
		report.failuresInARow = 0
	}
}

func (k *Keeper) record(t *keptTable, task Task, result lake.ChoreResult, err error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	report := t.reports[task]
	if report.LastCheck = time.Now(); result.FilesRemoved > 0 {
		report.Runs, report.LastRun = report.Runs+1, report.LastCheck
		report.FilesRemoved, report.FilesAdded = report.FilesRemoved+result.FilesRemoved, report.FilesAdded+result.FilesAdded
		report.BytesWritten, report.RowsDeleted = report.BytesWritten+result.BytesWritten, report.RowsDeleted+result.RowsDeleted
	}
	if err == nil {
		report.LastError, report.failuresInARow = "", 0
		return
	}
	report.Failures, report.failuresInARow = report.Failures+1, report.failuresInARow+1
	report.LastFailure, report.LastError = report.LastCheck, err.Error()
	k.config.Logger.Warn("upkeep failed", "table", t.table.String(), "task", string(task), "error", err)
}
