SELECT r.rolname, r.oid, ARRAY(SELECT m.member FROM pg_catalog.pg_auth_members m WHERE m.roleid = r.oid)
FROM pg_catalog.pg_roles r
WHERE NOT r.rolcanlogin
