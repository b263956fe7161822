package command

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// OnCommit is what each commit does to a temporary table.
type OnCommit int

// The first is the default.
const (
	PreserveOnCommit OnCommit = iota + 1
	DeleteOnCommit
	DropOnCommit
)

// TableKeys has those that a statement gives a table.
type TableKeys struct {
	PrimaryKey []sqlrewrite.Identifier
	Unique     [][]sqlrewrite.Identifier
}

// AddsKey reports whether there is any.
func (k TableKeys) AddsKey() bool { return k.PrimaryKey != nil || k.Unique != nil }

// createTable reads what follows CREATE, and returns nil if that is no table.
func (r *reader) createTable() any {
	_ = r.accept("LOCAL") || r.accept("GLOBAL")
	r.inTemporary = r.accept("TEMP") || r.accept("TEMPORARY")
	if _ = r.inTemporary || r.accept("EXTERNAL") || r.accept("UNLOGGED"); !r.accept("TABLE") {
		return nil
	}
	c := &CreateTable{IfNotExists: r.accept("IF NOT EXISTS"), Table: r.name(), Format: "delta"}
	r.inTemporary = r.inTemporary || strings.HasPrefix(c.Table.Schema.Name, "pg_temp")
	c.Temporary = r.inTemporary
	switch {
	case !r.startsWithColumnNamedLike() && r.accept("( LIKE"):
		r.like(c)
	case len(r.tokens) > 2 && r.peek().Is("(") && (r.tokens[2].Is(",") || r.tokens[2].Is(")")):
		c.Renamed = parenthesized(r, func() string { return r.identifier().Name })
	case r.peek().Is("("):
		c.Fields = slices.Concat(parenthesized(r, func() []schema.Field { return r.tableElement(&c.TableKeys) })...)
	}
	for r.tableClause(c) {
		continue
	}
	if r.accept("AS") {
		c.NoData = r.acceptAtEnd("WITH NO DATA")
		r.acceptAtEnd("WITH DATA")
		c.As = r.query()
	}
	if err := c.validate(); err != nil && len(r.tokens) == 0 {
		r.fail(err)
	}
	return c
}

// startsWithColumnNamedLike tells (like text) from (LIKE logs). A table that has a type's name needs quotes or its schema.
func (r *reader) startsWithColumnNamedLike() bool {
	if len(r.tokens) < 4 || r.tokens[3].Is(".") || r.tokens[3].Is("INCLUDING") {
		return false
	}
	_, isType := typeNames[strings.ToLower(r.tokens[2].Text)]
	return isType
}

// like reads what follows "( LIKE".
func (r *reader) like(c *CreateTable) {
	c.Like = new(r.name())
	for r.err == nil && r.accept("INCLUDING") {
		switch {
		case r.accept("ALL"):
			c.WithDefaults, c.WithKeys = true, true
		case r.accept("DEFAULTS"):
			c.WithDefaults = true
		case r.accept("INDEXES"):
			c.WithKeys = true
		case !r.accept("CONSTRAINTS"): // which are CHECKs
			r.failExpecting("ALL, DEFAULTS, INDEXES or CONSTRAINTS")
		}
	}
	r.expect(")")
}

func (r *reader) acceptAtEnd(phrase string) bool {
	rest := len(r.tokens) - strings.Count(phrase, " ") - 1
	found := rest > 0 && (&reader{tokens: r.tokens[rest:]}).accept(phrase)
	if found {
		r.tokens = r.tokens[:rest]
	}
	return found
}

// tableElement reads a key, or a column that it returns.
func (r *reader) tableElement(keys *TableKeys) []schema.Field {
	r.skipConstraintName()
	switch {
	case r.accept("PRIMARY KEY"):
		r.addKey(keys, true, parenthesized(r, r.identifier))
	case r.accept("UNIQUE"):
		r.addKey(keys, false, parenthesized(r, r.identifier))
	default:
		return []schema.Field{r.column(keys)}
	}
	return nil
}

func (r *reader) skipConstraintName() {
	if r.accept("CONSTRAINT") {
		r.identifier()
	}
}

func (r *reader) addKey(c *TableKeys, isPrimary bool, columns []sqlrewrite.Identifier) {
	switch {
	case !isPrimary:
		c.Unique = append(c.Unique, columns)
	case c.PrimaryKey != nil:
		r.fail(errTwoPrimaryKeys())
	default:
		c.PrimaryKey = columns
	}
}

// tableClause reads one of the clauses that may follow the columns in any order.
func (r *reader) tableClause(c *CreateTable) bool {
	switch {
	case r.accept("USING"):
		c.Format = r.identifier().Name
	case r.accept("LOCATION"):
		c.Location = r.stringConstant()
		if c.Location == "" {
			r.fail(pgerr.New(pgerrcode.InvalidParameterValue, "LOCATION is empty"))
		}
	case r.accept("PARTITIONED BY"):
		c.PartitionBy = parenthesized(r, func() sqlrewrite.Identifier { return r.partitionColumn(c) })
	case r.accept("CLUSTER BY"):
		c.ClusterBy = r.clusterColumns()
	case r.accept("TBLPROPERTIES"):
		c.Properties = r.tableProperties()
	case r.accept("COMMENT"):
		r.stringConstant()
	case r.accept("ON COMMIT PRESERVE ROWS"):
		c.OnCommit = PreserveOnCommit
	case r.accept("ON COMMIT DELETE ROWS"):
		c.OnCommit = DeleteOnCommit
	case r.accept("ON COMMIT DROP"):
		c.OnCommit = DropOnCommit
	case r.accept("PARTITION BY"):
		r.fail(unsupported("this way to partition").WithHint("Use PARTITIONED BY (column)."))
	default:
		return false
	}
	return r.err == nil
}

// partitionColumn reads a column's name, or the definition of a further column.
func (r *reader) partitionColumn(c *CreateTable) sqlrewrite.Identifier {
	name := r.identifier()
	if next := r.peek(); !next.Is(",") && !next.Is(")") {
		c.Fields = append(c.Fields, schema.Field{Name: name.Name, Type: r.columnType(0)})
	}
	return name
}

func (c *CreateTable) validate() *pgerr.Error {
	hasColumns := c.Fields != nil || c.Like != nil
	switch {
	case !slices.Contains([]string{"delta", "iceberg", "parquet"}, c.Format):
		return unsupported("the format %q", c.Format).WithHint("Use DELTA, ICEBERG or PARQUET.")
	case c.OnCommit != 0 && !c.Temporary:
		return pgerr.New(pgerrcode.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables")
	case c.Temporary && c.Location != "":
		return pgerr.New(pgerrcode.InvalidTableDefinition, "a temporary table cannot have a LOCATION")
	case c.Renamed != nil && c.As == nil:
		return pgerr.New(pgerrcode.SyntaxError, "a column needs a type, unless AS SELECT follows")
	case c.Location != "" && !hasColumns && c.As == nil:
		if c.PartitionBy != nil || c.ClusterBy != nil || c.Properties != nil {
			return unsupported("changing a table while registering it").WithHint("Give only its format and LOCATION.")
		}
	case c.Format != "delta":
		return unsupported("writing %s tables", c.Format).WithHint("Give the LOCATION of one that exists, or leave USING out.")
	case hasColumns == (c.As != nil):
		return pgerr.New(pgerrcode.InvalidTableDefinition, "CREATE TABLE needs one of a list of columns, AS SELECT and LOCATION")
	case c.PrimaryKey != nil && slices.ContainsFunc(c.Fields, isSerialKey):
		return errTwoPrimaryKeys()
	}
	return CheckColumns(c.Fields)
}

// selectInto returns nil for a query without INTO, which in a set operation belongs to the first arm.
func (s source) selectInto(tree *pg.Node) *CreateTable {
	first := tree.GetSelectStmt()
	for first.Larg != nil {
		first = first.Larg
	}
	table := first.IntoClause.GetRel()
	if table == nil {
		return nil
	}
	first.IntoClause = nil
	isTemporary := table.Relpersistence == "t" || strings.HasPrefix(table.Schemaname, "pg_temp")
	return &CreateTable{Table: s.name(table), Format: "delta", Temporary: isTemporary, As: sqlrewrite.NewQuery(tree, s.whole)}
}
