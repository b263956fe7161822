-- What the tests of pg_dump dump. The views' names sort against the order in which they must be made.
CREATE SCHEMA app;
CREATE TABLE logs (id bigserial, event_time timestamptz DEFAULT now(), level text NOT NULL DEFAULT 'INFO', message text,
    latency double precision, cost numeric(10, 2), tags text[], attrs jsonb, raw bytea);
INSERT INTO logs (level, message, latency, cost, tags, attrs, raw) VALUES
    ('ERROR', E'a\tb\\\n\\.', 0.1::float8 + 0.2, 1.5, '{a,"b c",NULL}', '{"a": [1, null]}', '\x00ff'),
    ('ERROR', 'refused', 1e-300, -3, '{}', '7', ''), ('INFO', 'hidden', NULL, NULL, NULL, NULL, NULL);
CREATE TABLE nested (s STRUCT<a: INT, t: TIMESTAMP>, m MAP<STRING, INT>, l ARRAY<STRUCT<x: DOUBLE>>, tiny TINYINT, part STRING) PARTITIONED BY (part);
INSERT INTO nested VALUES ('{"a": 1, "t": "2024-01-01T00:00:00Z"}', '{"k": 1}', '[{"x": 1.5}]', 1, 'p'), (NULL, NULL, NULL, NULL, NULL);
CREATE TABLE app."Odd Name" ("select" int, day date);
INSERT INTO app."Odd Name" VALUES (1, '2020-01-02');

CREATE FUNCTION twice(n int) RETURNS int RETURN n * 2;
CREATE FUNCTION thrice(n int) RETURNS int LANGUAGE sql AS $$ SELECT n + twice(n) -- a query $$;
CREATE VIEW z_errors AS SELECT id, twice(2) AS four, thrice(2) AS six, 'logs' AS word FROM logs WHERE level = 'ERROR';
CREATE FUNCTION errors() RETURNS bigint SECURITY DEFINER RETURN (SELECT count(*) FROM z_errors);
CREATE VIEW app.a_top (x) AS SELECT id FROM z_errors;
CREATE VIEW a_star WITH (security_invoker) AS SELECT * FROM app."Odd Name";
ALTER TABLE app."Odd Name" ADD COLUMN later text;
CREATE VIEW shadowed AS WITH logs AS (SELECT id FROM logs), more AS (SELECT id FROM logs) SELECT max(id), errors() FROM more JOIN logs USING (id);

GRANT SELECT, INSERT, DELETE ON logs TO team;
GRANT SELECT (day), DELETE ON app."Odd Name" TO ana;
GRANT SELECT ON z_errors TO PUBLIC;
GRANT CREATE ON SCHEMA app TO ana;
ALTER TABLE logs ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON logs FOR SELECT TO team USING (id <= twice(1));
SET ROLE ana;
CREATE VIEW app.anas AS SELECT message FROM logs;
RESET ROLE;
GRANT SELECT ON app.anas TO team;
