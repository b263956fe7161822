package emit_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/plantest"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

var (
	samples = flag.Int("samples", 3, "statements in which each template is compared with its Go")
	seed    = flag.Uint64("seed", 1, "seed of those arguments")
)

// A constant is computed by a function's Go body, and a column by its SQL or its Batch. They must
// give the same value or the same SQLSTATE. A function that has only SQL must keep the rule for NULL.
func TestFunctionsAgreeWithTheirSQL(t *testing.T) {
	p := plantest.New(t)
	for _, f := range pgfunc.All() {
		if f.Class != pgfunc.Scalar || f.Volatile || len(f.Args) == 0 || f.SQL == "" && f.Specialize == nil && f.Batch == nil {
			continue
		}
		call := `pg_catalog."` + f.Name + `"(` + strings.Repeat(", %s", len(f.Args))[2:] + ")"
		if !unicode.IsLetter(rune(f.Name[0])) {
			call = strings.Repeat("%s ", len(f.Args)-1) + strings.ReplaceAll(f.Name, "%", "%%") + " %s"
		}
		compared := compareCalls(t, p, call, f.Args)
		if compared == 0 && f.Call != nil {
			t.Errorf("no arguments were found for %s%v", f.Name, f.Args)
		}
	}
}

func TestCastsAgreeWithTheirSQL(t *testing.T) {
	p := plantest.New(t)
	types := []schema.Type{pgfunc.Numeric, pgfunc.Varying}
	for kind := schema.Bool; kind < schema.List; kind++ {
		if edges[kind] != "" && kind != schema.Decimal {
			types = append(types, schema.Of(kind))
		}
	}
	compared := 0
	for _, from := range types {
		for _, to := range slices.Concat(types[1:], numerics[:3]) {
			if pgfunc.CoercionOf(from, to) != pgfunc.Impossible {
				compared += compareCalls(t, p, "CAST(%s AS "+to.String()+")", []schema.Type{from})
			}
		}
	}
	require.Greater(t, compared, 5000)
}

func TestCaseIsChangedAlikeInEveryCharacter(t *testing.T) {
	p := plantest.New(t)
	var rows [][]any
	for r := rune(1); r < 0x20000; r++ { // no later plane has letters with case
		if utf8.ValidRune(r) {
			rows = append(rows, []any{string(r)})
		}
	}
	p.SetTable("sample", []schema.Field{{Name: "a0", Type: pgfunc.Text}}, rows...)
	out, err := p.Bind("SELECT a0, lower(a0), upper(a0) FROM sample", nil, nil)
	require.NoError(t, err)
	statement, err := p.Emit(out.Query)
	require.NoError(t, err)
	results, err := p.Rows(statement)
	require.NoError(t, err)
	require.Len(t, results, len(rows))
	for _, result := range results {
		for i, e := range out.Query.Outputs {
			if want, _ := inGo(e, result[:1]); want != result[i] {
				t.Errorf("%s(%+q) is %+q in Go and %+q in DuckDB", e.Function.Name, result[0], want, result[i])
			}
		}
	}
}

const (
	rowsPerStatement = 100
	// A function has attempts for each of -samples to find its templates, and runs at most statements of them.
	attempts, statements = 100, 15
)

// compareCalls tries a call, which has a %s for each argument, and returns on how many rows it could.
// Some arguments are constants and the rest are columns, since that decides which SQL is used.
func compareCalls(t *testing.T, p *plantest.Planner, call string, declared []schema.Type) (compared int) {
	s, tried, run := sampler{rand.New(rand.NewPCG(*seed, uint64(len(call)))), t}, make(map[string]int), 0
	for attempt := 0; attempt < attempts**samples && run < statements**samples; attempt++ {
		c := s.sample(call, declared)
		q := c.query(t, p, nil)
		if q == nil {
			continue
		}
		e := q.Outputs[0]
		if !hasTwoBodies(e) && (e.Form != tree.Computed || e.Function.SeesNulls) {
			continue
		}
		template := fmt.Sprint(e.Function.SQL, c.types)
		if e.Function.SQL == "" {
			template = fmt.Sprint(c.constants)
		}
		if tried[template] == *samples {
			continue
		}
		tried[template]++
		run++
		var good, failing [][]any
		for range rowsPerStatement {
			row := s.row(c)
			if !hasTwoBodies(e) && !slices.Contains(row, nil) {
				continue
			}
			if _, err := inGo(e, row); err == nil {
				good = append(good, row)
			} else if len(failing) < 2 {
				failing = append(failing, row)
			}
		}
		compared += len(good)
		if c.difference(t, p, good...) != "" { // one error fails all rows
			failing = append(failing, good...)
		}
		for _, row := range failing {
			if difference := c.difference(t, p, row); difference != "" {
				t.Errorf("%s %s", c.show(row), difference)
				break
			}
		}
	}
	return compared
}

// query binds the call on rows. It returns nil if that fails, as for a unit that the type lacks.
func (c sample) query(t *testing.T, p *plantest.Planner, rows [][]any) *tree.Block {
	fields := make([]schema.Field, len(c.types))
	for i, held := range c.types {
		fields[i] = schema.Field{Name: fmt.Sprint("a", i), Type: held}
	}
	p.SetZone(t, c.zone)
	p.SetTable("sample", fields, rows...)
	out, err := p.Bind("SELECT "+fmt.Sprintf(c.call, c.operands...)+" FROM sample", c.types, c.constants)
	if err != nil {
		return nil
	}
	return out.Query
}

// difference describes the first row on which DuckDB and Go disagree, if any.
func (c sample) difference(t *testing.T, p *plantest.Planner, rows ...[]any) string {
	if len(rows) == 0 {
		return ""
	}
	q := c.query(t, p, rows)
	statement, err := p.Emit(q)
	require.NoError(t, err)
	results, err := p.Rows(statement)
	for i, row := range rows {
		var got any
		if err == nil {
			got = results[i][0]
		}
		e := q.Outputs[0]
		if want, wantErr := inGo(e, row); !sameOutcome(e.Type, want, got, wantErr, err) {
			return fmt.Sprintf("is %s in Go and %s in DuckDB", outcome(e.Type, want, wantErr), outcome(e.Type, got, err))
		}
	}
	return ""
}

// hasTwoBodies reports whether Go can compute all of a call, though rows are computed otherwise.
func hasTwoBodies(call *tree.Expr) bool {
	both := call.Call != nil && (call.Function.SQL != "" || call.Function.Batch != nil)
	call.Walk(func(e *tree.Expr) { both = both && (e.Form != tree.Computed || e.Call != nil) })
	return both
}

// inGo computes an expression on a row. A call that has no Go body is taken to have a NULL argument.
func inGo(e *tree.Expr, row []any) (value any, err error) {
	switch {
	case e.Form == tree.Reference:
		return row[e.Column.Number-1], nil
	case e.Call == nil:
		return e.Value, nil
	}
	args := make([]any, len(e.Args))
	for i, arg := range e.Args {
		if args[i], err = inGo(arg, row); err != nil {
			return nil, err
		}
	}
	value, err = e.Call(args)
	if number, ok := value.(decimal.Decimal); ok && number.Abs().Cmp(decimal.New(1, int32(e.Type.Precision-e.Type.Scale))) >= 0 {
		return nil, pgerr.New(pgerrcode.NumericValueOutOfRange, "%s does not fit the column's type", number)
	}
	return value, err
}

func sameOutcome(t schema.Type, a, b any, aErr, bErr error) bool {
	switch {
	case aErr != nil || bErr != nil:
		return aErr != nil && bErr != nil && pgerr.Code(aErr) == pgerr.Code(bErr)
	case a == nil || b == nil || t.Kind == schema.Interval:
		return a == b
	}
	return schema.Compare(a, b) == 0
}

func outcome(t schema.Type, value any, err error) string {
	if err != nil {
		return fmt.Sprintf("error %s (%v)", pgerr.Code(err), err)
	}
	return plantest.ShowValue(t, value)
}
