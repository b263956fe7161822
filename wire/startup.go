package wire

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// A connection opens with packets that have no kind byte: a length, then a protocol version or one
// of these requests.
const (
	cancelRequest = 1234<<16 | 5678
	tlsRequest    = 1234<<16 | 5679
	gssRequest    = 1234<<16 | 5680
)

// logIn takes a client from its first byte to its place among the server's connections.
func (c *conn) logIn() error {
	config := &c.server.config
	c.setReadDeadline(time.Now().Add(config.LoginTimeout))
	if err := c.negotiate(); err != nil {
		return err
	}
	if err := c.checkLogin(); err != nil {
		if _, isRefusal := errors.AsType[*pgerr.Error](err); isRefusal && config.OnRefusal != nil {
			config.OnRefusal(c.startup["user"], c.RemoteAddr(), err)
		}
		return err
	}
	c.setReadDeadline(time.Time{})
	c.in = bufio.NewReaderSize(c.in, bufferBytes)
	c.send(&pgproto3.AuthenticationOk{})
	return nil
}

// negotiate answers requests for encryption until the startup message comes.
func (c *conn) negotiate() error {
	if err := c.acceptDirectTLS(); err != nil {
		return err
	}
	var answered []uint32
	for {
		code, err := c.readPacket()
		if err != nil {
			return c.readFailure(err)
		}
		switch {
		case code == cancelRequest:
			var request pgproto3.CancelRequest
			if c.decode(&request) == nil {
				c.server.cancel(request.ProcessID, request.SecretKey)
			}
			return errGone
		case code != tlsRequest && code != gssRequest, slices.Contains(answered, code), c.encrypted():
			return c.acceptStartup(code)
		case code == tlsRequest && c.server.config.TLS != nil:
			err = c.startTLS()
		default:
			c.out = append(c.out, 'N')
			err = c.flush()
		}
		if err != nil {
			return err
		}
		answered = append(answered, code)
	}
}

func (c *conn) readPacket() (code uint32, err error) {
	var length [4]byte
	if _, err := io.ReadFull(c.in, length[:]); err != nil {
		return 0, err
	}
	size := int64(binary.BigEndian.Uint32(length[:])) - 4
	if size < 4 || size > maxSmallMessageBytes {
		return 0, violation("invalid length of startup packet").WithHint("This port speaks the PostgreSQL protocol.")
	}
	if err := c.readBody(int(size)); err != nil {
		return 0, err
	}
	return binary.BigEndian.Uint32(c.body), nil
}

// acceptStartup reads the startup message in c.body, and settles on protocol 3.0 or 3.2.
func (c *conn) acceptStartup(asked uint32) error {
	if asked>>16 != 3 {
		return pgerr.New(pgerrcode.FeatureNotSupported, "unsupported frontend protocol %d.%d: server supports 3.0 to 3.2", asked>>16, asked&0xffff)
	}
	version, keyBytes := uint32(pgproto3.ProtocolVersion30), 4
	if asked >= pgproto3.ProtocolVersion32 {
		version, keyBytes = pgproto3.ProtocolVersion32, 32
	}
	c.cancelKey = make([]byte, keyBytes)
	_, _ = rand.Read(c.cancelKey) // never fails

	binary.BigEndian.PutUint32(c.body, version) // pgproto3 decodes no other
	var message pgproto3.StartupMessage
	if c.decode(&message) != nil {
		return violation("invalid startup packet layout")
	}
	var unknownOptions []string
	startup := make(map[string]string, len(message.Parameters))
	for key, value := range message.Parameters {
		if err := checkText(key + value); err != nil {
			return err
		}
		if strings.HasPrefix(key, "_pq_.") {
			unknownOptions = append(unknownOptions, key)
		} else {
			startup[strings.ToLower(key)] = value
		}
	}
	if version != asked || unknownOptions != nil {
		// Despite the field's name, PostgreSQL sends the whole version, and libpq expects it.
		c.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: version, UnrecognizedOptions: unknownOptions})
	}
	if startup["user"] == "" {
		return pgerr.New(pgerrcode.InvalidAuthorizationSpecification, "no PostgreSQL user name specified in startup packet")
	}
	startup["database"] = cmp.Or(startup["database"], startup["user"])
	c.startup = startup
	return nil
}

func (c *conn) checkLogin() error {
	if c.server.config.RequireTLS && !c.encrypted() {
		return pgerr.New(pgerrcode.InvalidAuthorizationSpecification, "this server requires TLS").
			WithHint("Connect with sslmode=require, or better, sslmode=verify-full.")
	} else if err := c.authenticate(c.startup["user"]); err != nil {
		return err
	}
	return c.server.admit(c)
}
