package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/server"
	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

func awaitFailure(t *testing.T, c *servertest.Conn, code, sql string) {
	t.Helper()
	awaitTrue(t, code+" from "+sql, func() bool {
		_, failure := outcomeOf(t, c, sql)
		return failure != nil && failure.Code == code
	})
}

func TestServersShareACatalog(t *testing.T) { shareACatalog(t, t.TempDir(), t.TempDir()) }

func (l s3Lake) sharedCatalog() {
	shareACatalog(l.T, store.Join(l.folder, "lake"), store.Join(l.folder, "catalog"))
}

func shareACatalog(t *testing.T, lake, location string) {
	first := servertest.Start(t, func(c *server.Config) { c.Lake, c.Password = lake, "top" })
	first.Connect().Run("CREATE TABLE logs AS SELECT n, md5(n::text) AS m FROM generate_series(1, 4) n", "CREATE SEARCH INDEX idx ON logs (m)",
		"CREATE TABLE outside (n INT) LOCATION '"+t.TempDir()+"'", "CREATE ROLE ann PASSWORD 'pw'; GRANT SELECT ON logs TO ann")
	first.Config.Catalog = location
	first.Restart()
	second := servertest.Start(t, func(c *server.Config) { c.Lake, c.Catalog = lake, location })
	one, two, ann := first.Connect(), servertest.Connect(t, second.URLAs("pgsearch", "top")), servertest.Connect(t, second.URLAs("ann", "pw"))
	require.Equal(t, "4", ann.Line("SELECT count(*) FROM logs"))
	require.Equal(t, "0", two.Line("SELECT count(*) FROM outside"))
	awaitTrue(t, "the second server's own segments", func() bool {
		two.Lines("SELECT n FROM logs WHERE search(m, md5('absent'))")
		return two.Line("SELECT files_skipped_by_index FROM pgsearch.last_scan") == "1"
	})

	one.Run("CREATE FUNCTION odd(n INT) RETURN n % 2 = 1; ALTER TABLE logs SET ROW FILTER odd ON (n); CREATE VIEW v AS SELECT count(*) FROM logs; GRANT SELECT ON v TO ann")
	awaitRows(t, ann, "SELECT count(*) FROM logs UNION ALL TABLE v ORDER BY 1", "2", "4")
	one.Run("REVOKE SELECT ON logs FROM ann; DROP INDEX idx")
	awaitFailure(t, ann, pgerrcode.InsufficientPrivilege, "TABLE logs")
	awaitLine(t, two, "SELECT count(*) FROM pgsearch.indexes", "0")

	var rivals errgroup.Group
	var created [2][]string
	for i, c := range []*servertest.Conn{one, two} {
		rivals.Go(func() error {
			for _, role := range strings.Fields("r1 r2 r3 r4 r5 r6") {
				if _, failure := outcomeOf(t, c, "CREATE ROLE "+role); failure == nil {
					created[i] = append(created[i], role)
				} else if failure.Code != pgerrcode.DuplicateObject {
					return failure
				}
			}
			return nil
		})
	}
	require.NoError(t, rivals.Wait())
	require.ElementsMatch(t, strings.Fields("r1 r2 r3 r4 r5 r6"), slices.Concat(created[:]...))

	one.Run("DROP ROLE ann")
	awaitTrue(t, "the end of a dropped role's connection", func() bool { return ann.Ping(t.Context()) != nil })
	second.Restart()
	require.Equal(t, "7", servertest.Connect(t, second.URLAs("pgsearch", "top")).Line("SELECT count(*) FROM pg_roles"))
}

func TestAServerWithAStaleCatalogServesOnlySuperusers(t *testing.T) {
	location := filepath.Join(t.TempDir(), "catalog")
	s := servertest.Start(t, func(c *server.Config) { c.Catalog, c.CatalogTimeout = location, 2*time.Second })
	admin := s.Connect()
	admin.Run("CREATE TABLE logs AS SELECT 1 AS n", "CREATE ROLE ann LOGIN; GRANT SELECT ON logs TO ann")
	ann := servertest.Connect(t, s.URLAs("ann", ""))
	require.NoError(t, os.Rename(location, location+".away"))
	awaitFailure(t, ann, pgerrcode.CannotConnectNow, "TABLE logs")
	_, err := pgx.Connect(t.Context(), s.URLAs("ann", ""))
	require.ErrorContains(t, err, pgerrcode.CannotConnectNow)
	require.Equal(t, "1", admin.Line("TABLE logs"))
	_, failure := outcomeOf(t, admin, "CREATE ROLE lost")
	require.NotNil(t, failure)
	require.NoError(t, os.Rename(location+".away", location))
	awaitRows(t, ann, "TABLE logs", "1")
}

func TestAStateFolderWithItsOwnRolesDoesNotJoin(t *testing.T) {
	location := t.TempDir()
	servertest.Start(t, func(c *server.Config) { c.Catalog = location })
	s := servertest.Start(t)
	s.Connect().Run("CREATE ROLE own")
	require.NoError(t, s.Close())
	joining := s.Config
	joining.Catalog = location
	_, err := server.Start(t.Context(), joining)
	require.ErrorContains(t, err, "has definitions or passwords that the catalog")
	s.Restart()
	require.Equal(t, "own", s.Connect().Line("SELECT rolname FROM pg_roles WHERE NOT rolsuper"))
}
