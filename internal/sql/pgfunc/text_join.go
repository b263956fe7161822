package pgfunc

import (
	"slices"
	"strings"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

func init() {
	register(
		inGo("concat", takes(Any, Any), Text, func(env *Env, types []schema.Type, args []any) (any, error) {
			return joinValues(env, types, args, "", nil)
		}).variadic().seeingNulls().that(Prints),
		inGo("concat_ws", takes(Text, Any, Any), Text, func(env *Env, types []schema.Type, args []any) (any, error) {
			if args[0] == nil {
				return nil, nil
			}
			return joinValues(env, types[1:], args[1:], args[0].(string), nil)
		}).variadic().seeingNulls().that(Prints),
		inGo("array_to_string", takes(AnyArray, Text, Text), Text, arrayToString).withDefaults(nil).seeingNulls().that(Prints),
		inGo("string_to_array", takes(Text, Text, Text), TextArray, stringToArray).withDefaults(nil).seeingNulls(),
		inGo("string_to_table", takes(Text, Text, Text), Text, stringToArray).withDefaults(nil).seeingNulls().returningSet(),
	)
}

// outputText returns a value as a client would see it.
func outputText(style *pgvalue.Style, t schema.Type, value any) (string, error) {
	if t.Kind == schema.String {
		return value.(string), nil
	}
	return pgvalue.Format(t, value, style)
}

// joinValues leaves out NULLs, unless nullText is a string to write for them.
func joinValues(env *Env, types []schema.Type, values []any, separator string, nullText any) (any, error) {
	parts, size := make([]string, 0, len(values)), 0
	for i, value := range values {
		text, shown := nullText.(string)
		if value != nil {
			var err error
			if text, err = outputText(&env.Style, types[i], value); err != nil {
				return nil, err
			}
		} else if !shown {
			continue
		}
		parts, size = append(parts, text), size+len(text)+len(separator)
	}
	if err := CheckResultBytes(int64(size)); err != nil {
		return nil, err
	}
	return strings.Join(parts, separator), nil
}

func arrayToString(env *Env, types []schema.Type, args []any) (any, error) {
	if args[0] == nil || args[1] == nil {
		return nil, nil
	}
	items := args[0].([]any)
	return joinValues(env, slices.Repeat(takes(types[0].Element()), len(items)), items, args[1].(string), args[2])
}

// stringToArray splits into characters at a NULL delimiter, and not at all at an empty one.
func stringToArray(_ *Env, _ []schema.Type, args []any) (any, error) {
	text, found := args[0].(string)
	if !found {
		return nil, nil
	}
	delimiter, _ := args[1].(string)
	parts := strings.SplitSeq(text, delimiter)
	if args[1] == "" {
		parts = slices.Values([]string{text})
	}
	items := []any{}
	if text == "" {
		return items, nil
	}
	for part := range parts {
		items = append(items, part)
		if part == args[2] {
			items[len(items)-1] = nil
		}
		if err := checkResultItems(len(items)); err != nil {
			return nil, err
		}
	}
	return items, nil
}
