package scan

import "github.com/pgsearch/pgsearch/internal/data/match"

// Filter is a condition on a row: And, Or, Not, Text, Compare or IsNull. NULL and false
// need no telling apart: a row passes only if the filter is true.
type Filter interface{ isFilter() }

// And is true if all its parts are. With no parts it is true.
type And []Filter

// Or is true if any of its parts is. With no parts it is false.
type Or []Filter

// Not is true if its Filter is false or NULL, as SQL's IS NOT TRUE is.
type Not struct{ Filter Filter }

// Text is true if any string leaf of a column, at or under Path, matches Pattern.
type Text struct {
	// Column is a place in Snapshot.Fields.
	Column int
	// Path holds object keys.
	Path []string
	// AsText matches what column->...->>'last' gives instead: the text of the value at Path,
	// whatever its type.
	AsText bool
	// OrArray, with AsText, also passes a row that has an array at Path or on the way there. jsonpath looks into those.
	OrArray bool
	Pattern *match.Pattern
}

// Compare is true if a scalar column stands in the relation Op to Value, by schema.Compare.
type Compare struct {
	Column int
	Op     Op
	// Value has the Go type that the column's kind names, and is not nil.
	Value any
}

// IsNull is true if a column is NULL, or with Not if it is not.
type IsNull struct {
	Column int
	Not    bool
}

func (And) isFilter()     {}
func (Or) isFilter()      {}
func (Not) isFilter()     {}
func (Text) isFilter()    {}
func (Compare) isFilter() {}
func (IsNull) isFilter()  {}

// Op is a comparison operator.
type Op uint8

// The operators.
const (
	Equal Op = iota
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
)

// String returns the operator as SQL spells it.
func (op Op) String() string { return [...]string{"=", "<>", "<", "<=", ">", ">="}[op] }

// holds reports whether the operator is true of two values that compare as order: below, at or
// above zero.
func (op Op) holds(order int) bool {
	switch op {
	case Equal:
		return order == 0
	case NotEqual:
		return order != 0
	case Less:
		return order < 0
	case LessOrEqual:
		return order <= 0
	case Greater:
		return order > 0
	default:
		return order >= 0
	}
}
