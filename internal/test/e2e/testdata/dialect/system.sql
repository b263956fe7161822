SELECT hashtext(message), hashtextextended(message, 0), hashtextextended(message, id * -7777777777), hashtext(level::varchar) FROM logs WHERE id < 30
SELECT n, hashtext(repeat('aé', n / 3) || left('xy', n % 3)) FROM generate_series(0, 40) n
SELECT hashint2(status::int2), hashint4(-status), hashint8(id), hashint8(-id), hashint8(id << 40), hashint8(-id << 40), hashint4extended(status, 5), hashint8extended(-id << 33, id) FROM logs WHERE id < 12
SELECT abs(hashtext(message)) % 4, count(*) FROM logs GROUP BY 1
SELECT timeofday() ~ '^\w{3} \w{3} \d\d \d\d:\d\d:\d\d\.\d{6} \d{4} UTC$', timeofday()::timestamptz >= now(), pg_typeof(timeofday())::text
SELECT pg_blocking_pids(pg_backend_pid()), cardinality(pg_blocking_pids(1)), pg_blocking_pids(NULL)
