package pgcatalog

import (
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

const pageBytes = 8192

func init() {
	generators["pg_class"] = ofObjects("oid", (*reading).classes)
	generators["pg_attribute"] = ofObjects("attrelid", (*reading).attributes)
	generators["pg_attrdef"] = ofObjects("adrelid", (*reading).defaults)
	generators["pg_stat_all_tables"] = ofObjects("relid", (*reading).tableStatistics)
	generators["pg_am"] = infallible(func(r *reading) {
		for _, method := range tableMethods {
			r.add(row{"oid": methodOID(method), "amname": method, "amtype": "t"})
		}
		r.add(row{"oid": methodOID(indexMethod), "amname": indexMethod, "amtype": "i"})
	})
}

var tableMethods = []string{"heap", "delta", "iceberg", "parquet"}

// methodOID numbers access methods: a table's format, or the search index. Clients take those below 16384 to be built in.
func methodOID(name string) int64 {
	if name == "heap" {
		return 2
	}
	return 9001 + int64(slices.Index(tableMethods, name))
}

func (r *reading) classes(objects []*object) {
	opens := r.wants(costlyColumns["pg_class"].columns...)
	if opens {
		r.openAll(objects)
	}
	for _, o := range objects {
		values := row{
			"oid": o.oid, "relname": o.name, "relnamespace": r.schemaOID(o.schema), "relowner": ownerOID, "relkind": o.kind,
			"relhasindex": len(o.indexes) > 0, "relpersistence": "p", "relispopulated": true, "relreplident": "n", "reltuples": -1.0,
		}
		if o.isUsers() && r.wants("relacl") {
			values["relacl"] = acl(o.owner(), r.tableLetters(o))
		}
		switch {
		case o.table != nil:
			rules, _ := r.Catalog.Rules.Get(o.schema, o.name)
			values["relam"], values["relreplident"], values["relrowsecurity"] = methodOID(o.table.Format), "d", rules.RowSecurity
			if o.table.Origin == warehouse.Temporary {
				values["relpersistence"] = "t"
			}
			if r.isForDump() {
				delete(values, "relam")
			}
		case o.stored != nil:
			if values["relowner"] = r.roleOID(o.stored.Owner); o.stored.AsInvoker {
				values["reloptions"] = []any{"security_invoker=true"}
			}
		case o.index != nil:
			values["relam"], values["reloptions"] = methodOID(indexMethod), list(indexOptions(o.index, "%s=%s"))
		case o.kind == kindTable:
			values["relam"] = methodOID("heap")
		}
		if opens {
			values["relnatts"] = len(r.columns(o))
		}
		if opens && o.table != nil {
			rows, bytes, _ := r.measure(o) // -1 rows stand for unknown
			values["reltuples"], values["relpages"] = float64(rows), min(bytes/pageBytes, 1<<31-1)
		}
		r.add(values)
	}
}

// defaults has each as its SQL, which pg_get_expr hands back.
func (r *reading) defaults(objects []*object) {
	r.openAll(objects)
	for _, o := range objects {
		for i, field := range r.columns(o) {
			if text := r.shownDefault(field); text != "" {
				r.add(row{"oid": int64(r.Catalog.OID("default", o.schema, o.name, field.Name)), "adrelid": o.oid, "adnum": i + 1, "adbin": text})
			}
		}
	}
}

// defaultText spells serial as PostgreSQL does, which is how clients know that they may leave the column out.
func defaultText(field schema.Field) string {
	if field.Filler.Serial {
		return "nextval(" + command.SpellString(field.Name+"_seq") + "::regclass)"
	}
	return field.Filler.Expression
}

func (c *System) shownDefault(field schema.Field) string {
	if c.isForDump() {
		return field.Filler.Expression
	}
	return defaultText(field)
}

func (r *reading) attributes(objects []*object) {
	r.openAll(objects)
	grants := r.Catalog.ColumnGrants.All()
	for _, o := range objects {
		for i, field := range r.columns(o) {
			t := types().byOID[int64(field.Type.OID())]
			values := row{
				"attrelid": o.oid, "attname": field.Name, "attnum": i + 1, "attnotnull": field.NotNull,
				"atttypid": t.oid, "atttypmod": int64(field.Type.Modifier()), "attlen": t.size, "attbyval": t.byValue(),
				"attalign": t.align, "attstorage": t.storage, "attcollation": t.collation,
				"attstattarget": -1, "attcacheoff": -1, "attislocal": true, "atthasdef": r.shownDefault(field) != "", "attacl": columnACL(grants, o, field.Name),
			}
			if field.Type.SQL().Kind == schema.List {
				values["attndims"] = 1
			}
			r.add(values)
		}
	}
}

// tableStatistics leaves NULL the counters that pgsearch does not keep.
func (r *reading) tableStatistics(objects []*object) {
	counts := r.wants("n_live_tup")
	if counts {
		r.openAll(objects)
	}
	for _, o := range objects {
		if o.kind != kindTable {
			continue
		}
		values := row{"relid": o.oid, "schemaname": o.schema, "relname": o.name}
		if counts && o.table != nil {
			if rows, _, _ := r.measure(o); rows >= 0 {
				values["n_live_tup"] = rows
			}
		}
		r.add(values)
	}
}
