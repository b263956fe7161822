// Package plantest runs the stages of planning on a few small tables, for the tests of each stage.
package plantest

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/duck"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
	"github.com/pgsearch/pgsearch/scan"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/bind"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/emit"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/pushdown"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

var attrs = schema.Type{Kind: schema.Struct, Fields: []schema.Field{
	{Name: "user", Type: pgfunc.Text}, {Name: "since", Type: pgfunc.Date}, {Name: "tries", Type: pgfunc.Int4},
}}

var logFields = []schema.Field{
	{Name: "id", Type: pgfunc.Int8}, {Name: "at", Type: pgfunc.Timestamptz}, {Name: "day", Type: pgfunc.Date},
	{Name: "level", Type: pgfunc.Text}, {Name: "message", Type: pgfunc.Text}, {Name: "hostName", Type: pgfunc.Text},
	{Name: "tags", Type: pgfunc.TextArray}, {Name: "attrs", Type: attrs},
}

var logRows = [][]any{
	{int64(1), int64(0), int64(0), "INFO", "Disk full on db-1", "a", []any{"x", "disk"}, []any{"ann", int64(0), int64(1970)}},
	{int64(2), int64(0), int64(0), "WARN", "disk_full", nil, []any{"y", nil}, []any{nil, int64(0), int64(2)}},
	{int64(3), int64(0), int64(0), nil, nil, "c", []any{}, nil},
}

// Planner starts with two tables of one shape: logs, which takes requests, and plain, which has rows.
type Planner struct {
	Env *pgfunc.Env
	// Evaluations counts the constants that DuckDB was asked for.
	Evaluations int
	tables      map[string]*tree.Relation
	engine      *duck.Engine
}

// New returns a planner for which it is noon on 2026-03-10 in UTC.
func New(t testing.TB) *Planner {
	engine, err := duck.Open(duck.Config{Threads: 1, MemoryLimit: 1 << 30})
	require.NoError(t, err)
	t.Cleanup(engine.Close)
	p := &Planner{
		Env:    &pgfunc.Env{Context: t.Context(), Random: new(pgfunc.RandomSource), Style: pgvalue.Style{Zone: time.UTC}, TransactionStart: time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)},
		tables: map[string]*tree.Relation{"logs": {Schema: "public", Name: "logs", Fields: logFields, Scannable: true, Rows: func() int64 { return 1e7 }}},
		engine: engine,
	}
	p.SetTable("plain", logFields, logRows...)
	return p
}

// RunFiles tests each case in the files of testdata, and rewrites them if the flag -rewrite is given.
// A case's input is a statement. It may have the argument zone.
func RunFiles(t *testing.T, commands map[string]func(p *Planner, sql string) (string, error)) {
	p := New(t)
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			require.Contains(t, commands, d.Cmd)
			zone := "UTC"
			d.MaybeScanArgs(t, "zone", &zone)
			p.SetZone(t, zone)
			p.Evaluations = 0
			output, err := commands[d.Cmd](p, d.Input)
			if err != nil {
				failure := pgerr.From(err)
				return fmt.Sprintf("error %s at %d: %s", failure.Code, failure.Position, failure.Message)
			}
			return output
		})
	})
}

// SetZone sets the time zone of the statements to come.
func (p *Planner) SetZone(t testing.TB, name string) {
	zone, err := pgvalue.LoadZone(name)
	require.NoError(t, err)
	p.Env.Zone = zone
}

// SetTable adds or replaces a table that has rows.
func (p *Planner) SetTable(name string, fields []schema.Field, rows ...[]any) {
	open := func(_ context.Context, r scan.Request) (schema.Rows, error) {
		batch := &schema.Batch{Len: len(rows)}
		for _, place := range r.Columns {
			column := schema.NewVector(fields[place].Type)
			for _, row := range rows {
				column.Append(row[place])
			}
			batch.Columns = append(batch.Columns, column)
		}
		return schema.RowsOf(batch), nil
	}
	p.tables[name] = &tree.Relation{Schema: "public", Name: name, Fields: fields, Open: open}
}

// Relation finds a table.
func (p *Planner) Relation(_, name tree.Identifier) (*tree.Relation, error) {
	if p.tables[name.Name] == nil {
		return nil, pgerr.New(pgerrcode.UndefinedTable, `relation "%s" does not exist`, name.Name)
	}
	return p.tables[name.Name], nil
}

// Functions adds none.
func (*Planner) Functions(_, _ string) []*pgfunc.Function { return nil }

// Bind binds a query. Without values, it infers the types of any parameters.
func (p *Planner) Bind(sql string, types []schema.Type, values []any) (bind.Bound, error) {
	tokens, err := grammar.Scan(sql)
	if err != nil {
		return bind.Bound{}, err
	}
	parsed, err := grammar.Parse(sql, tokens)
	if err != nil {
		return bind.Bound{}, err
	}
	return bind.Select(bind.Input{
		Statement: parsed[0].GetSelectStmt(), Text: sql, Namespace: p, Env: p.Env, Evaluate: p.Value,
		ParameterTypes: types, Parameters: values, Bound: values != nil,
	})
}

// Emit pushes down what it can of a bound query, and prints the rest.
func (p *Planner) Emit(q *tree.Block) (*duck.Program, error) {
	pushdown.Apply(q, p.Value)
	statement, _, err := emit.Query(p.Env.Context, q)
	return statement, err
}

// Value computes an expression that reads no column.
func (p *Planner) Value(e *tree.Expr) (any, error) {
	statement, err := p.Emit(&tree.Block{Outputs: []*tree.Expr{e}, Names: []string{""}})
	if err != nil {
		return nil, err
	}
	return p.Evaluate(statement)
}

// Evaluate runs a statement of one value.
func (p *Planner) Evaluate(statement *duck.Program) (any, error) {
	p.Evaluations++
	rows, err := p.Rows(statement)
	if err != nil {
		return nil, err
	}
	return rows[0][0], nil
}

// Run starts a query that pushdown has worked on.
func (p *Planner) Run(q *tree.Block) (schema.Rows, error) {
	statement, _, err := emit.Query(p.Env.Context, q)
	if err != nil {
		return nil, err
	}
	return p.engine.Run(p.Env.Context, statement)
}

// Rows runs a statement.
func (p *Planner) Rows(statement *duck.Program) (all [][]any, err error) {
	rows, err := p.engine.Run(p.Env.Context, statement)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		batch, err := rows.Next()
		if batch == nil {
			return all, err
		}
		for row := range batch.Len {
			all = append(all, batch.Row(row))
		}
	}
}
