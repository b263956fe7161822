package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"
)

// rules times trace ids for one role, as each rule in turn is added.
func (bench) rules(ctx context.Context, s *server) error {
	const lookups = 301
	if _, err := s.createIndex(ctx); err != nil {
		return err
	}
	steps := []struct{ name, change string }{
		{"", "CREATE ROLE oncall; CREATE ROLE reader; GRANT oncall TO reader; GRANT SELECT ON logs TO oncall"}, // warms the caches
		{"No rule", ""},
		{"A row filter", "CREATE FUNCTION own(service STRING) RETURN is_member('oncall') AND service <> 'billing-secrets'; ALTER TABLE logs SET ROW FILTER own ON (service)"},
		{"Also a policy", "ALTER TABLE logs ENABLE ROW LEVEL SECURITY; CREATE POLICY recent ON logs TO oncall USING (event_time > '2000-01-01' AND level <> 'AUDIT')"},
		{"Also a mask, which the role sees through", "CREATE FUNCTION hide(m STRING) RETURN CASE WHEN is_member('oncall') THEN m END; ALTER TABLE logs ALTER COLUMN message SET MASK hide"},
	}
	fmt.Printf("\n### A trace id in %s, under rules\n\n| Rules | Time | Against none |\n|---|--:|--:|\n", s.table)
	q := traceQuery(s.table, lookups)
	var plain time.Duration
	var want []answer
	for i, step := range steps {
		log.Printf("timing: step %d", i)
		if _, err := s.conn.PgConn().Exec(ctx, "RESET ROLE; "+step.change+"; SET ROLE reader").ReadAll(); err != nil {
			return err
		}
		median, got, err := timeTerms(ctx, s.query, q.pgsearch, q.terms)
		switch {
		case err != nil:
			return err
		case i <= 1:
			plain, want = median, got
		case !slices.EqualFunc(want, got, slices.Equal):
			return fmt.Errorf("%s: the rows are others", step.name)
		}
		if i > 0 {
			fmt.Printf("| %s | %s | %s |\n", step.name, formatTime(median), formatRatio(float64(median)/float64(plain)))
		}
	}
	return nil
}
