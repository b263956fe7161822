package schema

import "slices"

// Builtin is a PostgreSQL type that pgsearch knows.
type Builtin struct {
	OID, ArrayOID uint32
	// Name is pg_type.typname; SQLName is what format_type prints.
	Name, SQLName string
	// Size is pg_type.typlen.
	Size int16
	Type Type
}

func aliased(oid, arrayOID uint32, name, sqlName string, size int16, held Type) Builtin {
	held.Alias = oid
	return Builtin{oid, arrayOID, name, sqlName, size, held}
}

// Builtins lists the known types with PostgreSQL's own numbers.
var Builtins = []Builtin{
	{16, 1000, "bool", "boolean", 1, Of(Bool)},
	{17, 1001, "bytea", "bytea", -1, Of(Binary)},
	{20, 1016, "int8", "bigint", 8, Of(Int64)},
	{21, 1005, "int2", "smallint", 2, Of(Int16)},
	{23, 1007, "int4", "integer", 4, Of(Int32)},
	{25, 1009, "text", "text", -1, Of(String)},
	{700, 1021, "float4", "real", 4, Of(Float32)},
	{701, 1022, "float8", "double precision", 8, Of(Float64)},
	{1082, 1182, "date", "date", 4, Of(Date)},
	{1083, 1183, "time", "time without time zone", 8, Of(Time)},
	{1114, 1115, "timestamp", "timestamp without time zone", 8, Of(TimestampNTZ)},
	{1184, 1185, "timestamptz", "timestamp with time zone", 8, Of(Timestamp)},
	{1186, 1187, "interval", "interval", 16, Of(Interval)},
	{1700, 1231, "numeric", "numeric", -1, Of(Decimal)},
	{2950, 2951, "uuid", "uuid", 16, Of(UUID)},
	{3802, 3807, "jsonb", "jsonb", -1, Of(JSON)},

	aliased(18, 1002, "char", `"char"`, 1, Of(String)),
	aliased(19, 1003, "name", "name", 64, Of(String)),
	aliased(22, 1006, "int2vector", "int2vector", -1, ListOf(Of(Int16))),
	aliased(24, 1008, "regproc", "regproc", 4, Of(Int64)),
	aliased(26, 1028, "oid", "oid", 4, Of(Int64)),
	aliased(28, 1011, "xid", "xid", 4, Of(Int64)),
	aliased(30, 1013, "oidvector", "oidvector", -1, ListOf(Type{Kind: Int64, Alias: 26})),
	aliased(114, 199, "json", "json", -1, Of(JSON)),
	aliased(194, 0, "pg_node_tree", "pg_node_tree", -1, Of(String)),
	aliased(705, 0, "unknown", "unknown", -2, Of(String)),
	aliased(869, 1041, "inet", "inet", -1, Of(String)),
	aliased(1033, 1034, "aclitem", "aclitem", 12, Of(String)),
	aliased(1042, 1014, "bpchar", "character", -1, Of(String)),
	aliased(1043, 1015, "varchar", "character varying", -1, Of(String)),
	aliased(2202, 2207, "regprocedure", "regprocedure", 4, Of(Int64)),
	aliased(2204, 2209, "regoperator", "regoperator", 4, Of(Int64)),
	aliased(2205, 2210, "regclass", "regclass", 4, Of(Int64)),
	aliased(2206, 2211, "regtype", "regtype", 4, Of(Int64)),
	aliased(2249, 2287, "record", "record", -1, Of(String)),
	aliased(2278, 0, "void", "void", 4, Of(String)),
	aliased(4072, 4073, "jsonpath", "jsonpath", -1, Of(String)),
	aliased(4089, 4090, "regnamespace", "regnamespace", 4, Of(Int64)),
	aliased(4096, 4097, "regrole", "regrole", 4, Of(Int64)),
}

var builtinByOID = func() map[uint32]Builtin {
	byOID := make(map[uint32]Builtin)
	for _, b := range Builtins {
		byOID[b.OID] = b
		if b.ArrayOID != 0 {
			byOID[b.ArrayOID] = Builtin{b.ArrayOID, 0, "_" + b.Name, b.SQLName + "[]", -1, ListOf(b.Type)}
		}
	}
	return byOID
}()

// ByOID finds a known type, or an array of one.
func ByOID(oid uint32) (Builtin, bool) {
	b, ok := builtinByOID[oid]
	return b, ok
}

// ByName finds a known type by its pg_type.typname.
func ByName(name string) (Builtin, bool) {
	if len(name) > 1 && name[0] == '_' {
		element, _ := ByName(name[1:])
		return ByOID(element.ArrayOID)
	}
	i := slices.IndexFunc(Builtins, func(b Builtin) bool { return b.Name == name })
	if i < 0 {
		return Builtin{}, false
	}
	return Builtins[i], true
}
