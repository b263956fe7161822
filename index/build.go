package index

import (
	"context"
	"encoding/binary"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/pgsearch/pgsearch/internal/data/nested"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// Builder drafts the index of data files. However many builds run at once, it bounds their cores
// and memory: a stripe at work takes one core and up to 25 MB, and a draft is held until it is whole.
type Builder struct {
	workers int
	cores   *semaphore.Weighted
	memory  *semaphore.Weighted
	rest    func(worked time.Duration)
}

// NewBuilder returns a builder that uses so many cores. If rest is not nil, it is called after
// each unit, and may sleep to leave time to others.
func NewBuilder(cores int, rest func(worked time.Duration)) *Builder {
	return &Builder{cores, semaphore.NewWeighted(int64(cores)), semaphore.NewWeighted(maxBuildingBytes), rest}
}

// Column says what a segment is built from.
type Column struct {
	Series  Series
	Field   schema.Field
	Options Options
	// Others are the index's other columns, with which this one shares a budget.
	Others []schema.Field
}

// ColumnOf describes a column of a table.
func ColumnOf(tableID string, field schema.Field, o Options) Column {
	return Column{Series: SeriesOf(tableID, field, o), Field: field, Options: o}
}

// Draft is the index of one column of one data file, on its way into a DraftBatch.
type Draft struct {
	file    FileID
	stripes []draftStripe
	details []byte
}

type draftStripe struct {
	units  uint8
	tables [len(kinds)]table
}

// Build indexes a column of a data file, which is open as file.
func (b *Builder) Build(ctx context.Context, c Column, data *lake.File, file *parquet.Reader) (*Draft, error) {
	pages, err := file.Pages(ctx, c.Field)
	if err != nil {
		return nil, err
	}
	pageMap, err := file.PageMap(ctx, c.Field)
	if err != nil {
		return nil, err
	}
	sizes, err := file.PageSizes(ctx, c.Field)
	if err != nil {
		return nil, err
	}
	budget := budgetOf(c, data, file, len(pageMap))
	held := int64(min(budget, maxBuildingBytes))
	if err := b.memory.Acquire(ctx, held); err != nil {
		return nil, err
	}
	defer b.memory.Release(held)

	units := planUnits(pages, sizes)
	plan, perByte := planStripes(units), budget/float64(max(bytesOf(units), 1))
	d := &Draft{file: IDOf(data), stripes: make([]draftStripe, len(plan))}
	err = store.Parallel(ctx, b.workers, len(plan), func(ctx context.Context, i int) (err error) {
		d.stripes[i], err = b.buildStripe(ctx, c, file, plan[i], int(perByte*float64(bytesOf(plan[i]))))
		return err
	})
	if err != nil {
		return nil, err
	}
	d.details = append(appendUnitRows(nil, slices.Concat(plan...)), pageMap...)
	return d, nil
}

func (b *Builder) buildStripe(ctx context.Context, c Column, file *parquet.Reader, units []unit, budget int) (draftStripe, error) {
	column, err := file.Column(c.Field)
	if err != nil {
		return draftStripe{}, err
	}
	defer column.Close()
	var pages []parquet.RowRange
	for _, u := range units {
		pages = append(pages, u.pages...)
	}
	if err := column.Prefetch(ctx, pages); err != nil {
		return draftStripe{}, err
	}

	if err := b.cores.Acquire(ctx, 1); err != nil {
		return draftStripe{}, err
	}
	defer b.cores.Release(1)

	sets := make([]*slotSet, 0, len(units))
	defer func() {
		for _, set := range sets {
			slotSets.Put(set)
		}
	}()
	values, h := schema.NewVector(c.Field.Type), hasher{tokenizer: newTokenizer(c.Options)}
	for _, u := range units {
		began := time.Now()
		h.slots = newSlotSet()
		sets = append(sets, h.slots)
		for _, page := range u.pages {
			if err := ctx.Err(); err != nil {
				return draftStripe{}, err
			} else if err := column.Read(ctx, page, values); err != nil {
				return draftStripe{}, err
			} else if err := h.addVector(values); err != nil {
				return draftStripe{}, err
			}
		}
		if b.rest != nil {
			b.rest(time.Since(began))
		}
		runtime.Gosched() // a query that is waiting for a core need not wait for preemption
	}
	return draftStripe{uint8(len(units)), shrinkStripe(sets, budget)}, nil
}

// hasher sets the slots of a unit's values.
type hasher struct {
	tokenizer
	slots *slotSet
	seen  []bool
	marks []uint32
}

func (h *hasher) addVector(v *schema.Vector) error {
	defer h.flush(h.slots)
	if v.Type.Nested() {
		return h.addNested(v)
	}
	if len(v.Codes) > 0 {
		h.seen = append(h.seen[:0], make([]bool, len(v.Spans))...)
	}
	// A decoded page has four NULs between its values, so many can be added as one text.
	var run schema.Span
	for row := range v.Len {
		if v.IsNull(row) {
			continue
		}
		place := uint32(row)
		if len(v.Codes) > 0 {
			if place = v.Codes[row]; h.seen[place] {
				continue
			}
			h.seen[place] = true
		}
		span := v.Spans[place]
		if run.End-run.Start >= maxRunBytes || span.Start != run.End+4 || binary.LittleEndian.Uint32(v.Data[run.End:]) != 0 {
			h.add(h.slots, v.Data[run.Start:run.End])
			run.Start = span.Start
		}
		run.End = span.End
	}
	h.add(h.slots, v.Data[run.Start:run.End])
	return nil
}

func (h *hasher) addNested(v *schema.Vector) error {
	return nested.VisitAll(v, func(leaf []byte) { h.add(h.slots, leaf) }, func(path [][]byte, found nested.NonString) {
		h.marks = appendNonString(h.marks[:0], path, found)
		h.slots.add(h.marks)
	})
}
