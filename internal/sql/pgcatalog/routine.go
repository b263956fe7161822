package pgcatalog

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
)

const internalLanguageOID, sqlLanguageOID = int64(12), int64(14)

// routine is a row of pg_proc or, if its name is a symbol, of pg_operator.
type routine struct {
	*pgfunc.Function
	oid       int64
	schema    string
	argTypes  []int64
	arguments string // the types' names
	returns   int64
	// stored is set for a user's function.
	stored *catalog.SQLFunction
	system *System
}

func (r *routine) isOperator() bool {
	return r.stored == nil && r.Name[0] != '_' && !unicode.IsLetter(rune(r.Name[0]))
}

// searchFunctions are part of the planner and not of pgfunc. Each shows in its simplest form.
var searchFunctions = func() (all []*pgfunc.Function) {
	for _, f := range []pgfunc.Function{
		{Name: "search"}, {Name: "isearch"}, {Name: "search_substring"}, {Name: "search_word"},
		{Name: "search_rank", Returns: pgfunc.Float8}, {Name: "search_highlight", Returns: schema.ListOf(pgfunc.Int4)},
	} {
		if f.Args, f.ArgNames = []schema.Type{pgfunc.Any, pgfunc.Text}, []string{"target", "pattern"}; f.Returns.Kind == schema.Void {
			f.Returns = pgfunc.Bool
		}
		all = append(all, &f)
	}
	return all
}()

type routines struct {
	all    []*routine
	byOID  map[int64]*routine
	byName map[string][]*routine
}

// listRoutines finds what SQL can call, and the types' input and output functions, which it cannot.
// Npgsql ignores a type whose receive function has no row.
func (c *System) listRoutines() *routines {
	l := &routines{byOID: make(map[int64]*routine), byName: make(map[string][]*routine)}
	for _, f := range slices.Concat(pgfunc.All(), searchFunctions) {
		l.add(c, names.SystemSchema, f)
	}
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		for _, f := range functions[name] {
			if f.schema != names.OwnSchema {
				l.add(c, f.schema, &f.Function)
			}
		}
	}
	for _, t := range types().all {
		for _, ending := range slices.Sorted(maps.Values(typeFunctions)) {
			if name := t.functionPrefix + ending; l.byName[name] == nil {
				l.add(c, names.SystemSchema, &pgfunc.Function{Name: name, Returns: pgfunc.Any})
			}
		}
	}
	for _, stored := range c.Catalog.Functions.All() {
		f := &pgfunc.Function{Name: stored.Name, Returns: typeOrAny(stored.Returns), SeesNulls: !stored.Strict}
		for _, parameter := range stored.Parameters {
			f.Args, f.ArgNames = append(f.Args, typeOrAny(parameter.Type)), append(f.ArgNames, parameter.Name)
		}
		l.add(c, stored.Schema, f).stored = &stored
	}
	return l
}

func typeOrAny(oid uint32) schema.Type {
	if builtin, isKnown := schema.ByOID(oid); isKnown {
		return builtin.Type
	}
	return pgfunc.AnyElement
}

// IsBuiltin reports whether a function of pgsearch's own has the name, or a type that can be called.
func (c *System) IsBuiltin(name string) bool {
	_, isType := schema.ByName(name)
	return isType || slices.Contains([]string{"num_nulls", "num_nonnulls", "pg_typeof"}, name) ||
		slices.ContainsFunc(c.routines().byName[name], func(r *routine) bool { return r.stored == nil })
}

// declared returns the parameters with their names.
func (r *routine) declared() string {
	if r.stored == nil {
		return r.arguments
	}
	parts := make([]string, len(r.Args))
	for i, name := range r.ArgNames {
		parts[i] = strings.TrimSpace(quoteIfFound(name) + " " + formatType(r.argTypes[i], nil))
	}
	return strings.Join(parts, ", ")
}

func (r *routine) body() any {
	if r.stored == nil {
		return nil
	}
	return r.returnClause()
}

// returnClause puts a body that is a query into parentheses. It may end in a comment.
func (r *routine) returnClause() string {
	body := r.system.spellExpression(r.stored.Body)
	if _, err := grammar.ParseSelect(body); err == nil && !strings.HasPrefix(body, "(") {
		body = "(" + body + "\n)"
	}
	return "RETURN " + body
}

func (r *routine) definition() any {
	if r.stored == nil {
		return nil
	}
	text := "CREATE OR REPLACE FUNCTION " + qualifiedName{r.schema, r.Name}.String() + "(" + r.declared() + ")\n RETURNS " + formatType(r.returns, nil) + "\n LANGUAGE sql\n"
	if r.stored.Strict {
		text += " STRICT\n"
	}
	if r.stored.AsDefiner {
		text += " SECURITY DEFINER\n"
	}
	return text + r.returnClause() + "\n"
}

func (l *routines) add(c *System, schemaName string, f *pgfunc.Function) *routine {
	r := &routine{Function: f, system: c, schema: schemaName, returns: int64(pgfunc.TypeID(f.Returns))}
	spelled := make([]string, len(f.Args))
	for i, arg := range f.Args {
		r.argTypes = append(r.argTypes, int64(pgfunc.TypeID(arg)))
		spelled[i] = formatType(r.argTypes[i], nil)
	}
	r.arguments = strings.Join(spelled, ", ")
	if r.oid = int64(c.Catalog.OID("function", f.Name, r.arguments)); schemaName != names.SystemSchema {
		r.oid = int64(c.Catalog.OID("function", schemaName, f.Name, r.arguments))
	}
	if l.byOID[r.oid] == nil { // overloads may differ only in how a value is held
		l.all, l.byOID[r.oid], l.byName[f.Name] = append(l.all, r), r, append(l.byName[f.Name], r)
	}
	return r
}

func init() {
	generators["pg_proc"] = infallible((*reading).procedures)
	generators["pg_operator"] = infallible((*reading).operators)
	generators["pg_language"] = fixed(row{"oid": internalLanguageOID, "lanname": "internal", "lanowner": ownerOID},
		row{"oid": sqlLanguageOID, "lanname": "sql", "lanowner": ownerOID, "lanpltrusted": true})

	defineObjectName("regproc", findRoutine, func(c *System, oid int64) (string, error) {
		if r := c.routines().byOID[oid]; r != nil {
			return pgfunc.QuoteIdentifier(r.Name), nil
		}
		return "", nil
	})
	defineObjectName("regprocedure", findOverload, func(c *System, oid int64) (string, error) {
		if r := c.routines().byOID[oid]; r != nil {
			return pgfunc.QuoteIdentifier(r.Name) + "(" + strings.ReplaceAll(r.arguments, ", ", ",") + ")", nil
		}
		return "", nil
	})
	describe := func(signature string, describe func(*routine) any) {
		define(signature, func(c *System, args []any) (any, error) {
			if r := c.routines().byOID[args[0].(int64)]; r != nil {
				return describe(r), nil
			}
			return nil, nil
		})
	}
	define("pg_function_is_visible(oid) bool", func(c *System, args []any) (any, error) {
		r := c.routines().byOID[args[0].(int64)]
		if r == nil {
			return nil, nil
		}
		found, _ := c.Scope().Function(names.Exactly(r.Name))
		return r.schema == names.SystemSchema || r.schema == found.Schema, nil
	})
	describe("pg_get_functiondef(oid) text", (*routine).definition)
	describe("pg_get_function_sqlbody(oid) text", (*routine).body)
	describe("pg_operator_is_visible(oid) bool", func(r *routine) any { return r.isOperator() })
	describe("pg_get_function_arguments(oid) text", func(r *routine) any { return r.declared() })
	describe("pg_get_function_identity_arguments(oid) text", func(r *routine) any { return r.declared() })
	describe("pg_get_function_result(oid) text", func(r *routine) any {
		if r.Class == pgfunc.SetReturning {
			return "SETOF " + formatType(r.returns, nil)
		}
		return formatType(r.returns, nil)
	})
}

var routineKinds = map[pgfunc.Class]string{pgfunc.Scalar: "f", pgfunc.SetReturning: "f", pgfunc.Aggregate: "a", pgfunc.Window: "w"}

func (r *reading) procedures() {
	for _, f := range r.routines().all {
		if f.isOperator() {
			continue
		}
		values := row{
			"oid": f.oid, "proname": f.Name, "pronamespace": r.schemaOID(f.schema), "proowner": ownerOID,
			"prolang": internalLanguageOID, "procost": 1.0, "prokind": routineKinds[f.Class], "proisstrict": !f.SeesNulls,
			"proretset": f.Class == pgfunc.SetReturning, "provolatile": "s", "proparallel": "s", "pronargs": len(f.Args),
			"pronargdefaults": len(f.Defaults), "prorettype": f.returns, "proargtypes": list(f.argTypes), "prosrc": f.Name,
		}
		if f.stored != nil {
			values["proowner"], values["prolang"], values["prosecdef"] = r.roleOID(f.stored.Owner), sqlLanguageOID, f.stored.AsDefiner
			values["prosrc"], values["prosqlbody"], values["procost"] = "", f.body(), 100.0
		}
		if f.Volatile {
			values["provolatile"] = "v"
		}
		if f.Variadic {
			values["provariadic"] = f.argTypes[len(f.argTypes)-1]
		}
		if f.ArgNames != nil {
			values["proargnames"] = list(f.ArgNames)
		}
		r.add(values)
	}
}

func (r *reading) operators() {
	for _, f := range r.routines().all {
		if !f.isOperator() {
			continue
		}
		values := row{
			"oid": f.oid, "oprname": f.Name, "oprnamespace": systemSchemaOID, "oprowner": ownerOID, "oprkind": "l",
			"oprright": f.argTypes[len(f.argTypes)-1], "oprresult": f.returns,
		}
		if len(f.argTypes) == 2 {
			values["oprkind"], values["oprleft"] = "b", f.argTypes[0]
		}
		r.add(values)
	}
}

func errNoFunction(text string) error {
	return pgerr.New(pgerrcode.UndefinedFunction, `function "%s" does not exist`, text)
}

func findRoutine(c *System, text string) (int64, error) {
	name, err := parseName(text)
	if err != nil {
		return 0, err
	}
	switch overloads := c.routines().byName[name.name]; len(overloads) {
	case 0:
		return 0, errNoFunction(text)
	case 1:
		return overloads[0].oid, nil
	}
	return 0, pgerr.New(pgerrcode.AmbiguousFunction, `more than one function named "%s"`, text)
}

func findOverload(c *System, text string) (int64, error) {
	parts, rest := pgfunc.CutName(text)
	rest, opened := strings.CutPrefix(rest, "(")
	rest, closed := strings.CutSuffix(strings.TrimSpace(rest), ")")
	if parts == nil || !opened || !closed {
		return 0, pgerr.New(pgerrcode.InvalidTextRepresentation, "expected a name and argument types in parentheses")
	}
	var argTypes []int64
	for name := range strings.FieldsFuncSeq(typeModifiers.ReplaceAllString(rest, ""), func(r rune) bool { return r == ',' }) {
		oid, err := parseType(name)
		if err != nil {
			return 0, err
		}
		argTypes = append(argTypes, oid)
	}
	for _, r := range c.routines().byName[parts[len(parts)-1]] {
		if slices.Equal(r.argTypes, argTypes) {
			return r.oid, nil
		}
	}
	return 0, errNoFunction(text)
}
