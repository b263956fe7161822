package server

import (
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/pgsearch/pgsearch/internal/front/ingest"
	"github.com/pgsearch/pgsearch/internal/lake/iceberg"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/lake/unity"
	"github.com/pgsearch/pgsearch/internal/upkeep/indexer"
	"github.com/pgsearch/pgsearch/wire"
)

// Config has a field for each flag of `pgsearch serve`, whose help says what it means.
type Config struct {
	Lake, State  string
	Listen, HTTP string
	ReadOnly     bool

	Web, Syslog, SyslogTable, SyslogRole string

	Password      string
	ResetPassword bool
	TLSCert       string
	TLSKey        string
	RequireTLS    bool

	AllowedLocations []string
	IcebergCatalog   iceberg.RESTConfig
	Unity            unity.Config
	Shares           []string
	Segments         string

	Catalog, AuditTable string
	CatalogTimeout      time.Duration

	MemoryLimit, SegmentMemory, SegmentDiskCache int64
	MaxConnections                               int
	LoginTimeout, StallTimeout                   time.Duration
	SlowQuery, StopTimeout, SegmentGrace         time.Duration

	// UpkeepInterval, if set, is how often tables are looked at for upkeep.
	UpkeepInterval time.Duration
	// AnyWebPort takes a free port if that of Web is in use.
	AnyWebPort bool
	// Unready fails the health check until Ready is called.
	Unready bool

	Logger *slog.Logger
	// Store, if set, stands in for all storage, so that tests can watch it or make it fail.
	Store store.FS
}

// DefaultConfig returns the flags' defaults.
func DefaultConfig() Config {
	return Config{
		Listen:         "127.0.0.1:5433",
		SyslogTable:    ingest.DefaultTable,
		MemoryLimit:    2 << 30,
		MaxConnections: wire.DefaultMaxConnections,
		LoginTimeout:   wire.DefaultLoginTimeout,
		StallTimeout:   wire.DefaultStallTimeout,
		SlowQuery:      time.Second,
		StopTimeout:    20 * time.Second,
		CatalogTimeout: 30 * time.Second,
		SegmentGrace:   indexer.DefaultGrace,
		Logger:         slog.Default(),
	}
}

// minMemoryLimit leaves DuckDB enough for a sort's buffers on each thread.
const minMemoryLimit = 128 << 20

// How MemoryLimit is divided. The rest is for pages being scanned and files being written.
func (c *Config) engineMemory() int64    { return c.MemoryLimit / 2 }
func (c *Config) footerMemory() int64    { return c.MemoryLimit / 32 }
func (c *Config) readAheadMemory() int64 { return c.MemoryLimit / 8 }
func (c *Config) ingestMemory() int64    { return c.MemoryLimit / 8 }

// HeapLimit is the part of MemoryLimit that is left for Go's heap.
func (c *Config) HeapLimit() int64 { return c.MemoryLimit - c.engineMemory() }

// complete checks the configuration, and fills in what follows from the rest.
func (c *Config) complete() (err error) {
	switch {
	case c.Lake == "":
		return errors.New("no lake is given: pass --lake with the folder or URL that holds the tables, or try `pgsearch demo`")
	case c.MemoryLimit < minMemoryLimit:
		return fmt.Errorf("--memory-limit must be at least %d MiB", minMemoryLimit>>20)
	case c.SegmentGrace < 0:
		return errors.New("--segment-grace cannot be negative")
	case (c.TLSCert == "") != (c.TLSKey == ""), c.RequireTLS && c.TLSCert == "":
		return errors.New("TLS needs both --tls-cert and --tls-key")
	case c.Syslog != "" && c.ReadOnly:
		return errors.New("--syslog cannot store anything under --read-only")
	case c.AuditTable != "" && c.ReadOnly:
		return errors.New("--audit-table cannot store anything under --read-only")
	case c.Catalog != "" && c.CatalogTimeout < 2*catalogInterval:
		return fmt.Errorf("--catalog-timeout must be at least %s", 2*catalogInterval)
	case (c.Unity.URL == "") != (c.Unity.Name == ""):
		return errors.New("--unity-catalog and --unity-catalog-name go together")
	case c.ResetPassword && c.Password == "":
		return errors.New("--reset-password needs the new one, in PGSEARCH_PASSWORD or --password-file")
	}
	if c.SegmentMemory == 0 {
		c.SegmentMemory = c.MemoryLimit / 4
	}
	if c.Lake, err = store.Canonical(c.Lake); err != nil {
		return fmt.Errorf("--lake: %w", err)
	}
	if c.Segments != "" {
		if c.Segments, err = store.Canonical(c.Segments); err != nil {
			return fmt.Errorf("--segments: %w", err)
		}
	}
	if c.Catalog != "" {
		if c.Catalog, err = store.Canonical(c.Catalog); err != nil {
			return fmt.Errorf("--catalog: %w", err)
		}
	}
	if c.State == "" {
		c.State, err = defaultState(c.Lake)
	} else {
		c.State, err = filepath.Abs(c.State)
	}
	return err
}

// defaultState gives each lake a folder of its own, wherever the server is started from.
func defaultState(lake string) (string, error) {
	base := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("pass --state with a folder for the indexes: %w", err)
		}
		base = filepath.Join(home, ".local", "state")
	}
	sum := sha256.Sum256([]byte(lake))
	return filepath.Join(base, "pgsearch", fmt.Sprintf("%s-%x", path.Base(lake), sum[:4])), nil
}

func (c *Config) loadTLS() (*tls.Config, error) {
	if c.TLSCert == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("load the TLS certificate: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, nil
}

// release is set by the linker, in deploy/release.
var release string

// Version returns the version of the release or the module that this binary was built from.
func Version() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "devel"
}
