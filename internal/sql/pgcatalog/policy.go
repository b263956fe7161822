package pgcatalog

import (
	"maps"
	"slices"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
)

func init() {
	generators["pg_policy"] = ofObjects("polrelid", (*reading).policies)
	generators["tags"] = infallible((*reading).tags)
	generators["tag_policies"] = infallible(func(r *reading) {
		for _, p := range r.Catalog.TagPolicies.All() {
			r.add(row{"schema_name": schema.OrNull(p.Schema), "table_name": schema.OrNull(p.Table), "name": p.Name, "definition": p.Statement})
		}
	})
	generators["role_attributes"] = infallible(func(r *reading) {
		for _, profile := range r.Catalog.RoleProfiles.All() {
			for _, name := range slices.Sorted(maps.Keys(profile.Attributes)) {
				if r.actor().IsMember(profile.Role) || r.actor().IsSuperuser() {
					r.add(row{"role_name": profile.Role, "name": name, "value": profile.Attributes[name]})
				}
			}
		}
	})
	for _, name := range []string{"is_member", "is_account_group_member"} {
		define(name+"(text) bool", func(c *System, args []any) (any, error) { return c.actor().IsMember(args[0].(string)), nil })
	}
	define("role_attribute(text) text", func(c *System, args []any) (any, error) {
		if value, has := c.actor().Attribute(args[0].(string)); has {
			return value, nil
		}
		return nil, nil
	})
	for _, argument := range []string{"oid", "text"} {
		define("row_security_active("+argument+") bool", onObject(func(c *System, o *object, _ []any) (any, error) {
			return c.actor().LimitOn(o.schema, o.name).RowSecurity, nil
		}))
	}
}

var policyCommands = map[string]string{"ALL": "*", "SELECT": "r", "INSERT": "a", "UPDATE": "w", "DELETE": "d"}

// policies shows row filters and masks as restrictive ones, since clients look nowhere else.
func (r *reading) policies(objects []*object) {
	for _, o := range objects {
		if o.table == nil {
			continue
		}
		own, _ := r.Catalog.Rules.Get(o.schema, o.name)
		all := slices.Clone(own.Policies)
		for _, rule := range auth.RulesOn(r.Catalog, o.schema, o.name) {
			if r.isForDump() {
				break
			}
			for i, role := range rule.Except {
				rule.Name += []string{" except ", ", "}[min(i, 1)] + role
			}
			all = append(all, catalog.Policy{Name: rule.Name, Restrictive: true, Command: "SELECT", Roles: rule.Roles, Using: &catalog.StoredSQL{Text: names.SpellCall(rule.Call)}})
		}
		for _, p := range all {
			roles := []any{int64(0)}
			if !slices.Contains(p.Roles, catalog.Public) {
				roles = nil
				for _, role := range p.Roles {
					roles = append(roles, r.roleOID(role))
				}
			}
			r.add(row{
				"oid": int64(r.Catalog.OID("policy", o.schema, o.name, p.Name)), "polname": p.Name, "polrelid": o.oid, "polcmd": policyCommands[p.Command],
				"polpermissive": !p.Restrictive, "polroles": roles, "polqual": r.enclosed(p.Using), "polwithcheck": r.enclosed(p.Check),
			})
		}
	}
}

func (c *System) enclosed(condition *catalog.StoredSQL) any {
	if condition == nil {
		return nil
	}
	return "(" + c.spellExpression(*condition) + ")"
}

func (r *reading) tags() {
	for _, rules := range r.Catalog.Rules.All() {
		for _, column := range append([]catalog.ColumnRules{{Tags: rules.Tags}}, rules.Columns...) {
			for _, tag := range slices.Sorted(maps.Keys(column.Tags)) {
				r.add(row{"schema_name": rules.Schema, "table_name": rules.Table, "column_name": schema.OrNull(column.Name), "tag": tag, "value": column.Tags[tag]})
			}
		}
	}
}
