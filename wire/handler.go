// Package wire speaks the PostgreSQL protocol: startup, TLS, login, the simple and extended
// flows, COPY and cancellation. It drives a Handler, which knows what statements mean.
package wire

import (
	"context"
	"io"
	"net"
	"time"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// Handler admits connections. It is called from many goroutines.
type Handler interface {
	// Verifier returns the role's SCRAM-SHA-256 verifier in PostgreSQL's text form, or "" if it
	// cannot log in with a password. If required is false, no password is asked for.
	Verifier(role string) (verifier string, required bool)
	// Open starts the session of a client that has logged in.
	Open(ctx context.Context, client Client) (Session, error)
}

// Client is a connection as its Session sees it. Send and Receive methods may only be called
// from within a call to the Session.
type Client interface {
	// Startup returns the startup message's parameters, with keys in lower case.
	Startup() map[string]string
	ProcessID() uint32
	RemoteAddr() net.Addr
	LocalAddr() net.Addr
	// OffersTLS reports whether the server does, whatever this client chose.
	OffersTLS() bool
	// Cancel stops the running statement, if any, as a CancelRequest does. Terminate also ends
	// the connection, with a FATAL error. Both may be called from any goroutine.
	Cancel()
	Terminate(reason *pgerr.Error)

	SendNotice(severity string, notice *pgerr.Error)
	// SendParameter queues a ParameterStatus message.
	SendParameter(name, value string)
	// SendDescription starts a result of the simple flow.
	SendDescription(result Result) error
	// SendRows queues rows from to to (exclusive) of the batch. Times are shown in zone.
	SendRows(result Result, batch *schema.Batch, from, to int, zone *time.Location) error
	// AwaitRoom writes what is queued, if that is much, and may wait for the client to read it. Call it
	// between portions of rows, whose memory is then not held meanwhile.
	AwaitRoom() error
	// SendComplete ends a statement with its command tag, or with EmptyQueryResponse for "".
	SendComplete(tag string) error
	// SendSuspended ends an Execute that reached its row limit.
	SendSuspended() error

	// SendCopy starts COPY TO STDOUT. Each Write queues one CopyData message; Close sends CopyDone.
	SendCopy(binary bool, columns int) (io.WriteCloser, error)
	// ReceiveCopy starts COPY FROM STDIN. The reader ends at CopyDone, and fails at CopyFail or
	// when ctx ends.
	ReceiveCopy(ctx context.Context, binary bool, columns int) (io.Reader, error)
}

// Result is the shape of a statement's rows.
type Result struct {
	// Columns is nil if the statement returns no rows.
	Columns []schema.Column
	// Binary says for each column, or with one entry for all, whether it is sent in binary. Nil means text throughout.
	Binary []bool
	// Notation is that of the values that are sent as text.
	Notation pgvalue.Notation
}

// Parameter is a bound value as the client sent it. Data is nil for NULL, and is only valid
// during the call.
type Parameter struct {
	Data   []byte
	Binary bool
}

// Session runs one connection's statements, one call at a time. It owns prepared statements and
// portals, since SQL can name them too. The context of a call ends, with a *pgerr.Error as its
// cause, on a cancel or when the client vanishes; it also ends when the call returns.
type Session interface {
	// Query runs the statements of a simple Query message.
	Query(ctx context.Context, sql string) error

	// Parse prepares a statement. An OID of 0 leaves the parameter's type to be inferred.
	Parse(ctx context.Context, name, sql string, parameterOIDs []uint32) error
	DescribeStatement(ctx context.Context, name string) (parameterOIDs []uint32, result Result, err error)
	// Bind makes a portal. As in the message, binary has no entry, one for all result columns,
	// or one for each.
	Bind(ctx context.Context, portal, statement string, parameters []Parameter, binary []bool) error
	DescribePortal(ctx context.Context, name string) (Result, error)
	// Execute sends up to maxRows rows of a portal, or all of them for 0.
	Execute(ctx context.Context, portal string, maxRows int64) error
	CloseStatement(name string)
	ClosePortal(name string)
	// Sync commits the implicit transaction, if there is one.
	Sync(ctx context.Context) error

	// Fail is called for every error sent to the client, and aborts the transaction.
	Fail(err error)
	// Status returns the transaction status for ReadyForQuery: 'I', 'T' or 'E'.
	Status() byte
	// Close frees everything that the session holds.
	Close()
}
