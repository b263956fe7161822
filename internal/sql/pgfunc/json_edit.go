package pgfunc

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/rawjson"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func init() {
	register(
		inGo("||", takes(JSONB, JSONB), JSONB, asJSONB(try2(concatJSON))),
		inGo("-", takes(JSONB, Text), JSONB, try2(func(text string, key any) (string, error) { return deleteKeys(text, []any{key}) })),
		inGo("-", takes(JSONB, TextArray), JSONB, try2(deleteKeys)),
		inGo("-", takes(JSONB, Int4), JSONB, try2(func(text string, index int64) (string, error) {
			if rawjson.Start(text) != '[' {
				return "", invalidArgument("cannot delete from %s using integer index", rawjson.TypeName(text))
			}
			return editJSON(text, []any{strconv.FormatInt(index, 10)}, deleteMember)
		})),
		inGo("#-", takes(JSONB, TextArray), JSONB, try2(func(text string, path []any) (string, error) {
			if text == "[]" {
				return text, nil
			}
			return editJSON(text, path, deleteMember)
		})),
		inGo("jsonb_set", takes(JSONB, TextArray, JSONB, Bool), JSONB, asJSONB(try4(setJSON))).
			withArgNames("jsonb_in", "path", "replacement", "create_if_missing").withDefaults(true),
		inGo("jsonb_insert", takes(JSONB, TextArray, JSONB, Bool), JSONB, asJSONB(try4(insertJSON))).
			withArgNames("jsonb_in", "path", "replacement", "insert_after").withDefaults(false),
		inGo("json_strip_nulls", takes(JSON), JSON, try1(func(text string) (string, error) { return new(jsonWork).stripNulls(text, compactJSON) })),
		inGo("jsonb_strip_nulls", takes(JSONB), JSONB, try1(func(text string) (string, error) { return new(jsonWork).stripNulls(text, normalJSON) })),
		inGo("jsonb_pretty", takes(JSONB), Text, try1(func(text string) (string, error) {
			var work jsonWork
			out := work.appendPretty(nil, text, "\n")
			return string(out), cmp.Or(work.err(), CheckResultBytes(int64(len(out))))
		})),
	)
}

// concatJSON merges two objects. Otherwise it joins arrays, taking any other value as an array of one.
func concatJSON(a, b string) (string, error) {
	start := byte('[')
	if rawjson.Start(a) == '{' && rawjson.Start(b) == '{' {
		start = '{'
	}
	var all []jsonMember
	for _, text := range []string{a, b} {
		if rawjson.Start(text) != start {
			text = "[" + text + "]"
		}
		members, err := jsonMembers(text)
		if err != nil {
			return "", err
		}
		all = append(all, members...)
	}
	return normalJSON.join(start, all)
}

// deleteKeys removes an object's members, or an array's strings.
func deleteKeys(text string, keys []any) (string, error) {
	if !isJSONContainer(text) {
		return "", invalidArgument("cannot delete from scalar")
	}
	members, err := jsonMembers(text)
	if err != nil {
		return "", err
	}
	return normalJSON.join(rawjson.Start(text), slices.DeleteFunc(members, func(m jsonMember) bool {
		name := cmp.Or(m.key, m.value)
		return name[0] == '"' && slices.Contains(keys, any(rawjson.Unquote(name)))
	}))
}

// jsonPlace is where the last step of a path leads: members[at] if it exists, or else where a new
// member would go. Key is quoted, and empty in an array.
type jsonPlace struct {
	members []jsonMember
	at      int
	exists  bool
	key     string
}

func deleteMember(p jsonPlace) ([]jsonMember, error) {
	if !p.exists {
		return p.members, nil
	}
	return slices.Delete(p.members, p.at, p.at+1), nil
}

func setJSON(text string, path []any, value string, create bool) (string, error) {
	if text == "[]" && !create {
		return text, nil
	}
	return editJSON(text, path, func(p jsonPlace) ([]jsonMember, error) {
		if p.exists {
			p.members[p.at].value = value
		} else if create {
			return slices.Insert(p.members, p.at, jsonMember{p.key, value}), nil
		}
		return p.members, nil
	})
}

func insertJSON(text string, path []any, value string, after bool) (string, error) {
	return editJSON(text, path, func(p jsonPlace) ([]jsonMember, error) {
		if p.exists && p.key != "" {
			return nil, invalidArgument("cannot replace existing key")
		}
		if p.exists && after {
			p.at++
		}
		return slices.Insert(p.members, p.at, jsonMember{p.key, value}), nil
	})
}

// editJSON has edit change the container in which a path ends. If there is none, nothing changes.
func editJSON(text string, path []any, edit func(jsonPlace) ([]jsonMember, error)) (string, error) {
	if !isJSONContainer(text) {
		return "", invalidArgument("cannot set or delete a path in a scalar")
	}
	// Each step keeps a copy of its container, so a long path multiplies the memory.
	if err := CheckResultBytes(int64(len(text)) * int64(len(path))); err != nil || len(path) == 0 {
		return text, err
	}
	p, err := findPlace(text, path[0])
	switch {
	case err != nil:
	case len(path) == 1:
		p.members, err = edit(p)
	case p.exists && isJSONContainer(p.members[p.at].value):
		p.members[p.at].value, err = editJSON(p.members[p.at].value, path[1:], edit)
	case p.exists && path[1] == nil:
		err = errNullInPath
	}
	if err != nil {
		return "", err
	}
	return normalJSON.join(rawjson.Start(text), p.members)
}

var errNullInPath = pgerr.New(pgerrcode.NullValueNotAllowedDataException, "path element is null")

func findPlace(text string, step any) (p jsonPlace, err error) {
	name, known := step.(string)
	if !known {
		return p, errNullInPath
	}
	p.members, err = jsonMembers(text)
	if err != nil {
		return p, err
	}
	if rawjson.Start(text) == '{' {
		p.key = quoteJSON(name)
		p.at = slices.IndexFunc(p.members, func(m jsonMember) bool { return m.key == p.key })
	} else if index, err := strconv.Atoi(name); err != nil {
		return p, pgerr.New(pgerrcode.InvalidTextRepresentation, `path element is not an integer: "%s"`, name)
	} else if index < 0 {
		p.at = index + len(p.members)
	} else {
		p.at = index
	}
	p.exists = p.at >= 0 && p.at < len(p.members)
	p.at = min(max(p.at, 0), len(p.members))
	return p, err
}

func (w *jsonWork) stripNulls(text string, style jsonStyle) (string, error) {
	text = trimJSON(text)
	switch {
	case !w.spend(text):
		return "", w.err()
	case rawjson.Start(text) == '"': // PostgreSQL writes its escapes anew
		return quoteJSON(rawjson.Unquote(text)), nil
	case !isJSONContainer(text):
		return text, nil
	}
	members, err := jsonMembers(text)
	members = slices.DeleteFunc(members, func(m jsonMember) bool { return m.key != "" && m.value == "null" })
	for i := 0; i < len(members) && err == nil; i++ {
		members[i].value, err = w.stripNulls(members[i].value, style)
	}
	if err != nil {
		return "", err
	}
	return style.join(rawjson.Start(text), members)
}

// appendPretty writes a member a line, after newline and one more indent. It stops at the limits.
func (w *jsonWork) appendPretty(out []byte, text, newline string) []byte {
	if !w.spend(text) || !isJSONContainer(text) {
		return append(out, text...)
	}
	out = append(out, text[0])
	inner, comma := newline+"    ", ""
	for key, value := range rawjson.Members(text) {
		out = append(append(out, comma...), inner...)
		if key != "" {
			out = append(append(out, key...), ": "...)
		}
		if len(out) <= maxResultBytes {
			out, comma = w.appendPretty(out, value, inner), ","
		}
		if len(out) > maxResultBytes {
			return out
		}
	}
	return append(append(out, newline...), text[len(text)-1])
}
