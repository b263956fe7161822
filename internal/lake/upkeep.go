package lake

import (
	"context"
	"errors"
	"time"
)

// UpkeepProperty has a table compacted and vacuumed unasked, if it is "on".
const UpkeepProperty = "pgsearch.upkeep"

// ClusterByProperty has the columns of CLUSTER BY, as a line of CSV.
const ClusterByProperty = "pgsearch.clusterBy"

// Keepable is the work that a table's properties can ask a server to do by itself. Each kind does nothing
// unless they ask for it up to the moment of its commit.
type Keepable interface {
	// Wishes reads those properties. For a table that nothing else has opened, it keeps no list of files.
	Wishes(ctx context.Context) (Wishes, error)
	// Compact makes the most useful merge of files, if one is due.
	Compact(ctx context.Context, chore Chore) (ChoreResult, error)
	// Expire deletes some of the rows that are past their retention. Unless exact is set, a file is rewritten
	// only once its oldest row is well past.
	Expire(ctx context.Context, chore Chore, exact bool) (ChoreResult, error)
	// Sweep is a VACUUM that is patient with files that no commit has named yet.
	Sweep(ctx context.Context, chore Chore) (ChoreResult, error)
}

// Wishes is the upkeep that a version of a table asks for.
type Wishes struct {
	Version int64
	Upkeep  bool
	// Retention is empty if rows are kept for good, and otherwise changes when the rule does.
	Retention string
	// FileRetention is how long unused files are kept.
	FileRetention time.Duration
}

// Chore is one run of unasked work.
type Chore struct {
	// Worker tells the server from others that share the table. One at a time has the table's lease.
	Worker uint32
	// Rest, if set, is called between small steps of a rewrite, and may sleep. It is told how many files wait to be merged.
	Rest func(backlog int)
	// Prepare, if set, gets the new files before they are committed.
	Prepare func(context.Context, *Snapshot)
}

// ChoreResult counts what a chore did.
type ChoreResult struct {
	FilesRemoved, FilesAdded  int
	BytesWritten, RowsDeleted int64
}

// ErrGaveWay is the error of a chore that another server does, or that a client's write came before.
var ErrGaveWay = errors.New("other work on the table came first")
