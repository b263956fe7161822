-- Rows from JSON, of a table's type or by a list of columns.
SELECT * FROM jsonb_populate_record(NULL::logs, '{"id": 7, "event_time": "2026-01-02T03:04:05.678901234Z", "day": "2026-01-02", "level": 5, "message": {"a": [1]}, "Detail": "x", "status": "200", "latency": 1e-3, "cost": 1.005, "ok": true, "tags": ["a", null, 1, {"b": 2}], "attrs": {"region": "eu"}, "extra": "text", "other": 1}')
SELECT * FROM json_populate_record(NULL::public.logs, ' {"id": 1, "id": 2, "message": {"a" :[1e2]}, "tags": "{a,b}", "attrs": null, "extra": [1e2], "ok": "no"}')
SELECT * FROM jsonb_populate_recordset(NULL::logs, '[{"id": 1, "tags": []}, {}, {"id": null, "level": "é\n"}]')
SELECT r.id, r.ordinality FROM json_populate_recordset(NULL::logs, '[{"id": 5}, {"id": 6}]') WITH ORDINALITY r
SELECT r.* FROM logs l, jsonb_populate_record(l, '{"level": "new", "status": null, "tags": ["x"], "cost": 2}') r WHERE l.id < 5
SELECT r.id, r.level FROM logs l, jsonb_populate_recordset(l, '[{"id": 0}, {"level": "new"}]') r WHERE l.id < 3
SELECT count(*) FROM logs l, jsonb_populate_record(NULL::logs, to_jsonb(l)) r WHERE l::text = r::text
SELECT id, message FROM jsonb_populate_record(ROW(1, NULL, NULL, NULL, NULL, 'kept', NULL, '5', NULL, NULL, NULL, NULL, NULL, NULL)::logs, '{"id": 2}')
SELECT * FROM jsonb_populate_record(NULL::logs, NULL)
SELECT * FROM jsonb_populate_recordset(NULL::logs, NULL) -- no rows
SELECT * FROM jsonb_populate_recordset(NULL::logs, '[]') -- no rows
SELECT * FROM jsonb_populate_record(NULL::record, '{"a": 1}') AS r(a int, b text)
SELECT * FROM json_to_record('{"a": {"x" :1.0e1}, "b": null, "c": "s", "d": [null, "x", {}], "e": "{1,2}"}') AS r(a json, b jsonb, c jsonb, d jsonb[], e int[])
SELECT (NULL::logs).status, NULL::logs IS NULL
SELECT * FROM jsonb_to_record('{"a": "long"}') AS r(a varchar(2)) -- error 22001
SELECT * FROM jsonb_populate_record(NULL::logs, '{"id": 1.5}') -- error 22P02
SELECT * FROM jsonb_populate_record(NULL::logs, '{"cost": 1e9}') -- error 22003
SELECT * FROM jsonb_populate_record(NULL::logs, '{"tags": 1}') -- error 22P02
SELECT * FROM jsonb_populate_record(NULL::logs, '[]') -- error 22023
SELECT * FROM jsonb_populate_recordset(NULL::logs, '{}') -- error 22023
SELECT count(*) FROM json_populate_recordset(NULL::logs, '[{}, 1]') -- error 22023
SELECT * FROM jsonb_populate_record(NULL::logs, '{}'::text) -- error 42883
SELECT * FROM jsonb_populate_record(NULL::int, '{}') -- error 42804
SELECT * FROM jsonb_populate_record(NULL::nowhere, '{}') -- error 42704
SELECT * FROM jsonb_populate_record(NULL::logs, '{}') AS r(a int) -- error 42601
SELECT ROW(1)::logs -- error 42846
SELECT id FROM json_populate_record(NULL::logs, '{"id": 1}', true)
SELECT (jsonb_populate_record(NULL::logs, extra)).level, jsonb_populate_record(NULL::logs, NULL) IS NULL, to_jsonb(jsonb_populate_record(l, '{"id": 0}')) FROM logs l WHERE jsonb_typeof(extra) = 'object' AND id < 9
SELECT (json_populate_record(NULL::logs, '{"id": 1, "tags": ["a b"]}')).*, json_populate_record(NULL::logs, '{"id": 1}')::text
SELECT (jsonb_populate_recordset(NULL::logs, '[{"id": 1}, {"ok": false}]')).*
SELECT jsonb_populate_record(NULL::record, '{}') -- error 0A000
