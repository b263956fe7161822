package ingest

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/logline"
	"github.com/pgsearch/pgsearch/internal/data/nested"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

var (
	errTooLarge = pgerr.New(pgerrcode.ProgramLimitExceeded, "the body is larger than %d MiB, after decompression", maxBodyBytes>>20).
			WithHint("Have the sender make smaller batches.")
	errTooManyRows = pgerr.New(pgerrcode.ProgramLimitExceeded, "the rows of the request take more than %d MiB", maxRowsBytes>>20).
			WithHint("Have the sender make smaller batches.")
	errBusy = pgerr.New(pgerrcode.InsufficientResources, "logs are arriving faster than they can be stored")
)

var columnTypes = []schema.Type{
	logline.TimeColumn: schema.Of(schema.Timestamp), logline.LevelColumn: schema.Of(schema.String), logline.MessageColumn: schema.Of(schema.String),
	logline.FieldsColumn: schema.Of(schema.Variant), logline.SourceColumn: schema.Of(schema.String), logline.LineColumn: schema.Of(schema.Int64),
}

// sourceNames are the fields that name a sender, the most telling first.
var sourceNames = []string{
	"service.name", "service_name", "service", "app", "application", "job", "kubernetes.container_name", "container_name", "container",
	"SYSLOG_IDENTIFIER", "_SYSTEMD_UNIT", "program", "host.name", "hostname", "host", "fromhost", "_HOSTNAME",
}

// Intake turns the entries of one Load into batches, and accounts for the memory that it takes.
type Intake struct {
	ctx      context.Context
	receiver *Receiver
	has      []bool
	add      func(*schema.Batch) error

	batch    *schema.Batch
	borrowed []*schema.Batch
	objects  nested.ObjectBuilder
	// err ends the intake: later entries are dropped.
	err                 error
	rows, flawed, bytes int64
	// held is the receiver's memory that it has, and used how much it has needed.
	held, used int64
}

// Options returns those for its parser.
func (in *Intake) Options() logline.Options {
	return logline.Options{Zone: time.Local, NoFields: !in.has[logline.FieldsColumn]}
}

// reserve waits a little for so much memory in all. A request that needs more than there is takes it all, and runs alone.
func (in *Intake) reserve(bytes int64) error {
	more := min(bytes, in.receiver.size) - in.held
	if more <= 0 {
		return nil
	}
	if !in.receiver.memory.TryAcquire(more) {
		ctx, cancel := context.WithTimeout(in.ctx, patience)
		defer cancel()
		if in.receiver.memory.Acquire(ctx, more) != nil {
			return errBusy
		}
	}
	in.held += more
	return nil
}

func (in *Intake) use(bytes int) error {
	in.used += int64(bytes)
	return in.reserve(in.used)
}

// SourceOf returns the service or host that an entry's fields name, or else the fallback.
func SourceOf(e *logline.Entry, fallback string) string {
	return cmp.Or(e.Field(sourceNames...), fallback)
}

// Add copies an entry. One without a time gets the present, and one without a line its place in the Load.
func (in *Intake) Add(e *logline.Entry, source string) {
	if in.err != nil {
		return
	} else if in.batch == nil {
		in.batch = in.newBatch()
	}
	if in.rows++; e.IsFlawed {
		in.flawed++
	}
	at, columns := e.Time, in.batch.Columns
	if at.IsZero() {
		at = time.Now()
	}
	columns[logline.TimeColumn].AppendInt(at.UnixMicro())
	if e.Level == "" {
		columns[logline.LevelColumn].Append(nil)
	} else {
		columns[logline.LevelColumn].AppendString(e.Level)
	}
	columns[logline.MessageColumn].AppendString(e.Message)
	columns[logline.SourceColumn].AppendString(source)
	columns[logline.LineColumn].AppendInt(cmp.Or(e.Line, in.rows))
	in.err = in.addFields(columns[logline.FieldsColumn], e.Fields)
	in.batch.Len++
	// The exact size costs as much as a short row.
	if textBytes := len(columns[logline.MessageColumn].Data) + len(columns[logline.FieldsColumn].Children[1].Data); in.batch.Len >= batchRows ||
		textBytes >= batchBytes || in.batch.Len%16 == 0 && in.batch.Size() >= batchBytes {
		in.err = in.flush()
	}
}

// spareBatches saves growing each anew, which is a tenth of a large request's work.
var spareBatches = sync.Pool{New: func() any { return schema.NewBatch(columnTypes) }}

func (in *Intake) newBatch() *schema.Batch {
	if in.used < batchBytes/4 { // a small request would hold far more than it accounts for
		return schema.NewBatch(columnTypes)
	}
	in.borrowed = append(in.borrowed, spareBatches.Get().(*schema.Batch))
	return in.borrowed[len(in.borrowed)-1]
}

// returnBatches is for when their commit has ended.
func (in *Intake) returnBatches() {
	for _, batch := range in.borrowed {
		if batch.Size() < 2*batchBytes {
			for _, column := range batch.Columns {
				column.Reset()
			}
			batch.Len = 0
			spareBatches.Put(batch)
		}
	}
}

func (in *Intake) addFields(column *schema.Vector, fields []logline.Pair) error {
	if len(fields) == 0 || !in.has[logline.FieldsColumn] {
		column.Append(nil)
		return nil
	}
	in.objects.Begin()
	for _, f := range fields {
		if f.IsJSON {
			in.objects.JSON(f.Name, f.Value)
		} else {
			in.objects.Text(f.Name, f.Value)
		}
	}
	if in.objects.AppendTo(column) == nil {
		return nil
	}
	// Some value repeats a key, which only the slower way takes.
	value, err := nested.FromJSON(column.Type, string(logline.AppendObject(nil, fields)))
	if err == nil {
		column.Append(value)
	}
	return err
}

func (in *Intake) flush() error {
	batch := in.batch
	if in.batch = nil; in.err != nil || batch == nil {
		return in.err
	} else if in.bytes += int64(batch.Size()); in.bytes > maxRowsBytes {
		return errTooManyRows
	} else if err := cmp.Or(in.ctx.Err(), in.use(batch.Size()*5/4)); err != nil { // slices have room to spare
		return err
	}
	return in.add(batch)
}
