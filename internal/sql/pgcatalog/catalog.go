// Package pgcatalog is every system relation and its functions: PostgreSQL 15's pg_catalog and
// information_schema, describing the lake, and pgsearch's own views. It also answers SHOW and DESCRIBE
// about tables and indexes.
//
// The files in relations/ give every relation's columns. Its rows come from a Go function in
// generators, or from the SELECT of its name in views/. A relation with neither is empty, because
// pgsearch has no such objects.
package pgcatalog

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/db/settings"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/upkeep/indexer"
	"github.com/pgsearch/pgsearch/internal/upkeep/keeper"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// Source is what a statement's System describes.
type Source struct {
	Catalog   *catalog.Catalog
	Warehouse *warehouse.Warehouse
	Indexer   *indexer.Indexer
	Keeper    *keeper.Keeper
	Scanner   *scan.Scanner
	// Product is pgsearch's name and version, for version().
	Product       string
	ServerStarted time.Time
	// Connections lists them all, and Own is that of the statement.
	Connections func() []Activity
	Own         Activity

	Settings *settings.Holder
	// Scope is asked at each use, since the role can change while a cursor is open.
	Scope func() names.Scope
	Zone  *time.Location
	// LastScans describes the connection's last statement that read a table.
	LastScans []ScanSummary
}

// System is what one statement sees. It is safe for concurrent use.
type System struct {
	Source
	ctx context.Context

	// Each of these is loaded when first needed.
	schemas, path func() ([]string, error)
	tables        func() ([]*warehouse.Table, error)
	objects       func() (*inventory, error)
	routines      func() *routines

	opening opening
	// foreseen has the settings as the statement's calls of set_config will leave them. Only planning uses it.
	foreseen settings.Holder
}

// New returns the catalog for one statement, which ends with ctx.
func New(ctx context.Context, source Source) *System {
	c := &System{Source: source, ctx: ctx}
	c.schemas, c.objects, c.routines = sync.OnceValues(c.listSchemas), sync.OnceValues(c.listObjects), sync.OnceValue(c.listRoutines)
	c.tables = sync.OnceValues(func() ([]*warehouse.Table, error) {
		shared, err := c.Warehouse.List(ctx)
		return c.Scope().Private.Over(shared), err
	})
	c.path = sync.OnceValues(func() ([]string, error) { return c.Scope().ExistingSchemas(ctx) })
	return c
}

func (c *System) actor() auth.Actor { return c.Settings.Actor() }

// Relation finds a relation of a system schema, or returns nil.
func (c *System) Relation(schemaName, name string) *sqlrewrite.Relation {
	found, ok := system().byName[qualifiedName{schemaName, name}]
	if !ok {
		return nil
	}
	r := &sqlrewrite.Relation{Schema: schemaName, Name: name, OID: uint32(found.oid), Fields: found.fields, View: found.view}
	if found.kind == kindTable {
		r.Fields, r.Hidden = slices.Concat(r.Fields, systemColumns), len(systemColumns)
	}
	if r.View == "" {
		markCostly(r)
		r.Open = func(_ context.Context, request scan.Request) (schema.Rows, error) {
			return (&reading{System: c, oid: found.oid, fields: r.Fields, request: request}).open(generators[name])
		}
	}
	return r
}

// systemColumns are those of PostgreSQL's that clients read from its catalog. No transaction
// wrote a row, so xmin is 0.
var systemColumns = []schema.Field{{Name: "tableoid", Type: typeNamed("oid")}, {Name: "xmin", Type: typeNamed("xid"), NotNull: true}}

// row holds values by column name. A column that is left out is NULL or, if it cannot be, zero.
type row map[string]any

// generators make the rows of the relations that are not views. Each file adds its own from init.
var generators = map[string]func(*reading) error{}

// reading is one pass over a relation's rows.
type reading struct {
	*System
	oid     int64
	fields  []schema.Field
	request scan.Request
	batch   *schema.Batch
}

func (r *reading) open(generate func(*reading) error) (schema.Rows, error) {
	types := make([]schema.Type, len(r.request.Columns))
	for i, place := range r.request.Columns {
		types[i] = r.fields[place].Type
	}
	r.batch = schema.NewBatch(types)
	if generate != nil {
		if err := generate(r); err != nil {
			return nil, err
		}
	}
	if r.ctx.Err() != nil { // or the tables that it kept from opening would pass for broken
		return nil, context.Cause(r.ctx)
	}
	if r.batch.Len == 0 {
		return schema.RowsOf(), nil
	}
	return schema.RowsOf(r.batch), nil
}

func (r *reading) add(values row) {
	for i, place := range r.request.Columns {
		field := &r.fields[place]
		value := values[field.Name]
		if field.Name == "tableoid" {
			value = r.oid
		} else if number, ok := value.(int); ok {
			value = int64(number)
		} else if value == nil && field.NotNull {
			value = zeroValues[field.Type.Kind]
		}
		r.batch.Columns[i].Append(value)
	}
	r.batch.Len++
}

var zeroValues = map[schema.Kind]any{
	schema.Bool: false, schema.Int16: int64(0), schema.Int32: int64(0), schema.Int64: int64(0),
	schema.Float32: 0.0, schema.String: "", schema.List: []any{},
}

// wants reports whether the statement uses any of these columns, which are costly to fill.
func (r *reading) wants(names ...string) bool {
	return slices.ContainsFunc(r.request.Columns, func(place int) bool { return slices.Contains(names, r.fields[place].Name) })
}

// excludes reports whether a filter is sure to drop the rows that have this value in a column.
func (r *reading) excludes(filter scan.Filter, column string, value int64) bool {
	switch filter := filter.(type) {
	case scan.And:
		return slices.ContainsFunc(filter, func(part scan.Filter) bool { return r.excludes(part, column, value) })
	case scan.Or:
		return !slices.ContainsFunc(filter, func(part scan.Filter) bool { return !r.excludes(part, column, value) })
	case scan.Compare:
		return filter.Op == scan.Equal && r.fields[filter.Column].Name == column && filter.Value != value
	}
	return false
}

func infallible(generate func(*reading)) func(*reading) error {
	return func(r *reading) error {
		generate(r)
		return nil
	}
}

// fixed returns the generator of rows that never change.
func fixed(rows ...row) func(*reading) error {
	return infallible(func(r *reading) {
		for _, values := range rows {
			r.add(values)
		}
	})
}

// list makes an array value.
func list[T any](items []T) []any {
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = item
	}
	return values
}
