package ddl

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

func (x *Invocation) profileOf(role string) catalog.RoleProfile {
	profile, _ := x.Catalog.RoleProfiles.Get(role)
	profile.Role = role
	return profile
}

// checkRealRoles refuses PUBLIC too.
func (x *Invocation) checkRealRoles(roles ...string) error {
	if slices.Contains(roles, catalog.Public) {
		return errNoRole(catalog.Public)
	}
	return x.checkRoles(roles...)
}

func (x *Invocation) changeMembers(c *command.ChangeMembers) error {
	if err := x.Check(auth.Grant); err != nil {
		return err
	}
	return x.Catalog.Update(func(txn *catalog.Txn) error {
		return cmp.Or(x.checkRealRoles(slices.Concat(c.Groups, c.Members)...), x.setMembers(txn, c.Groups, c.Members, !c.Revoke))
	})
}

func (x *Invocation) setMembers(txn *catalog.Txn, groups, members []string, join bool) error {
	if len(members) > catalog.MaxChanges {
		return pgerr.New(pgerrcode.ProgramLimitExceeded, "one statement may change %d roles", catalog.MaxChanges)
	}
	for _, member := range members {
		profile := x.profileOf(member)
		profile.MemberOf = slices.DeleteFunc(slices.Clone(profile.MemberOf), func(group string) bool { return slices.Contains(groups, group) })
		for i := 0; join && i < len(groups); i++ {
			if auth.As(x.Catalog, groups[i]).IsMember(member) {
				return pgerr.New(pgerrcode.InvalidGrantOperation, "role %q is a member of role %q", groups[i], member)
			} else if !slices.Contains(profile.MemberOf, groups[i]) {
				profile.MemberOf = append(profile.MemberOf, groups[i])
			}
		}
		x.Catalog.RoleProfiles.Put(txn, profile)
	}
	return nil
}

// joinNewRole gives a role that is being created its groups and members.
func (x *Invocation) joinNewRole(txn *catalog.Txn, c *command.DefineRole) error {
	if len(c.MemberOf)+len(c.Members) == 0 {
		return nil
	}
	for _, group := range c.MemberOf {
		if slices.ContainsFunc(c.Members, auth.As(x.Catalog, group).IsMember) {
			return pgerr.New(pgerrcode.InvalidGrantOperation, "role %q would be a member of itself", c.Name)
		}
	}
	own := []string{c.Name}
	return cmp.Or(x.checkRealRoles(slices.Concat(c.MemberOf, c.Members)...), x.setMembers(txn, c.MemberOf, own, true), x.setMembers(txn, own, c.Members, true))
}

func (x *Invocation) changeAttributes(c *command.ChangeAttributes) error {
	if err := x.Check(auth.SetRules); err != nil {
		return err
	}
	return x.Catalog.Update(func(txn *catalog.Txn) error {
		profile := x.profileOf(c.Role)
		profile.Attributes = relabelled(profile.Attributes, c.Labels)
		x.Catalog.RoleProfiles.Put(txn, profile)
		return x.checkRealRoles(c.Role)
	})
}

// forgetRole deletes a role with its grants, memberships and attributes.
func (x *Invocation) forgetRole(txn *catalog.Txn, role catalog.Role) error {
	if user := x.userOfRole(role.Name); user != "" {
		return pgerr.New(pgerrcode.DependentObjectsStillExist, "role %q cannot be dropped because some objects depend on it", role.Name).
			WithDetail("%s depends on it.", user)
	}
	x.Catalog.Roles.Delete(txn, role)
	x.Catalog.Grants.Delete(txn, x.Catalog.Grants.Where(func(g catalog.Grant) bool { return g.Role == role.Name })...)
	x.Catalog.ColumnGrants.Delete(txn, x.Catalog.ColumnGrants.Where(func(g catalog.ColumnGrant) bool { return g.Role == role.Name })...)
	x.Catalog.RoleProfiles.Delete(txn, x.profileOf(role.Name))
	var members []string
	for _, profile := range x.Catalog.RoleProfiles.Where(func(p catalog.RoleProfile) bool { return slices.Contains(p.MemberOf, role.Name) }) {
		members = append(members, profile.Role)
	}
	return x.setMembers(txn, []string{role.Name}, members, false)
}
