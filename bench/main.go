// Command bench times pgsearch over the wire, with and without its index, beside DuckDB's own scan
// of the same Parquet files. It checks that the rows are equal and prints Markdown.
//
//	go run ./bench                         the usual queries on 10 million rows
//	go run ./bench -scenarios all          also row filters, edits, 100 million rows, 10,000 small files, CLUSTER BY and ingestion
//	go run ./bench -scenarios remote       on object storage; needs SeaweedFS, and DuckDB for Python
//	go run ./bench -scenarios clickhouse   beside ClickHouse; needs Node.js, and the npm package chdb
//	go run ./bench -scenarios postgres     edits, stems and ranks beside pg_trgm and full-text search; needs -postgres
//	go run ./bench -scenarios ingest       JSON Lines over HTTP; with -victorialogs, beside that program
//	go run ./bench -scenarios trickle      ten minutes of a few lines a second
//	go run ./bench -scale 0.02             a quick look
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/cpuid/v2"
)

// bench holds the settings of one run.
type bench struct {
	folder, binary, chart  string
	victoriaLogs, postgres string
	loghub                 string
	scale                  float64
	// The rest are for the scenario "remote".
	python        string
	latency       time.Duration
	duckDBThreads int
}

// scenario gets a table of its size. Without rowsPerFile, that is only described, and not written.
type scenario struct {
	name              string
	rows, rowsPerFile int64
	run               func(bench, context.Context, table) error
}

var scenarios = []scenario{
	{"queries", 10_000_000, 250_000, onServer(bench.queries)},
	{"connections", 10_000_000, 250_000, onServer(bench.connections)},
	{"stream", 10_000_000, 250_000, onServer(bench.stream)},
	{"rules", 10_000_000, 250_000, onServer(bench.rules)},
	{"fuzzy", 10_000_000, 250_000, onServer(bench.fuzzy)},
	{"large", 100_000_000, 250_000, onServer(bench.needles)},
	{"files", 10_000_000, 1_000, onServer(bench.needles)},
	{"cluster", 10_000_000, 250_000, bench.cluster},
	{"ingest", 5_000_000, 0, bench.ingest},
	{"trickle", 0, 0, bench.trickle},
}

// outsideScenarios need outside programs or data, so "all" leaves them out.
var outsideScenarios = []scenario{
	{"remote", 10_000_000, 10_000, bench.remote},
	{"clickhouse", 10_000_000, 250_000, onServer(bench.clickHouse)},
	{"postgres", 1_000_000, 250_000, onServer(bench.besidePostgres)},
	{"patterns", 0, 0, bench.patterns},
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run() error {
	var b bench
	flag.StringVar(&b.folder, "folder", "", "where generated tables are kept between runs (default: under the user's cache folder)")
	flag.StringVar(&b.binary, "pgsearch", "", "the program to time (default: built from this checkout)")
	flag.StringVar(&b.chart, "chart", "", "the SVG file for the chart of the queries (default: chart.svg in the folder)")
	flag.StringVar(&b.victoriaLogs, "victorialogs", "", "for ingest: the program victoria-logs, to time beside")
	flag.StringVar(&b.postgres, "postgres", "", "for postgres: the URL of a database that has no table logs, and may have pg_trgm installed")
	flag.StringVar(&b.loghub, "loghub", "", "for patterns: a checkout of github.com/logpai/loghub")
	flag.Float64Var(&b.scale, "scale", 1, "a factor for the size of every table")
	flag.StringVar(&b.python, "python", "python3", "for remote: a Python with the modules duckdb, s3fs and pytz")
	flag.DurationVar(&b.latency, "latency", 50*time.Millisecond, "for remote: the time added to each request")
	flag.IntVar(&b.duckDBThreads, "duckdb-threads", 64, "for remote: DuckDB's threads, each of which waits for one request at a time")
	names := flag.String("scenarios", "queries,connections,stream", "any of queries, connections, stream, rules, fuzzy, large, files, cluster, ingest, trickle, remote, clickhouse, postgres and patterns; all leaves out the last four")
	flag.Parse()
	chosen, err := choose(*names)
	if err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := b.prepare(ctx); err != nil {
		return err
	}
	fmt.Printf("%s, %d cores, %s/%s, %s. Times are medians.\n",
		cpuid.CPU.BrandName, runtime.GOMAXPROCS(0), runtime.GOOS, runtime.GOARCH, runtime.Version())
	for _, s := range chosen {
		if err := b.play(ctx, s); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func (b bench) play(ctx context.Context, chosen scenario) error {
	t, err := b.table(ctx, chosen.rows, chosen.rowsPerFile)
	if err != nil {
		return err
	}
	return chosen.run(b, ctx, t)
}

// onServer gives a scenario a fresh server.
func onServer(run func(bench, context.Context, *server) error) func(bench, context.Context, table) error {
	return func(b bench, ctx context.Context, t table) error {
		s, err := b.serve(ctx, t)
		if err != nil {
			return err
		}
		defer s.stop()
		return run(b, ctx, s)
	}
}

func choose(names string) (chosen []scenario, err error) {
	if names == "all" {
		return scenarios, nil
	}
	known := slices.Concat(scenarios, outsideScenarios)
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(known, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no scenario %q; see -help", name)
		}
		chosen = append(chosen, known[i])
	}
	return chosen, nil
}

// prepare fills in the defaults, and builds the server if none was given.
func (b *bench) prepare(ctx context.Context) (err error) {
	if b.folder == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return err
		}
		b.folder = filepath.Join(cache, "pgsearch", "bench")
	}
	if b.folder, err = filepath.Abs(b.folder); err != nil {
		return err
	}
	if b.chart == "" {
		b.chart = filepath.Join(b.folder, "chart.svg")
	}
	if b.binary != "" {
		return nil
	}
	b.binary = filepath.Join(b.folder, "pgsearch")
	log.Print("building pgsearch")
	build := exec.CommandContext(ctx, "go", "build", "-o", b.binary, "github.com/pgsearch/pgsearch/cmd/pgsearch")
	build.Stderr = os.Stderr
	return build.Run()
}
