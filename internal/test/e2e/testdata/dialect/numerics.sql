-- Quotients have a scale each.
SELECT id, id / 7.0, 7 / id::numeric, cost / id, id * 10000 / 3.0, 0 / (id + 0.0), -cost / 0.003, (id / 7.0)::text FROM logs
SELECT ((2400000 + id)::decimal(38,15) / 0.95::decimal(38,15))::text, 1e30 / (id * 7), id / 7e30 FROM logs WHERE id < 9
SELECT ceil(count(*) FILTER (WHERE id <= 7) / count(*)::numeric * 100), floor(max(id) FILTER (WHERE id < 30) / 100.0 * 100) FROM logs WHERE id <= 100
SELECT id, floor(id / 7.0), ceil(-id / 7.0), round(id / 8.0, 2), trunc(-cost / 3, 1), round(id / 2.0), round(id * 100 / 3.0, -1), round(id / 7.0, id::int % 25) FROM logs
SELECT id, floor((1e17 * id - 1) / 1e17), ceil((1e17 * id + 1) / 1e17), round(cost / 3, 22), div(id / 3.0, 0.1), id / 3.0 % 2, sign(id / 3.0 - 1), abs(1 - id / 3.0) FROM logs
SELECT floor(extract(epoch FROM event_time) / 86400) * 86400, trunc(extract(epoch FROM event_time) / 0.7), count(*) FROM logs GROUP BY 1, 2
SELECT floor(extract(epoch FROM event_time - interval '60 years') / 86400), extract(epoch FROM min(event_time)) / 60 FROM logs GROUP BY 1
SELECT cost / (id - 5) FROM logs -- error 22012
SELECT floor(cost / (id - 5)) FROM logs -- error 22012
SELECT cost / nullif(id - 5, 0), status / (id - id + 0.0) FROM logs WHERE status IS NULL
SELECT (id / 2.0)::int, (id / 3.0)::float8, (id / 3.0)::real, (id / 3.0)::numeric(8, 3), (id / 3.0)::varchar(5), to_char(id / 3.0, '999.999'), interval '1 hour' * (id / 4.0) FROM logs
SELECT (id / 0.001)::int2 FROM logs -- error 22003
SELECT (id / 0.001)::numeric(5, 1) FROM logs -- error 22003
SELECT to_json(id / 3.0), to_jsonb(ARRAY[id / 4.0, 1]), jsonb_build_object('q', id / 4.0), ROW(id / 4.0, 1)::text, concat(id / 4.0, 'x'), format('%s', id / 4.0), id / 4.0 || 'x' FROM logs

-- Averages and variances.
SELECT avg(1000000000000000000 + id * 2), stddev(1000000000000000000 + id * 2), var_pop(-9000000000000000000 + id * id) FROM logs
SELECT level, avg(id), avg(status), avg(cost), avg(status::int2), avg(id / 3.0), sum(id / 3.0), min(cost / id), max(cost / id) FROM logs GROUP BY ROLLUP (level)
SELECT level, variance(id), var_pop(status), var_samp(cost), stddev(id / 3.0), stddev_pop(cost::numeric(38, 18)), stddev_samp(status::int2) FROM logs GROUP BY 1
SELECT id / 2, avg(status), variance(status), var_pop(status), stddev(id / 3.0), stddev_pop(1.50), sum(status / 3.0) FROM logs WHERE id < 40 GROUP BY 1
SELECT avg(id), stddev(id), sum(id / 3.0), avg(DISTINCT id / 3.0), var_pop(DISTINCT id) FROM logs WHERE id < 0
SELECT avg(DISTINCT status), avg(DISTINCT status / 7.0), sum(DISTINCT status / 7.0), stddev(DISTINCT status - 350), variance(DISTINCT status / 7.0), avg(DISTINCT cost::numeric(38, 18)) FROM logs
SELECT avg(id) FILTER (WHERE ok), stddev(cost / (id - 5)) FILTER (WHERE id <> 5), avg(id ORDER BY cost), sum(id / 3.0) FILTER (WHERE id IN (SELECT status FROM logs)) FROM logs
SELECT id, avg(cost) OVER w, stddev(id) OVER w, sum(cost / id) OVER w, avg(id / 3.0) FILTER (WHERE ok) OVER w, avg(id) OVER () FROM logs WINDOW w AS (PARTITION BY service ORDER BY id ROWS 3 PRECEDING)
SELECT level, sum(avg(id)) OVER (ORDER BY level), 100 * count(*) / sum(count(*)) OVER (), rank() OVER (ORDER BY avg(cost)) FROM logs GROUP BY 1 HAVING avg(id / 2.0) > 75
SELECT level, rank() OVER (ORDER BY sum(id) / count(*)), rank() OVER (ORDER BY sum(cost) % count(*)), count(*) OVER (ORDER BY random() > 2) FROM logs GROUP BY 1
SELECT DISTINCT avg(id / 3.0) FROM logs GROUP BY level ORDER BY avg(id / 3.0)
SELECT level, (SELECT avg(l.id / 3.0)), (SELECT stddev(o.cost / l.status) FROM logs o WHERE o.status = l.status) FROM logs l GROUP BY level, status
SELECT avg(x), variance(x), sum(x * 1e60), sum(x / 1e60) FROM (SELECT (9e37 + id)::numeric(38, 0) AS x FROM logs) s
SELECT avg(1 + 0 * (random() / 3)::numeric(1, 0)), avg(CASE WHEN random() < 0.5 THEN 1 END) = 1, stddev(2 / (1.0 + id - id)) FILTER (WHERE random() < 0.5) FROM logs
SELECT percentile_disc(0.3) WITHIN GROUP (ORDER BY cost / id), percentile_cont(0.3) WITHIN GROUP (ORDER BY cost / id), mode() WITHIN GROUP (ORDER BY id / 100 / 3.0) FROM logs
SELECT array_agg(DISTINCT status / 3.0), jsonb_agg(DISTINCT status / 3.0), array_agg(DISTINCT status / 3.0 ORDER BY status / 3.0 DESC), string_agg((id / 3.0)::text, ',' ORDER BY -id / 3.0) FROM logs

-- Casts to plain numeric.
SELECT (jsonb_build_object('id', 9007199254740992 + id) #>> ARRAY['id'])::decimal, (jsonb_build_object('id', cost) -> 'id')::numeric, (' ' || cost || 'e' || id - 150)::numeric FROM logs
SELECT (attrs ->> 'retries')::numeric, (attrs -> 'retries')::numeric(4, 1), latency::numeric, (latency / 3)::numeric, (latency / 3)::real::numeric, (latency * 1e100)::numeric FROM logs
SELECT message::numeric FROM logs -- error 22P02
SELECT (attrs -> 'region')::numeric FROM logs -- error 22023
SELECT v::numeric, v::numeric + 1, 1 / v::numeric, v::numeric * 0, round(v::numeric, 1), v::float8::numeric, v::numeric > 1e50, scale(v::numeric) FROM unnest(ARRAY['NaN', '2.50', '-Infinity', 'inf']) v ORDER BY 1
SELECT sum(v::numeric), avg(v::numeric), stddev(v::numeric), max(v::numeric) FROM unnest(ARRAY['1', 'Infinity']) v
SELECT to_number('12,345,678,901,234,567.80', '99,999,999,999,999,999.99'), 1e40 + 0.5, 1e-50, 123456789012345678901234567890123456789012345 / 7

-- Equal values of different scales are one value.
SELECT count(*), count(DISTINCT q), sum(DISTINCT q) = 3, count(*) FILTER (WHERE q = 1), count(*) FILTER (WHERE q IN (0, 2.0)), count(*) FILTER (WHERE q <= 1.0) FROM (SELECT round(id % 3, id::int % 5) AS q FROM logs) s
SELECT trim_scale(q), count(*) FROM (SELECT round(id % 3, id::int % 5) AS q FROM logs) s GROUP BY q
SELECT count(*) FROM (SELECT DISTINCT round(id % 3, id::int % 5), ARRAY[round(id % 3, id::int % 7)] FROM logs) s
SELECT id FROM logs ORDER BY round(id % 3, id::int % 5) DESC, id
SELECT id, rank() OVER (ORDER BY q), count(*) OVER (PARTITION BY q), count(*) OVER (ORDER BY q / 10 RANGE 0.1 PRECEDING) FROM (SELECT id, round(id % 3, id::int % 5) AS q FROM logs) s
SELECT trim_scale(q) FROM (SELECT id / 2.0 AS q FROM logs INTERSECT SELECT cost FROM logs EXCEPT SELECT 1) s
SELECT a.id, b.id, c.id FROM logs a JOIN logs b ON a.id / 4.0 = b.cost JOIN logs c ON a.id / 4.0 = (c.cost || '000')::numeric
SELECT q, a.id, b.id FROM (SELECT id, id / 4.0 AS q FROM logs) a FULL JOIN (SELECT id, cost AS q FROM logs) b USING (q)
SELECT id, id / 4.0 IN (SELECT cost FROM logs), cost NOT IN (SELECT id / 4.0 FROM logs), id / 4.0 = ANY (ARRAY[cost, 1]), cost = ANY ('{1.4, 0.07, 7}'), cost > ALL (SELECT avg(cost) FROM logs GROUP BY level) FROM logs
SELECT id FROM logs WHERE id > (SELECT avg(id) FROM logs) AND cost <= (SELECT avg(cost) FROM logs) OR id = (SELECT avg(id) FROM logs WHERE id < 4)
SELECT id, nullif(id / 4.0, 1), id / 4.0 IS DISTINCT FROM cost, ARRAY[id / 4.0] = ARRAY[1.0], (id / 4.0, 2) < (1, 3), ARRAY[id / 4.0] @> '{1}', array_position(ARRAY[1, id / 4.0], 0.5), width_bucket(id / 4, ARRAY[1.00, 2]) FROM logs

-- Each arm keeps its scale.
SELECT id, coalesce(nullif(cost, 0.07), 0), CASE WHEN ok THEN cost WHEN NOT ok THEN id ELSE 1.5 END, greatest(cost, 7), least(7, cost), ARRAY[cost, 1, NULL], lag(cost, 1, 0) OVER (ORDER BY id) FROM logs
SELECT status, sum(CASE WHEN id = 7 THEN cost ELSE 0 END), avg(coalesce(CASE WHEN id = 7 THEN cost END, 1)), sum(CASE WHEN ok THEN 1.0 WHEN id = 4 THEN cost END), stddev(coalesce(status, 0.5)) FROM logs GROUP BY 1
SELECT * FROM (VALUES (1), (2.50), (NULL), (99999999999999999999999999999999999999)) v UNION ALL SELECT cost FROM logs WHERE id < 3
SELECT '{1, 2.50}'::numeric[], generate_series(1, 2, 0.5)
WITH RECURSIVE r(n, x) AS (SELECT 1, 1.0 UNION ALL SELECT n + 1, x * 1.05 / n FROM r WHERE n < 30) SELECT * FROM r

-- Powers and logarithms.
SELECT id, sqrt(cost), sqrt(id * 1e9), ln(cost), log(cost), log(2, id), exp(cost), exp(-id / 3.0), cost ^ 3, cost ^ -2, cost ^ 0.5, 1.0001 ^ (id * 1000), (-cost) ^ id FROM logs
SELECT log(10, 1000), floor(log(1000.0)), 100 ^ 0.5, 0 ^ 0.0, 0 ^ 0.5, 2 ^ 100.0, exp(0.0), ln(1.0), sqrt(0.0), 10 ^ -20.0, 0.5 ^ 17, exp(-7000.0), 0.1 ^ 7000.5
SELECT ln(cost - cost) FROM logs -- error 2201E
SELECT (-cost) ^ 0.5 FROM logs -- error 2201F
SELECT exp(id * 6000.0) FROM logs -- error 22003

SELECT trim_scale(cost), scale(cost), min_scale(cost), trim_scale(id / 4.0), scale(id / 4.0), min_scale(id / 4.0), trim_scale(id * 100), trim_scale(0.00) FROM logs
SELECT pg_size_bytes(v) FROM unnest(ARRAY['1', ' 1.5 kB ', '-.5mb', '1e3 GB', '2.tb', '+3PB', '0.5 bytes', NULL]) v
SELECT pg_size_bytes('1 EB') -- error 22023
SELECT pg_size_bytes('kB') -- error 22023
SELECT pg_size_bytes('9000 PB') -- error 22003
SELECT pg_size_pretty(avg(id * 1000)), pg_size_pretty(avg(id)), width_bucket(avg(id), 0, 300, 7) FROM logs

-- What is computed by a shortcut can still be grouped by its parts.
SELECT round(id / 70.0, 1), floor(id / 70.0), coalesce(cost, 0) > 5, coalesce(cost, 0)::int, round(coalesce(cost, 0), 1) FROM logs GROUP BY id / 70.0, coalesce(cost, 0)

-- What is computed from a rounded quotient may pass 38 digits.
SELECT floor(id / 0.001) * 1e20 * 1e20, round(id / 3.0) * 1e37, round(id / 3.0, 2) + 99999999999999999999999999999999999999, -abs(ceil(id / 3.0)) * id * id * 1e30 FROM logs
SELECT sum(floor(id / 3.0) * 1e35), sum(floor(id::int * 1e26 / 3)) * 1e20, max(round(cost / 3, 2)) * 1e37, sum(round(cost / 3, 2)) * 1e36, sum(DISTINCT floor(id / 3.0) * 1e15) FROM logs
WITH q AS (SELECT floor(id::int * 1e13 / 3) AS x FROM logs UNION ALL SELECT 1) SELECT x * x * x, (SELECT max(x) FROM q) * 1e30 FROM q
SELECT floor(id / 70.0) * 1e37 + 1, count(*) FROM logs GROUP BY floor(id / 70.0)
SELECT floor(id / 70.0) * 1e37 + 1, count(*) FROM logs GROUP BY floor(id / 70.0) * 1e37

-- A RANGE frame takes keys and offsets of any size.
SELECT id, count(*) OVER (ORDER BY id * 1e20 / 3 RANGE 1e21 PRECEDING), count(*) OVER (ORDER BY id / 3e25 RANGE 1e-25 PRECEDING), count(*) OVER (ORDER BY (id - 150) / 3.0 DESC RANGE BETWEEN 1 PRECEDING AND 100 / 3.0 FOLLOWING) FROM logs
SELECT id, sum(id) OVER (ORDER BY (status - id * 2 || 'e50')::numeric RANGE BETWEEN 2e50 FOLLOWING AND 9e51 FOLLOWING), count(*) OVER (ORDER BY cost DESC RANGE BETWEEN CURRENT ROW AND 1e-40 FOLLOWING), count(*) OVER (ORDER BY coalesce(cost, 0) RANGE 0.5 PRECEDING) FROM logs
SELECT v, count(*) OVER (ORDER BY v::numeric RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM unnest(ARRAY['NaN', 'NaN', 'inf', '-inf', '0', '-1.0', '1', '1e3999', NULL]) v
SELECT level, count(*) OVER (ORDER BY avg(id) RANGE 5 PRECEDING), count(*) OVER (ORDER BY (random() * 0)::numeric RANGE 1 PRECEDING) FROM logs GROUP BY 1
SELECT count(*) OVER (ORDER BY id / 3.0 RANGE -1.5 PRECEDING) FROM logs -- error 22013

SELECT trim_scale(mode() WITHIN GROUP (ORDER BY v::numeric)), mode() WITHIN GROUP (ORDER BY length(v) / 3.0 DESC), mode() WITHIN GROUP (ORDER BY v::numeric) FILTER (WHERE v = '') FROM unnest(ARRAY['1.0', '1.00', '1', '2', '2', NULL]) v
SELECT sum(id / (cost - cost)) FROM logs -- error 22012
SELECT count(*) OVER (ORDER BY id / 3.0 RANGE (SELECT -2) PRECEDING) FROM logs -- error 22013
SELECT f * 1e37, floor(id / 7.0) * 1e37 FROM (SELECT id, floor(id / 7.0) AS f FROM logs GROUP BY id) s GROUP BY f, id
SELECT factorial(id), factorial(1463), ARRAY(SELECT generate_series(1, cost, -0.75)), ARRAY(SELECT generate_series(1e40, 1e40 + cost, 1.5)) FROM logs WHERE id % 30 = 0
SELECT level, mode() WITHIN GROUP (ORDER BY status / 3.0) FILTER (WHERE id IN (SELECT id * 3 FROM logs)), mode() WITHIN GROUP (ORDER BY 1 / (id - 5.0) DESC) FILTER (WHERE id <> 5), (SELECT mode() WITHIN GROUP (ORDER BY id / 7.0)) FROM logs GROUP BY ROLLUP (1)
SELECT percentile_disc(ARRAY[0, 0.5, 1]) WITHIN GROUP (ORDER BY to_jsonb(id) DESC), percentile_disc(0.5) WITHIN GROUP (ORDER BY '1.0'::jsonb), mode() WITHIN GROUP (ORDER BY (random() * 0)::numeric) FROM logs
SELECT percentile_cont('{0.5,NULL}'::float8[]) WITHIN GROUP (ORDER BY id), percentile_disc(NULL::float8[]) WITHIN GROUP (ORDER BY id), percentile_disc(NULL::float8) WITHIN GROUP (ORDER BY ARRAY[id]), percentile_cont(NULL::float8) WITHIN GROUP (ORDER BY id * interval '1 s'), percentile_disc(NULL::float8) WITHIN GROUP (ORDER BY attrs) FROM logs
