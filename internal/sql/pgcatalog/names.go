package pgcatalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

func init() {
	defineObjectName("regclass", func(c *System, text string) (int64, error) {
		o, err := c.objectByName(text)
		if err != nil {
			return 0, err
		}
		return o.oid, nil
	}, func(c *System, oid int64) (string, error) {
		o, err := c.objectByOID(oid)
		if o == nil {
			return "", err
		}
		return c.shortName(o)
	})
	define("pg_table_is_visible(oid) bool", onObject(func(c *System, o *object, _ []any) (any, error) { return c.visible(o) }))
}

var notFoundCodes = []string{
	pgerrcode.UndefinedTable, pgerrcode.UndefinedObject, pgerrcode.UndefinedFunction, pgerrcode.AmbiguousFunction, pgerrcode.InvalidSchemaName,
}

// defineObjectName adds the functions of a type such as regclass. Show returns "" for an unknown OID.
func defineObjectName(typeName string, find func(*System, string) (int64, error), show func(*System, int64) (string, error)) {
	define(typeName+"(text) "+typeName, func(c *System, args []any) (any, error) {
		text := args[0].(string)
		if text == "-" {
			return int64(0), nil
		}
		if oid, err := strconv.ParseUint(text, 10, 32); err == nil {
			return int64(oid), nil
		}
		return find(c, text)
	})
	define("to_"+typeName+"(text) "+typeName, func(c *System, args []any) (any, error) {
		oid, err := find(c, args[0].(string))
		if slices.Contains(notFoundCodes, pgerr.Code(err)) {
			return nil, nil
		}
		return oid, err
	})
	define(typeName+"out("+typeName+") text", func(c *System, args []any) (any, error) {
		oid := args[0].(int64)
		if oid == 0 {
			return "-", nil
		}
		name, err := show(c, oid)
		return cmp.Or(name, strconv.FormatInt(oid, 10)), err
	})
}

var errNameSyntax = pgerr.New(pgerrcode.InvalidName, "invalid name syntax")

// parseName reads a name, which a schema and a database may qualify.
func parseName(text string) (qualifiedName, error) {
	parts, rest := pgfunc.CutName(text)
	switch {
	case parts == nil || rest != "":
		// PostgreSQL takes any word here, even one that SQL would need quoted.
		parts = strings.Split(strings.ToLower(text), ".")
		if strings.ContainsAny(text, `" `) || slices.Contains(parts, "") {
			return qualifiedName{}, errNameSyntax
		}
	case len(parts) > 3:
		return qualifiedName{}, pgerr.New(pgerrcode.SyntaxError, "improper qualified name (too many dotted names): %s", text)
	}
	name := qualifiedName{name: parts[len(parts)-1]}
	if len(parts) > 1 {
		name.schema = parts[len(parts)-2]
	}
	return name, nil
}

func simpleName(text string) (string, error) {
	name, err := parseName(text)
	if err == nil && name.schema != "" {
		err = errNameSyntax
	}
	return name.name, err
}

func (n qualifiedName) String() string {
	return pgfunc.QuoteIdentifier(n.schema) + "." + pgfunc.QuoteIdentifier(n.name)
}

func quoteIfFound(name string) string {
	if name == "" {
		return ""
	}
	return pgfunc.QuoteIdentifier(name)
}

func (c *System) objectByName(text string) (*object, error) {
	name, err := parseName(text)
	if err != nil {
		return nil, err
	}
	o, err := c.find(name, !strings.Contains(text, `"`))
	if o != nil || err != nil {
		return o, err
	}
	if name.schema == "" {
		return nil, pgerr.New(pgerrcode.UndefinedTable, `relation "%s" does not exist`, name.name)
	}
	return nil, cmp.Or[error](c.checkSchema(name.schema),
		pgerr.New(pgerrcode.UndefinedTable, `relation "%s.%s" does not exist`, name.schema, name.name))
}

// find resolves a name as a query does. With anyCase it also finds the only object that differs
// just in case. It returns nil if there is none.
func (c *System) find(name qualifiedName, anyCase bool) (*object, error) {
	if o := system().byName[qualifiedName{cmp.Or(name.schema, names.SystemSchema), name.name}]; o != nil {
		return o, nil
	}
	all, err := c.objects()
	if err != nil {
		return nil, err
	}
	for _, in := range c.Scope().SchemasOfTables(command.Reference{Schema: sqlrewrite.Identifier{Name: name.schema}}) {
		schemaName := in.Name
		if names.IsTemporary(in) {
			schemaName = names.TemporarySchema
		} else if name.schema == "" {
			path, err := c.searchPath(false)
			if err != nil {
				return nil, err
			} else if i := slices.IndexFunc(path, func(stored string) bool { return names.Spells(in, stored) }); i >= 0 && !slices.Contains(path, in.Name) {
				schemaName = path[i]
			}
		}
		if o := all.byName[qualifiedName{schemaName, name.name}]; o != nil {
			return o, nil
		}
		if !anyCase {
			continue
		}
		alike := slices.DeleteFunc(slices.Clone(all.objects), func(o *object) bool {
			return !strings.EqualFold(o.schema, schemaName) || !strings.EqualFold(o.name, name.name)
		})
		if len(alike) == 1 {
			return alike[0], nil
		}
	}
	return nil, err
}

// visible reports whether the object's bare name finds it.
func (c *System) visible(o *object) (bool, error) {
	found, err := c.find(qualifiedName{name: o.name}, false)
	return found == o, err
}

func (c *System) shortName(o *object) (string, error) {
	visible, err := c.visible(o)
	if visible {
		return pgfunc.QuoteIdentifier(o.name), nil
	}
	return o.String(), err
}
