package scan

import (
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// plan is a request compiled for one snapshot. It does not change once it is made.
type plan struct {
	snap               *lake.Snapshot
	indexes            []Index
	remote, sequential bool

	columns []int
	types   []schema.Type
	// needed adds the sort key to columns, and has no column twice.
	needed []int

	// standsForMany says that a row may stand for many, and tallies that this is for a Tally.
	standsForMany, tallies bool
	grids                  map[int]Grid

	root  *condition
	nodes int
	// packed lists the probes for packed indexes.
	packed []indexProbe
	// testsShard says that askPartition can decide on a file that has no partition.
	testsShard bool

	// limit is 0 if the scan must find every row. order is nil unless it goes with a limit.
	limit int64
	order *Order

	indexesUsed, whyNoIndex []string
}

func newPlan(snap *lake.Snapshot, indexes []Index, r Request) *plan {
	p := &plan{snap: snap, indexes: indexes, remote: store.IsRemote(snap.Location), columns: r.Columns, sequential: r.Sequential}
	p.root = p.compile(r.Filter)
	p.testsShard = p.root.tests(ShardColumn)
	for _, column := range r.Columns {
		p.types = append(p.types, p.field(column).Type)
		p.needed = appendNew(p.needed, column)
	}
	p.standsForMany = r.Summary != nil || r.Tally != nil
	if r.Tally != nil {
		p.tallies, p.grids = true, r.Tally.Grids
	}
	if r.Order == nil {
		p.limit = r.Limit
	} else if r.Limit > 0 && r.Limit <= maxRankedRows && !p.field(r.Order.Column).Type.Nested() {
		order := *r.Order
		// Files that hold NULLs need not be read first if the filter drops those rows.
		order.NullsFirst = order.NullsFirst && !p.root.rejectsNull(order.Column)
		p.limit, p.order, p.needed = r.Limit, &order, appendNew(p.needed, order.Column)
	}
	return p
}

var pseudoFields = map[int]schema.Field{
	FileColumn:  {Name: "pgsearch_file", Type: schema.Of(schema.Int64)},
	RowColumn:   {Name: "pgsearch_row", Type: schema.Of(schema.Int64)},
	ShardColumn: {Name: "_shard", Type: schema.Of(schema.Int64)},
}

func fieldOf(fields []schema.Field, column int) schema.Field {
	if column < 0 {
		return pseudoFields[column]
	}
	return fields[column]
}

func (p *plan) field(column int) schema.Field { return fieldOf(p.snap.Fields, column) }

func (p *plan) fields(columns []int) []schema.Field {
	fields := make([]schema.Field, len(columns))
	for i, column := range columns {
		fields[i] = p.field(column)
	}
	return fields
}

// isStored reports whether a column's values have to be read from the file.
func isStored(f *lake.File, column int) bool {
	_, constant := f.Partition[column]
	return column >= 0 && !constant
}

// storedColumns returns those of the columns that have to be read from the file.
func storedColumns(f *lake.File, columns []int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return !isStored(f, column) })
}

// neededFrom returns those of the needed columns that have to be read from the file.
func (p *plan) neededFrom(f *lake.File) []int {
	return slices.DeleteFunc(storedColumns(f, p.needed), func(column int) bool {
		_, isAlike := p.fileStandIn(f, column)
		return isAlike
	})
}

// partitionBounds describes a column that is constant in the file.
func partitionBounds(f *lake.File, column int) (b lake.Bounds, constant bool) {
	value, constant := f.Partition[column]
	if column == ShardColumn {
		value, constant = shardOf(f), true
	}
	return lake.Bounds{Min: value, Max: value, NoNulls: value != nil, AllNulls: value == nil, Exact: true}, constant
}

// fileBounds returns what the table's metadata says of a column in the file.
func fileBounds(f *lake.File, column int) lake.Bounds {
	if b, constant := partitionBounds(f, column); constant {
		return b
	}
	if column < 0 || f.Statistics == nil {
		return lake.Bounds{}
	}
	return f.Statistics.Bounds(column)
}
