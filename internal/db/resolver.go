package db

import (
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/sql/duck"
	"github.com/pgsearch/pgsearch/internal/sql/pgcatalog"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// resolver tells planning what names mean in a statement, or in a view, a rule or a function that it uses.
type resolver struct {
	*execution
	// reader has the rights on the tables that are named here, and caller on those of the functions that are.
	reader, caller auth.Actor
	// stored, if set, has what each name means. Otherwise the search path decides, and found, if set, is told.
	stored *catalog.StoredSQL
	found  *[]catalog.Dependency
}

func (x *execution) names() resolver {
	actor := x.conn.settings.Actor()
	return resolver{execution: x, reader: actor, caller: actor}
}

// fragment returns stored SQL that is to be read with some rights.
func (r resolver) fragment(title string, sql catalog.StoredSQL, reader, caller auth.Actor) sqlrewrite.Fragment {
	return sqlrewrite.Fragment{
		Title: title, SQL: sql.Text, Literals: r.conn.Settings().LiteralStyle(sql.Literals),
		Names: resolver{execution: r.execution, reader: reader, caller: caller, stored: &sql},
	}
}

// meant returns the name to look up, or false if stored SQL had no such name.
func (r resolver) meant(name command.Reference, isFunction bool) (command.Reference, bool) {
	if r.stored == nil {
		return name, true
	}
	for _, use := range r.stored.Uses {
		if use.IsFunction == isFunction && use.SpelledSchema == name.Schema.Name && use.SpelledName == name.Object.Name {
			return names.Exactly(use.Schema, use.Name), true
		}
	}
	return name, false
}

func (r resolver) note(spelled command.Reference, object catalog.ObjectName) {
	use := catalog.Dependency{ObjectName: object, SpelledSchema: spelled.Schema.Name, SpelledName: spelled.Object.Name}
	if r.found != nil && !slices.Contains(*r.found, use) {
		*r.found = append(*r.found, use)
	}
}

func (r resolver) scope() names.Scope {
	scope := r.execution.scope()
	if scope.Actor = r.reader; r.isStored() {
		return scope.Shared()
	}
	return scope
}

// isStored reports whether the names are those of a view, a rule or a function. They never mean a temporary
// table, or any role could put rows of its own in the place of those that a policy reads.
func (r resolver) isStored() bool { return r.stored != nil || r.found != nil }

func (r resolver) systemCatalog() *pgcatalog.System {
	if r.isStored() && len(r.conn.private().Tables) > 0 {
		return r.sharedSystem()
	}
	return r.system
}

// Relation implements sqlrewrite.Resolver.
func (r resolver) Relation(in, object sqlrewrite.Identifier) (*sqlrewrite.Relation, error) {
	return r.relation(command.Reference{Schema: in, Object: object}, nil)
}

// RelationAt implements sqlrewrite.VersionResolver.
func (r resolver) RelationAt(in, object sqlrewrite.Identifier, version string) (*sqlrewrite.Relation, error) {
	return r.relation(command.Reference{Schema: in, Object: object}, &version)
}

func (r resolver) relation(spelled command.Reference, version *string) (*sqlrewrite.Relation, error) {
	name, isKnown := r.meant(spelled, false)
	if !isKnown {
		return nil, pgerr.New(pgerrcode.UndefinedTable, `relation "%s" does not exist`, name)
	}
	if err := r.checkNotTemporary(name); err != nil {
		return nil, err
	}
	relation, err := r.find(name, version)
	if err != nil {
		return nil, err
	} else if version != nil && !relation.Scannable {
		return nil, pgerr.New(pgerrcode.WrongObjectType, `"%s" is a view, which has no versions`, name)
	}
	r.note(spelled, catalog.ObjectName{Schema: relation.Schema, Name: relation.Name})
	return relation, nil
}

// checkNotTemporary refuses a name in SQL that is being stored, if the same query would read a temporary table now.
func (r resolver) checkNotTemporary(name command.Reference) error {
	if r.found == nil || !r.conn.private().HasTemporary() {
		return nil
	}
	if table, _ := r.execution.scope().Table(r.ctx, name, auth.Read); table == nil || !table.IsDraft() {
		return nil
	}
	return pgerr.New(pgerrcode.FeatureNotSupported, `a view, a policy or a function cannot read the temporary table "%s"`, name).
		WithHint("For another table of that name, give its schema.")
}

// table finds one for something else than its rows.
func (r resolver) table(spelled command.Reference, action auth.Permission) (*warehouse.Table, error) {
	name, _ := r.meant(spelled, false)
	if err := r.checkNotTemporary(name); err != nil {
		return nil, err
	}
	table, err := r.scope().Table(r.ctx, name, action)
	if err == nil {
		r.note(spelled, catalog.ObjectName{Schema: table.Schema, Name: table.Table})
	}
	return table, err
}

// find is the one way from a query to a table's rows, so this is where SELECT is checked and rules are attached.
// A nil version is the one that the transaction sees.
func (r resolver) find(name command.Reference, version *string) (*sqlrewrite.Relation, error) {
	scope := r.scope()
	schemas := scope.SchemasFor(name)
	if name.Schema.Name == "" {
		schemas = append(schemas, sqlrewrite.Identifier{Name: names.SystemSchema})
	}
	for _, candidate := range schemas {
		if relation := r.systemCatalog().Relation(candidate.Name, name.Object.Name); relation != nil {
			return relation, nil
		}
	}
	table, view, err := scope.TableOrView(r.ctx, name, auth.Read)
	if name.Schema.Name == "" && pgerr.Code(err) == pgerrcode.UndefinedTable && scope.PathHasUser() {
		// Grafana's picker offers the tables of the role's own schema by their bare names.
		own := command.Reference{Schema: sqlrewrite.Identifier{Name: scope.Role, Quoted: true}, Object: name.Object}
		if relation, err := r.find(own, version); pgerr.Code(err) != pgerrcode.UndefinedTable {
			return relation, err
		}
	}
	switch {
	case err != nil:
		return nil, err
	case view != nil:
		return r.viewRelation(view)
	}
	return r.tableRelation(table, version)
}

func (r resolver) tableRelation(table *warehouse.Table, version *string) (*sqlrewrite.Relation, error) {
	read, err := r.read(table, version)
	if err != nil {
		return nil, err
	}
	return r.guarded(read)
}

func (r resolver) guarded(read *tableRead) (*sqlrewrite.Relation, error) {
	table := read.table
	if table.IsDraft() { // which has no rival and no rule
		return read.relation, nil
	} else if read.version == nil { // no commit changes a version
		r.trackScans(read)
	}
	own := r.conn.settings.Actor()
	read.isIndirect = own != r.reader && !own.May(auth.Inspect, table.Schema, table.Table)
	return read.relation, r.guard(read.relation)
}

func (r resolver) viewRelation(view *catalog.View) (*sqlrewrite.Relation, error) {
	reader := auth.As(r.db.Catalog, view.Owner)
	if view.AsInvoker {
		reader = r.caller
	}
	relation := &sqlrewrite.Relation{
		Schema: view.Schema, Name: view.Name, OID: pgcatalog.TableOID(r.db.Catalog, view.Schema, view.Name), Fields: names.ViewFields(view),
		Stored: &sqlrewrite.StoredView{
			Query:    r.fragment(fmt.Sprintf("view %q", view.Name), view.Query, reader, r.caller),
			Conceals: r.isAnother(reader),
		},
	}
	for _, column := range view.Columns {
		relation.Stored.Sources = append(relation.Stored.Sources, column.Source)
	}
	return relation, r.guard(relation)
}

// isAnother reports whether an actor may see more than the statement's role.
func (r resolver) isAnother(actor auth.Actor) bool {
	own := r.conn.settings.Actor()
	return actor.Role != own.Role && !own.IsSuperuser()
}

// Inline implements sqlrewrite.InlineNamespace.
func (r resolver) Inline(in, name string) (*sqlrewrite.InlineFunction, error) {
	spelled := command.Reference{Schema: sqlrewrite.Identifier{Name: in}, Object: sqlrewrite.Identifier{Name: name}}
	meant, isKnown := r.meant(spelled, true)
	if !isKnown {
		return nil, nil
	}
	f, exists := r.scope().Function(meant)
	if !exists {
		return nil, nil
	}
	r.note(spelled, catalog.ObjectName{Schema: f.Schema, Name: f.Name, IsFunction: true})
	actor := r.caller
	if f.AsDefiner {
		actor = auth.As(r.db.Catalog, f.Owner)
		r.conceals = r.conceals || r.isAnother(actor)
	}
	return inlined(f, r.fragment("function "+f.Name, f.Body, actor, actor)), nil
}

func inlined(f catalog.SQLFunction, body sqlrewrite.Fragment) *sqlrewrite.InlineFunction {
	returns, _ := schema.ByOID(f.Returns)
	function := &sqlrewrite.InlineFunction{Name: f.Name, Returns: returns.Type, Strict: f.Strict, Body: body}
	for _, parameter := range f.Parameters {
		builtin, _ := schema.ByOID(parameter.Type)
		function.Parameters = append(function.Parameters, schema.Field{Name: parameter.Name, Type: builtin.Type})
	}
	return function
}

// Functions implements sqlrewrite.Resolver.
func (r resolver) Functions(in, name string) []*pgfunc.Function {
	return r.systemCatalog().Functions(in, name)
}

// Evaluate implements sqlrewrite.Resolver.
func (x *execution) Evaluate(query *duck.Program) (value any, err error) {
	rows, err := x.db.Engine.Run(x.ctx, query)
	if err != nil {
		return nil, err
	}
	_, err = drain(x.ctx, rows, func(batch *schema.Batch) error {
		value = batch.Columns[0].Value(0)
		return nil
	})
	return value, err
}
