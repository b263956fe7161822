package session

import (
	"context"
	"fmt"
	"time"

	"github.com/pgsearch/pgsearch/internal/command"
	"github.com/pgsearch/pgsearch/internal/copyformat"
	"github.com/pgsearch/pgsearch/internal/schema"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// planQuery plans a query, and learns the types of its parameters.
func (x *execution) planQuery(query *sqlrewrite.Query, targets []schema.Field) (*sqlrewrite.Plan, error) {
	plan, err := query.Plan(sqlrewrite.Context{
		Resolver: x, Env: &x.env, Targets: targets, Binary: x.parameters.binary,
		ParameterTypes: x.parameters.types, Parameters: x.parameters.values, Bound: x.parameters.bound,
	})
	if err == nil && len(plan.ParameterTypes) >= len(x.parameters.types) {
		x.parameters.types = plan.ParameterTypes
	}
	return plan, err
}

// openPlan starts a bound plan. Rows that need only a scan never pass through DuckDB.
func (x *execution) openPlan(ctx context.Context, plan *sqlrewrite.Plan) (schema.Rows, error) {
	if plan.Direct {
		return plan.Scans[0].Relation.Open(ctx, plan.Scans[0].Request)
	}
	if err := x.enterQueue(ctx, plan); err != nil {
		return nil, err
	}
	return x.Engine.Run(ctx, plan.Query, x.env.Zone)
}

// drainPlan runs a bound plan to its end, and counts its rows.
func (x *execution) drainPlan(ctx context.Context, plan *sqlrewrite.Plan, use func(*schema.Batch) error) (int64, error) {
	rows, err := x.openPlan(ctx, plan)
	if err != nil {
		return 0, err
	}
	return drain(ctx, rows, use)
}

// enterQueue waits until the server has room for a plan. While it is busy, a plan that reads
// little goes ahead all the same, so that a needle never waits behind scans.
func (x *execution) enterQueue(ctx context.Context, plan *sqlrewrite.Plan) error {
	if x.holdsHeavy || len(x.reads) == 0 {
		return nil
	}
	select {
	case x.heavy <- struct{}{}:
	default:
		if light, err := x.readsLittle(ctx, plan); light || err != nil {
			return err
		}
		select {
		case x.heavy <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	x.holdsHeavy = true
	return nil
}

func (x *execution) leaveQueue() {
	if x.holdsHeavy {
		x.holdsHeavy = false
		<-x.heavy
	}
}

func (x *execution) readsLittle(ctx context.Context, plan *sqlrewrite.Plan) (bool, error) {
	var bytes float64
	for _, planned := range plan.Scans {
		read := x.readOf(planned.Relation)
		if limit := planned.Request.Limit; read == nil || limit > 0 && limit <= lightQueryRows {
			continue
		}
		stats, err := x.Scanner.Explain(ctx, read.snapshot, read.indexes, planned.Request)
		if err != nil {
			return false, err
		}
		files := stats.FilesTotal - stats.FilesSkippedByPartition - stats.FilesSkippedByStatistics - stats.FilesSkippedByIndex
		share := float64(files) / float64(max(stats.FilesTotal, 1))
		if stats.PagesProbed > 0 && stats.Behind.Files == 0 {
			share = min(share, 1-float64(stats.PagesSkippedByIndex)/float64(stats.PagesProbed))
		}
		bytes += share * float64(stats.BytesTotal)
	}
	return bytes <= lightQueryBytes, nil
}

func (x *execution) planSelect(query *sqlrewrite.Query) (action, error) {
	plan, err := x.planQuery(query, nil)
	if err != nil {
		return action{}, err
	}
	// SELECT with no columns still returns rows.
	columns := append([]schema.Column{}, plan.Columns...)
	return action{tag: "SELECT ", columns: columns, open: func(ctx context.Context) (rowSource, error) {
		rows, err := x.openPlan(ctx, plan)
		if err != nil {
			return nil, err
		}
		return &batchSource{rows: rows}, nil
	}}, nil
}

func (x *execution) planCopyTo(c *command.CopyTo) (action, error) {
	options, err := copyformat.ParseOptions(c.Options)
	if err != nil {
		return action{}, err
	}
	plan, err := x.planQuery(c.Query, nil)
	return action{run: func(ctx context.Context) (string, error) {
		output, err := x.client.SendCopy(options.Binary(), len(plan.Columns))
		if err != nil {
			return "", err
		}
		writer := copyformat.NewWriter(output, plan.Columns, options, x.env.Zone)
		count, err := x.drainPlan(ctx, plan, writer.Write)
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
	return listing("EXPLAIN", columnsOf(textType, "QUERY PLAN"), func(ctx context.Context) (rows [][]any, err error) {
		lines, err := x.explain(ctx, plan, c.Analyze)
		for _, line := range lines {
			rows = append(rows, []any{line})
		}
		return rows, err
	}), err
}

func (x *execution) explain(ctx context.Context, plan *sqlrewrite.Plan, analyze bool) (lines []string, err error) {
	var totals []string
	if analyze {
		start := time.Now()
		count, err := x.drainPlan(ctx, plan, func(*schema.Batch) error { return nil })
		if err != nil {
			return nil, err
		}
		totals = []string{fmt.Sprint("Rows: ", count), fmt.Sprintf("Execution Time: %.3f ms", time.Since(start).Seconds()*1000)}
	} else {
		x.started = false // nothing is scanned, so pgsearch.last_scan stays as it is
	}
	for _, planned := range plan.Scans {
		lines = append(lines, "Scan on "+planned.Relation.Schema+"."+planned.Relation.Name)
		read := x.readOf(planned.Relation)
		if read == nil {
			continue
		}
		details, err := read.explain(ctx, planned.Request, analyze)
		if err != nil {
			return nil, err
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
