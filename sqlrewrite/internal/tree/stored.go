package tree

import (
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// Namespace tells what names mean.
type Namespace interface {
	Relation(schema, name Identifier) (*Relation, error)
	Functions(schema, name string) []*pgfunc.Function
}

// InlineNamespace is what a Namespace must also be to have functions in SQL.
type InlineNamespace interface {
	// Inline returns nil if there is no such function.
	Inline(schema, name string) (*InlineFunction, error)
}

// Fragment is stored SQL, which has names and rights of its own.
type Fragment struct {
	// Title names it in errors.
	Title string
	SQL   string
	Names Namespace
	// Literals is the style in which its literals are read.
	Literals *pgvalue.Style
	// Problem, if set, says why it cannot be used.
	Problem string
}

// InlineFunction is an expression that stands in the place of each call.
type InlineFunction struct {
	Name string
	// A parameter or a result of kind Void may have any type.
	Parameters []schema.Field
	Returns    schema.Type
	Strict     bool
	Body       Fragment
}

// StoredView is a user's view.
type StoredView struct {
	Query Fragment
	// Sources has, for each of the relation's fields, the name of the query's column that it shows.
	Sources []string
	// Conceals says that its reader may not see what it leaves out.
	Conceals bool
}

// Guard limits what a query gets of a relation. Its fragments are expressions on the relation's columns.
type Guard struct {
	// Each clause must be true of a row. The target of a DELETE has ToDelete instead, and Rows too if a column is named.
	Rows, ToDelete []AnyOf
	// Masks has what stands in the place of some fields, and Denied those that must not be named.
	Masks  map[int]Fragment
	Denied map[int]bool

	// Binding sets these two. Hides says that the guard makes a difference to this role, and Masked lists the named fields that it changes.
	Hides  bool
	Masked []int
}

// AnyOf is true if one of its conditions is.
type AnyOf []Fragment
