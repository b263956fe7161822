package pgfunc

import (
	"fmt"
	"math"

	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

var roundings = map[string]numeric.Rounding{
	"floor": numeric.Floor, "ceil": numeric.Ceiling, "ceiling": numeric.Ceiling, "trunc": numeric.TowardZero, "round": numeric.Nearest,
}

func init() {
	toWhole := func(sql string) func([]Operand) Function {
		return func(args []Operand) Function {
			whole, _ := Digits(args[0].Type)
			return Function{Returns: decimalType(whole+1, 0), SQL: sql}
		}
	}
	for name, rounding := range roundings {
		sql := name + "($1)"
		register(ofOne(name, func(z, x *number) error { z.Round(x, 0, rounding); return nil }).that(Rounds).onDecimals(toWhole(sql)))
		if rounding == numeric.Nearest {
			sql = "CASE WHEN abs($1 - trunc($1)) = 0.5 THEN 2 * round($1 / 2) ELSE round($1) END" // half to even
		}
		register(inSQL(name, takes(Float8), Float8, sql))
	}
	register(
		ofOne("sign", func(z, x *number) error { z.SetFloat(x.Sign(), 1); return nil }).onDecimals(toWhole("sign($1)")),
		inSQL("sign", takes(Float8), Float8, "sign($1)"),
		toPlaces("round"), toPlaces("trunc"),
	)
}

// toPlaces defines name(numeric, places), whose result has exactly that many places.
func toPlaces(name string) Function {
	rounding := roundings[name]
	return onNumbers(name, takes(Numeric, Int4), Numeric, func(z *number, args []number) error {
		places, _ := args[1].Int64()
		z.Round(&args[0], int(places), rounding)
		return nil
	}).that(Rounds).onDecimals(func(args []Operand) Function {
		places, known := args[1].Value.(int64)
		if !known || places < -narrowDigits || places > narrowDigits {
			return Function{Returns: Varying}
		}
		whole, _ := Digits(args[0].Type)
		return Function{Returns: decimalType(whole+1, max(int(places), 0)), SQL: fmt.Sprintf("%s($1, %d)", name, places)}
	})
}

// safeDividend bounds the dividends for which rounding the exact quotient gives what rounding
// PostgreSQL's does. That has 17 significant digits or more, so it is off by at most 1 part in 2e16,
// while a quotient that misses a whole number or a half does so by 1 part in twice the dividend.
const safeDividend = 9e15

// RoundedQuotient returns one function for round(x / y, places) or its kin, as buckets and percentages
// have it. It gives a DECIMAL, and mostly divides integers. It is nil if x and y have too many digits.
func RoundedQuotient(round *Function, x, y schema.Type, places int64) *Function {
	xWhole, xScale := Digits(x)
	_, yScale := Digits(y)
	returns := Holding(xWhole+yScale+1, int(places))
	if places < 0 || IsVarying(returns) || IsVarying(y) {
		return nil
	}
	rounding, shift := roundings[round.Name], int(places)-xScale+yScale
	// Factors too large for an int64 leave no operand within the bounds but 0.
	xFactor, yFactor := math.Pow10(min(max(shift, 0), narrowDigits)), math.Pow10(min(max(-shift, 0), narrowDigits))
	xBound, yBound := int64(safeDividend/xFactor), int64(safeDividend/yFactor)
	slowly := func(z *number, args []number) error {
		err := z.Quo(&args[0], &args[1])
		z.Round(z, int(places), rounding)
		return err
	}
	f := inBatches(fmt.Sprint(round.Name, " OF QUOTIENT TO ", places), takes(x, y), returns, func(args *schema.Batch, out *schema.Vector) error {
		var z number
		operands := make([]number, 2)
		for row := range args.Len {
			a, aFits := unscaledWithin(args.Columns[0], row, xBound)
			b, bFits := unscaledWithin(args.Columns[1], row, yBound)
			if hasNull(args, row) {
				out.Append(nil)
			} else if aFits && bFits && b != 0 {
				out.AppendDecimal(schema.Int128Of(rounding.Divide(a*int64(xFactor), b*int64(yFactor))))
			} else if err := computeRow(slowly, &z, operands, args, row, out); err != nil {
				return err
			}
		}
		return nil
	})
	if f.Meaning = RoundsQuotient; places == 0 && (rounding == numeric.Floor || rounding == numeric.TowardZero) {
		f.Meaning = FloorsQuotient
	}
	return &f
}

// unscaledWithin returns an integer, or a DECIMAL without its point, and whether that is between -bound and bound.
func unscaledWithin(v *schema.Vector, row int, bound int64) (n int64, ok bool) {
	if v.Type.Kind == schema.Decimal {
		n = int64(v.Decimals[row].Low)
		return n, v.Decimals[row].High == n>>63 && -bound < n && n < bound
	}
	n = v.Ints[row]
	return n, -bound < n && n < bound
}
