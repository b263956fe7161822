package db

import (
	"context"
	"sync"
	"time"

	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/sql/pgcatalog"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// execution is one statement from its planning to its last row, which for a cursor spans many
// calls from the client.
type execution struct {
	db         *DB
	conn       *Conn
	statement  command.Statement
	parameters parameters

	ctx    context.Context
	cancel context.CancelCauseFunc
	env    pgfunc.Env
	system *pgcatalog.System
	// sharedSystem is system without what only this connection sees.
	sharedSystem func() *pgcatalog.System

	started, ended bool
	elapsed        time.Duration
	place          place
	// deletion is the query of a DELETE.
	deletion *sqlrewrite.Query
	// conceals says that its errors must quote no value.
	conceals bool
	// ran and rows are for the audit. Unlike started, ran also holds for EXPLAIN.
	ran  bool
	rows any

	mutex  sync.Mutex // guards tables, and the scans of reads
	tables []any
	reads  []*tableRead
	// listedWhole has the Parquet folders that the statement has listed whole.
	listedWhole []*warehouse.Table
}

// Report describes a statement that has ended.
type Report struct {
	// Elapsed leaves out the time for which a cursor waited for its client.
	Elapsed time.Duration
	// Code is the SQLSTATE of its error, or empty.
	Code  string
	Scans []pgcatalog.ScanSummary
}

func (c *Conn) newExecution(statement command.Statement, given parameters) *execution {
	x := &execution{db: c.db, conn: c, statement: statement, parameters: given, place: place{queue: c.db.queue}}
	x.ctx, x.cancel = context.WithCancelCause(scan.Together(context.Background()))
	x.env = pgfunc.Env{Context: x.ctx, Style: c.Settings().Style, TransactionStart: c.txn.start, StatementStart: c.statementStart, Random: &c.settings.Random}
	own := c.activity
	own.Query = shorten(statement.Text)
	x.system = pgcatalog.New(x.ctx, pgcatalog.Source{
		Catalog: c.db.Catalog, Warehouse: c.db.Warehouse, Indexer: c.db.Indexer, Keeper: c.db.Keeper, Scanner: c.db.Scanner,
		Product: c.db.Product, ServerStarted: c.db.startTime, Connections: c.db.activities, Own: own,
		Settings: c.settings, Scope: x.scope, Zone: x.env.Zone, LastScans: c.lastScans,
	})
	x.sharedSystem = sync.OnceValue(func() *pgcatalog.System {
		source := x.system.Source
		source.Scope = func() names.Scope { return x.scope().Shared() }
		return pgcatalog.New(x.ctx, source)
	})
	return x
}

// during runs a part of the statement's work for one call from the client. If that call is
// cancelled, so is the whole statement.
func (x *execution) during(call context.Context, work func() error) error {
	start := time.Now()
	x.conn.becomeActive(x.statement.Text)
	switch x.statement.Command.(type) {
	case *command.Select, *command.Fetch, *command.Execute, *command.Explain, *command.CopyTo:
		defer x.db.Keeper.GiveWayToQuery()()
	case *Shipment:
		defer x.db.Keeper.GiveWayToShipment()()
	}
	stop := context.AfterFunc(call, func() { x.cancel(context.Cause(call)) })
	defer func() {
		stop()
		x.elapsed += time.Since(start)
	}()
	err := work()
	if err != nil && call.Err() != nil {
		return context.Cause(call)
	} else if x.conceals && x.ran {
		return withoutValues(err)
	}
	return err
}

// scope returns what names mean now.
func (x *execution) scope() names.Scope {
	c := x.conn
	scope := names.Scope{Actor: c.settings.Actor(), Path: c.Settings().SearchPath(), Warehouse: c.db.Warehouse, Catalog: c.db.Catalog, Private: c.private()}
	if c.db.audit != nil {
		scope.Note = x.noteTable
	}
	return scope
}

// finish ends the statement, and reports on it if it ran or failed.
func (x *execution) finish(err error) {
	if x.ended {
		return
	}
	x.ended = true
	x.cancel(nil)
	x.place.leave()
	if x.ran || err != nil {
		x.record(err)
	}
	if !x.started && err == nil {
		return
	}
	report := Report{Elapsed: x.elapsed, Code: pgerr.Code(err), Scans: x.reportScans()}
	if x.started && len(report.Scans) > 0 {
		x.conn.lastScans = report.Scans
	}
	x.db.Observe(report)
	x.log(report, err)
}

func (x *execution) log(report Report, err error) {
	// Classes 53, 58 and XX are the server's trouble; the rest are the client's own.
	serverFault := err != nil && (report.Code[:2] == "53" || report.Code[:2] == "58" || report.Code[:2] == "XX")
	if !serverFault && (x.db.SlowQuery == 0 || report.Elapsed < x.db.SlowQuery) {
		return
	}
	var filesRead, bytesRead int64
	for _, stats := range report.Scans {
		filesRead, bytesRead = filesRead+stats.FilesRead, bytesRead+stats.BytesRead
	}
	logger := x.db.Logger.With("pid", x.conn.login.ProcessID, "user", x.conn.login.Role, "statement", shorten(x.statement.Text),
		"elapsed", report.Elapsed, "files_read", filesRead, "bytes_read", bytesRead)
	if serverFault {
		logger.Error("statement failed", "sqlstate", report.Code, "error", err)
	} else {
		logger.Warn("slow statement")
	}
}
