package pgcatalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
)

// indexMethod is the access method of search indexes.
const indexMethod = "search"

func init() {
	generators["pg_index"] = ofObjects("indexrelid", (*reading).indexRows)
	generators["pg_opclass"] = infallible(func(r *reading) {
		r.add(row{
			"oid": r.operatorClassOID(), "opcmethod": methodOID(indexMethod), "opcname": "search_ops",
			"opcnamespace": systemSchemaOID, "opcowner": ownerOID, "opcintype": int64(pgfunc.AnyElement.Alias), "opcdefault": true,
			"opcfamily": r.operatorClassOID(),
		})
	})
	generators["pg_opfamily"] = infallible(func(r *reading) {
		r.add(row{
			"oid": r.operatorClassOID(), "opfmethod": methodOID(indexMethod), "opfname": "search_ops",
			"opfnamespace": systemSchemaOID, "opfowner": ownerOID,
		})
	})
	define("pg_get_indexdef(oid) text", onObject(indexDefinition))
	define("pg_get_indexdef(oid, int4, bool) text", onObject(indexDefinition))
}

func (c *System) operatorClassOID() int64 {
	return int64(c.Catalog.OID("operator class", indexMethod))
}

func (r *reading) indexRows(objects []*object) {
	for _, o := range objects {
		if o.index == nil || r.excludes(r.request.Filter, "indrelid", o.indexed.oid) {
			continue
		}
		width := len(o.index.Columns)
		zeros := slices.Repeat([]any{int64(0)}, width)
		values := row{
			"indexrelid": o.oid, "indrelid": o.indexed.oid, "indnatts": width, "indnkeyatts": width,
			"indimmediate": true, "indisvalid": true, "indisready": true, "indislive": true,
			"indcollation": zeros, "indoption": zeros, "indclass": slices.Repeat([]any{r.operatorClassOID()}, width),
		}
		if r.wants("indkey") {
			values["indkey"] = list(r.indexKey(o))
		}
		r.add(values)
	}
}

// indexKey numbers an index's columns in its table, with 0 for one that is gone.
func (c *System) indexKey(index *object) []int64 {
	fields := c.columns(index.indexed)
	key := make([]int64, len(index.index.Columns))
	for i, column := range index.index.Columns {
		key[i] = columnNumber(fields, column.Name)
	}
	return key
}

func indexOptions(index *catalog.Index, format string) (options []string) {
	for _, name := range slices.Sorted(maps.Keys(index.Options)) {
		options = append(options, fmt.Sprintf(format, name, index.Options[name]))
	}
	return options
}

// indexDefinition uses PostgreSQL's syntax, because clients take the text apart.
func indexDefinition(c *System, o *object, args []any) (_ any, err error) {
	if o.index == nil {
		return nil, nil
	}
	var columns []string
	for _, column := range o.index.Columns {
		columns = append(columns, pgfunc.QuoteIdentifier(column.Name))
	}
	table := o.indexed.String()
	if len(args) > 1 {
		if number := args[1].(int64); number > int64(len(columns)) || number < 0 {
			return "", nil
		} else if number > 0 {
			return columns[number-1], nil
		}
		if args[2].(bool) {
			if table, err = c.shortName(o.indexed); err != nil {
				return nil, err
			}
		}
	}
	text := fmt.Sprintf("CREATE INDEX %s ON %s USING %s (%s)", pgfunc.QuoteIdentifier(o.name), table, indexMethod, strings.Join(columns, ", "))
	if options := indexOptions(o.index, "%s='%s'"); options != nil {
		text += " WITH (" + strings.Join(options, ", ") + ")"
	}
	return text, nil
}
