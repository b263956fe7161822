package tree

import (
	"context"
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/scan"
)

// Attribute is a column of a FromItem. Its ID is unique in the statement, so it needs no qualifier.
type Attribute struct {
	ID int
	schema.Column
	// Lake is as in Expr.
	Lake *schema.Type
	// Used is set by pushdown if the statement needs the column.
	Used bool
}

// Reference returns the column as an expression.
func (c *Attribute) Reference() *Expr {
	return &Expr{Form: Reference, Type: c.Type, Lake: c.Lake, Column: c, Traits: HasColumn}
}

// Block is one SELECT. A query that groups has only keys and aggregates as outputs: what is
// computed from them, and HAVING, belong to another query around it.
type Block struct {
	With []*CTE
	// From is nil for the single row of no columns.
	From FromItem
	// Where holds conditions that must all be true.
	Where []*Expr

	Grouped bool
	GroupBy []*Expr
	// Sets, if not nil, lists grouping sets as places in GroupBy.
	Sets [][]int

	// Outputs holds the result, one for each of Names, and after it what only sorting needs.
	Outputs []*Expr
	Names   []string

	Distinct bool
	// DistinctOn holds places in Outputs.
	DistinctOn []int
	Order      []SortKey
	// Limit and Offset are nil or bigint.
	Limit, Offset *Expr
	WithTies      bool

	// Barrier says that nothing outside the query may be computed from the rows that it leaves out, since an error would show them.
	Barrier bool
}

// SortKey is an item of ORDER BY.
type SortKey struct {
	// Output is a place in a query's Outputs, or in a call's Args.
	Output                 int
	Descending, NullsFirst bool
}

// Result returns the outputs that have names.
func (q *Block) Result() []*Expr { return q.Outputs[:len(q.Names)] }

// OutputsHave reports whether any output has any of the traits.
func (q *Block) OutputsHave(traits Traits) bool {
	return slices.ContainsFunc(q.Outputs, func(e *Expr) bool { return e.Has(traits) })
}

// CTE is a WITH query that is computed once. Most are not: they become a Derived where they are used.
type CTE struct {
	ID    int
	Query *Block
	// Recursion, if set, is the arm that Query's rows start.
	Recursion *Block
	All       bool
	// Readers counts the Shared sources that name it.
	Readers int
	// Used is set by pushdown, with a place for each column, if anything reads the CTE.
	Used []bool
}

// FromItem is an item of FROM: *TableRef, *Derived, *Join, *SetOperation, *Values, *IntegerRange, *Shared or *Held.
type FromItem interface{ columns() []*Attribute }

// TableRef reads a relation.
type TableRef struct {
	Relation *Relation
	// Columns has one for each of the relation's fields, and for a lake table scan's pseudo-columns.
	Columns []*Attribute
	Request scan.Request
}

// Place returns the place of a column as a scan.Request spells it.
func (t *TableRef) Place(c *Attribute) (place int, ok bool) {
	if len(t.Columns) == 0 {
		return 0, false
	}
	i := c.ID - t.Columns[0].ID
	switch fields := len(t.Relation.Fields); {
	case i < 0 || i >= len(t.Columns):
		return 0, false
	case i == fields:
		return scan.FileColumn, true
	case i == fields+1:
		return scan.RowColumn, true
	case i == fields+2:
		return scan.ShardColumn, true
	}
	return i, true
}

// ColumnAt undoes Place.
func (t *TableRef) ColumnAt(place int) *Attribute {
	if place < 0 {
		return t.Columns[len(t.Relation.Fields)-place-1]
	}
	return t.Columns[place]
}

// TypeAt returns the type in which a scan gives the column at a place.
func (t *TableRef) TypeAt(place int) schema.Type {
	if place < 0 {
		return t.ColumnAt(place).Type
	}
	return t.Relation.Fields[place].Type
}

// Derived is a subquery, which may refer to the sources on its left.
type Derived struct {
	Query   *Block
	Columns []*Attribute
}

// JoinKind is spelled as in SQL.
type JoinKind string

// The joins.
const (
	Inner JoinKind = "INNER"
	Left  JoinKind = "LEFT"
	Right JoinKind = "RIGHT"
	Full  JoinKind = "FULL"
)

// Join pairs the rows for which all of On is true.
type Join struct {
	Kind        JoinKind
	Left, Right FromItem
	On          []*Expr
}

// SetOperation combines queries from left to right.
type SetOperation struct {
	// Operator is UNION, INTERSECT or EXCEPT. Appends says that it is UNION and All.
	Operator     string
	All, Appends bool
	Arms         []*Block
	Columns      []*Attribute
}

// Values is a list of rows.
type Values struct {
	Rows    [][]*Expr
	Columns []*Attribute
}

// IntegerRange counts from First to Last.
type IntegerRange struct {
	First, Last, Step int64
	Column            *Attribute
}

// Shared reads a CTE.
type Shared struct {
	CTE     *CTE
	Columns []*Attribute
}

// Held is the rows of a part of the statement that has run ahead of the rest.
type Held struct {
	Rows    *schema.Batch
	Columns []*Attribute
}

func (t *TableRef) columns() []*Attribute { return t.Columns }
func (s *Derived) columns() []*Attribute  { return s.Columns }
func (s *Join) columns() []*Attribute {
	return append(slices.Clip(s.Left.columns()), s.Right.columns()...)
}
func (s *SetOperation) columns() []*Attribute { return s.Columns }
func (s *Values) columns() []*Attribute       { return s.Columns }
func (s *IntegerRange) columns() []*Attribute { return []*Attribute{s.Column} }
func (s *Shared) columns() []*Attribute       { return s.Columns }
func (s *Held) columns() []*Attribute         { return s.Columns }

// Identifier is a name as a statement spells it. One that is not quoted is in lower case.
type Identifier struct {
	Name   string
	Quoted bool
}

// Relation is a table or view.
type Relation struct {
	Schema, Name string
	OID          uint32
	Fields       []schema.Field
	// Hidden counts the last Fields, which * leaves out.
	Hidden int
	// View, if set, is PostgreSQL SQL that stands in the relation's place.
	View string
	// Stored is set instead for a user's view.
	Stored *StoredView
	// Guard, if set, is this reference's own.
	Guard *Guard
	// Scannable says that Open applies a request's filter, order, limit and summary, as a lake table does.
	// Otherwise it need heed only the columns.
	Scannable bool
	// IsCostly, if set, reports whether rows with the columns at some places take long to make. Planning
	// then tries to find the values of the field at Key that the query wants, and puts them into the filter.
	IsCostly func(places []int) bool
	Key      int
	// IsPartition, if set, tells which fields are likely to be constant in each file.
	IsPartition func(field int) bool
	// Rows, if set, estimates how many there are.
	Rows func() int64
	Open func(ctx context.Context, r scan.Request) (schema.Rows, error)
}
