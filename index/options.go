package index

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// The tokenizers.
const (
	// Ngram indexes every short run of characters, and serves substrings and words.
	Ngram = "ngram"
	// Split indexes whole words.
	Split = "split"
)

// Options says how text is cut into the keys of an index. Get one from ParseOptions.
type Options struct {
	Tokenizer string
	// NgramSize is the length in bytes of a gram without a digit. It is 0 for Split.
	NgramSize int
	// MinTokenLength is the length in characters of the shortest indexed word. It is 0 for Ngram.
	MinTokenLength int
}

// ParseOptions reads the OPTIONS of CREATE SEARCH INDEX and fills in the defaults.
func ParseOptions(given map[string]string) (Options, error) {
	o := Options{Tokenizer: Ngram, NgramSize: 5}
	if name, ok := given["tokenizer"]; ok && strings.EqualFold(name, Split) {
		o = Options{Tokenizer: Split, MinTokenLength: 3}
	} else if ok && !strings.EqualFold(name, Ngram) {
		return Options{}, invalidOption("tokenizer must be 'ngram' or 'split', not %q", name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err := o.set(name, given[name]); err != nil {
			return Options{}, err
		}
	}
	return o, nil
}

func (o *Options) set(name, value string) error {
	number, err := strconv.Atoi(value)
	switch name {
	case "tokenizer":
	case "ngram_size":
		if o.Tokenizer != Ngram {
			return invalidOption("ngram_size applies only to tokenizer = 'ngram'; 'split' takes min_token_length")
		} else if err != nil || number < minNgramSize || number > maxNgramSize {
			return invalidOption("ngram_size must be a whole number from %d to %d, not %q", minNgramSize, maxNgramSize, value)
		}
		o.NgramSize = number
	case "min_token_length":
		if o.Tokenizer != Split {
			return invalidOption("min_token_length applies only to tokenizer = 'split'; 'ngram' takes ngram_size")
		} else if err != nil || number < 1 {
			return invalidOption("min_token_length must be a whole number of 1 or more, not %q", value)
		}
		o.MinTokenLength = number
	default:
		return invalidOption("unknown index option %q: the options are tokenizer, ngram_size, min_token_length and refresh", name)
	}
	return nil
}

func invalidOption(format string, args ...any) error {
	return pgerr.New(pgerrcode.InvalidParameterValue, format, args...)
}

// Map spells out every option, as ParseOptions reads them.
func (o Options) Map() map[string]string {
	if o.Tokenizer == Split {
		return map[string]string{"tokenizer": Split, "min_token_length": strconv.Itoa(o.MinTokenLength)}
	}
	return map[string]string{"tokenizer": Ngram, "ngram_size": strconv.Itoa(o.NgramSize)}
}
