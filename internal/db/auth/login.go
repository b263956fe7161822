package auth

import (
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/db/auth/password"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// FirstRole is the superuser that always exists.
const FirstRole = "pgsearch"

// EnsureFirstRole creates the first role if it is missing. It gives it the password, if that is
// not empty, and the role has none or replace is set.
func EnsureFirstRole(c *catalog.Catalog, secret string, replace bool) error {
	return c.Update(func(txn *catalog.Txn) (err error) {
		first, exists := c.Roles.Get(FirstRole)
		setPassword := secret != "" && (first.Verifier == "" || replace)
		if setPassword {
			first.Verifier, err = password.NewVerifier(secret)
		}
		if setPassword || !exists {
			first.Name, first.Superuser, first.Login = FirstRole, true, true
			c.Roles.Put(txn, first)
		}
		return err
	})
}

// HasPassword reports whether any role has one.
func HasPassword(c *catalog.Catalog) bool {
	return len(c.Roles.Where(func(role catalog.Role) bool { return role.Verifier != "" })) > 0
}

// CheckLogin refuses a role that cannot log in. One that the server itself acts as need only exist.
func CheckLogin(c *catalog.Catalog, name string, byServer bool) error {
	switch role, exists := c.Roles.Get(name); {
	case !exists:
		return pgerr.New(pgerrcode.InvalidAuthorizationSpecification, "role %q does not exist", name).
			WithHint("The first role is %[1]s: connect with -U %[1]s.", FirstRole)
	case !role.Login && !byServer:
		return pgerr.New(pgerrcode.InvalidAuthorizationSpecification, "role %q is not permitted to log in", name)
	}
	return nil
}
