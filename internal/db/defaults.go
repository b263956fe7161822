package db

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// defaults returns the values of a column in so many rows that give it none.
func (x *execution) defaults(ctx context.Context, table *warehouse.Table, field schema.Field, count int) (*schema.Vector, error) {
	switch {
	case count > 0 && field.Filler.Serial:
		return x.conn.serials(ctx, table, field, count)
	case count > 0 && field.Filler.Expression != "":
		values, err := x.computeDefault(ctx, field, count)
		return values, inDefault(field, err)
	}
	return nulls(field.Type, count), nil
}

// withDefaults replaces the values that are marked.
func (x *execution) withDefaults(ctx context.Context, table *warehouse.Table, field schema.Field, given, marks *schema.Vector) (*schema.Vector, error) {
	count := 0
	for _, mark := range marks.Ints[:marks.Len] {
		count += int(mark)
	}
	if field.Filler.Always && count < marks.Len {
		return nil, errAlwaysFilled(field)
	}
	defaults, err := x.defaults(ctx, table, field, count)
	if err != nil {
		return nil, err
	}
	merged, taken := schema.NewVector(field.Type), 0
	for row, mark := range marks.Ints[:marks.Len] {
		if mark == 0 {
			merged.AppendRow(given, row)
		} else {
			merged.AppendRow(defaults, taken)
			taken++
		}
	}
	return merged, nil
}

func errAlwaysFilled(field schema.Field) error {
	return pgerr.New(pgerrcode.GeneratedAlways, "cannot insert a non-DEFAULT value into column %q", field.Name).
		WithHint("It is a primary key, which only its serial numbers keep unique. Leave it out of the list of columns.")
}

func (c *Conn) serials(ctx context.Context, table *warehouse.Table, field schema.Field, count int) (*schema.Vector, error) {
	kind := field.Type.Kind
	if kind < schema.Int8 || kind > schema.Int64 {
		return nil, pgerr.New(pgerrcode.DatatypeMismatch, "the serial column %q is now of type %s", field.Name, field.Type)
	}
	first, err := c.takeSerials(ctx, table, field.Name, count)
	if err != nil {
		return nil, err
	} else if largest := int64(uint64(1)<<(8<<(kind-schema.Int8)-1) - 1); first > largest-int64(count)+1 {
		return nil, pgerr.New(pgerrcode.SequenceGeneratorLimitExceeded, "the serial column %q has reached its maximum value (%d)", field.Name, largest)
	}
	values := &schema.Vector{Type: field.Type, Len: count, Ints: make([]int64, count)}
	for row := range count {
		values.Ints[row] = first + int64(row)
	}
	return values, nil
}

func (c *Conn) takeSerials(ctx context.Context, table *warehouse.Table, column string, count int) (first int64, _ error) {
	if d, err := c.draftOf(table); err == nil {
		return d.Rows.TakeSerials(column, count), nil
	}
	writable, err := table.Writable()
	if err != nil {
		return 0, err
	}
	return writable.TakeSerials(ctx, column, count)
}

// computeDefault evaluates the expression for each row, since it may be random.
func (x *execution) computeDefault(ctx context.Context, field schema.Field, count int) (*schema.Vector, error) {
	plan, err := x.planDefault(field, fmt.Sprintf("SELECT (%s\n) FROM generate_series(1, %d)", field.Filler.Expression, count))
	if err != nil {
		return nil, err
	}
	rows, err := x.db.Engine.Run(ctx, plan.Query)
	if err != nil {
		return nil, err
	}
	values := schema.NewVector(field.Type)
	_, err = drain(ctx, rows, func(batch *schema.Batch) error {
		assigned, err := assign(batch, []schema.Field{field})
		if err != nil {
			return err
		}
		for row := range batch.Len {
			values.AppendRow(assigned.Columns[0], row)
		}
		if values.Len > count || values.Size() > maxDefaultBytes {
			return pgerr.New(pgerrcode.ProgramLimitExceeded, "it gives too much for %d rows", count)
		}
		return nil
	})
	if err == nil && values.Len != count { // only another engine can have stored such a thing
		err = pgerr.New(pgerrcode.InvalidColumnDefinition, "it does not give one value for each row")
	}
	return values, err
}

// checkDefaults plans them in VALUES, which refuses aggregates and the like.
func (x *execution) checkDefaults(fields ...schema.Field) error {
	for _, field := range fields {
		if field.Filler.Expression == "" {
			continue
		}
		if err := x.checkNotation(field); err != nil {
			return inDefault(field, err)
		}
		if _, err := x.planDefault(field, "VALUES (("+field.Filler.Expression+"\n))"); err != nil {
			return inDefault(field, err)
		}
	}
	return nil
}

// checkNotation refuses a time whose meaning rests on the session's settings, which a table has no place for.
func (x *execution) checkNotation(field schema.Field) error {
	tokens, err := grammar.Scan(field.Filler.Expression)
	for _, token := range tokens {
		if text, quoted := strings.CutPrefix(token.Text, "'"); quoted && field.Type.Kind != schema.String && x.env.ReadsOtherwise(strings.TrimSuffix(text, "'")) {
			return pgerr.New(pgerrcode.InvalidDatetimeFormat, "the meaning of %s depends on DateStyle or IntervalStyle", token.Text).
				WithHint("Write it as in ISO 8601.")
		}
	}
	return err
}

func (x *execution) planDefault(field schema.Field, sql string) (*sqlrewrite.Plan, error) {
	query, err := sqlrewrite.ParseQuery(sql)
	if err != nil {
		return nil, err
	}
	env := x.env
	env.Notation = pgvalue.Notation{}
	return query.Plan(sqlrewrite.Context{Resolver: withoutTables{x.names()}, Env: &env, Targets: []schema.Field{field}, Bound: true})
}

// withoutTables keeps a default from copying what the inserting role may read to where its author may.
type withoutTables struct{ sqlrewrite.Resolver }

func (withoutTables) Relation(_, _ sqlrewrite.Identifier) (*sqlrewrite.Relation, error) {
	return nil, pgerr.New(pgerrcode.FeatureNotSupported, "cannot use subquery in DEFAULT expression")
}

// Functions leaves out those of the system catalog that take arguments, since some read tables or act.
func (r withoutTables) Functions(schemaName, name string) []*pgfunc.Function {
	return slices.DeleteFunc(slices.Clone(r.Resolver.Functions(schemaName, name)), func(f *pgfunc.Function) bool {
		return len(f.Args) > 0 && name != "current_setting"
	})
}

// inDefault drops the position, which is not in the client's statement.
func inDefault(field schema.Field, err error) error {
	if err == nil {
		return nil
	}
	return pgerr.From(fmt.Errorf("the default of column %q: %w", field.Name, err)).At(0)
}
