package main

import (
	"bytes"
	"context"
	"crypto/md5"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

var soakTime = flag.Duration("soak", 3*time.Second, "how long TestMixedLoad runs")

const (
	soakConnections = 32
	firstRows       = 200_000
	rowsPerAppend   = 100
	// largeCells have a megabyte each. Together they exceed the server's memory limit.
	largeCells = 600
)

// soakRows selects the rows numbered from $1 to $2. Every answer follows from those numbers.
const soakRows = `SELECT n, CASE WHEN n % 100 = 0 THEN 'Card declined' ELSE 'served' END || ' id=' || md5(n::text)
	FROM generate_series($1::bigint, $2::bigint) n`

// soak is a table that grows while it is searched.
type soak struct {
	// Rows 1 to acknowledged are committed, and none above offered is.
	acknowledged, offered atomic.Int64
	statements            atomic.Int64
	// cells is the number of large cells, and stall the longest that a reader stops.
	cells int
	stall time.Duration
}

// TestMixedLoad has searches, cancels, appends and refreshes race on many connections, beside large
// cells, aggregates that want too much memory, and clients that stop reading.
func TestMixedLoad(t *testing.T) {
	p := serve(t, t.TempDir(), "--slow-query", "0", "--memory-limit", "512MiB")
	setup, s := p.connect(), &soak{cells: min(largeCells, 10*int(soakTime.Seconds())), stall: *soakTime / 10}
	setup.Run("CREATE TABLE large (n INT, m STRING)")
	for first := 1; first <= s.cells; first += 50 {
		setup.Run(fmt.Sprintf("INSERT INTO large SELECT n, repeat(md5(n::text), 32768) FROM generate_series(%d, %d) n", first, min(first+49, s.cells)))
	}
	setup.Run("CREATE TABLE logs (n BIGINT, message STRING)", "CREATE SEARCH INDEX i ON logs (message)")
	require.NoError(t, s.append(t.Context(), setup.Conn, firstRows))

	var conns []*servertest.Conn
	for i := range soakConnections {
		// The server shields others from a connection once it has run out of memory, and not before.
		if conns = append(conns, p.connect()); isGreedy(i) {
			require.NoError(t, wantTooMuch(t.Context(), conns[i].Conn))
		}
	}

	end := time.Now().Add(*soakTime)
	group, ctx := errgroup.WithContext(t.Context())
	for i, conn := range conns {
		random := rand.New(rand.NewPCG(7, uint64(i)))
		group.Go(func() (err error) {
			for err == nil && time.Now().Before(end) {
				err = s.step(ctx, conn.Conn, i, random)
				s.statements.Add(1)
				time.Sleep(time.Duration(random.IntN(int(*soakTime/1000) + 1)))
			}
			return err
		})
	}
	for i := range 10 {
		select {
		case <-ctx.Done():
		case <-time.After(*soakTime / 10):
			t.Logf("after %d0%%: %d steps, %d rows, %s", i+1, s.statements.Load(), s.acknowledged.Load(), residentMemory(p))
		}
	}
	require.NoError(t, group.Wait())
	require.Equal(t, strconv.FormatInt(s.acknowledged.Load(), 10), setup.Line("SELECT count(DISTINCT n) FROM logs"))
}

func residentMemory(p *process) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	return string(regexp.MustCompile(`VmRSS:.*`).Find(status))
}

func isGreedy(worker int) bool { return worker >= 4 && worker < 8 }

func (s *soak) step(ctx context.Context, conn *pgx.Conn, worker int, random *rand.Rand) error {
	switch choice := random.IntN(20); {
	case worker == 0:
		return s.append(ctx, conn, rowsPerAppend)
	case worker == 1:
		_, err := conn.Exec(ctx, []string{"REFRESH INDEX i", "REFRESH INDEX i FULL", "OPTIMIZE logs"}[choice/9])
		return err
	case worker < 4:
		return s.readLargeCells(ctx, conn, random)
	case isGreedy(worker):
		return wantTooMuch(ctx, conn)
	case worker < 16:
		return s.readWithAStop(ctx, conn, random)
	case choice == 0:
		return cancelAJoin(ctx, conn, time.Duration(random.IntN(20))*time.Millisecond)
	case choice == 1:
		return s.expectCurrent(ctx, conn, "SELECT count(*) * 100 FROM logs WHERE isearch(message, 'card DECLINED')")
	case choice == 2:
		return s.expectCurrent(ctx, conn, "SELECT n FROM logs WHERE message ~ '^Card' ORDER BY n DESC LIMIT 1")
	}
	n := 1 + random.Int64N(s.acknowledged.Load())
	rows, _ := conn.Query(ctx, "SELECT n FROM logs WHERE search(message, md5($1::bigint::text))", n)
	found, err := pgx.CollectExactlyOneRow(rows, pgx.RowTo[int64])
	if err != nil || found != n {
		return errors.Join(fmt.Errorf("the search for row %d found %d", n, found), err)
	}
	return nil
}

func (s *soak) append(ctx context.Context, conn *pgx.Conn, rows int64) error {
	last := s.offered.Add(rows)
	_, err := conn.Exec(ctx, "INSERT INTO logs "+soakRows, last-rows+1, last)
	if err == nil {
		s.acknowledged.Store(last)
	}
	return err
}

// expectCurrent runs a query whose answer is the number of rows at some moment during it.
func (s *soak) expectCurrent(ctx context.Context, conn *pgx.Conn, sql string) error {
	var rows int64
	least := s.acknowledged.Load()
	if err := conn.QueryRow(ctx, sql).Scan(&rows); err != nil {
		return err
	}
	if most := s.offered.Load(); rows < least || rows > most {
		return fmt.Errorf("%s gave %d, and not %d to %d", sql, rows, least, most)
	}
	return nil
}

func cancelAJoin(ctx context.Context, conn *pgx.Conn, after time.Duration) error {
	result := make(chan error)
	go func() {
		_, err := conn.Exec(ctx, "SELECT count(*) FROM logs a, logs b WHERE length(a.message || b.message) = 1")
		result <- err
	}()
	for ; ; after += time.Millisecond { // a request that comes before the query cancels nothing
		select {
		case err := <-result:
			if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == pgerrcode.QueryCanceled {
				return nil
			}
			return errors.Join(errors.New("the join was not cancelled"), err)
		case <-time.After(after):
			if err := conn.PgConn().CancelRequest(ctx); err != nil {
				return errors.Join(err, <-result)
			}
		}
	}
}

func (s *soak) readLargeCells(ctx context.Context, conn *pgx.Conn, random *rand.Rand) error {
	column := []string{"m", "m || ''", "left(m, 32)"}[random.IntN(3)]
	rows, _ := conn.Query(ctx, "SELECT n, length(m), "+column+" FROM large")
	var n, length, sum int
	var cell []byte
	_, err := pgx.ForEachRow(rows, []any{&n, &length, &cell}, func() error {
		if sum += n; length != 1<<20 || !bytes.Equal(cell, bytes.Repeat([]byte(hashOf(int64(n))), max(1, len(cell)/32))) {
			return fmt.Errorf("large cell %d is wrong", n)
		}
		return nil
	})
	if err == nil && sum != s.cells*(s.cells+1)/2 {
		return fmt.Errorf("the numbers of the large cells add up to %d", sum)
	}
	return err
}

func hashOf(n int64) string { return fmt.Sprintf("%x", md5.Sum(strconv.AppendInt(nil, n, 10))) }

func wantTooMuch(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, "SELECT cardinality(array_agg(message || i)) FROM logs, generate_series(1, 1000) i")
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == pgerrcode.OutOfMemory {
		return nil
	}
	return errors.Join(errors.New("a greedy aggregate did not run out of memory"), err)
}

// readWithAStop checks every row of a result, in the middle of which it reads nothing for a while.
func (s *soak) readWithAStop(ctx context.Context, conn *pgx.Conn, random *rand.Rand) error {
	sql := []string{
		"SELECT n, message FROM logs WHERE n <= $1",
		"SELECT n + 0, message FROM logs WHERE n <= $1",
		"SELECT n, message FROM logs WHERE n <= $1 ORDER BY message",
	}[random.IntN(3)]
	last := s.acknowledged.Load()
	rows, _ := conn.Query(ctx, sql, last)
	var n, count int64
	var message string
	seen, stopAt := make([]bool, last+1), random.Int64N(1000)
	_, err := pgx.ForEachRow(rows, []any{&n, &message}, func() error {
		if count == stopAt {
			time.Sleep(time.Duration(random.Int64N(int64(s.stall))))
		}
		if seen[n] || !strings.HasSuffix(message, hashOf(n)) {
			return fmt.Errorf("row %d came twice, or is not %q", n, message)
		}
		seen[n] = true
		count++
		return nil
	})
	if err == nil && count != last {
		err = fmt.Errorf("%d rows, and not %d", count, last)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", sql, err)
	}
	return nil
}
