// Package pgcatalog is pg_catalog and information_schema: PostgreSQL 15's system relations and
// functions, describing the lake.
package pgcatalog

import (
	"context"

	"github.com/pgsearch/pgsearch/internal/pgfunc"
	"github.com/pgsearch/pgsearch/internal/schema"
	"github.com/pgsearch/pgsearch/scan"
)

// The system schemas.
const (
	SystemSchema      = "pg_catalog"
	InformationSchema = "information_schema"
)

// Catalog is what one statement sees. It loads each thing when first needed, and is safe for
// concurrent use.
type Catalog struct {
	source Source
}

// New returns the catalog for one statement.
func New(source Source) *Catalog { return &Catalog{source: source} }

// Relation is a system relation. Either View or Open is set.
type Relation struct {
	OID    uint32
	Fields []schema.Field
	// View is a SELECT in PostgreSQL's dialect, with a column for each field.
	View string
	// Open returns the request's columns. Its filter only saves work, and need not be applied.
	Open func(ctx context.Context, request scan.Request) (schema.Rows, error)
}

// Relation finds a relation of SystemSchema or InformationSchema.
func (c *Catalog) Relation(schemaName, name string) (*Relation, bool) { return nil, false }

// Functions returns the overloads of a function. An empty schemaName means SystemSchema.
func (c *Catalog) Functions(schemaName, name string) []*pgfunc.Function { return nil }
