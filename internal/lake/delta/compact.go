package delta

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pgsearch/pgsearch/internal/lake"
)

// Compaction merges small files only when the new one has mergeGrowth times the rows of the largest of them, or
// will never be merged again. So a row is rewritten once for each such step between its first file and a full
// one, and fewer than mergeGrowth files of each step are left. Rows are the measure, since a file of a few is
// nearly all footer.

// Compact implements lake.Keepable.
func (t *Table) Compact(ctx context.Context, chore lake.Chore) (lake.ChoreResult, error) {
	t.upkeep.mutex.Lock()
	defer t.upkeep.mutex.Unlock()
	x, err := t.beginChore(ctx, chore)
	if err != nil || !x.base.layout.wantsUpkeep() {
		return lake.ChoreResult{}, err
	}
	defer x.Abort(ctx)
	x.rearranges = true
	order, err := x.base.layout.optimalOrder()
	if err != nil {
		return lake.ChoreResult{}, err
	}
	merges := x.planCompaction(order, time.Now())
	if len(merges) == 0 {
		return lake.ChoreResult{}, nil
	} else if err := x.claim(ctx, totalSize(slices.Concat(merges...))); err != nil {
		return lake.ChoreResult{}, err
	}
	skipped, err := x.mergeAll(ctx, merges, order)
	if err != nil {
		return lake.ChoreResult{}, err
	}
	for _, skip := range skipped {
		if t.upkeep.uncopyable == nil {
			t.upkeep.uncopyable = map[*lake.File]bool{}
		}
		t.upkeep.uncopyable[skip.file] = true
	}
	result, err := x.finish(ctx)
	if err == nil && len(skipped) > 0 {
		err = fmt.Errorf("left %d files that cannot be rewritten exactly; the first: %w", len(skipped), skipped[0].error)
	}
	return result, err
}

// planCompaction returns at most one merge for each partition, and no more than one commit should hold.
func (x *txn) planCompaction(order rowOrder, now time.Time) (merges [][]liveFile) {
	l := x.base.layout
	candidates := map[string][]liveFile{}
	for _, f := range x.liveFiles() {
		if l.isMergeable(f, order) && !x.table.upkeep.uncopyable[f.file] {
			key := l.partitionKey(f.entry.PartitionValues)
			candidates[key] = append(candidates[key], f)
		}
	}
	bytesLeft, filesLeft := choreFiles*l.fileSize(), maxChoreSources
	for _, key := range slices.Sorted(maps.Keys(candidates)) {
		files := l.dueMerge(candidates[key], order, now)
		x.smallFiles += len(files)
		if order.time != noColumn {
			files = inOrderOfTime(files, l.storedColumns[order.time])
		}
		// A merge is cut short only if it is the first, since a part of it may not grow enough.
		if len(merges) > 0 && (totalSize(files) > bytesLeft || len(files) > filesLeft) {
			continue
		}
		taken := 0
		for ; taken < len(files) && bytesLeft > 0 && filesLeft > 0; taken++ {
			bytesLeft, filesLeft = bytesLeft-files[taken].entry.Size, filesLeft-1
		}
		if isWorthMerging(files[:taken], order) {
			merges = append(merges, files[:taken])
		}
	}
	return merges
}

// dueMerge picks from the files of a partition that OPTIMIZE would take.
func (l *layout) dueMerge(files []liveFile, order rowOrder, now time.Time) []liveFile {
	small := slices.DeleteFunc(slices.Clone(files), func(f liveFile) bool { return !l.isSmall(f) })
	slices.SortStableFunc(small, func(a, b liveFile) int { return cmp.Compare(a.weight(), b.weight()) })
	growth := int64(mergeGrowth)
	if !slices.ContainsFunc(files, func(f liveFile) bool { return f.age(now) < settledAge }) {
		growth = settledGrowth
	}
	var weight, bytes int64
	var oldest time.Duration
	chosen := 0
	for i, f := range small {
		weight, bytes, oldest = weight+f.weight(), bytes+f.entry.Size, max(oldest, f.age(now))
		// While rows pour in, waiting a little spares them a step. Small files may shrink by half when merged.
		isTimely := bytes < cheapMergeBytes || oldest > mergeDelay || i >= maxWaitingFiles
		if weight >= growth*f.weight() && isTimely || bytes >= l.fileSize() {
			chosen = i + 1
		}
	}
	if chosen > 1 {
		return small[:chosen]
	}
	return slices.DeleteFunc(files, func(f liveFile) bool {
		return !f.needsRewrite(order) || f.entry.Size < min(cheapMergeBytes, l.fileSize()/2) || f.age(now) < mergeDelay
	})
}

func (f liveFile) weight() int64 {
	if f.file.Rows < 0 {
		return max(f.entry.Size/usualRowBytes, 1)
	}
	return max(f.file.Rows, 1)
}

func (f liveFile) age(now time.Time) time.Duration {
	return now.Sub(time.UnixMilli(f.entry.ModificationTime))
}
