package engine

import (
	"cmp"
	"fmt"
	"strings"

	duck "github.com/duckdb/duckdb-go-bindings"
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/schema"
)

// scalars gives the DuckDB type that holds each kind. JSON is plain text there.
var scalars = map[schema.Kind]struct {
	id  duck.Type
	sql string
}{
	schema.Void:         {duck.TypeVarchar, "VARCHAR"},
	schema.Bool:         {duck.TypeBoolean, "BOOLEAN"},
	schema.Int8:         {duck.TypeSmallInt, "SMALLINT"},
	schema.Int16:        {duck.TypeSmallInt, "SMALLINT"},
	schema.Int32:        {duck.TypeInteger, "INTEGER"},
	schema.Int64:        {duck.TypeBigInt, "BIGINT"},
	schema.Float32:      {duck.TypeFloat, "FLOAT"},
	schema.Float64:      {duck.TypeDouble, "DOUBLE"},
	schema.String:       {duck.TypeVarchar, "VARCHAR"},
	schema.JSON:         {duck.TypeVarchar, "VARCHAR"},
	schema.Binary:       {duck.TypeBlob, "BLOB"},
	schema.UUID:         {duck.TypeUUID, "UUID"},
	schema.Date:         {duck.TypeDate, "DATE"},
	schema.Time:         {duck.TypeTime, "TIME"},
	schema.Timestamp:    {duck.TypeTimestampTZ, "TIMESTAMPTZ"},
	schema.TimestampNTZ: {duck.TypeTimestamp, "TIMESTAMP"},
	schema.Interval:     {duck.TypeInterval, "INTERVAL"},
}

// kinds gives the kind that holds each of DuckDB's plain types.
var kinds = map[duck.Type]schema.Kind{
	duck.TypeSQLNull: schema.Void, duck.TypeBoolean: schema.Bool,
	duck.TypeTinyInt: schema.Int8, duck.TypeSmallInt: schema.Int16,
	duck.TypeInteger: schema.Int32, duck.TypeBigInt: schema.Int64,
	duck.TypeFloat: schema.Float32, duck.TypeDouble: schema.Float64,
	duck.TypeVarchar: schema.String, duck.TypeBlob: schema.Binary, duck.TypeUUID: schema.UUID,
	duck.TypeDate: schema.Date, duck.TypeTime: schema.Time, duck.TypeInterval: schema.Interval,
	duck.TypeTimestampTZ: schema.Timestamp, duck.TypeTimestamp: schema.TimestampNTZ,
}

func precision(t schema.Type) int { return cmp.Or(t.Precision, schema.MaxPrecision) }

// TypeSQL spells the DuckDB type that holds t, which is a scalar, a List or a Struct. A Decimal
// of no declared precision gets the widest, and keeps its Scale.
func TypeSQL(t schema.Type) string {
	switch t.Kind {
	case schema.Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", precision(t), t.Scale)
	case schema.List:
		return TypeSQL(t.Element()) + "[]"
	case schema.Struct:
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = `"` + strings.ReplaceAll(field.Name, `"`, `""`) + `" ` + TypeSQL(field.Type)
		}
		return "STRUCT(" + strings.Join(fields, ", ") + ")"
	}
	return scalars[t.Kind].sql
}

// newLogicalType is TypeSQL for the C API. The caller destroys the result.
func newLogicalType(t schema.Type) duck.LogicalType {
	children := make([]duck.LogicalType, len(t.Fields))
	names := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		children[i], names[i] = newLogicalType(field.Type), field.Name
		defer duck.DestroyLogicalType(&children[i])
	}
	switch t.Kind {
	case schema.Decimal:
		return duck.CreateDecimalType(uint8(precision(t)), uint8(t.Scale))
	case schema.List:
		return duck.CreateListType(children[0])
	case schema.Struct:
		return duck.CreateStructType(children, names)
	}
	return duck.CreateLogicalType(scalars[t.Kind].id)
}

// withLogicalType lends DuckDB's form of t to use.
func withLogicalType(t schema.Type, use func(duck.LogicalType)) {
	logical := newLogicalType(t)
	defer duck.DestroyLogicalType(&logical)
	use(logical)
}

// consumeType converts a logical type and destroys it.
func consumeType(logical duck.LogicalType) (schema.Type, error) {
	defer duck.DestroyLogicalType(&logical)
	id := duck.GetTypeId(logical)
	switch id {
	case duck.TypeDecimal:
		return schema.Type{Kind: schema.Decimal, Precision: int(duck.DecimalWidth(logical)), Scale: int(duck.DecimalScale(logical))}, nil
	case duck.TypeHugeInt:
		return schema.Type{Kind: schema.Decimal, Precision: schema.MaxPrecision}, nil
	case duck.TypeList:
		element, err := consumeType(duck.ListTypeChildType(logical))
		return schema.ListOf(element), err
	case duck.TypeStruct:
		t := schema.Of(schema.Struct)
		for i := range duck.StructTypeChildCount(logical) {
			child, err := consumeType(duck.StructTypeChildType(logical, i))
			if err != nil {
				return t, err
			}
			t.Fields = append(t.Fields, schema.Field{Name: duck.StructTypeChildName(logical, i), Type: child})
		}
		return t, nil
	}
	kind, ok := kinds[id]
	if !ok {
		return schema.Type{}, pgerr.New(pgerrcode.FeatureNotSupported, "the query computes a value of an unsupported type (%d)", id)
	}
	return schema.Of(kind), nil
}
