package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server/servertest"
	"github.com/pgsearch/pgsearch/internal/test/env"
)

var pathDocuments = []string{
	`9007199254740993`, `-2.50`, `"1.5e3"`, `true`, `[]`, `[1, 2.0, 0, -0.55, [3, [4]]]`,
	`{"a": 1, "n": [1, 0], "a b": {"é": null}}`, `{"a": [{"b": "x"}, {"b": [2]}, 3], "n": [2]}`, `[{"a": {"b": 2}}, {}, null, false]`,
	`["a\nb", "a.b", "aé", "b", "2.50", "inf", 1, "2026-01-02", "2026-01-01T23:00:00.50", "2026-1-3 04:05:06 -07:30", "11:00:00+00", "10:00:00", "2026-01-02T00:00:00Z"]`,
}

// Each path runs in both modes on each document: once for its items or its error, and once silently.
func TestPathsMeanWhatTheyDoInPostgreSQL(t *testing.T) {
	pair := twins{theirs: servertest.Connect(t, env.Postgres(t)), ours: servertest.Start(t).Connect()}
	pair.theirs.Run("SET TimeZone = 'UTC'")
	paths, err := os.ReadFile(filepath.Join("testdata", "jsonpaths.txt"))
	require.NoError(t, err)
	const variables = `'{"s": "a", "list": ["b", 2], "o": {"k": 1}}'`
	agree := func(format string, args ...any) bool {
		sql := fmt.Sprintf(format, args...)
		return pair.agree(t, sql, sql, pgtype.TextFormatCode)
	}
	for line := range strings.Lines(string(paths)) {
		for _, mode := range []string{"", "strict "} {
			path := "'" + mode + strings.TrimSpace(line) + "'"
			ok := agree("SELECT %s::jsonpath", path) && agree(`SELECT d, jsonb_path_query_array_tz(d, p, v, true), jsonb_path_exists_tz(d, p, v, true),
				jsonb_path_match_tz(d, p, v, true) FROM jsonb_array_elements('[%s]') d, (SELECT %s::jsonpath, %s::jsonb) s(p, v)`,
				strings.Join(pathDocuments, ","), path, variables)
			for i := 0; ok && i < len(pathDocuments); i++ {
				ok = agree("SELECT jsonb_path_query_array('%s', %s, %s)", pathDocuments[i], path, variables)
			}
		}
	}
}

func TestPathsPastTheLimitsAreRefused(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Fails(pgerrcode.StatementTooComplex, "SELECT (repeat('(', 1000000) || '$')::jsonpath")
	c.Fails(pgerrcode.NumericValueOutOfRange, "SELECT '1e999999999'::jsonpath")
	c.Fails(pgerrcode.NumericValueOutOfRange, "SELECT jsonb_path_query('1e400', ('$' || repeat(' * $', 50))::jsonpath)")
}

func randomDocument(random *rand.Rand, depth int) string {
	switch kind := random.IntN(6); {
	case depth > 0 && kind < 3:
		return fmt.Sprintf(`{"a": %s, "b": %s}`, randomDocument(random, depth-1), randomDocument(random, depth-1))
	case depth > 0 && kind == 3:
		return fmt.Sprintf(`[%s, %s]`, randomDocument(random, depth-1), randomDocument(random, depth-1))
	}
	return randomScalar(random)
}

func randomScalar(random *rand.Rand) string {
	scalars := []string{`"alice"`, `"bobby"`, `"8172345678"`, `"2026-01-02"`, `""`, "8172345678", "8172345678.0", "-555123.5", "0", "true", "null"}
	return scalars[random.IntN(len(scalars))]
}

func randomPredicate(random *rand.Rand, start string, depth int) string {
	path := start
	for range random.IntN(4) {
		path += []string{".a", ".a", ".a", ".b", ".b", "[*]", "[last]", ".*", ".**", ".size()", ".double()", ".keyvalue().value"}[random.IntN(12)]
	}
	switch kind := random.IntN(8); {
	case depth == 0 || kind > 3:
		return path + " == " + randomScalar(random)
	case kind == 0:
		return fmt.Sprintf("exists(%s ? (%s))", path, randomPredicate(random, "@", depth-1))
	case kind == 1:
		return fmt.Sprintf("!(%s)", randomPredicate(random, start, depth-1))
	default:
		return fmt.Sprintf("(%s %s %s)", randomPredicate(random, start, depth-1), []string{"&&", "||"}[kind-2], randomPredicate(random, "$", depth-1))
	}
}

// A path in WHERE reaches the scan and the index. In FILTER it is computed for every row.
func TestPruningByAPathLosesNoRow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	c := servertest.Start(t).Connect()
	c.Run("CREATE TABLE docs (v VARIANT, s STRUCT<a: DATE, b: ARRAY<STRUCT<a: BIGINT, b: STRING>>>)")
	for range 25 {
		typed := []string{`{"a": "2026-01-02"}`, `{"b": [{"a": 8172345678}, {"b": "alice"}]}`, `{}`}[random.IntN(3)]
		c.Run(fmt.Sprintf("INSERT INTO docs VALUES ('%s', '%s'), ('%s', NULL)", randomDocument(random, 3), typed, randomDocument(random, 2)))
	}
	c.Run("CREATE SEARCH INDEX i ON docs (v, s)")
	found := 0
	for range 250 {
		subject, mode := []string{"v", "v", "v -> 'a'", "s"}[random.IntN(4)], []string{"lax", "lax", "strict"}[random.IntN(3)]
		condition := fmt.Sprintf("%s @@ '%s %s'", subject, mode, randomPredicate(random, "$", 2))
		if kind := random.IntN(5); kind == 0 {
			condition = fmt.Sprintf("%s -> 'a' IN ('%s', '%s')", subject, randomScalar(random), randomDocument(random, 1))
		} else if kind < 3 {
			condition = fmt.Sprintf("%s @? '%s $ ? (%s)'", subject, mode, randomPredicate(random, "@", 2))
		}
		want := c.Line("SELECT count(*) FILTER (WHERE " + condition + ") FROM docs")
		require.Equal(t, want, c.Line("SELECT count(*) FROM docs WHERE "+condition), condition)
		if want != "0" {
			found++
		}
	}
	require.Greater(t, found, 50)
}

func TestAnEqualityInAPathSkipsFiles(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Run("CREATE TABLE docs (attrs VARIANT)")
	for _, document := range []string{`{"user": ["annabel"], "order_id": 8172345678}`, `{"user": "robert", "order_id": 1234509876}`, `{"user": "carla"}`} {
		c.Run("INSERT INTO docs VALUES ('" + document + "')")
	}
	c.Run("CREATE SEARCH INDEX i ON docs (attrs)")
	for _, condition := range []string{
		`attrs @? '$.user ? (@ == "annabel")'`, `attrs @@ '$.order_id == 8172345678'`, `attrs @@ '$.** == "annabel"'`,
		`jsonb_path_exists(attrs, '$ ? (@.user[*] == $u)', '{"u": "annabel"}')`, `jsonb_path_match(attrs, 'strict 8172345678.0 == $.order_id')`,
		`attrs -> 'order_id' = '8172345678.00'`,
	} {
		require.Equal(t, "1", c.Line("SELECT count(*) FROM docs WHERE "+condition), condition)
		require.Equal(t, "1", c.Line("SELECT files_read FROM pgsearch.last_scan"), condition)
	}
	for format, path := range []string{"$.order_id == 8172345678", "\x01$.order_id == 8172345678"} {
		result := c.PgConn().ExecParams(t.Context(), "SELECT 1 FROM docs WHERE attrs @@ $1", [][]byte{[]byte(path)}, nil, []int16{int16(format)}, nil).Read()
		require.NoError(t, result.Err)
		require.Len(t, result.Rows, 1)
		require.Equal(t, "1", c.Line("SELECT files_read FROM pgsearch.last_scan"))
	}
}

func TestAPathSeesOnlyWhatAMaskShows(t *testing.T) {
	admin, guest := startWithGuest(t)
	admin.Run("CREATE TABLE docs (attrs VARIANT)", `INSERT INTO docs VALUES ('{"user": "annabel"}')`, "CREATE SEARCH INDEX d ON docs (attrs)",
		`CREATE FUNCTION hide(v jsonb) RETURNS jsonb RETURN v || '{"user": "hidden"}'`,
		"ALTER TABLE docs ALTER COLUMN attrs SET MASK hide", "GRANT SELECT ON docs TO guest")
	for user, count := range map[string]string{`"annabel"`: "0", `"hidden"`: "1"} {
		require.Equal(t, count, guest.Line("SELECT count(*) FROM docs WHERE attrs @@ '$.user == "+user+"'"))
		require.Equal(t, count, guest.Line("SELECT count(*) FROM docs WHERE attrs -> 'user' = '"+user+"'"))
	}
}
