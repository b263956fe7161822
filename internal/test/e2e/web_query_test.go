package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server"
	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

func questionOf(t *testing.T, sql string, parameters ...any) string {
	body, err := json.Marshal(map[string]any{"sql": sql, "parameters": parameters})
	require.NoError(t, err)
	return string(body)
}

// ask returns the lines of an answer.
func ask(t *testing.T, url, sql string, parameters ...any) []string {
	t.Helper()
	answer := post(t, http.StatusOK, url+"/api/query", questionOf(t, sql, parameters...))
	return strings.Split(strings.TrimSuffix(regexp.MustCompile(`"milliseconds":[\d.]+,`).ReplaceAllString(answer, ""), "\n"), "\n")
}

func TestQueriesOverHTTPGiveValuesAsToJSONDoes(t *testing.T) {
	s := servertest.Start(t, withSenders)
	conn := s.Connect()
	conn.Run(`CREATE TABLE t AS SELECT 9007199254740993 AS big, 1.50 AS exact, 'NaN'::float8 AS nan, 0.1::real AS small, true AS yes, NULL::int AS none,
		E'"é\n' AS text, '\x00ff'::bytea AS raw, timestamptz '2026-03-05 10:00:00.5Z' AS at, date '2026-03-05' AS day,
		ARRAY['a,', NULL] AS list, '{}'::int[] AS empty, '{"a": [1e3, null]}'::jsonb AS doc`)
	for _, columns := range []string{"*", "big / 7::numeric, ARRAY[at, at], interval '1 day', 't'::regclass, 12::oid, at::timestamp, E'[1,\\n2]'::json, ARRAY[doc]"} {
		lines := ask(t, s.WebURL(), "SELECT "+columns+" FROM t")
		want := conn.Line("SELECT json_agg(value) FROM (SELECT " + columns + " FROM t) r, json_each(to_json(r))")
		require.Len(t, lines, 3)
		require.Equal(t, strings.Join(strings.Fields(want), ""), strings.Join(strings.Fields(lines[1]), ""))
	}

	require.Equal(t, []string{
		`{"columns":["n","text","int4","jsonb","bool"],"types":["bigint","text","integer[]","jsonb","boolean"]}`,
		`[9007199254740993,"');--",[1,null],{"a": 1},null]`,
		`{"done":{"notices":[],"rows":1,"scans":[],"tag":"SELECT 1"}}`,
	}, ask(t, s.WebURL(), "SELECT $1::bigint AS n, $2::text, $3::int[], $4::jsonb, $5::bool", 9007199254740993, "');--", []any{"1", nil}, map[string]int{"a": 1}, nil))
	require.Contains(t, ask(t, s.WebURL(), "INSERT INTO t (big) VALUES ($1)", 7)[0], `"tag":"INSERT 0 1"`)
	require.Equal(t, "2", conn.Line("SELECT count(*) FROM t"))
	require.Contains(t, post(t, http.StatusOK, s.WebURL()+"/api/query", `{"sql": "SELECT max(at) FROM t", "settings": {"TimeZone": "Asia/Kolkata"}}`),
		`["2026-03-05T15:30:00.5+05:30"]`)
}

func TestBadQueriesOverHTTP(t *testing.T) {
	s := servertest.Start(t, withSenders)
	url := s.WebURL() + "/api/query"
	s.Connect().Run("CREATE TABLE t AS SELECT 1 AS n")
	for body, want := range map[string]struct {
		status int
		code   string
	}{
		"":                                   {400, "08P01"},
		`{"sql": 1}`:                         {400, "08P01"},
		`{"query": "SELECT 1"}`:              {400, "08P01"},
		"{\"sql\": \"SELECT '\xff'\"}":       {400, "22021"},
		`{"sql": "", "settings": {"a": ""}}`: {400, "42704"},
		strings.Repeat(" ", 64<<20+1):        {413, "54000"},
		questionOf(t, "DELETE FROM t\x00 WHERE false"):                             {200, "22021"},
		questionOf(t, "BEGIN; DELETE FROM t"):                                      {200, "25000"},
		questionOf(t, "SELECT nope"):                                               {200, "42703"},
		questionOf(t, "SELECT $1::int", "x"):                                       {200, "22P02"},
		questionOf(t, "SELECT $1::int", 1, 2):                                      {200, "08P01"},
		questionOf(t, "COPY t TO STDOUT"):                                          {200, "0A000"},
		questionOf(t, "SELECT 1 / (900000 - n) FROM generate_series(1, 900000) n"): {200, "22012"},
	} {
		require.Regexp(t, `(^|\n)\{"error":\{"sqlstate":"`+want.code+`".*\n$`, post(t, want.status, url, body), "%.60s", body)
	}
	require.Equal(t, http.StatusMethodNotAllowed, call(t, http.MethodGet, url+"?sql=TRUNCATE+t", "").status)
	for _, header := range [][]string{{"Origin", "http://other.example"}, {"Host", "rebound.example"}, {"Sec-Fetch-Site", "same-site"}} {
		post(t, http.StatusForbidden, url, questionOf(t, "TRUNCATE t"), header...)
	}
	require.Equal(t, http.StatusForbidden, call(t, http.MethodGet, s.WebURL(), "", "Host", "rebound.example").status)
	require.Equal(t, "[1]", ask(t, s.WebURL(), "TABLE t")[1])
}

func TestQueriesOverHTTPHaveLoginsRulesLimitsAndAnAudit(t *testing.T) {
	s := servertest.Start(t, withSenders, func(c *server.Config) { c.Password, c.AuditTable, c.MaxConnections = "admin", "audit", 1 })
	admin := s.Connect()
	admin.Run("CREATE TABLE t AS SELECT generate_series(1, 2) AS n", "CREATE USER ana PASSWORD 'secret'", "GRANT SELECT ON t TO ana",
		"ALTER TABLE t ENABLE ROW LEVEL SECURITY", "CREATE POLICY own ON t USING (n = 1)")
	ana := strings.Replace(s.WebURL(), "://", "://ana:secret@", 1)
	require.Equal(t, http.StatusUnauthorized, call(t, http.MethodGet, s.WebURL(), "").status)
	post(t, http.StatusUnauthorized, strings.Replace(ana, "secret", "wrong", 1)+"/api/query", questionOf(t, "TABLE t"))
	require.Equal(t, []string{"[1]", `{"done":{"notices":[],"rows":1,"scans":[{"indexes":[],"table":"t","why_no_index":[]}],"tag":"SELECT 1"}}`},
		ask(t, ana, "SELECT n FROM t WHERE n > $1", 0)[1:])
	require.Contains(t, ask(t, ana, "DELETE FROM t")[0], "42501")
	awaitRows(t, admin, "SELECT statement, parameters, sqlstate FROM audit WHERE role = 'ana' AND statement LIKE '%FROM t%' ORDER BY 1",
		"DELETE FROM t|NULL|42501", "SELECT n FROM t WHERE n > $1|{0}|00000")

	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	sleeper, err := http.NewRequestWithContext(ctx, http.MethodPost, ana+"/api/query", strings.NewReader(questionOf(t, "SELECT generate_series FROM generate_series(1, 10000000000)")))
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(sleeper)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Contains(t, post(t, http.StatusServiceUnavailable, ana+"/api/query", questionOf(t, "TABLE t")), "53300")
	leave()
	awaitRows(t, admin, "SELECT count(*) FROM pg_stat_activity WHERE usename = 'ana'", "0")
}
