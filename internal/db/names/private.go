package names

import (
	"slices"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// TemporarySchema holds the temporary tables. Each connection sees only its own, so one number serves all.
const TemporarySchema = temporaryAlias + "_1"

const temporaryAlias = "pg_temp"

// IsTemporary reports whether a name is that of the temporary schema.
func IsTemporary(in sqlrewrite.Identifier) bool {
	return in.Name == TemporarySchema || in.Name == temporaryAlias
}

// Private is how one connection's tables differ from everyone's. Its slices are replaced, and never changed.
type Private struct {
	Tables []*warehouse.DraftTable
	// Indexes are those that the Tables will have once they are committed.
	Indexes []catalog.Index
	// Dropped has the tables that the transaction drops. Cascades says that their dependents go too.
	Dropped  []warehouse.Doomed
	Cascades bool
}

// Hides reports whether the transaction has dropped a table of the lake.
func (p Private) Hides(table warehouse.Name) bool {
	return slices.ContainsFunc(p.Dropped, func(d warehouse.Doomed) bool { return d.Name == table })
}

// Find returns the one of the Tables that has the very name, or nil.
func (p Private) Find(name warehouse.Name) *warehouse.Table {
	if i := slices.IndexFunc(p.Tables, func(d *warehouse.DraftTable) bool { return d.Name == name }); i >= 0 {
		return p.Tables[i].Table
	}
	return nil
}

// Without leaves out some of the Tables, and their indexes.
func (p Private) Without(isDropped func(*warehouse.Table) bool) Private {
	p.Tables = slices.DeleteFunc(slices.Clone(p.Tables), func(d *warehouse.DraftTable) bool { return isDropped(d.Table) })
	p.Indexes = slices.DeleteFunc(slices.Clone(p.Indexes), func(i catalog.Index) bool { return p.Find(warehouse.Name{Schema: i.Schema, Table: i.Table}) == nil })
	return p
}

// Replacing puts a draft in the place of one of the Tables. The indexes find their columns in it by name.
func (p Private) Replacing(old *warehouse.Table, with *warehouse.DraftTable) Private {
	p.Tables = slices.Clone(p.Tables)
	p.Tables[slices.IndexFunc(p.Tables, func(d *warehouse.DraftTable) bool { return d.Table == old })] = with
	return p
}

// Over returns the tables that the connection sees, given everyone's.
func (p Private) Over(shared []*warehouse.Table) []*warehouse.Table {
	tables := slices.DeleteFunc(slices.Clone(shared), func(t *warehouse.Table) bool { return p.Hides(t.Name) || p.Find(t.Name) != nil })
	for _, d := range p.Tables {
		tables = append(tables, d.Table)
	}
	return tables
}

// HasTemporary reports whether the temporary schema has a table.
func (p Private) HasTemporary() bool {
	return slices.ContainsFunc(p.Tables, func(d *warehouse.DraftTable) bool { return d.Origin == warehouse.Temporary })
}

// spelled returns the one of the Tables that a statement names in a schema, or nil.
func (p Private) spelled(in, object sqlrewrite.Identifier) *warehouse.Table {
	candidates := slices.DeleteFunc(slices.Clone(p.Tables), func(d *warehouse.DraftTable) bool {
		return !Spells(in, d.Schema) && (d.Origin != warehouse.Temporary || !IsTemporary(in))
	})
	if i := pick(candidates, object, func(d *warehouse.DraftTable) string { return d.Name.Table }); i >= 0 {
		return candidates[i].Table
	}
	return nil
}
