package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/require"
)

// numericMaker writes expressions on the table n that do not fail.
type numericMaker struct{ *rand.Rand }

func (m numericMaker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

// number has up to so many digits before and after the point. Runs of 0 and 9 test carries and halves.
func (m numericMaker) number(whole, scale int) string {
	alphabet := m.pick("0123456789", "0123456789", "09", "05", "0001")
	digits := func(most int) (text string) {
		for range m.IntN(most + 1) {
			text += string(alphabet[m.IntN(len(alphabet))])
		}
		return text
	}
	return m.pick("", "", "-") + "0" + digits(whole) + strings.TrimSuffix("."+digits(scale), ".")
}

func (m numericMaker) column() string {
	return m.pick("i::numeric", "b::numeric", "c", "d", "w", "t::numeric", "f::numeric")
}

// fill puts an expression in place of each X.
func (m numericMaker) fill(template string, depth int) string {
	for strings.Contains(template, "X") {
		template = strings.Replace(template, "X", m.expression(depth), 1)
	}
	return strings.NewReplacer("N", strconv.Itoa(m.IntN(24)-3), "C", m.column()).Replace(template)
}

func (m numericMaker) expression(depth int) string {
	if depth == 0 {
		return m.pick(m.column(), m.column(), "("+m.number(6, 6)+")::numeric")
	}
	return "(" + m.fill(m.pick(
		"X / nullif(X, 0)", "X / nullif(X, 0)", "X + X", "X - X", "X * (C / 3)", "X % nullif(X, 0)", "div(X, nullif(X, 0))", "- X",
		"round(X, N)", "trunc(X, N)", "floor(X)", "ceil(X)", "round(X)", "trim_scale(X)", "X::text::numeric",
		"round(C / nullif(C, 0), N)", "floor(C / nullif(C, 0))", "ceil(C / 7)", "trunc(C / 0.03, N)", "round(C / -8)",
		"coalesce(X, X)", "greatest(X, X)", "least(X, X)", "case when X < X then X else X end", "nullif(X, X)",
		"sqrt(abs(X))", "ln(nullif(abs(X), 0))", "log(nullif(abs(X), 0))", "exp(X % 50)", "(X % 100) ^ 3", "abs(X % 1000) ^ (C % 7 + 7)",
	), m.IntN(depth)) + ")"
}

// PGSEARCH_TEST_SEED tries other values and expressions.
func TestNumericsHavePostgreSQLsDigits(t *testing.T) {
	pair := startTwins(t)
	seed, _ := strconv.ParseUint(os.Getenv("PGSEARCH_TEST_SEED"), 10, 64)
	m := numericMaker{rand.New(rand.NewPCG(seed, 0))}
	rows := []string{"(0, NULL, NULL, NULL, NULL, NULL, NULL, NULL)"}
	for id := 1; id < 60; id++ {
		rows = append(rows, fmt.Sprintf("(%d, %s, %s, %s, %s, %s, '%s', %s)", id,
			m.number(9, 0), m.number(18, 0), m.number(8, 2), m.number(12, 6), m.number(18, 18), m.number(25, 25), m.number(9, 9)))
	}
	for _, sql := range []string{
		"CREATE TABLE n (id int, i int, b bigint, c numeric(10, 2), d numeric(18, 6), w numeric(38, 18), t text, f float8)",
		"INSERT INTO n VALUES " + strings.Join(rows, ", "),
	} {
		pair.ours.Run(sql)
		pair.theirs.Run(sql)
	}
	for i := range 200 {
		total := m.pick("avg", "avg", "variance", "var_pop", "stddev", "stddev_pop")
		sql := m.fill(m.pick(
			"select id, X, X, X = X, X >= X from n",
			"select id, X, X::float8::text from n",
			"select id % 7, sum(X / 3), "+total+"(X), "+total+"("+m.pick("i", "b", "C")+"), count(distinct X) from n group by 1",
			"select id, "+total+"(X) over (order by id rows 2 preceding), rank() over (order by X) from n",
		), 3)
		require.Empty(t, pair.lackOfValues(t, sql), sql)
		pair.agree(t, sql, sql, int16(i%2))
	}
}

func TestQuotientsAreStoredAndBoundExactly(t *testing.T) {
	pair := startTwins(t)
	pair.ours.Run("CREATE TABLE q AS SELECT avg(1000000000000000000.0 + id) AS mean, max(id) / 7.0 AS part FROM logs")
	pair.ours.Run("INSERT INTO q SELECT '9007199254740993.5'::text::numeric * id, id / 3.0 FROM logs WHERE id = 2")
	require.Equal(t, "1000000000000000150.500000000000000000|42.857142857142857100", pair.ours.Line("SELECT * FROM q WHERE part > 1"))
	require.Equal(t, "18014398509481987.000000000000000000|0.666666666666666667", pair.ours.Line("SELECT * FROM q WHERE part < 1"))

	pair.ours.Run("PREPARE parts (numeric, numeric[]) AS SELECT $1 / 4, $2")
	require.Equal(t, "0.37500000000000000000|{1,2.50}", pair.ours.Line("EXECUTE parts (1.50, ARRAY[1, 2.50])"))

	const sql = "SELECT $1::numeric / id, avg(id * $1) OVER (), id / 4.0 = ANY ($2), $2::numeric[] FROM logs WHERE id < 9 ORDER BY id"
	for _, number := range []string{"7.50", "1e-45", strings.Repeat("123456789", 5) + ".5"} {
		args := [][]byte{[]byte(number), []byte("{1,0.50," + number + "}")}
		for _, format := range [][]int16{{pgtype.TextFormatCode}, {pgtype.BinaryFormatCode}} {
			want := pair.theirs.PgConn().ExecParams(t.Context(), sql, args, nil, nil, format).Read()
			got := pair.ours.PgConn().ExecParams(t.Context(), sql, args, nil, nil, format).Read()
			require.NoError(t, got.Err)
			require.Equal(t, want.Rows, got.Rows, number)
		}
	}
}

func TestConditionsOnMixedScalesSkipFiles(t *testing.T) {
	pair := startTwins(t)
	for condition, files := range map[string]string{"cost > 9.995": "0", "cost IN (0.0100, 100.5)": "1", "cost <> 0.070": "3"} {
		sql := "SELECT * FROM (SELECT cost FROM logs UNION ALL SELECT 100.5) s WHERE " + condition
		pair.agree(t, sql, sql, pgtype.TextFormatCode)
		require.Equal(t, files, pair.ours.Line("SELECT files_read FROM pgsearch.last_scan"), sql)
	}
}

func TestSeriesOfLongNumericsAreRefused(t *testing.T) {
	pair := startTwins(t)
	for _, sql := range []string{"SELECT generate_series(0, 1, 1e-4000)", "SELECT generate_series(1e3999, 1e3999 + 1000000)"} {
		_, err := pair.ours.Exec(t.Context(), sql)
		require.ErrorContains(t, err, "54000", sql)
	}
}
