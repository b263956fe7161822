package scan

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/index"
	"github.com/pgsearch/pgsearch/internal/data/match"
	"github.com/pgsearch/pgsearch/internal/data/nested"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
)

var seeds = flag.Uint64("seeds", 4, "how many random tables to scan")

// Whatever the indexes, statistics, storage and number of workers, a scan gives the rows that
// testing each row by itself gives.
func TestScansEqualTheReference(t *testing.T) {
	const requests = 60
	searchable := []int{levelColumn, messageColumn, tagsColumn, attrsColumn, labelsColumn, payloadColumn}
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
			tb := g.table(t, seed%2 == 1)
			ngram := tb.index(map[string]string{"ngram_size": fmt.Sprint(3 + g.IntN(5))}, searchable...)
			split := tb.index(map[string]string{"tokenizer": "split"}, searchable...)
			configurations := map[string][]Index{"none": nil, "ngram": ngram, "split": split, "both, stale": g.spoil(slices.Concat(ngram, split))}
			for _, x := range configurations["both, stale"] {
				configurations["packed"] = append(configurations["packed"], tb.packed(x, func(int) int { return g.IntN(4) - 1 }))
			}
			var skipped int64
			for range requests {
				r := g.request()
				matching := tb.matching(r.Filter)
				tb.pauses, tb.readAhead = !tb.pauses, choose[int64](g, 1, 300<<10, 0)
				if g.IntN(4) == 0 {
					tb.footers = parquet.NewCache(choose[int64](g, 64<<10, 16<<20))
				}
				for name, indexes := range configurations {
					label := fmt.Sprintf("indexes: %s; %s", name, strings.Join(r.Describe(testFields), "; "))
					skipped += checkScan(t, tb, indexes, r, matching, 1+int(seed%4), label).PagesSkippedByIndex
				}
			}
			require.Positive(t, skipped)
		})
	}
}

func checkScan(t *testing.T, tb *table, indexes []Index, r Request, matching []referenceRow, workers int, label string) Stats {
	counted, _ := tb.scan(workers, indexes, Request{Filter: r.Filter})
	require.Len(t, counted, len(matching), label)

	r.Columns = append([]int{FileColumn, RowColumn}, r.Columns...)
	got, stats := tb.scan(workers, indexes, r)
	require.EqualValues(t, len(got), stats.RowsMatched, label)
	require.GreaterOrEqual(t, stats.FilesSkippedByLimit, int64(0), label)
	unreturned := make(map[[2]int]referenceRow)
	for _, row := range matching {
		unreturned[[2]int{row.file, row.row}] = row
	}
	for _, values := range got {
		place := [2]int{int(values[0].(int64)), int(values[1].(int64))}
		want, ok := unreturned[place]
		if !ok {
			t.Fatalf("%s: row %v does not match, or came twice", label, values)
		}
		for i, column := range r.Columns {
			if value := want.value(column); !sameValue(values[i], value) {
				t.Fatalf("%s: column %d of row %v is %v, not %v", label, column, place, values[i], value)
			}
		}
		delete(unreturned, place)
	}

	switch {
	case r.Limit == 0:
		require.Empty(t, unreturned, label)
	case r.Order == nil:
		require.Len(t, got, min(len(matching), int(r.Limit)), label)
	default:
		for _, row := range firstRows(matching, *r.Order, int(r.Limit)) {
			if _, lost := unreturned[[2]int{row.file, row.row}]; lost {
				t.Fatalf("%s: %+v: row %v is missing", label, *r.Order, row)
			}
		}
	}
	return stats
}

func sameValue(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, sameValue)
	case float64:
		b, ok := b.(float64)
		return ok && (a == b || math.IsNaN(a) && math.IsNaN(b))
	}
	return a == b
}

// generator makes tables, and requests that are likely to match some of their rows.
type generator struct {
	*rand.Rand
	texts []string
	ids   int64
}

func choose[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// maybe returns nil with the given probability.
func maybe[T any](g *generator, nulls float64, value T) *T {
	if g.Float64() < nulls {
		return nil
	}
	return &value
}

func (g *generator) text() string {
	text := choose(g, "", "disk full", "Connection REFUSED", "ΩMEGA über", "300\u212a", "注文を処理", `say "hi"`, "retry after timeout")
	if g.IntN(3) > 0 {
		text += fmt.Sprintf(" id=%012x %s", g.Uint64()>>16, choose(g, "ok", "failed", "10.0.0.7"))
	}
	g.texts = append(g.texts, text)
	return text
}

func (g *generator) level() string  { return choose(g, "DEBUG", "INFO", "INFO", "WARNING", "ERROR") }
func (g *generator) region() string { return choose(g, "eu-west", "us-east", "disk full") }

func (g *generator) score() float64 {
	return choose(g, 0, math.Copysign(0, -1), math.Inf(1), math.NaN(), 1.5, g.NormFloat64(), g.NormFloat64())
}

func (g *generator) record(time int64, nulls float64) record {
	g.ids++
	r := record{
		ID: g.ids, Time: maybe(g, nulls, time), Score: maybe(g, nulls, g.score()), Level: maybe(g, nulls, g.level()),
		Message: maybe(g, nulls, g.text()), Attrs: maybe(g, 0.5, attributes{maybe(g, nulls, g.text()), 7_000_000 + g.ids}),
	}
	if g.IntN(4) == 0 {
		r.Tags, r.Labels = []string{g.text(), g.level()}, map[string]string{choose(g, "note", "n"): g.text()}
	}
	return r
}

func (g *generator) payload(t *testing.T) any {
	note := fmt.Sprintf("%q", g.text())
	value, err := nested.FromJSON(testFields[payloadColumn].Type, choose(g, note, "null", "[1, "+note+"]", `{"note": `+note+`}`,
		fmt.Sprintf(`{"note": {"n": %s}, "n": %d}`, note, 7_000_000+g.ids)))
	require.NoError(t, err)
	return orNull(maybe(g, 0.2, value))
}

func (g *generator) table(t *testing.T, remote bool) *table {
	tb := newTable(t, remote)
	for range 4 + g.IntN(4) {
		records := make([]record, choose(g, 1, 30, 400, 1200, 3000))
		start, spread, nulls := g.Int64N(1000), choose[int64](g, 1, 1, 5, 500), choose(g, 0, 0, 0.002, 0.3, 1)
		for i := range records {
			records[i] = g.record(start+int64(i/4)+g.Int64N(spread), nulls)
		}
		region := orNull(maybe(g, 0.2, g.region()))
		if g.IntN(3) > 0 {
			f := tb.addRecords(records, region, choose(g, 37, 300, 1000), choose(g, 700, 10_000))
			tb.relay(f, choose(g, indexesAtEnd, indexesFarIn, noIndexes))
			g.blur(f)
			continue
		}
		rows := make([][]any, len(records))
		for i, r := range records {
			rows[i] = r.values(g.payload(t), region)
		}
		g.blur(tb.addRows(rows, region))
	}
	return tb
}

// blur deletes some of a file's rows, and forgets some of what is known about it.
func (g *generator) blur(f *lake.File) {
	if share := choose(g, 0, 0, 0.01, 0.6, 1); share > 0 {
		deleted := roaring64.New()
		for row := range uint64(f.Rows) {
			if g.Float64() < share {
				deleted.Add(row)
			}
		}
		f.Deletes = deletes{deleted}
	}
	switch known := f.Statistics.(statistics); g.IntN(6) {
	case 0:
		f.Statistics, f.Rows = nil, -1
	case 1:
		for column, b := range known {
			known[column] = choose(g, lake.Bounds{Min: b.Min, Max: b.Max}, lake.Bounds{Min: b.Min, NoNulls: b.NoNulls}, lake.Bounds{Max: b.Max, NoNulls: b.NoNulls})
		}
	}
}

// spoil returns indexes that lack some segments and find others damaged.
func (g *generator) spoil(indexes []Index) (spoiled []Index) {
	for _, whole := range indexes {
		x := *whole.(*testIndex)
		x.faults = make(map[int]error)
		for file := range x.pack.Files() {
			x.faults[file] = choose(g, nil, nil, ErrNotIndexed, index.ErrDamaged)
		}
		spoiled = append(spoiled, &x)
	}
	return spoiled
}

func (g *generator) request() (r Request) {
	for range g.IntN(4) {
		r.Columns = append(r.Columns, g.IntN(len(testFields)))
	}
	if g.IntN(8) > 0 {
		r.Filter = g.filter(2)
	}
	r.Limit = choose[int64](g, 0, 0, 0, 1, 10, 500)
	if g.IntN(3) > 0 {
		column := choose(g, timeColumn, timeColumn, timeColumn, idColumn, scoreColumn, levelColumn, messageColumn, regionColumn, RowColumn)
		r.Order = &Order{Column: column, Descending: g.IntN(2) == 0, NullsFirst: g.IntN(2) == 0}
	}
	return r
}

func (g *generator) filter(depth int) Filter {
	var parts []Filter
	switch kind := g.IntN(12); {
	case kind < 4 && depth > 0:
		for range choose(g, 0, 1, 2, 2, 2, 2, 3, 3) {
			parts = append(parts, g.filter(depth-1))
		}
		return choose[Filter](g, And(parts), Or(parts), And(parts), Or(parts), Not{Or(parts)})
	case kind == 4:
		return IsNull{g.IntN(len(testFields)), g.IntN(2) == 0}
	case kind == 5:
		for range 5 {
			parts = append(parts, g.comparison(Equal))
		}
		return Or(parts)
	case kind == 6 || kind == 7:
		return g.comparison(Op(g.IntN(6)))
	case kind == 8:
		for range 12 {
			low, high := g.comparison(GreaterOrEqual), g.comparison(LessOrEqual)
			for high.Column != low.Column {
				high = g.comparison(LessOrEqual)
			}
			parts = append(parts, And{low, high})
		}
		return Or(parts[:1+g.IntN(12)])
	case kind == 9:
		for column := choose(g, messageColumn, tagsColumn); len(parts) <= match.MaxSeparatePatterns; {
			parts = append(parts, Text{Column: column, Pattern: g.pattern()})
		}
		return Or(parts)
	}
	f := Text{Column: choose(g, messageColumn, levelColumn+g.IntN(len(testFields)-levelColumn)), Pattern: g.pattern()}
	if testFields[f.Column].Type.Nested() && g.IntN(3) > 0 {
		f.Path, f.AsText = choose(g, []string{"note"}, []string{"n"}, []string{"note", "n"}), g.IntN(2) == 0
	}
	return f
}

func (g *generator) comparison(op Op) Compare {
	time := Compare{timeColumn, op, g.Int64N(1800)}
	return choose(g, time, time, time, Compare{idColumn, op, g.Int64N(g.ids)}, Compare{scoreColumn, op, g.score()},
		Compare{levelColumn, op, g.level()}, Compare{messageColumn, op, choose(g, g.texts...)}, Compare{regionColumn, op, g.region()})
}

func (g *generator) pattern() *match.Pattern {
	whole := choose(g, choose(g, g.texts...), choose(g, g.texts...), choose(g, g.texts...), g.level(), g.region(),
		fmt.Sprint(7_000_000+g.Int64N(g.ids)), `{"n": "disk full`)
	runes := []rune(whole)
	start := g.IntN(len(runes)/2 + 1)
	part := string(runes[start:min(len(runes), start+choose(g, 2, 5, 9, 40))])
	switch g.IntN(7) {
	case 0:
		return must(match.Substring(strings.ToUpper(part), true))
	case 1:
		return must(match.Words(choose(g, "full disk", "failed timeout", whole+" id"), false))
	case 2:
		return must(match.Regex(regexp.QuoteMeta(part)+"|REFUSED.*ok$", false))
	case 3:
		return must(match.Like(strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(string(runes[:start]))+"%", `\`, false))
	case 4:
		return must(match.Equal(whole, g.level()))
	}
	return must(match.Substring(part, false))
}
