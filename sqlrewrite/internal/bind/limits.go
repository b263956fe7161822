package bind

const (
	// maxExpressionSize bounds an expression with its shared parts written out, as BETWEEN and
	// CASE x WHEN repeat theirs. An IN list of a million items fits.
	maxExpressionSize = 2 << 20
	// maxSources bounds the tables and subqueries of a statement, with views expanded.
	maxSources = 10_000
	// maxCopies bounds how often WITH queries are bound again so that each reference gets filters
	// of its own. Later references share one result.
	maxCopies = 32
	// maxTextBytes bounds the constants that are computed, and parameters each time they are used.
	// An item of an array counts as itemBytes besides its text.
	maxTextBytes, itemBytes = 512 << 20, 16
	// maxAggregates bounds the keys and aggregates of one query, which are compared in pairs.
	maxAggregates = 10_000
	// maxColumns, maxParameters and maxGroupingSets are PostgreSQL's.
	maxColumns      = 1664
	maxParameters   = 65535
	maxGroupingSets = 4096
	// maxSpelledOut is the longest constant array whose comparisons are written out one by one.
	maxSpelledOut = 1000
	// maxFragmentDepth bounds views, rules and functions that use one another.
	maxFragmentDepth   = 32
	maxParsedFragments = 512
	// A name in a search query is tried with each of maxFreeDots dots as a step and as part of a key, which doubles the
	// places. Past maxNameParts it is only one key.
	maxFreeDots, maxNameParts = 3, 16
	// maxMatchedTexts bounds those that search_query_matches gives for a row.
	maxMatchedTexts = 64
	// maxHinted is the most columns that a hint lists.
	maxHinted = 30
	// maxStringLength is PostgreSQL's largest n in varchar(n).
	maxStringLength = 10 << 20
)

// maxMatchedConstant bounds the texts that are matched while binding, which cannot be cancelled.
const maxMatchedConstant = 64 << 10
