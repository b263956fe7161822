package load

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsearch/pgsearch/internal/data/logline"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// ServerConfig reads a connection string, which may be empty, and the usual PG variables. What
// they leave open is as for a server started without flags.
func ServerConfig(connection string) (*pgconn.Config, error) {
	if connection == "" && os.Getenv("PGSERVICE") == "" {
		for variable, setting := range map[string]string{
			"PGHOST": "host=127.0.0.1", "PGPORT": "port=5433", "PGUSER": "user=pgsearch", "PGAPPNAME": "application_name='pgsearch load'",
		} {
			if os.Getenv(variable) == "" {
				connection += " " + setting
			}
		}
	}
	return pgconn.ParseConfig(connection)
}

// destination is the table on the server.
type destination struct {
	options *Options
	conn    *pgconn.PgConn
	table   pgx.Identifier
	// has says which of the columns the table has. Their names are sent unquoted, to match in any case.
	has [len(logline.ColumnNames)]bool
	// committed has the table's positions.
	committed map[string]int64
}

func (d *destination) close() {
	if d.conn != nil {
		_ = d.conn.Close(context.Background())
		d.conn = nil
	}
}

// connect gives a server that was started a moment ago the time to open its port.
func (d *destination) connect(ctx context.Context) (err error) {
	for deadline := time.Now().Add(serverStartTime); ; time.Sleep(pollInterval) {
		d.conn, err = pgconn.ConnectConfig(ctx, d.options.Server)
		if !errors.Is(err, syscall.ECONNREFUSED) || time.Now().After(deadline) {
			return err
		}
	}
}

// prepare connects, and creates the table and its index if they are missing.
func (d *destination) prepare(ctx context.Context) (err error) {
	if err := d.connect(ctx); err != nil {
		return pgerr.New(pgerrcode.ConnectionFailure, "%w", err).
			WithHint("Start a server with `pgsearch serve --lake DIR`, or name one with PGHOST, PGPORT, PGUSER and PGPASSWORD.")
	}
	d.table = strings.SplitN(d.options.Table, ".", 2)
	err = d.findColumns(ctx)
	if code := codeOf(err); code == pgerrcode.UndefinedTable || code == pgerrcode.InvalidSchemaName {
		err = d.createTable(ctx)
		if err == nil {
			err = d.findColumns(ctx)
		}
	}
	if err != nil || d.options.NoIndex {
		return err
	}
	err = d.createIndex(ctx)
	if codeOf(err) == pgerrcode.InsufficientPrivilege {
		d.options.Notify("Loading without a search index: " + err.Error())
		return nil
	}
	return err
}

func codeOf(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

func (d *destination) run(ctx context.Context, sql string) error {
	return d.conn.Exec(ctx, sql).Close()
}

// findColumns has the server describe an INSERT into each, which needs no right to read the table.
func (d *destination) findColumns(ctx context.Context) error {
	var lacking []string
	for c, wanted := range logline.ColumnNames {
		_, err := d.conn.Prepare(ctx, "", fmt.Sprintf("INSERT INTO %s (%s) VALUES (NULL)", d.table.Sanitize(), wanted), nil)
		switch {
		case err == nil:
			d.has[c] = true
		case codeOf(err) == pgerrcode.UndefinedColumn:
			lacking = append(lacking, wanted)
		default:
			return err
		}
	}
	if !d.has[logline.MessageColumn] {
		return pgerr.New(pgerrcode.UndefinedColumn, "table %s has no column named message", d.options.Table).
			WithHint("Name a table that does not exist yet, and it will be created.")
	}
	if len(lacking) > 0 {
		d.options.Notify(fmt.Sprintf("Table %s lacks the columns %s; loading the others.", d.options.Table, strings.Join(lacking, ", ")))
	}
	return nil
}

func (d *destination) createTable(ctx context.Context) error {
	create := logline.CreateTable(d.table.Sanitize())
	err := d.run(ctx, create)
	if codeOf(err) == pgerrcode.InvalidSchemaName {
		err = d.run(ctx, "CREATE SCHEMA IF NOT EXISTS "+d.table[:1].Sanitize())
		if err == nil {
			err = d.run(ctx, create)
		}
	}
	if err == nil {
		d.options.Notify("Created table " + d.options.Table + ".")
	}
	return err
}

func (d *destination) createIndex(ctx context.Context) error {
	existing := d.conn.ExecParams(ctx, "SHOW INDEXES ON "+d.table.Sanitize(), nil, nil, nil, nil).Read()
	if codeOf(existing.Err) == pgerrcode.InsufficientPrivilege { // any role may read pg_index, but that opens every table
		existing = d.conn.ExecParams(ctx, "SELECT FROM pg_index WHERE indrelid = $1::text::regclass",
			[][]byte{[]byte(d.table.Sanitize())}, nil, nil, nil).Read()
	}
	if existing.Err != nil || len(existing.Rows) > 0 {
		return existing.Err
	}
	name := logline.IndexName(d.table[len(d.table)-1])
	err := d.run(ctx, logline.CreateIndex(pgx.Identifier{name}.Sanitize(), d.table.Sanitize(), d.has[logline.FieldsColumn]))
	if err == nil {
		d.options.Notify("Created search index " + name + ".")
	}
	return err
}
