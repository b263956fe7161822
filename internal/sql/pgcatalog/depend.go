package pgcatalog

import (
	"slices"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/db/names"
)

// As in PostgreSQL, a view has a rule called _RETURN, and it is the rule that depends on what the view reads.

func init() {
	generators["pg_rewrite"] = ofObjects("ev_class", func(r *reading, objects []*object) {
		for _, o := range objects {
			if name, _ := r.ruleOf(o); name != "" {
				r.add(row{"oid": r.ruleOID(o), "rulename": name, "ev_class": o.oid, "ev_type": "1", "ev_enabled": "O", "is_instead": o.stored != nil})
			}
		}
	})
	generators["pg_depend"] = ofObjects("", (*reading).dependencies)
	define("pg_get_ruledef(oid) text", ruleDefinition)
	define("pg_get_ruledef(oid, bool) text", ruleDefinition)
}

func (c *System) ruleOID(o *object) int64 { return int64(c.Catalog.OID("rule", o.schema, o.name)) }

// ruleOf returns no name if the object has no row in pg_rewrite.
func (c *System) ruleOf(o *object) (name string, definition func() string) {
	if o.stored != nil {
		return "_RETURN", func() string {
			return `CREATE RULE "_RETURN" AS ON SELECT TO ` + o.String() + " DO INSTEAD " + c.viewDefinition(o)
		}
	}
	if statements := c.rulesToDump(o); statements != "" {
		return "filters, masks and tags", func() string { return statements }
	}
	return "", nil
}

func ruleDefinition(c *System, args []any) (any, error) {
	all, err := c.objects()
	if err != nil {
		return nil, err
	}
	for _, o := range all.objects {
		if !o.isUsers() || c.ruleOID(o) != args[0] {
			continue
		}
		if name, definition := c.ruleOf(o); name != "" {
			return definition(), nil
		}
	}
	return nil, nil
}

func catalogOID(name string) int64 {
	return system().byName[qualifiedName{names.SystemSchema, name}].oid
}

func (r *reading) dependencies(objects []*object) {
	functions := make(map[catalog.ObjectName]*routine)
	for _, f := range r.routines().all {
		if f.stored != nil {
			functions[catalog.ObjectName{Schema: f.schema, Name: f.Name, IsFunction: true}] = f
		}
	}
	addUses := func(class string, oid int64, sql catalog.StoredSQL) {
		for _, use := range sql.Uses {
			values := row{"classid": catalogOID(class), "objid": oid, "deptype": "n"}
			if f := functions[use.ObjectName]; f != nil {
				values["refclassid"], values["refobjid"] = catalogOID("pg_proc"), f.oid
			} else if !use.IsFunction && !slices.Contains(names.SystemSchemas, use.Schema) {
				values["refclassid"], values["refobjid"] = catalogOID("pg_class"), int64(TableOID(r.Catalog, use.Schema, use.Name))
			} else {
				continue
			}
			r.add(values)
		}
	}
	for _, o := range objects {
		if o.stored != nil {
			addUses("pg_rewrite", r.ruleOID(o), o.stored.Query)
		}
	}
	for _, f := range functions {
		addUses("pg_proc", f.oid, f.stored.Body)
	}
}
