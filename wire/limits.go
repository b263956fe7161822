package wire

import "time"

// Limits that a Config may change.
const (
	// DefaultMaxConnections is well above a dashboard's pool, and within the usual limit on open files.
	DefaultMaxConnections = 500
	// DefaultLoginTimeout leaves time for a slow TLS handshake. Clients reconnect after a password prompt.
	DefaultLoginTimeout = 30 * time.Second
	// DefaultStallTimeout frees what a client holds once it stops reading a result, or stops in
	// the middle of a message or of COPY. It leaves time to read a page in a pager.
	DefaultStallTimeout = 5 * time.Minute
)

const (
	// MaxMessageBytes bounds a statement or its bound parameters, which are held in memory whole.
	MaxMessageBytes = 64 << 20
	// maxCopyDataBytes is PostgreSQL's limit. COPY data is streamed, so its size costs no memory.
	maxCopyDataBytes = 1 << 30
	// maxSmallMessageBytes is PostgreSQL's limit on messages that hold only names. It also bounds
	// every message before login.
	maxSmallMessageBytes = 10_000
	// maxPendingLogins bounds the sockets that have not logged in. The oldest gives way, so that
	// idle sockets cannot lock out logins and cancel requests.
	maxPendingLogins = 256

	// bufferBytes is how much is read or gathered for one system call.
	bufferBytes = 64 << 10
	// keptBufferBytes is the largest buffer that a connection keeps between statements.
	keptBufferBytes = 4 * bufferBytes
	// watchDelay is how long a statement runs before its socket is watched, so that quick
	// statements do not pay for the watching.
	watchDelay = 200 * time.Millisecond
	// farewellTimeout is how long a FATAL error may take to reach the client.
	farewellTimeout = time.Second
)
