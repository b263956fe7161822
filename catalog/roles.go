package catalog

// Role is a login or a holder of grants, identified by Name.
type Role struct {
	Name string `json:"name"`
	// Verifier is the SCRAM-SHA-256 verifier of the password, if there is one.
	Verifier  string `json:"verifier,omitempty"`
	Superuser bool   `json:"superuser,omitempty"`
	Login     bool   `json:"login,omitempty"`
}

func (r Role) key() string { return r.Name }

// Public stands for every role in a Grant.
const Public = "public"

// Privilege is a thing that a role may be allowed to do.
type Privilege string

// The privileges.
const (
	Select      Privilege = "SELECT"
	Modify      Privilege = "MODIFY"
	CreateTable Privilege = "CREATE TABLE"
)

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
	for _, grantee := range [...]string{role, Public} {
		for _, object := range [...]string{table, ""} {
			if _, granted := c.Grants.Get(grantee, schema, object, string(privilege)); granted {
				return true
			}
		}
	}
	return false
}
