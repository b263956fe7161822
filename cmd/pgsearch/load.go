package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/pgsearch/pgsearch/internal/cli/load"
	"github.com/pgsearch/pgsearch/internal/data/logline"
)

// loadOptions holds the flags of the commands that read logs.
type loadOptions struct {
	load.Options
	zone, order string
}

func (o *loadOptions) register(flags *pflag.FlagSet) {
	flags.BoolVarP(&o.Follow, "follow", "f", false, "keep reading files as they grow, appear and are rotated, from where the last load stopped")
	flags.StringVar(&o.order, "date-order", "", "DMY, MDY or YMD, for dates such as 03/05/2024 (default: as the file shows)")
	flags.BoolVar(&o.Join, "join", false, "join the lines of a stack trace to the entry that they continue")
	flags.StringVar(&o.zone, "timezone", "Local", "the `zone` of times that name none")
	flags.DurationVar(&o.CommitInterval, "commit-interval", 2*time.Second, "how often a pipe or a followed file is committed")
}

func (o *loadOptions) parse() (err error) {
	if o.Zone, err = time.LoadLocation(o.zone); err != nil {
		return fmt.Errorf("--timezone: %w; give a name such as UTC or Europe/Paris", err)
	} else if o.DateOrder, err = logline.ParseDateOrder(o.order); err != nil {
		return fmt.Errorf("--date-order: %w", err)
	}
	return nil
}

func newLoadCommand() *cobra.Command {
	var (
		options    loadOptions
		connection string
	)
	command := &cobra.Command{
		Use:   "load TABLE [PATH...]",
		Short: "Send log files or standard input to a running server",
		Long: `Send logs to a running server: plain text, JSON, logfmt, CSV, those of containers and of the journal,
compressed or not. A PATH is a file, a folder or a pattern; with none, or with -, standard input is read.
The table and its search index are created if they are missing.

The server is found through PGHOST, PGPORT, PGUSER and PGPASSWORD, by default at 127.0.0.1:5433.`,
		Example: `  pgsearch load logs /var/log/syslog /var/log/syslog.*.gz
  pgsearch load logs --follow --join '/var/log/app/*.log'
  journalctl -f -o json | pgsearch load logs --source journal`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			options.Table, options.Paths, options.Stdin = args[0], args[1:], command.InOrStdin()
			if len(options.Paths) == 0 {
				if isTerminal(options.Stdin) {
					return fmt.Errorf("name the table and then the files to load, as in: pgsearch load logs %s", args[0])
				}
				options.Paths = []string{"-"}
			}
			if err := options.parse(); err != nil {
				return err
			}
			options.Server, err = load.ServerConfig(connection)
			if err != nil {
				return err
			}
			return runLoad(command, options.Options)
		},
	}
	flags := command.Flags()
	options.register(flags)
	flags.BoolVar(&options.FromStart, "from-start", false, "with --follow, load the lines that an earlier load has committed again")
	flags.StringVar(&options.Source, "source", "", "record this `name` as the source instead of the file's path")
	flags.BoolVar(&options.NoIndex, "no-index", false, "do not create a search index")
	flags.StringVar(&connection, "server", "", "a PostgreSQL connection `URL`, instead of the PG variables")
	return command
}

func runLoad(command *cobra.Command, options load.Options) error {
	out := command.ErrOrStderr()
	var bar *progressbar.ProgressBar
	options.Notify = func(message string) {
		if bar != nil {
			_ = bar.Clear()
		}
		fmt.Fprintln(out, message)
	}
	options.Progress = func(total int64) io.Writer {
		if total == 0 || !isTerminal(out) {
			return io.Discard
		}
		bar = progressbar.DefaultBytes(total, "Loading")
		return forgivingBar{bar}
	}
	start := time.Now()
	rows, err := load.Run(command.Context(), options)
	if bar != nil && !bar.IsFinished() {
		_ = bar.Exit()
	}
	count := english.Plural(int(rows), "row", "")
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if err != nil {
		return fmt.Errorf("%w (%s committed)", err, count)
	}
	fmt.Fprintf(command.OutOrStdout(), "Loaded %s into %s in %.1f s.\n", count, options.Table, time.Since(start).Seconds())
	return nil
}

// forgivingBar does not fail a load because a file grew past the size that it had.
type forgivingBar struct{ bar *progressbar.ProgressBar }

func (f forgivingBar) Write(p []byte) (int, error) {
	_ = f.bar.Add(len(p))
	return len(p), nil
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
