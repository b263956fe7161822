package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

var soakTime = flag.Duration("soak", 3*time.Second, "how long TestMixedLoad runs")

const (
	soakConnections = 32
	firstRows       = 200_000
	rowsPerAppend   = 100
)

// soakRows selects the rows numbered from $1 to $2. Every answer follows from those numbers.
const soakRows = `SELECT n, CASE WHEN n % 100 = 0 THEN 'Card declined' ELSE 'served' END || ' id=' || md5(n::text)
	FROM generate_series($1::bigint, $2::bigint) n`

// soak is a table that grows while it is searched.
type soak struct {
	// Rows 1 to acknowledged are committed, and none above offered is.
	acknowledged, offered atomic.Int64
	statements            atomic.Int64
}

// TestMixedLoad has searches, cancels, appends and refreshes race on many connections.
func TestMixedLoad(t *testing.T) {
	p := serve(t, t.TempDir(), "--slow-query", "0")
	setup, s := p.connect(), new(soak)
	setup.Run("CREATE TABLE logs (n BIGINT, message STRING)", "CREATE SEARCH INDEX i ON logs (message)")
	require.NoError(t, s.append(t.Context(), setup.Conn, firstRows))

	end := time.Now().Add(*soakTime)
	group, ctx := errgroup.WithContext(t.Context())
	for i := range soakConnections {
		conn, random := p.connect(), rand.New(rand.NewPCG(7, uint64(i)))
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

func (s *soak) step(ctx context.Context, conn *pgx.Conn, worker int, random *rand.Rand) error {
	switch choice := random.IntN(20); {
	case worker == 0:
		return s.append(ctx, conn, rowsPerAppend)
	case worker == 1:
		_, err := conn.Exec(ctx, []string{"REFRESH INDEX i", "REFRESH INDEX i FULL", "OPTIMIZE logs"}[choice/9])
		return err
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
