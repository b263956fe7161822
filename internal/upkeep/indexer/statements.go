package indexer

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Create defines an index and builds it. If the name is taken, by an index or a table, it fails
// with 42P07. An index that fails or is cancelled is removed again, but a data file that cannot be
// read is only reported. Progress may be nil, and is called on the caller's goroutine.
func (x *Indexer) Create(ctx context.Context, t *warehouse.Table, name string, columns []string, options map[string]string, progress func(string)) error {
	snap, err := t.Snapshot(ctx)
	if err != nil {
		return err
	}
	def, err := x.Define(ctx, t, snap, name, columns, options)
	if err != nil {
		return err
	} else if err := x.checkFree(def); err != nil {
		return err
	}

	ctx, st, end, err := x.begin(ctx, nameOf(def), false)
	if err != nil {
		return err
	}
	defer end()
	err = x.config.Catalog.Update(func(txn *catalog.Txn) error {
		x.config.Catalog.Indexes.Put(txn, def)
		return x.checkFree(def)
	})
	if err != nil {
		return err
	}
	if err := x.refresh(ctx, st, def, snap, refreshMode{progress: progress}); err != nil {
		return errors.Join(err, x.remove(context.WithoutCancel(ctx), def))
	}
	if err := summarize(st.broken); err != nil && progress != nil {
		progress(err.Error())
	}
	return nil
}

// Define returns the record that Create would store, without a look at other indexes. Once it is stored, Refresh builds the index.
func (x *Indexer) Define(ctx context.Context, t *warehouse.Table, snap *lake.Snapshot, name string, columns []string, options map[string]string) (catalog.Index, error) {
	def, err := define(snap, columns, options)
	if err != nil {
		return def, err
	}
	def.Schema, def.Table, def.Name = t.Schema, t.Table, name
	if _, err := x.config.Warehouse.Find(ctx, warehouse.Name{Schema: t.Schema, Table: name}, false, false); err == nil {
		return def, pgerr.New(pgerrcode.DuplicateTable, "relation %q already exists", name).WithHint("A table has that name. Choose another for the index.")
	}
	return def, nil
}

func (x *Indexer) checkFree(def catalog.Index) error {
	_, isView := x.config.Catalog.Views.Get(def.Schema, def.Name)
	if _, exists := x.config.Catalog.Indexes.Get(def.Schema, def.Name); exists || isView {
		return pgerr.New(pgerrcode.DuplicateTable, "relation %q already exists", def.Name).
			WithHint("Use CREATE SEARCH INDEX IF NOT EXISTS, or DROP INDEX first.")
	}
	return nil
}

// Refresh indexes the files that an index lacks, rebuilds the segments known to be damaged, and merges
// packs. Full also checks every pack, replaces segments of format 1, and merges all that can be. A data
// file that cannot be read is an error, once the others are done. Progress is as for Create.
func (x *Indexer) Refresh(ctx context.Context, def catalog.Index, full bool, progress func(string)) error {
	name := nameOf(def)
	ctx, st, end, err := x.begin(ctx, name, false)
	if err != nil {
		return err
	}
	defer end()
	def, exists := x.config.Catalog.Indexes.Get(name.schema, name.name)
	if !exists {
		return errNoIndex(name)
	}
	snap, err := x.snapshot(ctx, def)
	if err != nil {
		return x.noteFailure(ctx, def, err)
	}
	mode := tidyMode{merging: &eagerMerging, atOnce: full, progress: progress}
	if full {
		mode.merging = &fullMerging
	}
	// A merge may be the first to meet damage, or a pack that another server has deleted.
	for range 1 + mergeRetries {
		if err = x.refresh(ctx, st, def, snap, refreshMode{full: full, salvage: true, progress: progress}); err == nil {
			err = x.tidyNow(ctx, def, snap, mode)
		}
		if !isGone(err) {
			break
		}
	}
	if err != nil {
		return x.noteFailure(ctx, def, err)
	}
	if b := bind(def, snap); len(b.columns) == 0 {
		return pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, "index %q is unusable: %s", def.Name, strings.Join(b.problems, "; ")).
			WithHint("Drop the index, and create it on the table's present columns.")
	}
	return summarize(st.broken)
}

// Drop removes an index, stopping any build of it, and the segments that no other index shares.
func (x *Indexer) Drop(ctx context.Context, def catalog.Index) error {
	for _, name := range []indexName{nameOf(def), tidyingOf(def)} {
		x.interrupt(name, pgerr.New(pgerrcode.QueryCanceled, "index %q was dropped during its build", def.Name))
		turn, _, end, err := x.begin(ctx, name, false)
		if err != nil {
			return err
		}
		defer end()
		ctx = turn
	}
	return x.remove(ctx, def)
}

func (x *Indexer) remove(ctx context.Context, def catalog.Index) error {
	err := x.config.Catalog.Update(func(txn *catalog.Txn) error {
		x.config.Catalog.Indexes.Delete(txn, def)
		return nil
	})
	if err != nil {
		return err
	}
	x.observe(nameOf(def), false)
	if err := x.collectUnnamed(ctx); err != nil {
		x.config.Logger.Warn("could not remove the segments of a dropped index yet", "index", def.Name, "error", err)
	}
	return nil
}
