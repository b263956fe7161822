package jsonpath

import (
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

const (
	// maxTokens bounds a path, and so the recursion over it. It leaves room for a few thousand alternatives.
	maxTokens = 20_000
	// maxRegexps bounds the patterns of a path, each of which holds an automaton.
	maxRegexps = 100

	// maxDepth bounds the steps that wait for each other: a filter within a descent may start another from the root.
	maxDepth = 50_000
	// maxWork bounds the bytes that one run passes over, since a filter may read the whole document
	// for each item. It takes some seconds.
	maxWork = 1 << 30
	// stepWork is what a step counts as besides, and keptWork an item that is kept, which so bounds the memory.
	stepWork, keptWork = 32, 256
	// madeWork is what each byte of a new item counts as, which bounds those to 64 MB.
	madeWork = 16
	// workBetweenChecks is how much is done before a run looks whether it is canceled.
	workBetweenChecks = 1 << 20
	// maxDemandedKeys bounds the keys that a Demand names, so that a long path with many tests is not copied for each.
	maxDemandedKeys = 32
)

var (
	errTooLong    = pgerr.New(pgerrcode.StatementTooComplex, "jsonpath has more than %d tokens or %d regular expressions", maxTokens, maxRegexps)
	errTooComplex = pgerr.New(pgerrcode.ProgramLimitExceeded, "JSON value is too complex for this jsonpath")
)
