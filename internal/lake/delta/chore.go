package delta

import (
	"cmp"
	"context"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/semaphore"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// upkeepState is what a table remembers between chores.
type upkeepState struct {
	// Each transaction that may remove files holds a share of the gate, and a chore needs the whole to commit.
	// So in one process it is the chore that meets a conflict.
	gate *semaphore.Weighted

	// mutex guards the rest, and so makes chores take turns.
	mutex sync.Mutex
	// definition and mark follow a table that is not open.
	definition *deltalog.State
	mark       *deltalog.Mark
	// uncopyable has the files that no rewrite can keep exactly.
	uncopyable map[*lake.File]bool
	// oldest has the least value of oldestColumn in the files that were read for it.
	oldest       map[*lake.File]int64
	oldestColumn int
}

const wholeGate = math.MaxInt32

func (x *txn) holdGate(ctx context.Context) (err error) {
	if !x.holdsGate && !x.failed {
		err = x.table.upkeep.gate.Acquire(ctx, 1)
		x.holdsGate = err == nil
	}
	return err
}

func (x *txn) releaseGate() {
	if x.holdsGate {
		x.table.upkeep.gate.Release(1)
		x.holdsGate = false
	}
}

func parseSwitch(value string) (on, valid bool) {
	value = strings.ToLower(strings.TrimSpace(value))
	on = value == "on" || value == "true"
	return on, on || value == "off" || value == "false"
}

func (l *layout) wantsUpkeep() bool {
	on, _ := parseSwitch(l.property(lake.UpkeepProperty))
	return on
}

// Wishes implements lake.Keepable.
func (t *Table) Wishes(ctx context.Context) (lake.Wishes, error) {
	u := &t.upkeep
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if t.current.Load() != nil {
		u.definition = nil
		v, err := t.newest(ctx)
		if err != nil {
			return lake.Wishes{}, err
		}
		return v.layout.wishes(v.snapshot.Version), nil
	}
	var err error
	if u.definition == nil {
		u.definition, u.mark, err = t.log.Load(ctx)
	} else if seen, lookErr := t.log.Look(ctx, u.mark); lookErr != nil || seen.IsCurrent() {
		err = lookErr
	} else {
		u.definition, u.mark, err = t.log.Advance(ctx, u.definition, u.mark, seen)
	}
	if err != nil {
		return lake.Wishes{}, err
	}
	u.definition.ForgetFiles()
	return (&layout{metadata: u.definition.Metadata}).wishes(u.definition.Version), nil
}

func (l *layout) wishes(version int64) lake.Wishes {
	files, _ := l.duration(fileRetentionProperty, defaultFileRetention) // Sweep reports it
	return lake.Wishes{Version: version, Upkeep: l.wantsUpkeep(), Retention: l.retentionRule(), FileRetention: files}
}

// lease is the counter that says which server does a table's chores, and until which second. Each chore's
// commit renews it. It saves work, and no result depends on it, so clocks may differ.
type lease int64

const leaseCounter, workerBits = "upkeep", 28

func newLease(worker uint32, lasting time.Duration) lease {
	return lease(time.Now().Add(lasting).Unix()<<workerBits | int64(worker%(1<<workerBits)))
}

func (l lease) left() time.Duration { return time.Until(time.Unix(int64(l>>workerBits), 0)) }

func (l lease) isOf(worker uint32) bool {
	return l != 0 && uint32(l)%(1<<workerBits) == worker%(1<<workerBits)
}

// choreTxn is a chore's transaction. It must be aborted in the end.
type choreTxn struct {
	*txn
	lease lease
}

// beginChore starts on the version last seen, which the caller's look at the Wishes has just renewed.
func (t *Table) beginChore(ctx context.Context, chore lake.Chore) (*choreTxn, error) {
	base, err := t.lastSeen(ctx)
	if err != nil {
		return nil, err
	} else if left := base.lease.left(); !base.lease.isOf(chore.Worker) && 0 < left && left < 2*maxLease {
		return nil, lake.ErrGaveWay
	}
	return &choreTxn{&txn{table: t, base: base, chore: &chore}, base.lease}, nil
}

// claim makes sure of the lease before so many bytes are rewritten. Its last holder does a small job without.
func (x *choreTxn) claim(ctx context.Context, bytes int64) error {
	needed := min(time.Duration(bytes/slowestRewrite)*time.Second, maxLease)
	if x.lease.isOf(x.chore.Worker) && (bytes < cheapMergeBytes || x.lease.left() > needed) {
		return nil
	}
	return x.commitLeased(ctx, &txn{table: x.table, base: x.base, chore: x.chore}, needed+leaseTime)
}

func (x *choreTxn) commitLeased(ctx context.Context, changes *txn, lasting time.Duration) error {
	next := newLease(x.chore.Worker, lasting)
	err := changes.Commit(ctx, lake.CommitOptions{Counters: map[string]lake.Step{leaseCounter: {From: int64(x.lease), To: int64(next)}}})
	if isOvertaken(err) || pgerr.Code(err) == pgerrcode.SerializationFailure {
		return lake.ErrGaveWay
	}
	x.lease = next
	return err
}

// finish commits the chore, once no client's transaction could fail for it.
func (x *choreTxn) finish(ctx context.Context) (lake.ChoreResult, error) {
	if _, err := x.Savepoint(ctx); err != nil || len(x.dropped) == 0 {
		return lake.ChoreResult{}, err
	}
	result := lake.ChoreResult{FilesRemoved: len(x.dropped), FilesAdded: len(x.added), BytesWritten: totalSize(x.added)}
	if x.chore.Prepare != nil && len(x.added) > 0 {
		x.chore.Prepare(ctx, x.base.snapshot.WithFiles(filesOf(x.added)))
	}
	gate := x.table.upkeep.gate
	// To queue for the gate would hold up the clients that come later.
	for deadline := time.Now().Add(leaseTime); !gate.TryAcquire(wholeGate); time.Sleep(gatePollInterval) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return lake.ChoreResult{}, lake.ErrGaveWay
		}
	}
	defer gate.Release(wholeGate)
	if err := x.commitLeased(ctx, x.txn, leaseTime); err != nil {
		return lake.ChoreResult{}, err
	}
	return result, nil
}

// rest lets a chore give way to other work.
func (x *txn) rest() {
	if x.chore == nil || x.chore.Rest == nil {
		return
	}
	// Files that have come since the start wait too.
	now, backlog := cmp.Or(x.table.current.Load(), x.base), x.smallFiles
	x.chore.Rest(backlog + len(now.entries) - len(x.base.entries))
}
