package db

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/db/settings"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/sql/pgcatalog"
)

// Conn is a role's transaction, statements and cursors. It takes one call at a time.
//
// Outside BEGIN, a transaction lasts to the end of Exec, or to Sync. A call that fails aborts it.
type Conn struct {
	db       *DB
	login    Login
	settings *settings.Holder

	// mutex guards what other goroutines may know of the connection.
	mutex    sync.Mutex
	activity pgcatalog.Activity
	// holding says that an idle connection has a running query or uncommitted rows.
	holding bool

	// stopCall cancels the call in progress, and ended says why no more are taken. Other goroutines use them.
	stopCall atomic.Pointer[context.CancelCauseFunc]
	ended    atomic.Pointer[pgerr.Error]

	// statementStart is when the latest statement began, and the transaction too if that was its first.
	statementStart time.Time

	txn        transaction
	drafts     drafts
	statements map[string]*Prepared
	portals    map[string]*portal
	lastScans  []pgcatalog.ScanSummary
	// greedy says that the last query ran out of memory, so the next may too, however little it reads.
	greedy bool
}

// Login is who a Conn is for. Only Role is needed. The front has checked the password.
type Login struct {
	Role, Database string
	// ByServer says that the server's flags name the role, which then needs no LOGIN.
	ByServer bool
	// Settings are what the connection starts with, and what RESET returns to.
	Settings []command.Assignment
	// ProcessID, if the front needs it before it connects, comes from NewProcessID.
	ProcessID uint32
	// Address is the client's, and ServerAddress the one that it connected to.
	Address, ServerAddress net.Addr
	// OffersTLS is what SHOW ssl says.
	OffersTLS bool
	// OnNotice gets notices and warnings. OnTerminate asks the front to close the Conn, which refuses
	// calls from then on. Any goroutine may call them.
	OnNotice    func(severity string, notice *pgerr.Error)
	OnTerminate func(reason *pgerr.Error)
}

// call runs the work of an exported method, which other connections can cancel. An error aborts the transaction.
func (c *Conn) call(ctx context.Context, work func(context.Context) error) (err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c.stopCall.Store(&stop)
	if reason := c.ended.Load(); reason != nil {
		return reason
	}
	defer func() {
		if ctx.Err() != nil && errors.Is(err, context.Canceled) {
			err = context.Cause(ctx)
		}
		if err != nil {
			c.Fail()
		}
		c.becomeIdle()
	}()
	defer pgerr.Recover(&err)
	return work(ctx)
}

// Exec runs the statements of a text in turn, and stops at the first error.
func (c *Conn) Exec(ctx context.Context, sql string, out Output) error {
	return c.call(ctx, func(ctx context.Context) error {
		statements, err := command.Parse(sql)
		if err != nil {
			return c.recordFailure(command.Censored(sql), err)
		}
		if len(statements) == 0 {
			return out.Done("")
		}
		for i, statement := range statements {
			if err := c.execOne(ctx, statement, out, i == len(statements)-1); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *Conn) execOne(ctx context.Context, statement command.Statement, out Output, last bool) error {
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	p, err := c.newPortal(ctx, statement, parameters{bound: true})
	if err != nil {
		return err
	}
	defer p.close()
	if p.shape.Columns != nil {
		if err := out.Describe(p.shape); err != nil {
			return err
		}
	}
	tag, _, err := c.advance(ctx, p, 0, out)
	// The last tag must not be sent before its writes are durable.
	if err == nil && last {
		err = c.endImplicit(ctx)
	}
	if err != nil {
		return err
	}
	return out.Done(tag)
}

func (c *Conn) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := c.Settings().Duration("statement_timeout")
	if timeout == 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, timeout,
		pgerr.New(pgerrcode.QueryCanceled, "canceling statement due to statement timeout"))
}

// Sync commits the transaction, unless BEGIN started it.
func (c *Conn) Sync(ctx context.Context) error { return c.call(ctx, c.endImplicit) }

// Fail aborts the transaction, for an error of the front's own.
func (c *Conn) Fail() {
	defer c.becomeIdle()
	if c.txn.explicit {
		c.txn.failed = true
	} else {
		c.rollback()
	}
}

// InBlock reports whether a transaction begun by BEGIN is open, and whether it has failed.
func (c *Conn) InBlock() (open, failed bool) { return c.txn.explicit, c.txn.failed }

// Settings returns the present ones. The pointer changes when they do.
func (c *Conn) Settings() *settings.Profile { return c.settings.Load() }

// Close rolls back, and frees all that the connection holds.
func (c *Conn) Close() {
	defer c.db.forget(c)
	c.closePortals(func(*portal) bool { return true })
	c.rollback()
	c.keepDrafts(names.Private{})
}

// signal is pg_cancel_backend and pg_terminate_backend.
func (c *Conn) signal(terminate bool) {
	if terminate {
		c.terminate(pgerr.New(pgerrcode.AdminShutdown, "terminating connection due to administrator command"))
	} else {
		c.cancel(pgerr.New(pgerrcode.QueryCanceled, "canceling statement due to user request"))
	}
}

func (c *Conn) cancel(reason *pgerr.Error) {
	if stop := c.stopCall.Load(); stop != nil {
		(*stop)(reason)
	}
}

func (c *Conn) terminate(reason *pgerr.Error) {
	c.ended.CompareAndSwap(nil, reason)
	if c.login.OnTerminate != nil {
		c.login.OnTerminate(reason)
	}
	c.cancel(reason)
}

func (c *Conn) warn(warning *pgerr.Error) { c.notify("warning", warning) }

func (c *Conn) notify(severity string, message *pgerr.Error) {
	if c.login.OnNotice != nil && c.Settings().Wants(severity) {
		c.login.OnNotice(strings.ToUpper(severity), message)
	}
}
