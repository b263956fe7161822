package pushdown

import (
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// Some system relations open a table for each key, and queries seldom name the key itself:
//
//	FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid WHERE c.relname = 'logs'
//
// So the keys are asked for beforehand, with the cheap part of the query:
//
//	SELECT array_agg(c.oid) FROM pg_class c WHERE c.relname = 'logs'
//
// Every condition stays where it was, so that too many keys do no harm.

// offers has conditions that all hold for each wanted row of a table, with the rows that it is joined to.
type offers struct {
	table      *tree.TableRef
	conditions []*tree.Expr
	// keys, once it is known, has the key of each of those rows.
	keys *tree.Expr
}

func (p *pusher) note(table *tree.TableRef, condition *tree.Expr) {
	i := slices.IndexFunc(p.offered, func(o *offers) bool { return o.table == table })
	if i < 0 {
		i, p.offered = len(p.offered), append(p.offered, &offers{table: table})
	}
	p.offered[i].conditions = append(p.offered[i].conditions, tree.Conjuncts(condition)...)
}

// findKeys comes after all conditions have been offered.
func (p *pusher) findKeys() {
	for _, o := range p.offered {
		if relation := o.table.Relation; relation.IsCostly != nil && relation.IsCostly(o.table.Request.Columns) {
			key := o.table.Columns[relation.Key]
			p.restrict(o, p.keyQuery(key))
			for _, condition := range o.conditions {
				p.restrict(o, p.keysFrom(key, condition))
			}
		}
	}
}

// keysFrom returns an array that has every key for which a condition can hold, or nil.
func (p *pusher) keysFrom(key *tree.Attribute, condition *tree.Expr) *tree.Expr {
	isKey := func(e *tree.Expr) bool { return unwidened(e).Form == tree.Reference && unwidened(e).Column == key }
	args := condition.Args
	switch {
	case condition.Is(pgfunc.In) && isKey(args[0]) && !slices.ContainsFunc(args[1:], func(e *tree.Expr) bool { return e.Form != tree.Constant }):
		return &tree.Expr{Form: tree.Constant, Value: tree.ValuesOf(args[1:])}
	case condition.Is(pgfunc.Member) && isKey(args[0]) && args[1].Traits == 0:
		return args[1]
	case !condition.Is(pgfunc.Compare) && !condition.Is(pgfunc.CompareAny) || condition.Value != tree.Equal || !slices.ContainsFunc(args, isKey):
		return nil
	}
	other := unwidened(args[1-slices.IndexFunc(args, isKey)])
	if other.Form == tree.Subquery {
		other = unwidened(other.Query.Outputs[0])
	}
	if other.Form != tree.Reference {
		return nil
	}
	if owner := p.ownerOf(other.Column); owner != nil && owner.keys != nil && other.Column == owner.table.Columns[owner.table.Relation.Key] {
		return owner.keys
	}
	return p.keyQuery(other.Column)
}

func (p *pusher) restrict(o *offers, keys *tree.Expr) {
	if keys == nil || p.evaluations == maxEvaluations {
		return
	}
	value := keys.Value
	if keys.Form != tree.Constant {
		p.evaluations++
		var err error
		if value, err = p.evaluate(keys); err != nil { // the query itself may never reach the row that failed
			return
		}
	}
	values, isList := value.([]any)
	if len(values) > maxKeys || !isList && value != nil {
		return
	}
	either := scan.Or{}
	for _, v := range values {
		if number, ok := v.(int64); ok {
			either = append(either, scan.Compare{Column: o.table.Relation.Key, Op: scan.Equal, Value: number})
		} else if v != nil {
			return
		}
	}
	o.table.Request.Filter, o.keys = allOf(o.table.Request.Filter, either), &tree.Expr{Form: tree.Constant, Value: value}
}

// ownerOf returns nil for a column of anything but a table that has had offers.
func (p *pusher) ownerOf(column *tree.Attribute) *offers {
	for _, o := range p.offered {
		if _, ok := o.table.Place(column); ok {
			return o
		}
	}
	return nil
}

// keyQuery returns an array of the values that a column has in its table's wanted rows, and perhaps
// others. It returns nil if no cheap condition narrows them.
func (p *pusher) keyQuery(column *tree.Attribute) *tree.Expr {
	owner := p.ownerOf(column)
	if owner == nil || !isCheap(owner.table, column) {
		return nil
	}
	owner.conditions = p.decided(owner.conditions)
	tables := []*tree.TableRef{owner.table}
	var where []*tree.Expr
	for _, condition := range owner.conditions {
		if joined, ok := p.tablesFor(condition, owner, tables); ok {
			tables, where = joined, append(where, condition)
		}
	}
	if !slices.ContainsFunc(where, func(e *tree.Expr) bool { return readsAny(e, owner.table) }) {
		return nil
	}
	keys, t := column.Reference(), schema.ListOf(column.Type)
	all := tree.New(tree.Expr{Form: tree.Aggregated, Function: pgfunc.Lookup("array_agg")[0], Type: t, Args: []*tree.Expr{keys}, Clauses: &tree.Clauses{Arguments: 1, Distinct: true}})
	q := &tree.Block{Where: where, Grouped: true, Outputs: []*tree.Expr{all}, Names: []string{""}}
	for _, table := range tables {
		own := &tree.TableRef{Relation: table.Relation, Columns: table.Columns}
		for place, c := range table.Columns {
			if c == column || tree.Contains(where, func(e *tree.Expr) bool { return e.Column == c }) {
				own.Request.Columns = append(own.Request.Columns, place)
			}
		}
		if q.From == nil {
			q.From = own
		} else {
			q.From = &tree.Join{Kind: tree.Inner, Left: q.From, Right: own}
		}
	}
	return &tree.Expr{Form: tree.Subquery, Query: q, Type: t, Traits: tree.HasSubquery}
}

// decided replaces each CASE on constants, such as Grafana sends, by the conditions of the arm that it takes.
func (p *pusher) decided(conditions []*tree.Expr) (all []*tree.Expr) {
	for _, condition := range conditions {
		if condition.Is(pgfunc.Case) && len(condition.Args) == 3 {
			if when, ok := p.value(condition.Args[0]); ok && when == true {
				condition = condition.Args[1]
			} else if ok {
				condition = condition.Args[2]
			}
		}
		all = append(all, tree.Conjuncts(condition)...)
	}
	return all
}

// tablesFor adds to tables those that a condition of the owner reads. It fails if that is not cheap, or
// if an outer join may have put NULLs in place of one's row.
func (p *pusher) tablesFor(condition *tree.Expr, owner *offers, tables []*tree.TableRef) (_ []*tree.TableRef, ok bool) {
	if condition.Traits&^tree.HasColumn != 0 {
		return nil, false
	}
	tables = slices.Clone(tables)
	fails := func(e *tree.Expr) bool {
		if e.Form != tree.Reference {
			return e.Form == tree.OuterAggregate
		}
		other := p.ownerOf(e.Column)
		if other == nil || !isCheap(other.table, e.Column) {
			return true
		} else if slices.Contains(tables, other.table) {
			return false
		}
		tables = append(tables, other.table)
		return len(tables) > maxKeyTables || !slices.ContainsFunc(owner.conditions, func(c *tree.Expr) bool { return rejectsNulls(c, other.table.Columns) })
	}
	ok = !tree.Contains([]*tree.Expr{condition}, fails)
	return tables, ok
}

func isCheap(table *tree.TableRef, column *tree.Attribute) bool {
	place, _ := table.Place(column)
	return table.Relation.IsCostly == nil || !table.Relation.IsCostly([]int{place})
}

func readsAny(condition *tree.Expr, table *tree.TableRef) bool {
	return tree.Contains([]*tree.Expr{condition}, func(e *tree.Expr) bool { return slices.Contains(table.Columns, e.Column) })
}
