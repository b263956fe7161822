// Package demo gives a new server a sample table and an index, and shows what they can do.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsearch/pgsearch/internal/cli/sample"
)

const (
	// DefaultRows makes a table that is written in seconds and is slow enough to scan to need an index.
	DefaultRows = 3_000_000
	// MinRows leaves room for the events that the tour looks for.
	MinRows = 25_000
)

const (
	rowsPerFile = 125_000
	// span is the time that a new table covers.
	span = 6 * time.Hour
	// staleAfter is the age at which a reused table gets newer rows, so that a dashboard of the
	// last hour is never empty.
	staleAfter = 30 * time.Minute
	// topUpSpan is the most time that those rows cover.
	topUpSpan = time.Hour

	role        = "pgsearch"
	createIndex = "CREATE SEARCH INDEX IF NOT EXISTS logs_idx ON logs (message, error_detail)"
)

// Demo sets up and shows one running server.
type Demo struct {
	// Lake is the absolute path of the folder that the server serves.
	Lake string
	// Address is where it listens, and Password is that of its first role, if any.
	Address, Password string
	// Page is the URL of its search page.
	Page string
	// Rows is the size of a new table.
	Rows int64
	// Out receives all that the demo prints. If Terminal is set, it gets a progress bar too.
	Out      io.Writer
	Terminal bool
}

// Run writes the table unless it is there, indexes it, and prints the tour.
func (d Demo) Run(ctx context.Context) error {
	_, err := os.Stat(d.table())
	reused := err == nil
	if errors.Is(err, fs.ErrNotExist) {
		err = d.createTable(ctx)
	} else if reused && !sample.IsTable(d.table()) {
		err = fmt.Errorf("%s holds something else; pass --lake another folder, or use `pgsearch serve`", d.table())
	}
	if err != nil {
		return fmt.Errorf("write the sample table: %w", err)
	}

	conn, err := d.connect(ctx)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == pgerrcode.InvalidPassword {
		d.say("The role %s has a password that the demo was not given, so there is no tour.", role)
		d.invite()
		return nil
	} else if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if reused {
		if err := d.reuseTable(ctx, conn); err != nil {
			return fmt.Errorf("reuse the sample table (remove %s to start afresh): %w", d.table(), err)
		}
	}
	if err := d.index(ctx, conn); err != nil {
		return fmt.Errorf("index the sample table: %w", err)
	}
	if err := d.compare(ctx, conn); err != nil {
		return fmt.Errorf("search the sample table: %w", err)
	}
	d.invite()
	return nil
}

// endpoint returns where a client on this machine finds the server.
func (d Demo) endpoint() (host, port string) {
	host, port, _ = net.SplitHostPort(d.Address)
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return host, port
}

func (d Demo) connect(ctx context.Context) (*pgx.Conn, error) {
	server := url.URL{Scheme: "postgres", User: url.UserPassword(role, d.Password), Host: net.JoinHostPort(d.endpoint()), RawQuery: "sslmode=prefer"}
	config, err := pgx.ParseConfig(server.String())
	if err != nil {
		return nil, err
	}
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { d.status(notice.Message) }
	return pgx.ConnectConfig(ctx, config)
}

func (d Demo) table() string { return filepath.Join(d.Lake, "logs") }

func (d Demo) logs() sample.Logs {
	return sample.Logs{Rows: d.Rows, RowsPerFile: rowsPerFile, End: time.Now(), Interval: span / time.Duration(d.Rows)}
}

func (d Demo) createTable(ctx context.Context) error {
	d.say("Writing %s log lines to the Delta table %s", humanize.Comma(d.Rows), d.table())
	start := time.Now()
	if err := sample.Create(ctx, d.table(), d.logs(), d.progress(d.Rows)); err != nil {
		return err
	}
	d.say("  done in %s", seconds(time.Since(start)))
	return nil
}

func (d Demo) reuseTable(ctx context.Context, conn *pgx.Conn) error {
	logs := d.logs()
	var newest time.Time
	err := conn.QueryRow(ctx, "SELECT count(*), coalesce(max(event_time), to_timestamp(0)) FROM logs").Scan(&logs.Preceding, &newest)
	if err != nil {
		return err
	}
	d.say("Reusing the %s log lines in the Delta table %s", humanize.Comma(logs.Preceding), d.table())
	age := logs.End.Sub(newest)
	if age < staleAfter {
		return nil
	}
	logs.Rows = int64(min(age, topUpSpan) / logs.Interval)
	if err := sample.Append(ctx, d.table(), logs, d.progress(logs.Rows)); err != nil {
		return err
	}
	d.say("  added %s that reach the present", humanize.Comma(logs.Rows))
	return nil
}

func (d Demo) index(ctx context.Context, conn *pgx.Conn) error {
	d.say("\n%s;", createIndex)
	start := time.Now()
	// The refresh finishes a build that an earlier start left halfway.
	for _, statement := range []string{createIndex, "REFRESH INDEX logs_idx"} {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	var indexBytes, tableBytes uint64
	err := conn.QueryRow(ctx, "SELECT index_bytes, table_bytes FROM pgsearch.indexes WHERE name = 'logs_idx'").Scan(&indexBytes, &tableBytes)
	if err != nil {
		return err
	}
	d.say("  done in %s: %s of index for %s of Parquet", seconds(time.Since(start)), humanize.Bytes(indexBytes), humanize.Bytes(tableBytes))
	return nil
}
