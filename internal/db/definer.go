package db

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// definer is the ddl.Trial of a statement.
type definer struct{ resolver }

func (d definer) noting(sql *catalog.StoredSQL) resolver {
	r := d.resolver
	r.found, sql.Literals = &sql.Uses, d.conn.Settings().ForLiterals()
	return r
}

// describe drops the position of an error, which is not in the client's statement.
func (d definer) describe(sql string, names sqlrewrite.Resolver) ([]schema.Column, error) {
	query, err := sqlrewrite.ParseQuery(sql)
	if err != nil {
		return nil, pgerr.From(err).At(0)
	}
	plan, err := query.Plan(sqlrewrite.Context{Resolver: names, Env: &d.env})
	if err != nil {
		return nil, pgerr.From(err).At(0)
	} else if len(plan.ParameterTypes) > 0 {
		return nil, pgerr.New(pgerrcode.UndefinedParameter, "there is no parameter $%d", len(plan.ParameterTypes))
	}
	return plan.Columns, nil
}

func (d definer) PlanQuery(query *catalog.StoredSQL) ([]schema.Column, error) {
	return d.describe(query.Text, d.noting(query))
}

// calling is a Resolver for a call of one function, under any name.
type calling struct {
	resolver
	function *sqlrewrite.InlineFunction
}

func (c calling) Inline(_, _ string) (*sqlrewrite.InlineFunction, error) { return c.function, nil }

func (d definer) PlanFunction(f *catalog.SQLFunction) error {
	body := sqlrewrite.Fragment{Title: "function " + f.Name, SQL: f.Body.Text, Literals: &d.env.Style, Names: d.noting(&f.Body)}
	nulls := strings.TrimPrefix(strings.Repeat(", NULL", len(f.Parameters)), ", ")
	_, err := d.describe("SELECT f("+nulls+")", calling{d.resolver, inlined(*f, body)})
	return err
}

func (d definer) tryGuard(table warehouse.Name, fields []schema.Field, guard *sqlrewrite.Guard) error {
	_, err := d.planOn(&sqlrewrite.Relation{Schema: table.Schema, Name: table.Table, Fields: fields, Guard: guard}, sqlrewrite.Context{Defines: true})
	if err != nil {
		return pgerr.From(err).At(0)
	}
	return nil
}

func (d definer) PlanCondition(table warehouse.Name, fields []schema.Field, condition *catalog.StoredSQL) error {
	return d.tryGuard(table, fields, &sqlrewrite.Guard{Rows: []sqlrewrite.AnyOf{{{Title: "policy expressions", SQL: condition.Text, Literals: &d.env.Style, Names: d.noting(condition)}}}})
}

func (d definer) PlanRule(table warehouse.Name, fields []schema.Field, rule auth.Rule) error {
	guard := &sqlrewrite.Guard{Masks: map[int]sqlrewrite.Fragment{}}
	d.addRules(guard, []auth.Rule{rule}, fields)
	return d.tryGuard(table, fields, guard)
}

func (d definer) IsBuiltin(name string) bool { return d.system.IsBuiltin(name) }
