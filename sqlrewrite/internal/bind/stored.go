package bind

import (
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// parsedFragments spares each statement the parsing of its views, rules and functions.
var parsedFragments, _ = lru.New[string, *pg.SelectStmt](maxParsedFragments)

// within binds something of a fragment's, in place of the statement's text, names and parameters.
func (b *binder) within(f tree.Fragment, sql string, arguments []*tree.Expr, bind func(*pg.SelectStmt)) {
	if b.depth == maxFragmentDepth {
		b.fail(pgerrcode.InvalidObjectDefinition, "infinite recursion detected in %s", f.Title)
	} else if f.Problem != "" {
		b.fail(pgerrcode.UndefinedColumn, "%s", f.Problem)
	}
	b.countSource()
	text, names, location, outer, literals := b.Text, b.Namespace, b.location, b.fragmentArguments, b.literals
	if b.depth == 0 {
		b.entry = b.position()
	}
	b.Text, b.Namespace, b.fragmentArguments, b.literals, b.depth = sql, f.Names, arguments, f.Literals, b.depth+1
	defer func() {
		b.Text, b.Namespace, b.location, b.fragmentArguments, b.literals, b.depth = text, names, location, outer, literals, b.depth-1
	}()
	parsed, isKnown := parsedFragments.Get(sql)
	if !isKnown {
		var err error
		parsed, err = grammar.ParseSelect(sql)
		b.check(err)
		parsedFragments.Add(sql, parsed)
	}
	bind(parsed)
}

// envOf returns the Env in which e is converted.
func (b *binder) envOf(e *tree.Expr) *pgfunc.Env {
	if b.literals == nil || !isUnknown(e) {
		return b.Env
	}
	env := *b.Env
	env.Style = *b.literals
	return &env
}

// expression binds a fragment that can name the columns of an item.
func (b *binder) expression(f tree.Fragment, it *item, arguments []*tree.Expr) (e *tree.Expr) {
	b.within(f, "SELECT ("+f.SQL+"\n)", arguments, func(parsed *pg.SelectStmt) {
		node := onlyValue(parsed)
		if node == nil {
			b.fail(pgerrcode.SyntaxError, "%s is not one expression", f.Title)
		}
		// PostgreSQL's functions are written as SELECT and the expression.
		if link := node.GetSubLink(); link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK && onlyValue(link.Subselect.GetSelectStmt()) != nil {
			node = onlyValue(link.Subselect.GetSelectStmt())
		}
		e = b.expr((&scope{items: []*item{it}}).enter(f.Title, 0), node)
	})
	return e
}

// onlyValue returns nil unless a query is SELECT and one expression.
func onlyValue(q *pg.SelectStmt) *pg.Node {
	if len(q.TargetList) != 1 || !isBare(q) || q.WhereClause != nil || q.HavingClause != nil || len(q.FromClause)+len(q.GroupClause) > 0 {
		return nil
	}
	return q.TargetList[0].GetResTarget().Val
}

// systemView casts the columns of a view of the system catalog to their declared types.
func (b *binder) systemView(relation *tree.Relation) *tree.Derived {
	var q *tree.Block
	b.within(tree.Fragment{Title: relation.Name, Names: b.Namespace}, relation.View, nil, func(parsed *pg.SelectStmt) {
		q = b.convertOutputs(b.query(parsed, nil, nil), func(i int, e *tree.Expr) *tree.Expr { return b.cast(e, relation.Fields[i].Type.SQL()) })
	})
	return b.asRelation(q, relation)
}

func (b *binder) asRelation(q *tree.Block, relation *tree.Relation) *tree.Derived {
	view := b.derived(q)
	for i, column := range view.Columns {
		column.Name, column.TableOID, column.Number = relation.Fields[i].Name, relation.OID, i+1
	}
	return view
}

func (b *binder) storedView(relation *tree.Relation) *tree.Derived {
	var q *tree.Block
	view := relation.Stored
	b.within(view.Query, view.Query.SQL, nil, func(parsed *pg.SelectStmt) {
		q = b.query(parsed, nil, nil)
		q.Outputs = tree.Map(q.Outputs, b.known)
	})
	q.Barrier = view.Conceals
	if !slices.Equal(q.Names, view.Sources) { // its tables have other columns than they had
		all := b.derived(q)
		q = &tree.Block{From: all, Names: view.Sources}
		left := slices.Clone(all.Columns)
		for _, source := range view.Sources {
			i := slices.IndexFunc(left, func(c *tree.Attribute) bool { return c.Name == source })
			if i < 0 {
				b.fail(pgerrcode.UndefinedColumn, "%s shows the column %q, which no longer exists", view.Query.Title, source)
			}
			q.Outputs, left = append(q.Outputs, left[i].Reference()), slices.Delete(left, i, i+1)
		}
	}
	return b.asRelation(q, relation)
}

// inlineCall returns nil unless the name is that of a function in SQL.
func (b *binder) inlineCall(namespace, name string, given arguments) *tree.Expr {
	names, ok := b.Namespace.(tree.InlineNamespace)
	if !ok {
		return nil
	}
	f, err := names.Inline(namespace, name)
	if b.check(err); f == nil {
		return nil
	}
	parameters, args := &item{name: f.Name}, b.argumentsFor(f, given)
	for i, parameter := range f.Parameters {
		parameters.columns = append(parameters.columns, named{name: parameter.Name, expr: args[i]})
	}
	e := b.expression(f.Body, parameters, args)
	if f.Returns.Kind != schema.Void {
		if pgfunc.CoercionOf(e.Type, f.Returns) > pgfunc.Assignment {
			b.fail(pgerrcode.InvalidFunctionDefinition, "return type mismatch in function declared to return %s", f.Returns)
		}
		e = b.coerce(e, f.Returns)
	}
	if e = b.known(e); f.Strict {
		e = nullWhere(or(tree.Map(args, isNull)...), e)
	}
	b.checkInlined(f, args, e)
	return e
}

func (b *binder) argumentsFor(f *tree.InlineFunction, given arguments) []*tree.Expr {
	args, positional := make([]*tree.Expr, len(f.Parameters)), len(given.values)-len(given.names)
	for i, arg := range given.values {
		place := i
		if i >= positional {
			place = slices.IndexFunc(f.Parameters, func(p schema.Field) bool { return p.Name == given.names[i-positional] })
		}
		if len(given.values) != len(args) || place < 0 || args[place] != nil {
			b.check(noFunction(f.Name, given, false))
		}
		switch to := f.Parameters[place].Type; {
		case to.Kind == schema.Void:
			args[place] = b.known(arg)
		case pgfunc.CoercionOf(arg.Type, to) == pgfunc.Implicit:
			args[place] = b.coerce(arg, to)
		}
	}
	if slices.Contains(args, nil) {
		b.check(noFunction(f.Name, given, false))
	}
	return args
}

// checkInlined refuses the arguments that would mean something else in the places where they now stand.
func (b *binder) checkInlined(f *tree.InlineFunction, args []*tree.Expr, e *tree.Expr) {
	b.checkSize(e)
	for _, arg := range args {
		if !arg.Has(tree.Volatile | tree.HasAggregate | tree.HasWindow | tree.HasSet) {
			continue
		}
		uses, hasOwnSubquery := 0, false
		e.Replace(func(part *tree.Expr) *tree.Expr {
			if part.Equal(arg) {
				uses++
				return part
			}
			hasOwnSubquery = hasOwnSubquery || part.Form == tree.Subquery
			return nil
		})
		if hasOwnSubquery || uses > 1 && arg.Has(tree.Volatile) || arg.Has(tree.HasSet) && (uses != 1 || e.Is(pgfunc.Case)) {
			b.check(pgerr.New(pgerrcode.FeatureNotSupported, "%s cannot take this volatile, aggregate or set-returning argument", f.Name).
				WithHint("Compute it in a subquery."))
		}
	}
}
