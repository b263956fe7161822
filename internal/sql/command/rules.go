package command

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// Rules on who sees what.
type (
	// Labels is a change of tags or attributes.
	Labels struct {
		Set   map[string]string
		Unset []string
	}
	// FunctionUse is a function with its arguments, which are columns or constants.
	FunctionUse struct {
		Function  Reference
		Arguments []RuleOperand
	}
	// RuleOperand is Column, unless Constant has the SQL of one.
	RuleOperand struct {
		Column   sqlrewrite.Identifier
		Constant string
	}
	// AlterRules is ALTER TABLE with one of RowSecurity, Use, Lifts and Labels, or with none if it changes nothing.
	// With a Column the rule is a mask, and otherwise a row filter.
	AlterRules struct {
		Table           Reference
		IfExists, Lifts bool
		Column          *sqlrewrite.Identifier
		RowSecurity     *bool
		Use             *FunctionUse
		Labels
	}
	// DefinePolicy is PostgreSQL's CREATE POLICY, or ALTER POLICY, in which what is empty stays as it is.
	DefinePolicy struct {
		Table        Reference
		Alters       bool
		Policy       catalog.Policy
		Using, Check string
		NewName      string
	}
	// PolicyScope is a Table, a Schema, or with neither all tables.
	PolicyScope struct {
		Table  *Reference
		Schema *sqlrewrite.Identifier
	}
	// CreateTagPolicy is Databricks' CREATE POLICY. Its Policy lacks the scope and the function.
	CreateTagPolicy struct {
		PolicyScope
		Replace  bool
		Function Reference
		Policy   catalog.TagPolicy
	}
	// DropPolicy drops either kind.
	DropPolicy struct {
		PolicyScope
		Name     string
		IfExists bool
	}
)

func (r *reader) labels(kind string, into *Labels) bool {
	switch {
	case r.accept("SET " + kind):
		into.Set = map[string]string{}
		parenthesized(r, func() string {
			key := r.propertyKey()
			if into.Set[key] = ""; r.accept("=") {
				into.Set[key] = r.propertyValue()
			}
			return key
		})
	case r.accept("UNSET " + kind):
		into.Unset = parenthesized(r, r.propertyKey)
	default:
		return false
	}
	return true
}

func (r *reader) tableRule(c *AlterRules) bool {
	switch {
	case r.accept("ENABLE ROW LEVEL SECURITY"):
		c.RowSecurity = new(true)
	case r.accept("DISABLE ROW LEVEL SECURITY"):
		c.RowSecurity = new(false)
	case r.accept("FORCE ROW LEVEL SECURITY"), r.accept("NO FORCE ROW LEVEL SECURITY"): // no table has an owner to exempt
	case r.accept("SET ROW FILTER"):
		c.Use = &FunctionUse{Function: r.name()}
		r.expect("ON")
		c.Use.Arguments = r.operands()
	case r.accept("DROP ROW FILTER"):
		c.Lifts = true
	default:
		return r.labels("TAGS", &c.Labels)
	}
	return true
}

func (r *reader) columnRule(c *AlterRules, column *sqlrewrite.Identifier) bool {
	switch c.Column = column; {
	case r.accept("SET MASK"):
		if c.Use = (&FunctionUse{Function: r.name()}); r.accept("USING COLUMNS") {
			c.Use.Arguments = r.operands()
		}
	case r.accept("DROP MASK"):
		c.Lifts = true
	default:
		return r.labels("TAGS", &c.Labels)
	}
	return true
}

func (r *reader) operands() []RuleOperand {
	if r.accept("( )") {
		return nil
	}
	return parenthesized(r, func() RuleOperand {
		if r.accept("-") {
			return RuleOperand{Constant: "-" + r.constant()}
		} else if isConstant(r.peek()) {
			return RuleOperand{Constant: r.constant()}
		}
		return RuleOperand{Column: r.identifier()}
	})
}

func (r *reader) constant() string {
	if !isConstant(r.peek()) {
		r.failExpecting("a constant")
	}
	return r.next().Text
}

func (r *reader) createPolicy(replace bool) any {
	start, name := r.peek().Start, r.identifier().Name
	r.expect("ON")
	for i := 1; i < len(r.tokens) && !r.tokens[i].Is("("); i++ {
		if first, second := r.tokens[i-1], r.tokens[i]; replace || first.Is("ROW") && second.Is("FILTER") || first.Is("COLUMN") && second.Is("MASK") {
			return r.tagPolicy(&CreateTagPolicy{Replace: replace, Policy: catalog.TagPolicy{Name: name, Statement: "CREATE POLICY " + r.text[start:r.end]}})
		}
	}
	c := &DefinePolicy{Table: r.name(), Policy: catalog.Policy{Name: name, Command: "ALL", Roles: []string{catalog.Public}}}
	c.Policy.Restrictive = !r.accept("AS PERMISSIVE") && r.accept("AS RESTRICTIVE")
	if r.accept("FOR") {
		if c.Policy.Command = strings.ToUpper(r.peek().Text); !slices.ContainsFunc([]string{"ALL", "SELECT", "INSERT", "UPDATE", "DELETE"}, r.accept) {
			r.failExpecting("ALL, SELECT, INSERT, UPDATE or DELETE")
		}
	}
	r.policyClauses(c)
	return c
}

func (r *reader) alterPolicy() any {
	c := &DefinePolicy{Alters: true, Policy: catalog.Policy{Name: r.identifier().Name}}
	r.expect("ON")
	if c.Table = r.name(); r.accept("RENAME TO") {
		c.NewName = r.identifier().Name
	} else {
		r.policyClauses(c)
	}
	return c
}

func (r *reader) policyClauses(c *DefinePolicy) {
	if r.accept("TO") {
		c.Policy.Roles = list(r, r.role)
	}
	if r.accept("USING (") {
		c.Using = r.balanced()
		r.expect(")")
	}
	if r.accept("WITH CHECK (") {
		c.Check = r.balanced()
		r.expect(")")
	}
}

func (r *reader) policyScope() (scope PolicyScope) {
	// A table may be called schema or catalog.
	isKeyword := len(r.tokens) > 1 && !r.tokens[1].Is(".")
	switch {
	case isKeyword && r.accept("CATALOG"):
		r.identifier() // there is one, under any name
	case isKeyword && r.accept("SCHEMA"):
		scope.Schema = new(r.name().Object)
	default:
		r.accept("TABLE")
		scope.Table = new(r.name())
	}
	return scope
}

func (r *reader) dropPolicy() any {
	c := &DropPolicy{IfExists: r.accept("IF EXISTS"), Name: r.identifier().Name}
	r.expect("ON")
	c.PolicyScope = r.policyScope()
	return c
}

func (r *reader) tagPolicy(c *CreateTagPolicy) any {
	p := &c.Policy
	if c.PolicyScope = r.policyScope(); r.accept("COMMENT") {
		r.stringConstant()
	}
	isMask := r.accept("COLUMN MASK")
	if !isMask {
		r.expect("ROW FILTER")
	}
	c.Function = r.name()
	r.expect("TO")
	if p.Roles = list(r, r.role); r.accept("EXCEPT") {
		p.Except = list(r, r.role)
	}
	if r.expect("FOR TABLES"); r.accept("WHEN") {
		p.When = r.tagCondition()
	}
	if r.accept("MATCH COLUMNS") {
		p.Matches = list(r, func() catalog.ColumnMatch {
			match := catalog.ColumnMatch{Condition: r.tagCondition()}
			if r.accept("AS") {
				match.Alias = r.identifier().Name
			}
			return match
		})
	}
	if isMask {
		r.expect("ON COLUMN")
		p.Masked = r.alias(p, r.identifier().Name)
	}
	if r.accept("USING COLUMNS") {
		for _, operand := range r.operands() {
			p.Call.Arguments = append(p.Call.Arguments, catalog.RuleArgument{Column: r.alias(p, operand.Column.Name), Constant: operand.Constant})
		}
	}
	return c
}

// alias checks that a name, unless it is empty, stands for one entry of MATCH COLUMNS.
func (r *reader) alias(p *catalog.TagPolicy, name string) string {
	if matches := slices.DeleteFunc(slices.Clone(p.Matches), func(m catalog.ColumnMatch) bool { return m.Alias != name }); name != "" && len(matches) != 1 {
		r.fail(pgerr.New(pgerrcode.UndefinedColumn, "%q is not the alias of one condition in MATCH COLUMNS", name))
	}
	return name
}

// tagCondition reads has_tag('k') and has_tag_value('k', 'v'), joined by AND and OR.
func (r *reader) tagCondition() catalog.TagCondition {
	condition := catalog.TagCondition{nil}
	for more := true; more; {
		var test catalog.TagTest
		switch {
		case r.accept("has_tag ("), r.accept("hasTag ("):
			test.Key = r.stringConstant()
		case r.accept("has_tag_value ("), r.accept("hasTagValue ("):
			test.Key = r.stringConstant()
			r.expect(",")
			test.Value = new(r.stringConstant())
		default:
			r.failExpecting("has_tag or has_tag_value")
		}
		r.expect(")")
		condition[len(condition)-1] = append(condition[len(condition)-1], test)
		if more = r.accept("OR"); more {
			condition = append(condition, nil)
		} else {
			more = r.accept("AND")
		}
	}
	return condition
}
