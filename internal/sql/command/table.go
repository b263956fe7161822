package command

import (
	"slices"
	"strconv"
	"time"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

func (r *reader) clusterColumns() []sqlrewrite.Identifier {
	if r.accept("NONE") {
		return []sqlrewrite.Identifier{}
	}
	return parenthesized(r, r.identifier)
}

func (r *reader) tableProperties() map[string]string {
	return r.properties(func(key string) string { return key })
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
			c.Add = append(c.Add, parenthesized(r, func() schema.Field { return r.column(&c.TableKeys) })...)
		} else {
			c.Add = append(c.Add, r.tableElement(&c.TableKeys)...)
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
