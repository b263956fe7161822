package db

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/pgsearch/pgsearch/internal/data/logline"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

const (
	auditColumns = "event_time TIMESTAMP, role STRING, client STRING, statement STRING, parameters ARRAY<STRING>, tables ARRAY<STRING>, " +
		"sqlstate STRING, rows BIGINT, milliseconds DOUBLE"
	// loginStatement stands for a login.
	loginStatement = "LOGIN"
	// maxAuditedBytes bounds a row's statement, and its parameters together.
	maxAuditedBytes = 64 << 10
	// queuedAuditRows may wait to be stored. Past that, statements do.
	queuedAuditRows = 1024
)

var (
	auditNames = []string{"event_time", "role", "client", "statement", "parameters", "tables", "sqlstate", "rows", "milliseconds"}
	auditTypes = []schema.Type{
		schema.Of(schema.Timestamp), textType, textType, textType, schema.ListOf(textType), schema.ListOf(textType), textType, bigintType, schema.Of(schema.Float64),
	}
)

// auditor appends a row to a table for each login and statement.
type auditor struct {
	db    *DB
	table pgx.Identifier
	rows  chan []any
	// stopping ends when the rows that wait are the last.
	stopping context.Context
	stop     context.CancelFunc
	stopped  chan struct{}
}

// auditRow is what is known of a login or a statement.
type auditRow struct {
	started            time.Time
	statement          string
	parameters, tables []any
	err                error
	rows               any
	elapsed            time.Duration
}

// StartAudit creates the table, given as its name or as a schema's and its own, if it is missing. Call it before any Connect.
func (d *DB) StartAudit(ctx context.Context, table pgx.Identifier) error {
	a := &auditor{db: d, table: table, rows: make(chan []any, queuedAuditRows), stopped: make(chan struct{})}
	if err := a.store(ctx, schema.NewBatch(auditTypes)); err != nil {
		return err
	}
	a.stopping, a.stop = context.WithCancel(context.Background())
	d.audit = a
	go a.storeAll()
	return nil
}

func (a *auditor) record(role string, address net.Addr, row auditRow) {
	if a == nil {
		return
	}
	var client any
	if address != nil {
		client = address.String()
	}
	code := pgerrcode.SuccessfulCompletion
	if row.err != nil {
		code = pgerr.Code(row.err)
	}
	select {
	case a.rows <- []any{
		row.started.UnixMicro(), audited(role, maxShownBytes), client, audited(row.statement, maxAuditedBytes), listOrNull(row.parameters), listOrNull(row.tables),
		code, row.rows, row.elapsed.Seconds() * 1000,
	}:
	case <-a.stopped:
	}
}

func listOrNull(list []any) any {
	if len(list) == 0 {
		return nil
	}
	return list
}

func audited(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	return logline.AsText(text)
}

func (a *auditor) storeAll() {
	defer close(a.stopped)
	for a.stopping.Err() == nil || len(a.rows) > 0 {
		batch := schema.NewBatch(auditTypes)
		select {
		case row := <-a.rows:
			batch.Append(row)
		case <-a.stopping.Done():
		}
		for len(a.rows) > 0 && batch.Len < queuedAuditRows {
			batch.Append(<-a.rows)
		}
		for batch.Len > 0 {
			err := a.store(a.db.shared.ctx, batch)
			if err == nil {
				break
			} else if IsLasting(err) || pgerrcode.IsSyntaxErrororAccessRuleViolation(pgerr.Code(err)) || a.db.shared.ctx.Err() != nil {
				a.db.NoteLostRows(a.table.Sanitize(), batch.Len, err)
				break
			}
			a.db.Logger.Error("cannot store the audit, and will try again", "error", err)
			time.Sleep(sharedRetryDelay)
		}
		select { // so that a busy server's rows come in batches
		case <-time.After(minCommitInterval / 5):
		case <-a.stopping.Done():
		}
	}
}

func (a *auditor) store(ctx context.Context, batch *schema.Batch) error {
	conn, err := a.db.Connect(Login{Role: auth.FirstRole, ByServer: true})
	if err != nil {
		return err
	}
	defer conn.Close()
	shipment := &Shipment{Table: names.Exactly(a.table...), Columns: auditNames, Needed: "statement", NoWait: true, Rows: func(has []bool, add func(*schema.Batch) error) error {
		if missing := slices.Index(has, false); missing >= 0 {
			return pgerr.New(pgerrcode.UndefinedColumn, "the audit table lacks the column %s", auditNames[missing])
		} else if batch.Len == 0 {
			return nil
		}
		return add(batch)
	}}
	if err = conn.Ship(ctx, shipment); pgerr.Code(err) != pgerrcode.UndefinedTable {
		return err
	}
	create := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s) %s", a.table.Sanitize(), auditColumns, logline.ShortHistory)
	if len(a.table) > 1 {
		create = "CREATE SCHEMA IF NOT EXISTS " + a.table[:1].Sanitize() + "; " + create
	}
	if err := conn.Exec(ctx, create, Discard{}); err != nil {
		return err
	}
	return conn.Ship(ctx, shipment)
}

// close stores the rows that wait, unless ctx ends first.
func (a *auditor) close(ctx context.Context) {
	if a != nil {
		defer context.AfterFunc(ctx, a.db.shared.abandon)()
		a.stop()
		<-a.stopped
	}
}

// NoteRefusedLogin is for a front that refuses one before it calls Connect.
func (d *DB) NoteRefusedLogin(role string, address net.Addr, refusal error) {
	d.audit.record(role, address, auditRow{started: time.Now(), statement: loginStatement, err: refusal})
}

func (c *Conn) record(row auditRow) {
	if !c.login.ByServer {
		c.db.audit.record(c.login.Role, c.login.Address, row)
	}
}

// recordFailure is for an error outside any statement's own work. It returns the error.
func (c *Conn) recordFailure(statement string, err error) error {
	if err != nil {
		c.record(auditRow{started: time.Now(), statement: statement, err: err})
	}
	return err
}

// noteTable is told of each table and view that the statement names, or that its views and rules do.
func (x *execution) noteTable(name warehouse.Name) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if !slices.Contains(x.tables, any(name.String())) {
		x.tables = append(x.tables, name.String())
	}
}

// noteTag takes the count of rows from a command's tag.
func (x *execution) noteTag(tag string) {
	if count, err := strconv.ParseInt(tag[strings.LastIndexByte(tag, ' ')+1:], 10, 64); err == nil {
		x.rows = count
	}
}

func (x *execution) record(err error) {
	if x.db.audit == nil || x.statement.Command == nil {
		return
	}
	if errors.Is(err, context.Canceled) {
		err = context.Cause(x.ctx)
	}
	row := auditRow{started: x.env.StatementStart, statement: x.statement.Text, err: err, rows: x.rows, elapsed: x.elapsed}
	room := maxAuditedBytes
	for i, value := range x.parameters.values[:min(len(x.parameters.values), len(x.parameters.types))] {
		if value != nil {
			text, _ := pgvalue.Format(x.parameters.types[i], value, nil) // one that has no text is left empty
			value, room = audited(text, room), max(room-len(text), 0)
		}
		row.parameters = append(row.parameters, value)
	}
	x.mutex.Lock()
	row.tables = slices.Clone(x.tables)
	x.mutex.Unlock()
	x.conn.record(row)
}
