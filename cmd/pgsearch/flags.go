package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"
)

// readVariables gives each flag that is not on the command line its PGSEARCH_* variable's value.
func readVariables(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "PGSEARCH_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flag.Changed {
			if setErr := flags.Set(flag.Name, value); setErr != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", variable, setErr))
			}
		}
	})
	return err
}

// byteSize is a flag's value such as 512MB or 2GiB.
type byteSize int64

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 {
		return errors.New("expected a size such as 512MB or 2GiB")
	}
	*b = byteSize(size)
	return nil
}

func (b *byteSize) String() string {
	if *b == 0 {
		return "0"
	}
	return humanize.IBytes(uint64(*b))
}

func (*byteSize) Type() string { return "size" }
