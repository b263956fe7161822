package lake

import (
	"encoding/json"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// KeysProperty lists a table's primary and unique keys, as JSON such as [["id"], ["host", "port"]].
const KeysProperty = "pgsearch.keys"

// KeysOf returns, for each key that a table's properties list, the places of its columns.
func KeysOf(fields []schema.Field, properties map[string]string) (keys [][]int, _ error) {
	text, hasKeys := properties[KeysProperty]
	var named [][]string
	if hasKeys && (json.Unmarshal([]byte(text), &named) != nil || slices.ContainsFunc(named, func(key []string) bool { return len(key) == 0 })) {
		return nil, pgerr.New(pgerrcode.InvalidTableDefinition, `the property %s must be JSON such as [["id"]], not %q`, KeysProperty, text)
	}
	for _, columns := range named {
		var key []int
		for _, name := range columns {
			place := slices.IndexFunc(fields, func(f schema.Field) bool { return f.Name == name })
			if place < 0 || fields[place].Type.Nested() {
				return nil, pgerr.New(pgerrcode.InvalidTableDefinition, "a key has the column %q, which is missing or of a nested type", name).
					WithHint("The property %s lists the keys.", KeysProperty)
			}
			key = append(key, place)
		}
		keys = append(keys, key)
	}
	return keys, nil
}
