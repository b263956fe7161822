package pgfunc

import (
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/rawjson"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// JSONObjects returns the part of a function such as jsonb_populate_record that checks its JSON. It gives the
// object, or each one of an array.
func JSONObjects(name string, ofArray bool) *Function {
	check := func(text string) (any, error) {
		if rawjson.Start(text) != '{' {
			return nil, invalidArgument("cannot make a record in %s of a value of JSON type %s", name, rawjson.TypeName(text))
		}
		return text, nil
	}
	if !ofArray {
		return &Function{Name: name, Call: try1(check)}
	}
	elements := jsonRows(name, '[', func(m jsonMember) any { return m.value })
	return &Function{Name: name, Class: SetReturning, Call: func(env *Env, types []schema.Type, args []any) (any, error) {
		objects, err := elements(env, types, args)
		for i := 0; err == nil && i < len(objects.([]any)); i++ {
			_, err = check(objects.([]any)[i].(string))
		}
		return objects, err
	}}
}

// HasMember tells whether an object has a key. It also takes json.
var HasMember = &Function{Name: "HAS MEMBER", Call: pure2(func(object, key string) bool { return rawjson.Field(object, key).Exists() })}

// MemberInput returns the function that gives a member of an object as the text, or array of texts, from which a type is read.
func MemberInput(t schema.Type) *Function {
	if t.Kind != schema.List {
		return &Function{Name: "MEMBER INPUT OF " + t.String(), Returns: Text, Call: pure2(func(object, key string) any {
			return inputOf(t, rawjson.Field(object, key).Raw)
		})}
	}
	return &Function{Name: "MEMBER INPUT OF " + t.String(), Returns: TextArray, Call: try2(func(object, key string) (any, error) {
		value := rawjson.Field(object, key).Raw
		switch rawjson.Start(value) {
		case 0, 'n':
			return nil, nil
		case '"':
			return pgvalue.ParseText(TextArray, rawjson.Unquote(value), nil)
		case '[':
			return inputsOf(t.Element(), value)
		}
		return nil, pgerr.New(pgerrcode.InvalidTextRepresentation, "expected JSON array").WithHint(`See the value of key "%s".`, key)
	})}
}

func inputOf(t schema.Type, value string) any {
	if value == "null" {
		return nil
	}
	return extracted(value, t.Kind != schema.JSON)
}

func inputsOf(element schema.Type, array string) ([]any, error) {
	members, err := jsonMembers(array)
	if len(members) > 0 && rawjson.Start(members[0].value) == '[' {
		return nil, pgerr.New(pgerrcode.FeatureNotSupported, "arrays of more than one dimension are not supported")
	}
	inputs := make([]any, len(members))
	for i, member := range members {
		inputs[i] = inputOf(element, member.value)
	}
	return inputs, err
}
