package pgfunc

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/rawjson"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func init() {
	for function, operator := range map[string]Function{
		"jsonb_contains":  inGo("@>", takes(JSONB, JSONB), Bool, try2(jsonContains)).that(ContainsJSON),
		"jsonb_contained": inGo("<@", takes(JSONB, JSONB), Bool, try2(func(part, whole string) (bool, error) { return jsonContains(whole, part) })),
		"jsonb_exists":    inGo("?", takes(JSONB, Text), Bool, pure2(jsonHasKey)),
		"jsonb_exists_any": inGo("?|", takes(JSONB, TextArray), Bool, pure2(func(text string, keys []any) bool {
			return slices.ContainsFunc(keys, func(key any) bool { return key != nil && jsonHasKey(text, key.(string)) })
		})),
		"jsonb_exists_all": inGo("?&", takes(JSONB, TextArray), Bool, pure2(func(text string, keys []any) bool {
			return !slices.ContainsFunc(keys, func(key any) bool { return key != nil && !jsonHasKey(text, key.(string)) })
		})),
	} {
		register(operator, operator.named(function)) // JDBC takes ? for a parameter, so its users need the functions
	}
}

// jsonHasKey looks among an object's keys, an array's strings, or at a lone string.
func jsonHasKey(text, key string) bool {
	isKey := func(value string) bool { return rawjson.Start(value) == '"' && rawjson.Unquote(value) == key }
	for quoted, value := range rawjson.Members(text) {
		if isKey(cmp.Or(quoted, value)) {
			return true
		}
	}
	return isKey(text)
}

// jsonWork counts the bytes that a recursive function has passed over.
type jsonWork int64

// spend reports whether the work may go on.
func (w *jsonWork) spend(text string) bool {
	*w += jsonWork(len(text))
	return *w <= maxJSONWork
}

func (w *jsonWork) err() error {
	if *w > maxJSONWork {
		return pgerr.New(pgerrcode.ProgramLimitExceeded, "JSON value is too complex for this function")
	}
	return nil
}

func jsonContains(whole, part string) (bool, error) {
	if rawjson.Start(whole) == '[' && !isJSONContainer(part) { // only at the top does an array contain a scalar
		part = "[" + part + "]"
	}
	var work jsonWork
	return work.contains(whole, part), work.err()
}

func (w *jsonWork) contains(whole, part string) bool {
	if !isJSONContainer(part) {
		return whole == part || rawjson.TypeName(part) == "number" && trimFraction(whole) == trimFraction(part)
	}
	if rawjson.Start(whole) != rawjson.Start(part) {
		return false
	}
	for key, wanted := range rawjson.Members(part) {
		if !w.spend(whole) || !w.spend(wanted) || !w.hasMember(whole, key, wanted) {
			return false
		}
	}
	return true
}

func (w *jsonWork) hasMember(whole, wantedKey, wanted string) bool {
	for key, value := range rawjson.Members(whole) {
		if key == wantedKey && w.contains(value, wanted) {
			return true
		}
	}
	return false
}
