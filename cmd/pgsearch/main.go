// Command pgsearch finds log lines in lake tables for PostgreSQL clients.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/index"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/server"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills at once
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "pgsearch:", err)
		if hint := pgerr.From(err).Hint; hint != "" {
			fmt.Fprintln(os.Stderr, hint)
		}
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "pgsearch",
		Short: "Find log lines in Delta Lake tables from any PostgreSQL client",
		Long: `Find log lines in Delta Lake tables from any PostgreSQL client. Start with: pgsearch demo

Every flag can also be given as a variable: --memory-limit as PGSEARCH_MEMORY_LIMIT.`,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error { return readVariables(command.Flags()) },
	}
	root.AddCommand(
		newDemoCommand(),
		newOpenCommand(),
		newServeCommand(),
		newLoadCommand(),
		newIndexCommand(),
		newVersionCommand(),
	)
	return root
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and those of the stored formats",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(command.OutOrStdout(), "pgsearch %s\nstate folder format %d\nsegment format %d\n",
				server.Version(), catalog.FormatVersion, index.FormatVersion)
			return err
		},
	}
}
