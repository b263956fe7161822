package catalog

// TableRules says which rows and values of a table roles may see. It is identified by Schema and Table.
type TableRules struct {
	Schema string `json:"schema"`
	Table  string `json:"table"`
	// RowSecurity puts the Policies into force.
	RowSecurity bool              `json:"rowSecurity,omitempty"`
	Policies    []Policy          `json:"policies,omitempty"`
	Filter      *RuleCall         `json:"filter,omitempty"`
	Tags        map[string]string `json:"tags,omitempty"`
	Columns     []ColumnRules     `json:"columns,omitempty"`
}

func (r TableRules) key() string { return keyOf(r.Schema, r.Table) }

// ColumnRules is a column's mask and tags.
type ColumnRules struct {
	Name string `json:"name"`
	// Physical is how data files know the column, which shows if another has taken its name.
	Physical string            `json:"physical"`
	Mask     *RuleCall         `json:"mask,omitempty"`
	Tags     map[string]string `json:"tags,omitempty"`
}

// Policy is PostgreSQL's.
type Policy struct {
	Name        string `json:"name"`
	Restrictive bool   `json:"restrictive,omitempty"`
	// Command is ALL, SELECT, INSERT, UPDATE or DELETE.
	Command string     `json:"command"`
	Roles   []string   `json:"roles"`
	Using   *StoredSQL `json:"using,omitempty"`
	Check   *StoredSQL `json:"check,omitempty"`
}

// RuleCall is the function of a row filter or a mask. That of a mask gets the column before its Arguments.
type RuleCall struct {
	Function  ObjectName     `json:"function"`
	Arguments []RuleArgument `json:"arguments,omitempty"`
}

// RuleArgument is a column, or else a constant in SQL.
type RuleArgument struct {
	Column   string `json:"column,omitempty"`
	Constant string `json:"constant,omitempty"`
}

// TagPolicy is a row filter or a mask for each table that has certain tags, or columns with them. It is
// identified by Schema, Table and Name. Without a Table it covers the schema, and without a Schema all.
type TagPolicy struct {
	Schema string   `json:"schema,omitempty"`
	Table  string   `json:"table,omitempty"`
	Name   string   `json:"name"`
	Roles  []string `json:"roles"`
	Except []string `json:"except,omitempty"`
	// When is about the table's own tags. The table must also have a column for each of Matches.
	When    TagCondition  `json:"when,omitempty"`
	Matches []ColumnMatch `json:"matches,omitempty"`
	// Masked is the alias of the columns that Call masks. If it is empty, Call is a row filter. Its
	// arguments name columns by their aliases too.
	Masked string   `json:"masked,omitempty"`
	Call   RuleCall `json:"call"`
	// Statement is what made it, to be shown.
	Statement string `json:"statement"`
}

func (p TagPolicy) key() string { return keyOf(p.Schema, p.Table, p.Name) }

// ColumnMatch gives an alias to the columns whose tags meet a condition.
type ColumnMatch struct {
	Alias     string       `json:"alias,omitempty"`
	Condition TagCondition `json:"condition"`
}

// TagCondition holds if it is empty, or if all tests of one of its lists do.
type TagCondition [][]TagTest

// TagTest asks for a tag, with any value if Value is nil.
type TagTest struct {
	Key   string  `json:"key"`
	Value *string `json:"value,omitempty"`
}
