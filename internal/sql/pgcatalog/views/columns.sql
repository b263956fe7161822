SELECT current_database(), n.nspname, c.relname, a.attname, a.attnum,
       pg_catalog.pg_get_expr(d.adbin, d.adrelid) AS column_default,
       CASE WHEN a.attnotnull THEN 'NO' ELSE 'YES' END,
       CASE WHEN t.typcategory = 'A' THEN 'ARRAY' ELSE pg_catalog.format_type(t.oid, NULL) END,
       CASE WHEN t.typcategory = 'S' AND a.atttypmod >= 0 THEN a.atttypmod - 4 END AS character_maximum_length,
       CASE WHEN t.typname NOT IN ('text', 'varchar', 'bpchar') THEN NULL
            WHEN a.atttypmod >= 0 THEN (a.atttypmod - 4) * 4
            ELSE 1073741824
       END AS character_octet_length,
       CASE t.typname
           WHEN 'int2' THEN 16 WHEN 'int4' THEN 32 WHEN 'int8' THEN 64 WHEN 'float4' THEN 24 WHEN 'float8' THEN 53
           WHEN 'numeric' THEN (nullif(a.atttypmod, -1) - 4) / 65536
       END AS numeric_precision,
       CASE WHEN t.typname IN ('int2', 'int4', 'int8', 'float4', 'float8') THEN 2
            WHEN t.typname = 'numeric' THEN 10
       END AS numeric_precision_radix,
       CASE WHEN t.typname IN ('int2', 'int4', 'int8') THEN 0
            WHEN t.typname = 'numeric' THEN (nullif(a.atttypmod, -1) - 4) % 65536
       END AS numeric_scale,
       CASE WHEN t.typname = 'date' THEN 0 WHEN t.typcategory IN ('D', 'T') THEN 6 END AS datetime_precision,
       NULL, NULL,             -- interval
       NULL, NULL, NULL,       -- character set
       NULL, NULL, NULL,       -- collation
       NULL, NULL, NULL,       -- domain
       current_database(), 'pg_catalog', t.typname AS udt_name,
       NULL, NULL, NULL,       -- scope
       NULL AS maximum_cardinality,
       a.attnum::text AS dtd_identifier,
       'NO' AS is_self_referencing,
       'NO' AS is_identity, NULL, NULL, NULL, NULL, NULL, 'NO' AS identity_cycle,
       'NEVER' AS is_generated, NULL,
       CASE c.relkind WHEN 'r' THEN 'YES' ELSE 'NO' END AS is_updatable
FROM pg_catalog.pg_attribute a
JOIN pg_catalog.pg_class c ON c.oid = a.attrelid
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
WHERE c.relkind <> 'i' AND pg_catalog.has_any_column_privilege(c.oid, 'SELECT, INSERT')
  AND (a.attacl IS NOT NULL AND pg_catalog.has_column_privilege(c.oid, a.attnum, 'SELECT') OR pg_catalog.has_table_privilege(c.oid, 'SELECT, INSERT'))
ORDER BY c.oid, a.attnum -- pickers that do not sort expect the table's order
