// Package ddl defines and drops tables, schemas, indexes, views, functions, roles, grants and rules.
// None of that can be rolled back, so for the tables of a transaction it only checks.
package ddl

import (
	"context"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/upkeep/indexer"
)

// Invocation is one run of a statement.
type Invocation struct {
	names.Scope
	Ctx     context.Context
	Indexer *indexer.Indexer
	Planner Trial
	Notify  func(severity string, message *pgerr.Error)
	// Disconnect ends the connections of a role that has been dropped.
	Disconnect func(role string)
	// Verifier also says whether logins need a password.
	Verifier func(role string) (verifier string, required bool)
	// CheckDefaults refuses columns whose defaults cannot be computed.
	CheckDefaults func(...schema.Field) error
	// Altered is told of a table whose definition has changed.
	Altered func(*warehouse.Table)
}

// Find returns the tag of a command and what it does, or nil if it is none of this package's.
// CREATE, ALTER and DROP of a table, and CREATE INDEX, are apart, since they can be part of a transaction.
func Find(parsed any) (tag string, apply func(*Invocation) error) {
	switch c := parsed.(type) {
	case *command.CreateSchema:
		return "CREATE SCHEMA", func(x *Invocation) error { return x.createSchema(c) }
	case *command.DropSchema:
		return "DROP SCHEMA", func(x *Invocation) error { return dropAll(c.Names, c.IfExists, x.dropSchema) }
	case *command.RefreshIndex:
		return "REFRESH INDEX", func(x *Invocation) error { return x.refreshIndex(c) }
	case *command.DropIndex:
		return "DROP INDEX", func(x *Invocation) error { return dropAll(c.Indexes, c.IfExists, x.dropIndex) }
	case *command.CreateView:
		return "CREATE VIEW", func(x *Invocation) error { return x.createView(c) }
	case *command.CreateFunction:
		return "CREATE FUNCTION", func(x *Invocation) error { return x.createFunction(c) }
	case *command.DropStored:
		return either(c.Functions, "DROP FUNCTION", "DROP VIEW"), func(x *Invocation) error { return x.dropStored(c) }
	}
	return findOfAccess(parsed)
}

// findOfAccess is Find for the commands that say who may do what.
func findOfAccess(parsed any) (tag string, apply func(*Invocation) error) {
	switch c := parsed.(type) {
	case *command.DefineRole:
		return either(c.Create, "CREATE ROLE", "ALTER ROLE"), func(x *Invocation) error { return x.defineRole(c) }
	case *command.DropRole:
		return "DROP ROLE", func(x *Invocation) error { return dropAll(c.Names, c.IfExists, x.dropRole) }
	case *command.ChangeGrants:
		return either(c.Revoke, "REVOKE", "GRANT"), func(x *Invocation) error { return x.grant(c) }
	case *command.ChangeOwner:
		return "ALTER " + c.Kind, func(x *Invocation) error { return x.changeOwner(c) }
	case *command.ChangeMembers:
		return either(c.Revoke, "REVOKE ROLE", "GRANT ROLE"), func(x *Invocation) error { return x.changeMembers(c) }
	case *command.ChangeAttributes:
		return "ALTER ROLE", func(x *Invocation) error { return x.changeAttributes(c) }
	case *command.AlterRules:
		return "ALTER TABLE", func(x *Invocation) error { return x.alterRules(c) }
	case *command.DefinePolicy:
		return either(c.Alters, "ALTER POLICY", "CREATE POLICY"), func(x *Invocation) error { return x.definePolicy(c) }
	case *command.CreateTagPolicy:
		return "CREATE POLICY", func(x *Invocation) error { return x.createTagPolicy(c) }
	case *command.DropPolicy:
		return "DROP POLICY", func(x *Invocation) error { return x.dropPolicy(c) }
	}
	return "", nil
}

func either(first bool, tag, otherwise string) string {
	if first {
		return tag
	}
	return otherwise
}

func (x *Invocation) notice(message string) {
	x.Notify("notice", pgerr.New(pgerrcode.SuccessfulCompletion, "%s", message))
}

// dropAll drops objects, but none unless all can be. Check makes sure that one exists and may be dropped,
// and returns the function that drops it, or with ifExists perhaps none.
func dropAll[Name any](names []Name, ifExists bool, check func(name Name, ifExists bool) (drop func() error, err error)) error {
	var drops []func() error
	for _, name := range names {
		drop, err := check(name, ifExists)
		if err != nil {
			return err
		}
		if drop != nil {
			drops = append(drops, drop)
		}
	}
	for _, drop := range drops {
		if err := drop(); err != nil {
			return err
		}
	}
	return nil
}

// SkipIf turns an expected error into a notice, as IF EXISTS and IF NOT EXISTS do.
func (x *Invocation) SkipIf(allowed bool, code string, err error) error {
	if allowed && pgerr.Code(err) == code {
		x.notice(err.Error() + ", skipping")
		return nil
	}
	return err
}
