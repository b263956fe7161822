package db

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// sharing says whether rows join a shared commit, and what their sender knows meanwhile.
type sharing int

const (
	unshared sharing = iota
	// awaited rows have a sender that waits for the commit.
	awaited
	// unawaited rows have one that is never told.
	unawaited
	// acknowledged rows have been reported as committed, under synchronous_commit = off.
	acknowledged
)

// delivery is one transaction's rows on their way into a shared commit. One without any waits for those before it.
type delivery struct {
	how sharing
	// tableID and fields are those of the table for which the batches were checked.
	tableID string
	fields  []schema.Field
	batches []*schema.Batch
	bytes   int64

	arrived time.Time
	outcome chan error
}

func (d *delivery) room() int64 {
	if d.how == awaited {
		return 0
	}
	return min(d.bytes, maxUnawaitedBytes)
}

func (d *delivery) rows() (count int) {
	for _, batch := range d.batches {
		count += batch.Len
	}
	return count
}

// appendTo follows a change of the table's columns, by their names.
func (d *delivery) appendTo(ctx context.Context, writer lake.Writer) (err error) {
	now := writer.Base()
	if len(d.batches) > 0 && now.TableID != d.tableID {
		return pgerr.New(pgerrcode.UndefinedTable, "the table was replaced")
	}
	for _, batch := range d.batches {
		if !sameFields(d.fields, now.Fields) {
			moved := &schema.Batch{Len: batch.Len}
			for _, field := range now.Fields {
				if i := slices.IndexFunc(d.fields, func(f schema.Field) bool { return f.Name == field.Name }); i >= 0 {
					moved.Columns = append(moved.Columns, batch.Columns[i])
				} else {
					moved.Columns = append(moved.Columns, nulls(field.Type, batch.Len))
				}
			}
			if batch, err = assign(moved, now.Fields); err != nil {
				return err
			}
		}
		if err := writer.Append(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// IsLasting reports whether the same rows would meet an error again, however long their sender waited.
func IsLasting(err error) bool {
	code := pgerr.Code(err)
	return pgerrcode.IsDataException(code) || pgerrcode.IsIntegrityConstraintViolation(code) || pgerrcode.IsProgramLimitExceeded(code) ||
		code == pgerrcode.FeatureNotSupported || code == pgerrcode.UndefinedTable || errors.Is(err, errPolicyViolation)
}

// commitGroup returns each delivery's outcome. One that is refused fails no other.
func (s *sharedCommits) commitGroup(table *warehouse.Table, group []*delivery) []error {
	err := s.commit(table, group)
	for tries := 1; pgerr.Code(err) == pgerrcode.SerializationFailure && tries < maxTries; tries++ {
		err = s.commit(table, group) // the failure has shown it the table's new definition
	}
	if !IsLasting(err) {
		return slices.Repeat([]error{err}, len(group))
	} else if len(group) == 1 {
		return []error{err}
	}
	half := len(group) / 2
	outcomes := append(s.commitGroup(table, group[:half]), s.commitGroup(table, group[half:])...)
	// One that only waits must not report success while earlier rows are still to be tried again.
	if i := slices.IndexFunc(outcomes, func(err error) bool { return err != nil && !IsLasting(err) }); i >= 0 {
		for j, d := range group {
			if len(d.batches) == 0 {
				outcomes[j] = outcomes[i]
			}
		}
	}
	return outcomes
}

func (s *sharedCommits) commit(table *warehouse.Table, group []*delivery) (err error) {
	defer pgerr.Recover(&err)
	if !slices.ContainsFunc(group, func(d *delivery) bool { return len(d.batches) > 0 }) {
		return nil
	}
	if table, err = s.db.Warehouse.Find(s.ctx, table.Name, false, false); err != nil { // it may have been dropped
		return err
	}
	writable, err := table.Writable()
	if err != nil {
		return err
	}
	writer, err := writable.BeginOnLastSeen(s.ctx)
	if err == nil {
		defer writer.Abort(s.ctx)
		for i := 0; i < len(group) && err == nil; i++ {
			err = group[i].appendTo(s.ctx, writer)
		}
	}
	if err == nil {
		err = writer.Commit(s.ctx, lake.CommitOptions{})
	}
	if err == nil {
		s.db.noteCommit(table)
	} else if _, lookErr := table.Snapshot(s.ctx); pgerr.Code(lookErr) == pgerrcode.UndefinedTable {
		return lookErr
	}
	return err
}
