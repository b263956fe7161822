package pgcatalog

import (
	"cmp"
	"strings"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
)

type function struct {
	pgfunc.Function
	schema string
	run    func(c *System, args []any) (any, error)
}

// functions holds the system functions by name. Each file adds its own from init.
var functions = map[string][]*function{}

// define adds a function, given as "name(type, type) result" in the spelling of pg_type.
func define(signature string, run func(c *System, args []any) (any, error)) *function {
	words := strings.FieldsFunc(signature, func(r rune) bool { return strings.ContainsRune("(, )", r) })
	f := &function{schema: names.SystemSchema, run: run}
	f.Name, f.Returns = words[0], typeNamed(words[len(words)-1])
	if schemaName, name, qualified := strings.Cut(f.Name, "."); qualified {
		f.schema, f.Name = schemaName, name
	}
	for _, name := range words[1 : len(words)-1] {
		f.Args = append(f.Args, typeNamed(name))
	}
	functions[f.Name] = append(functions[f.Name], f)
	return f
}

// defineFact adds functions whose result does not depend on their arguments.
func defineFact(result func(*System) any, signatures ...string) {
	for _, signature := range signatures {
		define(signature, func(c *System, _ []any) (any, error) { return result(c), nil })
	}
}

func defineConstant(result any, signatures ...string) {
	defineFact(func(*System) any { return result }, signatures...)
}

// returnsRows makes a function set-returning, with these columns, given as in relations/.
func (f *function) returnsRows(columns string) *function {
	f.Class, f.Returns = pgfunc.SetReturning, schema.Type{Kind: schema.Struct}
	for _, word := range strings.Fields(columns) {
		f.Returns.Fields = append(f.Returns.Fields, defineColumn(word, kindView))
	}
	return f
}

// Functions returns the overloads of a function. An empty schemaName means names.SystemSchema.
func (c *System) Functions(schemaName, name string) []*pgfunc.Function {
	var overloads []*pgfunc.Function
	for _, f := range functions[name] {
		if f.schema == cmp.Or(schemaName, names.SystemSchema) {
			bound := f.Function
			bound.Call = func(_ *pgfunc.Env, _ []schema.Type, args []any) (any, error) {
				return f.run(c, args)
			}
			if f.Name == "set_config" {
				bound.Restyle = c.foreseeStyle
			}
			overloads = append(overloads, &bound)
		}
	}
	return overloads
}
