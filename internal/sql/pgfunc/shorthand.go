package pgfunc

import (
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// PostgreSQL's types under PostgreSQL's names, for signatures.
var (
	Bool        = schema.Of(schema.Bool)
	Int2        = schema.Of(schema.Int16)
	Int4        = schema.Of(schema.Int32)
	Int8        = schema.Of(schema.Int64)
	Float4      = schema.Of(schema.Float32)
	Float8      = schema.Of(schema.Float64)
	Text        = schema.Of(schema.String)
	Bytea       = schema.Of(schema.Binary)
	UUID        = schema.Of(schema.UUID)
	JSONB       = schema.Of(schema.JSON)
	Date        = schema.Of(schema.Date)
	Time        = schema.Of(schema.Time)
	Timestamptz = schema.Of(schema.Timestamp)
	Timestamp   = schema.Of(schema.TimestampNTZ)
	Interval    = schema.Of(schema.Interval)

	JSON = schema.Type{Kind: schema.JSON, Alias: pgtype.JSONOID}
	Name = schema.Type{Kind: schema.String, Alias: pgtype.NameOID}
	OID  = schema.Type{Kind: schema.Int64, Alias: pgtype.OIDOID}

	TextArray = schema.ListOf(Text)
	Int4Array = schema.ListOf(Int4)

	// Numeric, as an argument, takes a numeric however it is held; Call sees a decimal.Decimal.
	// A result is Varying unless Specialize finds a scale for it.
	Numeric = schema.Of(schema.Decimal)
	// Varying is a numeric whose values each have a scale of their own, packed by package numeric.
	Varying = schema.Type{Kind: schema.Binary, Alias: pgtype.NumericOID}
)

// Exact returns the widest numeric type with scale digits after the point.
func Exact(scale int) schema.Type {
	return schema.Type{Kind: schema.Decimal, Precision: schema.MaxPrecision, Scale: scale}
}

// takes lists a function's argument types.
func takes(types ...schema.Type) []schema.Type { return types }
