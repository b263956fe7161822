package engine

import (
	"github.com/jackc/pgerrcode"
	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/schema"
)

// maxVectorBytes bounds the text of one column in one chunk of 2,048 rows. Go's copy of it lies
// outside DuckDB's memory limit, and a span cannot address more than 4 GB.
const maxVectorBytes = 512 << 20

var errValuesTooLarge = pgerr.New(pgerrcode.ProgramLimitExceeded,
	"the values of one column exceed %d MB in 2,048 rows", maxVectorBytes>>20)

// checkFits refuses a function's result that its decimal type cannot hold.
func checkFits(t schema.Type, value any) error {
	if d, ok := value.(decimal.Decimal); ok && d.NumDigits()+int(d.Exponent()) > precision(t)-t.Scale && !d.IsZero() {
		return pgerr.New(pgerrcode.NumericValueOutOfRange, "numeric field overflow")
	}
	return nil
}
