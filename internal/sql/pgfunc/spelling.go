package pgfunc

import (
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// DuckDB holds jsonb as text, in which 2.0 differs from 2 and 10 comes before 9. So it is given
// something else to compare: a canonical text for equality, and a key for order. In a Varying too,
// 2.0 differs from 2. It serves for both once its scale is trimmed.

// SpelledFreely reports whether a type is jsonb or Varying, or an array or a row that has some.
func SpelledFreely(t schema.Type) bool {
	return t.Kind == schema.JSON && t.Alias == 0 || IsVarying(t) ||
		slices.ContainsFunc(t.Fields, func(f schema.Field) bool { return SpelledFreely(f.Type) })
}

// Canonical returns the function that spells equal values of a type alike.
func Canonical(t schema.Type) *Function {
	return new(respelling("CANONICAL", t, JSONB, appendCanonical).that(Respells))
}

// SortKey returns the function that gives what sorts as PostgreSQL sorts a type.
func SortKey(t schema.Type) *Function { return respelling("SORT KEY", t, Bytea, appendSortKey) }

// respelling defines a function that trims each Varying within a value, and converts each jsonb to another type.
func respelling(name string, t, jsonAs schema.Type, convert func(dst, text []byte) []byte) *Function {
	if IsVarying(t) {
		convert = numeric.AppendTrimmed
	}
	f := &Function{Name: name, Returns: withJSONAs(t, jsonAs), Call: pure1(func(value any) any { return respell(t, value, convert) })}
	if !t.Nested() {
		f.Batch = func(args *schema.Batch, out *schema.Vector) error {
			for row := range args.Len {
				if texts := args.Columns[0]; texts.IsNull(row) {
					out.Append(nil)
				} else {
					out.AppendWith(func(dst []byte) []byte { return convert(dst, texts.Bytes(row)) })
				}
			}
			return nil
		}
	}
	return f
}

func withJSONAs(t, to schema.Type) schema.Type {
	if Is(t, JSONB) {
		return to
	}
	t.Fields = slices.Clone(t.Fields)
	for i, field := range t.Fields {
		t.Fields[i].Type = withJSONAs(field.Type, to)
	}
	return t
}

func respell(t schema.Type, value any, convertJSON func(dst, text []byte) []byte) any {
	switch text, isScalar := value.(string); {
	case value == nil || !SpelledFreely(t):
		return value
	case IsVarying(t):
		return string(numeric.AppendTrimmed(nil, []byte(text)))
	case isScalar:
		return string(convertJSON(nil, []byte(text)))
	}
	parts := slices.Clone(value.([]any))
	for i, part := range parts {
		parts[i] = respell(t.Fields[min(i, len(t.Fields)-1)].Type, part, convertJSON)
	}
	return parts
}

// DistinctItems returns the function that sorts an array of jsonb or Varying, and keeps the shortest of equal values.
func DistinctItems(t schema.Type, descending, nullsFirst bool) *Function {
	return &Function{Name: "DISTINCT ITEMS", Returns: schema.ListOf(t), Call: pure1(func(items []any) []any {
		byKey, keys := make(map[string]string), []string{}
		for _, item := range items {
			text, ok := item.(string)
			if !ok {
				continue
			}
			key := respell(t, text, appendSortKey).(string)
			if known, seen := byKey[key]; !seen {
				byKey[key], keys = text, append(keys, key)
			} else if len(text) < len(known) {
				byKey[key] = text
			}
		}
		if slices.Sort(keys); descending {
			slices.Reverse(keys)
		}
		sorted := make([]any, len(keys))
		for i, key := range keys {
			sorted[i] = byKey[key]
		}
		switch {
		case !slices.Contains(items, nil):
			return sorted
		case nullsFirst:
			return append([]any{nil}, sorted...)
		}
		return append(sorted, nil)
	})}
}
