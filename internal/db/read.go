package db

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/data/spool"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgcatalog"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// tableRead is one reference to a lake table in a statement.
type tableRead struct {
	execution *execution
	table     *warehouse.Table
	// version is nil without VERSION AS OF.
	version  *string
	snapshot *lake.Snapshot
	indexes  []scan.Index
	// unusable says why other indexes of the table cannot be used.
	unusable []string
	relation *sqlrewrite.Relation
	// isIndirect says that it is read with the rights of a view's or a function's owner, which go beyond the role's.
	isIndirect bool
	scans      []*tableScan
}

// read adds a reference to a table. All of a statement's references to one version see one snapshot.
func (x *execution) read(table *warehouse.Table, version *string) (*tableRead, error) {
	if i := x.findRead(table, version); i >= 0 {
		return x.readSnapshot(table, version, x.reads[i].snapshot), nil
	}
	snapshot, err := x.snapshotAt(table, version)
	if err != nil {
		return nil, err
	}
	return x.readSnapshot(table, version, snapshot), nil
}

func (x *execution) readSnapshot(table *warehouse.Table, version *string, snapshot *lake.Snapshot) *tableRead {
	read := &tableRead{execution: x, table: table, version: version, snapshot: snapshot}
	if x.conn.usesIndexes() && !table.IsDraft() {
		read.indexes, read.unusable = x.db.Indexer.Usable(table, snapshot)
	}
	read.relation = &sqlrewrite.Relation{
		Schema: table.Schema, Name: table.Table, OID: pgcatalog.TableOID(x.db.Catalog, table.Schema, table.Table),
		Fields: read.snapshot.Fields, Scannable: true, Open: read.open, IsPartition: read.isPartition, Rows: sync.OnceValue(read.rows),
	}
	x.reads = append(x.reads, read)
	return read
}

// snapshotAt returns a version of a table, or for nil the state that the transaction sees.
func (x *execution) snapshotAt(table *warehouse.Table, version *string) (*lake.Snapshot, error) {
	if version == nil {
		return x.snapshotToPlan(table)
	}
	held, files := make(map[*lake.Snapshot]bool), 0
	for _, read := range x.reads {
		if read.version != nil && !held[read.snapshot] {
			held[read.snapshot], files = true, files+len(read.snapshot.Files)
		}
	}
	if len(held) >= 2 && files > maxVersionFiles {
		return nil, pgerr.New(pgerrcode.ProgramLimitExceeded, "the versions that the statement reads have more than %d files together", maxVersionFiles)
	}
	return table.SnapshotAt(x.ctx, *version)
}

// findRead returns the place of the first reference to a version of a table, or -1.
func (x *execution) findRead(table *warehouse.Table, version *string) int {
	return slices.IndexFunc(x.reads, func(r *tableRead) bool {
		return r.table.Name == table.Name && sameTable(r.table, table) && (r.version == version || r.version != nil && version != nil && *r.version == *version)
	})
}

func (r *tableRead) isPartition(field int) (is bool) {
	if files := r.snapshot.Files; len(files) > 0 {
		_, is = files[len(files)-1].Partition[field]
	}
	return is
}

// rows guesses those of a file that does not say from its size.
func (r *tableRead) rows() (total int64) {
	const bytesPerRow = 32
	for _, f := range r.snapshot.Files {
		if f.Rows < 0 {
			total += 1 + f.Size/bytesPerRow
		} else {
			total += f.Rows
		}
	}
	return total
}

func (c *Conn) usesIndexes() bool { return c.Settings().Get("pgsearch.use_index") == "on" }

// readOf returns nil for a relation that is no lake table.
func (x *execution) readOf(relation *sqlrewrite.Relation) *tableRead {
	for _, read := range x.reads {
		if read.relation == relation {
			return read
		}
	}
	return nil
}

func (r *tableRead) open(ctx context.Context, request scan.Request) (schema.Rows, error) {
	request.Sequential = r.execution.env.Sequential
	opened := &tableScan{
		scan:  r.execution.db.Scanner.Open(ctx, r.snapshot, r.indexes, request),
		table: r.table.Name, version: r.version, buffer: spool.Buffer{Folder: r.execution.db.Spool},
	}
	r.execution.mutex.Lock()
	defer r.execution.mutex.Unlock()
	r.scans = append(r.scans, opened)
	return opened, nil
}

// inTable names the table in an error, if there is one.
func inTable(table warehouse.Name, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("table %s: %w", table, err)
}

// stats returns those of the reference's first scan, with the work of any repeats added.
func (r *tableRead) stats() scan.Stats {
	r.execution.mutex.Lock()
	defer r.execution.mutex.Unlock()
	if len(r.scans) == 0 {
		return scan.Stats{FilesTotal: int64(len(r.snapshot.Files))}
	}
	stats := r.scans[0].scan.Stats()
	for _, repeat := range r.scans[1:] {
		addWork(&stats, repeat.scan.Stats())
	}
	return stats
}

func addWork(total *scan.Stats, more scan.Stats) {
	total.FilesRead += more.FilesRead
	total.PagesRead += more.PagesRead
	total.BytesRead += more.BytesRead
	total.RowsMatched += more.RowsMatched
	total.IndexTraffic.Add(more.IndexTraffic)
	total.DataTraffic.Add(more.DataTraffic)
}

func (r *tableRead) explain(ctx context.Context, request scan.Request, analyzed, isConcealed bool) (lines []string, err error) {
	stats, snapshot := r.stats(), r.snapshot
	if isConcealed {
		snapshot = snapshot.WithFiles(nil)
	}
	if !analyzed {
		if stats, err = r.execution.db.Scanner.Explain(ctx, snapshot, r.indexes, request); err != nil {
			return nil, err
		}
	}
	if stats = r.withReasons(stats); isConcealed {
		return append(stats.IndexLines(), "Not shown: the filter and the counts, which would tell of rows or values that the role may not see"), nil
	}
	return append(request.Describe(r.snapshot.Fields), stats.Lines(analyzed)...), nil
}

// withReasons gives the true cause where a scan knows only that it was handed no index, or no condition.
func (r *tableRead) withReasons(stats scan.Stats) scan.Stats {
	switch {
	case len(stats.WhyNoIndex) == 0:
	case !r.execution.conn.usesIndexes():
		stats.WhyNoIndex = []string{"pgsearch.use_index is off"}
	default:
		stats.WhyNoIndex = slices.Concat(stats.WhyNoIndex, r.unusable)
	}
	stats.WhyNoIndex = slices.Concat(stats.WhyNoIndex, r.maskedIndexes())
	return stats
}

// reportScans sums up each table's scans, and tells the client of an index that failed them.
func (x *execution) reportScans() (tables []pgcatalog.ScanSummary) {
	isConcealed := x.concealsScans()
	for _, read := range x.reads {
		stats := read.withReasons(read.stats())
		if !isConcealed {
			read.notifyOfIndex(stats)
		}
		if i := slices.IndexFunc(tables, func(t pgcatalog.ScanSummary) bool { return t.Name == read.table.Name }); i >= 0 {
			addWork(&tables[i].Stats, stats)
		} else {
			tables = append(tables, pgcatalog.ScanSummary{Name: read.table.Name, Stats: stats, IsConcealed: isConcealed})
		}
	}
	return tables
}

func (r *tableRead) notifyOfIndex(stats scan.Stats) {
	if notice := stats.Notice(); notice != "" {
		r.execution.conn.notify("notice", pgerr.New(pgerrcode.SuccessfulCompletion, "%s", notice).
			WithHint("REFRESH INDEX brings it up to date now. DESCRIBE INDEX says whether it refreshes by itself, and its last error."))
	} else if len(r.unusable) > 0 && len(stats.WhyNoIndex) > 0 && stats.FilesRead > 0 {
		r.execution.conn.notify("notice", pgerr.New(pgerrcode.SuccessfulCompletion, "table %s was scanned without its index: %s",
			r.table.Name, strings.Join(r.unusable, "; ")).WithHint("DESCRIBE INDEX has the details."))
	}
}
