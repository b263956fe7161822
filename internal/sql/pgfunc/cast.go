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
	case needsNumber(from, to):
		c = castByNumber(from, to)
	case to.Kind == schema.String:
		c = castToString(env, from, to, explicit)
	case from.Kind == schema.String, from.Kind == schema.JSON:
		c = castFromText(env, from, to)
	case CategoryOf(to) == NumberCategory:
		if IsOpen(to) {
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

// needsNumber picks the casts of numerics that DuckDB lacks, or does otherwise than PostgreSQL.
func needsNumber(from, to schema.Type) bool {
	if IsVarying(from) {
		return CategoryOf(to) == NumberCategory || Is(to, Text)
	}
	return IsVarying(to) || to.Kind == schema.Decimal && !IsInteger(from) && from.Kind != schema.Decimal
}

func castByNumber(from, to schema.Type) Function {
	c := onNumbers("", takes(from), to, func(z *number, args []number) error { z.Set(&args[0]); return nil })
	if from.Kind != schema.JSON {
		return c
	}
	return inBatches("", takes(from), to, func(args *schema.Batch, out *schema.Vector) error {
		err := c.Batch(args, out)
		if err != nil && pgerr.Code(err) == pgerrcode.InvalidTextRepresentation {
			return notConvertible(to)
		}
		return err
	})
}

func notConvertible(to schema.Type) error {
	return invalidArgument("cannot cast this jsonb value to type %s", to)
}

func castToString(env *Env, from, to schema.Type, explicit bool) Function {
	plain := to.Precision == 0 && to.Alias != pgtype.QCharOID && !isParsedText(to.Alias)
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
			return nil, notConvertible(to)
		}
		return convertNumber(to, number)
	})}
}

func castNumber(from, to schema.Type) Function {
	if from.Kind == to.Kind && !isFloat(from) && from.Precision == to.Precision && from.Scale == to.Scale {
		return Function{}
	}
	return Function{SQL: "$1", Rise: Rise{With: 1}, Call: try1(func(value any) (any, error) { return convertNumber(to, value) })}
}

func convertNumber(to schema.Type, value any) (any, error) {
	switch value := value.(type) {
	case bool:
		if value {
			return int64(1), nil
		}
		return int64(0), nil
	case int64:
		if to.Kind == schema.Int64 {
			return value, nil
		}
	case float64:
		return convertFloat(to, value)
	}
	out := schema.NewVector(Held(to))
	if err := appendNumber(out, numberOf(value)); err != nil {
		return nil, err
	}
	return out.Value(0), nil
}

func convertFloat(to schema.Type, x float64) (any, error) {
	switch isFinite := !math.IsNaN(x) && !math.IsInf(x, 0); {
	case to.Kind == schema.Float32 && isFinite && math.IsInf(float64(float32(x)), 0):
		return nil, pgerr.New(pgerrcode.NumericValueOutOfRange, "value out of range: overflow")
	case to.Kind == schema.Float32:
		return float64(float32(x)), nil
	case to.Kind == schema.Float64:
		return x, nil
	case !isFinite:
		return nil, outOfRange(to)
	}
	return convertNumber(to, decimal.NewFromFloatWithExponent(math.RoundToEven(x), 0))
}
