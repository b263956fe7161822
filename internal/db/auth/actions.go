// Package auth decides who may log in, and what a role may do. No other package turns a grant or
// the superuser flag into a yes or a no.
package auth

import "github.com/pgsearch/pgsearch/catalog"

// Permission is what an action takes that not every role may do.
type Permission struct {
	// privileges are all needed on the table, or for CREATE TABLE on its schema.
	privileges []catalog.Privilege
	// refusal, if set, reserves the action for superusers, and is what others are told.
	refusal string
	// someColumns lets SELECT on one column stand for SELECT on the table.
	someColumns bool
	// whole says that the action tells of all rows and values, or can destroy them, so no rule may apply to the role.
	whole bool
	// onDrafts says that it can be done to a table that is temporary or not yet committed.
	onDrafts bool
}

func needs(privileges ...catalog.Privilege) Permission { return Permission{privileges: privileges} }

// The actions on a table.
var (
	// Mention only names a table, which every role can see in pg_catalog.
	Mention = needs()
	// Read is for queries, to which a Limit then applies.
	Read = Permission{privileges: []catalog.Privilege{catalog.Select}, someColumns: true, onDrafts: true}
	// Inspect covers what tells of a table's contents: its sizes, files, history, indexes and scans.
	Inspect      = Permission{privileges: []catalog.Privilege{catalog.Select}, whole: true, onDrafts: true}
	Append       = Permission{privileges: []catalog.Privilege{catalog.Insert}, onDrafts: true}
	DeleteRows   = Permission{privileges: []catalog.Privilege{catalog.Delete, catalog.Select}, someColumns: true, onDrafts: true}
	Truncate     = Permission{privileges: DeleteRows.privileges, whole: true, onDrafts: true}
	Optimize     = needs(catalog.Insert)
	Vacuum       = needs(catalog.Delete)
	CreateTable  = needs(catalog.CreateTable)
	AlterTable   = Permission{privileges: []catalog.Privilege{catalog.Modify, catalog.CreateTable}, whole: true, onDrafts: true}
	DropTable    = AlterTable
	CreateIndex  = Permission{privileges: []catalog.Privilege{catalog.Insert, catalog.CreateTable}, onDrafts: true}
	RefreshIndex = needs(catalog.Insert)
	DropIndex    = needs(catalog.Delete)
)

// The actions of superusers.
var (
	UseLocation   = Permission{refusal: "must be superuser to give a table a LOCATION"}
	DropLocation  = Permission{refusal: "must be superuser to drop a table that has a LOCATION"}
	AlterLocation = Permission{refusal: "must be superuser to alter a table that has a LOCATION"}
	CreateSchema  = Permission{refusal: "must be superuser to create a schema"}
	DropSchema    = Permission{refusal: "must be superuser to drop a schema"}
	Grant         = Permission{refusal: "must be superuser to grant or revoke privileges"}
	defineRole    = Permission{refusal: "must be superuser to create or alter roles"}
	DropRole      = Permission{refusal: "must be superuser to drop roles"}
	ReadPasswords = Permission{refusal: "permission denied for table pg_authid"}
	SetRules      = Permission{refusal: "must be superuser to set or lift a policy, a row filter, a mask, a tag or an attribute"}
	ChangeOwner   = Permission{refusal: "must be superuser to change an owner"}
	ChangeInUse   = Permission{refusal: "must be superuser to change what a rule depends on"}
	Own           = Permission{refusal: "must be owner of the view or function"}
	Oversee       = Permission{refusal: "must be a superuser to stop another role's connection"}
)
