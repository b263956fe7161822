SELECT pg_catalog.pg_get_userbyid(member), pg_catalog.pg_get_userbyid(roleid), 'NO'
FROM pg_catalog.pg_auth_members
WHERE pg_catalog.pg_has_role(member, 'USAGE')
