// Package jsonpath reads and runs the SQL/JSON path language as PostgreSQL 15 has it. It works on
// the text of jsonb, so an item is a slice of the document and keeps its digits.
//
// The one Go port of PostgreSQL's code, github.com/theory/sqljson, computes in int64 and float64,
// divides integers without a fraction, and loses the order of an object's members.
package jsonpath

import "github.com/pgsearch/pgsearch/internal/data/match"

// Path is a parsed path. It may be run on several threads at once.
type Path struct {
	strict bool
	root   *node
}

// node gives a sequence of items, and passes each to the next one. $.a ? (@ > 1) is a root, a member and a filter.
type node struct {
	kind kind
	// text is an operator, a method's name, or the jsonb of a literal, a key, a variable's name or a pattern.
	text string
	// args holds operands. Subscripts have two each, of which the second is nil unless it is a range.
	args []*node
	next *node

	// first and last are the levels of descendants.
	first, last int
	flags       string
	regexp      *match.Regexp
}

type kind uint8

const (
	literal kind = iota
	variable
	root
	current
	lastIndex
	sign
	arithmetic

	member
	anyMember
	anyElement
	subscripts
	descendants
	filter
	method

	// The rest are true, false or unknown.
	comparison
	startsWith
	likeRegex
	exists
	isUnknown
	not
	and
	or
)

// lastLevel is the level that "last" names: that of all scalars.
const lastLevel = 1<<31 - 1

func (n *node) isPredicate() bool { return n.kind >= comparison && n.next == nil }

func (n *node) isNumber() bool { return n.kind == literal && item{text: n.text}.isNumber() }

// The priorities of operators, from the loosest.
const (
	orPriority = iota
	andPriority
	comparisonPriority
	sumPriority
	productPriority
	signPriority
	operandPriority
)

var binaryOperators = map[string]struct {
	kind     kind
	priority int
}{
	"||": {or, orPriority}, "&&": {and, andPriority},
	"==": {comparison, comparisonPriority}, "!=": {comparison, comparisonPriority},
	"<": {comparison, comparisonPriority}, "<=": {comparison, comparisonPriority},
	">": {comparison, comparisonPriority}, ">=": {comparison, comparisonPriority},
	"starts": {startsWith, comparisonPriority}, "like_regex": {likeRegex, comparisonPriority},
	"+": {arithmetic, sumPriority}, "-": {arithmetic, sumPriority},
	"*": {arithmetic, productPriority}, "/": {arithmetic, productPriority}, "%": {arithmetic, productPriority},
}
