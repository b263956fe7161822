SELECT hashtext(message), hashtextextended(message, 0), hashtextextended(message, id * -7777777777), hashtext(level::varchar) FROM logs WHERE id < 30
SELECT n, hashtext(repeat('aé', n / 3) || left('xy', n % 3)) FROM generate_series(0, 40) n
SELECT hashint2(status::int2), hashint4(-status), hashint8(id), hashint8(-id), hashint8(id << 40), hashint8(-id << 40), hashint4extended(status, 5), hashint8extended(-id << 33, id) FROM logs WHERE id < 12
SELECT abs(hashtext(message)) % 4, count(*) FROM logs GROUP BY 1
SELECT timeofday() ~ '^\w{3} \w{3} \d\d \d\d:\d\d:\d\d\.\d{6} \d{4} UTC$', timeofday()::timestamptz >= now(), pg_typeof(timeofday())::text
SELECT pg_blocking_pids(pg_backend_pid()), cardinality(pg_blocking_pids(1)), pg_blocking_pids(NULL)
SELECT typname[0], typname[1] = 'n', typname[2::int2] FROM pg_type WHERE typname IN ('int4', '_text')
SELECT kind, replace(acldefault(kind, 10)::text, current_user, 'owner') FROM unnest('{c,r,s,d,f,l,L,n,p,t,F,S,T}'::"char"[]) kind

SELECT pg_column_size(id), pg_column_size(event_time), pg_column_size(day), pg_column_size(message), pg_column_size(status), pg_column_size(cost), pg_column_size(ok), pg_column_size(tags), pg_column_size(attrs), pg_column_size(extra) FROM logs WHERE id < 30
SELECT pg_column_size(logs), pg_column_size(logs.*), pg_column_size(ROW(ok, id, message, status)), pg_column_size(message || 'x'), pg_column_size(cost * 1000), pg_column_size(extra -> 'user') FROM logs WHERE id < 30
SELECT sum(pg_column_size(message)), max(pg_column_size(m)) FROM (SELECT message, repeat(message, 9) m FROM logs) s
SELECT pg_column_size('abc'), pg_column_size('é'::text), pg_column_size(NULL::int), pg_column_size(1::int2), pg_column_size('a'::name), pg_column_size('a'::char(5)), pg_column_size('\x00'::bytea), pg_column_size(interval '1 day'), pg_column_size(gen_random_uuid()), pg_column_size('::1'::inet), pg_column_size('1.2.3.4'::inet), pg_column_size('{ }'::json), pg_column_size('pg_class'::regclass)
SELECT pg_column_size(0.0), pg_column_size(-1.5), pg_column_size(10000::numeric), pg_column_size(0.00001), pg_column_size(123456789.123456789), pg_column_size('NaN'::numeric)
SELECT pg_column_size('{}'::int[]), pg_column_size(ARRAY[1, NULL, 3]), pg_column_size(ARRAY[1::int2]), pg_column_size(ARRAY[1::int8]), pg_column_size(ARRAY['a', 'bcdef']), pg_column_size(ARRAY[true]), pg_column_size(ARRAY[1.5, 2]), pg_column_size(ROW(1, NULL::text, 'a'::text))
SELECT pg_column_size(j) FROM (SELECT t::jsonb j FROM unnest(ARRAY['null', '1', '"é\n"', '[]', '{}', '{"a": 1.50, "bb": [true, "x", {"c": 1e10}], "": null}']) t) s

SELECT setseed(0.5), random(), random()
SELECT setseed(-1), setseed(NULL), random()
WITH seeded AS (SELECT setseed(0.25)) SELECT random() FROM seeded, generate_series(1, 3)
SELECT random() FROM (SELECT setseed(0.75)) seeded
SELECT setseed(1.5) -- error 22023
SELECT setseed('NaN') -- error 22023
SELECT set_config('seed', '2', false) -- error 22023
SELECT current_setting('app.effect') FROM (SELECT set_config('app.effect', 'seen', true)) unread
SELECT 'trigger'::regtype::oid, to_regtype('event_trigger')::text, '+(int4, int4)'::regoperator::text, '-(NONE, bigint)'::regoperator::text, to_regoperator('+(bool,bool)')::text
