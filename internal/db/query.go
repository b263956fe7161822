package db

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/sql/copyformat"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// planOnce plans a query, and learns the types of its parameters.
func (x *execution) planOnce(query *sqlrewrite.Query, targets []schema.Field) (*sqlrewrite.Plan, error) {
	return x.planWith(x.names(), query, targets)
}

func (x *execution) planWith(names sqlrewrite.Resolver, query *sqlrewrite.Query, targets []schema.Field) (*sqlrewrite.Plan, error) {
	plan, err := query.Plan(sqlrewrite.Context{
		Resolver: names, Env: &x.env, Targets: targets, Binary: x.parameters.binary,
		ParameterTypes: x.parameters.types, Parameters: x.parameters.values, Bound: x.parameters.bound, Deletes: query == x.deletion,
	})
	if err == nil && len(plan.ParameterTypes) >= len(x.parameters.types) {
		x.parameters.types = plan.ParameterTypes
	}
	x.conceals = x.conceals || err == nil && plan.Query != nil && plan.Query.Conceals
	return plan, err
}

// openPlan starts a bound plan. Rows that need only a scan never pass through DuckDB.
func (x *execution) openPlan(ctx context.Context, plan *sqlrewrite.Plan) (schema.Rows, error) {
	if plan.Direct || plan.Sorting != nil {
		rows, err := plan.Scans[0].Relation.Open(ctx, plan.Scans[0].Request)
		if plan.Direct || err != nil {
			return rows, err
		} else if rows, err = plan.Sorting.Apply(rows); rows != nil || err != nil {
			return rows, err
		}
		x.forgetScans()
	}
	run := func(plan *sqlrewrite.Plan) (schema.Rows, error) { return x.runQueued(ctx, plan) }
	rest, err := plan.Narrow(run)
	if err != nil {
		return nil, err
	}
	return run(rest)
}

// drainPlan runs a bound plan to its end, and counts its rows.
func (x *execution) drainPlan(ctx context.Context, plan *sqlrewrite.Plan, use func(*schema.Batch) error) (int64, error) {
	rows, err := x.openPlan(ctx, plan)
	if err != nil {
		return 0, err
	}
	defer x.place.leave()
	return drain(ctx, rows, use)
}

func (x *execution) planSelect(query *sqlrewrite.Query) (action, error) {
	plan, err := x.planQuery(query, nil)
	if err != nil {
		return action{}, err
	}
	// SELECT with no columns still returns rows.
	columns := append([]schema.Column{}, plan.Columns...)
	return action{tag: "SELECT", counted: true, columns: columns, open: func(ctx context.Context) (rowSource, error) {
		return x.openStream(ctx, plan)
	}}, nil
}

func (x *execution) planCopyTo(c *command.CopyTo) (action, error) {
	options, err := copyformat.ParseOptions(c.Options)
	if err != nil {
		return action{}, err
	}
	plan, err := x.planQuery(c.Query, nil)
	return action{copy: func(ctx context.Context, copier Copier) (string, error) {
		output, err := copier.SendCopy(options.Binary(), len(plan.Columns))
		if err != nil {
			return "", err
		}
		writer := copyformat.NewWriter(output, plan.Columns, options, &x.env.Style)
		rows, err := x.openStream(ctx, plan)
		if err != nil {
			return "", err
		}
		defer rows.close()
		count, err := rows.take(ctx, math.MaxInt64, sink{wait: copier.AwaitRoom, use: func(w Window) error { return writer.Write(w.Batch, w.From, w.To) }})
		if err == nil {
			err = writer.Close()
		}
		if err == nil {
			err = output.Close()
		}
		return fmt.Sprint("COPY ", count), err
	}}, err
}

func (x *execution) planExplain(c *command.Explain) (action, error) {
	plan, err := x.planQuery(c.Query, nil)
	return listing("EXPLAIN", columnsOf(textType, "QUERY PLAN"), func(ctx context.Context) ([][]any, error) {
		lines, err := x.explain(ctx, plan, c.Analyze)
		return oneColumn(lines), err
	}), err
}

func (x *execution) explain(ctx context.Context, plan *sqlrewrite.Plan, analyze bool) (lines []string, err error) {
	var totals []string
	awaiting := make([]bool, len(plan.Scans))
	if analyze {
		start := time.Now()
		count, err := x.drainPlan(ctx, plan, func(*schema.Batch) error { return nil })
		if err != nil {
			return nil, err
		}
		totals = []string{fmt.Sprint("Rows: ", count), fmt.Sprintf("Execution Time: %.3f ms", time.Since(start).Seconds()*1000)}
	} else {
		x.started = false // nothing is scanned, so pgsearch.last_scan stays as it is
		awaiting = plan.Awaiting()
	}
	isConcealed := x.concealsScans()
	for i, planned := range plan.Scans {
		lines = append(lines, "Scan on "+planned.Relation.Schema+"."+planned.Relation.Name)
		read := x.readOf(planned.Relation)
		if read == nil {
			continue
		} else if read.version != nil {
			lines = append(lines, "  Version: "+*read.version)
		}
		details, err := read.explain(ctx, planned.Request, analyze, isConcealed)
		if err != nil {
			return nil, err
		}
		if awaiting[i] && !isConcealed {
			details = append(details, "Not counted: what the values of a subquery or a join will skip; EXPLAIN ANALYZE shows it")
		}
		for _, detail := range details {
			lines = append(lines, "  "+detail)
		}
	}
	if len(lines) == 0 {
		lines = []string{"Result (no table is read)"}
	}
	return append(lines, totals...), nil
}
