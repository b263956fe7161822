package db

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func connectWithTable(t *testing.T) *client {
	c, err := connect(t, openDB(t), auth.FirstRole)
	require.NoError(t, err)
	require.NoError(t, c.Exec(t.Context(), "CREATE TABLE t (s text, n int, ts timestamptz, a text[], j jsonb)", c))
	return c
}

func TestHintedSpellingsRun(t *testing.T) {
	c := connectWithTable(t)
	text, err := os.ReadFile("../sql/grammar/spellings.txt")
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		_, examples, isEntry := strings.Cut(line, " => ")
		for example := range strings.SplitSeq(examples, ", or ") {
			if first, _, _ := strings.Cut(example, " "); !slices.Contains([]string{"SELECT", "BEGIN;", "ALTER", "DESCRIBE", "SET"}, first) {
				example = "SELECT " + example + " FROM t"
			}
			if isEntry {
				require.NoError(t, c.Exec(t.Context(), example, Discard{}), line)
			}
		}
	}
}

func TestErrorsHintAtTheSpellingThatWorks(t *testing.T) {
	c := connectWithTable(t)
	for sql, want := range map[string]string{
		"SELECT 'é', GET_JSON_OBJECT(s, '$.a') FROM t":            "j #>> ",
		"SELECT upper(date_format(ts, 'yyyy')) FROM t":            "to_char(",
		"SELECT dateadd(HOUR, 1, ts) FROM t":                      "n * interval '1 hour'",
		"SELECT transform(a, x -> x) FROM t":                      "unnest(a) x",
		"SELECT if(n > 1, 1, 2) FROM t":                           "CASE",
		"SELECT s <=> 'a' FROM t":                                 "IS NOT DISTINCT",
		"SELECT n::tinyint FROM t":                                "smallint",
		"SELECT CAST(a AS ARRAY<STRING>) FROM t":                  "text[]",
		"SELECT s FROM t WHERE s LIKE ANY ('a', 'b')":             "ARRAY[",
		"SELECT * FROM t QUALIFY row_number() OVER () = 1":        "ranked",
		"SELECT * FROM t WHERE s RLIKE 'a' QUALIFY n = 1":         "ranked",
		"SELECT * EXCEPT (a) FROM t":                              "SELECT s, n",
		"SELECT s, count(*) FROM t GROUP BY ALL":                  "GROUP BY 1, 2",
		"SELECT x FROM t LATERAL VIEW explode(a) e AS x":          "unnest(a)",
		"SELECT * FROM t LEFT ANTI JOIN t u USING (n)":            "NOT EXISTS",
		"SELECT count(*) FROM t GROUP BY window(ts, '5 minutes')": "date_bin",
		"SELECT * FROM t@v1":                                      "VERSION AS OF",
		"CREATE OR REPLACE TABLE u AS SELECT 1":                   "DROP TABLE IF EXISTS",
		"INSERT OVERWRITE t SELECT 'a'":                           "TRUNCATE",
		"OPTIMIZE t ZORDER BY (s)":                                "CLUSTER BY",
		"SHOW TBLPROPERTIES t":                                    "DESCRIBE DETAIL",
		"DESCRIBE TABLE EXTENDED t":                               "DESCRIBE DETAIL",
		"USE public":                                              "search_path",

		"SELECT nothing(size(a), 'size(') FROM t": "cardinality",
		"SELECT nothing('size(') FROM t":          "No function matches",
		"SELECT size(nothing) FROM t":             "columns",
	} {
		require.Contains(t, pgerr.From(c.Exec(t.Context(), sql, Discard{})).Hint, want, sql)
	}
}
