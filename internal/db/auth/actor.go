package auth

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Actor is a role at work. Its privileges are looked up at each check.
type Actor struct {
	// Role is current_user, whose privileges apply, and Login is session_user.
	Role, Login string
	catalog     *catalog.Catalog
}

// NoRole is what SET ROLE takes to return to the login role.
const NoRole = "none"

// As returns the actor of a role that has logged in.
func As(c *catalog.Catalog, login string) Actor { return Actor{Role: login, Login: login, catalog: c} }

// Choose returns a login's actor after SET ROLE. The choice lapses if the login may no longer make it.
func (a Actor) Choose(role string) Actor {
	if role != NoRole && (a.IsSuperuser() || a.IsMember(role)) {
		a.Role = role
	}
	return a
}

// IsMember reports whether the role is the other, or a member of it.
func (a Actor) IsMember(of string) bool { return slices.Contains(a.catalog.RolesOf(a.Role, false), of) }

// hasRightsOf reports whether what is given to any of some roles, or to PUBLIC, is the role's.
func (a Actor) hasRightsOf(roles ...string) bool {
	own := a.catalog.RolesOf(a.Role, true)
	return slices.ContainsFunc(roles, func(role string) bool { return role == catalog.Public || slices.Contains(own, role) })
}

// Attribute returns the role's own, or else that of the nearest role that it inherits from.
func (a Actor) Attribute(name string) (string, bool) {
	for _, role := range a.catalog.RolesOf(a.Role, true) {
		profile, _ := a.catalog.RoleProfiles.Get(role)
		if value, has := profile.Attributes[name]; has {
			return value, true
		}
	}
	return "", false
}

// CheckOwns refuses a change of what another role owns.
func (a Actor) CheckOwns(owner string) error {
	if a.hasRightsOf(owner) {
		return nil
	}
	return a.Check(Own)
}

// IsSuperuser reports whether the role is one.
func (a Actor) IsSuperuser() bool {
	role, _ := a.catalog.Roles.Get(a.Role)
	return role.Superuser
}

// CheckOn refuses an action on a table unless the role may do it.
func (a Actor) CheckOn(action Permission, schema, table string) error {
	if action.refusal != "" && !a.IsSuperuser() {
		return pgerr.New(pgerrcode.InsufficientPrivilege, "%s", action.refusal)
	}
	for _, privilege := range action.privileges {
		kind, name := "table", table
		if privilege == catalog.CreateTable {
			kind, name = "schema", schema
		}
		if !a.catalog.Allows(a.Role, privilege, schema, table) && (privilege != catalog.Select || !action.someColumns || a.grantedColumns(schema, table) == nil) {
			return pgerr.New(pgerrcode.InsufficientPrivilege, "permission denied for %s %s", kind, name).
				WithHint("The role %s needs %s on it.", a.Role, privilege)
		}
	}
	if !action.whole {
		return nil
	} else if limit := a.LimitOn(schema, table); limit.HasRules() || len(limit.Columns) > 0 {
		return pgerr.New(pgerrcode.InsufficientPrivilege, "permission denied for table %s", table).
			WithDetail("A policy, a row filter, a mask or a grant on columns applies to the role %s, and this concerns the whole table.", a.Role)
	}
	return nil
}

// CheckOnDraft is CheckOn for a table that is temporary or not yet committed. It has no grants or rules, and is for its owner alone.
func (a Actor) CheckOnDraft(action Permission, owner, table string) error {
	if !a.hasRightsOf(owner) && !a.IsSuperuser() {
		return pgerr.New(pgerrcode.InsufficientPrivilege, "permission denied for table %s", table).WithHint("It belongs to the role %s.", owner)
	} else if !action.onDrafts {
		return pgerr.New(pgerrcode.FeatureNotSupported, "this statement is not supported on the temporary table %q", table)
	}
	return nil
}

// May is CheckOn for what is left out rather than refused.
func (a Actor) May(action Permission, schema, table string) bool {
	return a.CheckOn(action, schema, table) == nil
}

// Check is CheckOn for an action that concerns no table.
func (a Actor) Check(action Permission) error { return a.CheckOn(action, "", "") }

// CheckOver is Check for an action on a role, which may do it to itself.
func (a Actor) CheckOver(action Permission, role string) error {
	if role == a.Role {
		return nil
	}
	return a.Check(action)
}

// CheckDefineRole lets a role change its own password, and a superuser anything.
func (a Actor) CheckDefineRole(role string, onlyPassword bool) error {
	if onlyPassword {
		return a.CheckOver(defineRole, role)
	}
	return a.Check(defineRole)
}

// CheckSetRole refuses a role that the login may not choose.
func (a Actor) CheckSetRole(name string) error {
	_, exists := a.catalog.Roles.Get(name)
	switch {
	case name == NoRole || As(a.catalog, a.Login).IsMember(name):
	case !exists:
		return pgerr.New(pgerrcode.InvalidParameterValue, "role %q does not exist", name)
	case !As(a.catalog, a.Login).IsSuperuser():
		return pgerr.New(pgerrcode.InsufficientPrivilege, "permission denied to set role %q", name)
	}
	return nil
}
