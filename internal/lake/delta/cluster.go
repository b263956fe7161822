package delta

import (
	"encoding/csv"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// A table with clusterByProperty keeps like rows together. OPTIMIZE cuts its rows into stretches of time,
// and writes each as a row group in the order of those columns, and then of time:
//
//	file 1   09:00-10:00  auth INFO, auth WARN, db INFO, ...
//	         10:00-11:00  auth INFO, auth WARN, db INFO, ...
//	file 2   11:00-12:00  ...
//
// A phrase that one kind of line has is then in a few pages of each stretch, which an index finds, and
// files still follow each other in time. No reader relies on this order, so other writers may ignore it.

// orderTag, on a file's add action, names the columns that it is clustered by. They go by their physical
// names, which a renaming leaves alone.
const orderTag = "pgsearch.clusteredBy"

func (f liveFile) mark() string {
	if mark := f.entry.Tags[orderTag]; mark != nil {
		return *mark
	}
	return ""
}

// joinNames spells a list of columns as a line of CSV.
func joinNames(names []string) string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{names}) // memory does not fail
	return strings.TrimSuffix(line.String(), "\n")
}

// clusterColumns returns places in l.fields, or none if the table is not clustered.
func (l *layout) clusterColumns() (columns []int, _ error) {
	reader := csv.NewReader(strings.NewReader(l.property(clusterByProperty)))
	reader.TrimLeadingSpace = true
	lines, err := reader.ReadAll()
	switch {
	case err != nil || len(lines) > 1:
		return nil, pgerr.New(pgerrcode.InvalidParameterValue, "the table property %s must be names with commas between them, not %.100q",
			clusterByProperty, l.property(clusterByProperty))
	case len(lines) == 0:
		return nil, nil
	case len(lines[0]) > maxClusterColumns:
		return nil, pgerr.New(pgerrcode.TooManyColumns, "a table can be clustered by at most %d columns", maxClusterColumns)
	case l.supports(clustering):
		return nil, unsupported("the table has Delta's own clustering, which CLUSTER BY would undo")
	}
	for _, name := range lines[0] {
		switch column := findColumn(l.fields, name); {
		case column < 0:
			return nil, pgerr.New(pgerrcode.UndefinedColumn, "clustering column %q does not exist", name)
		case slices.Contains(columns, column):
			return nil, pgerr.New(pgerrcode.DuplicateColumn, "clustering column %q is named twice", name)
		case l.fields[column].Type.Nested() || l.fields[column].Type.Kind == schema.Void:
			return nil, invalidDefinition("a table cannot be clustered by column %q of type %s", name, l.fields[column].Type)
		default:
			columns = append(columns, column)
		}
	}
	return columns, nil
}

// optimalOrder returns the order that OPTIMIZE gives rows.
func (l *layout) optimalOrder() (rowOrder, error) {
	columns, err := l.clusterColumns()
	if err != nil { // another engine has set the property, or changed the columns
		return rowOrder{}, pgerr.From(err).WithHint("Use ALTER TABLE with CLUSTER BY (columns) or CLUSTER BY NONE.")
	}
	order := rowOrder{time: slices.IndexFunc(pick(l.fields, l.storedColumns), isTimestamp)}
	var names []string
	for _, column := range columns {
		if key := slices.Index(l.storedColumns, column); key >= 0 { // a partition column has one value in a file
			order.keys, names = append(order.keys, key), append(names, l.physical[column].Name)
		}
	}
	if len(order.keys) > 0 {
		// A file ends with a stretch, so none may be larger than a file.
		order.windowBytes, order.mark = 2*int(min(maxStretchBytes, l.fileSize())), joinNames(names)
	} else if order.time != noColumn {
		order.windowBytes = maxSortBytes
	}
	return order, nil
}

// splitAround divides files, which are in order of time, wherever one that stays lies between two of
// them. A merge across it would make a file that overlaps it.
func splitAround(files, staying []liveFile, timeColumn int) (runs [][]liveFile) {
	var middles []int64 // unlike their ends, these are clear of the neighbours' rounded bounds
	for _, f := range staying {
		if first, last, known := f.span(timeColumn); known {
			middles = append(middles, first/2+last/2)
		}
	}
	slices.Sort(middles)
	start, reached := 0, int64(0)
	for i, f := range files {
		first, last, known := f.span(timeColumn)
		if !known {
			return [][]liveFile{files}
		}
		if next, _ := slices.BinarySearch(middles, reached); i > 0 && next < len(middles) && middles[next] < first {
			runs, start = append(runs, files[start:i]), i
		}
		if i == 0 || last > reached {
			reached = last
		}
	}
	return append(runs, files[start:])
}
