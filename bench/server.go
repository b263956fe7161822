package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"

	"github.com/pgsearch/pgsearch/internal/test/env"
)

const (
	startTimeout   = 30 * time.Second
	indexStatement = "CREATE SEARCH INDEX logs_idx ON logs (message)"
)

// server is a pgsearch process with a fresh state folder, and one connection to it.
type server struct {
	table   table
	process *exec.Cmd
	scratch string
	address string
	conn    *pgx.Conn
}

func (b bench) serve(ctx context.Context, t table, flags ...string) (_ *server, err error) {
	s := &server{table: t}
	if s.address, err = freeAddress(ctx); err != nil {
		return nil, err
	}
	if s.scratch, err = os.MkdirTemp(b.folder, "server-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.stop()
		}
	}()
	output, err := os.Create(filepath.Join(s.scratch, "log"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	process := exec.CommandContext(ctx, b.binary, "serve", "--lake", t.lake, "--state", filepath.Join(s.scratch, "state"), "--listen", s.address)
	process.Args = append(process.Args, flags...)
	process.Stdout, process.Stderr = output, output
	if err := process.Start(); err != nil {
		return nil, err
	}
	s.process = process
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(50 * time.Millisecond) {
		if s.conn, err = s.connect(ctx); err == nil {
			return s, nil
		} else if ctx.Err() != nil || time.Now().After(deadline) {
			said, _ := os.ReadFile(output.Name())
			return nil, fmt.Errorf("the server did not start: %w\n%s", err, said)
		}
	}
}

func freeAddress(ctx context.Context) (string, error) {
	port, err := env.FindPort(ctx)
	return fmt.Sprint("127.0.0.1:", port), err
}

// connect returns a connection that sends every statement anew in one round trip, as psql does.
func (s *server) connect(ctx context.Context) (*pgx.Conn, error) {
	return pgx.Connect(ctx, "postgres://pgsearch@"+s.address+"/bench?sslmode=disable&default_query_exec_mode=exec")
}

func (s *server) stop() {
	if s.conn != nil {
		_ = s.conn.Close(context.Background())
	}
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
	}
	_ = os.RemoveAll(s.scratch)
}

// createIndex indexes the messages, and says what that cost.
func (s *server) createIndex(ctx context.Context) (string, error) {
	start := time.Now()
	if _, err := s.conn.Exec(ctx, indexStatement); err != nil {
		return "", err
	}
	took := time.Since(start)
	var indexBytes, tableBytes uint64
	if err := s.conn.QueryRow(ctx, "SELECT index_bytes, table_bytes FROM pgsearch.indexes").Scan(&indexBytes, &tableBytes); err != nil {
		return "", err
	}
	return fmt.Sprintf("The index was built in %.1f s and takes %s, %.1f%% of the table's %s.",
		took.Seconds(), humanize.Bytes(indexBytes), 100*float64(indexBytes)/float64(tableBytes), humanize.Bytes(tableBytes)), nil
}

func (s *server) query(ctx context.Context, sql string) ([][]any, error) {
	rows, err := s.conn.Query(ctx, sql)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
}

// peakMemory says how much of the process has been resident at most. Only Linux tells.
func (s *server) peakMemory() string {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes uint64
	if _, scanErr := fmt.Sscan(peak, &kibibytes); errors.Join(err, scanErr) != nil {
		return "unknown"
	}
	return humanize.Bytes(kibibytes << 10)
}
