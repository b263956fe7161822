package ddl

import (
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// withDependents returns some objects, and after them the views and functions that use those, through others too.
func (x *Invocation) withDependents(objects ...catalog.ObjectName) []catalog.ObjectName {
	all, views, functions := slices.Clone(objects), x.Catalog.Views.All(), x.Catalog.Functions.All()
	add := func(user catalog.ObjectName, sql catalog.StoredSQL, used catalog.ObjectName) {
		if sql.Names(used) && !slices.Contains(all, user) {
			all = append(all, user)
		}
	}
	for i := 0; i != len(all); i++ { // which grows
		for _, view := range views {
			add(catalog.ObjectName{Schema: view.Schema, Name: view.Name}, view.Query, all[i])
		}
		for _, f := range functions {
			add(functionName(f), f.Body, all[i])
		}
	}
	return all
}

// ruleOver names a rule that depends on one of some objects, or returns "". Those of tables among the objects do not count.
func (x *Invocation) ruleOver(objects ...catalog.ObjectName) string {
	all := x.withDependents(objects...)
	calls := func(call *catalog.RuleCall) bool { return call != nil && slices.Contains(all, call.Function) }
	uses := func(sql *catalog.StoredSQL) bool { return sql != nil && slices.ContainsFunc(all, sql.Names) }
	for _, rules := range x.Catalog.Rules.All() {
		if slices.Contains(objects, catalog.ObjectName{Schema: rules.Schema, Name: rules.Table}) {
			continue
		} else if calls(rules.Filter) {
			return "the row filter of table " + rules.Table
		}
		for _, column := range rules.Columns {
			if calls(column.Mask) {
				return fmt.Sprintf("the mask on %s.%s", rules.Table, column.Name)
			}
		}
		for _, policy := range rules.Policies {
			if uses(policy.Using) || uses(policy.Check) {
				return fmt.Sprintf("policy %s on table %s", policy.Name, rules.Table)
			}
		}
	}
	for _, policy := range x.Catalog.TagPolicies.All() {
		if calls(&policy.Call) {
			return "policy " + policy.Name
		}
	}
	return ""
}

// dropWithDependents drops the views and functions among some objects. With cascade it drops those that use the
// objects, which otherwise keep them from being dropped, as a rule always does.
func (x *Invocation) dropWithDependents(objects []catalog.ObjectName, cascade bool) error {
	return x.Catalog.Update(func(txn *catalog.Txn) error { return x.dropObjects(txn, objects, cascade) })
}

// DropDependents is the part of dropping some tables that concerns what uses them.
func (x *Invocation) DropDependents(txn *catalog.Txn, tables []*warehouse.Table, cascade bool) error {
	var objects []catalog.ObjectName
	for _, table := range tables {
		objects = append(objects, catalog.ObjectName{Schema: table.Schema, Name: table.Table})
	}
	return x.dropObjects(txn, objects, cascade)
}

func (x *Invocation) dropObjects(txn *catalog.Txn, objects []catalog.ObjectName, cascade bool) error {
	all := x.withDependents(objects...)
	for i, object := range all {
		if i == len(objects) && !cascade {
			break
		}
		var err error
		if f, exists := x.Catalog.Functions.Get(object.Schema, object.Name); exists && object.IsFunction {
			x.Catalog.Functions.Delete(txn, f)
			err = x.CheckOwns(f.Owner)
		} else if view, exists := x.Catalog.Views.Get(object.Schema, object.Name); exists && !object.IsFunction {
			x.Catalog.ForgetTable(txn, view.Schema, view.Name)
			err = x.CheckOwns(view.Owner)
		}
		if err != nil {
			return err
		}
	}
	if rule := x.ruleOver(objects...); rule != "" {
		return errNeeded(objects[0].Name, rule).WithHint("A superuser must lift that rule first.")
	} else if len(all) > len(objects) && !cascade {
		return errNeeded(objects[0].Name, all[len(objects)].Name).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
	}
	return nil
}

func errNeeded(name, user string) *pgerr.Error {
	return pgerr.New(pgerrcode.DependentObjectsStillExist, "cannot drop %s because other objects depend on it", name).WithDetail("%s depends on it.", user)
}

// userOfRole names something that a role owns or is named in, or returns "".
func (x *Invocation) userOfRole(role string) string {
	for _, view := range x.Catalog.Views.Where(func(v catalog.View) bool { return v.Owner == role }) {
		return "view " + view.Name
	}
	for _, f := range x.Catalog.Functions.Where(func(f catalog.SQLFunction) bool { return f.Owner == role }) {
		return "function " + f.Name
	}
	for _, p := range x.Catalog.TagPolicies.Where(func(p catalog.TagPolicy) bool {
		return slices.Contains(p.Roles, role) || slices.Contains(p.Except, role)
	}) {
		return "policy " + p.Name
	}
	for _, rules := range x.Catalog.Rules.All() {
		if i := slices.IndexFunc(rules.Policies, func(p catalog.Policy) bool { return slices.Contains(p.Roles, role) }); i >= 0 {
			return fmt.Sprintf("policy %s on table %s", rules.Policies[i].Name, rules.Table)
		}
	}
	return ""
}
