package pgcatalog

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/upkeep/indexer"
)

func (c *System) describeIndex(name command.Reference) ([][]any, error) {
	index, err := c.Scope().Index(name, auth.Inspect)
	if err != nil {
		return nil, err
	}
	status := c.Indexer.Status(c.ctx, index)
	rows := [][]any{
		{"name", index.Name},
		{"table", warehouse.Name{Schema: index.Schema, Table: index.Table}.String()},
		{"columns", strings.Join(status.Columns, ", ")},
		{"definition", searchIndexDefinition(index, status.Columns)},
		{"state", describeState(status)},
		{"table version", describeVersion(status.TableVersion)},
		{"table version indexed", describeVersion(status.IndexedVersion)},
		{"coverage", describeCoverage(status)},
		{"size", describeSize(status)},
		{"last refresh", describeTime(status.LastRefresh, c.Zone)},
		{"last error", schema.OrNull(status.LastError)},
		{"segments", describeSegments(status)},
	}
	if status.Unusable != "" {
		rows = append(rows, []any{"unusable", status.Unusable})
	}
	return rows, nil
}

func searchIndexDefinition(index catalog.Index, columns []string) string {
	options := indexOptions(&index, "%s = '%s'")
	quoted := names.Quote([]string{index.Name, index.Schema, index.Table})
	return fmt.Sprintf("CREATE SEARCH INDEX %s ON %s.%s (%s) OPTIONS (%s)",
		quoted[0], quoted[1], quoted[2], strings.Join(names.Quote(columns), ", "), strings.Join(options, ", "))
}

func describeState(status indexer.Status) string {
	switch missing := status.FilesTotal - status.FilesIndexed; {
	case status.Unusable != "":
		return "unusable"
	case status.FilesDamaged > 0:
		return "damaged: queries scan " + english.Plural(status.FilesDamaged, "file", "")
	case status.Building:
		return "building"
	case missing > 0:
		return "behind: queries scan " + english.Plural(missing, "file", "")
	}
	return "current"
}

func describeVersion(version int64) any {
	if version < 0 {
		return nil
	}
	return fmt.Sprint(version)
}

func describeCoverage(status indexer.Status) string {
	// Rounded down, so that 100% means all.
	return fmt.Sprintf("%d%% (%d of %d files)", int(status.Coverage()*100), status.FilesIndexed, status.FilesTotal)
}

func describeSize(status indexer.Status) string {
	size := humanize.Bytes(uint64(status.IndexBytes))
	if status.TableBytes == 0 {
		return size
	}
	return fmt.Sprintf("%s (%.0f%% of the table's %s)", size,
		100*float64(status.IndexBytes)/float64(status.TableBytes), humanize.Bytes(uint64(status.TableBytes)))
}

func describeSegments(status indexer.Status) string {
	text := english.Plural(status.Packs, "pack", "")
	if status.FormerSegments > 0 {
		text += fmt.Sprintf(" and %d of format 1, which REFRESH INDEX ... FULL replaces", status.FormerSegments)
	}
	if status.UnusedBytes > 0 {
		text += fmt.Sprintf("; %s more will be deleted", humanize.Bytes(uint64(status.UnusedBytes)))
	}
	return text
}

func describeTime(t time.Time, zone *time.Location) any {
	if t.IsZero() {
		return nil
	}
	return t.In(zone).Format("2006-01-02 15:04:05Z07:00")
}

func (c *System) showIndexes(on *command.Reference) (rows [][]any, _ error) {
	indexes := c.visibleIndexes()
	if on != nil {
		table, err := c.Scope().Table(c.ctx, *on, auth.Inspect)
		if err != nil {
			return nil, err
		}
		indexes = c.Catalog.IndexesOn(table.Schema, table.Table)
	}
	for _, index := range indexes {
		status := c.Indexer.Status(c.ctx, index)
		rows = append(rows, []any{index.Name, warehouse.Name{Schema: index.Schema, Table: index.Table}.String(), strings.Join(status.Columns, ", "),
			index.Options["tokenizer"], describeCoverage(status), describeSize(status), describeState(status)})
	}
	return rows, nil
}
