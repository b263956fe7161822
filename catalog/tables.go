package catalog

// Schema is a schema made by CREATE SCHEMA, identified by Name. A folder of tables is a schema
// without one.
type Schema struct {
	Name string `json:"name"`
}

func (s Schema) key() string { return s.Name }

// Table is a table made or registered by CREATE TABLE, identified by Schema and Name. A table
// that is only discovered in the lake has no record.
type Table struct {
	Schema   string `json:"schema"`
	Name     string `json:"name"`
	Format   string `json:"format"`
	Location string `json:"location"`
	// Managed says that pgsearch created the data, and deletes it with the table.
	Managed bool `json:"managed,omitempty"`
	// ID is the id of a managed table's data, which tells it from a later table in its folder.
	ID string `json:"id,omitempty"`
	// Pending is set while a managed table's files are being written or deleted.
	Pending Pending `json:"pending,omitempty"`
	// Replaces is, while it is Publishing, the ID of a dropped table whose files are still in the folder.
	Replaces string `json:"replaces,omitempty"`
}

// Pending is work on a table that is finished after a crash.
type Pending string

// The kinds of pending work.
const (
	Creating Pending = "create"
	Dropping Pending = "drop"
	// Publishing is for a table that a transaction has committed, and whose log is yet to be started.
	Publishing Pending = "publish"
	// Discarding is for one that never had a log, and whose staged files are yet to be deleted.
	Discarding Pending = "discard"
)

func (t Table) key() string { return keyOf(t.Schema, t.Name) }

// ForgetTable deletes what the catalog holds on a table or a view: its record, indexes, grants and rules.
func (c *Catalog) ForgetTable(txn *Txn, schema, name string) {
	c.Tables.Delete(txn, Table{Schema: schema, Name: name})
	c.Indexes.Delete(txn, c.IndexesOn(schema, name)...)
	c.Grants.Delete(txn, c.Grants.Where(func(g Grant) bool { return g.Schema == schema && g.Table == name })...)
	c.ColumnGrants.Delete(txn, c.ColumnGrants.Where(func(g ColumnGrant) bool { return g.Schema == schema && g.Table == name })...)
	c.TagPolicies.Delete(txn, c.TagPolicies.Where(func(p TagPolicy) bool { return p.Schema == schema && p.Table == name })...)
	if view, exists := c.Views.Get(schema, name); exists {
		c.Views.Delete(txn, view)
	}
	if rules, exist := c.Rules.Get(schema, name); exist {
		c.Rules.Delete(txn, rules)
	}
}
