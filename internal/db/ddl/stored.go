package ddl

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

// Trial tries out SQL that is to be stored, and fills in what it uses.
type Trial interface {
	PlanQuery(*catalog.StoredSQL) ([]schema.Column, error)
	PlanFunction(*catalog.SQLFunction) error
	PlanCondition(table warehouse.Name, fields []schema.Field, condition *catalog.StoredSQL) error
	PlanRule(table warehouse.Name, fields []schema.Field, rule auth.Rule) error
	// IsBuiltin reports whether a function of pgsearch's own has the name.
	IsBuiltin(name string) bool
}

func (x *Invocation) placeFor(name command.Reference) (warehouse.Name, error) {
	place, err := x.ForNewTable(x.Ctx, name)
	if err != nil {
		return place, err
	}
	return place, x.CheckOn(auth.CreateTable, place.Schema, place.Table)
}

func (x *Invocation) createView(c *command.CreateView) error {
	name, err := x.placeFor(c.View)
	if err != nil {
		return err
	}
	view := catalog.View{Schema: name.Schema, Name: name.Table, Owner: x.Role, Query: catalog.StoredSQL{Text: c.Query}, AsInvoker: c.AsInvoker}
	if view.Columns, err = x.viewColumns(&view.Query, c.Columns); err != nil {
		return err
	}
	_, err = x.Warehouse.Find(x.Ctx, name, false, false)
	if err != nil && pgerr.Code(err) != pgerrcode.UndefinedTable {
		return err
	}
	isTable := err == nil
	if err := x.checkNameIsFree(name); err != nil {
		return err
	}
	return x.SkipIf(c.IfNotExists, pgerrcode.DuplicateTable, x.Catalog.Update(func(txn *catalog.Txn) error {
		old, exists := x.Catalog.Views.Get(view.Schema, view.Name)
		_, isRecorded := x.Catalog.Tables.Get(view.Schema, view.Name)
		_, isIndex := x.Catalog.Indexes.Get(view.Schema, view.Name)
		switch {
		case exists && c.Replace:
			view.Owner = old.Owner
			x.Catalog.Views.Put(txn, view)
			return x.checkMayChange(catalog.ObjectName{Schema: view.Schema, Name: view.Name}, old.Owner)
		case exists || isTable || isRecorded || isIndex:
			return errExists(view.Name)
		}
		x.Catalog.ForgetTable(txn, view.Schema, view.Name) // the grants of a table that has vanished
		if x.Catalog.Views.Put(txn, view); !x.IsSuperuser() {
			x.Catalog.Grants.Put(txn, catalog.Grant{Role: x.Role, Schema: view.Schema, Table: view.Name, Privilege: catalog.Select})
		}
		return nil
	}))
}

// checkNameIsFree keeps a new table or view from taking the place of a missing one that has rules, or that a rule reads.
func (x *Invocation) checkNameIsFree(name warehouse.Name) error {
	if _, hasRules := x.Catalog.Rules.Get(name.Schema, name.Table); !hasRules && x.ruleOver(catalog.ObjectName{Schema: name.Schema, Name: name.Table}) == "" {
		return nil
	} else if _, _, err := x.TableOrView(x.Ctx, names.Exactly(name.Schema, name.Table), auth.Mention); err == nil {
		return nil // the caller will find the name taken
	}
	return x.Check(auth.ChangeInUse)
}

func (x *Invocation) viewColumns(query *catalog.StoredSQL, renamed []string) (columns []catalog.ViewColumn, _ error) {
	results, err := x.Planner.PlanQuery(query)
	if err != nil {
		return nil, err
	} else if len(renamed) > len(results) {
		return nil, pgerr.New(pgerrcode.SyntaxError, "CREATE VIEW specifies more column names than columns")
	}
	for i, result := range results {
		column := catalog.ViewColumn{Name: result.Name, Source: result.Name, Type: result.Type.OID(), Precision: result.Type.Precision, Scale: result.Type.Scale}
		if i < len(renamed) {
			column.Name = renamed[i]
		}
		if slices.ContainsFunc(columns, func(c catalog.ViewColumn) bool { return c.Name == column.Name }) {
			return nil, pgerr.New(pgerrcode.DuplicateColumn, "column %q specified more than once", column.Name)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (x *Invocation) createFunction(c *command.CreateFunction) error {
	name, err := x.placeFor(c.Function)
	if err != nil {
		return err
	}
	f := c.Definition
	f.Schema, f.Name, f.Owner = name.Schema, name.Table, x.Role
	if _, exists := x.Catalog.Functions.Get(f.Schema, f.Name); !exists && x.Planner.IsBuiltin(f.Name) {
		return pgerr.New(pgerrcode.DuplicateFunction, "function %q is built in", f.Name).WithHint("Choose another name.")
	} else if err := x.Planner.PlanFunction(&f); err != nil {
		return err
	}
	return x.SkipIf(c.IfNotExists, pgerrcode.DuplicateFunction, x.Catalog.Update(func(txn *catalog.Txn) error {
		old, exists := x.Catalog.Functions.Get(f.Schema, f.Name)
		if exists {
			f.Owner = old.Owner
		}
		switch x.Catalog.Functions.Put(txn, f); {
		case !exists:
			return nil
		case !c.Replace:
			return pgerr.New(pgerrcode.DuplicateFunction, "function %q already exists", f.Name).WithHint("A name has one function. Use CREATE OR REPLACE.")
		case !slices.EqualFunc(old.Parameters, f.Parameters, func(a, b catalog.SQLParameter) bool { return a.Type == b.Type }):
			return pgerr.New(pgerrcode.InvalidFunctionDefinition, "cannot change the parameters of function %q", f.Name).WithHint("Use DROP FUNCTION first.")
		}
		return x.checkMayChange(functionName(f), old.Owner)
	}))
}

func functionName(f catalog.SQLFunction) catalog.ObjectName {
	return catalog.ObjectName{Schema: f.Schema, Name: f.Name, IsFunction: true}
}

func (x *Invocation) checkMayChange(object catalog.ObjectName, owner string) error {
	if err := x.CheckOwns(owner); err != nil || x.ruleOver(object) == "" {
		return err
	}
	return x.Check(auth.ChangeInUse)
}

func (x *Invocation) findFunction(name command.Reference) (catalog.SQLFunction, error) {
	f, exists := x.Function(name)
	if !exists {
		return f, pgerr.New(pgerrcode.UndefinedFunction, "function %s does not exist", name)
	}
	return f, nil
}

func (x *Invocation) dropStored(c *command.DropStored) error {
	var objects []catalog.ObjectName
	for _, name := range c.Names {
		object, err := x.findStored(name, c.Functions)
		if err == nil {
			objects = append(objects, object)
		} else if err = x.SkipIf(c.IfExists, pgerrcode.UndefinedTable, x.SkipIf(c.IfExists, pgerrcode.UndefinedFunction, err)); err != nil {
			return err
		}
	}
	return x.dropWithDependents(objects, c.Cascade)
}

func (x *Invocation) findStored(name command.Reference, isFunction bool) (catalog.ObjectName, error) {
	if isFunction {
		f, err := x.findFunction(name)
		return functionName(f), err
	}
	_, view, err := x.TableOrView(x.Ctx, name, auth.Mention)
	if err != nil {
		return catalog.ObjectName{}, err
	} else if view == nil {
		return catalog.ObjectName{}, pgerr.New(pgerrcode.WrongObjectType, "%q is not a view", name.Object.Name).WithHint("Use DROP TABLE to remove a table.")
	}
	return catalog.ObjectName{Schema: view.Schema, Name: view.Name}, nil
}
