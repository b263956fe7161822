package pgfunc

import (
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// Cast returns the function that converts between two scalar types, or reads or writes an array as
// text. CoercionOf must allow the cast. It returns nil if values need no change.
// Only an explicit cast cuts a string that is too long.
func Cast(env *Env, from, to schema.Type, explicit bool) *Function {
	var c Function
	switch {
	case to.Kind == schema.String:
		c = castToString(env, from, to, explicit)
	case from.Kind == schema.String, from.Kind == schema.JSON:
		c = castFromText(env, from, to)
	case CategoryOf(to) == NumberCategory:
		if IsOpen(to) && !isFloat(from) {
			to = CommonNumeric(from, from)
		}
		c = castNumber(from, to)
	case to.Kind == schema.Bool:
		c = Function{SQL: "$1 <> 0", Call: pure1(func(n int64) bool { return n != 0 })}
	default:
		c = castMoment(env.Zone, from.Kind, to.Kind)
	}
	if c.Call == nil {
		return nil
	}
	c.Name, c.Meaning, c.Args, c.Returns = "CAST", Converts, takes(from), to
	return &c
}

func castToString(env *Env, from, to schema.Type, explicit bool) Function {
	plain := to.Precision == 0 && to.Alias != pgtype.QCharOID && to.Alias != pgtype.InetOID
	padded := from.Alias == pgtype.BPCharOID && to.Alias != pgtype.BPCharOID
	if plain && !padded && (from.Kind == schema.String || from.Kind == schema.JSON) {
		return Function{}
	}
	c := Function{Call: try1(func(value any) (any, error) {
		text, err := pgvalue.Format(from, value, &env.Style)
		switch {
		case err != nil:
			return nil, err
		case from.Kind == schema.Bool:
			text = strconv.FormatBool(value.(bool))
		case padded:
			text = strings.TrimRight(text, " ")
		}
		if plain {
			return text, nil
		}
		if explicit && to.Precision > 0 && len(text) > to.Precision {
			characters := []rune(text)
			text = string(characters[:min(len(characters), to.Precision)])
		}
		return pgvalue.ParseText(to, text, &env.Style)
	})}
	if plain && (IsInteger(from) || IsObjectID(from) || from.Kind == schema.Bool) {
		c.SQL = "$1"
	}
	return c
}

func castFromText(env *Env, from, to schema.Type) Function {
	if from.Kind == schema.JSON && to.Alias == pgtype.JSONOID {
		return Function{}
	}
	return Function{Call: try1(func(text string) (any, error) {
		if CategoryOf(to) == MomentCategory && strings.EqualFold(strings.TrimSpace(text), "now") {
			text, _ = pgvalue.Format(Timestamptz, env.TransactionStart.UnixMicro(), &pgvalue.Style{Zone: env.Zone}) // it is in range
		}
		if from.Kind != schema.JSON || to.Kind == schema.JSON {
			return pgvalue.ParseText(to, text, &env.Style)
		}
		if to.Kind == schema.Bool && (text == "true" || text == "false") {
			return text == "true", nil
		}
		number, err := decimal.NewFromString(text)
		if err != nil || to.Kind == schema.Bool {
			return nil, invalidArgument("cannot cast this jsonb value to type %s", to)
		}
		return convertNumber(Numeric, to, number)
	})}
}

func castNumber(from, to schema.Type) Function {
	if from.Kind == to.Kind && !isFloat(from) && from.Precision == to.Precision && from.Scale == to.Scale {
		return Function{}
	}
	c := Function{SQL: "$1", Rise: Rise{With: 1}, Call: try1(func(value any) (any, error) { return convertNumber(from, to, value) })}
	switch {
	case isFloat(from) && Is(to, Numeric) && (!Is(from, Numeric) || to.Kind == schema.Decimal):
		c.SQL = "" // goes by the float's decimal digits, which DuckDB's cast does not
	case isFloat(from) && Is(from, Numeric) && IsInteger(to):
		c.SQL, c.Unless = roundInexactSQL, "abs($1) > 9e15" // half away from zero, where a float goes to even
	}
	return c
}

func convertNumber(from, to schema.Type, value any) (any, error) {
	var number decimal.Decimal
	switch value := value.(type) {
	case bool:
		if value {
			return int64(1), nil
		}
		return int64(0), nil
	case int64:
		if to.Kind == schema.Int64 || to.Kind > from.Kind && IsInteger(to) {
			return value, nil
		}
		number = decimal.NewFromInt(value)
	case float64:
		return convertFloat(from, to, value)
	case decimal.Decimal:
		number = value
	}
	switch {
	case isFloat(to):
		return convertFloat(Float8, schema.Of(to.Kind), number.InexactFloat64())
	case to.Kind != schema.Decimal:
		return narrowed(to, number.Round(0).BigInt())
	case to.Precision == 0:
		return number, nil
	}
	number = number.Round(int32(to.Scale))
	if !number.IsZero() && number.NumDigits() > to.Precision {
		return nil, pgerr.New(pgerrcode.NumericValueOutOfRange, "numeric field overflow").
			WithDetail("A field with precision %d, scale %d must round to an absolute value less than 10^%d.",
				to.Precision, to.Scale, to.Precision-to.Scale)
	}
	return number, nil
}

func convertFloat(from, to schema.Type, x float64) (any, error) {
	special := math.IsNaN(x) || math.IsInf(x, 0)
	switch {
	case to.Kind == schema.Float32 && !special:
		return finite(float64(float32(x)))
	case isFloat(to) && (special || Is(from, Numeric) || !Is(to, Numeric)), special && IsOpen(to):
		return x, nil
	case special && to.Kind == schema.Decimal:
		return floatToDecimal(x)
	case special:
		return nil, outOfRange(to)
	case Is(from, Numeric) && IsInteger(to): // as roundInexactSQL does
		return convertNumber(Numeric, to, decimal.NewFromFloat(x+max(min(x, 1e6), -1e6)*4e-16))
	case Is(from, Numeric) && !IsOpen(to):
		return convertNumber(Numeric, to, withoutNoise(decimal.NewFromFloat(x), to.Scale))
	case Is(from, Numeric):
		return convertNumber(Numeric, to, decimal.NewFromFloat(x))
	case IsInteger(to):
		return convertNumber(Numeric, to, decimal.NewFromFloatWithExponent(math.RoundToEven(x), 0))
	}
	shown := floatDigits
	if from.Kind == schema.Float32 {
		shown = 6
	}
	return convertNumber(Numeric, to, decimal.RequireFromString(strconv.FormatFloat(x, 'g', shown, 64)))
}
