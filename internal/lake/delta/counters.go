package delta

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/semaphore"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// A counter is a "txn" action, whose appId is its name after ownPrefix. Every writer keeps those in its
// checkpoints, and they need no feature. They lack lastUpdated, so that no engine expires them.

// Counters implements lake.Writable.
func (t *Table) Counters(ctx context.Context, prefix string) (map[string]int64, error) {
	counters := map[string]int64{}
	return counters, t.follow(ctx, func(_ *view, state *deltalog.State) error {
		for id, value := range state.AppVersions {
			if name, isOurs := strings.CutPrefix(id, ownPrefix); isOurs && strings.HasPrefix(name, prefix) {
				counters[name] = value
			}
		}
		return nil
	})
}

func (p *proposal) checkCounters(state *deltalog.State) error {
	for name, step := range p.Counters {
		if now := state.AppVersion(ownPrefix + name); now != step.From {
			return pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, "%s is at %d, not at %d", name, now, step.From)
		}
	}
	return nil
}

func (p *proposal) counterActions() (actions []deltalog.Action) {
	for _, name := range slices.Sorted(maps.Keys(p.Counters)) {
		actions = append(actions, deltalog.Action{Txn: &deltalog.AppVersion{AppID: ownPrefix + name, Version: p.Counters[name].To}})
	}
	return actions
}

func isOvertaken(err error) bool { return pgerr.Code(err) == pgerrcode.ObjectNotInPrerequisiteState }

// serials has the numbers that this process has reserved. A column's counter is the last that any has.
type serials struct {
	turn   *semaphore.Weighted
	blocks map[serialKey]serialBlock
}

type serialKey struct{ tableID, counter string }

// serialBlock has the numbers after taken, up to last.
type serialBlock struct{ taken, last, size int64 }

func (l *layout) serialCounter(column int) string { return "serial." + l.physical[column].Name }

// TakeSerials implements lake.Writable. Numbers are reserved in growing blocks, by a commit of their own.
func (t *Table) TakeSerials(ctx context.Context, column string, count int) (int64, error) {
	if err := t.serials.turn.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer t.serials.turn.Release(1)
	v, err := t.lastSeen(ctx)
	if err != nil {
		return 0, err
	}
	place := findColumn(v.layout.fields, column)
	if place < 0 {
		return 0, conflict("the column %q was dropped", column)
	}
	key := serialKey{v.snapshot.TableID, v.layout.serialCounter(place)}
	block := t.serials.blocks[key]
	for block.last-block.taken < int64(count) {
		counters, err := t.Counters(ctx, key.counter)
		if err != nil {
			return 0, err
		}
		size := max(int64(count), minSerialBlock, min(2*block.size, maxSerialBlock))
		step := lake.Step{From: counters[key.counter], To: counters[key.counter] + size}
		err = (&txn{table: t, base: v}).Commit(ctx, lake.CommitOptions{Counters: map[string]lake.Step{key.counter: step}})
		if isOvertaken(err) {
			continue
		} else if err != nil {
			return 0, err
		}
		if block.last != step.From {
			block.taken = step.From
		}
		block.last, block.size = step.To, size
	}
	first := block.taken + 1
	block.taken += int64(count)
	t.serials.blocks[key] = block
	return first, nil
}
