package ddl

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

func (x *Invocation) grant(c *command.ChangeGrants) error {
	if err := x.Check(auth.Grant); err != nil {
		return err
	}
	objects, err := x.grantObjects(c)
	if err != nil {
		return err
	}
	columns, err := x.grantedColumns(c)
	if err != nil {
		return err
	}
	var grants []catalog.Grant
	for _, role := range c.Roles {
		for _, object := range objects {
			for _, privilege := range c.Privileges {
				grants = append(grants, catalog.Grant{Role: role, Schema: object.Schema, Table: object.Table, Privilege: privilege})
			}
		}
	}
	if len(grants)+len(c.Roles)*len(columns) > catalog.MaxChanges {
		return pgerr.New(pgerrcode.ProgramLimitExceeded, "one statement may change %d grants", catalog.MaxChanges).
			WithHint("A grant ON SCHEMA covers all of its tables.")
	}
	err = x.Catalog.Update(func(txn *catalog.Txn) error {
		for _, object := range objects {
			x.changeColumnGrants(txn, c, object, columns[object])
		}
		if c.Revoke {
			x.Catalog.Revoke(txn, grants...)
		} else {
			x.Catalog.Grants.Put(txn, grants...)
		}
		return x.checkRoles(c.Roles...)
	})
	if err == nil && c.Revoke {
		x.warnIfStillAllowed(grants)
	}
	return err
}

func (x *Invocation) relationName(name command.Reference) (warehouse.Name, error) {
	table, view, err := x.TableOrView(x.Ctx, name, auth.Mention)
	switch {
	case err != nil:
		return warehouse.Name{}, err
	case view != nil:
		return warehouse.Name{Schema: view.Schema, Table: view.Name}, nil
	}
	return table.Name, nil
}

// grantedColumns returns the stored names of a statement's columns, in each of its tables and views.
func (x *Invocation) grantedColumns(c *command.ChangeGrants) (map[warehouse.Name][]string, error) {
	columns := map[warehouse.Name][]string{}
	for i := 0; c.Columns != nil && i < len(c.Tables); i++ {
		object, fields, err := x.Fields(x.Ctx, c.Tables[i], auth.Mention)
		if err != nil {
			return nil, err
		}
		for _, column := range c.Columns {
			found, err := columnNames(object, fields, []sqlrewrite.Identifier{column})
			if err != nil {
				return nil, err
			}
			columns[object] = append(columns[object], found...)
		}
	}
	return columns, nil
}

// changeColumnGrants also takes them all away with the whole table's, as PostgreSQL does.
func (x *Invocation) changeColumnGrants(txn *catalog.Txn, c *command.ChangeGrants, object warehouse.Name, columns []string) {
	revokesAll := c.Revoke && slices.Contains(c.Privileges, catalog.Select)
	for _, role := range c.Roles {
		old, exists := x.Catalog.ColumnGrants.Get(role, object.Schema, object.Table)
		kept := slices.DeleteFunc(slices.Clone(old.Columns), func(column string) bool { return revokesAll || slices.Contains(columns, column) })
		if !c.Revoke {
			kept = append(kept, columns...)
		}
		if len(kept) == 0 && exists {
			x.Catalog.ColumnGrants.Delete(txn, old)
		} else if len(kept) > 0 && columns != nil {
			x.Catalog.ColumnGrants.Put(txn, catalog.ColumnGrant{Role: role, Schema: object.Schema, Table: object.Table, Columns: kept})
		}
	}
}

// grantObjects returns the tables, or the schemas as names without a table, that a grant is on.
func (x *Invocation) grantObjects(c *command.ChangeGrants) (objects []warehouse.Name, err error) {
	for _, name := range c.Tables {
		object, err := x.relationName(name)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	for _, name := range c.Schemas {
		in, err := x.Warehouse.FindSchema(x.Ctx, name.Name, !name.Quoted)
		if err != nil {
			return nil, err
		}
		// Revoking on all tables must also end the grant that covers them through the schema.
		if !c.EachTable || c.Revoke {
			objects = append(objects, warehouse.Name{Schema: in})
		}
		if !c.EachTable {
			continue
		}
		tables, err := x.Warehouse.List(x.Ctx)
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			if table.Schema == in {
				objects = append(objects, table.Name)
			}
		}
		for _, view := range x.Catalog.Views.Where(func(v catalog.View) bool { return v.Schema == in }) {
			objects = append(objects, warehouse.Name{Schema: in, Table: view.Name})
		}
	}
	return objects, nil
}

func (x *Invocation) warnIfStillAllowed(revoked []catalog.Grant) {
	for _, g := range revoked {
		for _, part := range g.Privilege.Parts() {
			if g.Table != "" && x.Catalog.Allows(g.Role, part, g.Schema, g.Table) {
				x.Notify("warning", pgerr.New(pgerrcode.PrivilegeNotRevoked, "the role %s still has %s on %s", g.Role, part, g.Table).
					WithHint("It is a superuser, or has the privilege through the schema, another role or PUBLIC."))
				return
			}
		}
	}
}
