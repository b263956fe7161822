package delta

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// fileWriter writes rows of one partition to data files of the table's target size, and adds each
// finished file to its transaction.
type fileWriter struct {
	txn       *txn
	partition map[string]*string
	// fields has the table's stored columns, and after them any that keep row ids.
	fields []schema.Field
	// mark is the files' orderTag, if they are clustered. Only endStretch ends such a file for its size.
	mark string

	open *dataFile
}

// dataFile is a file that is being written.
type dataFile struct {
	path    string
	target  store.Writer
	size    int64
	parquet *parquet.Writer
	stats   *statsCollector
	// interrupt ends an upload. A file outlives the statement that began it, and so its context.
	interrupt context.CancelFunc
}

func (f *dataFile) Write(p []byte) (int, error) {
	n, err := f.target.Write(p)
	f.size += int64(n)
	return n, err
}

// abort discards the file, unless it is stored.
func (f *dataFile) abort() {
	f.interrupt()
	f.target.Abort()
}

func (w *fileWriter) write(ctx context.Context, batch *schema.Batch) error {
	if err := ctx.Err(); err != nil || batch.Len == 0 {
		return err
	}
	if w.open == nil {
		if err := w.start(ctx); err != nil {
			return err
		}
	}
	w.open.stats.add(batch)
	if err := w.open.parquet.Write(batch); err != nil {
		return err
	}
	if w.mark != "" {
		return nil
	}
	return w.finishIfFull(ctx)
}

// endStretch gives the rows since the last one a row group of their own.
func (w *fileWriter) endStretch(ctx context.Context) error {
	if err := w.open.parquet.EndRowGroup(); err != nil {
		return err
	}
	return w.finishIfFull(ctx)
}

func (w *fileWriter) finishIfFull(ctx context.Context) error {
	if w.open.parquet.Size() >= w.txn.base.layout.fileSize() {
		return w.finish(ctx)
	}
	return nil
}

func (w *fileWriter) start(ctx context.Context) (err error) {
	l, table := w.txn.base.layout, w.txn.table
	f := &dataFile{path: l.partitionFolder(w.partition) + "part-" + uuid.NewString() + ".zstd.parquet", stats: newStatsCollector(l)}
	lasting, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	f.interrupt = interrupt
	defer context.AfterFunc(ctx, interrupt)()
	if f.target, err = table.store.Create(lasting, store.Join(table.root, f.path), store.Replace); err != nil {
		f.interrupt()
		return err
	}
	w.open = f
	newWriter := parquet.NewWriter
	if w.mark == "" && l.wantsUpkeep() && l.property(clusterByProperty) != "" { // it is yet to be clustered
		newWriter = parquet.NewQuickWriter
	}
	f.parquet, err = newWriter(f, w.fields)
	return err
}

// finish ends the open file, if there is one, and starts its upload.
func (w *fileWriter) finish(ctx context.Context) error {
	f, x := w.open, w.txn
	if f == nil {
		return nil
	}
	defer w.abort()
	if err := f.parquet.Close(); err != nil {
		return err
	}
	stats, err := f.stats.encode()
	if err != nil {
		return err
	}
	entry := &deltalog.Entry{Location: store.Join(x.table.root, f.path), Add: &deltalog.Add{
		Path:            strings.ReplaceAll(f.path, "%", "%25"), // the only character in it that a URI cannot have
		PartitionValues: w.partition, Size: f.size, ModificationTime: time.Now().UnixMilli(),
		DataChange: !x.rearranges, Stats: stats,
	}}
	if w.mark != "" {
		entry.Tags = map[string]*string{orderTag: new(w.mark)}
	}
	file, err := x.table.fileOf(x.base.layout, entry, partitionCache{})
	if err != nil {
		return err
	}
	// It is added first, so that a rollback also deletes a file that was stored despite an error.
	x.table.uncommitted.Store(entry.Location, true)
	x.added = append(x.added, liveFile{entry, file})
	w.open, f.parquet, f.stats = nil, nil, nil // their buffers need not wait for the upload
	return x.uploads.start(ctx, f, len(x.added)-1)
}

// abort discards the open file, if there is one.
func (w *fileWriter) abort() {
	if w.open != nil {
		w.open.abort()
		w.open = nil
	}
}
