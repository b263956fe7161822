// Package pgfunc defines PostgreSQL's functions, operators and casts: their signatures, and how
// each is computed. It is also the allow-list: SQL can call nothing that is not defined here or
// by the system catalog.
package pgfunc

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pgsearch/pgsearch/internal/data/match"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// Class says where in a query a function may stand.
type Class uint8

// The classes.
const (
	Scalar Class = iota
	Aggregate
	Window
	// SetReturning functions compute a list, whose elements become rows.
	SetReturning
	// OrderedSet aggregates take their last argument from WITHIN GROUP (ORDER BY …).
	OrderedSet
)

// Polymorphic argument and result types, with PostgreSQL's meaning and numbers.
var (
	Any        = schema.Type{Alias: 2276}
	AnyArray   = schema.Type{Alias: 2277}
	AnyElement = schema.Type{Alias: 2283}
	// AnyNonArray is AnyElement for every type but arrays.
	AnyNonArray = schema.Type{Alias: 2776}
)

// Function is one overload of a function, or of an operator if its name is a symbol.
// If both SQL and Call are set, Call folds constants and SQL computes rows. A test in package emit,
// which alone reads SQL, checks that they agree.
type Function struct {
	Name  string
	Class Class
	Args  []schema.Type
	// Variadic lets the last argument occur any number of times, none included.
	Variadic bool
	// ArgNames, if set, lets a call name its arguments. Defaults are the values of the last
	// arguments, which a call may then leave out.
	ArgNames []string
	Defaults []any
	// Returns is the result, or one row of it for a SetReturning function. A Struct stands for
	// several named columns.
	Returns schema.Type
	// Volatile functions are never folded into a constant.
	Volatile bool
	Meaning  Meaning
	Rise     Rise
	Grain    Grain
	// Compile is set for an operator that tests its first argument against a pattern, its second.
	Compile func(pattern string) (*match.Pattern, error)
	Negated bool

	// SQL is a DuckDB expression in which $1, $2… stand for the arguments, already cast to Args,
	// and $* for all of them. If Aggregator is set, SQL is only the arguments of that DuckDB function.
	SQL, Aggregator string
	// Unless, if set, is a condition written like SQL. The rare rows for which it is true go to Call.
	Unless string
	// Lambda says that SQL has one, so subqueries, windows and sets must be computed ahead of it.
	Lambda bool

	// Call computes the result in Go, a row at a time, and may run on several threads at once.
	// Types holds the arguments' actual types. A SetReturning function returns []any.
	Call func(env *Env, types []schema.Type, args []any) (any, error)
	// Batch, if set, does Call's work for many rows, NULLs included, and is faster.
	Batch func(args *schema.Batch, out *schema.Vector) error
	// SeesNulls has Call run on NULL arguments too. Otherwise any NULL gives NULL, also in SQL.
	SeesNulls bool
	// AsHeld has Call take a Numeric argument as it is held, which may be Varying.
	AsHeld bool

	// Specialize, if set, chooses how to compute one call, from how its arguments are held and
	// from those that are constant. It must not change the result's PostgreSQL type.
	Specialize func(env *Env, args []Operand) (Function, error)
	// Restyle, if set, returns the session's style as it will be after a call with these arguments, and the calls foreseen before it.
	Restyle func(args []any) pgvalue.Style
	// Then, if set, turns an aggregate's result into the one that the query sees.
	Then *Function
}

// Specialized returns the definition for a call with a result of this type. What Specialize sets replaces
// the function's own, except that its Args come back as casts for the call's arguments.
func (f Function) Specialized(env *Env, args []Operand, returns schema.Type) (_ *Function, casts []schema.Type, err error) {
	special, err := f.Specialize(env, args)
	f.Meaning, f.Rise, f.Then = cmp.Or(special.Meaning, f.Meaning), cmp.Or(special.Rise, f.Rise), cmp.Or(special.Then, f.Then)
	f.Grain = special.Grain
	f.SQL, f.Unless, f.Aggregator = cmp.Or(special.SQL, f.SQL), special.Unless, cmp.Or(special.Aggregator, f.Aggregator)
	if special.Call != nil {
		f.Call = special.Call
	}
	if special.Batch != nil {
		f.Batch = special.Batch
	}
	f.Returns = returns
	if special.Returns.Kind != schema.Void {
		f.Returns = special.Returns
	}
	return &f, special.Args, err
}

// Raises reports whether SQL has an error of its own, which makes it volatile in DuckDB's eyes.
func (f *Function) Raises() bool { return strings.Contains(f.SQL, "pgsearch_raise(") }

// Caller wraps Call with the rules for NULLs and numerics, or is nil if there is no Call.
// A numeric result is held as the given type, or left as it is if that is Void.
func (f *Function) Caller(env *Env, types []schema.Type, held schema.Type) func(args []any) (any, error) {
	if f.Call == nil {
		return nil
	}
	return func(args []any) (_ any, err error) {
		if !f.SeesNulls && slices.Contains(args, nil) {
			return nil, nil
		}
		for i := range min(len(args), len(f.Args)) {
			if f.AsHeld || !IsOpen(f.Args[i]) {
				continue
			}
			if args[i], err = Hold(f.Args[i], args[i]); err != nil {
				return nil, err
			}
		}
		result, err := f.Call(env, types, args)
		if err != nil {
			return nil, err
		}
		result, err = Hold(held, result)
		return result, cmp.Or(err, checkGrowth(args, result))
	}
}

// Operand is what is known of an argument before the query runs.
type Operand struct {
	Type schema.Type
	// Value is nil unless the argument is a constant other than NULL.
	Value any
	// IsStored says that it is a column of a table.
	IsStored bool
}

// Env is what a function may know about the statement that calls it.
type Env struct {
	Context context.Context
	pgvalue.Style
	// TransactionStart and StatementStart are the values of now() and statement_timestamp().
	TransactionStart, StatementStart time.Time
	Random                           *RandomSource
	// Sequential is set by planning if the statement draws seeded numbers, and so must meet its rows in one order.
	Sequential bool
}
