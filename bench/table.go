package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/pgsearch/pgsearch/internal/cli/sample"
)

// table is the table "logs", alone in a lake.
type table struct {
	sample.Logs
	lake string
}

func (t table) folder() string { return filepath.Join(t.lake, "logs") }

func (t table) String() string {
	return fmt.Sprintf("%s rows in %s %s", humanize.Comma(t.Rows), humanize.Comma(t.Files()), english.PluralWord(int(t.Files()), "file", ""))
}

// table generates a table unless an earlier run has.
func (b bench) table(ctx context.Context, rows, rowsPerFile int64) (table, error) {
	const fewestRows = 10_000 // enough to have every common event
	rows = max(fewestRows, int64(float64(rows)*b.scale))
	t := table{
		sample.Logs{Rows: rows, RowsPerFile: rowsPerFile, End: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC), Interval: 20 * time.Millisecond},
		filepath.Join(b.folder, fmt.Sprintf("lake-%d-by-%d", rows, rowsPerFile)),
	}
	if rowsPerFile == 0 {
		return t, os.MkdirAll(b.folder, 0o777)
	} else if _, err := os.Stat(t.folder()); !errors.Is(err, fs.ErrNotExist) {
		return t, err
	}
	log.Printf("writing %s to %s", t, t.folder())
	var tenths int64
	return t, sample.Create(ctx, t.folder(), t.Logs, func(written int64) {
		if 10*written/rows > tenths {
			tenths = 10 * written / rows
			log.Printf("  %d%%", 10*tenths)
		}
	})
}

// find returns what a pattern's group captures in messages from all over the table.
func (t table) find(pattern string, count int) []string { return t.findInLast(t.Rows, pattern, count) }

func (t table) findInLast(rows int64, pattern string, count int) (terms []string) {
	const messageColumn = 4
	generator, finder := sample.NewGenerator(t.Logs), regexp.MustCompile(pattern)
	random := rand.New(rand.NewPCG(uint64(t.Rows), uint64(len(pattern))))
	for len(terms) < count {
		row := t.Rows - rows + random.Int64N(rows)
		if found := finder.FindSubmatch(generator.Batch(row, row+1).Columns[messageColumn].Bytes(0)); found != nil {
			terms = append(terms, string(found[1]))
		}
	}
	return terms
}
