package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"
)

// scanTerms is how many of a query's terms are also run the slow ways, and compared.
const scanTerms = 3

// timing holds a query's median times.
type timing struct {
	name                     string
	indexed, scanned, duckDB time.Duration
}

// answer is a result's rows as text, in a fixed order.
type answer []string

type querier func(ctx context.Context, sql string) ([][]any, error)

func measure(ctx context.Context, s *server, peer duckDB, q query) (t timing, err error) {
	log.Printf("timing: %s", q.name)
	t.name = q.name
	few := q.terms[:scanTerms]
	var want []answer
	if t.duckDB, want, err = timeTerms(ctx, peer.query, q.duckDB, few); err != nil {
		return t, fmt.Errorf("%s, in DuckDB: %w", q.name, err)
	}
	for _, way := range []struct {
		useIndex bool
		terms    []string
		median   *time.Duration
	}{{false, few, &t.scanned}, {true, q.terms, &t.indexed}} {
		var got []answer
		if *way.median, got, err = s.timeWithIndex(ctx, way.useIndex, q.pgsearch, way.terms); err != nil {
			return t, fmt.Errorf("%s: %w", q.name, err)
		}
		for i, term := range few {
			if !slices.Equal(got[i], want[i]) {
				return t, fmt.Errorf("%s with use_index = %t: its %d rows are not DuckDB's %d",
					fill(q.pgsearch, term), way.useIndex, len(got[i]), len(want[i]))
			}
		}
	}
	return t, nil
}

func (s *server) timeWithIndex(ctx context.Context, useIndex bool, statement string, terms []string) (time.Duration, []answer, error) {
	if _, err := s.conn.Exec(ctx, fmt.Sprintf("SET pgsearch.use_index = %t", useIndex)); err != nil {
		return 0, nil, err
	}
	return timeTerms(ctx, s.query, statement, terms)
}

// timeTerms runs a statement once to warm up, and then for each term.
func timeTerms(ctx context.Context, run querier, statement string, terms []string) (median time.Duration, answers []answer, err error) {
	if _, err := run(ctx, fill(statement, "warmup")); err != nil {
		return 0, nil, err
	}
	var times []time.Duration
	for _, term := range terms {
		start := time.Now()
		rows, err := run(ctx, fill(statement, term))
		if err != nil {
			return 0, nil, err
		}
		times, answers = append(times, time.Since(start)), append(answers, answerOf(rows))
	}
	slices.Sort(times)
	return times[len(times)/2], answers, nil
}

func answerOf(rows [][]any) (a answer) {
	for _, row := range rows {
		for i, value := range row {
			if instant, ok := value.(time.Time); ok {
				row[i] = instant.UnixMicro()
			}
		}
		a = append(a, fmt.Sprintf("%#v", row))
	}
	slices.Sort(a)
	return a
}

func printTimings(timings []timing) {
	fmt.Println("| Query | pgsearch | without its index | DuckDB | DuckDB / pgsearch |\n|---|--:|--:|--:|--:|")
	for _, t := range timings {
		fmt.Printf("| %s | %s | %s | %s | %s |\n", t.name, formatTime(t.indexed), formatTime(t.scanned), formatTime(t.duckDB), formatRatio(float64(t.duckDB)/float64(t.indexed)))
	}
}

func formatTime(d time.Duration) string { return formatNumber(d.Seconds()*1000) + " ms" }

func formatRatio(ratio float64) string { return formatNumber(ratio) + "×" }

// formatNumber keeps at least two digits.
func formatNumber(n float64) string {
	switch {
	case n < 1:
		return fmt.Sprintf("%.2f", n)
	case n < 10:
		return fmt.Sprintf("%.1f", n)
	}
	return fmt.Sprintf("%.0f", n)
}
