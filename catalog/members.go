package catalog

import "slices"

// RoleProfile has the roles that a role is a member of, and its attributes. It is identified by Role.
type RoleProfile struct {
	Role       string            `json:"role"`
	MemberOf   []string          `json:"memberOf,omitempty"`
	Attributes map[string]string `json:"attributes,omitempty"`
}

func (p RoleProfile) key() string { return p.Role }

// ColumnGrant lets a role select some columns of a table or a view. It is identified by Role, Schema and Table.
type ColumnGrant struct {
	Role    string   `json:"role"`
	Schema  string   `json:"schema"`
	Table   string   `json:"table"`
	Columns []string `json:"columns"`
}

func (g ColumnGrant) key() string { return keyOf(g.Role, g.Schema, g.Table) }

// RolesOf returns a role and all that it is a member of, through others too. With inherited, it
// returns only those whose privileges it has without SET ROLE.
func (c *Catalog) RolesOf(role string, inherited bool) []string {
	roles := []string{role}
	for i := 0; i < len(roles); i++ {
		profile, _ := c.RoleProfiles.Get(roles[i])
		if member, _ := c.Roles.Get(roles[i]); inherited && member.NoInherit {
			continue
		}
		for _, group := range profile.MemberOf {
			if !slices.Contains(roles, group) {
				roles = append(roles, group)
			}
		}
	}
	return roles
}
