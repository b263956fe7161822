package command

import (
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

func (r *reader) createTable() any {
	c := &CreateTable{IfNotExists: r.accept("IF NOT EXISTS"), Table: r.name(), Format: "delta"}
	if r.peek().Is("(") {
		c.Fields = parenthesized(r, r.column)
	}
	for r.tableClause(c) {
		continue
	}
	if r.accept("AS") {
		c.As = r.query()
	}
	if err := c.validate(); err != nil && len(r.tokens) == 0 {
		r.fail(err)
	}
	return c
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
	case r.accept("PARTITION BY"):
		r.fail(unsupported("this way to partition").WithHint("Use PARTITIONED BY (column)."))
	default:
		return false
	}
	return r.err == nil
}

func (r *reader) clusterColumns() []sqlrewrite.Identifier {
	if r.accept("NONE") {
		return []sqlrewrite.Identifier{}
	}
	return parenthesized(r, r.identifier)
}

func (r *reader) tableProperties() map[string]string {
	return r.properties(func(key string) string { return key })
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
	switch {
	case !slices.Contains([]string{"delta", "iceberg", "parquet"}, c.Format):
		return unsupported("the format %q", c.Format).WithHint("Use DELTA, ICEBERG or PARQUET.")
	case c.Location != "" && c.Fields == nil && c.As == nil:
		if c.PartitionBy != nil || c.ClusterBy != nil || c.Properties != nil {
			return unsupported("changing a table while registering it").WithHint("Give only its format and LOCATION.")
		}
	case c.Format != "delta":
		return unsupported("writing %s tables", c.Format).WithHint("Give the LOCATION of one that exists, or leave USING out.")
	case (c.Fields == nil) == (c.As == nil):
		return pgerr.New(pgerrcode.InvalidTableDefinition, "CREATE TABLE needs one of a list of columns, AS SELECT and LOCATION")
	}
	return CheckColumns(c.Fields)
}

// field reads what follows the name of a struct's field.
func (r *reader) field(name string, depth int) schema.Field {
	field := schema.Field{Name: name, Type: r.columnType(depth), NotNull: r.accept("NOT NULL")}
	if !field.NotNull {
		r.accept("NULL")
	}
	if r.accept("COMMENT") {
		r.stringConstant()
	}
	return field
}

// query hands the rest of the statement to PostgreSQL's grammar.
func (r *reader) query() *sqlrewrite.Query {
	trees, err := grammar.Parse(r.text, r.tokens)
	switch {
	case err != nil:
		r.err, r.tokens = pgerr.From(err), nil
	case len(trees) != 1 || trees[0].GetSelectStmt() == nil:
		r.failExpecting("a query")
	default:
		r.tokens = nil
		return sqlrewrite.NewQuery(trees[0], r.text)
	}
	return nil
}

func (r *reader) alterTable() any {
	c := &AlterTable{IfExists: r.accept("IF EXISTS")}
	r.accept("ONLY")
	c.Table = r.name()
	rules := &AlterRules{Table: c.Table, IfExists: c.IfExists}
	switch {
	case r.tableRule(rules):
		return rules
	case r.accept("CLUSTER BY"):
		c.ClusterBy = r.clusterColumns()
	case r.accept("SET TBLPROPERTIES"):
		c.Set = r.tableProperties()
	case r.accept("UNSET TBLPROPERTIES"):
		c.IfSet = r.accept("IF EXISTS")
		c.Unset = parenthesized(r, r.propertyKey)
	case r.accept("ADD"):
		r.addColumns(c)
	case r.accept("ALTER"):
		r.accept("COLUMN")
		if c.Column = new(r.identifier()); r.columnRule(rules, c.Column) {
			return rules
		} else if r.accept("SET DEFAULT") {
			c.Default = r.defaultExpression()
		} else if !r.accept("DROP DEFAULT") {
			r.fail(unsupported("this change of a column").WithHint("Use SET or DROP with DEFAULT or MASK, or SET or UNSET TAGS."))
		}
	case len(r.tokens) == 0:
		r.failExpecting(alterations)
	default:
		r.fail(unsupported("this form of ALTER TABLE").WithHint("Use %s.", alterations))
	}
	return c
}

const alterations = "ADD COLUMN, ALTER COLUMN, CLUSTER BY, ENABLE ROW LEVEL SECURITY, SET ROW FILTER, or SET or UNSET with TBLPROPERTIES or TAGS"

// addColumns reads PostgreSQL's "a INT, ADD b INT", and Databricks' "(a INT, b INT)".
func (r *reader) addColumns(c *AlterTable) {
	conditional := 0
	for more := true; more; more = r.accept(", ADD") || r.accept(",") {
		_ = r.accept("COLUMN") || r.accept("COLUMNS")
		before, ifAbsent := len(c.Add), r.accept("IF NOT EXISTS")
		if r.peek().Is("(") {
			c.Add = append(c.Add, parenthesized(r, r.column)...)
		} else {
			c.Add = append(c.Add, r.column())
		}
		if ifAbsent {
			conditional += len(c.Add) - before
		}
	}
	if c.IfAbsent = conditional > 0; c.IfAbsent && conditional < len(c.Add) {
		r.fail(unsupported("IF NOT EXISTS for only some of the columns"))
	}
}

func (r *reader) vacuum() any {
	if next := r.peek(); len(r.tokens) == 0 || slices.ContainsFunc([]string{"(", "FULL", "ANALYZE", "VERBOSE"}, next.Is) {
		r.fail(unsupported("PostgreSQL's form of VACUUM").WithHint("Use VACUUM table [RETAIN n HOURS] [DRY RUN]."))
	}
	c := &Vacuum{Table: r.name()}
	if r.accept("RETAIN") {
		const century = 100 * 365 * 24 // in hours, and well within a Duration
		hours, err := strconv.ParseFloat(r.peek().Text, 64)
		if err != nil || !(hours <= century) {
			r.failExpecting("a number of hours")
		}
		r.next()
		r.expect("HOURS")
		c.Retain = new(time.Duration(hours * float64(time.Hour)))
	}
	c.DryRun = r.accept("DRY RUN")
	return c
}
