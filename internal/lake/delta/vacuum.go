package delta

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Vacuum implements lake.Writable. It also drops the part of the log that has expired.
func (t *Table) Vacuum(ctx context.Context, options lake.VacuumOptions) ([]string, error) {
	v, err := t.newest(ctx)
	if err != nil {
		return nil, err
	}
	s, err := t.newSweep(v.layout, options)
	if err != nil {
		return nil, err
	}
	found, err := s.garbage(ctx)
	if err != nil || options.DryRun {
		return found, err
	}
	return found, s.remove(ctx, found, options)
}

// Sweep implements lake.Keepable.
func (t *Table) Sweep(ctx context.Context, chore lake.Chore) (lake.ChoreResult, error) {
	x, err := t.beginChore(ctx, chore)
	if err != nil || !x.base.layout.wantsUpkeep() {
		return lake.ChoreResult{}, err
	}
	s, err := t.newSweep(x.base.layout, lake.VacuumOptions{})
	if err != nil {
		return lake.ChoreResult{}, err
	}
	// Another process may have been writing them for longer than the table's retention.
	s.unmentionedAge = defaultFileRetention
	found, err := s.garbage(ctx)
	if err == nil && len(found) > 0 {
		err = x.claim(ctx, 0)
	}
	if err != nil {
		return lake.ChoreResult{}, err
	}
	if now, err := t.newest(ctx); err != nil || !maps.Equal(now.layout.metadata.Configuration, s.layout.metadata.Configuration) {
		return lake.ChoreResult{}, cmp.Or(err, lake.ErrGaveWay)
	}
	return lake.ChoreResult{FilesRemoved: len(found)}, s.remove(ctx, found, lake.VacuumOptions{})
}

func (t *Table) newSweep(l *layout, options lake.VacuumOptions) (*sweep, error) {
	own, err := l.duration(fileRetentionProperty, defaultFileRetention)
	if err != nil {
		return nil, err
	}
	retention, err := chooseRetention(options, own)
	return &sweep{Table: t, layout: l, around: t.neighbours(), cutoff: time.Now().Add(-retention), retention: retention}, err
}

func (s *sweep) remove(ctx context.Context, found []string, options lake.VacuumOptions) error {
	// Only the first commit tells that foreign files are not the table's.
	if err := store.RemoveAll(ctx, s.store, found); err != nil || s.hasForeignFiles {
		return err
	}
	return s.cleanLog(ctx, s.layout, options)
}

func chooseRetention(o lake.VacuumOptions, own time.Duration) (time.Duration, error) {
	switch {
	case o.Retain == nil:
		return own, nil
	case *o.Retain < 0:
		return 0, pgerr.New(pgerrcode.InvalidParameterValue, "the retention cannot be negative")
	case *o.Retain < own && !o.SkipRetentionCheck:
		return 0, pgerr.New(pgerrcode.InvalidParameterValue, "a retention of %g hours is below the table's %g hours", o.Retain.Hours(), own.Hours()).
			WithDetail("It could delete files that running queries still read, or that other writers are about to commit.").
			WithHint("If nothing else uses the table, SET pgsearch.vacuum_retention_check = off.")
	}
	return *o.Retain, nil
}

func (t *Table) cleanLog(ctx context.Context, l *layout, options lake.VacuumOptions) error {
	if l.isSet(logCleanupProperty, "false") || l.supports(checkpointProtection) {
		return nil
	}
	retention, err := l.duration(logRetentionProperty, defaultLogRetention)
	if err != nil {
		return err
	}
	if options.Retain != nil { // the next VACUUM learns from the log when files were removed
		retention = max(retention, *options.Retain)
	}
	if err := t.log.Clean(ctx, time.Now().Add(-retention)); err != nil {
		return err
	}
	return t.log.CleanSidecars(ctx)
}
