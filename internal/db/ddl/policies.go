package ddl

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

func (x *Invocation) checkRoles(roles ...string) error {
	for _, role := range roles {
		if _, exists := x.Catalog.Roles.Get(role); !exists && role != catalog.Public {
			return errNoRole(role)
		}
	}
	return nil
}

func policyPlace(rules *catalog.TableRules, name string) int {
	return slices.IndexFunc(rules.Policies, func(p catalog.Policy) bool { return p.Name == name })
}

func errNoPolicy(name string) error {
	return pgerr.New(pgerrcode.UndefinedObject, "policy %q does not exist", name)
}

func errPolicyExists(name string) error {
	return pgerr.New(pgerrcode.DuplicateObject, "policy %q already exists", name)
}

func (x *Invocation) condition(table ruled, text string) (*catalog.StoredSQL, error) {
	if text == "" {
		return nil, nil
	}
	condition := &catalog.StoredSQL{Text: text}
	return condition, x.Planner.PlanCondition(table.Name, table.fields, condition)
}

func (x *Invocation) definePolicy(c *command.DefinePolicy) error {
	table, err := x.ruledTable(c.Table)
	if err != nil {
		return err
	}
	using, usingErr := x.condition(table, c.Using)
	check, checkErr := x.condition(table, c.Check)
	if err := cmp.Or(usingErr, checkErr); err != nil {
		return err
	}
	return x.changeRules(table.Name, func(rules *catalog.TableRules) error {
		i := policyPlace(rules, c.Policy.Name)
		switch {
		case i < 0 && c.Alters:
			return errNoPolicy(c.Policy.Name)
		case i >= 0 && !c.Alters, policyPlace(rules, c.NewName) >= 0:
			return errPolicyExists(cmp.Or(c.NewName, c.Policy.Name))
		case i < 0:
			i, rules.Policies = len(rules.Policies), append(rules.Policies, c.Policy)
		}
		p := &rules.Policies[i]
		if p.Name, p.Using, p.Check = cmp.Or(c.NewName, p.Name), cmp.Or(using, p.Using), cmp.Or(check, p.Check); c.Policy.Roles != nil {
			p.Roles = c.Policy.Roles
		}
		switch {
		case p.Check != nil && (p.Command == "SELECT" || p.Command == "DELETE"):
			return pgerr.New(pgerrcode.SyntaxError, "WITH CHECK cannot be applied to SELECT or DELETE")
		case p.Using != nil && p.Command == "INSERT":
			return pgerr.New(pgerrcode.SyntaxError, "only WITH CHECK expression allowed for INSERT")
		}
		return x.checkRoles(p.Roles...)
	})
}

// scopeOf returns a table's name, or a schema's without a table, or neither.
func (x *Invocation) scopeOf(scope command.PolicyScope) (name warehouse.Name, err error) {
	switch err := x.Check(auth.SetRules); {
	case err != nil:
		return name, err
	case scope.Table != nil:
		table, err := x.Table(x.Ctx, *scope.Table, auth.Mention)
		if err != nil {
			return name, err
		}
		return table.Name, nil
	case scope.Schema != nil:
		name.Schema, err = x.Warehouse.FindSchema(x.Ctx, scope.Schema.Name, !scope.Schema.Quoted)
		return name, err
	}
	return name, nil
}

func (x *Invocation) createTagPolicy(c *command.CreateTagPolicy) error {
	scope, err := x.scopeOf(c.PolicyScope)
	if err != nil {
		return err
	}
	return x.Catalog.Update(func(txn *catalog.Txn) error {
		f, err := x.findFunction(c.Function)
		if err != nil {
			return err
		}
		p := c.Policy
		p.Schema, p.Table, p.Call.Function = scope.Schema, scope.Table, functionName(f)
		if given := len(p.Call.Arguments) + min(len(p.Masked), 1); given != len(f.Parameters) {
			return pgerr.New(pgerrcode.UndefinedFunction, "function %s takes %d arguments, and the policy gives it %d", f.Name, len(f.Parameters), given)
		} else if _, exists := x.Catalog.TagPolicies.Get(p.Schema, p.Table, p.Name); exists && !c.Replace {
			return errPolicyExists(p.Name)
		}
		x.Catalog.TagPolicies.Put(txn, p)
		return x.checkRoles(slices.Concat(p.Roles, p.Except)...)
	})
}

func (x *Invocation) dropPolicy(c *command.DropPolicy) error {
	scope, err := x.scopeOf(c.PolicyScope)
	if err != nil {
		return x.SkipIf(c.IfExists, pgerrcode.UndefinedTable, err)
	}
	return x.SkipIf(c.IfExists, pgerrcode.UndefinedObject, x.Catalog.Update(func(txn *catalog.Txn) error {
		rules, _ := x.Catalog.Rules.Get(scope.Schema, scope.Table)
		if i := policyPlace(&rules, c.Name); i >= 0 {
			rules.Policies = slices.Delete(slices.Clone(rules.Policies), i, i+1)
			x.Catalog.Rules.Put(txn, rules)
		} else if byTag, exists := x.Catalog.TagPolicies.Get(scope.Schema, scope.Table, c.Name); exists {
			x.Catalog.TagPolicies.Delete(txn, byTag)
		} else {
			return errNoPolicy(c.Name)
		}
		return nil
	}))
}
