package delta

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// retention says how long rows are kept, by which column.
type retention struct {
	length schema.IntervalValue
	column int
	isDate bool
}

func (l *layout) retentionRule() string {
	if length, isSet := l.metadata.Configuration[retentionProperty]; isSet {
		return length + " by " + l.property(retentionColumnProperty)
	}
	return ""
}

// retention returns nil if the table has none.
func (l *layout) retention() (*retention, error) {
	text, isSet := l.metadata.Configuration[retentionProperty]
	if !isSet {
		return nil, nil
	}
	parsed, err := pgvalue.ParseText(schema.Of(schema.Interval), text, nil)
	length, _ := parsed.(schema.IntervalValue)
	// PostgreSQL takes a bare 30 for seconds, which nobody means here.
	if err != nil || !strings.ContainsFunc(text, unicode.IsLetter) || length == (schema.IntervalValue{}) ||
		length.Months < 0 || length.Days < 0 || length.Microseconds < 0 ||
		float64(length.Months)/12+float64(length.Days)/365+float64(length.Microseconds)/(365*secondsPerDay*1e6) > maxRetentionYears {
		return nil, pgerr.New(pgerrcode.InvalidParameterValue, "the table property %s must be a length of time such as '30 days', of up to %d years, not %q",
			retentionProperty, maxRetentionYears, text).WithHint("To keep all rows, UNSET it.")
	}
	column, err := l.retentionColumn()
	if err != nil {
		return nil, err
	}
	return &retention{length, column, l.fields[column].Type.Kind == schema.Date}, nil
}

func isTimestamp(f schema.Field) bool {
	return f.Type.Kind == schema.Timestamp || f.Type.Kind == schema.TimestampNTZ
}

func (l *layout) retentionColumn() (int, error) {
	name := l.property(retentionColumnProperty)
	if name == "" {
		if column := slices.IndexFunc(l.fields, isTimestamp); column >= 0 {
			return column, nil
		}
		return 0, invalidDefinition("%s needs a timestamp column, or the name of a date column in %s", retentionProperty, retentionColumnProperty)
	}
	column := findColumn(l.fields, name)
	if column < 0 {
		return 0, pgerr.New(pgerrcode.UndefinedColumn, "retention column %q does not exist", name)
	} else if field := l.fields[column]; !isTimestamp(field) && field.Type.Kind != schema.Date {
		return 0, pgerr.New(pgerrcode.DatatypeMismatch, "retention column %q is of type %s, and no timestamp or date", name, field.Type)
	}
	return column, nil
}

// limits returns the value below which rows have expired, and that below which they are worth a rewrite.
// A date expires when its whole day has.
func (r *retention) limits(now time.Time) (expired, overdue int64) {
	now = now.UTC()
	// AddDate would take 31 March to 3 March, which is less than a month back.
	start := now.AddDate(0, -int(r.length.Months), 0)
	if start.Day() != now.Day() {
		start = start.AddDate(0, 0, -start.Day())
	}
	start = start.AddDate(0, 0, -int(r.length.Days)).Add(-time.Duration(r.length.Microseconds) * time.Microsecond)
	if r.isDate {
		day := start.Truncate(secondsPerDay*time.Second).Unix() / secondsPerDay
		return day, day
	}
	return start.UnixMicro(), start.Add(-min(now.Sub(start)/retentionSlack, maxRetentionSlack)).UnixMicro()
}

// Expire implements lake.Keepable.
func (t *Table) Expire(ctx context.Context, chore lake.Chore, exact bool) (lake.ChoreResult, error) {
	t.upkeep.mutex.Lock()
	defer t.upkeep.mutex.Unlock()
	x, err := t.beginChore(ctx, chore)
	if err != nil {
		return lake.ChoreResult{}, err
	}
	defer x.Abort(ctx)
	rule, err := x.base.layout.retention()
	if rule == nil {
		return lake.ChoreResult{}, err
	}
	e := expiry{choreTxn: x, column: rule.column}
	if e.expired, e.overdue = rule.limits(time.Now()); exact {
		e.overdue = e.expired
	}
	return e.run(ctx)
}

// expiry is one commit's worth of deleting old rows.
type expiry struct {
	*choreTxn
	column           int
	expired, overdue int64
	rows             int64
	// failure is that of the first file that could not be done. It holds up no other.
	failure error
}

func (e *expiry) run(ctx context.Context) (lake.ChoreResult, error) {
	whole, partial := e.choose()
	if len(whole)+len(partial) == 0 {
		return lake.ChoreResult{}, nil
	} else if err := e.base.layout.checkDeletable(); err != nil {
		return lake.ChoreResult{}, err
	}
	for _, f := range whole {
		e.dropped, e.rows = append(e.dropped, f), e.rows+max(f.file.Rows, 0)
		if vector := f.entry.DeletionVector; vector != nil && f.file.Rows > 0 {
			e.rows -= vector.Cardinality
		}
	}
	for _, f := range partial {
		if totalSize(e.added) >= choreFiles*e.base.layout.fileSize() || len(e.added) >= maxChoreSources {
			break
		}
		start := e.position()
		if err := e.trim(ctx, f); ctx.Err() != nil || errors.Is(err, lake.ErrGaveWay) {
			return lake.ChoreResult{}, lake.ErrGaveWay
		} else if err != nil {
			e.RollbackTo(ctx, start)
			e.failure = cmp.Or(e.failure, err)
		}
	}
	result, err := e.finish(ctx)
	if err == nil {
		result.RowsDeleted = e.rows
	}
	return result, cmp.Or(err, e.failure)
}

// choose returns the files whose rows have all expired, and those that may have an overdue one.
func (e *expiry) choose() (whole, partial []liveFile) {
	u := &e.table.upkeep
	known := u.oldest
	if u.oldestColumn != e.column {
		known = nil
	}
	u.oldest, u.oldestColumn = map[*lake.File]int64{}, e.column
	for _, f := range e.liveFiles() {
		var bounds lake.Bounds
		if value, isConstant := f.file.Partition[e.column]; isConstant {
			bounds = lake.Bounds{Min: value, Max: value, NoNulls: value != nil, AllNulls: value == nil}
		} else if f.file.Statistics != nil {
			bounds = f.file.Statistics.Bounds(e.column)
		}
		if oldest, wasRead := known[f.file]; wasRead {
			u.oldest[f.file], bounds.Min = oldest, oldest
		}
		if last, isKnown := bounds.Max.(int64); isKnown && last < e.expired && bounds.NoNulls {
			whole = append(whole, f)
		} else if first, isKnown := bounds.Min.(int64); !bounds.AllNulls && (!isKnown || first < e.overdue) {
			partial = append(partial, f)
		}
	}
	return whole, partial
}

// trim rewrites a file without its expired rows, if one is overdue.
func (e *expiry) trim(ctx context.Context, f liveFile) (err error) {
	s := source{liveFile: f, deleted: roaring64.New()}
	if f.file.Deletes != nil {
		if s.deleted, err = f.file.Deletes.Positions(ctx); err != nil {
			return err
		}
	}
	doomed, oldest, total, err := e.findExpired(ctx, s)
	if err != nil {
		return err
	} else if e.table.upkeep.oldest[f.file] = oldest; oldest >= e.overdue {
		return nil
	}
	if s.deleted = roaring64.Or(s.deleted, doomed); s.deleted.GetCardinality() < uint64(total) {
		if err := e.claim(ctx, f.entry.Size); err != nil {
			return err
		} else if s.content, err = store.Fetch(ctx, e.table.store, f.file.Location, f.file.Size); err != nil {
			return err
		}
	}
	if err := e.deleteFrom(ctx, s); err != nil {
		return err
	}
	e.rows += int64(doomed.GetCardinality())
	return nil
}

func (e *expiry) findExpired(ctx context.Context, s source) (doomed *roaring64.Bitmap, oldest, total int64, _ error) {
	file, err := e.table.footers.Open(ctx, e.table.store, s.file)
	if err != nil {
		return nil, 0, 0, err
	}
	defer file.Close()
	doomed, oldest = roaring64.New(), math.MaxInt64
	err = deltalog.ReadBatches(ctx, file, e.base.layout.fields[e.column:e.column+1], func(first int64, batch *schema.Batch) error {
		e.rest()
		for row, times := 0, batch.Columns[0]; row < batch.Len; row++ {
			if position := uint64(first) + uint64(row); !times.IsNull(row) && !s.deleted.Contains(position) {
				if oldest = min(oldest, times.Ints[row]); times.Ints[row] < e.expired {
					doomed.Add(position)
				}
			}
		}
		return nil
	})
	return doomed, oldest, file.Rows(), err
}
