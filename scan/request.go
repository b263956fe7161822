// Package scan turns a snapshot and a request into column batches. It drops the files and pages
// that cannot match, matches the rest a page at a time, and reads the other columns only at the
// rows that are left. Nothing that it skips changes the answer.
package scan

// Pseudo-columns of kind Int64, for Request.Columns.
const (
	// FileColumn is the place of a row's file in Snapshot.Files.
	FileColumn = -1
	// RowColumn is a row's physical position in its file.
	RowColumn = -2
	// ShardColumn is a number below Shards that the rows of a file share, on any server and in any
	// version of the table. A Filter may test it, which skips files as a partition does.
	ShardColumn = -3
)

// CountColumn takes the place of RowColumn in a request for a Summary or a Tally. It is the number of rows that a
// returned row stands for.
const CountColumn = RowColumn

// Request says which rows and columns of a table are wanted.
type Request struct {
	// Columns holds places in Snapshot.Fields, or pseudo-columns. It may be empty.
	Columns []int
	// Filter is applied exactly. Nil passes every row.
	Filter Filter
	// Limit, if not 0, is the most rows that the caller will use.
	Limit int64
	// Order says that the caller will sort before it applies Limit. The scan then returns, in no
	// order, a superset of the first Limit rows and of all that tie with the last of them.
	Order *Order
	// Summary and Tally go with neither Limit, Order nor each other.
	Summary *Summary
	Tally   *Tally
	// Sequential has the scan take one step at a time, so that its rows come in the same order each time.
	Sequential bool
}

// Tally says that the caller will only group and count the rows, so that the scan may return one for any
// that are alike in all columns.
type Tally struct {
	// Grids has the timestamps whose values are alike if they lie in one cell. The scan may return
	// any value of the cell.
	Grids map[int]Grid
}

// Grid cuts the values from Start up to End into cells of a Width.
type Grid struct{ Start, End, Width int64 }

// Summary says that the caller will only aggregate the rows, so that the scan may return any rows that
// give the same minimums, maximums and sum of CountColumn. Without By it returns at least one.
type Summary struct {
	// Min and Max hold scalar columns, and By those to group by. Work is saved where the last are
	// partition columns. Request.Columns must have all three.
	Min, Max, By []int
}

// Order is the first sort key of a query.
type Order struct {
	Column                 int
	Descending, NullsFirst bool
}
