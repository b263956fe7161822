package e2e

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

// boxRows has every kind of value under each name, and NULLs in each column.
const boxRows = `SELECT n, (ARRAY['ERROR', 'error', 'errors', 'INFO', NULL])[1 + n % 5] AS level,
	CASE WHEN n % 11 > 0 THEN timestamptz '2026-03-05' + n * interval '1 hour' END AS at,
	CASE n % 3 WHEN 0 THEN ARRAY['db', 'Web'] WHEN 1 THEN ARRAY['dbs'] END AS tags,
	(ARRAY['Pool is full', 'pool', 'see https://a.b/c', 'user:ann at 12:30', 'conection lost', '100%_done', NULL])[1 + n % 7] AS message,
	(ARRAY['{"user": "Ann", "took": 900.0}', '{"user": "bo", "took": "12", "ok": true}', '{"user": null, "note": "a full pool"}', '{"user": ["cy", "ann"]}',
		'{"http": {"status": 500}}', '{"http.status": 404, "took": "slow"}', '{"https": "x"}', '"user:ann"', NULL, '{}', '{"took": 90, "codes": [200, 8172345678, true]}', '[1]', '{"took": -1.5}'])[1 + n % 13]::jsonb AS fields
FROM `

func inAnyTarget(text string) string { return fmt.Sprintf("isearch(message, fields, '%s')", text) }

func atKey(key, test, term string) string {
	return fmt.Sprintf("CASE WHEN fields ->> '%s' IS NULL THEN %s ELSE %s END", key, inAnyTarget(term), test)
}

// boxTerms has each term with the condition that it stands for.
var boxTerms = [][2]string{
	{"POOL", inAnyTarget("pool")}, {`"is full"`, inAnyTarget("is full")}, {"12:30", inAnyTarget("12:30")}, {"0%_", inAnyTarget("0%_")},
	{"connection~1", "message = 'conection lost'"},
	{"https://a.b/c", atKey("https", "false", "https://a.b/c")},
	{"Level:error", "lower(level) = 'error'"}, {"level:=error", "level = 'error'"}, {"level:err*", "level ILIKE 'err%'"}, {"level:*", "level IS NOT NULL"},
	{"level:(info OR errors)", "level IN ('INFO', 'errors')"}, {"level:>a", "level > 'a'"},
	{"n:>=100.5", "n > 100"}, {"n:7", "n = 7"}, {"n:1*", "n::text LIKE '1%'"}, {"n:<99999999999", "true"}, {"at:<2026-03-09", "at < '2026-03-09'"},
	{"tags:web", "'Web' = ANY (tags)"}, {"message:full", "message = 'Pool is full'"},
	{"user:ann", atKey("user", `fields -> 'user' IN ('"Ann"', '["cy", "ann"]')`, "user:ann")},
	{"user:*", "fields ->> 'user' IS NOT NULL"}, {"fields.user:=bo", "fields ->> 'user' = 'bo'"}, {"ok:true", "fields ? 'ok'"},
	{"took:900", "fields -> 'took' = '900.0'"}, {"took:>11", "fields ->> 'took' ~ '^\\d'"}, {"took:<0", "fields ->> 'took' = '-1.5'"},
	{"codes:8172345678", "fields ? 'codes'"}, {"codes:<300", "fields ? 'codes'"}, {"codes:true", "fields ? 'codes'"}, {"fields:=1", "fields = '[1]'"},
	{"http.status:>=404", "fields ?| '{http,http.status}'"}, {"http.status:500", "fields ? 'http'"},
}

func randomBox(random *rand.Rand, depth int) (query, condition string) {
	kind := random.IntN(4)
	if depth == 0 || kind == 0 {
		term := boxTerms[random.IntN(len(boxTerms))]
		return term[0], "coalesce(" + term[1] + ", false)"
	}
	left, leftCondition := randomBox(random, depth-1)
	right, rightCondition := randomBox(random, depth-1)
	switch kind {
	case 1:
		return "-(" + left + ")", "(NOT " + leftCondition + ")"
	case 2:
		return left + " " + right, "(" + leftCondition + " AND " + rightCondition + ")"
	}
	return "(" + left + " OR " + right + ")", "(" + leftCondition + " OR " + rightCondition + ")"
}

func TestSearchQueryGivesTheRowsOfItsConditions(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Run("CREATE TABLE logs AS " + boxRows + "generate_series(1, 400) n")
	for n := 401; n < 420; n++ { // statistics and the index decide these files whole
		c.Run("INSERT INTO logs " + boxRows + fmt.Sprintf("(SELECT %d AS n) one", n))
	}
	c.Run("CREATE SEARCH INDEX i ON logs (message, fields)")
	check := func(query, condition string) []string {
		want := c.Lines("SELECT n FROM (TABLE logs OFFSET 0) l WHERE " + condition + " ORDER BY n")
		require.Equal(t, want, c.Lines("SELECT n FROM logs WHERE search_query(message, fields, $1) ORDER BY n", query), query)
		require.Equal(t, want, c.Lines("SELECT n FROM (SELECT * FROM logs LIMIT 9999) l WHERE search_query(message, fields, $1) ORDER BY n", query), query)
		return want
	}
	for _, term := range boxTerms {
		require.NotEmpty(t, check(term[0], term[1]), term[0])
	}
	random := rand.New(rand.NewPCG(18, 1))
	for range 60 {
		check(randomBox(random, 3))
	}
}

func TestSearchQueryPrunes(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Run("CREATE TABLE logs (n INT, message STRING, fields VARIANT)")
	for n := range 8 {
		c.Run(fmt.Sprintf(`INSERT INTO logs SELECT %d, 'request ' || md5('m%[1]d'), jsonb_build_object('user', md5('u%[1]d'), 'order', 8172345670 + %[1]d)`, n))
	}
	c.Run("CREATE SEARCH INDEX i ON logs (message, fields)")
	id, user := c.Line("SELECT md5('m3')"), c.Line("SELECT md5('u3')")
	for _, query := range []string{id, id + " -healthz", "x" + id + "~1", "(" + id + " OR " + user + ") request", "n:3", "-n:<3 -n:>3", "user:" + user, "order:8172345673"} {
		require.Equal(t, "3", c.Line("SELECT n FROM logs WHERE search_query(message, fields, $1)", query))
		require.Equal(t, "1", c.Line("SELECT files_read FROM pgsearch.last_scan"), query)
	}
}
