// Package servertest runs a whole server inside a test.
package servertest

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server"
	"github.com/pgsearch/pgsearch/internal/test/env"
)

// Server is a server on a loopback port, with a lake and a state folder of its own.
type Server struct {
	*server.Server
	Config server.Config
	t      testing.TB
}

// Start starts a server, after the options have changed its configuration.
func Start(t testing.TB, options ...func(*server.Config)) *Server {
	t.Helper()
	config := server.DefaultConfig()
	config.Lake, config.State, config.Listen = t.TempDir(), filepath.Join(t.TempDir(), "state"), "127.0.0.1:0"
	config.Logger = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	config.UpkeepInterval = 1000 * time.Hour // many tests count files
	for _, option := range options {
		option(&config)
	}
	s := &Server{Config: config, t: t}
	s.start()
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func (s *Server) start() {
	s.t.Helper()
	started, err := server.Start(s.t.Context(), s.Config)
	require.NoError(s.t, err)
	s.Server = started
}

// Restart stops the server and starts it again with Config, on a new port.
func (s *Server) Restart() {
	s.t.Helper()
	require.NoError(s.t, s.Close())
	s.start()
}

// Port returns the port that clients connect to.
func (s *Server) Port() int { return s.Addr().(*net.TCPAddr).Port }

// URL returns the first role's connection string.
func (s *Server) URL() string { return s.URLAs("pgsearch", s.Config.Password) }

// URLAs returns a role's connection string. Neither argument is escaped.
func (s *Server) URLAs(role, password string) string {
	return fmt.Sprintf("postgres://%s:%s@%s/pgsearch", role, password, s.Addr())
}

// Psql runs psql with the arguments, stopping at the first error, and returns its output.
func (s *Server) Psql(args ...string) string {
	s.t.Helper()
	return env.Run(s.t, env.Program(s.t, "psql"), append([]string{"-X", "-v", "ON_ERROR_STOP=1", s.URL()}, args...)...)
}

// Conn is a connection whose methods fail the test on an unexpected error.
type Conn struct {
	*pgx.Conn
	t testing.TB

	mutex   sync.Mutex
	notices []string
}

// Connect connects as the first role.
func (s *Server) Connect() *Conn {
	s.t.Helper()
	return Connect(s.t, s.URL())
}

// Connect connects to any server, until the test ends.
func Connect(t testing.TB, url string) *Conn {
	t.Helper()
	config, err := pgx.ParseConfig(url)
	require.NoError(t, err)
	c := &Conn{t: t}
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.notices = append(c.notices, notice.Message)
	}
	c.Conn, err = pgx.ConnectConfig(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close(context.Background()) })
	return c
}

// Run sends each text as a simple query, and returns the last command tag.
func (c *Conn) Run(texts ...string) (tag string) {
	c.t.Helper()
	for _, sql := range texts {
		done, err := c.PgConn().Exec(c.t.Context(), sql).ReadAll()
		require.NoError(c.t, err, sql)
		if len(done) > 0 {
			tag = done[len(done)-1].CommandTag.String()
		}
	}
	return tag
}

// Lines returns a query's rows as text, with "|" between columns and NULL spelled out.
func (c *Conn) Lines(sql string, args ...any) []string {
	c.t.Helper()
	rows, err := c.Query(c.t.Context(), sql, append([]any{pgx.QueryExecModeExec}, args...)...)
	require.NoError(c.t, err, sql)
	lines, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		var cells []string
		for _, raw := range row.RawValues() {
			if raw == nil {
				raw = []byte("NULL")
			}
			cells = append(cells, string(raw))
		}
		return strings.Join(cells, "|"), nil
	})
	require.NoError(c.t, err, sql)
	return lines
}

// Line returns the only row of a query, as Lines spells it.
func (c *Conn) Line(sql string, args ...any) string {
	c.t.Helper()
	lines := c.Lines(sql, args...)
	require.Len(c.t, lines, 1, sql)
	return lines[0]
}

// Fails runs a simple query that must fail with the SQLSTATE, and returns the error.
func (c *Conn) Fails(code, sql string) pgconn.PgError {
	c.t.Helper()
	_, err := c.PgConn().Exec(c.t.Context(), sql).ReadAll()
	var failure *pgconn.PgError
	require.ErrorAs(c.t, err, &failure, sql)
	require.Equal(c.t, code, failure.Code, "%s: %s", sql, failure.Message)
	return *failure
}

// Notices returns the messages of the notices since the last call.
func (c *Conn) Notices() []string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	notices := c.notices
	c.notices = nil
	return notices
}
