package db

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake/laketest"
	"github.com/pgsearch/pgsearch/internal/lake/store/storetest"
)

// bucketClient is a superuser of a lake in object storage.
type bucketClient struct {
	*client
	t       *testing.T
	watched *storetest.Watched
	folder  string
}

func connectToBucket(t *testing.T) bucketClient {
	c := bucketClient{t: t, folder: t.TempDir()}
	c.watched = storetest.New(storetest.Bucket(c.folder))
	var err error
	c.client, err = connect(t, openDBOn(t, c.watched, "s3://bucket/lake"), "pgsearch")
	require.NoError(t, err)
	return c
}

// run forgets the earlier requests, and returns what a statement says.
func (c bucketClient) run(sql string) string {
	c.t.Helper()
	c.watched.Reset()
	said := c.exec(c.t.Context(), sql)
	require.NotContains(c.t, said, "ERROR", sql)
	return said
}

// asked returns, once each, what the first group of a pattern matches in the requests' locations.
func (c bucketClient) asked(op storetest.Method, pattern string) (found []string) {
	for _, call := range c.watched.Requests(op) {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(call.Location); match != nil {
			found = append(found, match[1])
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// putParquet writes one row, with the same number in each column.
func (c bucketClient) putParquet(path string, number int64, columns ...string) {
	var fields []schema.Field
	for _, name := range columns {
		fields = append(fields, schema.Field{Name: name, Type: schema.Of(schema.Int64)})
	}
	path = filepath.Join(c.folder, "hive", path)
	require.NoError(c.t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(c.t, os.WriteFile(path, laketest.Parquet(c.t, fields, slices.Repeat([]any{number}, len(fields))), 0o666))
}

func connectToHive(t *testing.T) bucketClient {
	c := connectToBucket(t)
	for i, folder := range []string{"day=01/app=a", "day=01/app=b%2Fc", "day=02/app=a", "day=03/app=a", "day=03/app=%61", "day=__HIVE_DEFAULT_PARTITION__/app=b%2Fc"} {
		c.putParquet(folder+"/f.parquet", int64(i), "n")
	}
	c.run("CREATE TABLE hive USING PARQUET LOCATION 's3://bucket/hive'")
	return c
}

func TestFilterListsItsPartitions(t *testing.T) {
	c := connectToHive(t)
	const null = "day=__HIVE_DEFAULT_PARTITION__/app=b%2Fc"
	for i, test := range []struct{ where, folders string }{
		{"day = 3", "day=03/app=%61 day=03/app=a"},
		{"day IN (2, 7)", "day=02/app=a"},
		{"day < 3 AND app = 'a'", "day=01/app=a day=02/app=a"},
		{"app = 'b/c'", "day=01/app=b%2Fc " + null},
		{"app LIKE 'b%' AND day IS NULL", null},
		{"day = 9", ""},
		{"day = 2 AND _shard < 512 OR day IS NULL AND _shard >= 512", "day=02/app=a " + null},
		{"day = 2 AND n >= (SELECT min(n) FROM hive WHERE day IS NULL) - 3", "day=02/app=a " + null},
		{"day = 2 OR n = 100", "day=01/app=a day=01/app=b%2Fc day=02/app=a day=03/app=%61 day=03/app=a " + null},
	} {
		folders, _ := filepath.Glob(c.folder + "/hive/*/*")
		for _, folder := range folders {
			c.putParquet(fmt.Sprintf("%s/%d.parquet", strings.TrimPrefix(folder, c.folder+"/hive"), i), int64(100+i), "n")
		}
		sql := "SELECT * FROM hive WHERE " + test.where + " ORDER BY 1, 2, 3"
		got := c.run(sql)
		require.Equal(t, test.folders, strings.Join(c.asked(storetest.List, "hive/(.*/.*)"), " "), test.where)
		c.run("SELECT count(*) FROM hive")
		require.Equal(t, c.run(sql), got, test.where)
	}
}

func TestListingInPartSeesChanges(t *testing.T) {
	for name, test := range map[string]struct {
		change    func(c bucketClient)
		sql, want string
	}{
		"a new partition": {func(c bucketClient) { c.putParquet("day=04/app=a/f.parquet", 9, "n") }, "SELECT n FROM hive WHERE day > 3", "n\n9"},
		"a removed partition": {func(c bucketClient) { require.NoError(c.t, os.RemoveAll(c.folder+"/hive/day=02")) },
			"SELECT count(*) FROM hive WHERE day = 2", "count\n0"},
		"a new column there": {func(c bucketClient) { c.putParquet("day=02/app=a/g.parquet", 9, "n", "m") },
			"SELECT * FROM hive WHERE day = 2 AND n = 9", "n | m | day | app\n9 | 9 | 2 | a"},
		"a new column elsewhere": {func(c bucketClient) { c.putParquet("day=01/app=a/g.parquet", 9, "n", "m") },
			"SELECT n, m FROM hive WHERE day = 2", "n | m\n2 | NULL"},
		"a name that makes the key text": {func(c bucketClient) { c.putParquet("day=2/app=a/f.parquet", 9, "n") },
			"SELECT n FROM hive WHERE day = '2'", "n\n9"},
		"a file that holds the key": {func(c bucketClient) {
			c.putParquet("day=01/app=a/g.parquet", 1, "n", "day")
			c.run("SELECT count(*) FROM hive")
			c.putParquet("day=03/app=a/g.parquet", 2, "n", "day")
		}, "SELECT count(*) FROM hive WHERE day = 2", "count\n2"},
		"a key named twice": {func(c bucketClient) {
			c.putParquet("day=01/day=03/f.parquet", 9, "n")
			c.run("SELECT count(*) FROM hive")
			c.putParquet("day=01/day=02/f.parquet", 9, "n")
		}, "SELECT count(*) FROM hive WHERE day = 2", "count\n2"},
		"a kept snapshot is whole": {func(c bucketClient) {
			c.putParquet("day=01/app=a/g.parquet", 9, "n")
			c.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT n FROM hive WHERE day = 2")
		}, "SELECT count(*) FROM hive WHERE day = 1", "count\n3"},
		"a write that reads it": {func(c bucketClient) {
			c.putParquet("day=02/app=a/g.parquet", 9, "n")
			c.run("CREATE TABLE t AS SELECT n FROM hive WHERE day = 2")
			c.putParquet("day=01/app=a/g.parquet", 2, "n")
			c.run("DELETE FROM t WHERE n IN (SELECT n FROM hive WHERE day = 1)")
		}, "SELECT n FROM t", "n\n9"},
		"a statement that is prepared": {func(c bucketClient) {
			c.putParquet("day=02/app=a/g.parquet", 9, "n", "m")
			c.run("PREPARE p AS SELECT * FROM hive WHERE day = 2 AND n = 9")
		}, "EXECUTE p", "n | m | day | app\n9 | 9 | 2 | a"},
	} {
		t.Run(name, func(t *testing.T) {
			c := connectToHive(t)
			test.change(c)
			require.Equal(t, test.want+"\nSELECT 1\n", c.run(test.sql))
		})
	}
}

func TestCatalogOpensTheTablesAskedFor(t *testing.T) {
	c := connectToBucket(t)
	for i := range 10 {
		c.run(fmt.Sprintf("CREATE TABLE t%d (c%d int)", i, i))
	}
	for _, test := range []struct{ sql, rows, opened string }{
		{"SELECT attname FROM pg_attribute WHERE attrelid = 't7'::regclass", "c7", "t7"},
		{"SELECT attname FROM pg_attribute WHERE attrelid IN ('t1'::regclass, 't2'::regclass) ORDER BY 1", "c1 c2", "t1 t2"},
		{"SELECT attname FROM pg_attribute WHERE attrelid = ANY (ARRAY['t1'::regclass])", "c1", "t1"},
		{"SELECT attname FROM pg_attribute WHERE attrelid = (SELECT oid FROM pg_class WHERE relname = 't7')", "c7", "t7"},
		{"SELECT attname FROM pg_attribute WHERE attrelid IN (SELECT oid FROM pg_class WHERE relname = 'none')", "", ""},
		{"SELECT (SELECT max(attname) FROM pg_attribute WHERE attrelid = c.oid) FROM pg_class c WHERE relname = 't7'", "c7", "t7"},
		{"SELECT column_name FROM information_schema.columns WHERE table_schema = 'public' AND table_name = 't7'", "c7", "t7"},
		{"SELECT relnatts FROM pg_class WHERE relname ~ '^t7$'", "1", "t7"},
		{"SELECT n_live_tup FROM pg_stat_user_tables WHERE relname = 't7'", "0", "t7"},
		{"SELECT pg_table_size('t7')", "0", "t7"},
		// As Grafana, JDBC and SQLAlchemy ask.
		{`SELECT column_name FROM information_schema.columns WHERE CASE WHEN array_length(parse_ident('t7'), 1) = 2
			THEN quote_ident(table_schema) = (parse_ident('t7'))[1] AND quote_ident(table_name) = (parse_ident('t7'))[2]
			ELSE quote_ident(table_name) = 't7' AND quote_ident(table_schema) IN (SELECT unnest(current_schemas(false))::text) END`, "c7", "t7"},
		{`SELECT attname FROM (SELECT a.attname, row_number() OVER (PARTITION BY a.attrelid ORDER BY a.attnum)
			FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid JOIN pg_attribute a ON a.attrelid = c.oid
			LEFT JOIN pg_attrdef def ON a.attrelid = def.adrelid AND a.attnum = def.adnum LEFT JOIN pg_description d ON c.oid = d.objoid LEFT JOIN pg_class dc ON dc.oid = d.classoid AND dc.relname = 'pg_class'
			WHERE c.relkind IN ('r', 'v') AND a.attnum > 0 AND n.nspname LIKE 'public' AND c.relname LIKE 't7') c WHERE attname LIKE '%'`, "c7", "t7"},
		{"SELECT attname FROM pg_class c LEFT JOIN pg_attribute ON c.oid = attrelid AND attnum > 0 WHERE relname IN ('t7')", "c7", "t7"},
		// These conditions say nothing of which attributes are wanted.
		{"SELECT count(*) FROM pg_attribute LEFT JOIN pg_class c ON c.oid = attrelid AND relname = 't7' WHERE attname ~ '^c[0-9]$'", "10", "all"},
		{"SELECT attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE relname = 't7' OR attname = 'c1' ORDER BY 1", "c1 c7", "all"},
		{`SELECT count(attname) FROM pg_class c LEFT JOIN pg_namespace n ON n.oid = c.oid JOIN pg_attribute ON c.oid = attrelid
			WHERE (nspname IS NULL OR relname = 't7') AND attname ~ '^c[0-9]$'`, "10", "all"},
	} {
		lines := strings.Split(c.run(test.sql), "\n")
		require.Equal(t, test.rows, strings.Join(lines[1:len(lines)-2], " "), test.sql)
		opened := strings.Join(c.asked(storetest.NamesAfter, "lake/(.*)/_delta_log"), " ")
		require.Equal(t, test.opened, strings.Replace(opened, "t0 t1 t2 t3 t4 t5 t6 t7 t8 t9", "all", 1), test.sql)
	}

	c.run("SELECT pg_table_size('t1'), pg_table_size('t2')")
	require.Len(t, c.asked(storetest.NamesAfter, "lake/(.*)/_delta_log"), 8, "those that are likely to be next are opened too")
}

func TestDropTakesRegisteredTablesFirst(t *testing.T) {
	c := connectToBucket(t)
	c.run("CREATE TABLE a (n int); CREATE TABLE b USING DELTA LOCATION 's3://bucket/lake/a'")
	require.Equal(t, "DROP TABLE\n", c.run("DROP TABLE a, b, a"))
	require.NoDirExists(t, c.folder+"/lake/a")
}
