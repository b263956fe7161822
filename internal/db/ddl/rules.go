package ddl

import (
	"cmp"
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// ruled is a table whose rules are being changed.
type ruled struct {
	warehouse.Name
	fields []schema.Field
}

func (x *Invocation) ruledTable(name command.Reference) (ruled, error) {
	if err := x.Check(auth.SetRules); err != nil {
		return ruled{}, err
	}
	table, err := x.Table(x.Ctx, name, auth.Mention)
	if err != nil {
		return ruled{}, err
	}
	snapshot, err := table.Snapshot(x.Ctx)
	if err != nil {
		return ruled{}, err
	}
	return ruled{table.Name, snapshot.Fields}, nil
}

// changeRules hands over a copy whose lists may be changed.
func (x *Invocation) changeRules(table warehouse.Name, change func(*catalog.TableRules) error) error {
	return x.Catalog.Update(func(txn *catalog.Txn) error {
		rules, _ := x.Catalog.Rules.Get(table.Schema, table.Table)
		rules.Schema, rules.Table, rules.Policies, rules.Columns = table.Schema, table.Table, slices.Clone(rules.Policies), slices.Clone(rules.Columns)
		err := change(&rules)
		rules.Columns = slices.DeleteFunc(rules.Columns, func(c catalog.ColumnRules) bool { return c.Mask == nil && len(c.Tags) == 0 })
		x.Catalog.Rules.Put(txn, rules)
		return err
	})
}

func relabelled(labels map[string]string, change command.Labels) map[string]string {
	changed := map[string]string{}
	maps.Copy(changed, labels)
	maps.Copy(changed, change.Set)
	for _, key := range change.Unset {
		delete(changed, key)
	}
	return changed
}

func (x *Invocation) alterRules(c *command.AlterRules) error {
	table, err := x.ruledTable(c.Table)
	if err != nil {
		return x.SkipIf(c.IfExists, pgerrcode.UndefinedTable, err)
	}
	var column catalog.ColumnRules
	if c.Column != nil {
		if column, err = x.ruledColumn(table, *c.Column, c.Lifts || c.Unset != nil); err != nil {
			return err
		}
	}
	var call *catalog.RuleCall
	if c.Use != nil {
		if call, err = x.ruleCall(table, column.Name, c.Use); err != nil {
			return err
		}
	}
	return x.changeRules(table.Name, func(rules *catalog.TableRules) error {
		rule, tags := &rules.Filter, &rules.Tags
		if c.Column != nil {
			i := slices.IndexFunc(rules.Columns, func(other catalog.ColumnRules) bool { return other.Name == column.Name })
			if i < 0 {
				i, rules.Columns = len(rules.Columns), append(rules.Columns, column)
			}
			rule, tags, rules.Columns[i].Physical = &rules.Columns[i].Mask, &rules.Columns[i].Tags, column.Physical
		}
		if *tags = relabelled(*tags, c.Labels); call != nil || c.Lifts {
			*rule = call
		}
		rules.RowSecurity = *cmp.Or(c.RowSecurity, &rules.RowSecurity)
		return nil
	})
}

// ruledColumn finds one of the table's. To lose a rule, it may also be one that the table has had.
func (x *Invocation) ruledColumn(table ruled, name sqlrewrite.Identifier, mayBeGone bool) (catalog.ColumnRules, error) {
	rules, _ := x.Catalog.Rules.Get(table.Schema, table.Table)
	if i := slices.IndexFunc(rules.Columns, func(c catalog.ColumnRules) bool { return names.Spells(name, c.Name) }); i >= 0 && mayBeGone {
		return rules.Columns[i], nil
	}
	places, err := names.FindColumns(table.Table, table.fields, []sqlrewrite.Identifier{name})
	if err != nil {
		return catalog.ColumnRules{}, err
	}
	return catalog.ColumnRules{Name: table.fields[places[0]].Name, Physical: names.Physical(table.fields[places[0]])}, nil
}

// ruleCall checks the use of a function as the mask of a column, or without one as a row filter.
func (x *Invocation) ruleCall(table ruled, masked string, use *command.FunctionUse) (*catalog.RuleCall, error) {
	f, err := x.findFunction(use.Function)
	if err != nil {
		return nil, err
	}
	call := &catalog.RuleCall{Function: functionName(f)}
	for _, operand := range use.Arguments {
		var column catalog.ColumnRules
		if operand.Constant == "" {
			if column, err = x.ruledColumn(table, operand.Column, false); err != nil {
				return nil, err
			}
		}
		call.Arguments = append(call.Arguments, catalog.RuleArgument{Column: column.Name, Constant: operand.Constant})
	}
	trial := auth.Rule{Name: f.Name, Column: masked, Call: *call}
	if masked != "" {
		trial.Call.Arguments = append([]catalog.RuleArgument{{Column: masked}}, call.Arguments...)
	}
	return call, x.Planner.PlanRule(table.Name, table.fields, trial)
}
