package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server/servertest"
	"github.com/pgsearch/pgsearch/internal/test/env"
)

// newestClient returns a program of the folder that has PostgreSQL 18's clients and pgcli.
func newestClient(t *testing.T, name string) string {
	t.Helper()
	return installedFile(t, name+" in $PGSEARCH_TEST_NEWEST_CLIENTS", filepath.Join(os.Getenv("PGSEARCH_TEST_NEWEST_CLIENTS"), name))
}

const dumpedRoles = "CREATE ROLE ana LOGIN; CREATE ROLE team; GRANT team TO ana"

func startDumped(t *testing.T) *servertest.Server {
	t.Helper()
	s := servertest.Start(t)
	s.Connect().Run(dumpedRoles, readClientFile(t, "dumped.sql"))
	return s
}

// dumpedState is what must survive a dump: the rows that a superuser and ana see, or her errors.
func dumpedState(t *testing.T, url string) (state []string) {
	t.Helper()
	c := servertest.Connect(t, url)
	for _, role := range []string{"NONE", "ana"} {
		c.Run("SET ROLE " + role)
		for _, relation := range []string{"logs", "nested", `app."Odd Name"`, `(SELECT day FROM app."Odd Name") days`, "z_errors", "app.a_top", "a_star", "shadowed", "app.anas"} {
			answer, _ := answerOf(t, c, "SELECT * FROM "+relation, 0)
			state = append(state, role+" "+relation+": "+strings.Join(answer, "; "))
		}
	}
	return state
}

func restore(t *testing.T, psql, url, script string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "dump.sql")
	require.NoError(t, os.WriteFile(path, []byte(script), 0o600))
	env.Run(t, psql, "-Xq", "-v", "ON_ERROR_STOP=1", "-f", path, url)
}

func TestDumpRestoresIntoPostgreSQL(t *testing.T) {
	source, postgres := startDumped(t), env.Postgres(t)
	dump, want := env.Program(t, "pg_dump"), dumpedState(t, source.URL())
	servertest.Connect(t, postgres).Run("CREATE ROLE pgsearch SUPERUSER", dumpedRoles, "CREATE DATABASE plain", "CREATE DATABASE custom")

	restore(t, env.Program(t, "psql"), postgres+"&dbname=plain", env.Run(t, dump, "--schema-only", source.URL())+env.Run(t, dump, "--data-only", source.URL()))
	require.Equal(t, want, dumpedState(t, postgres+"&dbname=plain"))

	archive := filepath.Join(t.TempDir(), "archive")
	env.Run(t, dump, "-Fc", "-f", archive, source.URL())
	env.Run(t, env.Program(t, "pg_restore"), "-d", postgres+"&dbname=custom", archive)
	require.Equal(t, want, dumpedState(t, postgres+"&dbname=custom"))
}

func TestDumpRestoresIntoPgsearch(t *testing.T) {
	source := startDumped(t)
	source.Connect().Run(`CREATE SEARCH INDEX log_idx ON logs (message, attrs) OPTIONS (ngram_size = 4);
		CREATE FUNCTION above(n BIGINT, least INT) RETURN n > least; ALTER TABLE logs SET ROW FILTER above ON (id, 1);
		CREATE FUNCTION hide(v anyelement) RETURN CASE WHEN is_member('security') THEN v END; ALTER TABLE logs ALTER cost SET MASK hide;
		ALTER TABLE logs SET TAGS ('it''s' = 'regional'); ALTER TABLE logs ALTER message SET TAGS ('pii');
		CREATE POLICY pii ON SCHEMA public COLUMN MASK hide TO PUBLIC EXCEPT pgsearch FOR TABLES WHEN has_tag_value('it''s', 'regional')
			MATCH COLUMNS has_tag('pii') OR has_tag('secret') AS c ON COLUMN c`)
	for version, find := range map[string]func(*testing.T, string) string{"15": func(t *testing.T, name string) string { return env.Program(t, name) }, "18": newestClient} {
		t.Run(version, func(t *testing.T) {
			target := servertest.Start(t)
			target.Connect().Run(dumpedRoles)
			script := env.Run(t, find(t, "pg_dump"), source.URL())
			restore(t, find(t, "psql"), target.URL(), script)
			require.Equal(t, dumpedState(t, source.URL()), dumpedState(t, target.URL()))
			const definitions = `SELECT indexdef FROM pg_indexes UNION ALL SELECT concat(viewname, viewowner) FROM pg_views
				UNION ALL SELECT concat(relname, relacl) FROM pg_class UNION ALL SELECT concat(nspname, nspacl) FROM pg_namespace ORDER BY 1`
			require.Equal(t, source.Connect().Lines(definitions), target.Connect().Lines(definitions))
		})
	}
}

func TestDumpByARoleHasOnlyWhatItMayRead(t *testing.T) {
	ana, dump := startDumped(t).URLAs("ana", ""), env.Program(t, "pg_dump")
	for table, want := range map[string]string{"nested": "permission denied for table nested", "logs": "row-level security"} {
		output, err := exec.CommandContext(t.Context(), dump, "-t", table, ana).CombinedOutput()
		require.Error(t, err)
		require.Contains(t, string(output), want)
	}
	script := env.Run(t, dump, "-t", "logs", "--enable-row-security", "--column-inserts", ana)
	require.Contains(t, script, "'refused'")
	require.NotContains(t, script, "'hidden'")
}

func TestPsql18ListsEverything(t *testing.T) {
	args := []string{"-X", startDumped(t).URL()}
	for name := range strings.FieldsSeq(`d dS da dA dAc dAf dAo dAp db dc dconfig dC dd dD ddp dE des det deu dew df dfS dfa dfn dfp dft dfw dF dFd dFp
		dFt dg di dl dL dm dn do dO dp dP drds drg dRp dRs ds dt dT du dv dx dX dy l`) {
		args = append(args, "-c", `\`+name, "-c", `\`+name+"+ lo*")
	}
	args = append(args, "-c", `\d+ logs`, "-c", `\sf twice`, "-c", `\sv app.a_top`, "-c", `\do + int4 int4`, "-c", `\z`, "-c", `\conninfo`)
	output, err := exec.CommandContext(t.Context(), newestClient(t, "psql"), args...).CombinedOutput()
	require.NoError(t, err)
	require.Empty(t, regexp.MustCompile(`(?m)^(ERROR|invalid command).*`).FindAllString(string(output), -1))
	for _, want := range []string{"List of installed extensions", "RETURN n * 2", "SELECT id AS x FROM (SELECT id FROM z_errors)"} {
		require.Contains(t, string(output), want)
	}
}

func TestPgcliCompletesAndDescribes(t *testing.T) {
	require.Equal(t, readClientFile(t, "pgcli.out"), env.Run(t, newestClient(t, "python"), clientFile("pgcli_client.py"), startDumped(t).URL()))
}
