package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/pgsearch/pgsearch/internal/db"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/front/ingest"
	"github.com/pgsearch/pgsearch/internal/front/syslog"
	"github.com/pgsearch/pgsearch/internal/front/web"
)

const (
	// webIdleTimeout is above that of most clients, so that they close first and lose no request.
	webIdleTimeout = 5 * time.Minute
	maxHeaderBytes = 64 << 10
)

// WebURL returns that of the web address, if there is one.
func (s *Server) WebURL() string {
	if s.config.TLSCert != "" {
		return "https://" + s.web.Addr().String()
	}
	return "http://" + s.web.Addr().String()
}

// SyslogAddr returns the address for syslog, if there is one.
func (s *Server) SyslogAddr() net.Addr { return s.syslog.Addr() }

// serveSenders starts the fronts that take logs.
func (s *Server) serveSenders(ctx context.Context, database *db.DB, tlsConfig *tls.Config, meters *metrics) error {
	receiver := ingest.NewReceiver(s.config.ingestMemory(), meters.observeReceipt)
	if s.web != nil {
		s.serveWeb(database, receiver, tlsConfig)
	}
	if c := &s.config; c.Syslog != "" {
		return s.serveSyslog(ctx, syslog.Config{
			DB: database, Receiver: receiver, Role: cmp.Or(c.SyslogRole, auth.FirstRole), Table: c.SyslogTable,
			TLS: tlsConfig, RequireTLS: c.RequireTLS, MaxConnections: database.MaxConnections, Logger: c.Logger,
		})
	}
	return nil
}

func (s *Server) serveWeb(database *db.DB, receiver *ingest.Receiver, tlsConfig *tls.Config) {
	handler := &web.Handler{DB: database, Receiver: receiver, StallTimeout: s.config.StallTimeout}
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true) // for gRPC
	var serving sync.RWMutex            // each request has a share
	site := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !serving.TryRLock() {
				http.Error(w, "the server is stopping", http.StatusServiceUnavailable)
				return
			}
			defer serving.RUnlock()
			handler.ServeHTTP(w, r)
		}),
		Protocols: &protocols, TLSConfig: tlsConfig.Clone(), MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: s.config.LoginTimeout, IdleTimeout: webIdleTimeout, ErrorLog: slog.NewLogLogger(s.config.Logger.Handler(), slog.LevelInfo),
	}
	go func() {
		serve := site.Serve
		if tlsConfig != nil {
			serve = func(l net.Listener) error { return site.ServeTLS(l, "", "") }
		}
		if err := serve(s.web); !errors.Is(err, http.ErrServerClosed) {
			s.failed <- err
		}
	}()
	s.onStop(func(ctx context.Context) {
		defer context.AfterFunc(ctx, func() { database.Close(ctx) })() // a request waits for its commit even if cancelled
		defer serving.Lock()
		if site.Shutdown(ctx) != nil {
			s.config.Logger.Warn("cancelled the requests that were still running", "after", s.config.StopTimeout)
			_ = site.Close()
		}
	})
}

func (s *Server) serveSyslog(ctx context.Context, config syslog.Config) error {
	address, err := net.ResolveTCPAddr("tcp", s.config.Syslog)
	if err != nil {
		return fmt.Errorf("--syslog takes HOST:PORT: %w", err)
	} else if !address.IP.IsLoopback() && s.config.SyslogRole == "" {
		return fmt.Errorf("syslog has no login, so on %s it needs --syslog-role, with a role that may only insert", s.config.Syslog)
	} else if _, err := ingest.ParseTable(config.Table); err != nil {
		return fmt.Errorf("--syslog-table: %w", err)
	} else if err := auth.CheckLogin(config.DB.Catalog, config.Role, true); err != nil {
		s.config.Logger.Warn("syslog is not stored until its role has been created", "role", config.Role)
	}
	if s.syslog, err = syslog.Start(ctx, address.String(), config); err != nil {
		return fmt.Errorf("%w: choose another address with --syslog", err)
	}
	s.onStop(s.syslog.Close)
	return nil
}
