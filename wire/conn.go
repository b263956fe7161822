package wire

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// conn is one client. A single goroutine serves it; others reach it only through mu.
type conn struct {
	server *Server
	socket net.Conn
	stream net.Conn // the socket, or TLS over it

	startup   map[string]string
	processID uint32
	cancelKey []byte
	session   Session

	in     *bufio.Reader
	body   []byte // of the last message
	unread int    // bytes of a streamed message still to come
	copyIn *copyReader

	watchTimer *time.Timer
	watchDone  chan struct{}
	watching   bool

	outMu sync.Mutex // a statement's goroutines may all send notices
	out   []byte

	mu         sync.Mutex
	cancelCall context.CancelCauseFunc
	ended      *pgerr.Error // why the connection must end
	idle       bool         // waiting for a message after ReadyForQuery
	draining   bool
}

var (
	errCanceled = pgerr.New(pgerrcode.QueryCanceled, "canceling statement due to user request")
	// errGone ends a connection on which nothing more can or need be said.
	errGone = pgerr.New(pgerrcode.ConnectionFailure, "connection to client lost")

	longAgo = time.Unix(1, 0)
)

func (c *conn) Startup() map[string]string { return c.startup }

func (c *conn) ProcessID() uint32 { return c.processID }

func (c *conn) RemoteAddr() net.Addr { return c.socket.RemoteAddr() }

func (c *conn) LocalAddr() net.Addr { return c.socket.LocalAddr() }

func (c *conn) OffersTLS() bool { return c.server.config.TLS != nil }

func (c *conn) serve() {
	defer func() { _ = c.stream.Close() }()
	err := c.run()
	c.server.release(c)
	if reason := c.endReason(); reason != nil {
		err = reason
	}
	if err != nil && !errors.Is(err, errGone) {
		c.sayFarewell(pgerr.From(err))
	}
}

func (c *conn) run() (err error) {
	defer pgerr.Recover(&err)
	if err := c.logIn(); err != nil {
		return err
	}
	err = c.call(func(ctx context.Context) error {
		session, err := c.server.config.Handler.Open(ctx, c)
		if err == nil {
			c.session = session
		}
		return err
	})
	if err != nil {
		return err
	}
	defer c.session.Close()
	return c.converse()
}

// sayFarewell sends a FATAL error. Closing a socket with unread input resets it, which could
// overtake the error, so the input is drained for a moment.
func (c *conn) sayFarewell(reason *pgerr.Error) {
	if reason.Code != pgerrcode.AdminShutdown {
		c.server.config.Logger.Warn("ended a connection", "client", c.RemoteAddr().String(),
			"role", c.startup["user"], "sqlstate", reason.Code, "error", reason.Message)
	}
	c.send(errorResponse("FATAL", reason))
	_ = c.socket.SetDeadline(time.Now().Add(farewellTimeout))
	if _, err := c.stream.Write(c.out); err != nil || reason.Code == pgerrcode.AdminShutdown {
		return
	}
	if stream, ok := c.stream.(interface{ CloseWrite() error }); ok && stream.CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, c.socket)
	}
}

// call runs one method of the Session, which a cancel or the client's going can interrupt.
func (c *conn) call(method func(context.Context) error) (err error) {
	ctx, cancel := context.WithCancelCause(context.Background())
	c.mu.Lock()
	ended := c.ended
	c.cancelCall = cancel
	c.mu.Unlock()
	if ended != nil {
		cancel(ended)
		return ended
	}

	c.startWatching()
	defer func() {
		c.stopWatching()
		c.endCopyIn()
		if ctx.Err() != nil && errors.Is(err, context.Canceled) {
			err = context.Cause(ctx)
		}
		cancel(nil)
	}()
	defer pgerr.Recover(&err)
	return method(ctx)
}

func (c *conn) Cancel() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cancelCall != nil {
		c.cancelCall(errCanceled)
	}
}

func (c *conn) Terminate(reason *pgerr.Error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.terminateLocked(reason)
}

func (c *conn) terminateLocked(reason *pgerr.Error) {
	if c.ended != nil {
		return
	}
	c.ended = reason
	if c.cancelCall != nil {
		c.cancelCall(reason)
	}
	_ = c.socket.SetReadDeadline(longAgo)
	_ = c.socket.SetWriteDeadline(time.Now().Add(farewellTimeout))
}

func (c *conn) endReason() *pgerr.Error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ended
}

func (c *conn) terminateWhenIdle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draining = true
	if c.idle {
		c.terminateLocked(errShutdown)
	}
}

func (c *conn) setIdle(idle bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = idle
	if idle && c.draining {
		c.terminateLocked(errShutdown)
	}
}

// setDeadline moves one of the socket's deadlines, unless Terminate has had the last word.
func (c *conn) setDeadline(set func(net.Conn, time.Time) error, deadline time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended == nil {
		_ = set(c.socket, deadline)
	}
}

func (c *conn) setReadDeadline(deadline time.Time) { c.setDeadline(net.Conn.SetReadDeadline, deadline) }

func (c *conn) stallDeadline() time.Time { return time.Now().Add(c.server.config.StallTimeout) }
