package bind

import (
	"cmp"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

const inFromFunction = "functions in FROM"

// fromCall is one function of an item of FROM.
type fromCall struct {
	name string
	// expr is the function's value, or for one that returns a set, each row of it.
	expr *tree.Expr
	// base is set if expr is a JSON object from which to fill that row.
	base *tree.Expr
}

// functionItem binds functions in FROM as a lateral subquery that has them in its select list.
func (b *binder) functionItem(s *scope, node *pg.RangeFunction) (tree.FromItem, *item) {
	calls := b.fromCalls(s.enter(inFromFunction, tree.HasSet), node)
	name := cmp.Or(node.Alias.GetAliasname(), calls[0].name)
	rows := b.streamedSeries(calls, node.Ordinality)
	if rows == nil {
		rows = b.zipped(calls, node.Ordinality)
	}
	it := &item{name: name}
	values := tree.ColumnsOf(rows)
	for i, call := range calls {
		switch value := values[i].Reference(); {
		case call.base != nil:
			it.columns = append(it.columns, b.populated(value, call.base)...)
		case value.Type.Kind == schema.Struct:
			it.columns = append(it.columns, b.fields(value)...)
		case len(calls) == 1:
			it.columns, it.scalar = []named{{name: cmp.Or(ownName(call.expr), name), expr: value}}, !node.Ordinality
		default:
			it.columns = append(it.columns, named{name: cmp.Or(ownName(call.expr), call.name), expr: value})
		}
	}
	if node.Ordinality {
		it.columns = append(it.columns, named{name: "ordinality", expr: values[len(calls)].Reference()})
	}
	// The columns must be plain ones, to be NULL where an outer join adds a row.
	q := &tree.Block{From: rows}
	for _, column := range it.columns {
		q.Outputs, q.Names = append(q.Outputs, column.expr), append(q.Names, column.name)
	}
	source := b.derived(q)
	it.columns = itemOf(name, source.Columns).columns
	return source, b.aliased(it, node.Alias)
}

func (b *binder) fromCalls(s *scope, node *pg.RangeFunction) (calls []fromCall) {
	for _, entry := range node.Functions {
		function, definitions := entry.GetList().Items[0], entry.GetList().Items[1].GetList().GetItems()
		if len(definitions) == 0 {
			definitions = node.Coldeflist
		}
		call := function.GetFuncCall()
		name := lastName(call.GetFuncname())
		switch {
		case name == "unnest" && len(call.Args) > 1:
			for _, array := range b.exprs(s, call.Args) {
				calls = append(calls, fromCall{name: name, expr: b.call(name, array)})
			}
		case recordReaderName.MatchString(name):
			r := b.readRecords(s, name, b.arguments(s, call))
			calls = append(calls, fromCall{name, r.objects, b.baseOf(r, definitions)})
		case len(definitions) > 0:
			b.fail(pgerrcode.SyntaxError, `a column definition list is only allowed for functions returning "record"`)
		default:
			e := b.known(b.expr(s, function))
			calls = append(calls, fromCall{name: columnName(function, e), expr: e})
		}
	}
	return calls
}

// ownName returns the name that a function of one column gives it, as json_array_elements does, if any.
func ownName(e *tree.Expr) string {
	if len(e.Args) == 1 && e.Args[0].Is(pgfunc.Unnest) && e.Args[0].Type.Kind == schema.Struct {
		return e.Args[0].Type.Fields[0].Name
	}
	return ""
}

// streamedSeries returns generate_series of constant integers as a source that needs no memory.
func (b *binder) streamedSeries(calls []fromCall, ordinality bool) tree.FromItem {
	rows := calls[0].expr
	if len(calls) > 1 || ordinality || !rows.Is(pgfunc.Unnest) || !rows.Args[0].Means(pgfunc.Counts) || !pgfunc.IsInteger(rows.Type) {
		return nil
	}
	var bounds []int64
	for _, arg := range rows.Args[0].Args {
		bound, ok := b.folded(arg).Value.(int64)
		if !ok {
			return nil
		}
		bounds = append(bounds, bound)
	}
	if bounds[2] == 0 {
		b.check(pgfunc.ErrZeroStep)
	}
	return &tree.IntegerRange{First: bounds[0], Last: bounds[1], Step: bounds[2], Column: b.newColumn("", rows.Type, nil)}
}

// zipped returns a source with a column for each call, and one that counts the rows if asked.
func (b *binder) zipped(calls []fromCall, ordinality bool) tree.FromItem {
	if len(calls) == 1 && !ordinality {
		return b.derived(&tree.Block{Outputs: []*tree.Expr{calls[0].expr}, Names: []string{""}})
	}
	lists := &tree.Derived{Query: &tree.Block{}}
	q := &tree.Block{From: lists}
	var lengths []*tree.Expr
	for _, call := range calls {
		if !call.expr.Has(tree.HasSet) {
			call.expr = unnest(computed(pgfunc.Array, schema.ListOf(call.expr.Type), call.expr))
		}
		q.Outputs = append(q.Outputs, call.expr.Replace(func(e *tree.Expr) *tree.Expr {
			if !e.Is(pgfunc.Unnest) {
				return nil
			}
			list := b.expose(lists, e.Args[0])
			lengths = append(lengths, computed(pgfunc.Length, pgfunc.Int8, list))
			return unnest(list)
		}))
	}
	q.Outputs = append(q.Outputs, unnest(computed(pgfunc.Ordinals, schema.ListOf(pgfunc.Int8), lengths...)))
	q.Names = make([]string, len(q.Outputs))
	return b.derived(q)
}

func unnest(list *tree.Expr) *tree.Expr { return computed(pgfunc.Unnest, list.Type.Element(), list) }
