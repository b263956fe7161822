package bind

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

func (b *binder) functionCall(s *scope, node *pg.FuncCall) *tree.Expr {
	namespace, name := qualified(node.Funcname)
	given := b.arguments(s, node)
	b.at(node.Location)
	plain := node.Over == nil && node.AggFilter == nil && !node.AggStar && !node.AggDistinct && len(node.AggOrder) == 0
	if plain && namespace != "pg_catalog" {
		if e := b.inlineCall(namespace, name, given); e != nil {
			return e
		}
	}
	if plain && (namespace == "" || namespace == "pg_catalog" || namespace == "pgsearch") {
		if e := b.specialCall(s, node, name, given); e != nil {
			return e
		}
	}
	if node.AggWithinGroup && firstOverload(name).Meaning == pgfunc.Ranks {
		b.refuse(name + " with WITHIN GROUP")
	}
	if f := firstOverload(name); node.AggDistinct && f.Meaning == pgfunc.CollectsJSON { // values are sorted before they become text
		return b.cast(b.toJSON(b.aggregate(s, node, b.resolve("", "array_agg", given))), f.Then.Returns)
	}
	chosen := b.resolve(namespace, name, given)
	switch {
	case chosen.Class != pgfunc.Scalar && chosen.Class != pgfunc.SetReturning:
		return b.aggregate(s, node, chosen)
	case node.Over != nil:
		b.fail(pgerrcode.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", name)
	case !plain:
		b.fail(pgerrcode.WrongObjectType, "%s is not an aggregate function", name)
	case chosen.Class == pgfunc.SetReturning:
		b.checkAllowed(s, tree.HasSet)
		if s.clause == inFromFunction && slices.ContainsFunc(given.values, func(e *tree.Expr) bool { return e.Has(tree.HasSet) }) {
			b.fail(pgerrcode.FeatureNotSupported, "set-returning functions must appear at top level of FROM")
		}
	}
	return b.invoke(chosen)
}

// arguments binds a call's arguments, with those of WITHIN GROUP last.
func (b *binder) arguments(s *scope, node *pg.FuncCall) (given arguments) {
	for _, arg := range node.Args {
		if namedArg := arg.GetNamedArgExpr(); namedArg != nil {
			arg, given.names = namedArg.Arg, append(given.names, namedArg.Name)
		} else if len(given.names) > 0 {
			b.fail(pgerrcode.SyntaxError, "positional argument cannot follow named argument")
		}
		given.values = append(given.values, b.expr(s, arg))
	}
	if node.FuncVariadic {
		last := len(given.values) - 1
		items, ok := b.itemsOf(b.folded(b.typed(given.values[last], pgfunc.TextArray)))
		if !ok {
			b.refuse("VARIADIC with an array that is not written out")
		}
		given.values = append(given.values[:last], items...)
	}
	if node.AggWithinGroup {
		for _, item := range node.AggOrder {
			given.values = append(given.values, b.expr(s, item.GetSortBy().Node))
		}
	}
	return given
}

// specialCall binds the functions that need more than their arguments' values, or returns nil.
func (b *binder) specialCall(s *scope, node *pg.FuncCall, name string, given arguments) *tree.Expr {
	args := given.values
	if f, ok := searchFunctions[name]; ok {
		return b.search(name, f, given)
	}
	if recordReaderName.MatchString(name) {
		return b.populatedRow(b.readRecords(s, name, given))
	}
	switch name {
	case rankName:
		return b.rank(s, node, given)
	case queryName:
		return b.searchQuery(s, given)
	case queryMatchesName:
		return b.queryMatches(s, given)
	case highlightName:
		return b.highlight(given)
	case "num_nulls", "num_nonnulls":
		sum := b.constant(pgfunc.Int4, int64(0))
		for _, arg := range args {
			sum = b.operator("+", sum, b.cast(notIf(name == "num_nonnulls", isNull(arg)), pgfunc.Int4))
		}
		return sum
	}
	if len(args) != 1 || len(given.names) > 0 {
		return nil
	}
	builtin, isType := schema.ByName(name)
	switch {
	case name == "pg_typeof":
		regtype, _ := schema.ByName("regtype")
		return b.constant(regtype.Type, int64(pgfunc.TypeID(args[0].Type)))
	case name == "pg_column_size" && isUnknown(args[0]) && args[0].Form == tree.Constant && !args[0].IsNull(): // a C string, with its NUL
		return b.constant(pgfunc.Int4, int64(len(args[0].Value.(string))+1))
	case name == "row_to_json" && args[0].Type.Kind == schema.Struct:
		return b.toJSON(args[0])
	case isType && pgfunc.CoercionOf(args[0].Type, builtin.Type) != pgfunc.Impossible:
		return b.cast(args[0], builtin.Type)
	}
	return nil
}

// call binds a call that the statement implies.
func (b *binder) call(name string, args ...*tree.Expr) *tree.Expr {
	return b.invoke(b.resolve("", name, arguments{values: args}))
}

func (b *binder) resolve(namespace, name string, given arguments) *candidate {
	b.passRecords(firstOverload(name), given.values)
	var chosen *candidate
	var ambiguous bool
	if namespace == "" || namespace == "pg_catalog" {
		chosen, ambiguous = b.choose(pgfunc.Lookup(name), given, false)
	}
	if chosen == nil && !ambiguous {
		chosen, ambiguous = b.choose(b.Namespace.Functions(namespace, name), given, false)
	}
	if chosen == nil {
		b.check(noFunction(strings.TrimPrefix(namespace+"."+name, "."), given, ambiguous))
	}
	return chosen
}

func noFunction(name string, given arguments, ambiguous bool) error {
	types := make([]string, len(given.values))
	for i, arg := range given.values {
		types[i] = pgfunc.TypeName(arg.Type)
		if k := i - len(given.values) + len(given.names); k >= 0 {
			types[i] = given.names[k] + " => " + types[i]
		}
	}
	return unresolved("function", "function %s %s", name+"("+strings.Join(types, ", ")+")", ambiguous)
}

// unresolved is the error for a call that no one overload suits. The format takes the signature and what is wrong.
func unresolved(kind, format, signature string, ambiguous bool) error {
	if ambiguous {
		return pgerr.New(pgerrcode.AmbiguousFunction, format, signature, "is not unique").
			WithHint("Could not choose a best candidate %s. You might need to add explicit type casts.", kind)
	}
	return pgerr.New(pgerrcode.UndefinedFunction, format, signature, "does not exist").
		WithHint("No %s matches the given name and argument types. You might need to add explicit type casts.", kind)
}

// firstOverload stands for all of a name's overloads until one is chosen. It is blank if there is none.
func firstOverload(name string) *pgfunc.Function {
	if overloads := pgfunc.Lookup(name); len(overloads) > 0 {
		return overloads[0]
	}
	return &pgfunc.Function{}
}

// passRecords turns rows and object names into what a function can take: JSON if it works on that,
// and otherwise text.
func (b *binder) passRecords(f *pgfunc.Function, args []*tree.Expr) {
	onJSON := f.Returns.Kind == schema.JSON || len(f.Args) > 0 && f.Args[0].Kind == schema.JSON
	for i, arg := range args {
		switch isRecord := arg.Type.Kind == schema.Struct; {
		case onJSON && f.Class == pgfunc.Aggregate, isRecord && (onJSON || f.Meaning == pgfunc.Collects):
			args[i] = b.toJSON(arg)
		case onJSON || f.Meaning == pgfunc.Prints:
			args[i] = b.printable(arg)
		}
	}
}

// invoke binds a call of a scalar or set-returning function.
func (b *binder) invoke(c *candidate) *tree.Expr {
	args, returns := b.convertArguments(c)
	for _, rule := range []func(*pgfunc.Function, []*tree.Expr) *tree.Expr{b.constantPattern, b.rounded, b.unbounded} {
		if e := rule(c.Function, args); e != nil {
			return e
		}
	}
	if c.Meaning == pgfunc.HasAll || c.Meaning == pgfunc.AllIn || c.Meaning == pgfunc.HasAny {
		args = tree.Map(args, tree.Canonical)
	}
	e := b.apply(c.Function, args, returns)
	if c.Class == pgfunc.SetReturning {
		e = unnest(e)
		if len(e.Type.Fields) == 1 && e.Type.Kind == schema.Struct { // a row of one column is a scalar
			return b.fieldAt(e, 0)
		}
		return e
	}
	if e.Means(pgfunc.Extracts) && e.Type.Kind == schema.JSON {
		e.Lake = tree.LakeAt(args[0].Lake, args[1])
	}
	return e
}

// apply returns f of arguments that have the types it wants: a constant if that can be computed now.
func (b *binder) apply(f *pgfunc.Function, args []*tree.Expr, returns schema.Type) *tree.Expr {
	if e := b.fold(f, args, returns); e != nil {
		return e
	}
	if f.Specialize != nil {
		f, args, returns = b.specialize(f, args, returns)
		if e := b.fold(f, args, returns); e != nil {
			return e
		}
	}
	returns = pgfunc.Held(returns)
	if f.Class == pgfunc.SetReturning {
		returns = schema.ListOf(returns)
	}
	e := tree.NewCall(b.Env, f, returns, args...)
	if f.Volatile {
		e.Traits |= tree.Volatile
		b.unrepeatable++
	}
	return e
}

func (b *binder) specialize(f *pgfunc.Function, args []*tree.Expr, returns schema.Type) (*pgfunc.Function, []*tree.Expr, schema.Type) {
	if f.Specialize == nil {
		return f, args, returns
	}
	operands := make([]pgfunc.Operand, len(args))
	for i, arg := range args {
		operands[i].Type, operands[i].IsStored = arg.Type, arg.Form == tree.Reference && arg.Column.TableOID != 0
		if arg.Form == tree.Constant {
			operands[i].Value = arg.Value
		}
	}
	special, casts, err := f.Specialized(b.Env, operands, returns)
	b.check(err)
	args = slices.Clone(args)
	for i, t := range casts {
		args[i] = b.coerce(args[i], t)
	}
	return special, args, special.Returns
}

// fold computes a call of constants. If that fails it returns nil, since no row may reach the call.
func (b *binder) fold(f *pgfunc.Function, args []*tree.Expr, returns schema.Type) *tree.Expr {
	if f.Call == nil || f.Volatile || f.Class != pgfunc.Scalar || slices.ContainsFunc(args, func(e *tree.Expr) bool { return e.Form != tree.Constant }) {
		return nil
	}
	value, err := tree.NewCall(b.Env, f, schema.Type{}, args...).Call(tree.ValuesOf(args))
	if err != nil {
		return nil
	}
	if e, err := tree.NewConstant(returns, value); err == nil {
		b.countText(value)
		return e
	}
	return nil
}
