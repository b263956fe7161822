package pgfunc

import (
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// PostgreSQL's numeric gives each value a scale of its own, while DuckDB's DECIMAL has one for a
// whole column. So a numeric expression is a DECIMAL, which DuckDB computes with, wherever its scale
// follows from the query. Elsewhere, as after a division, it is Varying, and Go computes with it.

// narrowDigits is the precision up to which DuckDB computes decimals in 64 bits.
const narrowDigits = 18

func outOfRange(t schema.Type) error {
	return pgerr.New(pgerrcode.NumericValueOutOfRange, "%s out of range", t)
}

// IsVarying reports whether t is Varying.
func IsVarying(t schema.Type) bool { return t.Kind == schema.Binary && t.Alias == pgtype.NumericOID }

// Holding returns the type that holds every number with so many digits before and after the point.
func Holding(whole, scale int) schema.Type {
	if whole+scale > schema.MaxPrecision {
		return Varying
	}
	return schema.Type{Kind: schema.Decimal, Precision: max(whole+scale, 1), Scale: scale}
}

// decimalType is Holding for a result that will hardly use all its digits. It stays a DECIMAL while
// that has room for a bigint.
func decimalType(whole, scale int) schema.Type {
	if scale <= narrowDigits {
		whole = min(whole, schema.MaxPrecision-scale)
	}
	return Holding(whole, scale)
}

// Digits returns the digits before and after the point of an integer type or a numeric. A Varying
// has more of both than any DECIMAL.
func Digits(t schema.Type) (whole, scale int) {
	switch t.Kind {
	case schema.Int8, schema.Int16:
		return 5, 0
	case schema.Int32:
		return 10, 0
	case schema.Int64:
		return 19, 0
	case schema.Binary:
		return schema.MaxPrecision + 1, schema.MaxPrecision + 1
	}
	return t.Precision - t.Scale, t.Scale
}

func isFloat(t schema.Type) bool { return t.Kind == schema.Float32 || t.Kind == schema.Float64 }

// CommonNumeric returns a type that holds the values of two integer types or numerics, if not their scales.
func CommonNumeric(a, b schema.Type) schema.Type {
	aWhole, aScale := Digits(a)
	bWhole, bScale := Digits(b)
	return Holding(max(aWhole, bWhole), max(aScale, bScale))
}

// MixedNumeric is CommonNumeric for values that must keep their scales.
func MixedNumeric(a, b schema.Type) schema.Type {
	if a.Scale != b.Scale {
		return Varying
	}
	return CommonNumeric(a, b)
}

// IsOpen reports whether t is numeric, or an array of it, with no word on how it is held.
func IsOpen(t schema.Type) bool {
	if t.Kind == schema.List {
		t = t.Element()
	}
	return t.Kind == schema.Decimal && t.Precision == 0
}

// Settled returns the type that holds a constant: an open numeric takes the value's own digits.
func Settled(t schema.Type, value any) schema.Type {
	switch {
	case !IsOpen(t):
		return t
	case t.Kind == schema.List:
		items, _ := value.([]any)
		element, isFirst := Holding(1, 0), true
		for _, item := range items {
			if own := Settled(Numeric, item); item != nil && isFirst {
				element, isFirst = own, false
			} else if item != nil {
				element = MixedNumeric(element, own)
			}
		}
		return schema.ListOf(element)
	case value == nil:
		return Holding(1, 0)
	}
	n := numberOf(value)
	if !n.IsFinite() {
		return Varying
	}
	return Holding(max(n.WholeDigits(), 0), n.Scale())
}

// Held returns the type that holds a computed value: an open numeric is Varying.
func Held(t schema.Type) schema.Type {
	switch {
	case !IsOpen(t):
		return t
	case t.Kind == schema.List:
		return schema.ListOf(Varying)
	}
	return Varying
}

// numberOf takes an integer, or a numeric however it is held.
func numberOf(value any) *numeric.Number {
	switch value := value.(type) {
	case int64:
		return numeric.New(value, 0)
	case string:
		return new(numeric.Number).Unpack([]byte(value))
	}
	return new(numeric.Number).SetDecimal(value.(decimal.Decimal))
}

// Hold gives a numeric value, or an array of them, the Go type that t's kind names.
func Hold(t schema.Type, value any) (_ any, err error) {
	switch items := value.(type) {
	case nil:
	case []any:
		if t.Kind == schema.List && Is(t.Element(), Numeric) {
			held := make([]any, len(items))
			for i, item := range items {
				if held[i], err = Hold(t.Element(), item); err != nil {
					return nil, err
				}
			}
			return held, nil
		}
	case int64, string, decimal.Decimal:
		_, isDecimal := value.(decimal.Decimal)
		if _, isPacked := value.(string); IsVarying(t) && !isPacked {
			n := numberOf(value)
			err = n.Limit()
			return string(n.AppendPacked(nil)), err
		} else if t.Kind == schema.Decimal && !isDecimal {
			n := numberOf(value)
			err = pgvalue.FitNumber(t, n)
			return n.Decimal(), err
		}
	}
	return value, nil
}
