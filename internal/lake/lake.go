// Package lake presents a table of any format as a snapshot: a schema and the live data files.
package lake

import (
	"context"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// Table is an open table. It is safe for concurrent use.
type Table interface {
	// Snapshot returns the newest committed state. While nothing changes, it costs one check
	// for new commits and returns the same pointer.
	Snapshot(ctx context.Context) (*Snapshot, error)
}

// Snapshot is one immutable state of a table. Successive snapshots share the *File of an
// unchanged file, unless the schema changed.
type Snapshot struct {
	// TableID differs between tables, also between two written to one folder in turn.
	TableID  string
	Location string
	Version  int64
	// Revision is the version as History and Pin name it, or -1 before the first.
	Revision int64
	Fields   []schema.Field
	Files    []*File
	// PartitionBy has places in Fields, if the table is Writable.
	PartitionBy []int
	// Properties are those of a Delta table.
	Properties map[string]string
	// Store reads the files.
	Store store.FS

	size atomic.Int64
}

// WithFiles returns a snapshot of the same table that has other files.
func (s *Snapshot) WithFiles(files []*File) *Snapshot {
	return &Snapshot{
		TableID: s.TableID, Location: s.Location, Version: s.Version, Revision: s.Revision,
		Fields: s.Fields, Files: files, PartitionBy: s.PartitionBy, Properties: s.Properties, Store: s.Store,
	}
}

// Size returns the bytes of all the files.
func (s *Snapshot) Size() int64 {
	total := s.size.Load()
	if total == 0 {
		for _, f := range s.Files {
			total += f.Size
		}
		s.size.Store(total)
	}
	return total
}

// File is a live Parquet file of a table.
type File struct {
	// Location is an absolute path or a URL.
	Location string
	Size     int64
	// Identity tells this content from any other that the table ever had. It does not depend on
	// where the table is mounted, nor on which rows are deleted. It starts with the file's path in
	// the table, and a "|" parts that from the rest.
	Identity string
	// Rows counts physical rows, deleted ones too; -1 if unknown.
	Rows int64
	// Partition has the values of the columns that are constant in the file and are not read
	// from it, by their place in Snapshot.Fields.
	Partition map[int]any
	// Statistics is nil if there are none.
	Statistics Statistics
	// Deletes is nil if no row is deleted.
	Deletes Deletes
	// AlwaysGregorian says to ignore a footer's claim that old dates are in Spark's legacy calendar.
	AlwaysGregorian bool
}

// Statistics tells what a file's metadata says of its columns.
type Statistics interface {
	// Bounds describes a column, given by its place in Snapshot.Fields.
	Bounds(column int) Bounds
}

// Bounds holds what is certain about a column's values in some rows. The zero value says nothing.
type Bounds struct {
	// Min and Max enclose every non-NULL value in the order of schema.Compare, and need not
	// occur. Nil means unknown. Whoever fills them in has allowed for truncation and NaN.
	Min, Max          any
	NoNulls, AllNulls bool
	// Exact says that Min and Max do occur, though perhaps in deleted rows.
	Exact bool
}

// Deletes tells which rows of a file are deleted.
type Deletes interface {
	// Positions returns their physical positions, counted from 0 across the file. The caller
	// must not change the bitmap.
	Positions(ctx context.Context) (*roaring64.Bitmap, error)
}
