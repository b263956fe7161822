package db

import (
	"context"
	"math"
	"strconv"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

// portal is a planned statement, and how far it has run. A cursor is a portal too.
type portal struct {
	execution *execution
	action    action
	shape     Shape

	// hold keeps a cursor past COMMIT.
	hold bool
	// depth is the number of savepoints around it, or -1 once its transaction has committed.
	depth int

	state  portalState
	source rowSource
}

type portalState int

const (
	ready portalState = iota
	running
	finished
	broken
)

// action is what a statement does. Exactly one of run, copy and open is set.
type action struct {
	// run does the whole of a statement that returns no rows, and gives its tag.
	run  func(ctx context.Context) (tag string, err error)
	copy func(ctx context.Context, copier Copier) (tag string, err error)

	columns []schema.Column
	binary  bool
	open    func(ctx context.Context) (rowSource, error)
	// tag is for a statement with rows. If counted is set, their number follows it.
	tag     string
	counted bool
	// fetches says that the rows are another portal's.
	fetches bool
}

func (c *Conn) newPortal(ctx context.Context, statement command.Statement, given parameters) (*portal, error) {
	if err := c.checkMayStart(statement); err != nil {
		return nil, err
	}
	c.statementStart = time.Now()
	c.beginImplicit(c.statementStart)
	x := c.newExecution(statement, given)
	p := &portal{execution: x, depth: len(c.txn.savepoints)}
	err := x.during(ctx, func() (err error) {
		p.action, err = x.plan(statement.Command)
		return err
	})
	if err != nil {
		x.finish(err)
		return nil, err
	}
	p.shape.Columns = p.action.columns
	if p.action.binary {
		p.shape.Binary = []bool{true}
	}
	return p, nil
}

// advance runs a portal until it ends, or has given maxRows rows if that is not 0.
func (c *Conn) advance(ctx context.Context, p *portal, maxRows int64, out Output) (tag string, suspended bool, err error) {
	x := p.execution
	if err := c.checkNotFailed(x.statement); err != nil {
		return "", false, err
	}
	c.beginImplicit(time.Now())
	if p.action.open == nil {
		tag, err = p.runWhole(ctx, out)
		return tag, false, err
	}
	if maxRows <= 0 {
		maxRows = math.MaxInt64
	}
	given, err := p.take(ctx, maxRows, sink{wait: out.AwaitRoom, use: func(rows Window) error {
		rows.Shape, rows.Style = p.shape, c.Settings().Style // as it is now: set_config or a SET between fetches counts
		return out.Rows(rows)
	}})
	tag = p.action.tag
	if p.action.counted {
		tag += " " + strconv.FormatInt(given, 10)
	}
	return tag, p.state == running, err
}

func (p *portal) runWhole(ctx context.Context, out Output) (tag string, err error) {
	if p.state != ready {
		return "", errCannotRun
	}
	p.state = finished
	x := p.execution
	x.started, x.ran = true, true
	err = x.during(ctx, func() error {
		switch copier, copies := out.(Copier); {
		case p.action.run != nil:
			tag, err = p.action.run(x.ctx)
		case copies:
			tag, err = p.action.copy(x.ctx, copier)
		default:
			err = pgerr.New(pgerrcode.FeatureNotSupported, "this kind of connection cannot carry the data of COPY")
		}
		return err
	})
	x.noteTag(tag)
	x.finish(err)
	return tag, err
}

var errCannotRun = pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, "the portal cannot be run")

// take passes up to limit further rows on, and counts them.
func (p *portal) take(ctx context.Context, limit int64, to sink) (taken int64, err error) {
	switch p.state {
	case broken:
		return 0, errCannotRun
	case finished:
		return 0, nil
	}
	err = p.proceed(ctx, func() (more bool, err error) {
		taken, err = p.source.take(p.execution.ctx, limit, to)
		before, _ := p.execution.rows.(int64)
		p.execution.rows = before + taken
		return taken == limit, err
	})
	return taken, err
}

// proceed opens the portal's source if need be, and works on it. The portal ends unless there is more.
func (p *portal) proceed(ctx context.Context, work func() (more bool, err error)) (err error) {
	x := p.execution
	x.started, x.ran = true, true
	next := broken // also after a panic
	defer func() {
		p.state = next
		if next != running {
			p.stop(err)
		}
	}()
	var more bool
	err = x.during(ctx, func() (err error) {
		if p.source == nil {
			if p.source, err = p.action.open(x.ctx); err != nil {
				return err
			}
		}
		more, err = work()
		return err
	})
	switch {
	case err != nil:
	case more:
		next = running
	default:
		next = finished
	}
	return err
}

func (p *portal) stop(err error) {
	if p.source != nil {
		p.execution.cancel(nil) // the source may be at work in the background
		p.source.close()
		p.source = nil
	}
	p.execution.finish(err)
}

// isOpen reports whether the portal has work left.
func (p *portal) isOpen() bool { return p.state == ready || p.state == running }

// close frees the portal. One that is running a whole statement, such as COMMIT, finishes it.
func (p *portal) close() {
	if p.isOpen() {
		p.state = broken
		p.stop(nil)
	}
}

// addPortal closes a portal that it cannot keep.
func (c *Conn) addPortal(name string, p *portal) error {
	switch {
	case c.portals[name] != nil:
		p.close()
		return pgerr.New(pgerrcode.DuplicateCursor, "cursor %q already exists", name)
	case name != "" && c.countOpenPortals() >= maxPortals:
		p.close()
		return pgerr.New(pgerrcode.ConfigurationLimitExceeded, "a connection may keep %d cursors open", maxPortals).
			WithHint("Free some with CLOSE.")
	}
	c.portals[name] = p
	return nil
}

// countOpenPortals counts the portals that have rows left to give.
func (c *Conn) countOpenPortals() (open int) {
	for _, p := range c.portals {
		if p.isOpen() {
			open++
		}
	}
	return open
}

func (c *Conn) findPortal(name string) (*portal, error) {
	if p := c.portals[name]; p != nil {
		return p, nil
	}
	return nil, pgerr.New(pgerrcode.InvalidCursorName, "cursor %q does not exist", name)
}

// ClosePortal frees a portal or cursor, if there is one of the name.
func (c *Conn) ClosePortal(name string) {
	if p := c.portals[name]; p != nil {
		delete(c.portals, name)
		p.close()
	}
}

func (c *Conn) closePortals(doomed func(*portal) bool) {
	for name, p := range c.portals {
		if doomed(p) {
			c.ClosePortal(name)
		}
	}
}
