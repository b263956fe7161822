package pgcatalog

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// holder says whether a role has a privilege, named in upper case, on some object.
type holder func(role, privilege string) bool

var (
	columnPrivileges = []string{"SELECT", "INSERT", "UPDATE", "REFERENCES"}
	tablePrivileges  = append([]string{"DELETE", "TRUNCATE", "TRIGGER", "MODIFY"}, columnPrivileges...)
)

func init() {
	definePrivilege("has_table_privilege", "", tablePrivileges, tableHolder)
	definePrivilege("has_any_column_privilege", "", columnPrivileges, func(c *System, args []any) (holder, error) {
		return c.someColumnsHolder(args, func(granted []string) bool { return len(granted) > 0 })
	})
	definePrivilege("has_column_privilege", "text, ", columnPrivileges, columnHolder)
	definePrivilege("has_column_privilege", "int2, ", columnPrivileges, columnHolder)
	definePrivilege("has_schema_privilege", "", []string{"USAGE", "CREATE"}, schemaHolder)
	definePrivilege("has_database_privilege", "", []string{"CONNECT", "CREATE", "TEMP", "TEMPORARY"}, func(c *System, _ []any) (holder, error) {
		return func(role, privilege string) bool {
			return privilege != "CREATE" || c.isSuperuser(role)
		}, nil
	})
	for name, privilege := range map[string]string{"has_function_privilege": "EXECUTE", "has_type_privilege": "USAGE"} {
		definePrivilege(name, "", []string{privilege}, func(*System, []any) (holder, error) {
			return func(string, string) bool { return true }, nil
		})
	}
	definePrivilege("has_sequence_privilege", "", []string{"USAGE", "SELECT", "UPDATE"}, func(*System, []any) (holder, error) { return nil, nil })
	definePrivilege("pg_has_role", "", []string{"MEMBER", "USAGE"}, func(c *System, args []any) (holder, error) {
		other, err := c.roleArgument(args[0])
		return func(role, privilege string) bool {
			return slices.Contains(c.Catalog.RolesOf(role, privilege == "USAGE"), other) || c.isSuperuser(role)
		}, err
	})
}

// definePrivilege adds every form of an inquiry: with and without a role, and with the role and
// the object given by name or OID. Find gets the arguments between the role and the privileges, and
// returns nil for an unknown OID.
func definePrivilege(name, more string, known []string, find func(c *System, args []any) (holder, error)) {
	for _, roleType := range []string{"", "name, ", "oid, "} {
		for _, objectType := range []string{"text, ", "oid, "} {
			define(name+"("+roleType+objectType+more+"text) bool", func(c *System, args []any) (any, error) {
				role := c.actor().Role
				if roleType != "" {
					var err error
					if role, err = c.roleArgument(args[0]); err != nil {
						return nil, err
					}
					args = args[1:]
				}
				holds, err := find(c, args[:len(args)-1])
				if holds == nil || err != nil {
					return nil, err
				}
				return c.holdsAny(holds, role, args[len(args)-1].(string), known)
			})
		}
	}
}

func (c *System) roleArgument(role any) (string, error) {
	switch name, named := role.(string); {
	case !named:
		return c.roleByOID(role.(int64)), nil
	case name == catalog.Public:
		return name, nil
	default:
		return name, c.checkRole(name)
	}
}

func (c *System) holdsAny(holds holder, role, privileges string, known []string) (bool, error) {
	held := false
	for given := range strings.SplitSeq(privileges, ",") {
		given = strings.TrimSpace(given)
		privilege, mayGrant := strings.CutSuffix(strings.ToUpper(given), " WITH GRANT OPTION")
		if !slices.Contains(known, privilege) {
			return false, pgerr.New(pgerrcode.InvalidParameterValue, `unrecognized privilege type: "%s"`, given)
		}
		held = held || holds(role, privilege) && (!mayGrant || c.isSuperuser(role))
	}
	return held, nil
}

// allows is catalog.Allows, but also answers for PUBLIC itself.
func (c *System) allows(role string, privilege catalog.Privilege, schemaName, table string) bool {
	if role == catalog.Public {
		return includes(c.granted(schemaName, table)[role], privilege)
	}
	return c.Catalog.Allows(role, privilege, schemaName, table)
}

func (c *System) mayRead(table *object) bool {
	if table.table != nil && table.table.IsDraft() {
		return c.actor().CheckOnDraft(auth.Inspect, table.table.Owner, table.name) == nil
	}
	return c.actor().May(auth.Inspect, table.schema, table.name)
}

// objectArgument finds a relation by its name, or by its OID, for which it may return nil.
func (c *System) objectArgument(relation any) (*object, error) {
	if name, named := relation.(string); named {
		return c.objectByName(name)
	}
	return c.objectByOID(relation.(int64))
}

func tableHolder(c *System, args []any) (holder, error) {
	o, err := c.objectArgument(args[0])
	if o == nil {
		return nil, err
	}
	return func(role, privilege string) bool {
		switch {
		case c.isSuperuser(role):
			return true
		case o.table != nil && o.table.IsDraft():
			return auth.As(c.Catalog, role).CheckOnDraft(auth.Read, o.table.Owner, o.name) == nil
		case !o.isUsers():
			return privilege == "SELECT" && o.index == nil && o.name != "pg_authid" && o.name != "pg_shadow"
		}
		needed, grantable := tableNeeds[privilege]
		return grantable && c.allows(role, needed, o.schema, o.name)
	}, nil
}

func columnHolder(c *System, args []any) (holder, error) {
	o, err := c.objectArgument(args[0])
	if o == nil {
		return nil, err
	}
	fields := c.columns(o)
	number, numbered := args[1].(int64)
	if !numbered {
		if number = columnNumber(fields, args[1].(string)); number == 0 {
			return nil, pgerr.New(pgerrcode.UndefinedColumn, `column "%s" of relation "%s" does not exist`, args[1], o.name)
		}
	} else if number < 1 || number > int64(len(fields)) {
		return nil, nil
	}
	return c.someColumnsHolder(args, func(granted []string) bool { return slices.Contains(granted, fields[number-1].Name) })
}

// someColumnsHolder is tableHolder, but also takes grants of enough columns.
func (c *System) someColumnsHolder(args []any, areEnough func(granted []string) bool) (holder, error) {
	onTable, err := tableHolder(c, args)
	if onTable == nil {
		return nil, err
	}
	o, err := c.objectArgument(args[0])
	return func(role, privilege string) bool {
		return onTable(role, privilege) || privilege == "SELECT" && areEnough(auth.As(c.Catalog, role).LimitOn(o.schema, o.name).Columns)
	}, err
}

func schemaHolder(c *System, args []any) (holder, error) {
	name, named := args[0].(string)
	var err error
	if named {
		err = c.checkSchema(name)
	} else {
		name, err = c.schemaByOID(args[0].(int64))
	}
	if name == "" {
		return nil, err
	}
	return func(role, privilege string) bool {
		return privilege == "USAGE" || c.allows(role, catalog.CreateTable, name, "")
	}, err
}
