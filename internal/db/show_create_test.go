package db

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/db/auth"
)

func TestShowCreateTableMakesTheSameTable(t *testing.T) {
	c, err := connect(t, openDB(t), auth.FirstRole)
	require.NoError(t, err)
	const definition = `SELECT attname, format_type(atttypid, atttypmod), attnotnull, atthasdef FROM pg_attribute WHERE attrelid = '"T"'::regclass ORDER BY attnum;
		DESCRIBE "T"; SELECT "partitionColumns", "clusteringColumns", "minReaderVersion", "minWriterVersion", "tableFeatures" FROM (DESCRIBE DETAIL "T") d`
	for _, create := range []string{
		`CREATE TABLE "T" (id bigserial PRIMARY KEY, "select" tinyint NOT NULL DEFAULT 1 + -- one
			1, "generated" float, "a""b" decimal(9, 2) UNIQUE, n serial, at timestamp_ntz DEFAULT now(), v variant,
			s STRUCT<Case: ARRAY<MAP<STRING, INT NOT NULL> NOT NULL> NOT NULL, "a b": BINARY, "not": DATE>, day date)
			PARTITIONED BY (day) CLUSTER BY ("select", n)
			TBLPROPERTIES ('it''s' = 'a\b', 'delta.columnMapping.mode' = 'name', 'delta.enableRowTracking' = 'true', 'delta.feature.v2Checkpoint' = 'supported')`,
		`CREATE TABLE "T" (a int, b text, PRIMARY KEY (b, a)) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true', 'pgsearch.upkeep' = 'off')`,
		`CREATE TEMP TABLE "T" (a real, b float, c timestamp, d timestamptz) ON COMMIT DELETE ROWS`,
		`CREATE TABLE "T" ("a` + "\n" + `b" int, c int) LOCATION '` + t.TempDir() + `/it''s'`,
	} {
		require.Equal(t, "CREATE TABLE\n", c.exec(t.Context(), create))
		shown, before := c.exec(t.Context(), `SHOW CREATE TABLE "T"`), c.exec(t.Context(), definition)
		require.NotContains(t, before, "ERROR")
		again := strings.TrimSuffix(strings.TrimPrefix(shown, "createtab_stmt\n"), "SELECT 1\n")
		require.Equal(t, "DROP TABLE\nCREATE TABLE\n", c.exec(t.Context(), `DROP TABLE "T"; `+again), again)
		require.Equal(t, shown+before+"DROP TABLE\n", c.exec(t.Context(), `SHOW CREATE TABLE "T"; `+definition+`; DROP TABLE "T"`))
	}
}
