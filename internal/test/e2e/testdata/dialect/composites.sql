-- A table's row, or a row within another, is a composite value: its NULLs are equal, and come last.
SELECT count(*) FROM logs a JOIN logs b ON a = b
SELECT count(*), count(*) FILTER (WHERE a IN (SELECT b FROM logs b WHERE id < 99)), count(*) FILTER (WHERE a NOT IN (SELECT b FROM logs b WHERE id < 10)) FROM logs a
SELECT a::text, b::text, a = b, a <> b, a < b, a <= b, a > b, a >= b, a IN (b, b), a BETWEEN b AND b, nullif(a, b)::text, a < ROW(1, NULL::int) FROM (VALUES (1, 2), (1, NULL), (NULL, 1), (NULL, NULL)) a, (VALUES (1, 2), (1, NULL), (NULL, 1), (NULL, NULL)) b
SELECT a::text, b::text, (x, y) = (v, w), (x, y) < (v, w), (x, y) IN ((v, w), (0, 0)), (x, y) IN (b, b), (x, y) BETWEEN (v, w) AND b, (0, (x, y)) >= (0, (v, w)), CASE (x, y) WHEN (v, w) THEN 1 END, ROW(a.*) = ROW(b.*), (x, y) = (SELECT v, w) FROM (VALUES (1, 2), (1, NULL), (NULL, 1)) a(x, y), (VALUES (1, 2), (1, NULL), (NULL, 1)) b(v, w)
WITH v(x, y) AS (VALUES (1, 2), (1, NULL), (NULL, 1), (0, NULL)) SELECT a::text, a IN (SELECT v FROM v WHERE x = 1), a > ANY (SELECT v FROM v), a >= ALL (SELECT v FROM v), (x, y) IN (SELECT * FROM v WHERE x = 1), a = (SELECT v FROM v WHERE x = 0) FROM v a
WITH v(r) AS (SELECT ROW(x, y) FROM (VALUES (1, 2), (1, NULL), (NULL, 1), (0, NULL)) s(x, y)) SELECT r::text, r IN (SELECT r FROM v WHERE r > ROW(1, 0)), r <> ALL (SELECT r FROM v), r < ANY (SELECT r FROM v) FROM v
SELECT a.id, b.id FROM logs a JOIN logs b ON (a.id, (a.latency, a.status)) = (b.id, (b.latency, b.status))
