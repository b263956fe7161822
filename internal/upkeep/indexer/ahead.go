package indexer

import (
	"context"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
)

// BuildAhead indexes the files that a rewrite is about to commit, so that no search has to scan them. It does so for
// manual indexes too, which nobody asked to lose their files. What fails is left to the next refresh.
func (x *Indexer) BuildAhead(ctx context.Context, t *warehouse.Table, added *lake.Snapshot) {
	for _, def := range x.config.Catalog.IndexesOn(t.Schema, t.Table) {
		job := &Job{bind(def, added), x.config.Segments, &covers{segments: x.config.Segments}, x.config.Footers}
		tasks, err := job.tasks(ctx, false, nil)
		if err == nil {
			err = (&pass{Job: job, builder: x.background, todo: tasks}).run(ctx)
		}
		if err != nil && ctx.Err() == nil {
			x.config.Logger.Warn("could not index the files of a rewrite", "index", def.Name, "error", err)
		}
	}
}
