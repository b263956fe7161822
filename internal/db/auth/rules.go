package auth

import (
	"fmt"
	"slices"

	"github.com/pgsearch/pgsearch/catalog"
)

// Rule is a row filter or a mask of one table, its own or by a tag policy.
type Rule struct {
	Name          string
	Roles, Except []string
	// Column is the masked one, or empty for a row filter. It is also the call's first argument.
	Column string
	Call   catalog.RuleCall
	// Columns has the table's records of those that the rule was chosen by.
	Columns []catalog.ColumnRules
	// Problem, if set, says why it cannot be applied.
	Problem string
}

// RulesOn returns the row filters and masks of a table.
func RulesOn(c *catalog.Catalog, schema, table string) (rules []Rule) {
	own, _ := c.Rules.Get(schema, table)
	everyone := []string{catalog.Public}
	if own.Filter != nil {
		rules = append(rules, Rule{Name: "row filter", Roles: everyone, Call: *own.Filter})
	}
	for _, column := range own.Columns {
		if column.Mask != nil {
			rules = append(rules, Rule{Name: "mask", Roles: everyone, Call: *column.Mask}.masking(column))
		}
	}
	for _, policy := range TagPoliciesOn(c, own.Tags, schema, table) {
		rules = append(rules, rulesBy(policy, own.Columns)...)
	}
	return rules
}

// TagPoliciesOn returns those that cover a table with these tags, whether or not it has the columns that they ask for.
func TagPoliciesOn(c *catalog.Catalog, tags map[string]string, schema, table string) []catalog.TagPolicy {
	return c.TagPolicies.Where(func(p catalog.TagPolicy) bool {
		return (p.Schema == "" || p.Schema == schema) && (p.Table == "" || p.Table == table) && holds(p.When, tags)
	})
}

func (r Rule) masking(column catalog.ColumnRules) Rule {
	r.Name, r.Column, r.Columns = r.Name+" on "+column.Name, column.Name, append(slices.Clip(r.Columns), column)
	r.Call.Arguments = append([]catalog.RuleArgument{{Column: column.Name}}, r.Call.Arguments...)
	return r
}

func holds(condition catalog.TagCondition, tags map[string]string) bool {
	fails := func(test catalog.TagTest) bool {
		value, has := tags[test.Key]
		return !has || test.Value != nil && *test.Value != value
	}
	return len(condition) == 0 || slices.ContainsFunc(condition, func(all []catalog.TagTest) bool { return !slices.ContainsFunc(all, fails) })
}

func rulesBy(policy catalog.TagPolicy, columns []catalog.ColumnRules) (rules []Rule) {
	byAlias := map[string][]catalog.ColumnRules{}
	for _, match := range policy.Matches {
		byAlias[match.Alias] = slices.DeleteFunc(slices.Clone(columns), func(c catalog.ColumnRules) bool { return !holds(match.Condition, c.Tags) })
		if len(byAlias[match.Alias]) == 0 {
			return nil
		}
	}
	rule := Rule{Name: policy.Name, Roles: policy.Roles, Except: policy.Except, Call: catalog.RuleCall{Function: policy.Call.Function}}
	for _, argument := range policy.Call.Arguments {
		if matched := byAlias[argument.Column]; argument.Column != "" {
			if len(matched) > 1 {
				rule.Problem = fmt.Sprintf("both %q and %q have the tags of its argument %q", matched[0].Name, matched[1].Name, argument.Column)
			}
			argument.Column, rule.Columns = matched[0].Name, append(rule.Columns, matched[0])
		}
		rule.Call.Arguments = append(rule.Call.Arguments, argument)
	}
	if policy.Masked == "" {
		return []Rule{rule}
	}
	for _, column := range byAlias[policy.Masked] {
		rules = append(rules, rule.masking(column))
	}
	return rules
}

// Limit is what keeps a role from seeing all of a table or a view. The zero value keeps nothing.
type Limit struct {
	// Columns, unless it is nil, has the only ones that the role may name.
	Columns []string
	// RowSecurity says that only the Policies give rows, which are those of the role.
	RowSecurity bool
	Policies    []catalog.Policy
	Rules       []Rule
}

// HasRules reports whether rows or values may be hidden.
func (l Limit) HasRules() bool { return l.RowSecurity || len(l.Rules) > 0 }

// LimitOn is for a role that may Read.
func (a Actor) LimitOn(schema, table string) (limit Limit) {
	if a.IsSuperuser() {
		return limit
	}
	if !a.catalog.Allows(a.Role, catalog.Select, schema, table) {
		limit.Columns = append([]string{}, a.grantedColumns(schema, table)...)
	}
	if _, isView := a.catalog.Views.Get(schema, table); isView {
		return limit
	}
	if own, _ := a.catalog.Rules.Get(schema, table); own.RowSecurity {
		limit.RowSecurity = true
		limit.Policies = slices.DeleteFunc(slices.Clone(own.Policies), func(p catalog.Policy) bool { return !a.hasRightsOf(p.Roles...) })
	}
	limit.Rules = slices.DeleteFunc(RulesOn(a.catalog, schema, table), func(r Rule) bool { return !a.hasRightsOf(r.Roles...) || a.hasRightsOf(r.Except...) })
	return limit
}

func (a Actor) grantedColumns(schema, table string) (columns []string) {
	for _, role := range append(a.catalog.RolesOf(a.Role, true), catalog.Public) {
		grant, _ := a.catalog.ColumnGrants.Get(role, schema, table)
		columns = append(columns, grant.Columns...)
	}
	return columns
}
