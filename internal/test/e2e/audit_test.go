package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server"
	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

func TestTheAuditHasLoginsAndStatementsAndNoPassword(t *testing.T) {
	s := servertest.Start(t, withSenders, func(c *server.Config) { c.Password, c.AuditTable = "hunter2", "audit.trail" })
	admin := s.Connect()
	admin.Run("CREATE TABLE logs AS SELECT 'x' AS message", "CREATE TABLE closed (n INT)", "CREATE ROLE ann PASSWORD 'hunter2'; GRANT SELECT ON logs TO ann")
	admin.Fails(pgerrcode.SyntaxError, "ALTER ROLE ann PASSWORD 'hunter2' oops")
	admin.Fails(pgerrcode.SyntaxError, "ALTER ROLE ann PASWORD 'hunter2'")
	admin.Fails(pgerrcode.SyntaxError, "ALTR ROLE ann PASSWORD 'hunter2'")
	admin.Fails(pgerrcode.SyntaxError, "ALTER ROLE ann PASSWORD 'hunter2")
	_, err := admin.Exec(t.Context(), "ALTER ROLE ann PASSWORD $1", "hunter2")
	require.ErrorContains(t, err, pgerrcode.SyntaxError)

	_, err = pgx.Connect(t.Context(), s.URLAs("ann", "hunter2-wrong"))
	require.ErrorContains(t, err, pgerrcode.InvalidPassword)
	ann := servertest.Connect(t, s.URLAs("ann", "hunter2"))
	ann.Lines("SELECT * FROM logs WHERE message = $1", "x")
	ann.Fails(pgerrcode.InsufficientPrivilege, "TABLE closed")
	ann.Fails(pgerrcode.InsufficientPrivilege, "DELETE FROM audit.trail")
	post(t, http.StatusUnauthorized, strings.Replace(s.WebURL(), "//", "//ann:hunter2-wrong@", 1)+"/ingest/logs", "line\n")

	s.Restart()
	admin = s.Connect()
	require.Equal(t, []string{
		"LOGIN|NULL|NULL|28P01|NULL", "LOGIN|NULL|NULL|00000|NULL", "SELECT * FROM logs WHERE message = $1|{x}|{logs}|00000|1",
		"TABLE closed|NULL|{closed}|42501|NULL", "DELETE FROM audit.trail|NULL|{audit.trail}|42501|NULL", "LOGIN|NULL|NULL|28P01|NULL",
	}, admin.Lines("SELECT statement, parameters, tables, sqlstate, rows FROM audit.trail WHERE role = 'ann' AND client LIKE '127.0.0.1:%' ORDER BY event_time"))
	require.Equal(t, "5|0", admin.Line(`SELECT count(*) FILTER (WHERE statement ~ 'ROLE ann PASSWORD'), count(*) FILTER (WHERE t::text ~ 'hunte[r]') FROM audit.trail t`))
	awaitRows(t, admin, "SELECT DISTINCT 'seen' FROM audit.trail WHERE statement LIKE 'SELECT statement,%'", "seen")
}
