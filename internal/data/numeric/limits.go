package numeric

import (
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

const (
	// maxWholeDigits and maxScale bound the digits before and after the point. They are past what a
	// double or exp can give, and keep one operation within milliseconds.
	maxWholeDigits, maxScale = 4000, 4000
	// maxChosenScale is PostgreSQL's bound on a scale that it chooses, as for a quotient.
	maxChosenScale = 1000
	// maxWrittenScale is the most digits after the point that PostgreSQL reads.
	maxWrittenScale = 16383
	// maxLogarithm is the natural logarithm at which PostgreSQL's exp and power overflow.
	maxLogarithm = 6000
)

// ErrOverflow is the error of a number with too many digits before the point.
var ErrOverflow = pgerr.New(pgerrcode.NumericValueOutOfRange, "value overflows numeric format")

// Limit rounds a result to the most digits after the point, and refuses one with too many before it.
func (z *Number) Limit() error {
	if z.scale > maxScale {
		z.round(z, maxScale, Nearest)
	}
	if z.coefficient.BitLen() > maxWholeDigits && z.WholeDigits() > maxWholeDigits {
		return ErrOverflow
	}
	return nil
}
