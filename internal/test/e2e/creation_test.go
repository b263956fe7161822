package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server/servertest"
	"github.com/pgsearch/pgsearch/internal/test/env"
)

func TestToolsCreateTablesAsInPostgres(t *testing.T) {
	python, client := env.Python(t, "psycopg", "sqlalchemy", "pandas", "alembic"), clientFile("tables_client.py")
	require.Equal(t, env.Run(t, python, client, env.Postgres(t)), env.Run(t, python, client, servertest.Start(t).URL()))
}

func TestTemporaryTablesAreAsInPostgres(t *testing.T) {
	ours, theirs := servertest.Start(t).Connect(), servertest.Connect(t, env.Postgres(t))
	script, err := os.ReadFile("testdata/temporary.sql")
	require.NoError(t, err)
	for sql := range strings.Lines(string(script)) {
		want, _ := answerOf(t, theirs, sql, 0)
		got, failure := answerOf(t, ours, sql, 0)
		require.Equal(t, want, got, "%s%v", sql, failure)
	}
}
