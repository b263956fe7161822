package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server/servertest"
	"github.com/pgsearch/pgsearch/internal/test/env"
)

type dashboard struct {
	Templating struct {
		List []struct{ Name, Type, Query, AllValue string }
	}
	Panels []struct {
		Type    string
		Targets []struct{ RawSQL string }
	}
}

// dashboardState is what the user has typed and picked. Nothing picked means All.
type dashboardState struct {
	search string
	picked map[string][]string
}

var (
	grafanaVariable = regexp.MustCompile(`\$(search|level|service|__interval)\b`)
	grafanaMacro    = regexp.MustCompile(`\$(__\w+)\(([^)]*)\)`)
)

// expand does what Grafana does to a query: variables in the browser, then macros in its server.
func (d dashboard) expand(t *testing.T, query string, state dashboardState) string {
	escape := strings.NewReplacer("'", "''").Replace
	values := map[string]string{"$search": escape(state.search), "$__interval": "5m"}
	for _, variable := range d.Templating.List[1:] {
		var quoted []string
		for _, value := range state.picked[variable.Name] {
			quoted = append(quoted, "'"+escape(value)+"'")
		}
		values["$"+variable.Name] = strings.Join(quoted, ",")
		if quoted == nil {
			values["$"+variable.Name] = variable.AllValue
		}
	}
	query = grafanaVariable.ReplaceAllStringFunc(query, func(name string) string { return values[name] })
	return grafanaMacro.ReplaceAllStringFunc(query, func(call string) string {
		parts := grafanaMacro.FindStringSubmatch(call)
		column, interval, _ := strings.Cut(parts[2], ", ")
		if parts[1] == "__timeFilter" {
			return column + " BETWEEN '2026-03-10T00:00:00.123Z' AND '2026-03-11T00:00:00Z'"
		}
		require.Equal(t, "__timeGroupAlias", parts[1])
		step, err := time.ParseDuration(interval)
		require.NoError(t, err)
		return fmt.Sprintf(`floor(extract(epoch from %s)/%[2]v)*%[2]v AS "time"`, column, step.Seconds())
	})
}

// frame returns a query's "name TYPE" headings, and its values by column.
func frame(t *testing.T, db *sql.DB, query string) (headings []string, columns [][]string) {
	rows, err := db.QueryContext(t.Context(), query)
	require.NoError(t, err, query)
	defer rows.Close()
	types, err := rows.ColumnTypes()
	require.NoError(t, err)
	columns, cells := make([][]string, len(types)), make([]any, len(types))
	for i, column := range types {
		headings, cells[i] = append(headings, column.Name()+" "+column.DatabaseTypeName()), new(sql.NullString)
	}
	for rows.Next() {
		require.NoError(t, rows.Scan(cells...))
		for i, cell := range cells {
			columns[i] = append(columns[i], cell.(*sql.NullString).String)
		}
	}
	require.NoError(t, rows.Err())
	return headings, columns
}

func TestGrafanaDashboard(t *testing.T) {
	text, err := os.ReadFile(env.ProjectPath("deploy", "grafana", "dashboards", "logs.json"))
	require.NoError(t, err)
	var d dashboard
	require.NoError(t, json.Unmarshal(text, &d))

	s := servertest.Start(t)
	c := s.Connect()
	c.Run("CREATE TABLE logs (event_time TIMESTAMP, level STRING, service STRING, host STRING, message STRING, error_detail STRING)",
		"INSERT INTO logs VALUES ('2026-03-09 12:00Z', 'INFO', 'db', 'h', 'too early', NULL)")
	lines := []string{`disk 95% full`, `can't open "a"`, `C:\temp\new`, `a_b`, `axb`, `'); DROP TABLE logs; --`}
	for i, line := range lines { // newest first, ten minutes apart
		_, err := c.Exec(t.Context(), "INSERT INTO logs VALUES ($1, $2, $3, 'h', $4, NULL)",
			time.Date(2026, 3, 10, 12, -10*i, 0, 0, time.UTC), []any{"INFO", "ERROR", nil}[i%3], []string{"db", "o'auth"}[i%2], line)
		require.NoError(t, err)
	}
	c.Run("CREATE SEARCH INDEX log_idx ON logs (message, error_detail)")

	for _, url := range []string{"pgx " + s.URL() + "?default_query_exec_mode=simple_protocol", "postgres " + s.URL() + "?sslmode=disable"} {
		driver, url, _ := strings.Cut(url, " ")
		db, err := sql.Open(driver, url)
		require.NoError(t, err)
		t.Cleanup(func() { _ = db.Close() })
		require.NoError(t, db.PingContext(t.Context()))
		db.SetMaxOpenConns(1) // so that pgsearch.last_scan is the panel's
		panel := func(i int, state dashboardState) ([]string, [][]string) {
			return frame(t, db, d.expand(t, d.Panels[i].Targets[0].RawSQL, state))
		}

		for i, want := range [][]string{{"ERROR", "INFO"}, {"db", "o'auth"}} {
			_, choices := frame(t, db, d.Templating.List[i+1].Query)
			require.Equal(t, want, choices[0])
		}
		_, coverage := panel(1, dashboardState{})
		require.Equal(t, [][]string{{"log_idx"}, {"1"}}, coverage)

		for _, c := range []struct {
			dashboardState
			want []string
		}{
			{dashboardState{}, lines},
			{dashboardState{search: "%"}, lines[:1]},
			{dashboardState{search: `"T OPEN \""`}, lines[1:2]},
			{dashboardState{search: `\`}, lines[2:3]},
			{dashboardState{search: "a_b"}, lines[3:4]},
			{dashboardState{picked: map[string][]string{"level": {"INFO", "ERROR"}, "service": {"o'auth"}}}, []string{lines[1], lines[3]}},
			{dashboardState{search: "(disk OR open) -level:info"}, lines[1:2]},
			{dashboardState{search: `"` + lines[5] + `"`}, lines[5:]},
		} {
			headings, volume := panel(0, c.dashboardState)
			require.Equal(t, []string{"time NUMERIC", "metric TEXT", "value INT8"}, headings)
			require.Equal(t, slices.Repeat([]string{"1"}, len(c.want)), volume[2])
			require.True(t, slices.IsSorted(volume[0]))
			require.Regexp(t, `^\d{10}$`, volume[0][0], "Grafana reads ten digits as seconds")

			headings, shown := panel(2, c.dashboardState)
			require.Equal(t, []string{"time TIMESTAMPTZ", "message TEXT", "level TEXT"}, headings[:3])
			require.Equal(t, c.want, shown[1])
		}
		_, scanned := frame(t, db, "SELECT files_read, indexes_used FROM pgsearch.last_scan")
		require.Equal(t, [][]string{{"1"}, {"log_idx"}}, scanned)
	}
}

func TestComposeFile(t *testing.T) {
	compose, file := env.Program(t, "docker-compose"), env.ProjectPath("docker-compose.yml")
	t.Setenv("PGSEARCH_PASSWORD", "")
	output, err := exec.CommandContext(t.Context(), compose, "-f", file, "config").CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(output), "PGSEARCH_PASSWORD")

	t.Setenv("PGSEARCH_PASSWORD", "chosen")
	var config struct {
		Services map[string]struct {
			Environment map[string]string
			Volumes     []struct{ Type, Source string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(env.Run(t, compose, "-f", file, "config", "--format", "json")), &config))
	require.Equal(t, "chosen", config.Services["pgsearch"].Environment["PGSEARCH_PASSWORD"])
	require.Equal(t, "chosen", config.Services["grafana"].Environment["PGSEARCH_PASSWORD"])
	for _, volume := range config.Services["grafana"].Volumes {
		require.DirExists(t, volume.Source)
	}
}
