package bind

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// Hidden columns of lake tables, in the order that tree.TableRef expects.
var hiddenColumns = []string{"pgsearch_file", "pgsearch_row", shardName}

func (b *binder) countSource() {
	b.sources++
	if b.sources > maxSources {
		b.fail(pgerrcode.StatementTooComplex, "the statement has more than %d tables and subqueries", maxSources)
	}
}

// fromItem binds an item of FROM. If it is lateral, it can name the items on its left.
func (b *binder) fromItem(s *scope, node *pg.Node, left []*item) (tree.FromItem, []*item) {
	b.countSource()
	var source tree.FromItem
	var it *item
	switch n := node.Node.(type) {
	case *pg.Node_JoinExpr:
		return b.join(s, n.JoinExpr, left)
	case *pg.Node_RangeVar:
		source, it = b.relation(s, n.RangeVar)
	case *pg.Node_RangeTableSample:
		source, it = b.sample(s, n.RangeTableSample)
	case *pg.Node_RangeFunction:
		if call := appendedCall(n.RangeFunction); call != nil {
			source, it = b.appended(s.seeing(left), call, n.RangeFunction.Alias)
		} else {
			source, it = b.functionItem(s.seeing(left), n.RangeFunction)
		}
	case *pg.Node_RangeSubselect:
		if !n.RangeSubselect.Lateral {
			left = nil
		}
		derived := b.derived(b.subquery(n.RangeSubselect.Subquery, s.seeing(left)))
		source, it = derived, b.aliased(itemOf("", derived.Columns), n.RangeSubselect.Alias)
	default:
		b.refuse("this kind of FROM item")
	}
	return source, []*item{it}
}

// beside joins two lists of items, whose names must differ.
func (b *binder) beside(left, right []*item) []*item {
	for _, r := range right {
		for _, l := range left {
			if l.name == r.name && l.name != "" && (l.namespace == r.namespace || l.namespace == "" || r.namespace == "") {
				b.fail(pgerrcode.DuplicateAlias, `table name "%s" specified more than once`, l.name)
			}
		}
	}
	return slices.Concat(left, right)
}

func itemOf(name string, columns []*tree.Attribute) *item {
	return &item{name: name, columns: tree.Map(columns, func(c *tree.Attribute) named { return named{name: c.Name, expr: c.Reference()} })}
}

func (b *binder) aliased(it *item, alias *pg.Alias) *item {
	if alias == nil {
		return it
	}
	it.namespace, it.name = "", alias.Aliasname
	if len(alias.Colnames) > 0 && len(alias.Colnames) > len(it.visible()) {
		b.fail(pgerrcode.InvalidColumnReference, `table "%s" has %d columns available but %d columns specified`,
			it.name, len(it.visible()), len(alias.Colnames))
	}
	for i, name := range names(alias.Colnames) {
		it.columns[i].name = name
	}
	return it
}

func (b *binder) newColumn(name string, t schema.Type, lake *schema.Type) *tree.Attribute {
	return &tree.Attribute{ID: b.nextID(), Column: schema.Column{Name: name, Type: t}, Lake: lake}
}

// columnFor returns a new column that holds the values of e.
func (b *binder) columnFor(name string, e *tree.Expr) *tree.Attribute {
	column := b.newColumn(name, e.Type, e.Lake)
	b.noteQuotients(column, e)
	if e.Form == tree.Reference && pgfunc.Is(e.Type, e.Column.Type) {
		column.TableOID, column.Number = e.Column.TableOID, e.Column.Number
	}
	return column
}

func (b *binder) columnsFor(q *tree.Block) []*tree.Attribute {
	columns := make([]*tree.Attribute, len(q.Names))
	for i, name := range q.Names {
		columns[i] = b.columnFor(name, q.Outputs[i])
	}
	return columns
}

func (b *binder) derived(q *tree.Block) *tree.Derived {
	return &tree.Derived{Query: q, Columns: b.columnsFor(q)}
}

func (b *binder) relation(s *scope, name *pg.RangeVar) (tree.FromItem, *item) {
	b.at(name.Location)
	if w := s.findWith(name.Relname); w != nil && name.Schemaname == "" {
		if isVersioned(name) {
			b.fail(pgerrcode.WrongObjectType, `"%s" is a WITH query, which has no versions`, name.Relname)
		}
		source := b.readWith(w)
		return source, b.aliased(itemOf(name.Relname, tree.ColumnsOf(source)), name.Alias)
	}
	parts := slices.DeleteFunc([]string{name.Catalogname, name.Schemaname, name.Relname}, func(part string) bool { return part == "" })
	path := append([]tree.Identifier{{}}, b.identifiers(name.Location, parts)...)
	relation, err := b.findRelation(path[len(path)-2], path[len(path)-1], name)
	b.check(err)
	source, it := b.itemFor(relation, name.Relname, b.Deletes && name == b.Statement.FromClause[0].GetRangeVar())
	it.namespace = cmp.Or(it.namespace, name.Schemaname)
	return source, b.aliased(it, name.Alias)
}

// itemFor takes whether the relation is the target of a DELETE.
func (b *binder) itemFor(relation *tree.Relation, name string, isTarget bool) (source tree.FromItem, _ *item) {
	switch {
	case relation.View != "":
		source = b.systemView(relation)
	case relation.Stored != nil:
		source = b.storedView(relation)
	default:
		source = b.table(relation)
	}
	it := itemOf(name, tree.ColumnsOf(source))
	it.namespace = relation.Schema
	if table, ok := source.(*tree.TableRef); ok && relation.Scannable {
		it.columns, it.shard = it.columns[:len(it.columns)-1], table.ColumnAt(scan.ShardColumn).Reference()
	}
	shown := relation.Fields[:len(relation.Fields)-relation.Hidden]
	for i := len(shown); i < len(it.columns); i++ {
		it.columns[i].hidden = true
		if slices.ContainsFunc(shown, func(f schema.Field) bool { return f.Name == it.columns[i].name }) {
			it.columns[i].name = ""
		}
	}
	if relation.Guard != nil {
		source = b.guarded(source, it, relation, isTarget)
	}
	return source, it
}

func (b *binder) table(relation *tree.Relation) *tree.TableRef {
	table := &tree.TableRef{Relation: relation, Columns: make([]*tree.Attribute, 0, len(relation.Fields)+len(hiddenColumns))}
	for i := range relation.Fields {
		field := &relation.Fields[i]
		column := b.newColumn(field.Name, field.Type.SQL(), nil)
		column.TableOID, column.Number = relation.OID, i+1
		if field.Type.Nested() && column.Type.Kind == schema.JSON {
			column.Lake = &field.Type
		}
		if pgfunc.IsOpen(column.Type) && column.Type.Kind == schema.Decimal {
			column.Type = pgfunc.Exact(column.Type.Scale)
		}
		table.Columns = append(table.Columns, column)
	}
	if relation.Scannable {
		for _, name := range hiddenColumns {
			table.Columns = append(table.Columns, b.newColumn(name, pgfunc.Int8, nil))
		}
	}
	return table
}

// sample keeps each row by chance, for SYSTEM as for BERNOULLI.
func (b *binder) sample(s *scope, clause *pg.RangeTableSample) (tree.FromItem, *item) {
	source, it := b.relation(s, clause.Relation.GetRangeVar())
	b.at(clause.Location)
	table, ok := source.(*tree.TableRef)
	if !ok || !table.Relation.Scannable {
		b.fail(pgerrcode.FeatureNotSupported, "TABLESAMPLE clause can only be applied to tables in the lake that the role sees whole")
	}
	if _, method := qualified(clause.Method); method != "system" && method != "bernoulli" {
		b.fail(pgerrcode.UndefinedObject, "tablesample method %s does not exist", method)
	}
	argument := func(node *pg.Node) *tree.Expr {
		return b.folded(b.argumentOf("TABLESAMPLE", b.expr(s.seeing(nil).enter("TABLESAMPLE", 0), node), pgfunc.Float8))
	}
	percent := argument(clause.Args[0])
	if share, _ := percent.Value.(float64); len(clause.Args) != 1 || percent.IsNull() || percent.Form == tree.Constant && (share < 0 || share > 100) {
		b.fail(pgerrcode.InvalidTablesampleArgument, "sample percentage must be between 0 and 100")
	}
	file, row := table.ColumnAt(scan.FileColumn).Reference(), table.ColumnAt(scan.RowColumn).Reference()
	kept := computed(pgfunc.Sample, pgfunc.Bool, percent)
	if clause.Repeatable != nil {
		kept = computed(pgfunc.SeededSample, pgfunc.Bool, argument(clause.Repeatable), file, row, percent)
	}
	kept.Traits |= tree.Volatile
	b.unrepeatable++
	q := selectAll(table)
	q.Where = []*tree.Expr{kept}
	sampled := b.derived(q)
	for i := range it.columns {
		it.columns[i].expr = sampled.Columns[i].Reference()
	}
	it.shard = sampled.Columns[len(it.columns)].Reference()
	return sampled, it
}
