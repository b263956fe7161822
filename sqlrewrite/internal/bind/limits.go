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
	// maxColumns, maxParameters and maxGroupingSets are PostgreSQL's.
	maxColumns      = 1664
	maxParameters   = 65535
	maxGroupingSets = 4096
	// maxSpelledOut is the longest constant array whose comparisons are written out one by one.
	maxSpelledOut = 1000
	// maxStringLength is PostgreSQL's largest n in varchar(n).
	maxStringLength = 10 << 20
)
