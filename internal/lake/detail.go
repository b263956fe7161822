package lake

import (
	"context"
	"maps"
	"slices"
	"time"
)

// Detailed is a Table whose format says more of it than its columns and files.
type Detailed interface {
	Table
	Detail(ctx context.Context) (Detail, error)
}

// Detail is what a table's newest metadata says. What the format lacks is left zero.
type Detail struct {
	Description       string
	Created, Modified time.Time
	// PartitionBy has the names of columns, or transforms of them such as day(event_time).
	PartitionBy, ClusterBy       []string
	Properties                   map[string]string
	ReaderVersion, WriterVersion int32
	Features                     []string

	// Recreating has the properties with which CREATE TABLE makes a Delta table the same, and Lost names what it cannot.
	Recreating map[string]string
	Lost       []string
}

// DetailOf knows only the partition columns of a table that is not Detailed.
func DetailOf(ctx context.Context, t Table) (d Detail, _ error) {
	if detailed, ok := t.(Detailed); ok {
		return detailed.Detail(ctx)
	}
	snapshot, err := t.Snapshot(ctx)
	if err != nil || len(snapshot.Files) == 0 {
		return d, err
	}
	for _, place := range slices.Sorted(maps.Keys(snapshot.Files[0].Partition)) {
		d.PartitionBy = append(d.PartitionBy, snapshot.Fields[place].Name)
	}
	return d, nil
}
