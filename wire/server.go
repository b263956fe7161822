package wire

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"log/slog"
	"maps"
	"math"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Config describes a Server. Only Handler is needed; a zero limit means its default.
type Config struct {
	Handler Handler
	// TLS, if set, is offered to clients. RequireTLS refuses those that do not take it.
	TLS        *tls.Config
	RequireTLS bool
	// MaxConnections bounds the clients that have logged in.
	MaxConnections int
	LoginTimeout   time.Duration
	StallTimeout   time.Duration
	// Secret makes up the salts that unknown roles are shown. Keep it across restarts, or a salt
	// that changes tells that its role does not exist. The default is random.
	Secret []byte
	Logger *slog.Logger
	// NewProcessID numbers clients, if other parts of the program number theirs too. It must not return 0.
	NewProcessID func() uint32
	// OnRefusal, if set, is told of each client that fails to log in before its session would be opened.
	OnRefusal func(role string, address net.Addr, refusal error)
}

// Server accepts PostgreSQL clients.
type Server struct {
	config  Config
	running sync.WaitGroup

	mu        sync.Mutex
	closing   bool
	listeners []net.Listener
	pending   []*conn          // not logged in yet, oldest first
	admitted  map[uint32]*conn // by process id
}

var errShutdown = pgerr.New(pgerrcode.AdminShutdown, "terminating connection due to administrator command")

// NewServer returns a server that is not listening yet.
func NewServer(config Config) *Server {
	config.MaxConnections = cmp.Or(config.MaxConnections, DefaultMaxConnections)
	config.LoginTimeout = cmp.Or(config.LoginTimeout, DefaultLoginTimeout)
	config.StallTimeout = cmp.Or(config.StallTimeout, DefaultStallTimeout)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	if config.NewProcessID == nil {
		var last uint32
		config.NewProcessID = func() uint32 {
			last = last%math.MaxInt32 + 1 // SQL shows it as an integer
			return last
		}
	}
	if config.TLS != nil {
		config.TLS = config.TLS.Clone()
		config.TLS.NextProtos = []string{protocolName}
	}
	if config.Secret == nil {
		config.Secret = []byte(rand.Text())
	}
	return &Server{config: config, admitted: make(map[uint32]*conn)}
}

// Serve accepts clients until the listener is closed. It returns nil if Shutdown closed it.
func (s *Server) Serve(listener net.Listener) error {
	s.mu.Lock()
	s.listeners = append(s.listeners, listener)
	if s.closing {
		_ = listener.Close()
	}
	s.mu.Unlock()

	for {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			s.start(socket)
		case !errors.Is(err, net.ErrClosed):
			// Running out of file descriptors passes when a client leaves.
			s.config.Logger.Warn("could not accept a connection", "error", err)
			time.Sleep(100 * time.Millisecond)
		case s.isClosing():
			return nil
		default:
			return err
		}
	}
}

func (s *Server) isClosing() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closing
}

// Shutdown stops accepting, ends idle connections, and ends each of the others when its statement
// is done. Once ctx ends it cancels those statements and returns ctx's error. Either way every
// Session is closed when it returns.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.closing = true
	for _, listener := range s.listeners {
		_ = listener.Close()
	}
	for _, c := range s.pending {
		c.Terminate(errShutdown)
	}
	admitted := slices.Collect(maps.Values(s.admitted))
	s.mu.Unlock()

	for _, c := range admitted {
		c.terminateWhenIdle()
	}
	inTime := context.AfterFunc(ctx, func() {
		for _, c := range admitted {
			c.Terminate(errShutdown)
		}
	})
	s.running.Wait()
	if inTime() {
		return nil
	}
	return ctx.Err()
}

// Connections returns the number of clients that have logged in.
func (s *Server) Connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.admitted)
}

func (s *Server) start(socket net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		_ = socket.Close()
		return
	}
	if len(s.pending) == maxPendingLogins {
		_ = s.pending[0].socket.Close()
		s.pending = slices.Delete(s.pending, 0, 1)
	}
	c := &conn{server: s, socket: socket, stream: socket, in: bufio.NewReader(socket)}
	s.pending = append(s.pending, c)
	s.running.Go(c.serve)
}

// admit gives a client that has logged in its place and its process id.
func (s *Server) admit(c *conn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return errShutdown
	}
	if len(s.admitted) >= s.config.MaxConnections {
		return pgerr.New(pgerrcode.TooManyConnections, "sorry, too many clients already").
			WithDetail("The server allows %d connections.", s.config.MaxConnections)
	}
	for c.processID == 0 || s.admitted[c.processID] != nil {
		c.processID = s.config.NewProcessID()
	}
	s.admitted[c.processID] = c
	s.dropPending(c)
	return nil
}

// release frees a connection's place.
func (s *Server) release(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.admitted, c.processID)
	s.dropPending(c)
}

func (s *Server) dropPending(c *conn) {
	s.pending = slices.DeleteFunc(s.pending, func(other *conn) bool { return other == c })
}

func (s *Server) cancel(processID uint32, key []byte) {
	s.mu.Lock()
	c := s.admitted[processID]
	s.mu.Unlock()
	if c != nil && subtle.ConstantTimeCompare(c.cancelKey, key) == 1 {
		c.Cancel()
	}
}
