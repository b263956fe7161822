// Package names finds the tables, indexes and columns that a statement names.
package names

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// The system schemas.
const (
	SystemSchema      = "pg_catalog"
	InformationSchema = "information_schema"
	OwnSchema         = "pgsearch"
)

// SystemSchemas hold no table of the lake.
var SystemSchemas = []string{SystemSchema, InformationSchema, OwnSchema}

func isSystemSchema(name string) bool { return slices.Contains(SystemSchemas, name) }

// Scope is what names mean to a role with a search path. Each lookup takes the action that the object
// is wanted for, so none can be had unchecked.
type Scope struct {
	auth.Actor
	Path      []sqlrewrite.Identifier
	Warehouse *warehouse.Warehouse
	Catalog   *catalog.Catalog
	Private   Private
	// Note, if set, is told of each table and view that is found.
	Note func(warehouse.Name)
}

// Shared leaves out what only the connection sees.
func (s Scope) Shared() Scope {
	s.Private = Private{}
	return s
}

func isUser(in sqlrewrite.Identifier) bool { return in.Name == "$user" }

// PathHasUser reports whether the path names the role's own schema.
func (s Scope) PathHasUser() bool { return slices.ContainsFunc(s.Path, isUser) }

// SchemasFor returns the schemas in which to seek a name: its own, or those of the search path.
// The path's "$user" is left out, since finding that no such folder exists would cost every
// query a request to the lake.
func (s Scope) SchemasFor(name command.Reference) []sqlrewrite.Identifier {
	if name.Schema.Name != "" {
		return []sqlrewrite.Identifier{name.Schema}
	}
	return slices.DeleteFunc(slices.Clone(s.Path), func(in sqlrewrite.Identifier) bool { return isUser(in) || in.Name == "" })
}

// SchemasOfTables is SchemasFor with the temporary schema, which comes first unless the path places it.
func (s Scope) SchemasOfTables(name command.Reference) []sqlrewrite.Identifier {
	schemas := s.SchemasFor(name)
	if name.Schema.Name != "" || !s.Private.HasTemporary() || slices.ContainsFunc(schemas, IsTemporary) {
		return schemas
	}
	return slices.Insert(schemas, 0, sqlrewrite.Identifier{Name: TemporarySchema})
}

// ExistingSchemas returns those of the search path, in order.
func (s Scope) ExistingSchemas(ctx context.Context) (path []string, _ error) {
	for _, in := range s.SchemasFor(command.Reference{}) {
		name, err := in.Name, error(nil)
		if IsTemporary(in) {
			continue
		} else if !isSystemSchema(name) {
			name, err = s.Warehouse.FindSchema(ctx, name, !in.Quoted)
		}
		if err == nil && !slices.Contains(path, name) {
			path = append(path, name)
		} else if err != nil && pgerr.Code(err) != pgerrcode.InvalidSchemaName {
			return nil, err
		}
	}
	return path, nil
}

// Table finds a lake table.
func (s Scope) Table(ctx context.Context, name command.Reference, action auth.Permission) (*warehouse.Table, error) {
	table, view, err := s.TableOrView(ctx, name, action)
	if view != nil {
		return nil, pgerr.New(pgerrcode.WrongObjectType, "%q is a view, and not a table", view.Name)
	}
	return table, err
}

// TableOrView finds one or the other.
func (s Scope) TableOrView(ctx context.Context, name command.Reference, action auth.Permission) (*warehouse.Table, *catalog.View, error) {
	var missing error
	var alike *warehouse.Table // a draft whose name differs in case, which is the last resort
	for _, in := range s.SchemasOfTables(name) {
		if draft := s.Private.spelled(in, name.Object); draft != nil && draft.Table == name.Object.Name {
			return draft, nil, s.checkDraft(action, draft)
		} else if alike = cmp.Or(alike, draft); isSystemSchema(in.Name) || IsTemporary(in) {
			continue
		}
		for _, view := range s.Catalog.Views.Where(func(v catalog.View) bool { return v.Name == name.Object.Name && Spells(in, v.Schema) }) {
			return nil, &view, s.check(action, warehouse.Name{Schema: view.Schema, Table: view.Name})
		}
		table, err := s.Warehouse.Find(ctx, warehouse.Name{Schema: in.Name, Table: name.Object.Name}, !in.Quoted, !name.Object.Quoted)
		switch {
		case pgerr.Code(err) == pgerrcode.UndefinedTable:
			missing = err
			continue
		case err != nil:
			return nil, nil, err
		case s.Private.Hides(table.Name):
			continue
		}
		if view, isHidden := s.Catalog.Views.Get(table.Schema, table.Table); isHidden { // its grants are the view's
			return nil, &view, s.check(action, table.Name)
		}
		return table, nil, s.check(action, table.Name)
	}
	if alike != nil {
		return alike, nil, s.checkDraft(action, alike)
	}
	err := pgerr.New(pgerrcode.UndefinedTable, `relation "%s" does not exist`, name)
	if missing != nil {
		err.Hint = pgerr.From(missing).Hint
	}
	return nil, nil, err
}

// Fields returns the name and the present columns of a table or a view.
func (s Scope) Fields(ctx context.Context, name command.Reference, action auth.Permission) (warehouse.Name, []schema.Field, error) {
	table, view, err := s.TableOrView(ctx, name, action)
	if err != nil {
		return warehouse.Name{}, nil, err
	} else if view != nil {
		return warehouse.Name{Schema: view.Schema, Table: view.Name}, ViewFields(view), nil
	}
	snapshot, err := table.Snapshot(ctx)
	if err != nil {
		return table.Name, nil, err
	}
	return table.Name, snapshot.Fields, nil
}

// ViewFields returns a view's columns, with the types that they had when it was defined.
func ViewFields(view *catalog.View) []schema.Field {
	fields := make([]schema.Field, len(view.Columns))
	for i, column := range view.Columns {
		builtin, _ := schema.ByOID(column.Type)
		fields[i] = schema.Field{Name: column.Name, Type: builtin.Type}
		fields[i].Type.Precision, fields[i].Type.Scale = column.Precision, column.Scale
	}
	return fields
}

func (s Scope) check(action auth.Permission, name warehouse.Name) error {
	if s.Note != nil {
		s.Note(name)
	}
	return s.CheckOn(action, name.Schema, name.Table)
}

func (s Scope) checkDraft(action auth.Permission, table *warehouse.Table) error {
	if s.Note != nil {
		s.Note(table.Name)
	}
	return s.CheckOnDraft(action, table.Owner, table.Table)
}

// Function finds one in SQL, which every role may call.
func (s Scope) Function(name command.Reference) (_ catalog.SQLFunction, exists bool) {
	alike := s.Catalog.Functions.Where(func(f catalog.SQLFunction) bool { return f.Name == name.Object.Name })
	if len(alike) == 0 {
		return catalog.SQLFunction{}, false
	}
	for _, in := range s.SchemasFor(name) {
		if i := pick(alike, in, func(f catalog.SQLFunction) string { return f.Schema }); i >= 0 {
			return alike[i], true
		}
	}
	return catalog.SQLFunction{}, false
}

// Index finds an index. The action is one on its table.
func (s Scope) Index(name command.Reference, action auth.Permission) (catalog.Index, error) {
	for _, in := range s.SchemasFor(name) {
		candidates := s.Catalog.Indexes.Where(func(index catalog.Index) bool { return Spells(in, index.Schema) })
		if i := pick(candidates, name.Object, func(index catalog.Index) string { return index.Name }); i >= 0 {
			return candidates[i], s.check(action, warehouse.Name{Schema: candidates[i].Schema, Table: candidates[i].Table})
		}
	}
	return catalog.Index{}, pgerr.New(pgerrcode.UndefinedObject, `index "%s" does not exist`, name).
		WithHint("SHOW INDEXES lists the indexes.")
}

// ForNewTable puts a table in its own schema, or in the first of the search path that exists.
func (s Scope) ForNewTable(ctx context.Context, name command.Reference) (warehouse.Name, error) {
	var err error = pgerr.New(pgerrcode.InvalidSchemaName, "no schema has been selected to create in")
	for _, in := range s.SchemasFor(name) {
		if isSystemSchema(in.Name) || IsTemporary(in) {
			err = pgerr.New(pgerrcode.InsufficientPrivilege, "permission denied to create a table in the system schema %s", in.Name)
			continue
		}
		var found string
		found, err = s.Warehouse.FindSchema(ctx, in.Name, !in.Quoted)
		if pgerr.Code(err) != pgerrcode.InvalidSchemaName {
			return warehouse.Name{Schema: found, Table: name.Object.Name}, err
		}
	}
	return warehouse.Name{}, err
}
