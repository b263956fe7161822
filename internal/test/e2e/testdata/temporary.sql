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
DISCARD TEMP
TABLE t
