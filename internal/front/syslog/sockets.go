package syslog

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"time"
)

type sockets struct {
	tcp *net.TCPListener
	udp *net.UDPConn
}

func listen(ctx context.Context, address string, withUDP bool) (s sockets, _ error) {
	// If any port will do, the first that is free for TCP may not be for UDP.
	for tries := 1; ; tries++ {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err != nil {
			return s, err
		} else if s.tcp = listener.(*net.TCPListener); !withUDP {
			return s, nil
		}
		packets, err := new(net.ListenConfig).ListenPacket(ctx, "udp", listener.Addr().String())
		if err == nil {
			s.udp = packets.(*net.UDPConn)
			_ = s.udp.SetReadBuffer(udpBufferBytes)
			return s, nil
		}
		if err = errors.Join(err, listener.Close()); tries == 10 || !strings.HasSuffix(address, ":0") {
			return s, err
		}
	}
}

// Addr returns the address of both sockets.
func (s *Server) Addr() net.Addr { return s.sockets.tcp.Addr() }

// drainOnStop ends the reading of a socket shortly after a stop.
func (s *Server) drainOnStop(setDeadline func(time.Time) error) (forget func() bool) {
	return context.AfterFunc(s.stopping, func() { _ = setDeadline(time.Now().Add(drainTime)) })
}

func (s *Server) accept() {
	defer s.sockets.tcp.Close()
	defer s.drainOnStop(s.sockets.tcp.SetDeadline)()
	places := make(chan struct{}, s.config.MaxConnections)
	for {
		conn, err := s.sockets.tcp.Accept()
		if err != nil && s.stopping.Err() != nil {
			return
		} else if err != nil { // such as too many open files
			s.config.Logger.Warn("could not accept a syslog connection", "error", err)
			time.Sleep(retryDelay)
			continue
		}
		select {
		case places <- struct{}{}:
			s.readers.Go(func() {
				defer func() { <-places }()
				s.readConnection(conn)
			})
		default:
			s.config.Logger.Warn("refused a syslog connection: raise --max-connections", "client", conn.RemoteAddr().String())
			_ = conn.Close()
		}
	}
}

// peeked is a connection whose first bytes have been looked at.
type peeked struct {
	net.Conn
	io.Reader
}

func (p peeked) Read(b []byte) (int, error) { return p.Reader.Read(b) }

func (s *Server) readConnection(conn net.Conn) {
	const tlsHandshake = 0x16
	defer conn.Close()
	defer s.drainOnStop(conn.SetDeadline)()
	client, _, _ := net.SplitHostPort(conn.RemoteAddr().String())
	buffered := bufio.NewReader(conn)
	first, err := buffered.Peek(1)
	if err != nil {
		return
	}
	content := io.Reader(buffered)
	switch isTLS := first[0] == tlsHandshake; {
	case isTLS && s.config.TLS == nil:
		err = errors.New("it wants TLS, and the server has no --tls-cert")
	case isTLS:
		secured := tls.Server(peeked{conn, buffered}, s.config.TLS)
		ctx, cancel := context.WithTimeout(s.storing, handshakeTimeout)
		content, err = secured, secured.HandshakeContext(ctx)
		cancel()
	case s.config.RequireTLS:
		err = errors.New("it does not use TLS")
	}
	if err != nil {
		s.config.Logger.Warn("refused a syslog connection", "client", client, "error", err)
		return
	}
	eachFrame(content, func(frame []byte, isSequel bool) { s.take(frame, client, isSequel) })
}

func (s *Server) readDatagrams() {
	defer s.sockets.udp.Close()
	defer s.drainOnStop(s.sockets.udp.SetDeadline)()
	for buffer := make([]byte, 64<<10); ; {
		n, from, err := s.sockets.udp.ReadFromUDPAddrPort(buffer)
		if err == nil {
			s.take(buffer[:n], from.Addr().Unmap().String(), false)
		} else if s.stopping.Err() != nil {
			return
		}
	}
}

func (s *Server) take(frame []byte, client string, isSequel bool) {
	if text := strings.TrimRight(string(frame), "\r\n\x00"); text != "" {
		s.messages <- message{text, client, time.Now(), isSequel}
	}
}
