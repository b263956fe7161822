package command

import (
	"math"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/sql/grammar"
)

// extensions lists the statements that PostgreSQL lacks or spells otherwise, by their first words.
var extensions = []struct {
	start string
	parse func(*reader) any
}{
	{"CREATE SEARCH INDEX", (*reader).createIndex},
	{"REFRESH INDEX", func(r *reader) any { return &RefreshIndex{Index: r.name(), Full: r.accept("FULL")} }},
	{"DESCRIBE", (*reader).describe},
	{"DESC", (*reader).describe},
	{"SHOW INDEXES", (*reader).showIndexes},
	{"SHOW POSITIONS ON", func(r *reader) any { return &ShowPositions{Table: r.name()} }},
	{"SHOW CREATE TABLE", func(r *reader) any { return &ShowCreateTable{Table: r.name()} }},
	{"SHOW TABLES", func(*reader) any { return &ShowTables{} }},
	{"ALTER TABLE", func(r *reader) any {
		if c := r.changeOwner("TABLE"); c != nil {
			return c
		}
		return r.alterTable()
	}},
	{"ALTER VIEW", func(r *reader) any { return r.changeOwner("VIEW") }},
	{"ALTER FUNCTION", func(r *reader) any { return r.changeOwner("FUNCTION") }},
	{"ALTER SCHEMA", func(r *reader) any { return r.changeOwner("SCHEMA") }},
	{"ALTER ROLE", (*reader).changeAttributes},
	{"ALTER USER", (*reader).changeAttributes},
	{"CREATE VIEW", func(r *reader) any { return r.createView(false) }},
	{"CREATE OR REPLACE VIEW", func(r *reader) any { return r.createView(true) }},
	{"DROP VIEW", func(r *reader) any { return r.dropStored(&DropStored{}) }},
	{"CREATE FUNCTION", func(r *reader) any { return r.createFunction(false) }},
	{"CREATE OR REPLACE FUNCTION", func(r *reader) any { return r.createFunction(true) }},
	{"DROP FUNCTION", func(r *reader) any { return r.dropStored(&DropStored{Functions: true}) }},
	{"CREATE POLICY", func(r *reader) any { return r.createPolicy(false) }},
	{"CREATE OR REPLACE POLICY", func(r *reader) any { return r.createPolicy(true) }},
	{"CREATE", (*reader).createTable},
	{"ALTER POLICY", (*reader).alterPolicy},
	{"DROP POLICY", (*reader).dropPolicy},
	{"OPTIMIZE", func(r *reader) any { return &Optimize{Table: r.name()} }},
	{"VACUUM", (*reader).vacuum},
	{"GRANT", func(r *reader) any { return r.grant(&ChangeGrants{}, "TO") }},
	{"REVOKE", func(r *reader) any { return r.grant(&ChangeGrants{Revoke: true}, "FROM") }},
}

// parseExtension returns no command if the statement is for PostgreSQL's grammar.
func parseExtension(text string, tokens []grammar.Token) (any, error) {
	r := &reader{text: text, tokens: tokens, end: tokens[len(tokens)-1].End()}
	for _, extension := range extensions {
		if !r.accept(extension.start) {
			continue
		}
		command := extension.parse(r)
		if command == nil {
			break
		} else if len(r.tokens) > 0 {
			r.failExpecting("the end of the statement")
		}
		switch {
		case r.err == nil:
			return command, nil
		case r.err.Code == pgerrcode.SyntaxError:
			return nil, r.err
		}
		return &Refused{r.err}, nil
	}
	return nil, nil
}

func (r *reader) createIndex() any {
	c := &CreateIndex{IfNotExists: r.accept("IF NOT EXISTS")}
	if r.peek().Is("ON") {
		r.failExpecting("the index's name")
	}
	c.Index = r.name()
	r.expect("ON")
	r.accept("TABLE")
	c.Table = r.name()
	c.Columns = parenthesized(r, r.identifier)
	if r.accept("OPTIONS") || r.accept("WITH") {
		c.Options = r.properties(strings.ToLower)
	}
	return c
}

func (r *reader) describe() any {
	if r.accept("INDEX") {
		return &DescribeIndex{Index: r.name()}
	}
	// A table or a schema may be called history or detail.
	isKeyword := len(r.tokens) > 1 && !r.tokens[1].Is(".")
	if isKeyword && r.accept("DETAIL") {
		return &DescribeDetail{Table: r.name()}
	} else if isKeyword && r.accept("HISTORY") {
		c := &DescribeHistory{Table: r.name(), Limit: math.MaxInt}
		if r.accept("LIMIT") {
			c.Limit = r.integer()
		}
		return c
	}
	r.accept("TABLE")
	return &DescribeTable{Table: r.name()}
}

func (r *reader) showIndexes() any {
	if r.accept("ON") || r.accept("FROM") || r.accept("IN") {
		r.accept("TABLE")
		return &ShowIndexes{Table: new(r.name())}
	}
	return &ShowIndexes{}
}
