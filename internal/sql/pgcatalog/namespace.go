package pgcatalog

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// PostgreSQL's own numbers, on which some clients rely.
const (
	ownerOID             = int64(10)
	systemSchemaOID      = int64(11)
	publicSchemaOID      = int64(2200)
	informationSchemaOID = int64(13207)
	tablespaceOID        = int64(1663)
	utf8Encoding         = int64(6)
)

var fixedSchemaOIDs = map[string]int64{names.SystemSchema: systemSchemaOID, "public": publicSchemaOID, names.InformationSchema: informationSchemaOID}

func init() {
	generators["pg_namespace"] = func(r *reading) error {
		names, err := r.schemas()
		for _, name := range names {
			r.add(row{"oid": r.schemaOID(name), "nspname": name, "nspowner": ownerOID, "nspacl": r.schemaACL(name)})
		}
		return err
	}
	// Every database name leads to the same lake, so only the one in use is listed.
	generators["pg_database"] = infallible(func(r *reading) {
		r.add(row{
			"oid": r.databaseOID(), "datname": r.Own.Database, "datdba": ownerOID, "encoding": utf8Encoding,
			"datlocprovider": "c", "datallowconn": true, "datconnlimit": -1, "dattablespace": tablespaceOID,
			"datcollate": "C.UTF-8", "datctype": "C.UTF-8",
		})
	})
	generators["pg_tablespace"] = fixed(row{"oid": tablespaceOID, "spcname": "pg_default", "spcowner": ownerOID})

	define("current_schema() name", func(c *System, _ []any) (any, error) {
		path, err := c.searchPath(false)
		if len(path) == 0 {
			return nil, err
		}
		return path[0], nil
	})
	define("current_schemas(bool) _name", func(c *System, args []any) (any, error) {
		path, err := c.searchPath(args[0].(bool))
		return list(path), err
	})
	define("pg_my_temp_schema() oid", func(c *System, _ []any) (any, error) {
		if !c.Scope().Private.HasTemporary() {
			return int64(0), nil
		}
		return c.schemaOID(names.TemporarySchema), nil
	})
	defineObjectName("regnamespace", func(c *System, text string) (int64, error) {
		name, err := simpleName(text)
		if err != nil {
			return 0, err
		}
		return c.schemaOID(name), c.checkSchema(name)
	}, func(c *System, oid int64) (string, error) {
		name, err := c.schemaByOID(oid)
		return quoteIfFound(name), err
	})
}

func (c *System) databaseOID() int64 {
	return int64(c.Catalog.OID("database", c.Own.Database))
}

func (c *System) schemaOID(name string) int64 {
	if oid, ok := fixedSchemaOIDs[name]; ok {
		return oid
	}
	return int64(c.Catalog.OID("schema", name))
}

func (c *System) listSchemas() ([]string, error) {
	tables, err := c.tables()
	all := slices.Concat(c.Warehouse.SchemasOf(tables), names.SystemSchemas)
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), c.isLeftOutOfDump), err
}

// schemaByOID returns "" if there is none.
func (c *System) schemaByOID(oid int64) (string, error) {
	names, err := c.schemas()
	if i := slices.IndexFunc(names, func(name string) bool { return c.schemaOID(name) == oid }); i >= 0 {
		return names[i], nil
	}
	return "", err
}

func (c *System) checkSchema(name string) error {
	names, err := c.schemas()
	if err == nil && !slices.Contains(names, name) {
		return pgerr.New(pgerrcode.InvalidSchemaName, `schema "%s" does not exist`, name)
	}
	return err
}

// searchPath lists the schemas that are searched, with pg_catalog if asked for though unnamed.
func (c *System) searchPath(implicit bool) ([]string, error) {
	path, err := c.path()
	if implicit && !slices.Contains(path, names.SystemSchema) {
		path = slices.Concat([]string{names.SystemSchema}, path)
	}
	if implicit && c.Scope().Private.HasTemporary() {
		path = slices.Concat([]string{names.TemporarySchema}, path)
	}
	return path, err
}
