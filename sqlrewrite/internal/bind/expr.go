package bind

import (
	"context"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

func (b *binder) expr(s *scope, node *pg.Node) *tree.Expr {
	if b.Env.Context.Err() != nil {
		panic(failure{context.Cause(b.Env.Context)})
	}
	e := b.dispatch(s, node)
	b.checkSize(e)
	return e
}

func (b *binder) checkSize(e *tree.Expr) {
	if e.Size > maxExpressionSize {
		b.fail(pgerrcode.StatementTooComplex, "an expression has more than %d parts", maxExpressionSize)
	}
}

func (b *binder) exprs(s *scope, nodes []*pg.Node) []*tree.Expr {
	return tree.Map(nodes, func(node *pg.Node) *tree.Expr { return b.expr(s, node) })
}

func (b *binder) dispatch(s *scope, node *pg.Node) *tree.Expr {
	switch n := node.Node.(type) {
	case *pg.Node_ColumnRef:
		return b.columnRef(s, n.ColumnRef).expr
	case *pg.Node_AConst:
		return b.literal(n.AConst)
	case *pg.Node_ParamRef:
		return b.parameter(n.ParamRef)
	case *pg.Node_AExpr:
		return b.operation(s, n.AExpr)
	case *pg.Node_BoolExpr:
		return b.logic(s, n.BoolExpr)
	case *pg.Node_FuncCall:
		return b.functionCall(s, n.FuncCall)
	case *pg.Node_TypeCast:
		return b.typeCast(s, n.TypeCast)
	case *pg.Node_SubLink:
		return b.subLink(s, n.SubLink)
	case *pg.Node_CaseExpr:
		return b.caseExpr(s, n.CaseExpr)
	case *pg.Node_CoalesceExpr:
		return b.coalesce(b.unify("COALESCE", b.exprs(s, n.CoalesceExpr.Args)))
	case *pg.Node_MinMaxExpr:
		f := minMax[n.MinMaxExpr.Op]
		args := b.unify(f.Name, b.exprs(s, n.MinMaxExpr.Args))
		if pgfunc.Is(args[0].Type, pgfunc.JSONB) {
			return b.apply(pgfunc.ExtremeJSON(f), args, pgfunc.JSONB)
		} else if pgfunc.IsVarying(args[0].Type) {
			f = pgfunc.ExtremeNumeric(f)
		}
		return computed(f, args[0].Type, args...)
	case *pg.Node_NullTest:
		return b.nullTest(b.expr(s, n.NullTest.Arg), n.NullTest.Nulltesttype == pg.NullTestType_IS_NULL)
	case *pg.Node_BooleanTest:
		return b.booleanTest(s, n.BooleanTest)
	case *pg.Node_AArrayExpr:
		return b.arrayOf(b.exprs(s, n.AArrayExpr.Elements))
	case *pg.Node_RowExpr:
		return b.rowExpr(s, n.RowExpr)
	case *pg.Node_AIndirection:
		return b.indirection(s, n.AIndirection.Arg, n.AIndirection.Indirection)
	case *pg.Node_CollateClause:
		return b.collate(s, n.CollateClause)
	case *pg.Node_SqlvalueFunction:
		return b.valueFunction(n.SqlvalueFunction)
	case *pg.Node_GroupingFunc:
		return b.groupingFunction(s, n.GroupingFunc)
	case *pg.Node_SetToDefault:
		b.at(n.SetToDefault.Location)
		b.fail(pgerrcode.SyntaxError, "DEFAULT is not allowed in this context")
	}
	b.refuse("this kind of expression")
	return nil
}

// computed returns a call of a construct.
func computed(f *pgfunc.Function, t schema.Type, args ...*tree.Expr) *tree.Expr {
	return computedWith(f, nil, t, args...)
}

// computedWith is computed for a construct that needs a Value.
func computedWith(f *pgfunc.Function, value any, t schema.Type, args ...*tree.Expr) *tree.Expr {
	e := tree.Construct(f, t, args...)
	e.Value = value
	return e
}

func (b *binder) constant(t schema.Type, value any) *tree.Expr {
	e, err := tree.NewConstant(t, value)
	b.check(err)
	b.countText(value)
	return e
}

func (b *binder) countText(value any) {
	switch value := value.(type) {
	case string:
		b.textBytes += len(value)
	case []any:
		for _, item := range value {
			b.textBytes += itemBytes
			b.countText(item)
		}
	}
	if b.textBytes > maxTextBytes {
		b.fail(pgerrcode.ProgramLimitExceeded, "the statement's constants take more than %d MB", maxTextBytes>>20)
	}
}

// folded returns e as a constant, if it is the same for every row.
func (b *binder) folded(e *tree.Expr) *tree.Expr {
	if e.Form == tree.Constant || e.Traits != 0 {
		return e
	}
	value, err := b.Evaluate(e)
	b.check(err)
	return b.constant(e.Type, value)
}

func (b *binder) literal(node *pg.A_Const) *tree.Expr {
	b.at(node.Location)
	switch value := node.Val.(type) {
	case *pg.A_Const_Ival:
		return b.constant(pgfunc.Int4, int64(value.Ival.Ival))
	case *pg.A_Const_Boolval:
		return tree.Boolean(value.Boolval.Boolval)
	case *pg.A_Const_Sval:
		return &tree.Expr{Form: tree.Constant, Type: pgfunc.Unknown, Value: value.Sval.Sval, Location: node.Location}
	case *pg.A_Const_Fval:
		n, err := strconv.ParseInt(value.Fval.Fval, 10, 64)
		switch {
		case err == nil && n == int64(int32(n)):
			return b.constant(pgfunc.Int4, n)
		case err == nil:
			return b.constant(pgfunc.Int8, n)
		}
		number, err := pgvalue.ParseText(pgfunc.Numeric, value.Fval.Fval, nil)
		b.check(err)
		return b.constant(pgfunc.Numeric, number)
	case *pg.A_Const_Bsval:
		b.refuse("type bit")
	}
	return tree.Null(pgfunc.Unknown)
}

func (b *binder) parameter(ref *pg.ParamRef) *tree.Expr {
	b.at(ref.Location)
	place := int(ref.Number) - 1
	if 0 <= place && place < len(b.fragmentArguments) {
		return b.fragmentArguments[place]
	} else if place < 0 || place >= maxParameters || b.depth > 0 || b.Bound && place >= len(b.Parameters) {
		b.fail(pgerrcode.UndefinedParameter, "there is no parameter $%d", ref.Number)
	}
	for len(b.ParameterTypes) <= place {
		b.ParameterTypes = append(b.ParameterTypes, schema.Type{})
	}
	t := b.ParameterTypes[place]
	switch {
	case b.Bound:
		return b.constant(t, b.Parameters[place])
	case t.Kind == schema.Void || pgfunc.Is(t, pgfunc.Unknown):
		t = pgfunc.Unknown
	}
	return &tree.Expr{Form: tree.Parameter, Type: pgfunc.Settled(t, nil), Value: place, Traits: tree.HasParameter}
}

var minMax = map[pg.MinMaxOp]*pgfunc.Function{pg.MinMaxOp_IS_GREATEST: pgfunc.Greatest, pg.MinMaxOp_IS_LEAST: pgfunc.Least}

func valueFunctionName(node *pg.SQLValueFunction) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(node.Op.String(), "SVFOP_"), "_N"))
}

// valueFunction binds a function that is written without parentheses.
func (b *binder) valueFunction(node *pg.SQLValueFunction) *tree.Expr {
	b.at(node.Location)
	name := valueFunctionName(node)
	t, ok := map[string]schema.Type{
		"current_timestamp": pgfunc.Timestamptz, "localtimestamp": pgfunc.Timestamp, "current_date": pgfunc.Date,
		"localtime": pgfunc.Time, "current_time": pgfunc.Time,
	}[name]
	if !ok {
		return b.call(name)
	}
	now := b.coerce(b.call("now"), t)
	return b.roundSeconds(now, int(node.Typmod)) // it is negative if no precision is given
}

// collate accepts the collations that compare by code point, which is all that pgsearch does.
func (b *binder) collate(s *scope, node *pg.CollateClause) *tree.Expr {
	e := b.expr(s, node.Arg)
	b.at(node.Location)
	switch _, name := qualified(node.Collname); name {
	case "default", "C", "POSIX", "ucs_basic", "C.UTF-8", "C.utf8":
	default:
		b.fail(pgerrcode.UndefinedObject, `collation "%s" for encoding "UTF8" does not exist`, name)
	}
	if e.Type.Kind != schema.String && (e.Type.Kind != schema.List || e.Type.Element().Kind != schema.String) {
		b.fail(pgerrcode.DatatypeMismatch, "collations are not supported by type %s", pgfunc.TypeName(e.Type))
	}
	return e
}

// checkAllowed fails if the clause that is being bound cannot hold what has the traits.
func (b *binder) checkAllowed(s *scope, traits tree.Traits) {
	traits &^= s.allows
	switch {
	case traits&tree.HasAggregate != 0:
		b.fail(pgerrcode.GroupingError, "aggregate functions are not allowed in %s", s.clause)
	case traits&tree.HasWindow != 0:
		b.fail(pgerrcode.WindowingError, "window functions are not allowed in %s", s.clause)
	case traits&tree.HasSet != 0:
		b.fail(pgerrcode.FeatureNotSupported, "set-returning functions are not allowed in %s", s.clause)
	}
}
