package lake

import (
	"context"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// Writable is a Table of a format that pgsearch can change.
type Writable interface {
	Table
	Keepable
	// Begin starts a write on the newest version. No Chore commits until it ends.
	Begin(ctx context.Context) (Writer, error)
	// BeginOnLastSeen starts one on the newest version that any caller has seen. It spares one who has
	// just taken a snapshot a second check for commits.
	BeginOnLastSeen(ctx context.Context) (Writer, error)
	// Alter changes the table's definition, and no row. It makes one commit, or none.
	Alter(ctx context.Context, change Alteration) error
	// Optimize merges small files, and clusters rows, through a Writer of its own. It makes one commit, or none.
	Optimize(ctx context.Context) (OptimizeResult, error)
	// Vacuum deletes the files that no version within the retention needs, and returns their locations.
	Vacuum(ctx context.Context, options VacuumOptions) ([]string, error)
	// ChangedSince reports whether a commit after the snapshot then changed the table's definition,
	// or rows that matter: each commit's files go to matter as a snapshot, less those that only
	// move rows. It has looked up to the snapshot that it returns.
	ChangedSince(ctx context.Context, then *Snapshot, matter func(*Snapshot) (bool, error)) (now *Snapshot, changed bool, err error)
	// Counters returns those of the table's counters whose names have a prefix. See CommitOptions.
	Counters(ctx context.Context, prefix string) (map[string]int64, error)
	// TakeSerials reserves count successive numbers for a serial column, and returns the first.
	TakeSerials(ctx context.Context, column string, count int) (int64, error)
}

// Writer gathers changes to a table, which Commit turns into one version. It is for one goroutine,
// and must end in Commit or Abort. After a method has failed, only RollbackTo lets it go on.
type Writer interface {
	// Base returns the version that the write began on.
	Base() *Snapshot
	// Append adds rows. The batch has all columns of Base, and is not kept.
	Append(ctx context.Context, batch *schema.Batch) error
	// CheckRows returns the error that Append would for the values of a batch. It has no effect.
	CheckRows(batch *schema.Batch) error
	// Delete removes rows, given by their physical positions in files of the latest Snapshot.
	Delete(ctx context.Context, rows map[*File]*roaring64.Bitmap) error
	// Snapshot returns Base with the changes so far. It ends the data files being written, as
	// Savepoint does, so needless calls make for small files.
	Snapshot(ctx context.Context) (*Snapshot, error)
	Savepoint(ctx context.Context) (Savepoint, error)
	// RollbackTo undoes the changes made since a savepoint, and invalidates the later ones.
	RollbackTo(ctx context.Context, to Savepoint)
	// Commit makes the changes durable. Rows that others added meanwhile are no conflict. A change
	// to the table's definition, or to a file that this write removes, is, and gives SQLSTATE 40001.
	// Writes that only append, and have the zero options, may share a version.
	Commit(ctx context.Context, options CommitOptions) error
	// Abort undoes all changes. After Commit it does nothing.
	Abort(ctx context.Context)
}

// Savepoint counts the files that a Writer has added and dropped. The zero value is its start.
type Savepoint struct{ Added, Dropped int }

// CommitOptions says what a write rests on. The zero value is for one that read nothing.
type CommitOptions struct {
	// WasRead says that the changes may rest on rows of this table, so that they are no blind append.
	WasRead bool
	// Check, if set, can refuse the commit. It is asked before each attempt, once the version to write is known.
	Check func(context.Context) error
	// Counters are named numbers that the table keeps, which change with the rows or not at all. If one
	// is no longer at its From, the SQLSTATE is 55000.
	Counters map[string]Step
}

// Step moves a counter. One that has never moved is at 0.
type Step struct{ From, To int64 }

// Alteration is a change to a table's definition. One kind of change is set.
type Alteration struct {
	// ClusterBy names the columns by which Optimize is to order rows. Empty, but not nil, it means none.
	ClusterBy []string
	// Set has properties to add or replace.
	Set map[string]string
	// Unset has properties to remove. The table must have them, unless IfSet is true.
	Unset []string
	IfSet bool
	// Add has new columns. With IfAbsent, those that the table has are passed over.
	Add      []schema.Field
	IfAbsent bool
	// Refill has a column's name, and the Expression that its Filler is to have.
	Refill *schema.Field
}

// OptimizeResult counts the files that Optimize replaced, and those that took their place.
type OptimizeResult struct {
	FilesRemoved, FilesAdded int
	BytesRemoved, BytesAdded int64
	// Skipped says, for each file that was left as it is, which value a rewrite could not keep.
	Skipped []error
}

// VacuumOptions says what Vacuum may delete.
type VacuumOptions struct {
	// Retain is how long unused files are kept. Nil means the table's own setting, or else 7 days.
	Retain *time.Duration
	DryRun bool
	// SkipRetentionCheck allows a Retain below the table's own.
	SkipRetentionCheck bool
}
