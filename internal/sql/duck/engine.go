// Package duck runs rewritten queries on an embedded DuckDB. DuckDB never opens a table's file:
// rows reach it through one table function, and Go closures through one scalar function for each
// result type. It always works in UTC: the queries apply the session's zone themselves.
package duck

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/pgsearch/pgsearch/internal/data/spool"
)

// Config sizes the engine. Zero values leave DuckDB's defaults, except as noted.
type Config struct {
	// MemoryLimit is in bytes, for the queries of each of the engine's two databases together.
	MemoryLimit int64
	// Threads defaults to GOMAXPROCS.
	Threads int
	// Spill takes the sorts, joins and groups that exceed MemoryLimit. Without one they fail.
	Spill *spool.Folder
}

// Engine runs statements. It is safe for concurrent use.
//
// When one query has used up a database's memory, DuckDB fails whichever asks for more next. A query
// that has not given a row yet can be run again, so the engine protects those that have: the ones that
// only stream get a database of their own, and while memory is scarce the others finish before they start
// to give rows.
type Engine struct {
	general, streaming database

	threads int
	spill   *spool.Folder
	// lastShortage is when a query last ran out of memory.
	lastShortage atomic.Pointer[time.Time]
	maxCallBytes int64
}

// Open starts an engine that can reach no file, extension or setting.
func Open(config Config) (*Engine, error) {
	config.Threads = cmp.Or(config.Threads, runtime.GOMAXPROCS(0))
	e := &Engine{threads: config.Threads, spill: cmp.Or(config.Spill, new(spool.Folder)), maxCallBytes: max(config.MemoryLimit, minCallBytes)}
	if err := errors.Join(e.general.open(config, e.spill.Path), e.streaming.open(config, "")); err != nil {
		e.Close()
		return nil, fmt.Errorf("start the SQL engine: %w", err)
	}
	return e, nil
}

// Close frees the engine. Every result must have been closed.
func (e *Engine) Close() {
	e.general.close()
	e.streaming.close()
}

func (e *Engine) memoryIsScarce() bool {
	last := e.lastShortage.Load()
	return last != nil && time.Since(*last) < shortageTime
}
