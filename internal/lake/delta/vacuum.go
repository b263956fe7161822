package delta

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake/delta/deletion"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// VacuumOptions says what Vacuum may delete.
type VacuumOptions struct {
	// Retain is how long unused files are kept. Nil means the table's own setting, or else 7 days.
	Retain *time.Duration
	DryRun bool
	// SkipRetentionCheck allows a Retain below the table's own.
	SkipRetentionCheck bool
}

// Vacuum deletes the files in the table's folder that no version within the retention needs, and
// returns their locations. It also drops the part of the log that has expired.
func (t *Table) Vacuum(ctx context.Context, options VacuumOptions) ([]string, error) {
	v, err := t.newest(ctx)
	if err != nil {
		return nil, err
	}
	retention, err := v.layout.retention(options)
	if err != nil {
		return nil, err
	}
	cutoff := time.Now().Add(-retention)

	// In this order, a file that is found is in an open transaction, or in the log, or garbage.
	found, err := t.oldFiles(ctx, t.root, cutoff)
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(location string) bool {
		_, open := t.uncommitted.Load(location)
		return open
	})
	needed, err := t.neededFiles(ctx, cutoff)
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(location string) bool { return needed[location] || needed[path.Base(location)] })
	if options.DryRun {
		return found, nil
	}
	for _, location := range found {
		if err := ctx.Err(); err != nil {
			return nil, err
		} else if err := t.store.Remove(ctx, location); err != nil {
			return nil, err
		}
	}
	return found, t.cleanLog(ctx, v.layout)
}

func (l *layout) retention(options VacuumOptions) (time.Duration, error) {
	own, err := l.duration(fileRetentionProperty, defaultFileRetention)
	switch {
	case err != nil || options.Retain == nil:
		return own, err
	case *options.Retain < 0:
		return 0, pgerr.New(pgerrcode.InvalidParameterValue, "the retention cannot be negative")
	case *options.Retain < own && !options.SkipRetentionCheck:
		return 0, pgerr.New(pgerrcode.InvalidParameterValue, "a retention of %g hours is below the table's %g hours", options.Retain.Hours(), own.Hours()).
			WithDetail("It could delete files that running queries still read, or that other writers are about to commit.").
			WithHint("If nothing else uses the table, SET pgsearch.vacuum_retention_check = off.")
	}
	return *options.Retain, nil
}

// oldFiles lists the files under a folder that were written before cutoff. It leaves out hidden
// ones, links and other tables.
func (t *Table) oldFiles(ctx context.Context, folder string, cutoff time.Time) (found []string, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	entries, err := t.store.List(ctx, folder)
	if err != nil || folder != t.root && slices.ContainsFunc(entries, marksTable) {
		return nil, err
	}
	for _, entry := range entries {
		location := store.Join(folder, entry.Name)
		switch {
		case isHidden(entry) || entry.IsLink || marksTable(entry):
		case entry.IsFolder:
			inside, err := t.oldFiles(ctx, location, cutoff)
			if err != nil {
				return nil, err
			}
			found = append(found, inside...)
		case entry.Modified.Before(cutoff):
			found = append(found, location)
		}
	}
	return found, nil
}

// marksTable reports whether an entry is the metadata of a Delta, Iceberg or Hudi table.
func marksTable(entry store.Info) bool {
	return entry.IsFolder && (entry.Name == deltalog.Folder || entry.Name == "metadata" || entry.Name == ".hoodie")
}

func isHidden(entry store.Info) bool {
	if !entry.IsFolder && strings.HasSuffix(entry.Name, ".tmp") && time.Since(entry.Modified) > defaultFileRetention {
		return false // left by a writer that was killed
	}
	if entry.IsFolder && (entry.Name == "_change_data" || strings.Contains(entry.Name, "=")) {
		return false // the name of a partition column may start with anything
	}
	return strings.HasPrefix(entry.Name, "_") || strings.HasPrefix(entry.Name, ".")
}

// neededFiles returns the locations of the data and deletion vector files that are live, or were
// after cutoff. One that the log places outside the folder may be inside under another spelling,
// as through a link, so it is there by its last name.
func (t *Table) neededFiles(ctx context.Context, cutoff time.Time) (map[string]bool, error) {
	// The state that queries use has forgotten tombstones that a long retention may need.
	state, _, err := t.log.Load(ctx)
	if err != nil {
		return nil, err
	}
	if l, err := newLayout(state.Protocol, state.Metadata); err != nil {
		return nil, err
	} else if err := l.checkWritable(); err != nil {
		return nil, err
	}
	state.ExpireTombstones(cutoff)
	files := state.Tombstones()
	for _, live := range state.Files() {
		files = append(files, &deltalog.Remove{Path: live.Path, DeletionVector: live.DeletionVector})
	}
	needed := map[string]bool{}
	note := func(location string, err error) error {
		if !store.Within(location, t.root) {
			location = path.Base(location)
		}
		needed[location] = true
		return err
	}
	for _, file := range files {
		err := note(deltalog.Resolve(t.root, file.Path))
		if err == nil && file.DeletionVector != nil {
			err = note(deletion.Location(t.root, file.DeletionVector))
		}
		if err != nil {
			return nil, err
		}
	}
	return needed, nil
}

func (t *Table) cleanLog(ctx context.Context, l *layout) error {
	if l.isSet(logCleanupProperty, "false") || l.supports(checkpointProtection) {
		return nil
	}
	retention, err := l.duration(logRetentionProperty, defaultLogRetention)
	if err != nil {
		return err
	}
	return t.log.Clean(ctx, time.Now().Add(-retention))
}
