package pgcatalog

import (
	"slices"

	"github.com/shopspring/decimal"
)

func init() {
	defineSize("pg_relation_size(regclass) int8", true, false)
	defineSize("pg_table_size(regclass) int8", true, false)
	defineSize("pg_indexes_size(regclass) int8", false, true)
	defineSize("pg_total_relation_size(regclass) int8", true, true)
	for _, name := range []string{"pg_database_size", "pg_tablespace_size"} {
		define(name+"(name) int8", lakeSize)
		define(name+"(oid) int8", lakeSize)
	}
	define("pg_size_pretty(int8) text", func(_ *System, args []any) (any, error) {
		return prettySize(decimal.NewFromInt(args[0].(int64))), nil
	})
	define("pg_size_pretty(numeric) text", func(_ *System, args []any) (any, error) {
		return prettySize(args[0].(decimal.Decimal)), nil
	})
}

func defineSize(signature string, itself, indexes bool) {
	define(signature, onObject(func(c *System, o *object, _ []any) (any, error) {
		var parts []*object
		if itself {
			parts = append(parts, o)
		}
		if indexes {
			parts = append(parts, o.indexes...)
		}
		if total, complete := c.size(parts); complete {
			return total, nil
		}
		return nil, nil
	}))
}

// lakeSize adds up what the role can read.
func lakeSize(c *System, _ []any) (any, error) {
	all, err := c.objects()
	if err != nil {
		return nil, err
	}
	c.openAll(slices.DeleteFunc(slices.Clone(all.objects), func(o *object) bool { return !c.mayRead(o) }))
	total, _ := c.size(all.objects)
	return total, nil
}

// size is not complete if a table is broken or the role may not read it.
func (c *System) size(objects []*object) (total int64, complete bool) {
	complete = true
	for _, o := range objects {
		switch {
		case o.table != nil:
			_, bytes, known := c.measure(o)
			total, complete = total+bytes, complete && known
		case o.index != nil && c.mayRead(o.indexed):
			total += c.Indexer.Status(c.ctx, *o.index).IndexBytes
		case o.index != nil:
			complete = false
		}
	}
	return total, complete
}

// prettySize takes the first unit in which the rounded size is under ten of the next.
func prettySize(bytes decimal.Decimal) string {
	limit := decimal.NewFromInt(10 << 10)
	size, unit := bytes, "bytes"
	for i, larger := range []string{"kB", "MB", "GB", "TB", "PB"} {
		if size.Abs().LessThan(limit) {
			break
		}
		size, unit = bytes.DivRound(decimal.NewFromInt(1<<(10*(i+1))), 0), larger
	}
	return size.StringFixed(max(-size.Exponent(), 0)) + " " + unit
}
