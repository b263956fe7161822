package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/index"
	"github.com/pgsearch/pgsearch/internal/server"
)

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
