// Package command turns SQL text into typed commands. Statements that PostgreSQL has go through
// its grammar; those taken from Databricks are read from its scanner's tokens.
package command

import (
	"time"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// Statement is one parsed statement.
type Statement struct {
	// Command is a pointer to one of this package's types.
	Command any
	// Text is the statement without any password, fit for a log.
	Text string
}

// Reference is a table's or an index's. An empty Schema stands for the search path.
type Reference struct{ Schema, Object sqlrewrite.Identifier }

func (n Reference) String() string {
	if n.Schema.Name == "" {
		return n.Object.Name
	}
	return n.Schema.Name + "." + n.Object.Name
}

// Refused is a well-formed statement that cannot be run. Statements before it still are.
type Refused struct{ Err error }

// Ignored is a statement that has nothing to do here, such as UNLISTEN.
type Ignored struct{ Tag string }

// Queries and writes.
type (
	// Select is any query.
	Select struct{ Query *sqlrewrite.Query }
	// Explain is EXPLAIN of a query.
	Explain struct {
		Query   *sqlrewrite.Query
		Analyze bool
	}
	// Insert is INSERT. Nil Columns means all.
	Insert struct {
		Table   Reference
		Columns []sqlrewrite.Identifier
		Query   *sqlrewrite.Query
		// Defaulted has the places among Columns at which some row of VALUES says DEFAULT. For each, Query
		// starts with a further column that is true in those rows.
		Defaulted []int
		// Returning, if set, selects from InsertedRows.
		Returning *sqlrewrite.Query
	}
	// Delete is DELETE or TRUNCATE. Rows selects the file and position of each row to delete.
	Delete struct {
		Table    Reference
		Rows     *sqlrewrite.Query
		Truncate bool
	}
	// CopyFrom is COPY FROM STDIN. Nil Columns means all.
	CopyFrom struct {
		Table   Reference
		Columns []sqlrewrite.Identifier
		Options map[string]string
	}
	// CopyTo is COPY TO STDOUT.
	CopyTo struct {
		Query   *sqlrewrite.Query
		Options map[string]string
	}
)

// Tables and schemas.
type (
	// CreateTable is CREATE TABLE. With none of Fields, Like and As, it registers the table at Location.
	CreateTable struct {
		Table       Reference
		IfNotExists bool
		Format      string
		Fields      []schema.Field
		Location    string
		As          *sqlrewrite.Query
		PartitionBy []sqlrewrite.Identifier
		ClusterBy   []sqlrewrite.Identifier
		Properties  map[string]string

		TableKeys
		// Like has the columns. WithDefaults keeps their defaults, and WithKeys their keys.
		Like                   *Reference
		WithDefaults, WithKeys bool
		// Renamed has names for the first columns of As, and NoData leaves out its rows.
		Renamed []string
		NoData  bool

		Temporary bool
		OnCommit  OnCommit
	}
	// AlterTable is ALTER TABLE, with one of ClusterBy, Set, Unset, Add and Column. For CLUSTER BY NONE, ClusterBy is
	// empty but not nil. IfSet is the IF EXISTS of UNSET TBLPROPERTIES, and IfAbsent the IF NOT EXISTS of ADD COLUMN.
	AlterTable struct {
		Table                     Reference
		IfExists, IfSet, IfAbsent bool
		ClusterBy                 []sqlrewrite.Identifier
		Set                       map[string]string
		Unset                     []string
		Add                       []schema.Field
		TableKeys
		// Column is to get Default, or to lose its own if that is empty.
		Column  *sqlrewrite.Identifier
		Default string
	}
	// ShowPositions is SHOW POSITIONS.
	ShowPositions struct{ Table Reference }
	// DropTable is DROP TABLE.
	DropTable struct {
		Tables            []Reference
		IfExists, Cascade bool
	}
	// DescribeTable is DESCRIBE [TABLE].
	DescribeTable struct{ Table Reference }
	// DescribeHistory is DESCRIBE HISTORY. Without a LIMIT, Limit is the largest int.
	DescribeHistory struct {
		Table Reference
		Limit int
	}
	// DescribeDetail is DESCRIBE DETAIL.
	DescribeDetail struct{ Table Reference }
	// ShowCreateTable is SHOW CREATE TABLE.
	ShowCreateTable struct{ Table Reference }
	// ShowTables is SHOW TABLES.
	ShowTables struct{}
	// Optimize is OPTIMIZE.
	Optimize struct{ Table Reference }
	// Vacuum is VACUUM. Nil Retain means the table's own retention.
	Vacuum struct {
		Table  Reference
		Retain *time.Duration
		DryRun bool
	}
	// CreateSchema is CREATE SCHEMA.
	CreateSchema struct {
		Name        string
		IfNotExists bool
	}
	// DropSchema is DROP SCHEMA.
	DropSchema struct {
		Names    []string
		IfExists bool
	}
)

// Search indexes.
type (
	// CreateIndex is CREATE SEARCH INDEX, or if Plain one of PostgreSQL's kinds that is not unique.
	CreateIndex struct {
		Index, Table  Reference
		IfNotExists   bool
		Plain, Unique bool
		Columns       []sqlrewrite.Identifier
		Options       map[string]string
	}
	// RefreshIndex is REFRESH INDEX.
	RefreshIndex struct {
		Index Reference
		Full  bool
	}
	// DescribeIndex is DESCRIBE INDEX.
	DescribeIndex struct{ Index Reference }
	// ShowIndexes is SHOW INDEXES. Nil Table means every table.
	ShowIndexes struct{ Table *Reference }
	// DropIndex is DROP INDEX.
	DropIndex struct {
		Indexes  []Reference
		IfExists bool
	}
)

// Transactions and settings.
type (
	// Begin is BEGIN or START TRANSACTION. Modes set the transaction's settings.
	Begin struct {
		Tag   string
		Modes []Assignment
	}
	// Commit is COMMIT or END.
	Commit struct{}
	// Rollback is ROLLBACK or ABORT.
	Rollback struct{}
	// SetSavepoint is SAVEPOINT.
	SetSavepoint struct{ Name string }
	// Release is RELEASE SAVEPOINT.
	Release struct{ Name string }
	// RollbackTo is ROLLBACK TO SAVEPOINT.
	RollbackTo struct{ Name string }

	// Assignment gives a setting a value, or its default if Values is nil.
	Assignment struct {
		Name   string
		Values []string
	}
	// Set is SET or RESET.
	Set struct {
		Tag         string
		Assignments []Assignment
		Local       bool
	}
	// ResetAll is RESET ALL.
	ResetAll struct{}
	// Show is SHOW. The name "all" lists every setting.
	Show struct{ Name string }
	// DiscardAll is DISCARD ALL.
	DiscardAll struct{}
	// DiscardTemporary is DISCARD TEMP.
	DiscardTemporary struct{}
)

// Cursors and prepared statements.
type (
	// Declare is DECLARE CURSOR.
	Declare struct {
		Name         string
		Query        *sqlrewrite.Query
		Hold, Binary bool
	}
	// Fetch is FETCH or MOVE, forward by Count rows.
	Fetch struct {
		Name  string
		Count int64
		Move  bool
	}
	// Close is CLOSE. An empty Name means all.
	Close struct{ Name string }
	// Prepare is PREPARE.
	Prepare struct {
		Name          string
		ParameterOIDs []uint32
		Statement     Statement
	}
	// Execute is EXECUTE. Arguments selects its Count values, if there are any.
	Execute struct {
		Name      string
		Arguments *sqlrewrite.Query
		Count     int
	}
	// Deallocate is DEALLOCATE. An empty Name means all.
	Deallocate struct{ Name string }
)

// Roles and privileges.
type (
	// DefineRole is CREATE or ALTER of a role or user. Nil attributes stay as they are, and an
	// empty Password removes it. An empty Name is the current role.
	DefineRole struct {
		Name             string
		Create           bool
		Password         *string
		Superuser, Login *bool
		Inherit          *bool
		// MemberOf and Members are IN ROLE and ROLE.
		MemberOf, Members []string
	}
	// DropRole is DROP ROLE.
	DropRole struct {
		Names    []string
		IfExists bool
	}
	// ChangeGrants is GRANT or REVOKE, on Tables or on Schemas.
	ChangeGrants struct {
		Revoke     bool
		Privileges []catalog.Privilege
		// Columns has those of SELECT (…).
		Columns []sqlrewrite.Identifier
		Tables  []Reference
		Schemas []sqlrewrite.Identifier
		// EachTable means the tables now in Schemas, and not the schemas themselves.
		EachTable bool
		Roles     []string
	}
	// ChangeMembers is GRANT or REVOKE of roles.
	ChangeMembers struct {
		Revoke          bool
		Groups, Members []string
	}
	// ChangeAttributes is ALTER ROLE with SET or UNSET ATTRIBUTES.
	ChangeAttributes struct {
		Role string
		Labels
	}
)
