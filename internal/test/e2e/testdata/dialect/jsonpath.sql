-- The SQL around jsonpath. TestPathsMeanWhatTheyDoInPostgreSQL has the language itself.
SELECT jsonb_path_query(attrs, '$.region') FROM logs WHERE id = 4
SELECT id, r FROM logs, jsonb_path_query(attrs, 'strict $.* ? (@.type() == $kind)', '{"kind": "number"}') r WHERE id < 9
SELECT id, attrs @? '$.region ? (@ starts with "e")', attrs @@ '$.retries > 1', jsonb_path_query_first(extra, '$.*'), jsonb_path_query_array(extra, '$.**') FROM logs WHERE id < 30
SELECT count(*) FROM logs WHERE attrs @@ '$.retries == 2.0' OR NOT attrs @? '$ ? (@.region != "eu")'
SELECT count(*) FROM logs WHERE jsonb_path_match(attrs, '$.retries == $n', jsonb_build_object('n', id % 3))
SELECT id, jsonb_path_query(attrs, ('$.' || CASE WHEN ok THEN 'region' ELSE 'retries' END)::jsonpath) FROM logs WHERE id < 9
SELECT jsonb_path_exists(path => 'strict $.a', target => '{}', silent => true), jsonb_path_exists('{}', NULL), '{}'::jsonb @@ '$x == null', jsonb_path_exists_opr('1', '$'), jsonb_path_match_opr('1', '$')
SELECT '$.a[*]?(@>1e2)'::jsonpath, pg_typeof('$'::jsonpath)::text, 'lax $.a'::text::jsonpath::text, ARRAY['$.a'::jsonpath], '{$.a,NULL}'::jsonpath[], to_jsonb('$.a'::jsonpath)
SELECT count(*) FROM logs WHERE attrs @? ANY (ARRAY['$.nothing', '$.retries ? (@ == 1)']::jsonpath[])
SELECT count(*) FROM logs WHERE jsonb_path_exists(attrs, 'strict $.nothing ? (@ == "a")') -- error 2203A
SELECT jsonb_path_query('1', '$', '[]') -- error 22023
SELECT jsonb_path_query('1', '$ ? (@ == $x)', silent => true) -- error 42704
SELECT attrs @? '$.'::text FROM logs -- error 42883
SELECT message::jsonpath FROM logs -- error 42601
SELECT ''::jsonpath -- error 22P02
SELECT jsonb_path_query('"2026-01-02"', '$.datetime() < "2026-01-02 00:00:00+01".datetime()', silent => true) -- error 0A000
SET TimeZone = 'Asia/Kolkata'
SELECT jsonb_path_query_array_tz('["2026-01-02", "2026-01-01 23:59:59", "2026-01-01T18:30:00+00", "18:30:00"]', '$[*].datetime() ? (@ == "2026-01-01 19:30:00+01".datetime())')
SELECT jsonb_path_match_tz('"12:00:00"', '$.datetime() == "12:00:00+05:30".datetime()'), jsonb_path_exists_tz('1', '$'), jsonb_path_query_first_tz('1', '$'), jsonb_path_query_tz('1', '$')
SET TimeZone = 'UTC'
