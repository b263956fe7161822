SELECT p.grantor, p.grantee, p.table_catalog, p.table_schema, p.table_name, c.column_name, p.privilege_type, p.is_grantable
FROM information_schema.table_privileges p
JOIN information_schema.columns c ON c.table_schema = p.table_schema AND c.table_name = p.table_name
WHERE p.privilege_type IN ('SELECT', 'INSERT', 'UPDATE', 'REFERENCES')
UNION
SELECT 'pgsearch', CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE pg_catalog.pg_get_userbyid(g.grantee) END, current_database(), n.nspname, c.relname, a.attname,
       g.privilege_type, 'NO'
FROM pg_catalog.pg_attribute a
JOIN pg_catalog.pg_class c ON c.oid = a.attrelid
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
CROSS JOIN pg_catalog.aclexplode(a.attacl) g
WHERE g.grantee = 0 OR pg_catalog.pg_has_role(g.grantee, 'USAGE')
