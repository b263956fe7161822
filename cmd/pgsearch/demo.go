package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pgsearch/pgsearch/internal/cli/demo"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

type demoOptions struct {
	serverOptions
	rows int64
}

func newDemoCommand() *cobra.Command {
	var options demoOptions
	command := &cobra.Command{
		Use:   "demo",
		Short: "Write a sample log table, index it, and serve it",
		Long: `Write a Delta table of made-up logs, index it, show one search with and without the index,
and keep serving, with the search page. A second start reuses the table.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return options.run(command.Context()) },
	}
	options.register(command.Flags(), slog.LevelWarn)
	command.Flags().StringVar(&options.Lake, "lake", "", "the folder for the sample table (default: pgsearch/demo/lake in the user's cache folder)")
	command.Flags().StringVar(&options.State, "state", "", "the folder for indexes and roles (default: beside the default lake, or else as for serve)")
	command.Flags().Lookup("web").Usage = pageUsage
	command.Flags().Int64Var(&options.rows, "rows", demo.DefaultRows, "the size of the sample table, if it is new")
	return command
}

func (o *demoOptions) run(ctx context.Context) error {
	if o.rows < demo.MinRows {
		return fmt.Errorf("--rows must be at least %d", demo.MinRows)
	}
	o.SlowQuery = 0  // building the index is not worth a warning
	o.Unready = true // until the table is there
	if err := o.chooseFolders(); err != nil {
		return err
	}
	o.turnOnPage()
	// The server starts first, so that a port or a state folder in use is reported at once.
	running, err := o.start(ctx)
	if err != nil {
		return err
	}
	tour := demo.Demo{
		Lake: o.Lake, Address: running.Addr().String(), Page: running.WebURL(), Password: o.Password, Rows: o.rows,
		Out: os.Stdout, Terminal: isTerminal(os.Stdout),
	}
	if err := tour.Run(ctx); err != nil && ctx.Err() == nil {
		return errors.Join(err, running.Close())
	}
	running.Ready()
	return serveUntilStopped(ctx, running)
}

func (o *demoOptions) chooseFolders() (err error) {
	if o.Lake == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("pass --lake with a folder for the sample table: %w", err)
		}
		o.Lake = filepath.Join(cache, "pgsearch", "demo", "lake")
		if o.State == "" {
			o.State = filepath.Join(cache, "pgsearch", "demo", "state")
		}
	}
	o.Lake, err = store.Canonical(o.Lake)
	if err != nil {
		return fmt.Errorf("--lake: %w", err)
	} else if store.IsRemote(o.Lake) {
		return errors.New("the demo writes to a local folder: pass --lake a path, not a URL")
	}
	return os.MkdirAll(o.Lake, 0o777)
}
