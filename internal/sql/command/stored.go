package command

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
)

// Views and functions.
type (
	// CreateView is CREATE VIEW. Columns renames the first of the query's.
	CreateView struct {
		View                            Reference
		Replace, IfNotExists, AsInvoker bool
		Columns                         []string
		Query                           string
	}
	// CreateFunction is CREATE FUNCTION. Its Definition lacks the names, and what the body uses.
	CreateFunction struct {
		Function             Reference
		Replace, IfNotExists bool
		Definition           catalog.SQLFunction
	}
	// DropStored is DROP VIEW or DROP FUNCTION.
	DropStored struct {
		Functions, IfExists, Cascade bool
		Names                        []Reference
	}
)

func (r *reader) createView(replace bool) any {
	c := &CreateView{Replace: replace, IfNotExists: r.accept("IF NOT EXISTS"), View: r.name()}
	if r.peek().Is("(") {
		c.Columns = parenthesized(r, func() string { return r.identifier().Name })
	}
	if r.accept("WITH") {
		parenthesized(r, func() bool {
			name, isOn := r.identifier().Name, !r.accept("=") || slices.Contains([]string{"true", "on", "1"}, strings.ToLower(r.propertyValue()))
			if name == "security_invoker" {
				c.AsInvoker = isOn
			} else if name != "security_barrier" { // which every view is
				r.fail(pgerr.New(pgerrcode.InvalidParameterValue, "unrecognized parameter %q", name))
			}
			return isOn
		})
	}
	r.expect("AS")
	if start := r.peek().Start; r.err == nil && r.query() != nil {
		c.Query = r.text[start:r.end]
	}
	return c
}

func (r *reader) createFunction(replace bool) any {
	c := &CreateFunction{Replace: replace, IfNotExists: r.accept("IF NOT EXISTS"), Function: r.name()}
	f := &c.Definition
	f.Parameters = r.parameters()
	for i, p := range f.Parameters {
		if p.Name != "" && slices.ContainsFunc(f.Parameters[:i], func(other catalog.SQLParameter) bool { return other.Name == p.Name }) {
			r.fail(pgerr.New(pgerrcode.InvalidFunctionDefinition, "parameter name %q used more than once", p.Name))
		}
	}
	for len(r.tokens) > 0 {
		r.functionClause(f)
	}
	if f.Body.Text == "" {
		r.failExpecting("RETURN and an expression")
	}
	return c
}

// harmlessClauses say what holds anyway, or what an inlined expression shows by itself.
var harmlessClauses = []string{
	"LANGUAGE SQL", "LANGUAGE 'sql'", "IMMUTABLE", "STABLE", "VOLATILE", "DETERMINISTIC", "NOT DETERMINISTIC", "CONTAINS SQL", "READS SQL DATA",
	"CALLED ON NULL INPUT", "SECURITY INVOKER", "PARALLEL SAFE", "PARALLEL RESTRICTED", "PARALLEL UNSAFE",
}

func (r *reader) functionClause(f *catalog.SQLFunction) {
	switch {
	case slices.ContainsFunc(harmlessClauses, r.accept):
	case r.accept("STRICT"), r.accept("RETURNS NULL ON NULL INPUT"):
		f.Strict = true
	case r.accept("SECURITY DEFINER"):
		f.AsDefiner = true
	case r.accept("COMMENT"):
		r.stringConstant()
	case r.accept("RETURNS TABLE"), r.accept("RETURNS SETOF"), r.accept("RETURNS TRIGGER"), r.accept("LANGUAGE"), r.accept("BEGIN"):
		r.fail(unsupported("a function that is not one expression in SQL"))
	case r.accept("RETURNS"):
		f.Returns = r.valueType()
	case r.accept("RETURN"):
		f.Body.Text = r.balanced()
	case r.accept("AS"):
		f.Body.Text = strings.TrimRight(r.stringConstant(), "; \t\r\n")
	default:
		r.failExpecting("RETURN and an expression")
	}
}

func (r *reader) parameters() []catalog.SQLParameter {
	if r.accept("( )") {
		return nil
	}
	parameters := parenthesized(r, func() (p catalog.SQLParameter) {
		r.accept("IN")
		// A name is there unless a type alone fills the place.
		trial := reader{text: r.text, tokens: slices.Clone(r.tokens[:min(len(r.tokens), 64)])}
		if trial.valueType(); !trial.peek().Is(",") && !trial.peek().Is(")") {
			p.Name = r.identifier().Name
		}
		if p.Type = r.valueType(); r.peek().Is("DEFAULT") {
			r.fail(unsupported("a parameter's default"))
		}
		return p
	})
	if len(parameters) > maxParameters {
		r.fail(pgerr.New(pgerrcode.TooManyArguments, "functions cannot have more than %d arguments", maxParameters))
	}
	return parameters
}

// valueType reads the type of a column or any of PostgreSQL's, and returns its OID, or 0 for anyelement.
func (r *reader) valueType() uint32 {
	name := strings.ToLower(r.peek().Text)
	if r.accept("anyelement") {
		return 0
	} else if builtin, isKnown := schema.ByName(name); isKnown && typeNames[name] == schema.Void {
		if r.next(); r.accept("[ ]") {
			return builtin.ArrayOID
		}
		return builtin.OID
	}
	return r.columnType(0).OID()
}

// balanced returns the text up to a parenthesis that closes none of its own, or to the end.
func (r *reader) balanced() string {
	start, end := r.peek().Start, -1
	for depth := 0; len(r.tokens) > 0 && (depth > 0 || !r.peek().Is(")")); end = r.next().End() {
		if r.peek().Is("(") {
			depth++
		} else if r.peek().Is(")") {
			depth--
		}
	}
	if end < 0 {
		r.failExpecting("an expression")
		return ""
	}
	return r.text[start:end]
}

func (r *reader) dropStored(c *DropStored) any {
	c.IfExists = r.accept("IF EXISTS")
	c.Names = list(r, func() Reference {
		name := r.name()
		if c.Functions && r.peek().Is("(") {
			r.parameters() // a name has one function
		}
		return name
	})
	c.Cascade = !r.accept("RESTRICT") && r.accept("CASCADE")
	return c
}

func isConstant(t grammar.Token) bool {
	return t.Kind == pg.Token_SCONST || t.Kind == pg.Token_ICONST || t.Kind == pg.Token_FCONST || t.Is("TRUE") || t.Is("FALSE") || t.Is("NULL")
}
