package command

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
)

const privilegeHint = "The privileges are SELECT, INSERT, DELETE and MODIFY on a table or a schema, and CREATE TABLE on a schema."

func (r *reader) grant(c *ChangeGrants, preposition string) any {
	if !slices.ContainsFunc(r.tokens, func(t grammar.Token) bool { return t.Is("ON") }) && !r.peek().Is("SELECT") && !r.peek().Is("ALL") {
		members := &ChangeMembers{Revoke: c.Revoke, Groups: list(r, r.role)}
		r.expect(preposition)
		if members.Members = list(r, r.role); r.accept("WITH ADMIN OPTION") {
			r.fail(unsupported("WITH ADMIN OPTION").WithHint("Superusers grant roles."))
		}
		return members
	}
	all := r.accept("ALL PRIVILEGES") || r.accept("ALL")
	if !all {
		c.Privileges = r.privileges(c)
	}
	r.expect("ON")
	switch {
	case r.accept("ALL TABLES IN SCHEMA"):
		c.Schemas, c.EachTable = list(r, r.identifier), true
	case r.accept("SCHEMA"):
		c.Schemas = list(r, r.identifier)
	case len(c.Privileges)+len(c.Columns) == 0 && !all && r.accept("DATABASE"):
		r.identifier()
	default:
		r.accept("TABLE")
		c.Tables = list(r, r.name)
	}
	onSchema := c.Schemas != nil && !c.EachTable
	if all {
		c.Privileges = []catalog.Privilege{catalog.Select, catalog.Modify}
		if onSchema {
			c.Privileges = append(c.Privileges, catalog.CreateTable)
		}
	}
	if slices.Contains(c.Privileges, catalog.CreateTable) && !onSchema {
		r.fail(pgerr.New(pgerrcode.InvalidGrantOperation, "CREATE TABLE is granted on a schema").WithHint(privilegeHint))
	}
	if c.Columns != nil && c.Schemas != nil {
		r.fail(pgerr.New(pgerrcode.InvalidGrantOperation, "column privileges are only valid for relations"))
	}
	r.expect(preposition)
	c.Roles = list(r, r.role)
	if r.accept("WITH GRANT OPTION") {
		r.fail(unsupported("WITH GRANT OPTION").WithHint("Superusers grant privileges."))
	}
	return c
}

// privileges also takes TRUNCATE and UPDATE where they are how the system catalog, and so a dump, shows DELETE and MODIFY.
func (r *reader) privileges(c *ChangeGrants) []catalog.Privilege {
	var truncates, updates bool
	all := slices.Concat(list(r, func() []catalog.Privilege {
		switch {
		case r.accept("TRUNCATE"):
			truncates = true
		case r.accept("UPDATE"):
			updates = true
		default:
			return r.privilege(c)
		}
		return nil
	})...)
	switch deletes := slices.Contains(all, catalog.Delete); {
	case updates && deletes && slices.Contains(all, catalog.Insert):
		return append(slices.DeleteFunc(all, func(p catalog.Privilege) bool { return p == catalog.Insert || p == catalog.Delete }), catalog.Modify)
	case updates:
		r.fail(unsupported("granting UPDATE").WithHint(privilegeHint))
	case truncates && !deletes:
		r.fail(unsupported("granting TRUNCATE").WithHint(privilegeHint))
	}
	return all
}

// privilege reads one privilege. It gives none for those that every role has, or for some columns.
func (r *reader) privilege(c *ChangeGrants) (privileges []catalog.Privilege) {
	switch {
	case r.accept("SELECT"):
		if r.peek().Is("(") {
			c.Columns = append(c.Columns, parenthesized(r, r.identifier)...)
			return nil
		}
		privileges = append(privileges, catalog.Select)
	case r.accept("INSERT"):
		privileges = append(privileges, catalog.Insert)
	case r.accept("DELETE"):
		privileges = append(privileges, catalog.Delete)
	case r.accept("MODIFY"):
		privileges = append(privileges, catalog.Modify)
	case r.accept("CREATE TABLE"), r.accept("CREATE"):
		privileges = append(privileges, catalog.CreateTable)
	case r.accept("USAGE"), r.accept("USE SCHEMA"), r.accept("CONNECT"):
	case len(r.tokens) == 0:
		r.failExpecting("a privilege")
	default:
		r.fail(unsupported("granting %s", r.peek().Text).WithHint(privilegeHint))
	}
	if r.peek().Is("(") {
		r.fail(unsupported("a privilege other than SELECT on some columns").WithHint(privilegeHint))
	}
	return privileges
}
