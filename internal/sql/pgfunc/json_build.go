package pgfunc

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/nested"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

func init() {
	convert := func(env *Env, types []schema.Type, args []any) (any, error) { return toJSON(env, types[0], args[0]) }
	for _, f := range []Function{
		inGo("to_json", takes(Any), JSON, convert),
		inGo("json_build_array", takes(Any), JSON, buildJSONArray).variadic().seeingNulls(),
		inGo("json_build_object", takes(Any), JSON, buildJSONObject).variadic().seeingNulls(),
		inGo("json_object", takes(TextArray), JSON, jsonObject),
		inGo("json_object", takes(TextArray, TextArray), JSON, jsonObject),
	} {
		normal := f.named(strings.Replace(f.Name, "json", "jsonb", 1))
		normal.Returns, normal.Call = JSONB, asJSONB(f.Call)
		register(f, normal)
	}
	register(
		inGo("row_to_json", takes(Any), JSON, convert),
		inGo("array_to_json", takes(AnyArray), JSON, convert),

		// Databricks' constructors, for writing to nested and variant columns.
		inGo("named_struct", takes(Any), JSONB, asJSONB(buildJSONObject)).variadic().seeingNulls(),
		inGo("map", takes(Any), JSONB, asJSONB(buildJSONObject)).variadic().seeingNulls(),
		inGo("parse_json", takes(Text), JSONB, try1(normalizeJSON)),
		inGo("try_parse_json", takes(Text), JSONB, pure1(func(text string) any {
			if normal, err := normalizeJSON(text); err == nil {
				return normal
			}
			return nil
		})),
		// Like a column, array() is a PostgreSQL array if it holds scalars, and jsonb otherwise.
		inSQL("array", takes(Text), TextArray, "[$*]").variadic().seeingNulls(),
		inSQL("array", takes(AnyElement, AnyElement), AnyArray, "[$*]").variadic().seeingNulls(),
	)
	for _, t := range takes(JSONB, TextArray, Int4Array) {
		register(inGo("array", takes(t, t), JSONB, asJSONB(buildJSONArray)).variadic().seeingNulls())
	}
}

func normalizeJSON(text string) (any, error) { return pgvalue.ParseText(JSONB, text, nil) }

func asJSONB(call callFunc) callFunc {
	return func(env *Env, types []schema.Type, args []any) (any, error) {
		text, err := call(env, types, args)
		if err != nil {
			return nil, err
		}
		return normalizeJSON(text.(string))
	}
}

func quoteJSON(text string) string { return string(nested.AppendString(nil, text)) }

// toJSON writes a value as to_json does.
func toJSON(env *Env, t schema.Type, value any) (string, error) {
	switch value := value.(type) {
	case nil:
		return "null", nil
	case bool:
		return strconv.FormatBool(value), nil
	case []any:
		return compactJSON.array(env, value, func(int) schema.Type { return t.Element() })
	}
	style := env.Style
	style.DateFormat = pgvalue.ISODates // whatever DateStyle says
	text, err := outputText(&style, t, value)
	if err != nil || t.Kind == schema.JSON {
		return text, err
	}
	return string(jsonScalarWriter[string](t)(nil, text)), nil
}

// jsonScalarWriter returns what appends a value as a JSON number or string, given its text with ISO dates.
func jsonScalarWriter[T string | []byte](t schema.Type) func(dst []byte, text T) []byte {
	switch {
	case CategoryOf(t) == NumberCategory && t.Alias != OID.Alias:
		return func(dst []byte, text T) []byte {
			if startsWithDigit(strings.TrimPrefix(string(text), "-")) {
				return append(dst, text...)
			}
			return nested.AppendString(dst, text) // NaN or an infinity
		}
	case t.Kind == schema.Timestamp || t.Kind == schema.TimestampNTZ:
		return func(dst []byte, text T) []byte { return nested.AppendString(dst, isoTimestamp(string(text))) }
	}
	return nested.AppendString[T]
}

// isoTimestamp respells PostgreSQL's text with a T, and with minutes in the offset.
func isoTimestamp(text string) string {
	date, clock, finite := strings.Cut(text, " ")
	if !finite {
		return text
	}
	if at := strings.IndexAny(clock, "+-"); at >= 0 && !strings.Contains(clock[at:], ":") {
		clock = clock[:at+3] + ":00" + clock[at+3:]
	}
	return date + "T" + clock
}

func (s jsonStyle) array(env *Env, values []any, typeOf func(place int) schema.Type) (string, error) {
	members := make([]jsonMember, len(values))
	for i, value := range values {
		text, err := toJSON(env, typeOf(i), value)
		if err != nil {
			return "", err
		}
		members[i].value = text
	}
	return s.join('[', members)
}

func buildJSONArray(env *Env, types []schema.Type, args []any) (any, error) {
	return builtJSON.array(env, args, func(i int) schema.Type { return types[i] })
}

func buildJSONObject(env *Env, types []schema.Type, args []any) (any, error) {
	if len(args)%2 != 0 {
		return nil, invalidArgument("argument list must have even number of elements")
	}
	members := make([]jsonMember, len(args)/2)
	for i := range members {
		key, keyErr := toJSONKey(env, types[2*i], args[2*i])
		value, valueErr := toJSON(env, types[2*i+1], args[2*i+1])
		if err := cmp.Or(keyErr, valueErr); err != nil {
			return nil, err
		}
		members[i] = jsonMember{key, value}
	}
	return builtJSON.join('{', members)
}

func toJSONKey(env *Env, t schema.Type, value any) (string, error) {
	switch {
	case value == nil:
		return "", pgerr.New(pgerrcode.NullValueNotAllowedDataException, "null value not allowed for object key")
	case t.Kind == schema.JSON || t.Nested():
		return "", invalidArgument("key value must be scalar, not array, composite, or json")
	}
	key, err := toJSON(env, t, value)
	if err == nil && key[0] != '"' {
		key = `"` + key + `"`
	}
	return key, err
}

// jsonObject takes keys and values by turns in one array, or in an array each.
func jsonObject(env *Env, _ []schema.Type, args []any) (any, error) {
	items := args[0].([]any)
	if len(args) == 2 {
		keys, values := items, args[1].([]any)
		if len(keys) != len(values) {
			return nil, pgerr.New(pgerrcode.ArraySubscriptError, "mismatched array dimensions")
		}
		items = nil
		for i, key := range keys {
			items = append(items, key, values[i])
		}
	}
	if len(items)%2 != 0 {
		return nil, pgerr.New(pgerrcode.ArraySubscriptError, "array must have even number of elements")
	}
	return buildJSONObject(env, slices.Repeat(takes(Text), len(items)), items)
}
