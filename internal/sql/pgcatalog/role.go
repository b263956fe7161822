package pgcatalog

import (
	"fmt"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func init() {
	generators["pg_roles"] = func(r *reading) error { return r.roles("********") }
	generators["pg_authid"] = func(r *reading) error {
		if err := r.actor().Check(auth.ReadPasswords); err != nil {
			return err
		}
		return r.roles(nil) // pg_dumpall would make a password of any text
	}
	generators["pg_auth_members"] = infallible(func(r *reading) {
		for _, profile := range r.Catalog.RoleProfiles.All() {
			for _, group := range profile.MemberOf {
				r.add(row{"roleid": r.roleOID(group), "member": r.roleOID(profile.Role), "grantor": ownerOID})
			}
		}
	})
	defineObjectName("regrole", func(c *System, text string) (int64, error) {
		name, err := simpleName(text)
		if err != nil {
			return 0, err
		}
		return c.existingRoleOID(name)
	}, func(c *System, oid int64) (string, error) { return quoteIfFound(c.roleByOID(oid)), nil })
	define("pg_get_userbyid(oid) name", func(c *System, args []any) (any, error) {
		if name := c.roleByOID(args[0].(int64)); name != "" {
			return name, nil
		}
		return fmt.Sprintf("unknown (OID=%d)", args[0]), nil
	})
}

// roles never shows a verifier, not even to a superuser.
func (r *reading) roles(password any) error {
	for _, role := range r.Catalog.Roles.All() {
		r.add(row{
			"oid": r.roleOID(role.Name), "rolname": role.Name, "rolsuper": role.Superuser, "rolinherit": !role.NoInherit,
			"rolcreaterole": role.Superuser, "rolcreatedb": false, "rolcanlogin": role.Login, "rolreplication": false,
			"rolbypassrls": false, "rolconnlimit": -1, "rolpassword": password,
		})
	}
	return nil
}

// existingRoleOID checks the name first, since the store remembers every name that it gives an OID.
func (c *System) existingRoleOID(name string) (int64, error) {
	if err := c.checkRole(name); err != nil {
		return 0, err
	}
	return c.roleOID(name), nil
}

func (c *System) roleOID(name string) int64 {
	if name == auth.FirstRole {
		return ownerOID
	}
	return int64(c.Catalog.OID("role", name))
}

// roleByOID returns "" if there is none.
func (c *System) roleByOID(oid int64) string {
	if oid == ownerOID {
		return auth.FirstRole
	}
	for _, role := range c.Catalog.Roles.All() {
		if c.roleOID(role.Name) == oid {
			return role.Name
		}
	}
	return ""
}

func (c *System) checkRole(name string) error {
	if _, exists := c.Catalog.Roles.Get(name); !exists {
		return pgerr.New(pgerrcode.UndefinedObject, `role "%s" does not exist`, name)
	}
	return nil
}

func (c *System) isSuperuser(name string) bool { return auth.As(c.Catalog, name).IsSuperuser() }
