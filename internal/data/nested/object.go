package nested

import (
	"cmp"

	"github.com/parquet-go/parquet-go/variant"

	"github.com/pgsearch/pgsearch/internal/data/rawjson"
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// ObjectBuilder makes variants of objects whose members have been taken apart already. The zero value is ready.
type ObjectBuilder struct {
	builder  *variant.Builder
	names    variant.MetadataBuilder
	metadata []byte
	err      error
}

// Begin starts the next object.
func (o *ObjectBuilder) Begin() {
	if o.builder == nil {
		o.builder = variant.NewBuilderWithMetadata(&o.names)
	}
	o.names.Reset()
	o.builder.Reset()
	o.builder.BeginObject()
	o.err = nil
}

// Text adds a member that is a string.
func (o *ObjectBuilder) Text(name, value string) {
	o.builder.Field(name)
	o.builder.String(value)
}

// JSON adds a member from valid JSON.
func (o *ObjectBuilder) JSON(name, value string) {
	o.builder.Field(name)
	o.err = cmp.Or(o.err, buildValue(o.builder, &rawjson.Reader{Rest: value}, 2))
}

// AppendTo ends the object, and adds it to a vector of variants unless it repeats a key or is too deep.
func (o *ObjectBuilder) AppendTo(v *schema.Vector) error {
	o.builder.EndObject()
	value, err := o.builder.Bytes()
	if err = cmp.Or(o.err, err); err == nil {
		o.metadata = o.names.AppendTo(o.metadata[:0])
		v.AppendVariant(o.metadata, value)
	}
	return err
}
