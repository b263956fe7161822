package emit

import (
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

const (
	// maxBytes bounds the text made for one statement, in which a part counts once for each level
	// that holds it.
	maxBytes = 256 << 20
	// maxRepeatedBytes is the longest argument that a template may spell more than once. A longer
	// one is computed first, so that nesting cannot double the text at each level.
	maxRepeatedBytes = 400
	// maxRepeats bounds how deeply parts that are spelled again, as BETWEEN does its subject, may
	// hold each other. Each level doubles the text, and DuckDB's planning grows faster still.
	maxRepeats = 8
	// maxMultipliedBytes bounds the copies of parts that themselves hold copies. CASE x WHEN makes
	// one for each arm, so a few levels are enough to plan for minutes.
	maxMultipliedBytes = 2 << 20
	// maxLiteralRows and maxLiteralItems are the longest VALUES and IN lists of constants that are
	// printed. Longer ones are read as a table.
	maxLiteralRows, maxLiteralItems = 8, 500
	// maxLiteralElements is the longest constant array that is printed.
	maxLiteralElements = 10_000
	// maxJoins bounds the joins that DuckDB plans together, a subquery in an expression being one.
	// The time grows with their fourth power, to some ten seconds here, and cannot be cancelled.
	maxJoins = 150
	// maxRowCount is the largest LIMIT that DuckDB takes.
	maxRowCount = 1<<62 - 1
)

var (
	errTooLarge     = pgerr.New(pgerrcode.StatementTooComplex, "the statement is too complex")
	errTooManyJoins = pgerr.New(pgerrcode.StatementTooComplex, "the statement has more than %d joins and subqueries in expressions", maxJoins)
)
