package pgfunc

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
	"github.com/pgsearch/pgsearch/internal/test/env"
)

var samplesPerCall = flag.Int("samples", 60, "random argument lists with which each function is compared with PostgreSQL")

// sampleCall is a function and the types of its arguments.
type sampleCall struct {
	name  string
	types []schema.Type
}

func (c sampleCall) overload(t testing.TB) *Function {
	for _, f := range Lookup(c.name) {
		fits := f.Call != nil && (f.Variadic || len(c.types) <= len(f.Args) && len(c.types) >= len(f.Args)-len(f.Defaults))
		for i := 0; fits && i < len(c.types); i++ {
			wanted := f.Args[min(i, len(f.Args)-1)]
			fits = wanted.Kind == schema.Void || wanted.OID() == c.types[i].OID()
		}
		if fits {
			return f
		}
	}
	t.Fatalf("no %s%v has a Call", c.name, c.types)
	return nil
}

// ours returns the result's text, or its SQLSTATE. Rows are shown as an array.
func (c sampleCall) ours(t testing.TB, env *Env, texts []string) string {
	f := c.overload(t)
	var args []any
	for i, text := range texts {
		value, err := pgvalue.ParseText(c.types[i], text, &env.Style)
		if err != nil {
			return pgerr.Code(err)
		}
		args = append(args, value)
	}
	args = append(args, f.Defaults[len(f.Defaults)-min(max(len(f.Args)-len(args), 0), len(f.Defaults)):]...)
	value, err := f.Call(env, c.types, args)
	if err != nil {
		return pgerr.Code(err)
	}
	returns, rows := f.Returns, []any{value}
	if returns.Kind == schema.Void {
		returns = c.types[0]
	}
	if f.Class == SetReturning {
		rows, _ = value.([]any)
	}
	var shown []string
	for _, row := range rows {
		text, err := formatValue(env, 'L', returns, row)
		require.NoError(t, err)
		shown = append(shown, text)
	}
	return strings.Join(shown, ", ")
}

func (c sampleCall) theirs(t *testing.T, conn *pgx.Conn, texts []string) string {
	var operands []string
	var args []any
	for i, text := range texts {
		operands, args = append(operands, fmt.Sprintf("$%d::text::%s", i+1, c.types[i])), append(args, text)
	}
	expression := fmt.Sprintf(`"%s"(%s)`, c.name, strings.Join(operands, ", "))
	if c.name[0] < 'a' || c.name[0] > 'z' {
		expression = strings.Join(operands, " "+c.name+" ")
	}
	rows, _ := conn.Query(t.Context(), "SELECT format('%L', "+expression+")", args...)
	shown, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	require.NoError(t, err)
	return strings.Join(shown, ", ")
}

// readSamples returns the calls of the samples file, and the pool of each argument.
func readSamples(t testing.TB) (calls []sampleCall, arguments [][][]string) {
	file, err := os.ReadFile("testdata/samples.txt")
	require.NoError(t, err)
	lines, pools := strings.Split(string(file), "\n"), make(map[string][]string)
	for i, line := range lines {
		if name, found := strings.CutPrefix(line, "$"); found {
			values := strings.Split(lines[i+1], "|")
			pools[name] = values[1 : len(values)-1]
		}
		if line, found := strings.CutPrefix(line, "= "); found {
			names, poolNames, _ := strings.Cut(line, ": ")
			var types []schema.Type
			var values [][]string
			for _, pool := range strings.Fields(poolNames) {
				typeName, _, _ := strings.Cut(pool, "-")
				builtin, _ := schema.ByName(typeName)
				types, values = append(types, builtin.Type), append(values, pools[pool])
			}
			for _, name := range strings.Fields(names) {
				calls, arguments = append(calls, sampleCall{name, types}), append(arguments, values)
			}
		}
	}
	return calls, arguments
}

func TestCallsAgainstPostgres(t *testing.T) {
	conn, err := pgx.Connect(t.Context(), env.Postgres(t)+"&timezone=America/New_York")
	require.NoError(t, err)
	defer conn.Close(t.Context())
	zone, err := pgvalue.LoadZone("America/New_York")
	require.NoError(t, err)
	env, rng := &Env{Context: t.Context(), Style: pgvalue.Style{Zone: zone}}, rand.New(rand.NewPCG(1, 1))
	calls, arguments := readSamples(t)
	for i, call := range calls {
		tried := make(map[string]bool)
		for range *samplesPerCall {
			var texts []string
			for _, pool := range arguments[i] {
				texts = append(texts, pool[rng.IntN(len(pool))])
			}
			if key := fmt.Sprintf("%s%v%q", call.name, call.types, texts); !tried[key] {
				tried[key] = true
				if got, want := call.ours(t, env, texts), call.theirs(t, conn, texts); got != want {
					t.Errorf("%s gives %s, and in PostgreSQL %s", key, got, want)
				}
			}
		}
	}
}

// FuzzCalls gives the functions, among them the parsers of templates and JSON, any arguments.
func FuzzCalls(f *testing.F) {
	calls, arguments := readSamples(f)
	for i, pools := range arguments {
		var texts []string
		for _, pool := range pools {
			texts = append(texts, pool[len(pool)/2])
		}
		f.Add(uint(i), strings.Join(texts, "|"))
	}
	f.Fuzz(func(t *testing.T, which uint, joined string) {
		call := calls[which%uint(len(calls))]
		if texts := strings.Split(joined, "|"); len(texts) == len(call.types) {
			require.NotEqual(t, pgerrcode.InternalError, call.ours(t, &Env{Context: t.Context(), Style: pgvalue.Style{Zone: time.UTC}}, texts))
		}
	})
}

func TestResultsAreBounded(t *testing.T) {
	big, deep := strings.Repeat("a", 1<<16), strings.Repeat("[", 9000)+strings.Repeat("]", 9000)
	for name, texts := range map[string][]string{
		"repeat": {big, "2000000000"}, "lpad": {"a", "2000000000"}, "replace": {big, "a", big},
		"regexp_replace": {big, ".+", strings.Repeat(`\&`, 1<<16)}, "format": {"%2000000000s", "a"}, "jsonb_pretty": {deep},
	} {
		call := sampleCall{name, slices.Clone(Lookup(name)[0].Args[:len(texts)])}
		if name == "format" {
			call.types[1] = Text
		}
		require.Equal(t, pgerrcode.ProgramLimitExceeded, call.ours(t, &Env{Context: t.Context()}, texts), name)
	}
}

func BenchmarkExtractField(b *testing.B) {
	row := []any{`{"user": "u-1042", "region": "eu-west-1", "retries": 3, "tags": ["a", "b"]}`, "region"}
	args, out := schema.NewBatch(takes(JSONB, Text), slices.Repeat([][]any{row}, 2048)...), schema.NewVector(Text)
	b.SetBytes(int64(len(args.Columns[0].Data)))
	b.ReportAllocs()
	for b.Loop() {
		out.Reset()
		extractFields(args, out, true, true)
	}
}

func TestNoOverloadIsDefinedTwice(t *testing.T) {
	seen := make(map[string]bool)
	for _, f := range All() {
		signature := f.Name
		for _, arg := range f.Args {
			signature += fmt.Sprint(" ", TypeID(arg))
		}
		require.False(t, seen[signature], signature)
		seen[signature] = true
	}
}
