package scan

import (
	"context"
	"errors"

	"github.com/pgsearch/pgsearch/index"
)

// Index is a search index on one column of one snapshot. It is safe for concurrent use.
type Index interface {
	Name() string
	// Column is a place in Snapshot.Fields.
	Column() int
	Options() index.Options
	// Probe returns the rows that can match in a file, given by its place in Snapshot.Files. A
	// scan calls it for each file that partitions and statistics leave, so it must be cheap. Any
	// error means that the file is scanned, and any but ErrNotIndexed is reported as damage.
	Probe(ctx context.Context, file int, probe *index.Probe) (index.Candidates, error)
}

// ErrNotIndexed says that an index does not cover a file yet.
var ErrNotIndexed = errors.New("the file is not indexed yet")
