package warehouse

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// checkName accepts what is safe as the name of one folder. A name with = would be a partition.
func checkName(name string) error {
	if name == "" || len(name) > maxNameBytes || name[0] == '.' || name == "_delta_log" || !utf8.ValidString(name) ||
		strings.ContainsAny(name, `/\=`) || strings.ContainsFunc(name, unicode.IsControl) {
		return pgerr.New(pgerrcode.InvalidName, "%q cannot name a table or a schema", name).
			WithHint(`The name is also that of a folder. It cannot start with a dot, or hold /, \, = or a control character.`)
	}
	return nil
}

// folderOf returns where a table of that name belongs in the lake.
func (w *Warehouse) folderOf(n Name) (string, error) {
	for _, name := range [...]string{n.Schema, n.Table} {
		if err := checkName(name); err != nil {
			return "", err
		}
	}
	if n.Schema == DefaultSchema {
		return store.Join(w.lake, n.Table), nil
	}
	return store.Join(w.lake, n.Schema, n.Table), nil
}

// SchemasOf lists, in order, the default schema, those made by CREATE SCHEMA and those that have the tables.
func (w *Warehouse) SchemasOf(tables []*Table) []string {
	names := []string{DefaultSchema}
	for _, record := range w.catalog.Schemas.All() {
		names = append(names, record.Name)
	}
	for _, view := range w.catalog.Views.All() {
		names = append(names, view.Schema)
	}
	for _, function := range w.catalog.Functions.All() {
		names = append(names, function.Schema)
	}
	for _, t := range tables {
		names = append(names, t.Schema)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// FindSchema returns a schema's stored name. With fold it may differ in case, as in Find.
func (w *Warehouse) FindSchema(ctx context.Context, name string, fold bool) (string, error) {
	if _, recorded := w.catalog.Schemas.Get(name); recorded || name == DefaultSchema {
		return name, nil
	}
	tables, unseen := w.search(ctx, Name{Schema: name})
	similar := slices.DeleteFunc(w.SchemasOf(tables), func(schema string) bool { return !strings.EqualFold(schema, name) })
	switch {
	case slices.Contains(similar, name):
		return name, nil
	case fold && len(similar) == 1:
		return similar[0], nil
	case unseen != nil && !isPartial(unseen):
		return "", unseen
	}
	return "", pgerr.New(pgerrcode.InvalidSchemaName, `schema "%s" does not exist`, name).WithHint("CREATE SCHEMA makes one.")
}

// CreateSchema records a schema. Its folder is made with its first table.
func (w *Warehouse) CreateSchema(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	} else if isReserved(name) {
		return pgerr.New(pgerrcode.ReservedName, `unacceptable schema name "%s"`, name).WithDetail("The name is reserved for the system.")
	}
	if err := w.defining.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.defining.Release(1)
	if _, err := w.FindSchema(ctx, name, false); err == nil {
		return pgerr.New(pgerrcode.DuplicateSchema, `schema "%s" already exists`, name)
	} else if pgerr.Code(err) != pgerrcode.InvalidSchemaName {
		return err
	}
	if err := w.checkSchemaFolder(ctx, name); err != nil {
		return err
	}
	return w.catalog.Update(func(txn *catalog.Txn) error {
		w.catalog.Schemas.Put(txn, catalog.Schema{Name: name})
		return nil
	})
}

// checkSchemaFolder keeps one table from being made inside another, whose VACUUM or DROP would delete it.
func (w *Warehouse) checkSchemaFolder(ctx context.Context, schema string) error {
	format, err := w.detect(ctx, store.Join(w.lake, schema))
	if err == nil && format != "" {
		return sharedFolder(schema)
	}
	return err
}

func sharedFolder(name string) error {
	return pgerr.New(pgerrcode.DuplicateObject, `a schema and a table of schema public cannot both be named "%s"`, name).
		WithDetail("They would share a folder of the lake.")
}

// DropSchema forgets an empty schema and the grants on it.
func (w *Warehouse) DropSchema(ctx context.Context, name string) error {
	if name == DefaultSchema {
		return pgerr.New(pgerrcode.DependentObjectsStillExist, "cannot drop schema public because it is the lake's own folder")
	}
	if err := w.defining.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.defining.Release(1)
	if _, err := w.FindSchema(ctx, name, false); err != nil {
		return err
	}
	tables, unseen := w.search(ctx, Name{Schema: name})
	if i := slices.IndexFunc(tables, func(t *Table) bool { return t.Schema == name }); i >= 0 {
		return pgerr.New(pgerrcode.DependentObjectsStillExist, "cannot drop schema %s because other objects depend on it", name).
			WithDetail("table %s depends on schema %s", tables[i].Name, name).WithHint("Drop its tables first.")
	} else if unseen != nil {
		return unseen
	}
	w.removeEmpty(ctx, store.Join(w.lake, name))
	return w.catalog.Update(func(txn *catalog.Txn) error {
		if len(w.catalog.Views.Where(func(v catalog.View) bool { return v.Schema == name }))+
			len(w.catalog.Functions.Where(func(f catalog.SQLFunction) bool { return f.Schema == name })) > 0 {
			return pgerr.New(pgerrcode.DependentObjectsStillExist, "cannot drop schema %s because other objects depend on it", name).
				WithHint("Drop its views and functions first.")
		}
		w.catalog.TagPolicies.Delete(txn, w.catalog.TagPolicies.Where(func(p catalog.TagPolicy) bool { return p.Schema == name })...)
		w.catalog.Schemas.Delete(txn, catalog.Schema{Name: name})
		w.catalog.Grants.Delete(txn, w.catalog.Grants.Where(func(g catalog.Grant) bool { return g.Schema == name })...)
		w.catalog.Indexes.Delete(txn, w.catalog.Indexes.Where(func(i catalog.Index) bool { return i.Schema == name })...)
		return nil
	})
}
