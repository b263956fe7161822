package pgcatalog

import (
	"strings"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

const publicComment = "standard public schema"

func init() {
	generators["pg_description"] = infallible(func(r *reading) {
		r.add(row{"objoid": publicSchemaOID, "classoid": catalogOID("pg_namespace"), "description": publicComment})
	})
	define("obj_description(oid) text", objectDescription)
	define("obj_description(oid, name) text", objectDescription)
	viewDefinition := onObject(func(c *System, o *object, _ []any) (any, error) { return schema.OrNull(c.viewDefinition(o)), nil })
	for _, arguments := range []string{"oid", "oid, bool", "oid, int4", "text", "text, bool"} {
		define("pg_get_viewdef("+arguments+") text", viewDefinition)
	}
	for _, arguments := range []string{"oid", "oid, bool"} {
		define("pg_get_expr(pg_node_tree, "+arguments+") text", func(_ *System, args []any) (any, error) { return args[0], nil })
	}
	define("pg_options_to_table(_text) record", optionRows).returnsRows("option_name:text option_value:text")

	// These describe things that pgsearch does not have, so no OID names one.
	defineConstant(nil,
		"col_description(oid, int4) text", "shobj_description(oid, name) text",
		"pg_get_constraintdef(oid) text", "pg_get_constraintdef(oid, bool) text",
		"pg_get_triggerdef(oid) text", "pg_get_triggerdef(oid, bool) text",
		"pg_get_partkeydef(oid) text", "pg_get_partition_constraintdef(oid) text",
		"pg_get_serial_sequence(text, text) text", "pg_sequence_last_value(regclass) int8",
		"pg_get_statisticsobjdef(oid) text", "pg_get_statisticsobjdef_columns(oid) text", "pg_statistics_obj_is_visible(oid) bool",
		"pg_relation_filepath(regclass) text", "pg_relation_filenode(regclass) oid", "pg_stat_get_numscans(oid) int8",
		"pg_conversion_is_visible(oid) bool", "pg_ts_config_is_visible(oid) bool",
		"pg_ts_dict_is_visible(oid) bool", "pg_ts_parser_is_visible(oid) bool", "pg_ts_template_is_visible(oid) bool")
	defineConstant(false,
		"pg_relation_is_publishable(regclass) bool", "pg_is_other_temp_schema(oid) bool",
		"pg_indexam_has_property(oid, text) bool", "pg_index_has_property(regclass, text) bool",
		"pg_index_column_has_property(regclass, int4, text) bool",
		"pg_column_is_updatable(regclass, int2, bool) bool") // there is no UPDATE
	defineConstant(true, "pg_collation_is_visible(oid) bool", "pg_opclass_is_visible(oid) bool", "pg_opfamily_is_visible(oid) bool")
	defineConstant("", "pg_tablespace_location(oid) text")
	noRows := func(*System, []any) (any, error) { return []any{}, nil }
	define("pg_available_extensions() record", noRows).returnsRows("name:name default_version:text comment:text")
	define("pg_partition_ancestors(regclass) record", noRows).returnsRows("relid:regclass")
	define("pg_partition_tree(regclass) record", noRows).returnsRows("relid:regclass parentrelid:regclass isleaf:bool level:int4")
}

// objectDescription says why a broken table cannot be read, which psql's \dt+ then shows.
func objectDescription(c *System, args []any) (any, error) {
	oid := args[0].(int64)
	if oid == publicSchemaOID {
		return publicComment, nil
	}
	o, err := c.objectByOID(oid)
	if o == nil || o.table == nil || !c.mayRead(o) {
		return nil, err
	}
	if _, err := c.open(o); err != nil {
		return "cannot be read: " + err.Error(), nil
	}
	return nil, nil
}

func optionRows(_ *System, args []any) (any, error) {
	rows := []any{}
	for _, option := range args[0].([]any) {
		text, _ := option.(string)
		if name, value, valued := strings.Cut(text, "="); valued {
			rows = append(rows, []any{name, value})
		} else {
			rows = append(rows, []any{option, nil})
		}
	}
	return rows, nil
}
