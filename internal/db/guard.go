package db

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// guard gives a relation what limits its reader, if anything does.
func (r resolver) guard(relation *sqlrewrite.Relation) error {
	limit := r.reader.LimitOn(relation.Schema, relation.Name)
	if !limit.HasRules() && limit.Columns == nil {
		return nil
	} else if limit.HasRules() && r.conn.Settings().Get("row_security") == "off" {
		return pgerr.New(pgerrcode.InsufficientPrivilege, "query would be affected by row-level security policy for table %q", relation.Name)
	}
	guard := &sqlrewrite.Guard{Masks: map[int]sqlrewrite.Fragment{}, Denied: map[int]bool{}}
	for place, field := range relation.Fields {
		if limit.Columns != nil && !slices.Contains(limit.Columns, field.Name) {
			guard.Denied[place] = true
		}
	}
	if limit.RowSecurity {
		guard.Rows, guard.ToDelete = r.policyClauses(limit.Policies, "SELECT"), r.policyClauses(limit.Policies, "DELETE")
	}
	r.addRules(guard, limit.Rules, relation.Fields)
	relation.Guard = guard
	return nil
}

// policyClauses returns what a command's rows must meet: one of the permissive policies, and each restrictive one.
func (r resolver) policyClauses(policies []catalog.Policy, command string) []sqlrewrite.AnyOf {
	clauses := []sqlrewrite.AnyOf{nil}
	for _, policy := range policies {
		condition := policy.Using
		if command == "INSERT" && policy.Check != nil {
			condition = policy.Check
		}
		if condition == nil || policy.Command != "ALL" && policy.Command != command {
			continue
		}
		if f := r.fragment(fmt.Sprintf("policy %q", policy.Name), *condition, r.reader, r.caller); policy.Restrictive {
			clauses = append(clauses, sqlrewrite.AnyOf{f})
		} else {
			clauses[0] = append(clauses[0], f)
		}
	}
	return clauses
}

func (r resolver) addRules(guard *sqlrewrite.Guard, rules []auth.Rule, fields []schema.Field) {
	for i, rule := range rules {
		call := r.ruleCall(rule, fields)
		for _, other := range rules[:i] {
			if rule.Column != "" && other.Column == rule.Column && !reflect.DeepEqual(other.Call, rule.Call) {
				call.Problem = fmt.Sprintf("the rule %q masks the same column", other.Name)
			}
		}
		if rule.Column != "" && call.Problem == "" {
			guard.Masks[slices.Index(names.Of(fields), rule.Column)] = call
		} else {
			guard.Rows, guard.ToDelete = append(guard.Rows, sqlrewrite.AnyOf{call}), append(guard.ToDelete, sqlrewrite.AnyOf{call})
		}
	}
}

// ruleCall calls a rule's function with the rights of the function's owner, as Databricks does.
func (r resolver) ruleCall(rule auth.Rule, fields []schema.Field) sqlrewrite.Fragment {
	name, problem := rule.Call.Function, rule.Problem
	function, _ := r.db.Catalog.Functions.Get(name.Schema, name.Name) // binding misses one that is gone
	for _, column := range rule.Columns {
		for _, field := range fields {
			if field.Name != column.Name && names.Physical(field) == column.Physical {
				problem = fmt.Sprintf("the column %q has been renamed to %q", column.Name, field.Name)
			}
		}
	}
	for _, argument := range rule.Call.Arguments {
		if argument.Column != "" && !slices.Contains(names.Of(fields), argument.Column) {
			problem = fmt.Sprintf("column %q does not exist", argument.Column)
		}
	}
	owner := auth.As(r.db.Catalog, function.Owner)
	call := r.fragment(fmt.Sprintf("rule %q", rule.Name), catalog.StoredSQL{
		Text: names.SpellCall(rule.Call), Uses: []catalog.Dependency{{ObjectName: name, SpelledSchema: name.Schema, SpelledName: name.Name}},
	}, owner, owner)
	call.Problem = problem
	return call
}

// only is a Resolver for a query of one relation, under any name.
type only struct {
	resolver
	relation *sqlrewrite.Relation
}

func (o only) Relation(_, _ sqlrewrite.Identifier) (*sqlrewrite.Relation, error) {
	return o.relation, nil
}

func (r resolver) planOn(relation *sqlrewrite.Relation, c sqlrewrite.Context) (*sqlrewrite.Plan, error) {
	query, err := sqlrewrite.ParseQuery("SELECT count(*) FROM rows")
	if err != nil {
		return nil, err
	}
	c.Resolver, c.Env = only{r, relation}, &r.env
	return query.Plan(c)
}

var errPolicyViolation = errors.New("new row violates row-level security policy")

// newRowsCheck returns what refuses a batch of a table's rows unless its policies let the role add them.
func (x *execution) newRowsCheck(ctx context.Context, table *warehouse.Table, fields []schema.Field) func(*schema.Batch) error {
	r := x.names()
	limit := r.reader.LimitOn(table.Schema, table.Table)
	if !limit.RowSecurity || table.IsDraft() { // the rules are those of a table that it replaces
		return func(*schema.Batch) error { return nil }
	}
	return func(batch *schema.Batch) error {
		plan, err := r.planOn(&sqlrewrite.Relation{
			Schema: table.Schema, Name: table.Table, Fields: fields, Guard: &sqlrewrite.Guard{Rows: r.policyClauses(limit.Policies, "INSERT")},
			Open: func(_ context.Context, request scan.Request) (schema.Rows, error) {
				return rowsOf(request, batch), nil
			},
		}, sqlrewrite.Context{Bound: true})
		if err != nil {
			return err
		}
		if passed, err := x.Evaluate(plan.Query); err != nil || passed == int64(batch.Len) || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		return pgerr.New(pgerrcode.InsufficientPrivilege, "%w for table %q", errPolicyViolation, table.Table)
	}
}

// withoutValues keeps a mask, a policy or a view that fails on a value from quoting it.
func withoutValues(err error) error {
	code := pgerr.Code(err)
	// A cast to regclass, for one, fails as if the value were a name in the statement.
	isOfName := pgerrcode.IsSyntaxErrororAccessRuleViolation(code) && code != pgerrcode.InsufficientPrivilege || code == pgerrcode.InvalidSchemaName
	if !pgerrcode.IsDataException(code) && !isOfName && code != pgerrcode.FeatureNotSupported {
		return err
	}
	kind := "a value is invalid or out of range"
	if message := pgerr.From(err).Message; code == pgerrcode.DivisionByZero && strings.HasSuffix(message, "division by zero") {
		kind = "division by zero"
	}
	return pgerr.New(code, "%s", kind).WithDetail("The value is not shown, since the statement computes with some that the role may not see.")
}

// concealsScans reports whether what a scan read and skipped would tell of rows or values that the role may not see.
// That holds for all scans of a statement if it does for one, since they are narrowed by each other's values.
func (x *execution) concealsScans() bool {
	return slices.ContainsFunc(x.reads, func(r *tableRead) bool { return r.isIndirect || r.relation.Guard != nil && r.relation.Guard.Hides })
}

// maskedIndexes says which indexes are of no use to the role.
func (r *tableRead) maskedIndexes() (reasons []string) {
	if r.relation.Guard == nil {
		return nil
	}
	for _, index := range r.indexes {
		if slices.Contains(r.relation.Guard.Masked, index.Column()) {
			reasons = append(reasons, fmt.Sprintf("column %q is masked for this role, and index %s describes its raw values",
				r.snapshot.Fields[index.Column()].Name, index.Name()))
		}
	}
	return reasons
}
