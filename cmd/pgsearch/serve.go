package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pgsearch/pgsearch/internal/server"
)

func newServeCommand() *cobra.Command {
	var options serverOptions
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve a lake to PostgreSQL clients",
		Long: `Serve the tables of a lake to PostgreSQL clients.

The first role is pgsearch. Give it a password in PGSEARCH_PASSWORD or with --password-file.
Without one, the server listens on loopback only and asks for none.`,
		Example: "  pgsearch serve --lake ./lake\n  psql -h 127.0.0.1 -p 5433 -U pgsearch",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			running, err := options.start(command.Context())
			if err != nil {
				return err
			}
			return serveUntilStopped(command.Context(), running)
		},
	}
	options.register(command.Flags(), slog.LevelInfo)
	command.Flags().StringVar(&options.Lake, "lake", "", "the folder or URL (s3://, gs://, azblob://) that holds the tables")
	command.Flags().StringVar(&options.State, "state", "", "the folder for indexes and roles (default: one under ~/.local/state/pgsearch)")
	return command
}

func serveUntilStopped(ctx context.Context, running *server.Server) (err error) {
	select {
	case <-ctx.Done():
	case err = <-running.Failed():
	}
	slog.Info("stopping")
	return errors.Join(err, running.Close())
}

// serverOptions holds the flags of the commands that run a server.
type serverOptions struct {
	server.Config
	passwordFile, logFormat string
	logLevel                slog.Level
}

func (o *serverOptions) register(flags *pflag.FlagSet, logLevel slog.Level) {
	o.Config = server.DefaultConfig()
	flags.StringVar(&o.Listen, "listen", o.Listen, "the address for PostgreSQL clients")
	flags.StringVar(&o.HTTP, "http", "", "the address for /metrics and /healthz (default: none)")
	flags.StringVar(&o.Web, "web", "", "the address for the search page and its queries, and for shippers (default: none)")
	flags.StringVar(&o.Syslog, "syslog", "", "the address for syslog, over TCP, TLS and UDP (default: none)")
	flags.StringVar(&o.SyslogTable, "syslog-table", o.SyslogTable, "the table that syslog goes into")
	flags.StringVar(&o.SyslogRole, "syslog-role", "", "the role whose rights syslog has (default: pgsearch, on loopback only)")
	flags.BoolVar(&o.ReadOnly, "read-only", false, "refuse every statement that changes a table, an index or a role")

	flags.StringVar(&o.passwordFile, "password-file", "", "a file with the first password of the role pgsearch")
	flags.BoolVar(&o.ResetPassword, "reset-password", false, "have that password replace the role's present one")
	flags.StringVar(&o.TLSCert, "tls-cert", "", "the server's certificate chain, in PEM")
	flags.StringVar(&o.TLSKey, "tls-key", "", "the certificate's key, in PEM")
	flags.BoolVar(&o.RequireTLS, "require-tls", false, "refuse clients that do not use TLS")

	flags.StringSliceVar(&o.AllowedLocations, "allow-location", nil, "a folder or URL outside the lake in which tables may have files")
	flags.StringVar(&o.Segments, "segments", "", "a folder or URL of index segments that servers share")
	flags.StringVar(&o.Catalog, "catalog", "", "a folder or URL through which servers share roles, grants, rules and definitions")
	flags.DurationVar(&o.CatalogTimeout, "catalog-timeout", o.CatalogTimeout, "the time without a look at it after which only superusers are served")
	flags.StringVar(&o.AuditTable, "audit-table", "", "the table that records each login and statement (default: none)")
	flags.StringVar(&o.Unity.URL, "unity-catalog", "", "the URL of a Unity Catalog server or a Databricks workspace")
	flags.StringVar(&o.Unity.Name, "unity-catalog-name", "", "the catalog there whose tables to serve")
	flags.StringVar(&o.Unity.Token, "unity-token", "", "a bearer token for it")
	flags.StringSliceVar(&o.Shares, "share", nil, "a Delta Sharing profile file whose tables to serve")
	rest := &o.IcebergCatalog
	flags.StringVar(&rest.URL, "iceberg-catalog", "", "the URL of an Iceberg REST catalog")
	flags.StringVar(&rest.Warehouse, "iceberg-warehouse", "", "the warehouse to ask that catalog for")
	flags.StringVar(&rest.Token, "iceberg-token", "", "a bearer token for it")
	flags.StringVar(&rest.Credential, "iceberg-credential", "", "CLIENT_ID:SECRET, to get a token by OAuth2")
	flags.StringVar(&rest.TokenURL, "iceberg-token-url", "", "where to get it (default: the catalog)")
	flags.StringVar(&rest.Scope, "iceberg-scope", "", `its scope (default "catalog")`)

	flags.Var((*byteSize)(&o.MemoryLimit), "memory-limit", "the server's memory: half for sorts, joins and groups, half for the rest")
	flags.Var((*byteSize)(&o.SegmentMemory), "segment-memory", "the cache of index segments and decoded pages (default: a quarter of --memory-limit)")
	flags.Var((*byteSize)(&o.SegmentDiskCache), "segment-disk-cache", "the local copies of shared segments (default 10 GB)")
	flags.DurationVar(&o.SegmentGrace, "segment-grace", o.SegmentGrace, "how long a segment is kept after it has become unused")
	flags.IntVar(&o.MaxConnections, "max-connections", o.MaxConnections, "the most clients at once")
	flags.DurationVar(&o.LoginTimeout, "login-timeout", o.LoginTimeout, "the time that a client has to log in")
	flags.DurationVar(&o.StallTimeout, "stall-timeout", o.StallTimeout, "the time after which a client that reads nothing is dropped")
	flags.DurationVar(&o.StopTimeout, "stop-timeout", o.StopTimeout, "the time that statements get to finish after SIGTERM")

	flags.DurationVar(&o.SlowQuery, "slow-query", o.SlowQuery, "log statements that take this long; 0 logs none")
	flags.StringVar(&o.logFormat, "log-format", "text", "text or json")
	flags.TextVar(&o.logLevel, "log-level", logLevel, "debug, info, warn or error")
}

// start reads the password, sets up the process's log and heap, and starts a server.
func (o *serverOptions) start(ctx context.Context) (_ *server.Server, err error) {
	o.Password, err = o.readPassword()
	if err != nil {
		return nil, err
	}
	level := &slog.HandlerOptions{Level: o.logLevel}
	switch o.logFormat {
	case "text":
		o.Logger = slog.New(slog.NewTextHandler(os.Stderr, level))
	case "json":
		o.Logger = slog.New(slog.NewJSONHandler(os.Stderr, level))
	default:
		return nil, fmt.Errorf("--log-format takes text or json, not %q", o.logFormat)
	}
	slog.SetDefault(o.Logger)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(o.HeapLimit())
	}
	return server.Start(ctx, o.Config)
}

// readPassword reads a file or a variable. No flag holds the password, since any user can see flags.
func (o *serverOptions) readPassword() (string, error) {
	if o.passwordFile == "" {
		return os.Getenv("PGSEARCH_PASSWORD"), nil
	}
	content, err := os.ReadFile(o.passwordFile)
	if err != nil {
		return "", fmt.Errorf("--password-file: %w", err)
	}
	password := strings.Trim(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n")
	if password == "" || strings.ContainsAny(password, "\r\n\x00") {
		return "", fmt.Errorf("%s must hold the password on one line, in UTF-8", o.passwordFile)
	}
	return password, nil
}

const (
	pageAddress = "127.0.0.1:8080"
	pageUsage   = "the address for the search page (default: " + pageAddress + ", or a free port)"
)

func (o *serverOptions) turnOnPage() {
	if o.Web == "" {
		o.Web, o.AnyWebPort = pageAddress, true
	}
}
