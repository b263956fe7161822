package catalog

import "slices"

// Role is a login or a holder of grants, identified by Name.
type Role struct {
	Name string `json:"name"`
	// Verifier is the SCRAM-SHA-256 verifier of the password, if there is one.
	Verifier  string `json:"verifier,omitempty"`
	Superuser bool   `json:"superuser,omitempty"`
	Login     bool   `json:"login,omitempty"`
	// NoInherit keeps the privileges of the roles that it is a member of for after SET ROLE.
	NoInherit bool `json:"noInherit,omitempty"`
}

func (r Role) key() string { return r.Name }

// Public stands for every role in a Grant.
const Public = "public"

// Privilege is a thing that a role may be allowed to do.
type Privilege string

// The privileges. Modify is Insert and Delete together.
const (
	Select      Privilege = "SELECT"
	Insert      Privilege = "INSERT"
	Delete      Privilege = "DELETE"
	Modify      Privilege = "MODIFY"
	CreateTable Privilege = "CREATE TABLE"
)

// Parts returns the privileges that p stands for, each of which can be held without the others.
func (p Privilege) Parts() []Privilege {
	if p == Modify {
		return []Privilege{Insert, Delete}
	}
	return []Privilege{p}
}

// Grant gives a role a privilege on a table or, if Table is empty, on a schema and all its
// present and future tables. It is identified by its four fields.
type Grant struct {
	Role      string    `json:"role"`
	Schema    string    `json:"schema"`
	Table     string    `json:"table,omitempty"`
	Privilege Privilege `json:"privilege"`
}

func (g Grant) key() string { return keyOf(g.Role, g.Schema, g.Table, string(g.Privilege)) }

// Allows reports whether the role has the privilege on a table, or on a schema if table is empty.
func (c *Catalog) Allows(role string, privilege Privilege, schema, table string) bool {
	if r, exists := c.Roles.Get(role); !exists || r.Superuser {
		return exists
	}
	return !slices.ContainsFunc(privilege.Parts(), func(part Privilege) bool {
		return !c.isGranted(Grant{role, schema, table, part})
	})
}

// isGranted looks for a grant that covers one of a single privilege.
func (c *Catalog) isGranted(wanted Grant) bool {
	for _, grantee := range append(c.RolesOf(wanted.Role, true), Public) {
		for _, object := range [...]string{wanted.Table, ""} {
			g := Grant{grantee, wanted.Schema, object, wanted.Privilege}
			if c.isStored(g) || slices.Contains(Modify.Parts(), g.Privilege) && c.isStored(g.of(Modify)) {
				return true
			}
		}
	}
	return false
}

func (c *Catalog) isStored(g Grant) bool {
	_, stored := c.Grants.Get(g.Role, g.Schema, g.Table, string(g.Privilege))
	return stored
}

func (g Grant) of(privilege Privilege) Grant {
	g.Privilege = privilege
	return g
}

// Revoke takes grants away. Where it takes one part of a grant of Modify, the other part stays.
func (c *Catalog) Revoke(txn *Txn, grants ...Grant) {
	revoked := make(map[Grant]bool)
	for _, g := range grants {
		for _, part := range g.Privilege.Parts() {
			revoked[g.of(part)] = true
		}
	}
	for g := range revoked {
		if c.isStored(g) {
			c.Grants.Delete(txn, g)
		}
		if !slices.Contains(Modify.Parts(), g.Privilege) || !c.isStored(g.of(Modify)) {
			continue
		}
		c.Grants.Delete(txn, g.of(Modify))
		for _, part := range Modify.Parts() {
			if !revoked[g.of(part)] {
				c.Grants.Put(txn, g.of(part))
			}
		}
	}
}
