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

// scope holds the names of one query.
type scope struct {
	parent  *scope
	items   []*item
	ctes    []*withQuery
	windows []*pg.WindowDef
	// clause is the part of the query that is being bound, as messages name it.
	clause string
	// allows has those of HasAggregate, HasWindow and HasSet that may occur there.
	allows     tree.Traits
	aggregated bool
	// ranking is set where windows are allowed.
	ranking *ranking
}

// item is something in FROM.
type item struct {
	// name is empty for a join without an alias. namespace is set for a table without one.
	namespace, name string
	columns         []named
	// shard is set for a lake table. See findShard.
	shard *tree.Expr
	// joined says that the columns need a qualifier, because a join's item lists them too.
	joined bool
	// scalar says that the item's name stands for its one column and not for a row.
	scalar bool
	// place is where a join holds the item's source. If an outer join may fill it with NULLs, it is
	// optional, and present is the column that tells, once one is needed.
	place    *tree.FromItem
	optional bool
	present  *tree.Attribute
}

type named struct {
	name string
	expr *tree.Expr
	// hidden columns are left out of *.
	hidden bool
}

func (s *scope) enter(clause string, allows tree.Traits) *scope {
	s.clause, s.allows = clause, allows
	return s
}

// seeing returns a scope like s in which only the items can be named.
func (s *scope) seeing(items []*item) *scope {
	return &scope{parent: s.parent, items: items, ctes: s.ctes}
}

func exactly(a, b string) bool { return a == b }

// spellings returns the ways to compare a name: one without quotes may also differ in case.
func spellings(name tree.Identifier) []func(a, b string) bool {
	if name.Quoted {
		return []func(a, b string) bool{exactly}
	}
	return []func(a, b string) bool{exactly, strings.EqualFold}
}

// columnIn finds the one column of the items that has a name.
func (b *binder) columnIn(items []*item, name string, same func(a, b string) bool, qualified bool) (found *named) {
	for _, it := range items {
		if it.joined && !qualified {
			continue
		}
		for i := range it.columns {
			if !same(it.columns[i].name, name) {
				continue
			}
			if found != nil {
				b.fail(pgerrcode.AmbiguousColumn, `column reference "%s" is ambiguous`, name)
			}
			found = &it.columns[i]
		}
	}
	return found
}

func (b *binder) findColumn(s *scope, name tree.Identifier) *named {
	for _, same := range spellings(name) {
		for level := s; level != nil; level = level.parent {
			if found := b.columnIn(level.items, name.Name, same, false); found != nil {
				return found
			}
		}
	}
	return nil
}

const shardName = "_shard"

// findShard finds the hidden column of that name. It is sought last, so that it hides no column of
// any table or subquery, and makes none ambiguous.
func (b *binder) findShard(s *scope, name tree.Identifier) (found *named) {
	for level := s; level != nil && found == nil && name.Name == shardName; level = level.parent {
		for _, it := range level.items {
			if it.shard == nil {
				continue
			}
			if found != nil {
				b.fail(pgerrcode.AmbiguousColumn, `column reference "%s" is ambiguous`, shardName)
			}
			found = &named{name: shardName, expr: it.shard}
		}
	}
	return found
}

// findItem finds what a qualifier of one to three parts names.
func (b *binder) findItem(s *scope, qualifier []tree.Identifier) (found *item) {
	last := len(qualifier) - 1
	for _, same := range spellings(qualifier[last]) {
		for level := s; level != nil; level = level.parent {
			for _, it := range level.items {
				if !same(it.name, qualifier[last].Name) || last > 0 && !strings.EqualFold(it.namespace, qualifier[last-1].Name) {
					continue
				}
				if found != nil {
					b.fail(pgerrcode.AmbiguousAlias, `table reference "%s" is ambiguous`, it.name)
				}
				found = it
			}
			if found != nil {
				return found
			}
		}
	}
	return nil
}

func (b *binder) needItem(s *scope, qualifier []tree.Identifier) *item {
	found := b.findItem(s, qualifier)
	if found == nil {
		b.fail(pgerrcode.UndefinedTable, `missing FROM-clause entry for table "%s"`, qualifier[len(qualifier)-1].Name)
	}
	return found
}

func isStar(nodes []*pg.Node) bool { return len(nodes) > 0 && nodes[len(nodes)-1].GetAStar() != nil }

// columnRef binds a name, and returns it as its table spells it.
func (b *binder) columnRef(s *scope, ref *pg.ColumnRef) named {
	b.at(ref.Location)
	path := b.identifiers(ref.Location, names(ref.Fields))
	qualifier, name := path[:len(path)-1], path[len(path)-1]
	var found *named
	switch {
	case len(qualifier) == 0:
		found = b.findColumn(s, name)
		if found == nil {
			if it := b.findItem(s, path); it != nil && name.Name != "" {
				return named{name: name.Name, expr: b.wholeRow(it)}
			}
			found = b.findShard(s, name)
		}
	case isStar(ref.Fields):
		it := b.needItem(s, qualifier)
		return named{name: it.name, expr: b.wholeRow(it)}
	case b.findItem(s, qualifier) == nil && b.nestedColumn(s, path) != nil:
		return named{name: name.Name, expr: b.nestedColumn(s, path)}
	default:
		it := b.needItem(s, qualifier)
		for _, same := range spellings(name) {
			if found == nil {
				found = b.columnIn([]*item{it}, name.Name, same, true)
			}
		}
		if found == nil {
			found = b.findShard(&scope{items: []*item{it}}, name)
		}
	}
	if found == nil {
		b.check(missingColumn(qualifier, name).WithHint("%s", b.columnsHint(s, qualifier)))
		return named{}
	}
	if !b.Deletes || ref.Location >= 0 { // a DELETE itself asks for the positions of its rows
		b.use(*found)
	}
	located := *found.expr
	located.Location = ref.Location
	return named{name: found.name, expr: &located}
}

func missingColumn(qualifier []tree.Identifier, name tree.Identifier) *pgerr.Error {
	if len(qualifier) > 0 {
		return pgerr.New(pgerrcode.UndefinedColumn, "column %s.%s does not exist", qualifier[len(qualifier)-1].Name, name.Name)
	}
	return pgerr.New(pgerrcode.UndefinedColumn, `column "%s" does not exist`, name.Name)
}

// columnsHint lists the columns that could have been named.
func (b *binder) columnsHint(s *scope, qualifier []tree.Identifier) string {
	items := s.items
	if len(qualifier) > 0 {
		items = []*item{{columns: b.needItem(s, qualifier).columns}}
	}
	list := tree.Map(unqualified(items), func(column named) string { return column.name })
	switch {
	case len(list) == 0:
		return ""
	case len(list) > maxHinted:
		list = append(list[:maxHinted], "…")
	}
	return "The columns are: " + strings.Join(list, ", ") + "."
}

// nestedColumn reads [table.]column.field… as Databricks does, or returns nil.
func (b *binder) nestedColumn(s *scope, path []tree.Identifier) *tree.Expr {
	column, fields := b.findColumn(s, path[0]), path[1:]
	if it := b.findItem(s, path[:1]); it != nil {
		column, fields = b.findColumn(&scope{items: []*item{{columns: it.columns}}}, path[1]), path[2:]
	}
	if column == nil || column.expr.Lake == nil || column.expr.Lake.Kind != schema.Struct {
		return nil
	}
	e := b.use(*column)[0].expr
	for _, field := range fields {
		e = b.field(e, field.Name)
	}
	return e
}

func (it *item) visible() []named {
	return slices.DeleteFunc(slices.Clone(it.columns), func(column named) bool { return column.hidden })
}

func (b *binder) wholeRow(it *item) *tree.Expr {
	if it.scalar {
		return it.columns[0].expr
	}
	row := b.row(b.use(it.visible()...))
	if !it.optional || it.place == nil {
		return row
	}
	if it.present == nil {
		q, columns := selectAll(*it.place), tree.ColumnsOf(*it.place)
		q.Outputs, q.Names = append(q.Outputs, tree.Boolean(true)), append(q.Names, "")
		it.present = b.newColumn("", pgfunc.Bool, nil)
		*it.place = &tree.Derived{Query: q, Columns: append(slices.Clip(columns), it.present)} // the columns keep their names
	}
	return choice([]*tree.Expr{it.present.Reference()}, []*tree.Expr{row}, tree.Null(row.Type))
}

// star expands * or table.*.
func (b *binder) star(s *scope, ref *pg.ColumnRef) []named {
	b.at(ref.Location)
	if last := len(ref.Fields) - 1; last > 0 {
		return b.use(b.needItem(s, b.identifiers(ref.Location, names(ref.Fields[:last]))).visible()...)
	}
	if len(s.items) == 0 {
		b.fail(pgerrcode.SyntaxError, "SELECT * with no tables specified is not valid")
	}
	return b.use(unqualified(s.items)...)
}

// unqualified lists the columns that * stands for.
func unqualified(items []*item) (columns []named) {
	for _, it := range items {
		if !it.joined {
			columns = append(columns, it.visible()...)
		}
	}
	return columns
}
