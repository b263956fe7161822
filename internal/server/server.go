// Package server puts the parts of pgsearch together, starts them, and stops them in order.
package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/pgsearch/pgsearch/index"
	"github.com/pgsearch/pgsearch/internal/data/spool"
	"github.com/pgsearch/pgsearch/internal/db"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/front/pgsession"
	"github.com/pgsearch/pgsearch/internal/front/syslog"
	"github.com/pgsearch/pgsearch/internal/lake/cloud"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/duck"
	"github.com/pgsearch/pgsearch/internal/upkeep/indexer"
	"github.com/pgsearch/pgsearch/internal/upkeep/keeper"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/wire"
)

// Server is a running pgsearch.
type Server struct {
	config                 Config
	listener, httpAPI, web net.Listener
	syslog                 *syslog.Server
	failed                 chan error
	ready                  atomic.Bool

	// stops undoes the steps of starting, last first.
	stops   []func() error
	closing sync.Once
}

// Start returns once the server takes connections. Ctx bounds only the start.
func Start(ctx context.Context, config Config) (*Server, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	s := &Server{config: config, failed: make(chan error, 3)}
	s.ready.Store(!config.Unready)
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	facts := []any{"address", s.Addr().String(), "lake", config.Lake, "state", config.State, "version", Version()}
	if s.web != nil {
		facts = append(facts, "web", s.WebURL())
	}
	if s.syslog != nil {
		facts = append(facts, "syslog", s.SyslogAddr().String())
	}
	config.Logger.Info("serving", facts...)
	return s, nil
}

// Addr returns the address that PostgreSQL clients connect to.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// HTTPAddr returns the address of the metrics and the health check, if there is one.
func (s *Server) HTTPAddr() net.Addr { return s.httpAPI.Addr() }

// Ready lets the health check of a server that started Unready pass.
func (s *Server) Ready() { s.ready.Store(true) }

// Failed delivers the error of a listener that has stopped working.
func (s *Server) Failed() <-chan error { return s.failed }

// Close lets running statements finish within StopTimeout, and frees everything.
func (s *Server) Close() (err error) {
	s.closing.Do(func() {
		for _, stop := range slices.Backward(s.stops) {
			err = errors.Join(err, stop())
		}
	})
	return err
}

func (s *Server) onClose(stop func() error) { s.stops = append(s.stops, stop) }

// onStop is onClose for what may take StopTimeout.
func (s *Server) onStop(stop func(context.Context)) {
	s.onClose(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), s.config.StopTimeout)
		defer cancel()
		stop(ctx)
		return nil
	})
}

// inBackground runs work until the server closes.
func (s *Server) inBackground(work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	s.onClose(func() error {
		cancel()
		running.Wait()
		return nil
	})
}

func (s *Server) start(ctx context.Context) error {
	c := &s.config
	tlsConfig, err := c.loadTLS()
	if err != nil {
		return err
	}
	if err := checkLake(c.Lake); err != nil {
		return err
	}
	parts := db.Config{
		Logger: c.Logger, Product: "pgsearch " + Version(), ReadOnly: c.ReadOnly, SlowQuery: c.SlowQuery, CatalogTimeout: c.CatalogTimeout,
		MaxConnections: cmp.Or(c.MaxConnections, wire.DefaultMaxConnections),
	}
	objectTraffic := newObjectCounters()
	observe := objectTraffic.observer(c.Segments)
	if c.Store == nil {
		c.Store = cloud.NewObservedRouter(observe)
	}
	if parts.Catalog, err = s.openCatalog(ctx); err != nil {
		return err
	}
	if parts.RequirePassword, err = s.listenForAll(ctx, auth.HasPassword(parts.Catalog)); err != nil {
		return err
	}
	secret, err := loginSecret(ctx, c.State)
	if err != nil {
		return err
	}
	if err := s.openLake(ctx, &parts, observe); err != nil {
		return err
	}
	if err := s.openEngine(&parts); err != nil {
		return err
	}

	parts.Keeper = keeper.New(keeper.Config{
		Warehouse: parts.Warehouse, Indexer: parts.Indexer, Logger: c.Logger, Worker: workerOf(secret, c.State), Interval: c.UpkeepInterval,
	})
	if !c.ReadOnly {
		s.inBackground(parts.Keeper.Run)
	}

	meters := newMetrics(parts.Catalog, parts.Indexer, objectTraffic)
	parts.Observe = meters.observe
	database := db.New(parts)
	meters.watch(database)
	s.onStop(database.Close)
	if err := s.startAudit(ctx, database); err != nil {
		return fmt.Errorf("--audit-table: %w", err)
	}
	s.inBackground(database.EndIdleConns)
	s.serveClients(wire.NewServer(wire.Config{
		Handler: pgsession.Handler{DB: database}, NewProcessID: database.NewProcessID, OnRefusal: database.NoteRefusedLogin,
		TLS: tlsConfig, RequireTLS: c.RequireTLS, Secret: secret, Logger: c.Logger,
		MaxConnections: c.MaxConnections, LoginTimeout: c.LoginTimeout, StallTimeout: c.StallTimeout,
	}), meters)
	if err := s.serveSenders(ctx, database, tlsConfig, meters); err != nil {
		return err
	}
	return s.serveHTTP(ctx, meters)
}

// workerOf gives a server the same number after each restart. A copy of its state folder elsewhere gets another.
func workerOf(secret []byte, state string) uint32 {
	host, _ := os.Hostname()
	sum := sha256.Sum256(slices.Concat(secret, []byte(host), []byte(state)))
	return binary.BigEndian.Uint32(sum[:])
}

// checkLake catches a mistyped folder, which would otherwise look like an empty lake.
func checkLake(lake string) error {
	if store.IsRemote(lake) {
		return nil
	}
	info, err := os.Stat(lake)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the lake %s does not exist: create the folder, or correct --lake", lake)
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("the lake %s is not a folder", lake)
	}
	if _, err := os.Stat(filepath.Join(lake, "_delta_log")); err == nil {
		return fmt.Errorf("%s is a table, and --lake takes the folder that holds tables: try --lake %s", lake, filepath.Dir(lake))
	}
	return nil
}

// listenForAll opens the ports that take logins, and reports whether other machines can reach one.
func (s *Server) listenForAll(ctx context.Context, hasPassword bool) (exposed bool, err error) {
	s.listener, exposed, err = s.listen(ctx, "--listen", s.config.Listen, hasPassword)
	if err != nil || s.config.Web == "" {
		return exposed, err
	}
	var webExposed bool
	s.web, webExposed, err = s.listen(ctx, "--web", s.config.Web, hasPassword)
	if host, _, _ := net.SplitHostPort(s.config.Web); s.config.AnyWebPort && errors.Is(err, syscall.EADDRINUSE) {
		s.web, webExposed, err = s.listen(ctx, "--web", net.JoinHostPort(host, "0"), hasPassword)
	}
	return exposed || webExposed, err
}

func (s *Server) listen(ctx context.Context, flag, given string, hasPassword bool) (_ net.Listener, exposed bool, _ error) {
	address, err := net.ResolveTCPAddr("tcp", given)
	if err != nil {
		return nil, false, fmt.Errorf("%s takes HOST:PORT: %w", flag, err)
	}
	exposed = !address.IP.IsLoopback()
	if exposed && !hasPassword {
		return nil, false, fmt.Errorf("refusing to listen on %s without a password: set PGSEARCH_PASSWORD or --password-file, "+
			"or listen on 127.0.0.1", given)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address.String())
	if err != nil {
		return nil, false, fmt.Errorf("%w: choose another address with %s", err, flag)
	}
	s.onClose(func() error {
		_ = listener.Close() // its server has closed it, unless the start failed
		return nil
	})
	return listener, exposed, nil
}

// loginSecret returns the state folder's random secret, and makes it if it is missing.
func loginSecret(ctx context.Context, state string) ([]byte, error) {
	location := filepath.Join(state, "SECRET")
	secret, err := os.ReadFile(location)
	if errors.Is(err, fs.ErrNotExist) {
		secret = []byte(rand.Text())
		err = store.WriteFile(ctx, store.Local{}, location, store.Replace, secret)
	}
	return secret, err
}

func (s *Server) openLake(ctx context.Context, parts *db.Config, observe cloud.Observer) error {
	c := &s.config
	files, footers := c.Store, parquet.NewCache(c.footerMemory())
	c.IcebergCatalog.Delegate = cloud.NewDelegate(observe)
	sources, err := c.tableSources(c.IcebergCatalog.Delegate, footers)
	if err != nil {
		return err
	}
	parts.Warehouse = warehouse.New(warehouse.Config{
		Lake: c.Lake, Store: files, Catalog: parts.Catalog, Footers: footers,
		AllowedLocations: c.AllowedLocations, IcebergCatalog: c.IcebergCatalog, Sources: sources, Logger: c.Logger,
		Reserved: []string{c.State, filepath.Join(c.State, "segments"), filepath.Join(c.State, "spill"), c.Segments, c.Catalog},
	})
	if !c.ReadOnly {
		if err := parts.Warehouse.Recover(ctx); err != nil {
			c.Logger.Error("could not finish an interrupted CREATE or DROP TABLE", "error", err)
		}
	}
	s.inBackground(func(ctx context.Context) { // a wrong bucket or key shows now, and not at the first query
		if _, err := parts.Warehouse.List(ctx); err != nil && ctx.Err() == nil {
			c.Logger.Warn("could not list the lake", "error", err, "hint", pgerr.From(err).Hint)
		}
	})
	segments, err := index.OpenStore(ctx, index.StoreConfig{
		Folder: filepath.Join(c.State, "segments"), Shared: c.Segments, Files: files,
		MemoryBytes: c.SegmentMemory, DiskCacheBytes: c.SegmentDiskCache,
	})
	if err != nil {
		return err
	}
	s.onClose(func() error { segments.Close(); return nil })
	footers.KeepPagesWithin(segments.SpareMemory)
	parts.Scanner = scan.New(scan.Config{Footers: footers, ReadAheadBytes: c.readAheadMemory()})
	parts.Indexer = indexer.New(indexer.Config{
		Catalog: parts.Catalog, Warehouse: parts.Warehouse, Segments: segments, Footers: footers, Logger: c.Logger,
		Grace: c.SegmentGrace,
	})
	s.inBackground(parts.Indexer.Run)
	return nil
}

func (s *Server) openEngine(parts *db.Config) (err error) {
	parts.Spool = &spool.Folder{Path: filepath.Join(s.config.State, "spill")}
	if err := os.RemoveAll(parts.Spool.Path); err != nil { // what a kill left
		return err
	}
	if err := os.Mkdir(parts.Spool.Path, 0o700); err != nil {
		return err
	}
	parts.Engine, err = duck.Open(duck.Config{MemoryLimit: s.config.engineMemory(), Spill: parts.Spool})
	if err == nil {
		s.onClose(func() error { parts.Engine.Close(); return nil })
	}
	return err
}

func (s *Server) serveClients(clients *wire.Server, meters *metrics) {
	meters.countConnections(clients.Connections)
	go func() {
		if err := clients.Serve(s.listener); err != nil {
			s.failed <- err
		}
	}()
	s.onStop(func(ctx context.Context) {
		if err := clients.Shutdown(ctx); err != nil {
			s.config.Logger.Warn("cancelled the statements that were still running", "after", s.config.StopTimeout)
		}
	})
}
