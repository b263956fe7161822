package delta

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// partitionWriter sends new rows to the files of their partitions. Only a few partitions have an
// open file. The rows of the others wait in memory, and when too many do, the partition with the
// most takes the place of the one that was written longest ago.
type partitionWriter struct {
	txn        *txn
	partitions map[string]*partitionRows
	// open has the partitions with an open file, the one last written at the end.
	open []*partitionRows
	// waitingBytes is the sum over all partitions.
	waitingBytes int
}

type partitionRows struct {
	files        *fileWriter
	waiting      *schema.Batch
	waitingBytes int
}

func (w *partitionWriter) write(ctx context.Context, batch *schema.Batch) error {
	l := w.txn.base.layout
	stored := &schema.Batch{Len: batch.Len, Columns: pick(batch.Columns, l.storedColumns)}
	if len(l.partitionColumns) == 0 {
		return w.partition(nil).files.write(ctx, stored)
	}
	touched, err := w.distribute(batch, stored)
	if err != nil {
		return err
	}
	for p := range touched {
		size := p.waiting.Size()
		w.waitingBytes += size - p.waitingBytes
		p.waitingBytes = size
		if len(w.open) < maxOpenFiles || slices.Contains(w.open, p) {
			if err := w.drain(ctx, p); err != nil {
				return err
			}
		}
	}
	for w.waitingBytes > maxWaitingBytes {
		fullest := slices.MaxFunc(slices.Collect(maps.Values(w.partitions)),
			func(a, b *partitionRows) int { return a.waitingBytes - b.waitingBytes })
		if err := w.drain(ctx, fullest); err != nil {
			return err
		}
	}
	return nil
}

// distribute copies each row's stored columns to the waiting rows of its partition.
func (w *partitionWriter) distribute(batch, stored *schema.Batch) (map[*partitionRows]bool, error) {
	l := w.txn.base.layout
	touched := map[*partitionRows]bool{}
	values := make([]any, len(l.partitionColumns))
	var p *partitionRows
	for row := range batch.Len {
		if l.readPartition(batch, row, values) || p == nil {
			texts, err := l.formatPartition(values)
			if err != nil {
				return nil, err
			}
			p = w.partition(texts)
			if len(w.partitions) > maxPartitions {
				return nil, pgerr.New(pgerrcode.ProgramLimitExceeded, "a transaction may write to %d partitions", maxPartitions).
					WithHint("Partition by a column with few values, such as a date.")
			} else if p.waiting == nil {
				p.waiting = stored.Copy(0, 0)
			}
			touched[p] = true
		}
		appendRow(p.waiting, stored, row)
	}
	return touched, nil
}

func (w *partitionWriter) partition(texts map[string]*string) *partitionRows {
	l := w.txn.base.layout
	key := l.partitionKey(texts)
	if w.partitions[key] == nil {
		w.partitions[key] = &partitionRows{files: &fileWriter{txn: w.txn, partition: texts, fields: pick(l.physical, l.storedColumns)}}
	}
	return w.partitions[key]
}

// drain writes a partition's waiting rows, if need be after ending another's file.
func (w *partitionWriter) drain(ctx context.Context, p *partitionRows) error {
	w.open = slices.DeleteFunc(w.open, func(other *partitionRows) bool { return other == p })
	if len(w.open) == maxOpenFiles {
		if err := w.open[0].files.finish(ctx); err != nil {
			return err
		}
		w.open = w.open[1:]
	}
	w.open = append(w.open, p)
	rows := p.waiting
	w.waitingBytes -= p.waitingBytes
	p.waiting, p.waitingBytes = nil, 0
	return p.files.write(ctx, rows)
}

func (w *partitionWriter) finish(ctx context.Context) error {
	for _, key := range slices.Sorted(maps.Keys(w.partitions)) {
		p := w.partitions[key]
		if p.waiting != nil {
			if err := p.files.write(ctx, p.waiting); err != nil {
				return err
			}
			p.waiting = nil
		}
		if err := p.files.finish(ctx); err != nil {
			return err
		}
	}
	return nil
}
