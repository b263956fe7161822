package pgfunc

import (
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func init() { register(inGo("pg_size_bytes", takes(Text), Int8, try1(sizeInBytes))) }

var (
	// sizeUnits are each 1,024 of the one before.
	sizeUnits  = []string{"bytes", "kb", "mb", "gb", "tb", "pb"}
	sizeSyntax = regexp.MustCompile(`(?s)^\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*(.*?)\s*$`)
)

func sizeInBytes(text string) (int64, error) {
	invalid := pgerr.New(pgerrcode.InvalidParameterValue, `invalid size: "%s"`, text)
	parts := sizeSyntax.FindStringSubmatch(text)
	if parts == nil {
		return 0, invalid
	}
	var size numeric.Number
	if err := size.Parse([]byte(parts[1])); err != nil {
		return 0, err
	}
	if unit := parts[2]; unit != "" {
		place := slices.Index(sizeUnits, strings.ToLower(unit))
		if place < 0 {
			return 0, invalid.WithDetail(`Invalid size unit: "%s".`, unit).WithHint(`Valid units are "bytes", "kB", "MB", "GB", "TB", and "PB".`)
		}
		size.Lsh(&size, uint(10*place))
	}
	bytes, fits := size.Round(&size, 0, numeric.Nearest).Int64()
	if !fits {
		return 0, outOfRange(Int8)
	}
	return bytes, nil
}
