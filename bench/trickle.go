package main

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const trickleRate, trickleTime = 24, 10 * time.Minute

// trickleResult describes one way of sending.
type trickleResult struct {
	name            string
	slowest         time.Duration
	files, mostSeen int64
}

func (b bench) trickle(ctx context.Context, _ table) error {
	lasting := time.Duration(float64(trickleTime) * b.scale)
	results, err := b.measureTrickle(ctx, lasting)
	fmt.Printf("\n## %d lines a second for %s\n\n", trickleRate, lasting)
	fmt.Println("| Sent as | Longest until searchable | Live files at the end | Most live files |\n|---|--:|--:|--:|")
	for _, r := range results {
		fmt.Printf("| %s | %s | %d | %d |\n", r.name, formatTime(r.slowest), r.files, r.mostSeen)
	}
	return err
}

func (b bench) measureTrickle(ctx context.Context, lasting time.Duration) (results []trickleResult, _ error) {
	results = []trickleResult{{name: "syslog"}, {name: "a request each"}}
	return results, b.withIntake(ctx, func(in intake) error {
		socket, err := new(net.Dialer).DialContext(ctx, "tcp", in.syslog)
		if err != nil {
			return err
		}
		defer socket.Close()
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error {
			return in.trickleInto(ctx, "syslog", lasting, &results[0], func(line string) error {
				_, err := fmt.Fprintf(socket, "<14>1 - web-1 shop - - - %s\n", line)
				return err
			})
		})
		group.Go(func() error {
			return in.trickleInto(ctx, "requests", lasting, &results[1], func(line string) error {
				return post(ctx, "http://"+in.web+"/ingest/requests", []byte(line))
			})
		})
		return group.Wait()
	})
}

// trickleInto searches for a line every few seconds, while it sends the next.
func (in intake) trickleInto(ctx context.Context, name string, lasting time.Duration, result *trickleResult, send func(string) error) error {
	const probeEvery = 3*trickleRate + 1
	type probe struct {
		id   string
		sent time.Time
	}
	probes := make(chan probe, 1000)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(probes)
		start, count := time.Now(), int(lasting.Seconds()*trickleRate)
		for i := range count {
			time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / trickleRate)))
			next := probe{fmt.Sprintf("%016x", uint64(i+1)*0x9e3779b97f4a7c15), time.Now()}
			if err := send("INFO request " + next.id + " was served"); err != nil {
				return err
			} else if i%probeEvery == 0 || i == count-1 {
				probes <- next
			}
		}
		return nil
	})
	group.Go(func() (err error) {
		own := *in.server
		if own.conn, err = in.connect(ctx); err != nil {
			return err
		}
		defer own.conn.Close(ctx)
		for p := range probes {
			for ; ; time.Sleep(10 * time.Millisecond) { // the first line makes the table
				if err = own.await(ctx, fmt.Sprintf("SELECT count(*) > 0 FROM %s WHERE search(message, '%s')", name, p.id)); err == nil || !strings.Contains(err.Error(), "42P01") {
					break
				}
			}
			result.slowest = max(result.slowest, time.Since(p.sent))
			if err == nil {
				err = own.conn.QueryRow(ctx, "SELECT files_total FROM pgsearch.last_scan").Scan(&result.files)
			}
			if result.mostSeen = max(result.mostSeen, result.files); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}
