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
	// maxLiteralRows and maxLiteralItems are the longest VALUES and IN lists of constants that are
	// printed. Longer ones are read as a table.
	maxLiteralRows, maxLiteralItems = 8, 500
	// maxRowCount is the largest LIMIT that DuckDB takes.
	maxRowCount = 1<<62 - 1
)

var errTooLarge = pgerr.New(pgerrcode.StatementTooComplex, "the statement is too complex")
