package command

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

func bare(name string) sqlrewrite.Identifier { return sqlrewrite.Identifier{Name: name} }

func named(name string) Reference { return Reference{Object: bare(name)} }

func parseOne(t *testing.T, text string) any {
	t.Helper()
	statements, err := Parse(text)
	require.NoError(t, err, text)
	require.Len(t, statements, 1, text)
	return statements[0].Command
}

var commands = map[string]any{
	`create search index IF NOT EXISTS Idx on db.App."Lo""gs" (Message) /* ; */ OPTIONS (Tokenizer = 'ngram', ngram_size 4)`: &CreateIndex{
		IfNotExists: true, Index: named("idx"), Table: Reference{bare("app"), sqlrewrite.Identifier{Name: `Lo"gs`, Quoted: true}},
		Columns: []sqlrewrite.Identifier{bare("message")}, Options: map[string]string{"tokenizer": "ngram", "ngram_size": "4"}},
	"REFRESH INDEX i FULL;":                          &RefreshIndex{Index: named("i"), Full: true},
	"ALTER TABLE t CLUSTER BY (a, B)":                &AlterTable{Table: named("t"), ClusterBy: []sqlrewrite.Identifier{bare("a"), bare("b")}},
	"ALTER TABLE t UNSET TBLPROPERTIES (a.B, 'c')":   &AlterTable{Table: named("t"), Unset: []string{"a.B", "c"}},
	"DESC INDEX i":                                   &DescribeIndex{Index: named("i")},
	"SHOW INDEXES ON logs":                           &ShowIndexes{Table: new(named("logs"))},
	"DROP INDEX IF EXISTS a, b":                      &DropIndex{Indexes: []Reference{named("a"), named("b")}, IfExists: true},
	`CREATE TABLE t USING PARQUET LOCATION E'/a\'b'`: &CreateTable{Table: named("t"), Format: "parquet", Location: "/a'b"},
	"VACUUM t RETAIN 0.5 HOURS DRY RUN":              &Vacuum{Table: named("t"), Retain: new(30 * time.Minute), DryRun: true},
	"GRANT USAGE, CREATE, INSERT ON SCHEMA s TO a, PUBLIC": &ChangeGrants{
		Privileges: []catalog.Privilege{catalog.CreateTable, catalog.Insert},
		Schemas:    []sqlrewrite.Identifier{bare("s")}, Roles: []string{"a", "public"}},
	"REVOKE ALL ON t FROM a": &ChangeGrants{
		Revoke: true, Privileges: []catalog.Privilege{catalog.Select, catalog.Modify}, Tables: []Reference{named("t")}, Roles: []string{"a"}},
	"CREATE ROLE a NOCREATEDB PASSWORD 'p'": &DefineRole{Name: "a", Create: true, Password: new("p"), Login: new(true)},
	"BEGIN READ ONLY":                       &Begin{Tag: "BEGIN", Modes: []Assignment{{"transaction_read_only", []string{"1"}}}},
	"SET LOCAL TIME ZONE -3":                &Set{Tag: "SET", Local: true, Assignments: []Assignment{{"timezone", []string{"-3"}}}},
	"RESET DateStyle":                       &Set{Tag: "RESET", Assignments: []Assignment{{Name: "datestyle"}}},
	"MOVE FORWARD 3 IN c":                   &Fetch{Name: "c", Count: 3, Move: true},
	"DISCARD TEMP":                          &DiscardTemporary{},
}

func TestCommands(t *testing.T) {
	for text, want := range commands {
		require.Equal(t, want, parseOne(t, text), text)
	}
}

var types = map[string]string{
	"text":                                 "STRING",
	"character varying(20)[]":              "ARRAY<STRING>",
	"timestamp":                            "TIMESTAMP",
	"timestamp(3) without time zone":       "TIMESTAMP_NTZ",
	"double precision NOT NULL":            "DOUBLE",
	"numeric(10, 2) COMMENT 'a, b'":        "DECIMAL(10,2)",
	"jsonb":                                "VARIANT",
	"Array<Map<string,array<long>>>":       "ARRAY<MAP<STRING, ARRAY<BIGINT>>>",
	"STRUCT<userId:INT, b STRUCT<c:BYTE>>": "STRUCT<userId: INT, b: STRUCT<c: TINYINT>>",
}

func TestColumnTypes(t *testing.T) {
	for written, want := range types {
		c := parseOne(t, fmt.Sprintf("CREATE TABLE t (a %s, z INT)", written)).(*CreateTable)
		require.Len(t, c.Fields, 2)
		require.Equal(t, want, SpellType(c.Fields[0].Type))
	}
}

func TestRefusals(t *testing.T) {
	for text, code := range map[string]string{
		"CREATE TABLE t (a blob)":                             pgerrcode.UndefinedObject,
		"CREATE TABLE t (a uuid)":                             pgerrcode.FeatureNotSupported,
		"CREATE TABLE t (a int REFERENCES u)":                 pgerrcode.FeatureNotSupported,
		"CREATE TABLE t (a decimal(39, 0))":                   pgerrcode.InvalidParameterValue,
		"CREATE TABLE t":                                      pgerrcode.InvalidTableDefinition,
		"CREATE TABLE t (a " + strings.Repeat("ARRAY<", 9999): pgerrcode.ProgramLimitExceeded,
		"OPTIMIZE " + strings.Repeat("x", 64):                 pgerrcode.NameTooLong,
		"CREATE SEARCH INDEX i ON t (a) OPTIONS (a=1, A=2)":   pgerrcode.InvalidParameterValue,
		"CREATE TEMP VIEW v AS SELECT 1":                      pgerrcode.FeatureNotSupported,
		"COPY t TO '/etc/x'":                                  pgerrcode.InsufficientPrivilege,
		"UPDATE t SET a = 1":                                  pgerrcode.FeatureNotSupported,
		"FETCH BACKWARD 1 FROM c":                             pgerrcode.ObjectNotInPrerequisiteState,
		"WITH t AS (SELECT 1) DELETE FROM t":                  pgerrcode.FeatureNotSupported,
	} {
		refused, ok := parseOne(t, text).(*Refused)
		require.True(t, ok, text)
		require.Equal(t, code, pgerr.Code(refused.Err), text)
	}
}

func TestSyntaxErrorsPointIntoTheWholeText(t *testing.T) {
	for text, position := range map[string]int{
		"SELECT 'é'; CREATE SEARCH INDEX i ON t a": 40,
		`REFRESH INDEX "é"; SELEC 1`:               20,
		"CREATE SEARCH INDEX i ON t (":             29,
		"CREATE TABLE t AS SELECT FROM FROM":       31,
		"OPTIMIZE t now":                           12,
	} {
		_, err := Parse(text)
		require.Equal(t, pgerrcode.SyntaxError, pgerr.Code(err), text)
		require.Equal(t, position, pgerr.From(err).Position, text)
	}
}

func TestStatementsAreSplitAndPasswordsHidden(t *testing.T) {
	statements, err := Parse(";; SELECT ';' -- x;\n; OPTIMIZE t; ALTER ROLE a PASSWORD $$secret$$ LOGIN")
	require.NoError(t, err)
	var texts []string
	for _, statement := range statements {
		texts = append(texts, statement.Text)
	}
	require.Equal(t, []string{"SELECT ';'", "OPTIMIZE t", "ALTER ROLE a PASSWORD <hidden>"}, texts)
}

func FuzzParse(f *testing.F) {
	for text := range commands {
		f.Add(text)
	}
	for written := range types {
		f.Add("CREATE TABLE t (a " + written + ") PARTITIONED BY (b date) TBLPROPERTIES (a.b = true)")
	}
	f.Add("PREPARE p(int[]) AS DELETE FROM t USING u; EXECUTE p(1); COPY t (a) TO STDOUT csv; SELECT f(case => array(1))")
	f.Add("CREATE LOCAL TEMP TABLE `a b` (`c` int PRIMARY KEY, CONSTRAINT d UNIQUE (c)) ON COMMIT DROP; CREATE TABLE t (a) AS TABLE u WITH NO DATA")
	f.Add("SHOW CREATE TABLE t; DESCRIBE DETAIL t; SELECT a:b INTO TEMP t FROM u LEFT ANTI JOIN v; INSERT INTO t DEFAULT VALUES RETURNING *")
	f.Fuzz(func(t *testing.T, text string) {
		statements, err := Parse(text)
		if err != nil {
			require.NotEqual(t, pgerrcode.InternalError, pgerr.Code(err))
			return
		}
		for _, statement := range statements {
			require.NotNil(t, statement.Command)
		}
	})
}

func TestANameIsQuotedOnlyWhereItStands(t *testing.T) {
	quoted := func(name string) sqlrewrite.Identifier { return sqlrewrite.Identifier{Name: name, Quoted: true} }
	both := []sqlrewrite.Identifier{bare("a"), quoted("a")}
	insert := parseOne(t, `INSERT INTO t (a, "a") VALUES ('{"t": "a"}', 1)`).(*Insert)
	require.Equal(t, named("t"), insert.Table)
	require.Equal(t, both, insert.Columns)
	require.Equal(t, named("t"), parseOne(t, `DELETE FROM t WHERE m = '"t"'`).(*Delete).Table)
	for text, want := range map[string]any{
		`COPY "t".t (a, "a") FROM STDIN (NULL '"t"')`: &CopyFrom{Table: Reference{quoted("t"), bare("t")}, Columns: both, Options: map[string]string{"null": `"t"`}},
		`DROP TABLE IF EXISTS t, "t", "d.b".t /* . /* */ "t" */ . -- .` + "\n" + `"t", U&"t", "a""b"`: &DropTable{IfExists: true,
			Tables: []Reference{named("t"), {Object: quoted("t")}, {bare("t"), quoted("t")}, {Object: quoted("t")}, {Object: quoted(`a"b`)}}},
		`DROP INDEX CONCURRENTLY "i", i`: &DropIndex{Indexes: []Reference{{Object: quoted("i")}, named("i")}},
		`CREATE INDEX "t" ON t USING search (a, "a")`: &CreateIndex{
			Index: Reference{Object: quoted("t")}, Table: named("t"), Columns: both, Options: map[string]string{}},
	} {
		require.Equal(t, want, parseOne(t, text), text)
	}
}
