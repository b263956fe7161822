CREATE GLOBAL TEMPORARY TABLE t (id int PRIMARY KEY, n serial, x float, at timestamp DEFAULT '2026-03-05 10:00', note text UNIQUE)
CREATE TEMP TABLE t (id int)
CREATE TEMP TABLE IF NOT EXISTS t (id int)
INSERT INTO t (id, x) VALUES (1, 0.1), (2, 1e300) RETURNING *
INSERT INTO pg_temp.t AS new (id, note) VALUES (3, 'a') RETURNING new.n, upper(note)
INSERT INTO t (id) VALUES (1)
INSERT INTO t (id, note) VALUES (4, 'a')
INSERT INTO t (note) VALUES ('b')
DELETE FROM t WHERE id = 1
INSERT INTO t (id, n) VALUES (1, 0)
TABLE t
CREATE INDEX ON t (id)
ANALYZE t
CREATE TEMP TABLE empty (a, b) AS SELECT id, x, note FROM t WITH NO DATA
TABLE empty
CREATE TEMP TABLE wide (a, b) AS SELECT 1
SELECT id INTO TEMP TABLE copied FROM t UNION SELECT 9
TABLE copied
CREATE TEMP TABLE alike (LIKE t)
INSERT INTO alike (id) VALUES (1)
CREATE TEMP TABLE emptied (id int) ON COMMIT DELETE ROWS
BEGIN
CREATE TEMP TABLE brief ON COMMIT DROP AS SELECT id FROM t
INSERT INTO emptied TABLE brief
TABLE emptied
COMMIT
TABLE emptied
TABLE brief
BEGIN
DROP TABLE t
CREATE TEMP TABLE t (other text)
SAVEPOINT s
INSERT INTO t VALUES ('x')
SELECT 1 / (count(*) - 1) FROM t
ROLLBACK TO s
TABLE t
ROLLBACK
TABLE t
SELECT relname, relkind, pg_table_is_visible(oid) FROM pg_class WHERE relnamespace = pg_my_temp_schema() AND relkind = 'r'
SELECT attname, format_type(atttypid, atttypmod), attnotnull FROM pg_attribute WHERE attrelid = 'pg_temp.t'::regclass AND attnum > 0
DROP TABLE copied, missing
DROP TABLE IF EXISTS copied, missing
TABLE copied
CREATE TEMP TABLE typed (u uuid PRIMARY KEY, ip inet, at time(6) without time zone, us uuid[], ips inet[])
INSERT INTO typed VALUES ('FFEEBC99-9C0B-4EF8-BB6D-6BB9BD380A11', '10.0.0.1', '23:59:59.5', '{a0eebc999c0b4ef8bb6d6bb9bd380a11,NULL}', '{::1}'), (md5('a')::uuid, '9.0.0.0/8', '24:00', '{}', NULL)
INSERT INTO typed (u, ip) VALUES (md5('b')::uuid, '2001:DB8:0::1'), (md5('c')::uuid, NULL), (md5('d')::uuid, '10.0.0.1/32')
INSERT INTO typed (u) VALUES ('ffeebc999c0b4ef8bb6d6bb9bd380a11')
INSERT INTO typed (u) VALUES ('x')
INSERT INTO typed (u, ip) VALUES (md5('e')::uuid, 'x')
SELECT * FROM typed ORDER BY u
SELECT u FROM typed ORDER BY u DESC LIMIT 1
SELECT ip FROM typed ORDER BY ip LIMIT 1
SELECT min(ip), max(ip), min(at), max(at) FROM typed
SELECT ip, count(*) FROM typed GROUP BY ip ORDER BY ip
SELECT u FROM typed WHERE ip > '9.255.0.0' AND ip << '10.0.0.0/8' ORDER BY u
SELECT u FROM typed WHERE ip = '2001:db8::0:1' OR ip IN ('9.0.0.0/8', '::2') OR '0::1' = ANY (ips) ORDER BY u
SELECT u FROM typed WHERE ip::text LIKE '2001%' OR u > 'f0000000-0000-0000-0000-000000000000' OR at = '24:00' ORDER BY u
SELECT count(*) FROM typed WHERE u IN (SELECT md5(id::text)::uuid FROM t UNION SELECT md5('a')::uuid)
DELETE FROM typed WHERE u = md5('c')::uuid
CREATE TEMP TABLE retyped AS SELECT u, ip, at, us FROM typed
CREATE TEMP TABLE keyed (LIKE typed INCLUDING DEFAULTS INCLUDING INDEXES)
INSERT INTO keyed (u) SELECT u FROM retyped, generate_series(1, 2)
SELECT * FROM retyped ORDER BY u
CREATE UNIQUE INDEX ON retyped (ip)
ALTER TABLE retyped ADD PRIMARY KEY (at)
ALTER TABLE retyped ADD CONSTRAINT one PRIMARY KEY (u)
INSERT INTO retyped TABLE retyped
BEGIN
CREATE TABLE migrated (id serial PRIMARY KEY, name text)
INSERT INTO migrated (name) VALUES ('a'), ('b')
ALTER TABLE migrated ADD COLUMN n int NOT NULL DEFAULT 7, ADD COLUMN code text UNIQUE, ADD rank serial
ALTER TABLE migrated ADD COLUMN IF NOT EXISTS n int
ALTER TABLE migrated ALTER n SET DEFAULT 8
CREATE UNIQUE INDEX by_name ON migrated (name)
SAVEPOINT s
ALTER TABLE migrated ADD COLUMN undone int
INSERT INTO migrated (name) VALUES ('a')
ROLLBACK TO s
ALTER TABLE migrated ADD COLUMN lacking int NOT NULL
ROLLBACK TO s
ALTER TABLE migrated ADD COLUMN name int
ROLLBACK TO s
INSERT INTO migrated (name, code) VALUES ('c', 'x')
COMMIT
INSERT INTO migrated (name, code) VALUES ('d', 'x')
SELECT name, n, code, id > 2, rank > 2 FROM migrated ORDER BY id
DISCARD TEMP
TABLE t
