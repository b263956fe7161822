package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltatest"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

// hidings each let ann see, as seen, the rows of her team and nothing of the column secret.
var hidings = map[string]string{
	"row filter": `CREATE FUNCTION own(team STRING) RETURN team = current_user; ALTER TABLE seen SET ROW FILTER own ON (team);
		CREATE FUNCTION hide(v STRING) RETURN CASE WHEN is_member('security') THEN v ELSE '1' END; ALTER TABLE seen ALTER COLUMN secret SET MASK hide`,
	"computed policy": `ALTER TABLE seen ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON seen USING (reverse(team) || length(team) = 'nna3');
		CREATE FUNCTION hide(v STRING) RETURN concat(left(v, 0), '1'); ALTER TABLE seen ALTER COLUMN secret SET MASK hide`,
	"policy with a list": `CREATE TABLE teams AS SELECT 'ann' AS name; GRANT SELECT ON teams TO ann;
		ALTER TABLE seen ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON seen USING (EXISTS (SELECT FROM teams WHERE name = lower(team)));
		CREATE FUNCTION hide(v anyelement) RETURN nullif(v, v); ALTER TABLE seen ALTER COLUMN secret SET TAGS ('pii');
		CREATE POLICY pii ON SCHEMA public COLUMN MASK hide TO PUBLIC FOR TABLES MATCH COLUMNS has_tag('pii') AS c ON COLUMN c`,
	"view": `CREATE VIEW seen AS SELECT n, team, m, '1' AS secret FROM logs WHERE upper(team) = 'ANN'`,
}

// probes give the same on any hidden rows. In ann's rows n is positive, and m begins with a number.
var probes = []string{
	"TABLE seen", "SELECT count(*) FROM seen", "SELECT min(n), max(n), min(m), max(m), max(secret), count(secret) FROM seen",
	"SELECT team, count(*) FROM seen GROUP BY 1", "SELECT DISTINCT secret FROM seen", "SELECT to_json(s), s::text FROM seen s",
	"SELECT n FROM seen ORDER BY n LIMIT 2", "SELECT n FROM seen ORDER BY secret DESC, n DESC LIMIT 2", "SELECT count(*) FROM (SELECT FROM seen LIMIT 5) s",
	"SELECT count(*) FROM seen VERSION AS OF 3", "SELECT count(*) FROM seen TABLESAMPLE SYSTEM (50) REPEATABLE (1)", "SELECT pgsearch_row, pgsearch_file FROM seen",
	"SELECT count(*) FROM seen WHERE search(m, 'hidden')", "TABLE pgsearch.last_scan",
	"SELECT count(*) FROM seen WHERE search(secret, 'hidden')", "TABLE pgsearch.last_scan",
	"SELECT count(*) FROM seen WHERE secret > 'a' OR n < 0", "TABLE pgsearch.last_scan",
	"EXPLAIN SELECT * FROM seen WHERE search(m, 'hidden')", "EXPLAIN SELECT * FROM seen WHERE secret = 'hidden' AND n < 0",
	"EXPLAIN (ANALYZE, TIMING off, SUMMARY off) SELECT * FROM seen WHERE m LIKE '%hidden%'", "EXPLAIN SELECT max(n) FROM seen",
	"SELECT n FROM seen WHERE 100 / n > 1", "SELECT n FROM seen WHERE split_part(m, ' ', 1)::int > 5", "SELECT n FROM seen WHERE secret::int = 1",
	"SELECT n FROM seen WHERE sqrt(n) > 0 AND search(m, 'served')", "SELECT n FROM seen WHERE 'x' ~ m", "SELECT sum(100 / n) FROM seen",
	"SELECT a.n FROM seen a JOIN seen b ON 100 / a.n = split_part(b.m, ' ', 1)::int", "SELECT count(*) FROM seen, (VALUES (1), (2)) v (k) WHERE 100 / n = k",
	"SELECT k FROM generate_series(1, 9) k WHERE EXISTS (SELECT FROM seen WHERE 100 / n = k)", "SELECT k FROM generate_series(1, 9) k WHERE k IN (SELECT 100 / n FROM seen)",
	"SELECT k, q FROM generate_series(1, 3) k, LATERAL (SELECT max(k / n) q FROM seen) l", "SELECT p FROM (VALUES ('hidden'), ('served')) v (p) JOIN seen ON search(m, p)",
	"SELECT n FROM (TABLE seen UNION ALL TABLE seen) u WHERE 100 / n > 1", "WITH s AS (TABLE seen) SELECT n FROM s WHERE ln(n) > 1", "SELECT n FROM seen ORDER BY 100 / n, n LIMIT 1",
	"SELECT * FROM pgsearch.matching_files('seen', 'hidden')", "SELECT * FROM pgsearch.matching_files('logs', 'hidden')",
	"TABLE pgsearch.indexes", "DESCRIBE INDEX idx", "SHOW INDEXES", "DESCRIBE HISTORY seen", "DESCRIBE TABLE seen", "TABLE pgsearch.upkeep", "SHOW POSITIONS ON seen",
	"SELECT reltuples, relpages, pg_relation_size(oid), pg_total_relation_size(oid) FROM pg_class WHERE relnamespace = 'public'::regnamespace",
	"SELECT relname, n_live_tup FROM pg_stat_user_tables", "TABLE pg_stats", "SELECT pg_database_size(current_database())",
	"CREATE TABLE copied AS TABLE seen", "SELECT count(*), max(secret) FROM copied",
	"DELETE FROM seen WHERE search(secret, 'hidden')", "TABLE pgsearch.last_scan", "DELETE FROM seen WHERE 100 / n = 7", "TRUNCATE seen", "DELETE FROM seen", "OPTIMIZE seen",
}

var times = regexp.MustCompile(`[\d.]+ ms|\d{4}-\d\d-\d\d [\d:.]+`)

// observe returns all that ann gets from the probes. The seed changes only what is hidden from her.
func observe(t *testing.T, hiding string, seed uint64) (seen []string) {
	s := servertest.Start(t)
	admin, table := s.Connect(), "seen"
	if hiding == "view" {
		table = "logs"
	}
	admin.Run("CREATE TABLE "+table+" (n INT, team STRING, m STRING, secret STRING); CREATE ROLE ann LOGIN; CREATE ROLE security",
		"CREATE SEARCH INDEX idx ON "+table+" (m, secret) OPTIONS (refresh = 'manual')")
	random := rand.New(rand.NewPCG(seed, 1))
	for file := range 4 {
		var rows []string
		for n := file*5 + 1; n <= file*5+5; n++ {
			secret := []string{"'1'", "NULL", "'hidden'", fmt.Sprintf("'%x'", random.Uint64())}[random.Uint64N(min(seed*4+1, 4))]
			rows = append(rows, fmt.Sprintf("(%d, 'ann', '%d served', %s)", n, n, secret))
			for range random.Uint64N(seed*2 + 1) {
				rows = append(rows, fmt.Sprintf("(%d, 'bob', '( hidden %x', 'hidden')", -random.IntN(2), random.Uint64()))
			}
		}
		admin.Run("INSERT INTO " + table + " VALUES " + strings.Join(rows, ", "))
	}
	admin.Run("REFRESH INDEX idx", hidings[hiding], "GRANT SELECT, MODIFY ON seen TO ann; GRANT CREATE TABLE ON SCHEMA public TO ann")
	ann := servertest.Connect(t, s.URLAs("ann", ""))
	for _, probe := range probes {
		lines, failure := outcomeOf(t, ann, probe)
		seen = append(seen, times.ReplaceAllString(fmt.Sprintf("%s: %v %#v %v", probe, lines, failure, ann.Notices()), ""))
	}
	return seen
}

func TestHiddenRowsAndValuesChangeNothingThatARoleSees(t *testing.T) {
	for hiding := range hidings {
		t.Run(hiding, func(t *testing.T) {
			withNone := observe(t, hiding, 0)
			require.Contains(t, withNone[1], `["20"]`)
			for seed := range uint64(2) {
				require.Equal(t, withNone, observe(t, hiding, seed+1))
			}
		})
	}
}

func TestTheIndexPrunesUnderRules(t *testing.T) {
	s := servertest.Start(t)
	admin := s.Connect()
	admin.Run("CREATE TABLE seen (n INT, team STRING, m STRING, secret STRING); CREATE ROLE ann LOGIN; CREATE ROLE security; GRANT SELECT ON seen TO ann")
	for file := range 4 {
		admin.Run(fmt.Sprintf("INSERT INTO seen SELECT n, 'ann', md5(n::text), md5((-n)::text) FROM generate_series(%d, %d) n", file*100, file*100+99))
	}
	admin.Run("CREATE SEARCH INDEX idx ON seen (m, secret)", hidings["row filter"])
	// A search that the index keeps from the other files works without them.
	for _, file := range deltatest.State(t, store.Join(s.Config.Lake, "seen")).Files() {
		if !strings.Contains(file.Stats, `"n":99`) {
			require.NoError(t, store.Local{}.Remove(t.Context(), file.Location))
		}
	}
	s.Restart()
	ann := servertest.Connect(t, s.URLAs("ann", ""))
	require.Equal(t, "7", ann.Line("SELECT n FROM seen WHERE search(m, md5('7'))"))
	require.Empty(t, ann.Lines("SELECT n FROM seen WHERE search(secret, md5('-7'))"))
	s.Connect().Run("GRANT security TO ann")
	require.Equal(t, "7", ann.Line("SELECT n FROM seen WHERE search(secret, md5('-7'))"))
	ann.Fails(pgerrcode.UndefinedFile, "SELECT max(length(m)) FROM seen")
}

func TestARuleWhoseColumnHasGoneClosesItsTable(t *testing.T) {
	for column, hiding := range map[string]string{"team": "computed policy", "secret": "row filter"} {
		s := servertest.Start(t)
		s.Connect().Run("CREATE TABLE seen AS SELECT 1 AS n, 'ann' AS team, 'hidden' AS secret",
			"CREATE ROLE ann LOGIN; CREATE ROLE security; GRANT SELECT ON seen TO ann", hidings[hiding])
		ann := servertest.Connect(t, s.URLAs("ann", ""))
		require.Equal(t, "1,ann,1\n", copyOut(t, ann, "COPY seen TO STDOUT (FORMAT csv)"))
		_, err := ann.PgConn().CopyFrom(t.Context(), strings.NewReader("2\tbob\tforged\n"), "COPY seen FROM STDIN")
		require.ErrorContains(t, err, pgerrcode.InsufficientPrivilege)
		deltatest.Alter(t, store.Join(s.Config.Lake, "seen"), func(m *deltalog.Metadata) {
			m.SchemaString = strings.Replace(m.SchemaString, `"`+column+`"`, `"renamed"`, 1)
		})
		require.Contains(t, ann.Fails(pgerrcode.InsufficientPrivilege, "SELECT n FROM seen").Message, "table seen is closed")
		require.Equal(t, "1", s.Connect().Line("SELECT n FROM seen"))
	}
}

func TestAPolicyChecksCopiedRows(t *testing.T) {
	s := servertest.Start(t)
	admin := s.Connect()
	admin.Run("CREATE TABLE seen (team STRING, secret STRING); CREATE ROLE ann LOGIN; GRANT INSERT ON seen TO ann", hidings["computed policy"])
	ann := servertest.Connect(t, s.URLAs("ann", "")).PgConn()
	_, err := ann.CopyFrom(t.Context(), strings.NewReader("ann\tbeside a forged one\nbob\tforged\n"), "COPY seen FROM STDIN")
	require.ErrorContains(t, err, "row-level security policy")
	require.ErrorContains(t, err, pgerrcode.InsufficientPrivilege)
	_, err = ann.CopyFrom(t.Context(), strings.NewReader("ann\town\n"), "COPY seen FROM STDIN")
	require.NoError(t, err)
	require.Equal(t, []string{"own"}, admin.Lines("SELECT secret FROM seen"))
}

func copyOut(t *testing.T, c *servertest.Conn, sql string) string {
	var out strings.Builder
	_, err := c.PgConn().CopyTo(t.Context(), &out, sql)
	require.NoError(t, err)
	return out.String()
}

func TestPsqlShowsRules(t *testing.T) {
	s := servertest.Start(t)
	s.Connect().Run("CREATE TABLE seen (team STRING, secret STRING); CREATE ROLE ann; CREATE ROLE security; GRANT security TO ann; GRANT SELECT (team) ON seen TO ann",
		hidings["row filter"], "ALTER TABLE seen ENABLE ROW LEVEL SECURITY; CREATE POLICY mine ON seen TO ann USING (team <> ''); CREATE VIEW teams AS SELECT team FROM seen")
	for command, parts := range map[string][]string{
		`\dp seen`: {"ann=r/pgsearch", "mine", "public.own(team)", "public.hide(secret)"}, `\d seen`: {`POLICY "mine"`, "TO ann", `POLICY "row filter"`},
		`\du`: {"{security}"}, `\dv`: {"teams"}, `\d+ teams`: {"SELECT team FROM seen"}, `\df`: {"hide", "team text"},
	} {
		shown := s.Psql("-c", command)
		for _, part := range parts {
			require.Contains(t, shown, part, command)
		}
	}
}
