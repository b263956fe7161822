package demo

import (
	"context"
	_ "embed" // for the suggestions
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"

	"github.com/pgsearch/pgsearch/internal/cli/sample"
)

// suggestions holds the statements that the demo invites its user to try.
//
//go:embed suggestions.sql
var suggestions string

const needle = "SELECT event_time, level, service, message FROM logs\n" +
	"WHERE search(message, '" + sample.IncidentTrace + "') ORDER BY event_time"

type logLine struct {
	Time                    time.Time
	Level, Service, Message string
}

// outcome is one timed run of the needle.
type outcome struct {
	lines                 []logLine
	took                  time.Duration
	files, allFiles, read uint64
}

// compare runs one search with and without the index.
func (d Demo) compare(ctx context.Context, conn *pgx.Conn) error {
	scanned, err := search(ctx, conn, "off")
	if err != nil {
		return err
	}
	indexed, err := search(ctx, conn, "on")
	if err != nil {
		return err
	}
	d.say("\nA customer's purchase failed. Follow its trace id through every service:\n\n%s;\n", needle)
	for _, line := range indexed.lines {
		message := strings.Replace(line.Message, sample.IncidentTrace, sample.IncidentTrace[:6]+"…", 1)
		d.say("  %s  %-5s  %-7s  %s", line.Time.Format("15:04:05.000"), line.Level, line.Service, message)
	}
	d.say("\n  %-17s %10s %12s %12s %6s", "", "time", "files read", "bytes read", "rows")
	d.sayOutcome("without the index", scanned)
	d.sayOutcome("with the index", indexed)
	return nil
}

func (d Demo) sayOutcome(name string, o outcome) {
	files := humanize.Comma(int64(o.files)) + " of " + humanize.Comma(int64(o.allFiles))
	d.say("  %-17s %7.1f ms %12s %12s %6d", name, o.took.Seconds()*1000, files, humanize.Bytes(o.read), len(o.lines))
}

// search times the needle's second run, so that neither way pays for filling the caches.
func search(ctx context.Context, conn *pgx.Conn, useIndex string) (o outcome, err error) {
	if _, err := conn.Exec(ctx, "SET pgsearch.use_index = "+useIndex); err != nil {
		return o, err
	}
	for range 2 {
		start := time.Now()
		rows, _ := conn.Query(ctx, needle)
		o.lines, err = pgx.CollectRows(rows, pgx.RowToStructByPos[logLine])
		if err != nil {
			return o, err
		}
		o.took = time.Since(start)
	}
	err = conn.QueryRow(ctx, "SELECT files_read, files_total, bytes_read FROM pgsearch.last_scan").Scan(&o.files, &o.allFiles, &o.read)
	return o, err
}

func (d Demo) invite() {
	host, port := d.endpoint()
	d.say("\nYour turn. Connect with any PostgreSQL client:\n\n  psql -h %s -p %s -U %s\n\nand try:\n", host, port, role)
	for line := range strings.Lines(suggestions) {
		d.say("%s", strings.TrimRight("  "+line, " \n"))
	}
	d.say("\nServing on %s. Press Ctrl-C to stop.\n\nPaste the trace id into the search page:\n\n  %s/", d.Address, d.Page)
}
