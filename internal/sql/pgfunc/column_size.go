package pgfunc

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// pg_column_size gives the bytes that PostgreSQL would need for a value, without compression. A value of
// variable length starts with that length in four bytes, which in a table or a row shrink to one if it is short.

const (
	lengthBytes  = 4
	longestShort = 126
	// rowHeader and arrayHeader come before the bits that mark NULLs, if there are any.
	rowHeader, arrayHeader, emptyArray = 23, 24, 16
)

func init() {
	measure := func(isStored bool) callFunc {
		return func(_ *Env, types []schema.Type, args []any) (any, error) {
			size, _ := datumSize(types[0], args[0], isStored)
			return int64(size), nil
		}
	}
	f := inGo("pg_column_size", takes(Any), Int4, measure(false))
	f.Specialize = func(_ *Env, args []Operand) (Function, error) { return Function{Call: measure(args[0].IsStored)}, nil }
	register(f)
}

func alignTo(size, alignment int) int { return (size + alignment - 1) / alignment * alignment }

// datumSize also returns the multiple at which the value must start.
func datumSize(t schema.Type, value any, mayShorten bool) (size, alignment int) {
	switch builtin, _ := schema.ByOID(t.OID()); {
	case builtin.Size > 0 && (t.Kind == schema.UUID || t.Alias == pgtype.NameOID):
		return int(builtin.Size), 1
	case builtin.Size > 0:
		return int(builtin.Size), min(int(builtin.Size), 8)
	}
	size, alignment = contentSize(t, value)
	if mayShorten && size <= longestShort {
		return 1 + size, 1
	}
	return lengthBytes + size, alignment
}

// contentSize is what follows the length.
func contentSize(t schema.Type, value any) (size, alignment int) {
	switch text, _ := value.(string); {
	case t.Kind == schema.Struct || t.Kind == schema.List:
		return compositeSize(t, value.([]any))
	case Is(t, Numeric):
		text, _ = pgvalue.Format(t, value, nil) // every numeric has one
		return numericSize(text), 4
	case Is(t, JSONB):
		document := gjson.Parse(text)
		if !document.IsObject() && !document.IsArray() { // a scalar is held as an array of it
			document = gjson.Parse("[" + text + "]")
		}
		return jsonbEnd(0, document), 4
	case t.Alias == pgtype.InetOID && strings.Contains(text, ":"):
		return 2 + 16, 4
	case t.Alias == pgtype.InetOID:
		return 2 + 4, 4
	default:
		return len(text), 4
	}
}

func compositeSize(t schema.Type, items []any) (size, alignment int) {
	isRow := t.Kind == schema.Struct
	size, alignment = arrayHeader, 4
	if isRow {
		size, alignment = rowHeader, 8
	} else if len(items) == 0 {
		size = emptyArray
	}
	if slices.Contains(items, nil) {
		size += (len(items) + 7) / 8
	}
	size = alignTo(size, 8)
	for i, item := range items {
		if item == nil {
			continue
		}
		itemSize, itemAlignment := datumSize(t.Fields[min(i, len(t.Fields)-1)].Type, item, isRow)
		if size = alignTo(size, itemAlignment) + itemSize; !isRow {
			size, alignment = alignTo(size, itemAlignment), max(alignment, itemAlignment)
		}
	}
	return size - lengthBytes, alignment
}

// numericSize counts two bytes for each group of four digits from the point, without groups of zeros at either end.
// They follow a header of two bytes, or of four if the scale or the first group's place is 64 or more.
func numericSize(text string) int {
	whole, fraction, _ := strings.Cut(strings.TrimLeft(text, "-0"), ".")
	padding := alignTo(len(whole), 4) - len(whole)
	first, last := strings.IndexAny(whole+fraction, "123456789"), strings.LastIndexAny(whole+fraction, "123456789")
	size := 2
	if len(fraction) > 63 || len(whole) > 4*64 {
		size = 4
	}
	if first < 0 {
		return size
	}
	return size + 2*((padding+last)/4-(padding+first)/4+1)
}

// jsonbEnd returns where a value ends that starts at an offset. A container has four bytes for itself and for
// each key and value, and then their contents.
func jsonbEnd(offset int, value gjson.Result) int {
	switch value.Type {
	case gjson.String:
		return offset + len(value.Str)
	case gjson.Number:
		return alignTo(offset, 4) + lengthBytes + numericSize(value.Raw)
	case gjson.JSON:
		var members []gjson.Result
		offset = alignTo(offset, 4) + 4
		for key, member := range value.ForEach {
			if offset, members = offset+4, append(members, member); key.Type == gjson.String {
				offset += 4 + len(key.Str)
			}
		}
		for _, member := range members {
			offset = jsonbEnd(offset, member)
		}
	}
	return offset
}
