package ddl

import (
	"cmp"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

// changeOwner hands a view or a function over. Tables and schemas stay the first role's.
func (x *Invocation) changeOwner(c *command.ChangeOwner) error {
	if err := x.Check(auth.ChangeOwner); err != nil {
		return err
	}
	if c.Kind == "SCHEMA" {
		_, err := x.Warehouse.FindSchema(x.Ctx, c.Name.Object.Name, !c.Name.Object.Quoted)
		return cmp.Or(err, x.checkIsFirstRole(c.Owner))
	}
	object, err := x.findStored(c.Name, c.Kind == "FUNCTION")
	if c.Kind == "TABLE" && pgerr.Code(err) == pgerrcode.WrongObjectType {
		return x.checkIsFirstRole(c.Owner)
	} else if err != nil {
		return err
	}
	return x.Catalog.Update(func(txn *catalog.Txn) error {
		if err := x.checkRealRoles(c.Owner); err != nil {
			return err
		}
		if f, exists := x.Catalog.Functions.Get(object.Schema, object.Name); exists && object.IsFunction {
			f.Owner = c.Owner
			x.Catalog.Functions.Put(txn, f)
		}
		if view, exists := x.Catalog.Views.Get(object.Schema, object.Name); exists && !object.IsFunction {
			reading := catalog.Grant{Role: view.Owner, Schema: view.Schema, Table: view.Name, Privilege: catalog.Select}
			if view.Owner == c.Owner {
				return nil
			}
			x.Catalog.Revoke(txn, reading)
			view.Owner, reading.Role = c.Owner, c.Owner
			x.Catalog.Views.Put(txn, view)
			x.Catalog.Grants.Put(txn, reading)
		}
		return nil
	})
}

func (x *Invocation) checkIsFirstRole(owner string) error {
	if err := x.checkRoles(owner); err != nil || owner == auth.FirstRole {
		return err
	}
	return pgerr.New(pgerrcode.FeatureNotSupported, "tables and schemas have no other owner than %s", auth.FirstRole).
		WithHint("Grant privileges instead, or restore with --no-owner.")
}
