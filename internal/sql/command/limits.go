package command

const (
	// maxNameBytes is PostgreSQL's limit. Its grammar cuts longer names, so no query could use one.
	maxNameBytes = 63
	// maxColumns is PostgreSQL's limit for a table.
	maxColumns = 1600
	// maxParameters is PostgreSQL's limit for a function.
	maxParameters = 100
	// maxTypeDepth bounds the recursion of all code that walks a nested type.
	maxTypeDepth = 32
)
