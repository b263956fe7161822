package querybox

const (
	// maxTerms allows for a pasted list of ids. Each becomes a few conditions for each target.
	maxTerms = 1000
	// maxDepth keeps the conditions within the depth that DuckDB parses.
	maxDepth = 32
)
