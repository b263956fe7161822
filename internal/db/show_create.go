package db

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
)

func (x *execution) planShowCreate(c *command.ShowCreateTable) action {
	return countedListing(columnsOf(textType, "createtab_stmt"), func(ctx context.Context) ([][]any, error) {
		table, view, err := x.scope().TableOrView(ctx, c.Table, auth.Inspect)
		if err != nil {
			return nil, err
		} else if view != nil {
			return [][]any{{spellView(view)}}, nil
		}
		text, err := x.spellTable(table)
		return [][]any{{text}}, err
	})
}

func spellView(view *catalog.View) string {
	options := ""
	if view.AsInvoker {
		options = " WITH (security_invoker = true)"
	}
	return fmt.Sprintf("CREATE VIEW %s %s%s AS\n%s", spellName(view.Schema, view.Name), spellNames(names.Of(names.ViewFields(view))), options, view.Query.Text)
}

// spellTable returns what makes an empty table like one of the lake's Delta tables, and what registers any other again.
func (x *execution) spellTable(table *warehouse.Table) (string, error) {
	if table.Origin == warehouse.RESTCatalog {
		return "", pgerr.New(pgerrcode.FeatureNotSupported, `table "%s" is from a catalog or a share, and no CREATE TABLE makes it`, table.Name).
			WithHint("DESCRIBE TABLE and DESCRIBE DETAIL show its definition.")
	}
	snapshot, err := table.Snapshot(x.ctx)
	if err != nil {
		return "", err
	}
	var elements []string
	for _, field := range snapshot.Fields {
		if field.Type.Kind != schema.Void {
			elements = append(elements, "  "+command.SpellColumn(field, table.Origin == warehouse.Temporary))
		}
	}
	if table.Origin == warehouse.External || table.Format != warehouse.Delta {
		return fmt.Sprintf("CREATE TABLE %s\n%s\nUSING %s\nLOCATION %s", spellName(table.Schema, table.Table),
			commented(strings.Join(elements, ",\n")), strings.ToUpper(table.Format), command.SpellString(table.Location)), nil
	}
	d, err := table.Detail(x.ctx)
	if err != nil {
		return "", err
	}
	if keys, err := lake.KeysOf(snapshot.Fields, d.Recreating); err == nil {
		delete(d.Recreating, lake.KeysProperty)
		for _, key := range keys {
			elements = append(elements, "  UNIQUE "+spellNames(names.Of(names.At(snapshot.Fields, key))))
		}
	}
	return x.spellCreation(table, elements, d), nil
}

var onCommitClauses = map[command.OnCommit]string{command.DeleteOnCommit: "ON COMMIT DELETE ROWS", command.DropOnCommit: "ON COMMIT DROP"}

func (x *execution) spellCreation(table *warehouse.Table, elements []string, d lake.Detail) string {
	start, end := "CREATE TABLE "+spellName(table.Schema, table.Table), "USING DELTA"
	if draft, _ := x.conn.draftOf(table); table.Origin == warehouse.Temporary {
		start, end = "CREATE TEMPORARY TABLE "+pgfunc.QuoteIdentifier(table.Table), onCommitClauses[draft.onCommit]
	} else if _, isSet := d.Recreating[lake.UpkeepProperty]; !isSet { // a new table would have it on
		d.Recreating[lake.UpkeepProperty] = "off"
	}
	lines := []string{start + " (", strings.Join(elements, ",\n") + ")", end}
	if len(d.Lost) > 0 {
		lines = slices.Insert(lines, 0, commented("This leaves out "+strings.Join(d.Lost, ", ")+"."))
	}
	if len(d.PartitionBy) > 0 {
		lines = append(lines, "PARTITIONED BY "+spellNames(d.PartitionBy))
	}
	if _, isOurs := d.Recreating[lake.ClusterByProperty]; isOurs && len(d.ClusterBy) > 0 {
		delete(d.Recreating, lake.ClusterByProperty)
		lines = append(lines, "CLUSTER BY "+spellNames(d.ClusterBy))
	}
	var properties []string
	for _, key := range slices.Sorted(maps.Keys(d.Recreating)) {
		properties = append(properties, "  "+command.SpellString(key)+" = "+command.SpellString(d.Recreating[key]))
	}
	if properties != nil {
		lines = append(lines, "TBLPROPERTIES (", strings.Join(properties, ",\n")+")")
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

func spellName(in, name string) string {
	return pgfunc.QuoteIdentifier(in) + "." + pgfunc.QuoteIdentifier(name)
}

func spellNames(columns []string) string {
	quoted := make([]string, len(columns))
	for i, column := range columns {
		quoted[i] = pgfunc.QuoteIdentifier(column)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

// commented keeps a name that holds the end of a line from ending the comment.
func commented(text string) string {
	return "-- " + strings.NewReplacer("\n", "\n-- ", "\r", "\r-- ").Replace(text)
}
