package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

func TestSearchesThroughArraysSkipFiles(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Run(`CREATE TABLE t (id INT, tags ARRAY<STRING>, attrs VARIANT,
		trace STRUCT<hosts: ARRAY<STRING>, spans: ARRAY<STRUCT<name: STRING, at: TIMESTAMP>>>)`)
	for id, word := range []string{"apricot", "blueberry", "cherries"} {
		c.Run(fmt.Sprintf(`INSERT INTO t VALUES (%d, '{%[2]s}', '{"items": [{"name": "%[2]s"}]}',
			'{"hosts": ["%[2]s"], "spans": [{"name": "%[2]s", "at": "2025-03-01"}]}')`, id, word))
	}
	c.Run("CREATE SEARCH INDEX t_idx ON t (tags, attrs, trace)")
	for _, condition := range []string{
		"tags[1] = 'blueberry'", "tags @> '{blueberry}'", "tags && '{blueberry,damson}'", "upper(tags[1]) LIKE 'BLUEB%'",
		"search(trace.hosts, 'blueberry')", "'blueberry' = ANY (trace.hosts)", "(trace.hosts)[1] ~ 'blueberry'",
		"trace -> 'spans' -> 0 ->> 'name' = 'blueberry'", "trace #>> '{spans,0,name}' = 'blueberry'",
		"search(trace #> '{spans}', 'blueberry')", "search(attrs -> 'items' -> 0, 'blueberry')", "search(attrs #> '{items,0}', 'blueberry')",
	} {
		require.Equal(t, []string{"1"}, c.Lines("SELECT id FROM t WHERE "+condition), condition)
		require.Equal(t, "1", c.Line("SELECT files_read FROM pgsearch.last_scan"), condition)
	}

	// A time is no string leaf, whichever way leads to it. Its text can be searched.
	for condition, want := range map[string]string{
		"search(trace #> '{spans,0}', '2025-03')": "", "search(trace -> 'spans' -> 0, '2025-03')": "", "tags[2] = 'blueberry'": "",
		"search(trace #>> '{spans,0,at}', '2025-03')": "0 1 2", "(trace -> 'spans' -> 0)::text LIKE '%2025-03%'": "0 1 2",
	} {
		require.Equal(t, want, strings.Join(c.Lines("SELECT id FROM t WHERE "+condition+" ORDER BY id"), " "), condition)
	}
}
