package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/pgsearch/pgsearch/internal/cli/sample"
	"github.com/pgsearch/pgsearch/internal/data/logline"
)

const senders, requestBytes = 4, 1 << 20

// intake is a server on an empty lake that takes logs.
type intake struct {
	*server
	web, syslog string
}

func (b bench) withIntake(ctx context.Context, run func(intake) error) (err error) {
	var in intake
	if in.web, err = freeAddress(ctx); err != nil {
		return err
	} else if in.syslog, err = freeAddress(ctx); err != nil {
		return err
	}
	lake, err := os.MkdirTemp(b.folder, "intake-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(lake)
	if in.server, err = b.serve(ctx, table{lake: lake}, "--web", in.web, "--syslog", in.syslog, "--syslog-table", "syslog"); err != nil {
		return err
	}
	defer in.stop()
	return run(in)
}

func post(ctx context.Context, url string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-ndjson")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s: %s %s", url, response.Status, answer)
	}
	return err
}

// jsonBodies spells the rows of the sample as JSON Lines.
func jsonBodies(logs sample.Logs) (bodies [][]byte, size int64) {
	const step = 1000
	generator := sample.NewGenerator(logs)
	var body []byte
	for start := int64(0); start < logs.Rows; start += step {
		batch := generator.Batch(start, min(start+step, logs.Rows))
		for row := range batch.Len {
			line := logline.Entry{}
			line.Add("time", time.UnixMicro(batch.Columns[0].Ints[row]).UTC().Format(time.RFC3339Nano))
			for i, column := range batch.Columns[1:] {
				line.Add(sample.Fields[i+1].Name, string(column.Bytes(row)))
			}
			body = append(logline.AppendObject(body, line.Fields), '\n')
		}
		if len(body) >= requestBytes || start+step >= logs.Rows {
			bodies, size, body = append(bodies, slices.Clone(body)), size+int64(len(body)), body[:0]
		}
	}
	return bodies, size
}

func sendAll(ctx context.Context, url string, bodies [][]byte) error {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range senders {
		group.Go(func() (err error) {
			for i := next.Add(1) - 1; i < int64(len(bodies)) && err == nil; i = next.Add(1) - 1 {
				err = post(ctx, url, bodies[i])
			}
			return err
		})
	}
	return group.Wait()
}

// await asks until a query gives true.
func (s *server) await(ctx context.Context, sql string) error {
	for done := false; ; time.Sleep(10 * time.Millisecond) {
		if err := s.conn.QueryRow(ctx, sql).Scan(&done); err != nil || done {
			return err
		}
	}
}

func (b bench) ingest(ctx context.Context, t table) error {
	bodies, size := jsonBodies(t.Logs)
	rate := func(since time.Time) string {
		return formatNumber(float64(size)/1e6/time.Since(since).Seconds()) + " MB/s"
	}
	fmt.Printf("\n## %s of JSON Lines (%s), from %d senders\n\n", humanize.Bytes(uint64(size)), humanize.Comma(t.Rows), senders)
	fmt.Println("| Server | Until acknowledged | Until indexed | Peak memory |\n|---|--:|--:|--:|")
	err := b.withIntake(ctx, func(in intake) error {
		start := time.Now()
		if err := sendAll(ctx, "http://"+in.web+"/ingest/logs", bodies); err != nil {
			return err
		}
		acknowledged := rate(start)
		if err := in.await(ctx, "SELECT files_indexed = files_total FROM pgsearch.indexes"); err != nil {
			return err
		}
		fmt.Printf("| pgsearch | %s | %s | %s |\n", acknowledged, rate(start), in.peakMemory())
		var rows int64
		if err := in.conn.QueryRow(ctx, "SELECT count(*) FROM logs").Scan(&rows); err != nil || rows == t.Rows {
			return err
		}
		return fmt.Errorf("the table has %d rows of %d", rows, t.Rows)
	})
	if err != nil || b.victoriaLogs == "" {
		return err
	}
	return b.withVictoriaLogs(ctx, func(url string, peer *server) error {
		start := time.Now()
		if err := sendAll(ctx, url+"/insert/jsonline?_time_field=time&_msg_field=message&_stream_fields=service", bodies); err != nil {
			return err
		}
		acknowledged := rate(start)
		err := post(ctx, url+"/internal/force_flush", nil)
		fmt.Printf("| VictoriaLogs | %s | %s | %s |\n", acknowledged, rate(start), peer.peakMemory())
		return err
	})
}

func (b bench) withVictoriaLogs(ctx context.Context, run func(url string, peer *server) error) error {
	address, err := freeAddress(ctx)
	if err != nil {
		return err
	}
	peer := new(server)
	if peer.scratch, err = os.MkdirTemp(b.folder, "peer-"); err != nil {
		return err
	}
	defer peer.stop()
	process := exec.CommandContext(ctx, b.victoriaLogs, "-httpListenAddr", address, "-storageDataPath", filepath.Join(peer.scratch, "data"), "-retentionPeriod", "100y")
	if err := process.Start(); err != nil {
		return err
	}
	peer.process = process
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(50 * time.Millisecond) {
		if err := post(ctx, "http://"+address+"/health", nil); err == nil {
			return run("http://"+address, peer)
		} else if time.Now().After(deadline) {
			return err
		}
	}
}
