package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pgsearch/pgsearch/internal/cli/load"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/front/ingest"
)

type openOptions struct {
	server serverOptions
	logs   loadOptions
}

func newOpenCommand() *cobra.Command {
	var o openOptions
	command := &cobra.Command{
		Use:   "open PATH...",
		Short: "Search log files in the browser",
		Long: `Load logs into a temporary table, and serve the search page for it. The paths are those of pgsearch load.
Nothing is kept after Ctrl-C.`,
		Example: "  pgsearch open /var/log/syslog*\n  kubectl logs -f deploy/api | pgsearch open -",
		Args:    cobra.MinimumNArgs(1),
		RunE:    o.run,
	}
	// The other flags and variables of serve would tie the temporary table to a real catalog or store.
	var ofServe pflag.FlagSet
	o.server.register(&ofServe, slog.LevelWarn)
	ofServe.Lookup("web").Usage = pageUsage
	command.Flags().AddFlag(ofServe.Lookup("web"))
	command.Flags().AddFlag(ofServe.Lookup("memory-limit"))
	o.logs.register(command.Flags())
	return command
}

func (o *openOptions) run(command *cobra.Command, paths []string) error {
	if err := o.logs.parse(); err != nil {
		return err
	}
	home, err := os.MkdirTemp("", "pgsearch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	o.server.Lake, o.server.State, o.server.Listen, o.server.SlowQuery = filepath.Join(home, "lake"), filepath.Join(home, "state"), "127.0.0.1:0", 0
	if err := os.Mkdir(o.server.Lake, 0o700); err != nil {
		return err
	}
	o.server.turnOnPage()
	running, err := o.server.start(command.Context())
	if err != nil {
		return err
	}
	page := running.WebURL() + "/"
	invite := func() {
		fmt.Fprintf(command.OutOrStdout(), "Press Ctrl-C to stop. The search page is at\n\n  %s\n", page)
	}
	isEndless := o.logs.Follow || slices.Contains(paths, "-")
	if isEndless {
		page += "?live=1"
		invite()
	}
	o.logs.Table, o.logs.Paths, o.logs.Stdin = ingest.DefaultTable, paths, command.InOrStdin()
	own := url.URL{Scheme: "postgres", User: url.UserPassword(auth.FirstRole, o.server.Password), Host: running.Addr().String(), RawQuery: "sslmode=disable"}
	if o.logs.Server, err = load.ServerConfig(own.String()); err == nil {
		err = runLoad(command, o.logs.Options)
	}
	if err != nil && command.Context().Err() == nil {
		return errors.Join(err, running.Close())
	} else if err == nil && !isEndless {
		invite()
	}
	return serveUntilStopped(command.Context(), running)
}
