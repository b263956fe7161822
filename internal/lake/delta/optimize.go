package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Optimize implements lake.Writable. It merges the small files of each partition, in order of the
// table's first timestamp column, and rewrites those that have deletion vectors or have yet to be clustered.
func (t *Table) Optimize(ctx context.Context) (lake.OptimizeResult, error) {
	writer, err := t.Begin(ctx)
	if err != nil {
		return lake.OptimizeResult{}, err
	}
	x := writer.(*txn)
	defer x.Abort(ctx)
	x.rearranges = true
	order, err := x.base.layout.optimalOrder()
	if err != nil {
		return lake.OptimizeResult{}, err
	}
	left, err := x.mergeAll(ctx, x.planMerges(order), order)
	if err != nil {
		return lake.OptimizeResult{}, err
	}
	var skipped []error
	for _, skip := range left {
		skipped = append(skipped, skip.error)
	}
	if len(skipped) > 0 {
		slog.Warn("OPTIMIZE skipped files that it cannot rewrite exactly", "table", t.root, "files", len(skipped), "first", skipped[0])
	}
	result := lake.OptimizeResult{FilesRemoved: len(x.dropped), FilesAdded: len(x.added),
		BytesRemoved: totalSize(x.dropped), BytesAdded: totalSize(x.added), Skipped: skipped}
	if err := x.Commit(ctx, lake.CommitOptions{}); err != nil {
		return lake.OptimizeResult{}, err
	}
	return result, nil
}

func totalSize(files []liveFile) (size int64) {
	for _, f := range files {
		size += f.entry.Size
	}
	return size
}

// planMerges returns the files to merge, partition by partition, each in the order in which to copy them.
func (x *txn) planMerges(order rowOrder) (merges [][]liveFile) {
	l := x.base.layout
	chosen, staying := map[string][]liveFile{}, map[string][]liveFile{}
	for _, f := range x.liveFiles() {
		key := l.partitionKey(f.entry.PartitionValues)
		if l.isMergeable(f, order) {
			chosen[key] = append(chosen[key], f)
		} else {
			staying[key] = append(staying[key], f)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(chosen)) {
		switch files := chosen[key]; {
		case order.time == noColumn:
			merges = append(merges, files)
		case order.mark == "":
			merges = append(merges, inOrderOfTime(files, l.storedColumns[order.time]))
		default:
			column := l.storedColumns[order.time]
			merges = append(merges, splitAround(inOrderOfTime(files, column), staying[key], column)...)
		}
	}
	return slices.DeleteFunc(merges, func(files []liveFile) bool { return !isWorthMerging(files, order) })
}

func (l *layout) isSmall(f liveFile) bool { return f.entry.Size < l.fileSize()/2 }

// isMergeable leaves out a file with a ClusteringProvider, which is in an order of that engine's own.
func (l *layout) isMergeable(f liveFile, order rowOrder) bool {
	return (l.isSmall(f) || f.needsRewrite(order)) && f.entry.ClusteringProvider == ""
}

// needsRewrite reports whether a file gains by one even if it is alone.
func (f liveFile) needsRewrite(order rowOrder) bool {
	return f.file.Deletes != nil || order.mark != "" && f.mark() != order.mark
}

func isWorthMerging(files []liveFile, order rowOrder) bool {
	return len(files) > 1 || len(files) == 1 && files[0].needsRewrite(order)
}

func inOrderOfTime(files []liveFile, column int) []liveFile {
	times, places := make([]int64, len(files)), make([]int, len(files))
	for i, f := range files {
		times[i], places[i] = f.earliest(column), i
	}
	slices.SortFunc(places, func(a, b int) int { return cmp.Or(cmp.Compare(times[a], times[b]), a-b) })
	return pick(files, places)
}

// skippedFile says why a file was left out of a merge.
type skippedFile struct {
	file *lake.File
	error
}

// mergeAll fetches files ahead across partitions, since each may have only a few. It says why files were skipped.
func (x *txn) mergeAll(ctx context.Context, merges [][]liveFile, order rowOrder) (skipped []skippedFile, _ error) {
	next, stop := iter.Pull2(x.sources(ctx, slices.Concat(merges...), nil))
	defer stop()
	for _, files := range merges {
		left := len(files)
		sources := func(yield func(source, error) bool) {
			for left > 0 {
				s, err, ok := next()
				if !ok {
					err = errors.New("a file to merge was not fetched")
				}
				left--
				if !yield(s, err) {
					return
				}
			}
		}
		start := x.position()
		err := x.rewrite(ctx, files, sources, order)
		if err == nil {
			continue
		} else if !isUncopyable(err) {
			return nil, err
		}
		x.RollbackTo(ctx, start)
		for _, err := range sources { // those that the merge did not reach
			if err != nil {
				return nil, err
			}
		}
		reasons, err := x.mergeCopyable(ctx, files, order)
		if err != nil {
			return nil, err
		}
		skipped = append(skipped, reasons...)
	}
	return skipped, nil
}

// mergeCopyable merges those files of a partition whose values all survive it, and says why the
// others were skipped. Such files are rare, so they are looked for only after a merge has met one.
func (x *txn) mergeCopyable(ctx context.Context, files []liveFile, order rowOrder) (skipped []skippedFile, _ error) {
	if err := x.base.layout.checkStorable(); err != nil {
		return nil, err
	}
	var copyable []liveFile
	for s, err := range x.sources(ctx, files, nil) {
		if err != nil {
			return nil, err
		}
		switch err := x.rehearseCopy(ctx, s); {
		case err == nil:
			copyable = append(copyable, s.liveFile)
		case isUncopyable(err):
			skipped = append(skipped, skippedFile{s.file, err})
		default:
			return nil, err
		}
	}
	if !isWorthMerging(copyable, order) {
		return skipped, nil
	}
	return skipped, x.rewrite(ctx, copyable, x.sources(ctx, copyable, nil), order)
}

// isUncopyable tells a value that a new file has no place for from damage and failures of storage.
func isUncopyable(err error) bool {
	return slices.Contains([]string{pgerrcode.FeatureNotSupported, pgerrcode.NumericValueOutOfRange, pgerrcode.NotNullViolation}, pgerr.Code(err))
}

func (x *txn) rehearseCopy(ctx context.Context, f source) error {
	l := x.base.layout
	nowhere, err := parquet.NewWriter(io.Discard, l.copiedFields(l.physical))
	if err != nil {
		return err
	}
	return x.copyRows(ctx, only(f), &sorter{emit: func(batch *schema.Batch) error {
		if err := nowhere.Write(batch); err != nil {
			return fmt.Errorf("data file %s: %w", f.file.Location, err)
		}
		return nil
	}})
}

// span returns the bounds of a timestamp column.
func (f liveFile) span(column int) (first, last int64, known bool) {
	if f.file.Statistics == nil {
		return 0, 0, false
	}
	bounds := f.file.Statistics.Bounds(column)
	first, hasFirst := bounds.Min.(int64)
	last, hasLast := bounds.Max.(int64)
	return first, last, hasFirst && hasLast
}

// earliest returns the lower bound of a timestamp column, or else the time of writing.
func (f liveFile) earliest(column int) int64 {
	if first, _, known := f.span(column); known {
		return first
	}
	return f.entry.ModificationTime * 1000
}
