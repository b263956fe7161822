// Package tree defines a query whose names are resolved and whose expressions are typed. Package
// bind makes one, pushdown moves work from it into scans, and emit prints the rest for DuckDB.
package tree

import (
	"reflect"
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/match"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
)

// Form says what an expression is.
type Form uint8

// The kinds of expression.
const (
	// Constant is Value.
	Constant Form = iota
	// Parameter is the parameter whose place, from 0, is the int in Value. Its value is not known.
	Parameter
	// Reference is the value of Column.
	Reference
	// Computed is Function of Args. Value tells pgfunc.Compare and CompareAny their Comparison, and
	// pgfunc.Field its place from 0.
	Computed
	// Aggregated and Windowed are like Computed, with Clauses.
	Aggregated
	Windowed
	// OuterAggregate stands in a subquery for Value, an aggregate of the query that has Column.
	OuterAggregate
	// Matches tells whether a string leaf of Args[0] matches Pattern. For LIKE, Value is its text.
	// There is no Pattern while that waits for a parameter.
	Matches
	// Subquery is Query, in parentheses.
	Subquery
)

// Traits say what an expression holds at any depth, subqueries aside.
type Traits uint8

// The traits.
const (
	HasColumn Traits = 1 << iota
	HasParameter
	HasSubquery
	HasAggregate
	HasWindow
	HasSet
	Volatile
)

// Expr is an expression. It does not change once it is made, so it may be shared.
type Expr struct {
	Form Form
	Type schema.Type
	// Lake is the type in the lake of a nested value that is held as JSON, if that is known.
	// For Matches it is the target's.
	Lake *schema.Type
	Args []*Expr

	Value  any
	Column *Attribute
	Query  *Block

	Function *pgfunc.Function
	// Call computes Function from the values of Args, if Go can.
	Call    func(args []any) (any, error)
	Clauses *Clauses
	Pattern *match.Pattern
	// Written, if set, is the same value as the statement spelled it, with parts that GROUP BY may name.
	Written *Expr

	Traits Traits
	// Size counts the nodes under this one, a shared one each time it occurs.
	Size int
	// Location is the byte of the statement at which a Reference or a literal stands, if not 0.
	Location int32
}

// NewConstant returns a constant. An open numeric takes the digits of the value.
func NewConstant(t schema.Type, value any) (*Expr, error) {
	t = pgfunc.Settled(t, value)
	value, err := pgfunc.Hold(t, value)
	return &Expr{Form: Constant, Type: t, Value: value}, err
}

// Null returns a NULL.
func Null(t schema.Type) *Expr { return &Expr{Form: Constant, Type: pgfunc.Settled(t, nil)} }

// Boolean returns true or false.
func Boolean(value bool) *Expr { return &Expr{Form: Constant, Type: pgfunc.Bool, Value: value} }

// New completes an expression with the traits and size of its arguments.
func New(e Expr) *Expr {
	e.Size = 0
	switch {
	case e.Form == Aggregated:
		e.Traits |= HasAggregate
	case e.Form == Windowed:
		e.Traits |= HasWindow
	case e.Is(pgfunc.Unnest):
		e.Traits |= HasSet
	}
	for _, arg := range e.Args {
		e.Traits |= arg.Traits
		e.Size += arg.Size + 1
	}
	return &e
}

// NewCall returns a call of a function on arguments that have the types it wants.
func NewCall(env *pgfunc.Env, f *pgfunc.Function, t schema.Type, args ...*Expr) *Expr {
	return New(Expr{Form: Computed, Function: f, Type: t, Args: args, Call: f.Caller(env, Types(args), t)})
}

// Has reports whether the expression has any of the traits.
func (e *Expr) Has(traits Traits) bool { return e.Traits&traits != 0 }

// Is reports whether the expression is a call of a construct.
func (e *Expr) Is(construct *pgfunc.Function) bool { return e.Function == construct }

// Means reports whether the expression is a call of a function with the meaning.
func (e *Expr) Means(meaning pgfunc.Meaning) bool {
	return e.Function != nil && e.Function.Meaning == meaning
}

// IsNull reports whether the expression is the constant NULL.
func (e *Expr) IsNull() bool { return e.Form == Constant && e.Value == nil }

// Equal reports whether two expressions are written alike. A definition may be made anew for each
// call, so a function is known as in SQL: by its name and its arguments' types.
func (e *Expr) Equal(other *Expr) bool {
	return e == other || e.Form == other.Form && e.Size == other.Size && e.Column == other.Column && e.Query == other.Query &&
		(e.Function == nil || e.Function.Name == other.Function.Name) &&
		reflect.DeepEqual(e.Value, other.Value) && reflect.DeepEqual(e.Clauses, other.Clauses) &&
		reflect.DeepEqual(e.Type, other.Type) && slices.EqualFunc(e.Args, other.Args, (*Expr).Equal) &&
		(e.Pattern == nil || other.Pattern != nil && e.Pattern.String() == other.Pattern.String())
}

// Walk visits the expression and all below it, but does not enter subqueries.
func (e *Expr) Walk(visit func(*Expr)) {
	visit(e)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// Replace returns the expression with each outermost part for which replace gives one swapped.
func (e *Expr) Replace(replace func(*Expr) *Expr) *Expr {
	if replacement := replace(e); replacement != nil {
		return replacement
	}
	var args []*Expr
	for i, arg := range e.Args {
		if changed := arg.Replace(replace); changed != arg {
			if args == nil {
				args = slices.Clone(e.Args)
			}
			args[i] = changed
		}
	}
	if args == nil {
		return e
	}
	changed := *e
	changed.Args = args
	changed.Traits &= Volatile
	return New(changed)
}

// SameShape reports whether two lake types, which may be nil, have the same string leaves.
func SameShape(a, b *schema.Type) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && slices.EqualFunc(a.Fields, b.Fields, func(x, y schema.Field) bool {
		return x.Name == y.Name && SameShape(&x.Type, &y.Type)
	})
}

// LakeAt returns the lake type of what a key, or an array of keys, leads to within a value of the
// given lake type. Either type is nil if it is not known.
func LakeAt(lake *schema.Type, key *Expr) *schema.Type {
	names, isPath := key.Value.([]any)
	switch {
	case key.Form == Constant && isPath:
	case key.Form == Constant:
		names = []any{key.Value}
	case key.Type.Kind != schema.List || lake != nil && lake.Kind == schema.Variant:
		names = []any{nil}
	default:
		return nil
	}
	for _, name := range names {
		if lake == nil || lake.Kind == schema.Variant {
			break
		}
		place := len(lake.Fields) - 1 // a list's element, or a map's value
		if lake.Kind == schema.Struct {
			place = slices.IndexFunc(lake.Fields, func(f schema.Field) bool { return name == f.Name })
		}
		if place < 0 {
			return nil
		}
		lake = &lake.Fields[place].Type
	}
	return lake
}

// Construct returns a computed expression that has no Call.
func Construct(f *pgfunc.Function, t schema.Type, args ...*Expr) *Expr {
	return New(Expr{Form: Computed, Function: f, Type: t, Args: args})
}
