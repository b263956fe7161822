package catalog

import "slices"

// StoredSQL is a query or an expression. What its names meant when it was stored is kept with it, so that no search
// path and no later table or function changes it.
type StoredSQL struct {
	Text     string          `json:"text"`
	Uses     []Dependency    `json:"uses,omitempty"`
	Literals LiteralSettings `json:"literals,omitzero"`
}

// LiteralSettings are the settings that say what the dates, times and intervals in a StoredSQL mean. They are its
// author's, so that a reader cannot move the bounds of a policy with a SET.
type LiteralSettings struct {
	TimeZone      string `json:"timeZone"`
	DateStyle     string `json:"dateStyle"`
	IntervalStyle string `json:"intervalStyle"`
}

// ObjectName names a table, a view or a function.
type ObjectName struct {
	Schema     string `json:"schema"`
	Name       string `json:"name"`
	IsFunction bool   `json:"isFunction,omitempty"`
}

// Dependency is an object, and how a StoredSQL spells it.
type Dependency struct {
	ObjectName
	SpelledSchema string `json:"spelledSchema,omitempty"`
	SpelledName   string `json:"spelledName"`
}

// Names reports whether the text refers to an object.
func (s StoredSQL) Names(object ObjectName) bool {
	return slices.ContainsFunc(s.Uses, func(d Dependency) bool { return d.ObjectName == object })
}

// View is a stored query, identified by Schema and Name.
type View struct {
	Schema  string       `json:"schema"`
	Name    string       `json:"name"`
	Owner   string       `json:"owner"`
	Query   StoredSQL    `json:"query"`
	Columns []ViewColumn `json:"columns"`
	// AsInvoker has it read with the rights of whoever reads it, and not with its owner's.
	AsInvoker bool `json:"asInvoker,omitempty"`
}

func (v View) key() string { return keyOf(v.Schema, v.Name) }

// ViewColumn shows the column that the view's query calls Source, so a * in that takes in no later column.
type ViewColumn struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	// Type is PostgreSQL's OID.
	Type      uint32 `json:"type"`
	Precision int    `json:"precision,omitempty"`
	Scale     int    `json:"scale,omitempty"`
}

// SQLFunction is a function of one expression, identified by Schema and Name.
type SQLFunction struct {
	Schema     string         `json:"schema"`
	Name       string         `json:"name"`
	Owner      string         `json:"owner"`
	Parameters []SQLParameter `json:"parameters,omitempty"`
	// Returns is the OID of the type that was declared, or 0.
	Returns uint32    `json:"returns,omitempty"`
	Body    StoredSQL `json:"body"`
	// Strict gives NULL if an argument is. AsDefiner has it read tables with its owner's rights.
	Strict    bool `json:"strict,omitempty"`
	AsDefiner bool `json:"asDefiner,omitempty"`
}

func (f SQLFunction) key() string { return keyOf(f.Schema, f.Name) }

// SQLParameter has a name unless it goes by its number. Type is PostgreSQL's OID, or 0 for any.
type SQLParameter struct {
	Name string `json:"name,omitempty"`
	Type uint32 `json:"type,omitempty"`
}
