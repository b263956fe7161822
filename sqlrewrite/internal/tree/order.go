package tree

import (
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
)

// Comparison is the set of orders of two operands for which an operator is true.
type Comparison uint8

// The orders.
const (
	Less Comparison = 1 << iota
	Equal
	Greater
	NotEqual = Less | Greater
)

// Comparisons has the comparisons by their operators.
var Comparisons = map[string]Comparison{"<": Less, "=": Equal, "<=": Less | Equal, ">": Greater, "<>": NotEqual, ">=": Greater | Equal}

func (c Comparison) String() string { return [...]string{"", "<", "=", "<=", ">", "<>", ">="}[c] }

// Negated is true where c is false.
func (c Comparison) Negated() Comparison { return c ^ (Less | Equal | Greater) }

// Swapped takes the operands the other way round.
func (c Comparison) Swapped() Comparison { return c&Less<<2 | c&Equal | c&Greater>>2 }

// Ordered reports whether c tells less from greater.
func (c Comparison) Ordered() bool { return c != Equal && c != NotEqual }

// Holds reports whether the comparison is true of operands whose order is -1, 0 or 1.
func (c Comparison) Holds(order int) bool { return c&(Less<<(order+1)) != 0 }

// Sortable returns an expression that DuckDB sorts as PostgreSQL sorts e.
func Sortable(e *Expr) *Expr {
	switch {
	case pgfunc.Is(e.Type, pgfunc.Inet):
		return NewCall(nil, pgfunc.InetSortKey, pgfunc.Bytea, e)
	case pgfunc.SpelledFreely(e.Type):
		return converted(pgfunc.SortKey(e.Type), e)
	}
	return e
}

// Canonical returns an expression of the same type, of which DuckDB finds those values equal that PostgreSQL does.
func Canonical(e *Expr) *Expr {
	if pgfunc.SpelledFreely(e.Type) {
		return converted(pgfunc.Canonical(e.Type), e)
	}
	return e
}

// converted applies a function that cannot fail, at once if e is a constant.
func converted(f *pgfunc.Function, e *Expr) *Expr {
	call := NewCall(nil, f, f.Returns, e)
	if e.Form != Constant {
		return call
	}
	value, _ := call.Call([]any{e.Value})
	return &Expr{Form: Constant, Type: f.Returns, Value: value}
}
