package command

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
)

// typeNames has Databricks' and PostgreSQL's names. Where they disagree, as on FLOAT and
// TIMESTAMP, Databricks' meaning holds.
var typeNames = map[string]schema.Kind{
	"boolean": schema.Bool, "bool": schema.Bool,
	"tinyint": schema.Int8, "byte": schema.Int8,
	"smallint": schema.Int16, "short": schema.Int16, "int2": schema.Int16,
	"int": schema.Int32, "integer": schema.Int32, "int4": schema.Int32,
	"bigint": schema.Int64, "long": schema.Int64, "int8": schema.Int64,
	"float": schema.Float32, "real": schema.Float32, "float4": schema.Float32,
	"double": schema.Float64, "float8": schema.Float64,
	"decimal": schema.Decimal, "dec": schema.Decimal, "numeric": schema.Decimal,
	"string": schema.String, "text": schema.String, "varchar": schema.String, "char": schema.String, "character": schema.String,
	"binary": schema.Binary, "bytea": schema.Binary,
	"date":      schema.Date,
	"timestamp": schema.Timestamp, "timestamptz": schema.Timestamp, "timestamp_ltz": schema.Timestamp,
	"timestamp_ntz": schema.TimestampNTZ,
	"variant":       schema.Variant, "json": schema.Variant, "jsonb": schema.Variant,
	"array": schema.List, "map": schema.Map, "struct": schema.Struct,
}

// DefaultDecimal is a decimal column of no declared size. Databricks' DECIMAL(10,0) would silently
// round what a PostgreSQL user expects to keep.
var DefaultDecimal = schema.Type{Kind: schema.Decimal, Precision: schema.MaxPrecision, Scale: 18}

// typesThatDeltaLacks are PostgreSQL's types that no Delta column can have.
var typesThatDeltaLacks = []string{"uuid", "time", "timetz", "interval", "inet", "cidr", "money", "xml"}

// temporaryTypes are those of them that a temporary table can have.
var temporaryTypes = map[string]schema.Type{"uuid": pgfunc.UUID, "time": schema.Of(schema.Time), "inet": pgfunc.Inet, "cidr": pgfunc.Inet}

func (r *reader) columnType(depth int) schema.Type {
	if depth > maxTypeDepth {
		r.fail(pgerr.New(pgerrcode.ProgramLimitExceeded, "a type may nest %d levels", maxTypeDepth))
	}
	isFloat, isTimestamp := r.peek().Is("FLOAT"), r.peek().Is("TIMESTAMP")
	t := r.typeName()
	switch t.Kind {
	case schema.Time:
		r.size()
		r.accept("WITHOUT TIME ZONE")
	case schema.Float32:
		const realBits = 24
		if bits := r.size(); bits > realBits || bits == 0 && isFloat && r.inTemporary {
			t.Kind = schema.Float64
		}
	case schema.List, schema.Map, schema.Struct:
		t.Fields = r.nestedFields(t.Kind, depth+1)
	case schema.Decimal:
		t.Precision, t.Scale = r.decimalSize()
	case schema.Float64:
		r.accept("PRECISION")
	case schema.String:
		r.accept("VARYING")
		r.size()
	case schema.Timestamp:
		r.size()
		if !r.accept("WITH TIME ZONE") && (r.accept("WITHOUT TIME ZONE") || isTimestamp && r.inTemporary) {
			t.Kind = schema.TimestampNTZ
		}
	}
	if r.accept("[ ]") {
		return schema.ListOf(t)
	}
	return t
}

func (r *reader) typeName() schema.Type {
	name := strings.ToLower(r.peek().Text)
	kind, known := typeNames[name]
	switch t, isTemporary := temporaryTypes[name]; {
	case isTemporary && r.inTemporary:
		r.next()
		return t
	case slices.Contains(typesThatDeltaLacks, name):
		r.fail(unsupported("a column of type %s", name).WithHint("Delta has no such type. Use STRING or BIGINT."))
	case !known && (name == "" || name == "," || name == ")"):
		r.failExpecting("a type")
	case !known:
		r.fail(pgerr.New(pgerrcode.UndefinedObject, "type %q does not exist", name).
			WithHint("Columns can be STRING, BOOLEAN, INT, BIGINT, DOUBLE, DECIMAL(p,s), DATE, TIMESTAMP, BINARY, VARIANT, ARRAY<…>, MAP<…> or STRUCT<…>."))
	}
	r.next()
	return schema.Of(kind)
}

// size reads a length or a precision, which the lake does not keep, and returns 0 if there is none.
func (r *reader) size() (n int) {
	if r.accept("(") {
		n = r.integer()
		r.expect(")")
	}
	return n
}

func (r *reader) decimalSize() (precision, scale int) {
	if !r.accept("(") {
		return DefaultDecimal.Precision, DefaultDecimal.Scale
	}
	precision = r.integer()
	if r.accept(",") {
		scale = r.integer()
	}
	if precision < 1 || precision > schema.MaxPrecision || scale > precision {
		r.fail(pgerr.New(pgerrcode.InvalidParameterValue,
			"a decimal's precision must be 1 to %d, and its scale at most that", schema.MaxPrecision))
	}
	r.expect(")")
	return precision, scale
}

func (r *reader) nestedFields(kind schema.Kind, depth int) (fields []schema.Field) {
	r.expect("<")
	switch kind {
	case schema.List:
		fields = schema.ListOf(r.columnType(depth)).Fields
		fields[0].NotNull = r.accept("NOT NULL")
	case schema.Map:
		key := schema.Field{Name: "key", Type: r.columnType(depth), NotNull: true}
		r.expect(",")
		fields = []schema.Field{key, {Name: "value", Type: r.columnType(depth), NotNull: r.accept("NOT NULL")}}
	default:
		fields = list(r, func() schema.Field {
			name := r.word().Name // it will be a JSON key, whose case counts
			r.accept(":")
			return r.field(name, depth)
		})
	}
	r.closeAngle()
	return fields
}

// closeAngle reads one ">", which the scanner may have joined with others into an operator.
func (r *reader) closeAngle() {
	if next := r.peek(); strings.HasPrefix(next.Text, ">>") {
		r.tokens[0].Text, r.tokens[0].Start = next.Text[1:], next.Start+1
		return
	}
	r.expect(">")
}
