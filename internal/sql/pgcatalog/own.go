package pgcatalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/scan"
)

// ScanSummary sums up the scans of one table by one statement.
type ScanSummary struct {
	warehouse.Name
	scan.Stats
	// IsConcealed says that the counts would tell of rows or values that the role may not see.
	IsConcealed bool
}

func init() {
	generators["indexes"] = infallible((*reading).ownIndexes)
	generators["last_scan"] = infallible((*reading).lastScans)
	generators["upkeep"] = infallible((*reading).upkeep)
}

// visibleIndexes returns those of the tables that the role sees whole.
func (c *System) visibleIndexes() []catalog.Index {
	return slices.DeleteFunc(c.Catalog.Indexes.All(), func(index catalog.Index) bool { return !c.actor().May(auth.Inspect, index.Schema, index.Table) })
}

func (r *reading) ownIndexes() {
	for _, index := range r.visibleIndexes() {
		status := r.Indexer.Status(r.ctx, index)
		r.add(row{
			"schema_name": index.Schema, "name": index.Name, "table_name": index.Table, "columns": strings.Join(status.Columns, ", "),
			"tokenizer": index.Options["tokenizer"], "refresh": index.Options["refresh"],
			"files_total": status.FilesTotal, "files_indexed": status.FilesIndexed, "files_damaged": status.FilesDamaged,
			"index_bytes": status.IndexBytes, "table_bytes": status.TableBytes, "coverage": status.Coverage(), "lag_seconds": status.Lag.Seconds(),
			"table_version": versionOrNull(status.TableVersion), "indexed_version": versionOrNull(status.IndexedVersion),
			"last_refresh": instant(status.LastRefresh), "last_error": schema.OrNull(status.LastError), "unusable": schema.OrNull(status.Unusable),
		})
	}
}

func versionOrNull(version int64) any {
	if version < 0 {
		return nil
	}
	return version
}

// ScansShownTo leaves out those of tables that an actor may not read. The counts of a concealed one are not for it either.
func ScansShownTo(actor auth.Actor, scans []ScanSummary) []ScanSummary {
	return slices.DeleteFunc(slices.Clone(scans), func(s ScanSummary) bool { return !actor.May(auth.Read, s.Schema, s.Table) })
}

func (r *reading) lastScans() {
	for _, s := range ScansShownTo(r.actor(), r.LastScans) {
		values := row{
			"schema_name": s.Schema, "table_name": s.Table,
			"indexes_used": schema.OrNull(strings.Join(s.IndexesUsed, ", ")), "why_no_index": schema.OrNull(strings.Join(s.WhyNoIndex, "; ")),
		}
		if s.IsConcealed {
			r.add(values)
			continue
		}
		maps.Copy(values, row{
			"files_total": s.FilesTotal, "table_bytes": s.BytesTotal,
			"files_read": s.FilesRead, "pages_read": s.PagesRead, "bytes_read": s.BytesRead, "rows_matched": s.RowsMatched,
			"files_skipped_by_partition": s.FilesSkippedByPartition, "files_skipped_by_statistics": s.FilesSkippedByStatistics,
			"files_skipped_by_index": s.FilesSkippedByIndex, "files_skipped_by_limit": s.FilesSkippedByLimit,
			"pages_skipped_by_statistics": s.PagesSkippedByStatistics, "pages_skipped_by_index": s.PagesSkippedByIndex,
			"index_requests": s.IndexTraffic.Requests, "index_bytes_fetched": s.IndexTraffic.Bytes,
			"data_requests": s.DataTraffic.Requests, "data_bytes_fetched": s.DataTraffic.Bytes,
			"files_not_indexed": s.Behind.Files + s.Damaged.Files,
		})
		r.add(values)
	}
}

func (r *reading) upkeep() {
	for _, t := range r.Keeper.Reports() {
		if !r.actor().May(auth.Inspect, t.Schema, t.Table) {
			continue
		}
		r.add(row{
			"schema_name": t.Schema, "table_name": t.Table, "task": string(t.Task), "enabled": t.Enabled, "runs": t.Runs, "failures": t.Failures,
			"files_removed": t.FilesRemoved, "files_added": t.FilesAdded, "bytes_written": t.BytesWritten, "rows_deleted": t.RowsDeleted,
			"last_check": instant(t.LastCheck), "last_run": instant(t.LastRun), "last_failure": instant(t.LastFailure),
			"last_error": schema.OrNull(t.LastError),
		})
	}
}
