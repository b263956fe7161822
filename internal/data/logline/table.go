package logline

import (
	"fmt"
	"strings"
)

// The columns of a table of logs, as places in ColumnNames.
const (
	TimeColumn = iota
	LevelColumn
	MessageColumn
	FieldsColumn
	SourceColumn
	LineColumn
)

// ColumnNames has those that entries fill.
var ColumnNames = [...]string{"event_time", "level", "message", "fields", "source", "line"}

// ShortHistory ends the definition of a table with a commit a second, which within Delta's own retentions would
// leave millions of dead files and log entries.
const ShortHistory = "TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 1 hour', 'delta.logRetentionDuration' = 'interval 1 hour')"

// CreateTable returns the statement that makes a table of logs, given its quoted name.
func CreateTable(table string) string {
	return fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %s (event_time TIMESTAMP, level STRING, message STRING, fields VARIANT, source STRING, line BIGINT)
CLUSTER BY (source, level) %s`, table, ShortHistory)
}

// IndexName returns that of a table's search index, within the 63 bytes that a name may have.
func IndexName(table string) string {
	const suffix = "_search"
	return strings.ToValidUTF8(table[:min(len(table), 63-len(suffix))], "") + suffix
}

// CreateIndex returns the statement that makes it, given both names quoted.
func CreateIndex(index, table string, withFields bool) string {
	columns := "message"
	if withFields {
		columns += ", fields"
	}
	return fmt.Sprintf("CREATE SEARCH INDEX IF NOT EXISTS %s ON %s (%s)", index, table, columns)
}
