// Package schema defines column types, single values and column batches, for lake tables and
// query results alike.
package schema

import (
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
)

// Kind says how values are held. Each comment gives the Go type of a single value.
type Kind uint8

// The kinds. A NULL of any kind is the value nil.
const (
	Void         Kind = iota // always nil
	Bool                     // bool
	Int8                     // int64
	Int16                    // int64
	Int32                    // int64
	Int64                    // int64
	Float32                  // float64
	Float64                  // float64
	Decimal                  // decimal.Decimal
	String                   // string
	Binary                   // string of raw bytes
	UUID                     // string of 16 raw bytes
	JSON                     // string of JSON text; only in query results
	Date                     // int64 days since 1970
	Time                     // int64 microseconds since midnight
	Timestamp                // int64 microseconds since 1970 UTC: an instant
	TimestampNTZ             // int64 microseconds since 1970 on a wall clock
	Interval                 // IntervalValue; only in query results
	List                     // []any of elements
	Struct                   // []any in field order
	Map                      // []any of []any{key, value}
	Variant                  // VariantValue
)

// Type is a column's type.
type Type struct {
	Kind Kind
	// Precision and Scale describe a Decimal. Precision 0 means that they are not declared, and
	// each Vector carries its own. For varchar(n) and char(n), Precision is n.
	Precision, Scale int
	// Alias, if set, is the PostgreSQL type that clients see instead of the kind's own: name for
	// a String, oid for an Int64, numeric for a Binary.
	Alias uint32
	// Fields holds a Struct's fields, a List's element, or a Map's key and value.
	Fields []Field
}

// Field is a table's column or a part of a nested type.
type Field struct {
	Name    string
	Type    Type
	NotNull bool
	// ID, if not 0, is the Parquet field id that finds the field in files that have ids.
	ID int32
	// Physical lists the names that find the field in data files otherwise. Nil means Name;
	// empty but not nil means that no name does.
	Physical []string
	// Default is the value in files that lack the field.
	Default any
	// Filler says what a column gets in new rows that give it no value.
	Filler Filler
}

// Filler is a column's DEFAULT, or its being serial. The zero value gives NULL.
type Filler struct {
	// Expression is in PostgreSQL's SQL.
	Expression string `json:"expression,omitempty"`
	Serial     bool   `json:"serial,omitempty"`
	// Always refuses values from clients, which keeps a serial column unique.
	Always bool `json:"always,omitempty"`
}

// PhysicalNames returns the names that find the field in data files.
func (f Field) PhysicalNames() []string {
	if f.Physical == nil {
		return []string{f.Name}
	}
	return f.Physical
}

// Column describes a column of a query's result.
type Column struct {
	Name string
	Type Type
	// TableOID and Number (from 1) say which table column it shows, if any.
	TableOID uint32
	Number   int
}

// Of returns the plain type of a scalar kind.
func Of(kind Kind) Type { return Type{Kind: kind} }

// ListOf returns the type of lists of element.
func ListOf(element Type) Type {
	return Type{Kind: List, Fields: []Field{{Name: "element", Type: element}}}
}

// Element returns the type of a List's elements.
func (t Type) Element() Type { return t.Fields[0].Type }

// Nested reports whether values hold other values.
func (t Type) Nested() bool { return t.Kind >= List }

// SQL returns the type that the column has in queries: a nested type is JSON unless it is a list
// of scalars, and kinds that PostgreSQL lacks take their nearest.
func (t Type) SQL() Type {
	switch {
	case t.Kind == List && !t.Element().Nested():
		list := ListOf(t.Element().SQL())
		list.Alias = t.Alias
		return list
	case t.Nested():
		return Of(JSON)
	case t.Kind == Int8:
		return Of(Int16)
	case t.Kind == Void:
		return Type{Kind: String, Alias: t.Alias}
	}
	return t
}

// Searchable reports whether a value of the type can hold a string leaf. Map keys do not count.
func (t Type) Searchable() bool {
	switch t.Kind {
	case String, JSON, Variant:
		return true
	case Map:
		return t.Fields[1].Type.Searchable()
	}
	return slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Searchable() })
}

var kindOIDs = [...]uint32{
	Bool: pgtype.BoolOID, Int16: pgtype.Int2OID, Int32: pgtype.Int4OID, Int64: pgtype.Int8OID,
	Float32: pgtype.Float4OID, Float64: pgtype.Float8OID, Decimal: pgtype.NumericOID,
	String: pgtype.TextOID, Binary: pgtype.ByteaOID, UUID: pgtype.UUIDOID, JSON: pgtype.JSONBOID,
	Date: pgtype.DateOID, Time: pgtype.TimeOID, Timestamp: pgtype.TimestamptzOID,
	TimestampNTZ: pgtype.TimestampOID, Interval: pgtype.IntervalOID,
}

// OID returns the PostgreSQL type that clients see.
func (t Type) OID() uint32 {
	t = t.SQL()
	switch {
	case t.Alias != 0:
		return t.Alias
	case t.Kind == List:
		return builtinByOID[t.Element().OID()].ArrayOID
	}
	return kindOIDs[t.Kind]
}

// Modifier returns PostgreSQL's atttypmod for the type.
func (t Type) Modifier() int32 {
	const header = 4
	switch {
	case t.Kind == List && !t.Element().Nested():
		return t.Element().Modifier()
	case t.Kind == Decimal && t.Precision > 0:
		return int32(t.Precision<<16|t.Scale) + header
	case t.Kind == String && t.Precision > 0:
		return int32(t.Precision) + header
	}
	return -1
}

// String returns PostgreSQL's name for the type, as error messages spell it.
func (t Type) String() string {
	t = t.SQL()
	if t.Kind == List && t.Alias == 0 {
		return t.Element().String() + "[]"
	}
	return builtinByOID[t.OID()].SQLName
}
