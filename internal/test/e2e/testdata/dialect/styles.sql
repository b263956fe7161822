-- Each block of settings is followed by the same statements.

SET TimeZone = 'GMT-05:30'
SET DateStyle = ISO, DMY
SET IntervalStyle = iso_8601
SET bytea_output = escape
SET extra_float_digits = 0
SELECT event_time, day, event_time::timestamp, event_time - timestamptz '2026-03-10 00:00Z', ARRAY[event_time], ARRAY[day], ROW(day, event_time)::text FROM logs WHERE id % 40 = 1
SELECT event_time::text, day::text, (event_time - day)::text, concat(day, ' ', event_time), format('%s', event_time), ARRAY[day]::text, ARRAY[event_time]::text[], to_char(event_time, 'HH24:MI TZ OF') FROM logs WHERE id % 40 = 1
SELECT to_json(event_time), to_jsonb(day), json_build_object('a', event_time - day, 'b', ARRAY[event_time]), row_to_json(ROW(day, event_time::timestamp)) FROM logs WHERE id % 40 = 1
SELECT jsonb_agg(event_time ORDER BY id), jsonb_agg(event_time - day ORDER BY id), jsonb_object_agg(day, event_time), array_to_string(array_agg(day ORDER BY id), ';') FROM logs WHERE id % 40 = 1
SELECT event_time::text::timestamptz, day::text::date, (day - event_time)::text::interval, ARRAY[day]::text::date[], ('0' || id % 9 + 1 || '/02/03')::date, ('-1 ' || id || ':00')::interval FROM logs WHERE id % 40 = 1
SELECT date_trunc('day', event_time), event_time::date, extract(hour FROM event_time), extract(timezone FROM event_time), count(*) FROM logs WHERE event_time::date = '2026-03-09' GROUP BY 1, 2, 3, 4
SELECT day::timestamptz, ARRAY[day]::timestamptz[], event_time + interval '1 mon 1 day', event_time::time, day < event_time, greatest(day, event_time), age(event_time, day) FROM logs WHERE id % 40 = 1
SELECT count(*), '03/04/05'::date, '-1-2 3 4:05'::interval, latency / 3 || '', convert_to(E'\\é\n', 'UTF8')::text FROM logs WHERE event_time < '2026-03-08 03:00' AND id < 4 GROUP BY 4

SET TIME ZONE -3.5
SET DateStyle = 'Postgres, YMD'
SET IntervalStyle = sql_standard
RESET bytea_output
RESET extra_float_digits
SELECT event_time, day, event_time::timestamp, event_time - timestamptz '2026-03-10 00:00Z', ARRAY[event_time], ARRAY[day], ROW(day, event_time)::text FROM logs WHERE id % 40 = 1
SELECT event_time::text, day::text, (event_time - day)::text, concat(day, ' ', event_time), format('%s', event_time), ARRAY[day]::text, ARRAY[event_time]::text[], to_char(event_time, 'HH24:MI TZ OF') FROM logs WHERE id % 40 = 1
SELECT to_json(event_time), to_jsonb(day), json_build_object('a', event_time - day, 'b', ARRAY[event_time]), row_to_json(ROW(day, event_time::timestamp)) FROM logs WHERE id % 40 = 1
SELECT jsonb_agg(event_time ORDER BY id), jsonb_agg(event_time - day ORDER BY id), jsonb_object_agg(day, event_time), array_to_string(array_agg(day ORDER BY id), ';') FROM logs WHERE id % 40 = 1
SELECT date_trunc('day', event_time), event_time::date, extract(hour FROM event_time), extract(timezone FROM event_time), count(*) FROM logs WHERE event_time::date = '2026-03-09' GROUP BY 1, 2, 3, 4
SELECT day::timestamptz, ARRAY[day]::timestamptz[], event_time + interval '1 mon 1 day', event_time::time, day < event_time, greatest(day, event_time), age(event_time, day) FROM logs WHERE id % 40 = 1
SELECT count(*), '03/04/05'::date, '-1-2 3 4:05'::interval, latency / 3 || '', convert_to(E'\\é\n', 'UTF8')::text FROM logs WHERE event_time < '2026-03-08 03:00' AND id < 4 GROUP BY 4

SET TIME ZONE 'CET-1CEST,M3.2.0,M10.5.0/3'
SET DateStyle = German
SET IntervalStyle = postgres_verbose
SELECT event_time, day, event_time::timestamp, event_time - timestamptz '2026-03-10 00:00Z', ARRAY[event_time], ARRAY[day], ROW(day, event_time)::text FROM logs WHERE id % 40 = 1
SELECT event_time::text, day::text, (event_time - day)::text, concat(day, ' ', event_time), format('%s', event_time), ARRAY[day]::text, ARRAY[event_time]::text[], to_char(event_time, 'HH24:MI TZ OF') FROM logs WHERE id % 40 = 1
SELECT to_json(event_time), to_jsonb(day), json_build_object('a', event_time - day, 'b', ARRAY[event_time]), row_to_json(ROW(day, event_time::timestamp)) FROM logs WHERE id % 40 = 1
SELECT jsonb_agg(event_time ORDER BY id), jsonb_agg(event_time - day ORDER BY id), jsonb_object_agg(day, event_time), array_to_string(array_agg(day ORDER BY id), ';') FROM logs WHERE id % 40 = 1
SELECT event_time::text::timestamptz, day::text::date, (day - event_time)::text::interval, ARRAY[day]::text::date[], ('0' || id % 9 + 1 || '/02/03')::date, ('-1 ' || id || ':00')::interval FROM logs WHERE id % 40 = 1
SELECT date_trunc('day', event_time), event_time::date, extract(hour FROM event_time), extract(timezone FROM event_time), count(*) FROM logs WHERE event_time::date = '2026-03-09' GROUP BY 1, 2, 3, 4
SELECT day::timestamptz, ARRAY[day]::timestamptz[], event_time + interval '1 mon 1 day', event_time::time, day < event_time, greatest(day, event_time), age(event_time, day) FROM logs WHERE id % 40 = 1
SELECT count(*), '03/04/05'::date, '-1-2 3 4:05'::interval, latency / 3 || '', convert_to(E'\\é\n', 'UTF8')::text FROM logs WHERE event_time < '2026-03-08 03:00' AND id < 4 GROUP BY 4

-- What a setting is shown as.
SELECT set_config('DateStyle', 'sql', false)
SELECT set_config('DateStyle', 'ymd', false)
SELECT set_config('DateStyle', 'US', false)
SELECT set_config('DateStyle', 'european, iso', false)
SELECT set_config('DateStyle', 'german, mdy', false)
SELECT set_config('DateStyle', 'default', false)
SELECT set_config('DateStyle', 'default, dmy', false)
SELECT set_config('DateStyle', 'iso, sql', false) -- error 22023
SELECT set_config('DateStyle', 'dmy, ymd', false) -- error 22023
SELECT set_config('DateStyle', 'julian', false) -- error 22023
SELECT set_config('IntervalStyle', 'iso', false) -- error 22023
SELECT set_config('extra_float_digits', '4', false) -- error 22023
SELECT set_config('TimeZone', 'GMT+169', false) -- error 22023
SELECT set_config('bytea_output', 'base64', false) -- error 22023
SET TIME ZONE INTERVAL '+05:45' HOUR TO MINUTE
SELECT current_setting('TimeZone'), event_time, to_char(event_time, 'TZ') FROM logs WHERE id = 1
SET TIME ZONE INTERVAL '-8' HOUR
SELECT current_setting('TimeZone'), event_time, to_char(event_time, 'TZ') FROM logs WHERE id = 1
SET TIME ZONE '+05:30'
SELECT current_setting('TimeZone'), event_time, to_char(event_time, 'TZ') FROM logs WHERE id = 1
SET TIME ZONE 'utc+3'
SELECT current_setting('TimeZone'), event_time, to_char(event_time, 'TZ') FROM logs WHERE id = 1
SET TIME ZONE 5.75
SELECT current_setting('TimeZone'), event_time, to_char(event_time, 'TZ') FROM logs WHERE id = 1
SET TIME ZONE LOCAL
SELECT current_setting('TimeZone'), event_time, to_char(event_time, 'TZ') FROM logs WHERE id = 1
SELECT set_config('IntervalStyle', 'ISO_8601', true), set_config('TimeZone', 'GMT-05:30', true), event_time, interval '1 day' FROM logs WHERE id = 1
RESET ALL
SELECT set_config('TimeZone', 'GMT-05:30', true), set_config('IntervalStyle', 'iso_8601', true), event_time::text, event_time::date, extract(hour FROM event_time), (event_time - day)::text, interval '1 day'::text, '2026-01-01'::timestamptz::text FROM logs WHERE id = 1
SELECT day::text, '01/02/03'::date, '01/02/03'::text::date, date_trunc('day', event_time) FROM (SELECT set_config('DateStyle', 'SQL', true) a, set_config('DateStyle', 'DMY', true) b) chosen, logs WHERE id = 1
WITH chosen AS (SELECT set_config('TimeZone', '-3.5', true)) SELECT to_json(event_time), event_time FROM chosen, logs WHERE id = 1
