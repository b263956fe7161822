package scan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// Describe returns the lines of EXPLAIN that say what a scan of a table with these fields is asked.
func (r Request) Describe(fields []schema.Field) (lines []string) {
	switch {
	case r.Summary != nil:
		lines = append(lines, "Summary: "+r.describeSummary(fields))
	case r.Tally != nil:
		lines = append(lines, "Tally: "+r.describeTally(fields))
	case len(r.Columns) > 0:
		names := make([]string, len(r.Columns))
		for i, column := range r.Columns {
			names[i] = fieldOf(fields, column).Name
		}
		lines = append(lines, "Columns: "+strings.Join(names, ", "))
	}
	if all, ok := r.Filter.(And); r.Filter != nil && (!ok || len(all) > 0) {
		lines = append(lines, "Filter: "+describe(r.Filter, fields))
	}
	if r.Limit > 0 {
		lines = append(lines, fmt.Sprintf("Limit: %d%s", r.Limit, r.Order.describe(fields)))
	}
	return lines
}

func (r Request) describeSummary(fields []schema.Field) string {
	each := func(format string, columns []int) (texts []string) {
		for _, column := range columns {
			texts = append(texts, fmt.Sprintf(format, fieldOf(fields, column).Name))
		}
		return texts
	}
	items := slices.Concat(each("min(%s)", r.Summary.Min), each("max(%s)", r.Summary.Max))
	if slices.Contains(r.Columns, CountColumn) {
		items = append(items, "count(*)")
	}
	if by := each("%s", r.Summary.By); len(by) > 0 {
		return strings.TrimSpace(strings.Join(items, ", ") + " by " + strings.Join(by, ", "))
	}
	return strings.Join(items, ", ")
}

func (r Request) describeTally(fields []schema.Field) string {
	var items []string
	for _, column := range r.Columns {
		item := fieldOf(fields, column).Name
		if grid, has := r.Tally.Grids[column]; has {
			length, _ := pgvalue.Format(schema.Of(schema.Interval), schema.IntervalValue{Microseconds: grid.Width}, nil)
			item += " in steps of " + length
		} else if column == CountColumn {
			item = "count(*)"
		}
		items = append(items, item)
	}
	return strings.Join(items, ", ")
}

func (o *Order) describe(fields []schema.Field) string {
	switch {
	case o == nil:
		return ""
	case o.Descending:
		return " by " + fieldOf(fields, o.Column).Name + " DESC"
	}
	return " by " + fieldOf(fields, o.Column).Name
}

func describe(f Filter, fields []schema.Field) string {
	switch f := f.(type) {
	case And:
		return describeParts(f, fields, " AND ", "true")
	case Or:
		return describeParts(f, fields, " OR ", "false")
	case Not:
		return "NOT " + describe(f.Filter, fields)
	case Text:
		text := strings.Join(append([]string{fieldOf(fields, f.Column).Name}, f.Path...), ".") + " " + f.Pattern.Summary()
		if f.OrArray {
			return "(" + text + " or has an array)"
		}
		return text
	case Compare:
		field := fieldOf(fields, f.Column)
		value, err := pgvalue.Format(schema.Of(field.Type.Kind).SQL(), f.Value, nil)
		if err != nil {
			value = fmt.Sprint(f.Value)
		}
		return fmt.Sprintf("%s %s '%s'", field.Name, f.Op, strings.ReplaceAll(value, "'", "''"))
	case IsNull:
		if f.Not {
			return fieldOf(fields, f.Column).Name + " IS NOT NULL"
		}
		return fieldOf(fields, f.Column).Name + " IS NULL"
	}
	return "true"
}

func describeParts(parts []Filter, fields []schema.Field, operator, empty string) string {
	var texts []string
	for _, part := range parts[:min(len(parts), maxDescribedParts)] {
		texts = append(texts, describe(part, fields))
	}
	if len(parts) > maxDescribedParts {
		texts = append(texts, fmt.Sprint(len(parts)-maxDescribedParts, " more"))
	}
	switch len(texts) {
	case 0:
		return empty
	case 1:
		return texts[0]
	}
	return "(" + strings.Join(texts, operator) + ")"
}

// IndexLines returns the lines of EXPLAIN that say which indexes serve, and why none serves a condition.
func (s Stats) IndexLines() (lines []string) {
	if len(s.IndexesUsed) > 0 {
		lines = append(lines, "Index: "+strings.Join(s.IndexesUsed, ", "))
	}
	for _, why := range s.WhyNoIndex {
		lines = append(lines, "No index: "+why)
	}
	return lines
}

// Lines returns those, and the ones that say what was skipped. Analyzed says that the stats come
// from a scan that ran, and not from Scanner.Explain.
func (s Stats) Lines(analyzed bool) (lines []string) {
	lines = s.IndexLines()
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	skipped := fmt.Sprintf("skipped %d by partition, %d by statistics, %d by index",
		s.FilesSkippedByPartition, s.FilesSkippedByStatistics, s.FilesSkippedByIndex)
	if s.FilesSkippedByLimit > 0 {
		skipped += fmt.Sprintf(", %d by limit", s.FilesSkippedByLimit)
	}
	if s.FilesCounted > 0 {
		skipped += fmt.Sprintf("; %d answered from the table's metadata", s.FilesCounted)
	}
	if analyzed {
		add("Files: %d of %d read; %s", s.FilesRead, s.FilesTotal, skipped)
		add("Pages: %d read; skipped %d by statistics, %d by index", s.PagesRead, s.PagesSkippedByStatistics, s.PagesSkippedByIndex)
		add("Bytes: %s of %s read", size(s.BytesRead), size(s.BytesTotal))
		add("Requests: %d for the index (%s), %d for the data (%s)",
			s.IndexTraffic.Requests, size(s.IndexTraffic.Bytes), s.DataTraffic.Requests, size(s.DataTraffic.Bytes))
		add("Rows: %d matched", s.RowsMatched)
	} else {
		add("Files: %d of %d to read; %s", s.FilesRead, s.FilesTotal, skipped)
		if s.PagesProbed > 0 {
			add("Pages: %d of %d skipped by index", s.PagesSkippedByIndex, s.PagesProbed)
		}
	}
	if s.Behind.Files > 0 {
		add("Not indexed yet: %s", s.Behind.describe())
	}
	if s.Damaged.Files > 0 {
		add("Index unreadable: %s", s.Damaged.describe())
	}
	return lines
}

// Notice returns a message for the client if an index's state made the scan read much, or else "".
func (s Stats) Notice() string {
	switch {
	case s.Damaged.Files > 0:
		return fmt.Sprintf("index %q is damaged or unreadable for %s, which had to be scanned", s.Damaged.Index, s.Damaged.describe())
	case s.Behind.Bytes >= noticeBytes || s.Behind.Files >= noticeFiles:
		return fmt.Sprintf("index %q is behind the table: %s had to be scanned", s.Behind.Index, s.Behind.describe())
	}
	return ""
}

func (f Fallback) describe() string {
	if f.Files == 1 {
		return fmt.Sprintf("1 file (%s)", size(f.Bytes))
	}
	return fmt.Sprintf("%d files (%s)", f.Files, size(f.Bytes))
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
