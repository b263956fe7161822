package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

func withEdits(statement string, edits int) string {
	return withCondition(statement, fmt.Sprintf("isearch(message, 'TERM', edits => %d)", edits))
}

// mistypedIDs each have one wrong character, at another place.
func mistypedIDs(t table, count int) []string {
	ids := t.find(tracePattern, count)
	for i, id := range ids {
		ids[i] = id[:i%len(id)] + "x" + id[i%len(id)+1:]
	}
	return ids
}

var (
	mistypedRare = []string{"connction refused", "no space left on devcie", "zustellung fehlgeschlagem"}
	inflected    = []string{"refusing connections", "gateways timeouts", "expiring certificates"}
	rankedWords  = []string{"gateway upstream", "refused broker", "certificate expired"}
)

const (
	byStems = lines + " search(message, 'TERM', mode => 'word', stem => 'english')"
	bestTen = lines + " isearch(message, 'TERM', mode => 'any') ORDER BY search_rank(message, 'TERM') DESC, event_time LIMIT 10"
)

func (bench) fuzzy(ctx context.Context, s *server) error {
	if _, err := s.createIndex(ctx); err != nil {
		return err
	}
	fmt.Printf("\n### Edits, stems and ranks in %s\n\n| Query | With the index | Without | Gain |\n|---|--:|--:|--:|\n", s.table)
	for _, q := range []query{
		{name: "A trace id with one wrong character", pgsearch: withEdits(lines, 1), terms: mistypedIDs(s.table, needleTerms)},
		{name: "The same, allowing two edits", pgsearch: withEdits(lines, 2), terms: mistypedIDs(s.table, needleTerms)},
		{name: "The same, allowing three edits", pgsearch: withEdits(lines, 3), terms: mistypedIDs(s.table, needleTerms)},
		{name: "A rare phrase with one edit", pgsearch: withEdits(lines, 1), terms: mistypedRare},
		{name: "Rare words by their stems", pgsearch: byStems, terms: inflected},
		{name: "The best ten for rare words", pgsearch: bestTen, terms: rankedWords},
	} {
		log.Printf("timing: %s", q.name)
		scanned, want, err := s.timeWithIndex(ctx, false, q.pgsearch, q.terms[:scanTerms])
		indexed, got, indexErr := s.timeWithIndex(ctx, true, q.pgsearch, q.terms)
		if err := errors.Join(err, indexErr); err != nil {
			return err
		} else if !slices.EqualFunc(want, got[:scanTerms], slices.Equal) {
			return fmt.Errorf("%s: the index gives other rows", q.name)
		}
		fmt.Printf("| %s | %s | %s | %s |\n", q.name, formatTime(indexed), formatTime(scanned), formatRatio(float64(scanned)/float64(indexed)))
	}
	fmt.Print("\n| Counting, with no index | Exact | 1 edit | 2 edits | 3 edits |\n|---|--:|--:|--:|--:|\n")
	for _, term := range []string{"insufficient funds", "broken pipe", "timeout"} {
		fmt.Printf("| `%s` |", term)
		var exact time.Duration
		for edits := range 4 {
			took, _, err := s.timeWithIndex(ctx, false, withEdits(count, edits), slices.Repeat([]string{term}, 5))
			if err != nil {
				return err
			} else if edits == 0 {
				exact = took
			}
			fmt.Printf(" %s (%s) |", formatTime(took), formatRatio(float64(took)/float64(exact)))
		}
		fmt.Println()
	}
	return nil
}

// besidePostgres compares what users would ask for. The engines define a match differently, so the rows are only counted.
func (b bench) besidePostgres(ctx context.Context, s *server) error {
	if b.postgres == "" {
		return errors.New("pass -postgres with the URL of a database")
	}
	conn, err := pgx.Connect(ctx, b.postgres)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	peer := &server{conn: conn}
	if _, err := conn.Exec(ctx, "CREATE EXTENSION IF NOT EXISTS pg_trgm; CREATE TABLE logs (event_time timestamptz, message text, "+
		"words tsvector GENERATED ALWAYS AS (to_tsvector('english', message)) STORED)"); err != nil {
		return err
	}
	defer conn.Exec(ctx, "DROP TABLE logs") //nolint:errcheck // the next run would say that it is there
	start := time.Now()
	rows, copied := io.Pipe()
	go func() {
		_, err := s.conn.PgConn().CopyTo(ctx, copied, "COPY logs (event_time, message) TO STDOUT")
		copied.CloseWithError(err)
	}()
	if _, err := conn.PgConn().CopyFrom(ctx, rows, "COPY logs (event_time, message) FROM STDIN"); err != nil {
		return err
	} else if _, err := conn.Exec(ctx, "SET maintenance_work_mem = '1GB'; SET work_mem = '256MB'; CREATE INDEX ON logs USING gin (message gin_trgm_ops); "+
		"CREATE INDEX ON logs USING gin (words); ANALYZE logs"); err != nil {
		return err
	}
	took := time.Since(start)
	indexCost, err := s.createIndex(ctx)
	if err != nil {
		return err
	}
	const similar, anyWord = lines + " 'TERM' <% message", "replace(plainto_tsquery('english', 'TERM')::text, '&', '|')::tsquery"
	fmt.Printf("\n### Beside PostgreSQL, on %s\n\n| Query | pgsearch | rows | PostgreSQL | rows | PostgreSQL / pgsearch |\n|---|--:|--:|--:|--:|--:|\n", s.table)
	for _, q := range []struct {
		name, ours, theirs string
		terms              []string
	}{
		{"A trace id with one wrong character", withEdits(lines, 1), similar, mistypedIDs(s.table, 7)},
		{"A rare phrase with one edit", withEdits(lines, 1), similar, mistypedRare},
		{"Rare words by their stems", byStems, lines + " words @@ plainto_tsquery('english', 'TERM')", inflected},
		{"The best ten for rare words", bestTen, lines + " words @@ " + anyWord + " ORDER BY ts_rank(words, " + anyWord + ") DESC LIMIT 10", rankedWords},
		{"The best ten for common words", bestTen, lines + " words @@ " + anyWord + " ORDER BY ts_rank(words, " + anyWord + ") DESC LIMIT 10", common},
	} {
		ours, ourRows, err := timeTerms(ctx, s.query, q.ours, q.terms)
		theirs, theirRows, theirErr := timeTerms(ctx, peer.query, q.theirs, q.terms)
		if err := errors.Join(err, theirErr); err != nil {
			return err
		}
		fmt.Printf("| %s | %s | %d | %s | %d | %s |\n", q.name, formatTime(ours), len(slices.Concat(ourRows...)), formatTime(theirs), len(slices.Concat(theirRows...)),
			formatRatio(float64(theirs)/float64(ours)))
	}
	sizes, err := peer.query(ctx, "SELECT pg_size_pretty(pg_table_size('logs')), pg_size_pretty(pg_indexes_size('logs'))")
	if err == nil {
		fmt.Printf("\n%s PostgreSQL's copy takes %s and its indexes %s, and both took %.0f s.\n", indexCost, sizes[0][0], sizes[0][1], took.Seconds())
	}
	return err
}
