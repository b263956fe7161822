package delta

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

var errTooDeep = pgerr.New(pgerrcode.ProgramLimitExceeded, "its type is nested more than %d deep", maxTypeDepth)

// typeJSON is a type in a table's schemaString: the name of a scalar type, or an object.
type typeJSON struct {
	scalar string
	nestedJSON
}

type nestedJSON struct {
	Type              string      `json:"type"`
	Fields            []fieldJSON `json:"fields,omitempty"`
	ElementType       *typeJSON   `json:"elementType,omitempty"`
	ContainsNull      *bool       `json:"containsNull,omitempty"`
	KeyType           *typeJSON   `json:"keyType,omitempty"`
	ValueType         *typeJSON   `json:"valueType,omitempty"`
	ValueContainsNull *bool       `json:"valueContainsNull,omitempty"`
}

type fieldJSON struct {
	Name     string        `json:"name"`
	Type     *typeJSON     `json:"type"`
	Nullable *bool         `json:"nullable"`
	Metadata fieldMetadata `json:"metadata"`
}

// fieldMetadata has the annotations of a field that readers or writers must respect.
type fieldMetadata struct {
	ID           int32  `json:"delta.columnMapping.id,omitempty"`
	PhysicalName string `json:"delta.columnMapping.physicalName,omitempty"`
	TypeChanges  []struct {
		FromType, ToType string
	} `json:"delta.typeChanges,omitempty"`
	CharType string `json:"__CHAR_VARCHAR_TYPE_STRING,omitempty"`

	Invariant     any `json:"delta.invariants,omitempty"`
	Generated     any `json:"delta.generationExpression,omitempty"`
	IdentityStart any `json:"delta.identity.start,omitempty"`
	Default       any `json:"CURRENT_DEFAULT,omitempty"`

	// Filler binds no other writer, so unlike Delta's defaults and identities it locks none out.
	Filler schema.Filler `json:"pgsearch.default,omitzero"`
}

func (t *typeJSON) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &t.scalar)
	}
	return json.Unmarshal(data, &t.nestedJSON)
}

func (t *typeJSON) MarshalJSON() ([]byte, error) {
	if t.scalar != "" {
		return json.Marshal(t.scalar)
	}
	return json.Marshal(t.nestedJSON)
}

var scalarKinds = map[string]schema.Kind{
	"void": schema.Void, "boolean": schema.Bool, "byte": schema.Int8, "short": schema.Int16,
	"integer": schema.Int32, "long": schema.Int64, "float": schema.Float32, "double": schema.Float64,
	"string": schema.String, "binary": schema.Binary, "date": schema.Date, "timestamp": schema.Timestamp,
	"timestamp_ntz": schema.TimestampNTZ, "variant": schema.Variant,
}

func scalarType(name string) (schema.Type, bool) {
	if kind, ok := scalarKinds[name]; ok {
		return schema.Of(kind), true
	}
	if maxLength(name) > 0 {
		return schema.Of(schema.String), true
	}
	t := schema.Type{Kind: schema.Decimal, Precision: 10}
	if name == "decimal" {
		return t, true
	}
	_, err := fmt.Sscanf(strings.ReplaceAll(name, " ", ""), "decimal(%d,%d)", &t.Precision, &t.Scale)
	return t, err == nil && 0 <= t.Scale && t.Scale <= t.Precision && 0 < t.Precision && t.Precision <= schema.MaxPrecision
}

// maxLength returns the n of char(n) or varchar(n), or else 0.
func maxLength(typeName string) (n int) {
	if _, err := fmt.Sscanf(strings.TrimPrefix(typeName, "var"), "char(%d)", &n); err != nil {
		return 0
	}
	return n
}

// canWiden reports whether the protocol lets a column change between two scalar types.
func canWiden(fromName, toName string) bool {
	from, fromKnown := scalarType(fromName)
	to, toKnown := scalarType(toName)
	if !fromKnown || !toKnown {
		return false
	}
	integer := schema.Int8 <= from.Kind && from.Kind <= schema.Int64
	switch to.Kind {
	case schema.Int16, schema.Int32, schema.Int64:
		return integer && from.Kind <= to.Kind
	case schema.Float64:
		return from.Kind == schema.Float32 || integer && from.Kind != schema.Int64
	case schema.TimestampNTZ:
		return from.Kind == schema.Date
	case schema.Decimal:
		if from.Kind == schema.Int64 {
			from.Precision = 20
		} else if integer {
			from.Precision = 10
		}
		return from.Precision > 0 && to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
	}
	return from.Kind == to.Kind
}

// schemaReader turns a schemaString into fields.
type schemaReader struct {
	// mapping is the table's column mapping mode.
	mapping string
	// forWriting asks for fields as data files hold them, under their physical names and with ids.
	forWriting bool
	// rules collects what writers must enforce on new rows, in words.
	rules []string
}

func (r *schemaReader) fields(fields []fieldJSON, depth int) ([]schema.Field, error) {
	converted := make([]schema.Field, len(fields))
	for i, f := range fields {
		field, err := r.field(f, depth)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
		converted[i] = field
	}
	return converted, nil
}

func (r *schemaReader) field(f fieldJSON, depth int) (schema.Field, error) {
	field, err := r.part(f.Name, f.Type, f.Nullable, depth)
	if err != nil {
		return field, err
	}
	for _, change := range f.Metadata.TypeChanges {
		if change.FromType != "void" && !canWiden(change.FromType, change.ToType) {
			return field, unsupported("its change of type from %s to %s is not supported", change.FromType, change.ToType)
		}
	}
	r.noteRules(f, depth)
	field.Filler = f.Metadata.Filler
	switch m := f.Metadata; {
	case r.mapping == noMapping:
	case m.PhysicalName == "" || r.mapping == mappingByID && m.ID == 0:
		return field, deltalog.Damaged("it lacks the annotations of column mapping")
	case r.forWriting:
		field.Name, field.ID = m.PhysicalName, m.ID
	case r.mapping == mappingByID:
		field.ID, field.Physical = m.ID, []string{}
	default:
		field.Physical = []string{m.PhysicalName}
	}
	return field, nil
}

func (r *schemaReader) noteRules(f fieldJSON, depth int) {
	note := func(inForce bool, rule string) {
		if inForce {
			r.rules = append(r.rules, fmt.Sprintf(rule, f.Name))
		}
	}
	m := f.Metadata
	note(m.Invariant != nil, "invariants (on column %q)")
	note(m.Generated != nil, "generatedColumns (column %q)")
	note(m.IdentityStart != nil, "identityColumns (column %q)")
	note(m.Default != nil, "allowColumnDefaults (column %q)")
	note(m.CharType != "" && (depth > 0 || maxLength(m.CharType) == 0), "a length limit inside a nested type (%q)")
}

func (r *schemaReader) part(name string, t *typeJSON, nullable *bool, depth int) (field schema.Field, err error) {
	field = schema.Field{Name: name, NotNull: nullable != nil && !*nullable}
	var known bool
	switch {
	case t == nil:
		return field, deltalog.Damaged("it has no type")
	case depth > maxTypeDepth:
		return field, errTooDeep
	case t.Type == "struct":
		field.Type.Kind = schema.Struct
		field.Type.Fields, err = r.fields(t.Fields, depth+1)
	case t.Type == "array":
		field.Type = schema.ListOf(schema.Type{})
		field.Type.Fields[0], err = r.part("element", t.ElementType, t.ContainsNull, depth+1)
	case t.Type == "map":
		field.Type = schema.Type{Kind: schema.Map, Fields: make([]schema.Field, 2)}
		field.Type.Fields[0], err = r.part("key", t.KeyType, new(false), depth+1)
		if err == nil {
			field.Type.Fields[1], err = r.part("value", t.ValueType, t.ValueContainsNull, depth+1)
		}
	default:
		field.Type, known = scalarType(t.scalar)
		if !known {
			err = unsupported("the Delta type %q is not supported", t.scalar+t.Type)
		}
	}
	return field, err
}

func unsupported(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerrcode.FeatureNotSupported, format, args...)
}
