package pushdown

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/pgsearch/pgsearch/internal/data/jsonpath"
	"github.com/pgsearch/pgsearch/internal/data/match"
	"github.com/pgsearch/pgsearch/internal/data/rawjson"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// decoded reads valid JSON, and leaves its numbers as text.
func decoded(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // nil asks for nothing
	return value
}

// containing returns what follows if a value contains another: it has the strings and numbers in
// its objects, under the same keys.
func containing(target scan.Text, wanted any) (filter scan.Filter) {
	object, _ := wanted.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		inner := scan.Text{Column: target.Column, Path: append(slices.Clip(target.Path), key), AsText: true}
		var err error
		switch value := object[key].(type) {
		case string:
			inner.Pattern, err = match.Equal(value)
		case json.Number:
			inner.Pattern, err = equalNumber(value.String())
		default:
			filter = allOf(filter, containing(inner, value))
			continue
		}
		if err == nil {
			filter = allOf(filter, inner)
		}
	}
	return filter
}

// equalJSON returns what follows if a nested column, or a part of it, equals a value.
func (t translator) equalJSON(subject *tree.Expr, value string) scan.Filter {
	target, ok := t.target(subject)
	if !ok {
		return nil
	}
	wanted := decoded(value)
	if last := len(target.Path) - 1; last >= 0 {
		target.Path, wanted = target.Path[:last], map[string]any{target.Path[last]: wanted}
	}
	return containing(target, wanted)
}

// jsonPath returns what follows from the equalities in the path of @?, @@ or their functions.
func (t translator) jsonPath(call *tree.Expr) scan.Filter {
	target, ok := t.target(call.Args[0])
	if !ok || slices.ContainsFunc(call.Args[1:], func(arg *tree.Expr) bool { return arg.Form != tree.Constant || arg.IsNull() }) {
		return nil
	}
	variables, silent := "", true
	if len(call.Args) > 2 {
		variables, silent = call.Args[2].Value.(string), call.Args[3].Value == true
	}
	path, err := jsonpath.Parse(call.Args[1].Value.(string))
	switch {
	case err != nil:
		return nil
	case call.Means(pgfunc.MatchesPath):
		return t.having(target, path.DemandToMatch(variables))
	case silent || !path.IsStrict(): // otherwise the caller asks for an error on a row that lacks the keys
		return t.having(target, path.DemandToExist(variables))
	}
	return nil
}

// having returns a filter that a value passes if it has what is needed.
func (t translator) having(target scan.Text, demand jsonpath.Demand) scan.Filter {
	if demand.Value == "" {
		return joined(!demand.Any, demand.Parts, func(part jsonpath.Demand) translation { return translation{filter: t.having(target, part)} }).filter
	}
	isString := rawjson.Start(demand.Value) == '"'
	if !isString || !stringsAreLeaves(t.table.TypeAt(target.Column)) {
		if len(demand.Keys) == 0 {
			return nil
		}
		target.Path, target.AsText, target.OrArray = slices.Concat(target.Path, demand.Keys), true, true
	}
	var err error
	if isString {
		target.Pattern, err = match.Equal(rawjson.Unquote(demand.Value))
	} else {
		target.Pattern, err = equalNumber(demand.Value)
	}
	if err != nil {
		return nil
	}
	return target
}

// equalNumber matches every spelling of a number. jsonb has no exponents, so those differ only in their fractions.
func equalNumber(number string) (*match.Pattern, error) {
	whole, _, _ := strings.Cut(strings.TrimPrefix(number, "-"), ".")
	return match.Words(whole, false)
}

// stringsAreLeaves reports whether a search sees all that JSON shows as a string. It passes over typed times, bytes and NaN.
func stringsAreLeaves(t schema.Type) bool {
	switch t.Kind {
	case schema.Struct, schema.List, schema.Map:
		return !slices.ContainsFunc(t.Fields, func(f schema.Field) bool { return !stringsAreLeaves(f.Type) })
	case schema.String, schema.Variant, schema.Decimal:
		return true
	}
	return t.Kind <= schema.Int64
}
