package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/auth/password"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

func errNoRole(name string) error {
	return pgerr.New(pgerrcode.UndefinedObject, "role %q does not exist", name)
}

func (x *Invocation) defineRole(c *command.DefineRole) error {
	name := cmp.Or(c.Name, x.Role)
	onlyPassword := !c.Create && c.Superuser == nil && c.Login == nil && c.Inherit == nil
	if err := x.CheckDefineRole(name, onlyPassword); err != nil {
		return err
	}
	err := x.Catalog.Update(func(txn *catalog.Txn) error {
		role, exists := x.Catalog.Roles.Get(name)
		switch {
		case c.Create && exists:
			return pgerr.New(pgerrcode.DuplicateObject, "role %q already exists", name)
		case c.Create && (strings.HasPrefix(name, "pg_") || name == catalog.Public || name == auth.NoRole):
			return pgerr.New(pgerrcode.ReservedName, "role name %q is reserved", name)
		case !c.Create && !exists:
			return errNoRole(name)
		}
		role.Name = name
		err := applyRoleOptions(&role, c)
		x.Catalog.Roles.Put(txn, role)
		return cmp.Or(err, x.joinNewRole(txn, c))
	})
	if verifier, required := x.Verifier(auth.FirstRole); err == nil && required && verifier == "" {
		x.Notify("warning", pgerr.New(pgerrcode.Warning, "logins now need a password, and the role %s has none", auth.FirstRole).
			WithHint(`Give it one with \password %s before you disconnect, or restart the server with PGSEARCH_PASSWORD.`, auth.FirstRole))
	}
	return err
}

func applyRoleOptions(role *catalog.Role, c *command.DefineRole) (err error) {
	if c.Superuser != nil {
		role.Superuser = *c.Superuser
	}
	if c.Login != nil {
		role.Login = *c.Login
	}
	if c.Inherit != nil {
		role.NoInherit = !*c.Inherit
	}
	switch {
	case role.Name == auth.FirstRole && (!role.Superuser || !role.Login):
		return pgerr.New(pgerrcode.InsufficientPrivilege, "the role %s must remain a superuser that can log in", auth.FirstRole)
	case c.Password == nil:
	case *c.Password == "":
		role.Verifier = ""
	default:
		role.Verifier, err = password.NewVerifier(*c.Password)
	}
	return err
}

func (x *Invocation) dropRole(name string, ifExists bool) (func() error, error) {
	if err := x.Check(auth.DropRole); err != nil {
		return nil, err
	}
	if slices.Contains([]string{"", auth.FirstRole, x.Login, x.Role}, name) {
		return nil, pgerr.New(pgerrcode.ObjectInUse, "neither the current role nor %s can be dropped", auth.FirstRole)
	}
	role, exists := x.Catalog.Roles.Get(name)
	if !exists {
		return nil, x.SkipIf(ifExists, pgerrcode.UndefinedObject, errNoRole(name))
	}
	return func() error {
		err := x.Catalog.Update(func(txn *catalog.Txn) error { return x.forgetRole(txn, role) })
		if err == nil { // its connections must not live to inherit a later role of the same name
			x.Disconnect(name)
		}
		return err
	}, nil
}
