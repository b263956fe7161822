package pgcatalog

import (
	"slices"
	"sync"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Values of pg_class.relkind.
const (
	kindTable = "r"
	kindView  = "v"
	kindIndex = "i"
)

type qualifiedName struct{ schema, name string }

// object is a table, view or index.
type object struct {
	qualifiedName
	oid  int64
	kind string
	// fields is set if the columns are known without opening a table.
	fields []schema.Field
	// view is the query of a system view.
	view string
	// stored is set for a user's view.
	stored *catalog.View

	// For a table of the lake:
	table    *warehouse.Table
	snapshot func() (*lake.Snapshot, error) // opens it once
	// The mutex of opening guards these.
	isOpened, isAskedFor bool
	indexes              []*object

	// For an index:
	index   *catalog.Index
	indexed *object
}

// isUsers reports whether grants say who may use it.
func (o *object) isUsers() bool { return o.table != nil || o.stored != nil }

func (o *object) owner() string {
	if o.stored != nil {
		return o.stored.Owner
	}
	return auth.FirstRole
}

type inventory struct {
	objects []*object
	byOID   map[int64]*object
	byName  map[qualifiedName]*object
}

func newInventory() *inventory {
	return &inventory{byOID: make(map[int64]*object), byName: make(map[qualifiedName]*object)}
}

func (i *inventory) add(o *object) {
	if i.byName[o.qualifiedName] == nil {
		i.objects = append(i.objects, o)
		i.byOID[o.oid], i.byName[o.qualifiedName] = o, o
	}
}

// listObjects finds everything that has a row in pg_class. It opens no table.
func (c *System) listObjects() (*inventory, error) {
	tables, err := c.tables()
	if err != nil {
		return nil, err
	}
	all := newInventory()
	for _, o := range system().objects {
		if !c.isLeftOutOfDump(o.schema) {
			all.add(o)
		}
	}
	add := func(schemaName, name string, o *object) *object {
		o.qualifiedName, o.oid = qualifiedName{schemaName, name}, int64(TableOID(c.Catalog, schemaName, name))
		all.add(o)
		return o
	}
	for _, view := range c.Catalog.Views.All() {
		add(view.Schema, view.Name, &object{kind: kindView, fields: names.ViewFields(&view), stored: &view})
	}
	for _, table := range tables {
		open := func() (snapshot *lake.Snapshot, err error) {
			defer pgerr.Recover(&err)
			return table.Snapshot(c.ctx)
		}
		add(table.Schema, table.Table, &object{kind: kindTable, table: table, snapshot: sync.OnceValues(open)})
	}
	for _, index := range c.Catalog.Indexes.All() {
		if table := all.byName[qualifiedName{index.Schema, index.Table}]; table != nil && table.table != nil && !table.table.IsDraft() {
			table.indexes = append(table.indexes, add(index.Schema, index.Name, &object{kind: kindIndex, index: &index, indexed: table}))
		}
	}
	return all, nil
}

// objectByOID returns nil if there is none.
func (c *System) objectByOID(oid int64) (*object, error) {
	if o := system().byOID[oid]; o != nil {
		return o, nil
	}
	all, err := c.objects()
	if err != nil {
		return nil, err
	}
	return all.byOID[oid], nil
}

// TableOID returns the OID of a table or an index.
func TableOID(store *catalog.Catalog, schemaName, name string) uint32 {
	return store.OID("relation", schemaName, name)
}

// columns returns an object's columns. A broken table has none, so that the others can be browsed.
func (c *System) columns(o *object) []schema.Field {
	switch {
	case o.index != nil:
		fields := make([]schema.Field, len(o.index.Columns))
		for i, number := range c.indexKey(o) {
			fields[i] = schema.Field{Name: o.index.Columns[i].Name, Type: schema.Of(schema.String)}
			if number > 0 {
				fields[i].Type = c.columns(o.indexed)[number-1].Type
			}
		}
		return fields
	case o.table != nil:
		if snapshot, err := c.open(o); err == nil {
			return snapshot.Fields
		}
	}
	return o.fields
}

func columnNumber(fields []schema.Field, name string) int64 {
	return int64(1 + slices.IndexFunc(fields, func(f schema.Field) bool { return f.Name == name }))
}

// measure returns a lake table's size. Rows counts deleted rows too, and is -1 if unknown. A size
// tells of the contents, so it takes the privilege to read them.
func (c *System) measure(table *object) (rows, bytes int64, known bool) {
	if !c.mayRead(table) {
		return -1, 0, false
	}
	snapshot, err := c.open(table)
	if err != nil {
		return -1, 0, false
	}
	for _, file := range snapshot.Files {
		bytes += file.Size
		if rows < 0 || file.Rows < 0 {
			rows = -1
		} else {
			rows += file.Rows
		}
	}
	return rows, bytes, true
}

// ofObjects returns a generator that is given the objects that the statement may want. If a column holds
// their OID, a filter on it spares opening the other tables.
func ofObjects(column string, generate func(*reading, []*object)) func(*reading) error {
	return func(r *reading) error {
		all, err := r.objects()
		if err == nil {
			generate(r, slices.DeleteFunc(slices.Clone(all.objects), func(o *object) bool { return r.excludes(r.request.Filter, column, o.oid) }))
		}
		return err
	}
}

// onObject returns a function whose first argument names a relation. For an unknown OID it gives NULL.
func onObject(run func(c *System, o *object, args []any) (any, error)) func(*System, []any) (any, error) {
	return func(c *System, args []any) (any, error) {
		o, err := c.objectArgument(args[0])
		if o == nil {
			return nil, err
		}
		return run(c, o, args)
	}
}
