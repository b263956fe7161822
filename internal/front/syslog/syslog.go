// Package syslog takes messages over TCP, TLS and UDP, and appends them with the rights of one role.
package syslog

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/pgsearch/pgsearch/internal/data/logline"
	"github.com/pgsearch/pgsearch/internal/db"
	"github.com/pgsearch/pgsearch/internal/front/ingest"
)

const (
	// maxMessageBytes is where a message goes on in another row. It bounds what each connection holds.
	maxMessageBytes = 256 << 10
	// queuedMessages wait for the one goroutine that stores them, which takes up to batchBytes at a time.
	queuedMessages, batchBytes = 256, 1 << 20
	// udpBufferBytes lets the kernel keep a burst. It may allow less.
	udpBufferBytes = 8 << 20
	retryDelay     = time.Second
	// handshakeTimeout bounds that of TLS. Otherwise a sender may be silent for good.
	handshakeTimeout = 30 * time.Second
	// drainTime is how long senders are still read after a stop.
	drainTime = 200 * time.Millisecond
)

// Config holds what a Server needs.
type Config struct {
	DB          *db.DB
	Receiver    *ingest.Receiver
	Role, Table string
	// TLS, if set, is offered on the TCP port. With RequireTLS nothing else is taken.
	TLS            *tls.Config
	RequireTLS     bool
	MaxConnections int
	Logger         *slog.Logger
}

// Server is a running receiver.
type Server struct {
	config   Config
	sockets  sockets
	messages chan message
	// readers has the goroutines that send to messages.
	readers sync.WaitGroup
	// stopping ends when they are to, and storing when the rest is to be given up.
	stopping, storing context.Context
	stop, abandon     context.CancelFunc
	stored            chan struct{}
}

type message struct {
	text, client string
	arrived      time.Time
	// isSequel marks a later part of an overlong one.
	isSequel bool
}

// Start listens on an address, for TCP and UDP.
func Start(ctx context.Context, address string, config Config) (_ *Server, err error) {
	s := &Server{config: config, messages: make(chan message, queuedMessages), stored: make(chan struct{})}
	if s.sockets, err = listen(ctx, address, !config.RequireTLS); err != nil {
		return nil, err
	}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.storing, s.abandon = context.WithCancel(context.Background())
	s.readers.Go(s.accept)
	if s.sockets.udp != nil {
		s.readers.Go(s.readDatagrams)
	}
	go s.storeAll()
	return s, nil
}

// Close stores what has been read, unless ctx ends first.
func (s *Server) Close(ctx context.Context) {
	defer context.AfterFunc(ctx, s.abandon)()
	s.stop()
	s.readers.Wait()
	close(s.messages)
	<-s.stored
}

// storeAll reads no further while rows cannot be stored, which is the only way to push back.
func (s *Server) storeAll() {
	defer close(s.stored)
	var batch []message
	var line int64
	for first := range s.messages {
		batch = append(batch[:0], first)
		for bytes := len(first.text); bytes < batchBytes && len(s.messages) > 0; {
			batch = append(batch, <-s.messages)
			bytes += len(batch[len(batch)-1].text) + 64
		}
		s.storePatiently(batch, line)
		line += int64(len(batch))
	}
}

func (s *Server) storePatiently(batch []message, linesBefore int64) {
	for complained := ""; ; {
		status, err := s.store(batch, linesBefore)
		switch isLasting := status != http.StatusServiceUnavailable && db.IsLasting(err); {
		case err == nil:
			return
		case isLasting && len(batch) > 1 && s.storing.Err() == nil: // the table may refuse only one of them
			half := len(batch) / 2
			s.storePatiently(batch[:half], linesBefore)
			s.storePatiently(batch[half:], linesBefore+int64(half))
			return
		case isLasting || s.storing.Err() != nil || s.stopping.Err() != nil && status != http.StatusServiceUnavailable:
			s.config.DB.NoteLostRows(s.config.Table, len(batch), err)
			return
		case err.Error() != complained:
			complained = err.Error()
			s.config.Logger.Error("cannot store syslog, and will try again", "table", s.config.Table, "role", s.config.Role, "error", err)
		}
		select {
		case <-time.After(retryDelay):
		case <-s.storing.Done():
		}
	}
}

func (s *Server) store(batch []message, linesBefore int64) (status int, _ error) {
	conn, err := s.config.DB.Connect(db.Login{Role: s.config.Role, ByServer: true})
	if err != nil {
		return http.StatusForbidden, err
	}
	defer conn.Close()
	receipt, err := s.config.Receiver.Store(s.storing, conn, ingest.Load{Protocol: "syslog", Table: s.config.Table, NoWait: true, Decode: func(in *ingest.Intake) error {
		parser := logline.NewParser(in.Options())
		var e logline.Entry
		for i, m := range batch {
			if e.Reset(); m.isSequel {
				e.Message = logline.AsText(m.text)
			} else {
				parser.ParseSyslog(logline.AsText(m.text), &e)
			}
			if e.Line = linesBefore + int64(i) + 1; e.Time.IsZero() {
				e.Time = m.arrived
			}
			in.Add(&e, ingest.SourceOf(&e, m.client))
		}
		return nil
	}})
	return receipt.Status, err
}
