package schema

import "github.com/shopspring/decimal"

// Span is the half-open range of one value in a byte slice.
type Span struct{ Start, End uint32 }

// Vector holds one column of a batch. Which slices are used depends on the kind. A NULL row keeps
// its place in them, with a harmless value.
type Vector struct {
	Type Type
	Len  int
	// Nulls is empty if no row is NULL, and otherwise has Len entries.
	Nulls []bool

	Ints      []int64 // Bool (0 or 1), integers, Date, Time and timestamps
	Floats    []float64
	Decimals  []Int128
	Intervals []IntervalValue

	// String, Binary, UUID and JSON values are Spans of Data, which may hold other bytes too, so
	// that a decoded page needs no copy. If Codes is not empty, Spans is a dictionary and Codes
	// has each row's place in it.
	Data  []byte
	Spans []Span
	Codes []uint32

	// A List's or Map's row i is rows Offsets[i] to Offsets[i+1] of its children.
	Offsets []int32
	// Children follow Type.Fields. A Variant has two Binary children: metadata and value.
	Children []*Vector
}

// NewVector returns an empty vector to append to.
func NewVector(t Type) *Vector {
	v := &Vector{Type: t}
	for _, field := range t.Fields {
		v.Children = append(v.Children, NewVector(field.Type))
	}
	switch t.Kind {
	case List, Map:
		v.Offsets = []int32{0}
	case Variant:
		v.Children = []*Vector{NewVector(Of(Binary)), NewVector(Of(Binary))}
	}
	return v
}

// IsNull reports whether the row is NULL.
func (v *Vector) IsNull(row int) bool { return len(v.Nulls) > 0 && v.Nulls[row] }

// Bytes returns a row of a String, Binary, UUID or JSON vector without copying it.
func (v *Vector) Bytes(row int) []byte {
	if len(v.Codes) > 0 {
		row = int(v.Codes[row])
	}
	span := v.Spans[row]
	return v.Data[span.Start:span.End]
}

// Value copies a row out, as the Go type that its Kind names. It is not for hot loops.
func (v *Vector) Value(row int) any {
	if v.Type.Kind == Void || v.IsNull(row) {
		return nil
	}
	switch v.Type.Kind {
	case Bool:
		return v.Ints[row] != 0
	case Float32, Float64:
		return v.Floats[row]
	case Decimal:
		return v.Decimals[row].Decimal(v.Type.Scale)
	case Interval:
		return v.Intervals[row]
	case String, Binary, UUID, JSON:
		return string(v.Bytes(row))
	case Variant:
		return VariantValue{string(v.Children[0].Bytes(row)), string(v.Children[1].Bytes(row))}
	case Struct:
		return v.childValues(row)
	case List, Map:
		items := make([]any, 0, v.Offsets[row+1]-v.Offsets[row])
		for i := int(v.Offsets[row]); i < int(v.Offsets[row+1]); i++ {
			if v.Type.Kind == Map {
				items = append(items, v.childValues(i))
			} else {
				items = append(items, v.Children[0].Value(i))
			}
		}
		return items
	default:
		return v.Ints[row]
	}
}

func (v *Vector) childValues(row int) []any {
	values := make([]any, len(v.Children))
	for i, child := range v.Children {
		values[i] = child.Value(row)
	}
	return values
}

// Append adds a row. The value is nil or has the Go type that the Kind names. Like the other
// appending methods it needs a vector from NewVector.
func (v *Vector) Append(value any) {
	v.addRow(value == nil || v.Type.Kind == Void)
	switch v.Type.Kind {
	case Void:
	case Bool:
		v.Ints = append(v.Ints, boolToInt(orZero[bool](value)))
	case Float32, Float64:
		v.Floats = append(v.Floats, orZero[float64](value))
	case Decimal:
		v.Decimals = append(v.Decimals, Unscaled(orZero[decimal.Decimal](value), v.Type.Scale))
	case Interval:
		v.Intervals = append(v.Intervals, orZero[IntervalValue](value))
	case String, Binary, UUID, JSON:
		appendSpan(v, orZero[string](value))
	case Variant:
		variant := orZero[VariantValue](value)
		v.appendToChildren([]any{variant.Metadata, variant.Value})
	case Struct:
		if value == nil {
			value = make([]any, len(v.Children))
		}
		v.appendToChildren(value.([]any))
	case List, Map:
		for _, item := range orZero[[]any](value) {
			if v.Type.Kind == Map {
				v.appendToChildren(item.([]any))
			} else {
				v.Children[0].Append(item)
			}
		}
		v.Offsets = append(v.Offsets, int32(v.Children[0].Len))
	default:
		v.Ints = append(v.Ints, orZero[int64](value))
	}
}

// AppendBytes adds a non-NULL row to a String, Binary, UUID or JSON vector.
func (v *Vector) AppendBytes(value []byte) {
	v.addRow(false)
	appendSpan(v, value)
}

// AppendString is AppendBytes for a string.
func (v *Vector) AppendString(value string) {
	v.addRow(false)
	appendSpan(v, value)
}

// AppendWith is AppendBytes for the bytes that write appends.
func (v *Vector) AppendWith(write func(dst []byte) []byte) {
	v.addRow(false)
	start := len(v.Data)
	v.Data = write(v.Data)
	v.Spans = append(v.Spans, Span{uint32(start), uint32(len(v.Data))})
}

// AppendInt adds a non-NULL row to a vector that uses Ints.
func (v *Vector) AppendInt(value int64) {
	v.addRow(false)
	v.Ints = append(v.Ints, value)
}

// AppendFloat adds a non-NULL row to a vector that uses Floats.
func (v *Vector) AppendFloat(value float64) {
	v.addRow(false)
	v.Floats = append(v.Floats, value)
}

// AppendDecimal adds a non-NULL row to a Decimal vector.
func (v *Vector) AppendDecimal(unscaled Int128) {
	v.addRow(false)
	v.Decimals = append(v.Decimals, unscaled)
}

// AppendInts adds a non-NULL row to a List vector whose items use Ints.
func (v *Vector) AppendInts(items []int64) {
	v.addRow(false)
	for _, item := range items {
		v.Children[0].AppendInt(item)
	}
	v.Offsets = append(v.Offsets, int32(v.Children[0].Len))
}

// AppendVariant adds a non-NULL row to a Variant vector.
func (v *Vector) AppendVariant(metadata, value []byte) {
	v.addRow(false)
	v.Children[0].AppendBytes(metadata)
	v.Children[1].AppendBytes(value)
}

// AppendRow copies a row from a vector of the same type.
func (v *Vector) AppendRow(from *Vector, row int) {
	if from.Type.Kind == Void || from.IsNull(row) {
		v.Append(nil)
		return
	}
	v.addRow(false)
	switch v.Type.Kind {
	case Float32, Float64:
		v.Floats = append(v.Floats, from.Floats[row])
	case Decimal:
		v.Decimals = append(v.Decimals, from.Decimals[row])
	case Interval:
		v.Intervals = append(v.Intervals, from.Intervals[row])
	case String, Binary, UUID, JSON:
		appendSpan(v, from.Bytes(row))
	case Struct, Variant:
		for i, child := range v.Children {
			child.AppendRow(from.Children[i], row)
		}
	case List, Map:
		for i, child := range v.Children {
			for item := from.Offsets[row]; item < from.Offsets[row+1]; item++ {
				child.AppendRow(from.Children[i], int(item))
			}
		}
		v.Offsets = append(v.Offsets, int32(v.Children[0].Len))
	default:
		v.Ints = append(v.Ints, from.Ints[row])
	}
}

// Reset empties the vector and keeps its memory.
func (v *Vector) Reset() {
	v.Len = 0
	v.Nulls, v.Ints, v.Floats = v.Nulls[:0], v.Ints[:0], v.Floats[:0]
	v.Decimals, v.Intervals = v.Decimals[:0], v.Intervals[:0]
	v.Data, v.Spans, v.Codes = v.Data[:0], v.Spans[:0], v.Codes[:0]
	if len(v.Offsets) > 0 {
		v.Offsets = append(v.Offsets[:0], 0)
	}
	for _, child := range v.Children {
		child.Reset()
	}
}

func (v *Vector) addRow(null bool) {
	if null && len(v.Nulls) == 0 {
		v.Nulls = append(v.Nulls, make([]bool, v.Len)...)
	}
	if null || len(v.Nulls) > 0 {
		v.Nulls = append(v.Nulls, null)
	}
	v.Len++
}

func (v *Vector) appendToChildren(values []any) {
	for i, child := range v.Children {
		child.Append(values[i])
	}
}

func appendSpan[Text string | []byte](v *Vector, value Text) {
	start := len(v.Data)
	v.Data = append(v.Data, value...)
	v.Spans = append(v.Spans, Span{uint32(start), uint32(len(v.Data))})
}

// orZero gives the zero value for nil, and panics on a value of the wrong type.
func orZero[T any](value any) (typed T) {
	if value != nil {
		typed = value.(T)
	}
	return typed
}
