package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server/servertest"
	"github.com/pgsearch/pgsearch/internal/test/env"
)

// outcomeOf returns a statement's rows in a fixed order and its tag, or else its error.
func outcomeOf(t *testing.T, c *servertest.Conn, sql string) (lines []string, failure *pgconn.PgError) {
	t.Helper()
	results, err := c.PgConn().Exec(t.Context(), sql).ReadAll()
	if errors.As(err, &failure) {
		return nil, failure
	}
	require.NoError(t, err, sql)
	for _, result := range results {
		for _, row := range result.Rows {
			lines = append(lines, fmt.Sprintf("%q", row))
		}
		lines = append(lines, result.CommandTag.String())
	}
	slices.Sort(lines)
	return lines, nil
}

// ruleDice makes random statements about two tables, three views and four roles.
type ruleDice struct {
	*rand.Rand
	roles []string
}

func (d ruleDice) of(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d ruleDice) role() string { return d.of(d.roles...) }

func (d ruleDice) grantee() string { return d.of(d.role(), d.role(), "PUBLIC") }

func (d ruleDice) table() string { return d.of("a", "b") }

func (d ruleDice) relation() string {
	return d.of("a", "a", "b", "b", "of_superuser", "of_role", "of_invoker")
}

func (d ruleDice) condition() string {
	if d.IntN(4) == 0 {
		return "(" + d.condition() + d.of(" AND ", " OR ") + d.condition() + ")"
	}
	return d.of(fmt.Sprint("n % 3 = ", d.IntN(3)), fmt.Sprint("n < ", d.IntN(40)), "team = current_user", "team = '"+d.role()+"'", "team IS NULL",
		"m LIKE '%refused%'", "m ~ 'line [12]'", "NOT is_even(n)", "pg_has_role('"+d.role()+"', 'USAGE')", "true", "NULL::boolean")
}

func (d ruleDice) policy() string {
	command, clauses := d.of("ALL", "SELECT", "SELECT", "INSERT", "DELETE"), ""
	if condition := d.condition(); command != "INSERT" {
		clauses = " USING (" + condition + ")"
	}
	if command == "INSERT" || command == "ALL" && d.IntN(2) == 0 {
		clauses += " WITH CHECK (" + d.condition() + ")"
	}
	table := d.table()
	if table == "a" && command == "SELECT" && d.IntN(3) == 0 {
		clauses = " USING (n IN (SELECT n FROM b))"
	}
	return fmt.Sprintf("CREATE POLICY p%d ON %s AS %s FOR %s TO %s%s", d.IntN(8), table, d.of("PERMISSIVE", "PERMISSIVE", "RESTRICTIVE"), command, d.grantee(), clauses)
}

func (d ruleDice) change() string {
	privilege := d.of("SELECT ON "+d.relation(), "SELECT ON "+d.table(), "SELECT ("+d.of("n", "m", "n, team", "team, m")+") ON "+d.relation(), "INSERT ON "+d.table(), "DELETE ON "+d.table())
	return d.of(d.policy(), d.policy(), d.policy(), fmt.Sprintf("DROP POLICY p%d ON %s", d.IntN(8), d.table()),
		"GRANT "+privilege+" TO "+d.grantee(), "GRANT "+privilege+" TO "+d.grantee(), "REVOKE "+privilege+" FROM "+d.grantee(),
		d.of("GRANT "+d.role()+" TO ", "REVOKE "+d.role()+" FROM ")+d.role(), "ALTER ROLE "+d.role()+d.of(" INHERIT", " INHERIT", " NOINHERIT"),
		"ALTER TABLE "+d.table()+d.of(" ENABLE", " ENABLE", " DISABLE")+" ROW LEVEL SECURITY")
}

func (d ruleDice) row() string {
	return fmt.Sprintf("(%d, %s, 'line %d %s')", d.IntN(40), d.of("'"+d.role()+"'", "'"+d.role()+"'", "NULL"), d.IntN(40), d.of("served", "refused"))
}

func (d ruleDice) statement() string {
	from, where := " FROM "+d.relation(), " WHERE "+d.condition()
	return d.of("SELECT *"+from, "SELECT n"+from+where, "SELECT count(*)"+from, "SELECT min(n), max(n)"+from, "SELECT r::text"+from+" r",
		"SELECT team, count(m)"+from+" GROUP BY 1", "SELECT n"+from+" ORDER BY n DESC LIMIT 3",
		"SELECT x.n, y.m"+from+" x "+d.of("JOIN ", "LEFT JOIN ")+d.relation()+" y USING (n)",
		"SELECT n"+from+" WHERE n IN (SELECT n FROM "+d.relation()+where+")", "SELECT n"+from+" EXCEPT SELECT n FROM "+d.relation(),
		"INSERT INTO "+d.table()+" VALUES "+d.row()+", "+d.row(), "INSERT INTO "+d.table()+" SELECT DISTINCT *"+from+fmt.Sprint(" WHERE n = ", d.IntN(40)),
		"DELETE FROM "+d.table()+fmt.Sprint(" d WHERE d IS NOT NULL AND n = ", d.IntN(40)))
}

func TestRulesMeanWhatTheyDoInPostgreSQL(t *testing.T) {
	postgres := servertest.Connect(t, env.Postgres(t))
	codes := map[string]int{}
	for seed := range uint64(6) {
		s := servertest.Start(t)
		ours, d := s.Connect(), ruleDice{Rand: rand.New(rand.NewPCG(seed, 16))}
		var history []string
		both := func(sql string) {
			history = append(history, sql)
			outcomes := [2][]string{}
			for i, c := range []*servertest.Conn{postgres, ours} {
				lines, failure := outcomeOf(t, c, sql)
				if outcomes[i] = lines; failure != nil {
					outcomes[i] = []string{failure.Code}
					codes[failure.Code]++
				}
			}
			require.Equal(t, outcomes[0], outcomes[1], strings.Join(history, ";\n"))
		}
		postgres.Run("DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC")
		for i := range 4 {
			d.roles = append(d.roles, fmt.Sprintf("r%d_%d", seed, i))
			both("CREATE ROLE " + d.roles[i])
		}
		for _, table := range []string{"a", "b"} {
			both("CREATE TABLE " + table + " (n int, team text, m text)")
			for range 3 {
				both("INSERT INTO " + table + " VALUES " + strings.Join([]string{d.row(), d.row(), d.row(), d.row(), d.row(), d.row(), d.row()}, ", "))
			}
			ours.Run("CREATE SEARCH INDEX " + table + "_index ON " + table + " (m)")
		}
		for _, sql := range []string{
			"CREATE FUNCTION is_even(n int) RETURNS boolean RETURN n % 2 = 0",
			"CREATE VIEW of_superuser AS SELECT * FROM a WHERE n > 9", "CREATE VIEW of_invoker WITH (security_invoker) AS SELECT * FROM b",
			"GRANT SELECT ON a, b TO " + d.roles[0], "GRANT CREATE ON SCHEMA public TO " + d.roles[0],
			"SET ROLE " + d.roles[0], "CREATE VIEW of_role AS SELECT * FROM a WHERE n < 30", "RESET ROLE",
		} {
			both(sql)
		}
		for range 80 {
			both(d.change())
			both(d.change())
			both("SET ROLE " + d.role())
			for range 5 {
				both(d.statement())
			}
			both("RESET ROLE")
		}
	}
	t.Log(codes)
	require.Greater(t, codes["42501"], 500)
	require.Less(t, codes["42501"], 4000, "too few statements were allowed")
}
