package pgcatalog

import (
	"cmp"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// typeTraits has what schema.Builtins leaves out: one character each for category, alignment and
// storage; then * if the type is preferred in its category, and _ if that stands between its name
// and "in", "out", "recv" or "send" in the names of its functions.
var typeTraits = map[string]string{
	"bool": "Bcp*", "bytea": "Uix", "char": "Zcp", "name": "Scp", "text": "Six*", "bpchar": "Six", "varchar": "Six",
	"int2": "Nsp", "int4": "Nip", "int8": "Ndp", "float4": "Nip", "float8": "Ndp*", "numeric": "Nim_",
	"date": "Dip_", "time": "Ddp_", "timestamp": "Ddp_", "timestamptz": "Ddp*_", "interval": "Tdp*_",
	"uuid": "Ucp_", "json": "Uix_", "jsonb": "Uix_", "inet": "Iim*_", "aclitem": "Uip", "xid": "Uip", "pg_node_tree": "Zix_",
	"oid": "Nip*", "regproc": "Nip", "regprocedure": "Nip", "regclass": "Nip", "regtype": "Nip", "regnamespace": "Nip", "regrole": "Nip",
	"jsonpath": "Uix_", "int2vector": "Aip", "oidvector": "Aip",
	"regoperator": "Nip", "trigger": "Pip_", "event_trigger": "Pip_", "internal": "Pdp_",
	"unknown": "Xcp", "record": "Pdx_", "void": "Pip_", "any": "Pip_", "anyarray": "Pdx_", "anyelement": "Pip_",
}

// pseudoTypes occur only in functions' signatures, or in clients' questions about those.
var pseudoTypes = []schema.Builtin{
	{OID: 2276, Name: "any", SQLName: `"any"`, Size: 4},
	{OID: 2277, Name: "anyarray", SQLName: "anyarray", Size: -1},
	{OID: 2283, Name: "anyelement", SQLName: "anyelement", Size: 4},
	{OID: 2279, Name: "trigger", SQLName: "trigger", Size: 4},
	{OID: 2281, Name: "internal", SQLName: "internal", Size: 8},
	{OID: 3838, Name: "event_trigger", SQLName: "event_trigger", Size: 4},
}

const (
	defaultCollation = int64(100)
	cCollation       = int64(950)
)

// pgType is a row of pg_type.
type pgType struct {
	oid, array, element, size, collation int64
	name, sqlName                        string
	kind, category, align, storage       string
	preferred                            bool
	// functionPrefix starts the names of its input and output functions.
	functionPrefix string
}

func (t *pgType) byValue() bool { return t.size > 0 && t.size <= 8 }

func (t *pgType) isArray() bool { return t.functionPrefix == "array_" }

type typeList struct {
	all    []*pgType
	byOID  map[int64]*pgType
	byName map[string]*pgType
}

var types = sync.OnceValue(func() *typeList {
	l := &typeList{byOID: make(map[int64]*pgType), byName: make(map[string]*pgType)}
	for _, builtins := range [][]schema.Builtin{schema.Builtins, pseudoTypes} {
		for _, builtin := range builtins {
			t := describeType(builtin)
			l.all = append(l.all, t)
			if t.array != 0 {
				l.all = append(l.all, arrayOf(t))
			}
		}
	}
	for _, t := range l.all {
		l.byOID[t.oid], l.byName[t.name] = t, t
	}
	return l
})

func describeType(b schema.Builtin) *pgType {
	traits := cmp.Or(typeTraits[b.Name], "Uix")
	t := &pgType{
		oid: int64(b.OID), array: int64(b.ArrayOID), size: int64(b.Size), name: b.Name, sqlName: b.SQLName,
		kind: "b", category: traits[:1], align: traits[1:2], storage: traits[2:3],
		preferred: strings.Contains(traits, "*"), functionPrefix: b.Name + strings.TrimPrefix(traits[3:], "*"),
	}
	switch {
	case t.category == "P" || t.category == "X":
		t.kind = "p"
	case t.category == "A":
		t.element = int64(b.Type.Element().OID())
	case t.name == "name":
		t.element, t.collation = pgtype.QCharOID, cCollation
	case t.category == "S" || t.name == "pg_node_tree":
		t.collation = defaultCollation
	}
	return t
}

func arrayOf(element *pgType) *pgType {
	t := &pgType{
		oid: element.array, element: element.oid, size: -1, collation: element.collation,
		name: "_" + element.name, sqlName: element.sqlName + "[]",
		kind: element.kind, category: "A", align: "i", storage: "x", functionPrefix: "array_",
	}
	if element.align == "d" {
		t.align = "d"
	}
	if element.kind == "p" {
		t.category = "P"
	}
	return t
}

// typeFunctions gives the ending of each function's name by its column in pg_type.
var typeFunctions = map[string]string{"typinput": "in", "typoutput": "out", "typreceive": "recv", "typsend": "send"}

func init() {
	generators["pg_type"] = infallible(func(r *reading) {
		for _, t := range types().all {
			values := row{
				"oid": t.oid, "typname": t.name, "typnamespace": systemSchemaOID, "typowner": ownerOID, "typlen": t.size,
				"typbyval": t.byValue(), "typtype": t.kind, "typcategory": t.category, "typispreferred": t.preferred,
				"typisdefined": true, "typdelim": ",", "typelem": t.element, "typarray": t.array,
				"typalign": t.align, "typstorage": t.storage, "typtypmod": -1, "typcollation": t.collation,
			}
			for column, ending := range typeFunctions {
				if r.wants(column) {
					values[column] = r.routines().byName[t.functionPrefix+ending][0].oid
				}
			}
			r.add(values)
		}
	})
	collation := func(oid int64, name, provider string, locale any) row {
		return row{
			"oid": oid, "collname": name, "collnamespace": systemSchemaOID, "collowner": ownerOID, "collprovider": provider,
			"collisdeterministic": true, "collencoding": -1, "collcollate": locale, "collctype": locale,
		}
	}
	generators["pg_collation"] = fixed(collation(defaultCollation, "default", "d", nil),
		collation(cCollation, "C", "c", "C"), collation(cCollation+1, "POSIX", "c", "POSIX"))
}
