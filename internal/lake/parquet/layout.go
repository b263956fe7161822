package parquet

import (
	"reflect"

	"github.com/DataDog/zstd"
	"github.com/jackc/pgerrcode"
	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// The most digits that a decimal stored as an integer can have.
const int32Digits, int64Digits = 9, 18

var variantParts = []schema.Field{
	{Name: "metadata", Type: schema.Of(schema.Binary), NotNull: true},
	{Name: "value", Type: schema.Of(schema.Binary), NotNull: true},
}

// layOut returns how a field is stored, and what takes its values apart.
func (w *Writer) layOut(field schema.Field, at levels) (pq.Field, *disassembler, error) {
	if !field.NotNull {
		at.definition++
	}
	d := &disassembler{writer: w, field: field, levels: at}
	firstLeaf := len(w.leaves)
	stored, err := d.storedType()
	if err != nil {
		return nil, nil, err
	}
	d.leaves = w.leaves[firstLeaf:]
	if len(d.leaves) == 0 || at.definition > maxSchemaDepth/2 {
		return nil, nil, pgerr.New(pgerrcode.FeatureNotSupported, "%q is an empty struct or is nested too deeply to be stored", field.Name)
	}
	if !field.NotNull {
		stored = pq.Optional(stored)
	}
	if field.ID != 0 {
		stored = pq.FieldID(stored, int(field.ID))
	}
	if len(field.Physical) > 0 {
		return namedNode{stored, field.Physical[0]}, d, nil
	}
	return namedNode{stored, field.Name}, d, nil
}

func (d *disassembler) storedType() (pq.Node, error) {
	t := d.field.Type
	renamed := func(i int, name string) schema.Field {
		part := t.Fields[i]
		part.Physical, part.NotNull = []string{name}, part.NotNull || name == "key"
		return part
	}
	switch t.Kind {
	case schema.Struct:
		return d.group(nil, d.levels, t.Fields...)
	case schema.Variant:
		return d.group(pq.Variant().Type(), d.levels, variantParts...)
	case schema.List:
		return d.repeatedGroup(pq.List(pq.String()).Type(), "list", renamed(0, "element"))
	case schema.Map:
		return d.repeatedGroup(pq.Map(pq.String(), pq.String()).Type(), "key_value", renamed(0, "key"), renamed(1, "value"))
	}
	d.writer.leaves = append(d.writer.leaves, &leafBuffer{column: len(d.writer.leaves)})
	return leafType(t)
}

func (d *disassembler) group(annotation pq.Type, at levels, fields ...schema.Field) (pq.Node, error) {
	group := orderedGroup{annotation: annotation}
	for _, field := range fields {
		stored, child, err := d.writer.layOut(field, at)
		if err != nil {
			return nil, err
		}
		group.fields, d.children = append(group.fields, stored), append(d.children, child)
	}
	return group, nil
}

func (d *disassembler) repeatedGroup(annotation pq.Type, name string, fields ...schema.Field) (pq.Node, error) {
	items, err := d.group(nil, levels{d.repetition + 1, d.definition + 1}, fields...)
	return orderedGroup{annotation: annotation, fields: []pq.Field{namedNode{pq.Repeated(items), name}}}, err
}

func leafType(t schema.Type) (pq.Node, error) {
	switch t.Kind {
	case schema.Bool, schema.Void:
		return pq.Leaf(pq.BooleanType), nil
	case schema.Int8, schema.Int16, schema.Int32:
		return pq.Int(8 << (t.Kind - schema.Int8)), nil
	case schema.Int64:
		return pq.Encoded(pq.Int(64), &pq.DeltaBinaryPacked), nil
	case schema.Float32:
		return pq.Leaf(pq.FloatType), nil
	case schema.Float64:
		return pq.Leaf(pq.DoubleType), nil
	case schema.String:
		return pq.Encoded(pq.String(), &pq.RLEDictionary), nil
	case schema.Binary:
		return pq.Encoded(pq.Leaf(pq.ByteArrayType), &pq.RLEDictionary), nil
	case schema.UUID:
		return pq.UUID(), nil
	case schema.Date:
		return pq.Date(), nil
	case schema.Time:
		return pq.TimeAdjusted(pq.Microsecond, false), nil
	case schema.Timestamp, schema.TimestampNTZ:
		return pq.Encoded(pq.TimestampAdjusted(pq.Microsecond, t.Kind == schema.Timestamp), &pq.DeltaBinaryPacked), nil
	case schema.Decimal:
		switch {
		case t.Precision > int64Digits:
			return pq.Decimal(t.Scale, t.Precision, pq.FixedLenByteArrayType(16)), nil
		case t.Precision > int32Digits:
			return pq.Decimal(t.Scale, t.Precision, pq.Int64Type), nil
		case t.Precision > 0:
			return pq.Decimal(t.Scale, t.Precision, pq.Int32Type), nil
		}
	}
	return nil, pgerr.New(pgerrcode.FeatureNotSupported, "type %s cannot be stored in a data file", t)
}

// orderedGroup keeps its fields in the table's order, where parquet-go's Group sorts them.
type orderedGroup struct {
	pq.Group
	annotation pq.Type
	fields     []pq.Field
}

func (g orderedGroup) Fields() []pq.Field { return g.fields }

func (g orderedGroup) Type() pq.Type {
	if g.annotation != nil {
		return g.annotation
	}
	return g.Group.Type()
}

type namedNode struct {
	pq.Node
	name string
}

func (n namedNode) Name() string { return n.name }

// Value is for writing Go structs, which Writer does not do.
func (namedNode) Value(reflect.Value) reflect.Value { return reflect.Value{} }

// zstdCodec lets parquet-go compress with the reference library.
type zstdCodec struct{ level int }

func (zstdCodec) String() string { return format.Zstd.String() }

func (zstdCodec) CompressionCodec() format.CompressionCodec { return format.Zstd }

func (c zstdCodec) Encode(dst, src []byte) ([]byte, error) {
	context := zstdContexts.Get().(zstd.Ctx)
	defer zstdContexts.Put(context)
	return context.CompressLevel(dst[:0], src, c.level)
}

func (zstdCodec) Decode(dst, src []byte) ([]byte, error) { return zstd.Decompress(dst[:0], src) }
