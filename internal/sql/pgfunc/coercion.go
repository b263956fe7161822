package pgfunc

import (
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// Unknown is the type of a string literal, a NULL or a parameter until its use gives it one.
var Unknown = schema.Type{Kind: schema.String, Alias: pgtype.UnknownOID}

// TypeID returns the PostgreSQL type of an expression. There, a Struct is a record.
func TypeID(t schema.Type) uint32 {
	switch {
	case t.Alias != 0:
		return t.Alias
	case t.Kind == schema.Struct:
		return pgtype.RecordOID
	case t.Kind == schema.List && t.Element().Kind == schema.Struct:
		return pgtype.RecordArrayOID
	}
	return t.OID()
}

// TypeName spells an expression's type for a message.
func TypeName(t schema.Type) string {
	if t.Kind == schema.Struct {
		return "record"
	}
	return t.String()
}

// Is reports whether a and b are one PostgreSQL type, however each is held.
func Is(a, b schema.Type) bool { return TypeID(a) == TypeID(b) }

// IsInteger reports whether t is smallint, integer or bigint.
func IsInteger(t schema.Type) bool {
	return t.Alias == 0 && t.Kind >= schema.Int8 && t.Kind <= schema.Int64
}

// IsObjectID reports whether t is oid or one of the types that hold one.
func IsObjectID(t schema.Type) bool {
	return t.Kind == schema.Int64 && t.Alias != 0
}

// IsObjectName reports whether t is a type such as regclass: an oid that is written as a name.
func IsObjectName(t schema.Type) bool {
	return IsObjectID(t) && t.Alias != pgtype.OIDOID && t.Alias != pgtype.XIDOID
}

// Category groups the types among which PostgreSQL converts unasked.
type Category uint8

// The categories.
const (
	OtherCategory Category = iota
	NumberCategory
	StringCategory
	MomentCategory
	SpanCategory
	ArrayCategory
	PseudoCategory
)

// CategoryOf returns t's category.
func CategoryOf(t schema.Type) Category {
	if IsVarying(t) {
		return NumberCategory
	}
	switch t.Kind {
	case schema.Void:
		return PseudoCategory
	case schema.Int8, schema.Int16, schema.Int32, schema.Int64, schema.Float32, schema.Float64, schema.Decimal:
		return NumberCategory
	case schema.String:
		return StringCategory
	case schema.Date, schema.Time, schema.Timestamp, schema.TimestampNTZ:
		return MomentCategory
	case schema.Interval:
		return SpanCategory
	case schema.List:
		return ArrayCategory
	}
	return OtherCategory
}

// IsPreferred reports whether t wins a tie in its category.
func IsPreferred(t schema.Type) bool {
	switch TypeID(t) {
	case pgtype.BoolOID, pgtype.Float8OID, pgtype.OIDOID, pgtype.TextOID, pgtype.TimestamptzOID, pgtype.IntervalOID:
		return true
	}
	return false
}

// Coercion says how plainly a statement must ask for a cast. Each level allows those before it.
type Coercion uint8

// The levels.
const (
	Implicit Coercion = iota
	Assignment
	Explicit
	Impossible
)

// numberRank orders the number types so that each converts implicitly to the later ones.
var numberRank = map[uint32]int{
	pgtype.Int2OID: 1, pgtype.Int4OID: 2, pgtype.Int8OID: 3, pgtype.NumericOID: 4, pgtype.Float4OID: 5, pgtype.Float8OID: 6,
}

// otherCasts lists the casts that follow from no general rule.
var otherCasts = map[[2]schema.Kind]Coercion{
	{schema.Date, schema.TimestampNTZ}:      Implicit,
	{schema.Date, schema.Timestamp}:         Implicit,
	{schema.TimestampNTZ, schema.Timestamp}: Implicit,
	{schema.Time, schema.Interval}:          Implicit,
	{schema.Timestamp, schema.TimestampNTZ}: Assignment,
	{schema.Timestamp, schema.Date}:         Assignment,
	{schema.Timestamp, schema.Time}:         Assignment,
	{schema.TimestampNTZ, schema.Date}:      Assignment,
	{schema.TimestampNTZ, schema.Time}:      Assignment,
	{schema.Interval, schema.Time}:          Assignment,
	{schema.JSON, schema.JSON}:              Assignment,
	{schema.Int32, schema.Bool}:             Explicit,
	{schema.Bool, schema.Int32}:             Explicit,
	{schema.JSON, schema.Bool}:              Explicit,
}

// isParsedText picks the types that are held as text, but are no strings.
func isParsedText(id uint32) bool { return id == pgtype.InetOID || id == pgtype.JSONPathOID }

// CoercionOf returns the level that a cast needs.
func CoercionOf(from, to schema.Type) Coercion {
	fromID, toID := TypeID(from), TypeID(to)
	switch {
	case fromID == toID, fromID == pgtype.UnknownOID:
		return Implicit
	case from.Kind == schema.List && to.Kind == schema.List:
		return CoercionOf(from.Element(), to.Element())
	case isParsedText(toID) && from.Kind == schema.String:
		return Explicit
	case isParsedText(toID):
		return Impossible
	case isParsedText(fromID) && to.Kind == schema.String:
		return Assignment
	case from.Kind == schema.String && (to.Kind == schema.String || IsObjectName(to)):
		return Implicit
	case to.Kind == schema.String:
		return Assignment
	case from.Kind == schema.String && to.Kind != schema.Struct:
		return Explicit
	case IsObjectID(to) && (IsObjectID(from) || IsInteger(from)):
		return Implicit
	case IsObjectID(from) && IsInteger(to):
		return Assignment
	case CategoryOf(to) == NumberCategory && numberRank[toID] > 0:
		switch rank := numberRank[fromID]; {
		case rank > numberRank[toID]:
			return Assignment
		case rank > 0:
			return Implicit
		case fromID == pgtype.JSONBOID:
			return Explicit
		}
	}
	if level, ok := otherCasts[[2]schema.Kind{from.Kind, to.Kind}]; ok {
		return level
	}
	return Impossible
}
