package names

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

var (
	pathElement = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")*)"|([^",\s]+))\s*(?:,|$)`)
	bareName    = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
)

// ParsePath reads the value of search_path.
func ParsePath(path string) (schemas []sqlrewrite.Identifier, err error) {
	for strings.TrimSpace(path) != "" {
		element := pathElement.FindStringSubmatch(path)
		if element == nil {
			return nil, errors.New("names separated by commas")
		}
		name := strings.ReplaceAll(element[1], `""`, `"`) + strings.ToLower(element[2])
		schemas = append(schemas, sqlrewrite.Identifier{Name: name, Quoted: element[2] == ""})
		path = path[len(element[0]):]
	}
	return schemas, nil
}

// Quote spells names as SQL needs them.
func Quote(names []string) []string {
	quoted := slices.Clone(names)
	for i, name := range names {
		if !bareName.MatchString(name) {
			quoted[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
	}
	return quoted
}

// Exactly returns the reference to a stored name, given by itself or after its schema's.
func Exactly(parts ...string) (name command.Reference) {
	for _, part := range parts {
		name = command.Reference{Schema: name.Object, Object: sqlrewrite.Identifier{Name: part, Quoted: true}}
	}
	return name
}

// SpellCall returns the SQL of a rule's call.
func SpellCall(call catalog.RuleCall) string {
	function, arguments := SpellCallParts(call)
	return function + "(" + arguments + ")"
}

// SpellCallParts returns the SQL of a call's function, and of the list of its arguments.
func SpellCallParts(call catalog.RuleCall) (function, list string) {
	arguments := make([]string, len(call.Arguments))
	for i, argument := range call.Arguments {
		if arguments[i] = argument.Constant; argument.Column != "" {
			arguments[i] = pgfunc.QuoteIdentifier(argument.Column)
		}
	}
	return pgfunc.QuoteIdentifier(call.Function.Schema) + "." + pgfunc.QuoteIdentifier(call.Function.Name), strings.Join(arguments, ", ")
}

// Physical returns what data files know a column by, which a rename leaves as it is.
func Physical(field schema.Field) string {
	if field.ID != 0 {
		return strconv.Itoa(int(field.ID))
	}
	return strings.Join(field.PhysicalNames(), ",")
}

// FindColumns returns the places of distinct columns among a table's. No names means all.
func FindColumns(table string, fields []schema.Field, names []sqlrewrite.Identifier) ([]int, error) {
	var places []int
	for _, name := range names {
		place := pick(fields, name, func(field schema.Field) string { return field.Name })
		if place < 0 {
			return nil, pgerr.New(pgerrcode.UndefinedColumn, "column %q of relation %q does not exist", name.Name, table).
				WithHint("Its columns are %s.", strings.Join(Of(fields), ", "))
		}
		if slices.Contains(places, place) {
			return nil, pgerr.New(pgerrcode.DuplicateColumn, "column %q specified more than once", name.Name)
		}
		places = append(places, place)
	}
	for len(names) == 0 && len(places) < len(fields) {
		places = append(places, len(places))
	}
	return places, nil
}

// Of returns the names of fields.
func Of(fields []schema.Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// At returns the fields at some places.
func At(fields []schema.Field, places []int) []schema.Field {
	chosen := make([]schema.Field, len(places))
	for i, place := range places {
		chosen[i] = fields[place]
	}
	return chosen
}

// Spells reports whether a name in a statement stands for a stored one.
func Spells(name sqlrewrite.Identifier, stored string) bool {
	return name.Name == stored || !name.Quoted && strings.EqualFold(name.Name, stored)
}

// pick returns the place of the item with that very name, else of the only one that an unquoted
// name spells in another case, else -1.
func pick[T any](items []T, name sqlrewrite.Identifier, nameOf func(T) string) int {
	if exact := slices.IndexFunc(items, func(item T) bool { return nameOf(item) == name.Name }); exact >= 0 {
		return exact
	}
	spelled := func(item T) bool { return Spells(name, nameOf(item)) }
	first := slices.IndexFunc(items, spelled)
	if slices.ContainsFunc(items[first+1:], spelled) {
		return -1
	}
	return first
}
