package pgfunc

import (
	"bytes"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/data/rawjson"
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// jsonFamilies has the two JSON types by the prefix of their functions' names.
var jsonFamilies = map[string]schema.Type{"json": JSON, "jsonb": JSONB}

func init() {
	for name, t := range jsonFamilies {
		for arrow, returns := range map[string]schema.Type{">": t, ">>": Text} {
			asText, suffix := arrow == ">>", ""
			if asText {
				suffix = "_text"
			}
			field := inGo("-"+arrow, takes(t, Text), returns, pure2(func(text, key string) any {
				return extracted(rawjson.Field(text, key).Raw, asText)
			})).that(Extracts)
			field.Batch = func(args *schema.Batch, out *schema.Vector) error {
				extractFields(args, out, name == "jsonb", asText)
				return nil
			}
			register(
				field,
				inGo("-"+arrow, takes(t, Int4), returns, pure2(func(text string, index int64) any {
					if name == "jsonb" && !isJSONContainer(text) { // jsonb keeps a scalar as an array of one
						text = "[" + text + "]"
					}
					return extracted(jsonElement(text, index), asText)
				})).that(Extracts),
				inGo("#"+arrow, takes(t, TextArray), returns, pure2(func(text string, path []any) any {
					return extracted(jsonAtPath(text, path), asText)
				})).that(Extracts),
				inGo(name+"_extract_path"+suffix, takes(t, Text, Text), returns, func(_ *Env, _ []schema.Type, args []any) (any, error) {
					return extracted(jsonAtPath(args[0].(string), args[1:]), asText), nil
				}).variadic(),
				inGo(name+"_each"+suffix, takes(t), jsonColumns(schema.Field{Name: "key", Type: Text}, schema.Field{Name: "value", Type: returns}),
					jsonRows(name+"_each"+suffix, '{', func(m jsonMember) any { return []any{rawjson.Unquote(m.key), extracted(m.value, asText)} })).
					returningSet(),
				inGo(name+"_array_elements"+suffix, takes(t), jsonColumns(schema.Field{Name: "value", Type: returns}),
					jsonRows(name+"_array_elements"+suffix, '[', func(m jsonMember) any { return []any{extracted(m.value, asText)} })).
					returningSet(),
			)
		}
		register(
			inGo(name+"_object_keys", takes(t), Text, jsonRows(name+"_object_keys", '{', func(m jsonMember) any { return rawjson.Unquote(m.key) })).
				returningSet(),
			inGo(name+"_typeof", takes(t), Text, pure1(rawjson.TypeName)),
			inGo(name+"_array_length", takes(t), Int4, try1(func(text string) (int64, error) {
				if rawjson.Start(text) != '[' {
					return 0, invalidArgument("cannot get array length of a non-array")
				}
				return jsonLength(text), nil
			})),
		)
	}
}

func jsonColumns(fields ...schema.Field) schema.Type {
	return schema.Type{Kind: schema.Struct, Fields: fields}
}

// jsonRows makes a Call that gives a row for each member of an object or array, as start says.
func jsonRows(function string, start byte, row func(jsonMember) any) callFunc {
	return try1(func(text string) ([]any, error) {
		if rawjson.Start(text) != start {
			return nil, invalidArgument("cannot call %s on a value of JSON type %s", function, rawjson.TypeName(text))
		}
		members, err := jsonMembers(text)
		rows := make([]any, len(members))
		for i, member := range members {
			rows[i] = row(member)
		}
		return rows, err
	})
}

func jsonLength(array string) int64 { return gjson.Get(array, "#").Int() }

// extracted returns the SQL value of a part, which is empty if it is missing.
func extracted(value string, asText bool) any {
	switch {
	case value == "" || asText && value == "null":
		return nil
	case asText:
		return rawjson.Unquote(value)
	}
	return value
}

// extractFields is -> or ->> for a batch.
func extractFields(args *schema.Batch, out *schema.Vector, isJSONB, asText bool) {
	texts, keys := args.Columns[0], args.Columns[1]
	var key, path string
	for row := range args.Len {
		if !keys.IsNull(row) && string(keys.Bytes(row)) != key {
			key = string(keys.Bytes(row))
			path = gjson.Escape(key)
		}
		var value gjson.Result
		switch {
		case texts.IsNull(row) || keys.IsNull(row):
		case isJSONB && bytes.HasPrefix(texts.Bytes(row), []byte("{")): // it has each key once, and this does not copy it
			value = gjson.GetBytes(texts.Bytes(row), path)
		default:
			value = rawjson.Field(string(texts.Bytes(row)), key)
		}
		switch {
		case !value.Exists() || asText && value.Type == gjson.Null:
			out.Append(nil)
		case asText && value.Type == gjson.String:
			out.AppendBytes([]byte(value.Str))
		default:
			out.AppendBytes([]byte(value.Raw))
		}
	}
}

// jsonElement counts from 0, or from the end if the index is negative.
func jsonElement(text string, index int64) string {
	if rawjson.Start(text) != '[' {
		return ""
	}
	if index < 0 {
		index += jsonLength(text)
	}
	return gjson.Get(text, strconv.FormatInt(index, 10)).Raw
}

func jsonAtPath(text string, path []any) string {
	text = trimJSON(text)
	for _, step := range path {
		key, known := step.(string)
		if !known || text == "" {
			return ""
		}
		if index, err := strconv.ParseInt(key, 10, 32); err == nil && text[0] == '[' {
			text = jsonElement(text, index)
		} else {
			text = rawjson.Field(text, key).Raw
		}
	}
	return text
}
