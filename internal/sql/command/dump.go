package command

import (
	pg "github.com/pganalyze/pg_query_go/v5"
)

// Statements that pg_dump sends or writes.
type (
	// Lock is LOCK TABLE … IN ACCESS SHARE MODE.
	Lock struct{ Tables []Reference }
	// ChangeOwner is ALTER … OWNER TO. Kind is TABLE, VIEW, FUNCTION or SCHEMA, and as in PostgreSQL TABLE also takes a view.
	ChangeOwner struct {
		Kind, Owner string
		Name        Reference
	}
)

// accessShareLock is from PostgreSQL's lockdefs.h.
const accessShareLock = 1

func (s source) lock(statement *pg.LockStmt) (any, error) {
	if statement.Mode != accessShareLock {
		return nil, unsupported("a lock that keeps others out").WithHint("Only ACCESS SHARE MODE exists. Use a SERIALIZABLE transaction.")
	}
	c := new(Lock)
	for _, table := range statement.Relations {
		c.Tables = append(c.Tables, s.name(table.GetRangeVar()))
	}
	return c, nil
}

// changeOwner reads what follows ALTER and a kind, or returns nil for any other change.
func (r *reader) changeOwner(kind string) any {
	if last := len(r.tokens) - 1; last < 3 || !r.tokens[last-2].Is("OWNER") || !r.tokens[last-1].Is("TO") || r.tokens[last-3].Is("RENAME") {
		return nil
	}
	c := &ChangeOwner{Kind: kind}
	r.accept("ONLY")
	if c.Name = r.name(); c.Kind == "FUNCTION" && r.peek().Is("(") {
		r.parameters() // a name has one function
	}
	r.expect("OWNER TO")
	c.Owner = r.role()
	return c
}
