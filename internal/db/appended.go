package db

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/nested"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// Appended implements sqlrewrite.TailResolver.
func (r resolver) Appended(spelled string, versions []int64) (*sqlrewrite.Relation, error) {
	name, err := command.ParseReference(spelled)
	if err != nil {
		return nil, err
	}
	table, err := r.table(name, auth.Read)
	if err != nil {
		return nil, err
	}
	snapshot, err := r.conn.snapshot(r.ctx, table)
	if err != nil {
		return nil, err
	}
	var additions []lake.Addition
	title := "none yet"
	if r.parameters.bound {
		after, until := versions[0], append(versions, snapshot.Revision)[1]
		if use := r.conn.txn.useOf(table); use != nil {
			use.addScan(nil)
		}
		if snapshot, additions, err = table.Additions(r.ctx, after, until); err != nil {
			return nil, err
		}
		title = fmt.Sprintf("after %d up to %d", after, until)
	}
	if snapshot, err = r.addedTo(table, snapshot, additions); err != nil {
		return nil, err
	}
	relation, err := r.guarded(r.readSnapshot(table, &title, snapshot))
	if err == nil && relation.Guard != nil {
		delete(relation.Guard.Denied, len(snapshot.Fields)-1) // no grant can name the version
	}
	return relation, err
}

// addedTo returns a snapshot of the new rows, in which the version is like a partition column.
func (x *execution) addedTo(table *warehouse.Table, newest *lake.Snapshot, additions []lake.Addition) (*lake.Snapshot, error) {
	added := newest.WithFiles(nil)
	added.Fields = append(slices.Clip(newest.Fields), schema.Field{Name: "_commit_version", Type: bigintType})
	for _, addition := range additions {
		if len(added.Files)+len(addition.Files) > maxVersionFiles {
			return nil, pgerr.New(pgerrcode.ProgramLimitExceeded, "the commits to table %s added more than %d files", table.Name, maxVersionFiles)
		}
		rewrite := &rewriteCommit{Addition: addition, scanner: x.db.Scanner, table: newest}
		for i, f := range addition.Files {
			file := *f
			file.Partition = map[int]any{len(newest.Fields): addition.Version}
			maps.Copy(file.Partition, f.Partition)
			if len(addition.Replaced) > 0 {
				file.Deletes = oldRows{rewrite, i}
			}
			added.Files = append(added.Files, &file)
		}
	}
	return added, nil
}

// rewriteCommit is one that wrote new rows among copies of old ones, as MERGE does. Only their values tell them apart.
type rewriteCommit struct {
	lake.Addition
	scanner *scan.Scanner
	table   *lake.Snapshot
	// old has, for each of Files, the rows that are deleted or are copies.
	old lake.Lazy[[]*roaring64.Bitmap]
}

// oldRows is the lake.Deletes of one of its files.
type oldRows struct {
	commit *rewriteCommit
	file   int
}

func (o oldRows) Positions(ctx context.Context) (*roaring64.Bitmap, error) {
	old, err := o.commit.old.Get(ctx, func() ([]*roaring64.Bitmap, error) { return o.commit.findOld(ctx) })
	if err != nil {
		return nil, err
	}
	return old[o.file], nil
}

type rowHash [16]byte

func (c *rewriteCommit) findOld(ctx context.Context) (old []*roaring64.Bitmap, _ error) {
	replaced := map[rowHash]int32{}
	if err := c.hashRows(ctx, c.Replaced, func(hash rowHash, _, _ int64) error {
		if replaced[hash]++; len(replaced) > maxComparedRows {
			return pgerr.New(pgerrcode.ProgramLimitExceeded, "version %d rewrote more than %d rows, too many to tell its new ones", c.Version, maxComparedRows).
				WithHint("Start after that version.")
		}
		return nil
	}); err != nil {
		return nil, err
	}
	for _, f := range c.Files {
		if old = append(old, roaring64.New()); f.Deletes != nil {
			deleted, err := f.Deletes.Positions(ctx)
			if err != nil {
				return nil, err
			}
			old[len(old)-1].Or(deleted)
		}
	}
	return old, c.hashRows(ctx, c.Files, func(hash rowHash, file, position int64) error {
		if replaced[hash] > 0 {
			replaced[hash]--
			old[file].Add(uint64(position))
		}
		return nil
	})
}

func (c *rewriteCommit) hashRows(ctx context.Context, files []*lake.File, visit func(hash rowHash, file, position int64) error) error {
	all, _ := names.FindColumns("", c.table.Fields, nil)
	rows := c.scanner.Open(ctx, c.table.WithFiles(files), nil, scan.Request{Columns: append([]int{scan.FileColumn, scan.RowColumn}, all...)})
	var text []byte
	_, err := drain(ctx, rows, func(batch *schema.Batch) (err error) {
		for row := 0; row < batch.Len && err == nil; row++ {
			text = text[:0]
			for _, column := range batch.Columns[2:] {
				if text, err = nested.AppendJSON(append(text, ','), column, row); err != nil {
					return err
				}
			}
			sum := sha256.Sum256(text)
			err = visit(rowHash(sum[:]), batch.Columns[0].Ints[row], batch.Columns[1].Ints[row])
		}
		return err
	})
	return err
}
