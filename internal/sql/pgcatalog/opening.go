package pgcatalog

import (
	"context"
	"slices"
	"sync"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// openedPerAsked is how many tables a statement opens, at most, for each that it asks about one by one.
const openedPerAsked = 4

// opening counts the tables that a statement has asked about one by one, and those opened for that.
type opening struct {
	mutex         sync.Mutex
	asked, opened int
}

// costlyColumns names, for some relations, the column that has a table's OID, and those that can be
// filled only by opening the table. None stands for the rows themselves.
var costlyColumns = map[string]struct {
	key     string
	columns []string
}{
	"pg_attrdef":         {key: "adrelid"},
	"pg_attribute":       {key: "attrelid"},
	"pg_class":           {"oid", []string{"relnatts", "reltuples", "relpages"}},
	"pg_index":           {"indrelid", []string{"indkey"}},
	"pg_stat_all_tables": {"relid", []string{"n_live_tup"}},
}

// markCostly has planning find out which tables a query wants of the relation.
func markCostly(r *sqlrewrite.Relation) {
	costly, ok := costlyColumns[r.Name]
	if !ok {
		return
	}
	r.Key = int(columnNumber(r.Fields, costly.key) - 1)
	r.IsCostly = func(places []int) bool {
		return costly.columns == nil || slices.ContainsFunc(places, func(place int) bool { return slices.Contains(costly.columns, r.Fields[place].Name) })
	}
}

// openAll opens the tables among objects at once.
func (c *System) openAll(objects []*object) {
	tables := slices.DeleteFunc(slices.Clone(objects), func(o *object) bool { return o.table == nil })
	c.opening.mutex.Lock()
	for _, o := range tables {
		o.isOpened, o.isAskedFor = true, true
	}
	c.opening.mutex.Unlock()
	c.load(tables)
}

func (c *System) load(tables []*object) {
	_ = store.Parallel(c.ctx, store.Overlap, len(tables), func(_ context.Context, i int) error {
		_, _ = tables[i].snapshot() // each table keeps its own error
		return nil
	})
}

// open returns a table's snapshot. A function such as pg_table_size is called for one table after another,
// so from the second on, those that follow are opened along with it.
func (c *System) open(o *object) (*lake.Snapshot, error) {
	if along := c.toOpenWith(o); len(along) > 0 {
		c.load(append(along, o))
	}
	return o.snapshot()
}

func (c *System) toOpenWith(o *object) (along []*object) {
	all, _ := c.objects() // o is one of them
	n := &c.opening
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if !o.isAskedFor {
		o.isAskedFor = true
		n.asked++
	}
	if o.isOpened {
		return nil
	}
	o.isOpened = true
	n.opened++
	place := slices.Index(all.objects, o)
	for _, next := range slices.Concat(all.objects[place:], all.objects[:place]) {
		if n.asked == 1 || n.opened >= openedPerAsked*n.asked {
			break
		}
		if next.table != nil && !next.isOpened && c.mayRead(next) {
			next.isOpened, along = true, append(along, next)
			n.opened++
		}
	}
	return along
}
