package scan

import (
	"context"
	"errors"
	"slices"

	"github.com/pgsearch/pgsearch/internal/lake"
)

// candidate is a file that may hold matching rows, for all that is known without opening it.
type candidate struct {
	*lake.File
	place int
	// known has an entry for each condition.
	known []knowledge
	// narrowed says that an index ruled out some of the rows.
	narrowed bool
	pageMaps map[int][]byte
	// behind and damaged name an index that should have answered for the file and did not.
	behind, damaged string
}

// pruner rules out files. It allocates nothing for a file that it rules out, and is for one goroutine.
type pruner struct {
	*plan
	stats   *Stats
	current candidate
}

func (p *plan) newPruner(stats *Stats) *pruner {
	return &pruner{plan: p, stats: stats, current: candidate{known: make([]knowledge, p.nodes)}}
}

// prune returns nil if no row of the file can match.
func (p *pruner) prune(ctx context.Context, place int) *candidate {
	c := &p.current
	*c = candidate{File: p.snap.Files[place], place: place, known: c.known}
	for i := range c.known {
		c.known[i] = undecided.knowledge()
	}
	switch {
	case len(c.Partition) > 0 && p.rulesOut(p.askPartition):
		p.stats.FilesSkippedByPartition++
	case c.Rows == 0 || p.rulesOut(p.askStatistics):
		p.stats.FilesSkippedByStatistics++
	case len(p.indexesUsed) > 0 && p.rulesOut(func(leaf *condition, k *knowledge) { p.askIndexes(ctx, leaf, k) }):
		p.stats.FilesSkippedByIndex++
	default:
		kept := *c
		kept.known = slices.Clone(c.known)
		return &kept
	}
	return nil
}

func (p *pruner) rulesOut(learn func(leaf *condition, k *knowledge)) bool {
	p.root.refine(p.current.known, learn)
	return len(p.current.known[p.root.id].maybe) == 0
}

func (p *pruner) askPartition(leaf *condition, k *knowledge) {
	if b, constant := partitionBounds(p.current.File, leaf.column); constant {
		*k = leaf.predicate.judge(b).knowledge()
	}
}

func (p *pruner) askStatistics(leaf *condition, k *knowledge) {
	// Fetching bounds can cost more than the probe that will say more.
	if !leaf.isSearch || len(leaf.probes) == 0 {
		*k = leaf.predicate.judge(fileBounds(p.current.File, leaf.column)).knowledge()
	}
}

func (p *pruner) askIndexes(ctx context.Context, leaf *condition, k *knowledge) {
	c := &p.current
	if !isStored(c.File, leaf.column) {
		return
	}
	behind, answered := "", false
	for _, question := range leaf.probes {
		found, err := question.index.Probe(ctx, c.place, question.probe)
		if errors.Is(err, ErrNotIndexed) {
			behind = question.index.Name()
			continue
		} else if err != nil {
			c.damaged = question.index.Name()
			continue
		}
		answered = true
		p.stats.PagesProbed += int64(found.Units)
		p.stats.PagesSkippedByIndex += int64(found.Units - found.UnitsKept)
		if k.maybe = k.maybe.intersect(found.Ranges); len(k.maybe) == 0 {
			return
		}
		c.narrowed = c.narrowed || found.UnitsKept < found.Units || found.Units == 1
		if len(found.PageMap) > 0 {
			if c.pageMaps == nil {
				c.pageMaps = make(map[int][]byte)
			}
			c.pageMaps[leaf.column] = found.PageMap
		}
	}
	if !answered && behind != "" {
		c.behind = behind
	}
}

// mustOpen reports whether the answer needs anything from the candidate's data file.
func (p *plan) mustOpen(c *candidate) bool {
	return c.Rows < 0 || !c.known[p.root.id].sure.isEveryRow() ||
		slices.ContainsFunc(p.needed, func(column int) bool { return isStored(c.File, column) })
}

// countUse records that a candidate's rows are wanted.
func (p *plan) countUse(c *candidate, stats *Stats) {
	if !p.mustOpen(c) {
		stats.FilesCounted++
		return
	}
	stats.FilesRead++
	if c.behind != "" {
		stats.Behind.add(Fallback{1, c.Size, c.behind})
	}
	if c.damaged != "" {
		stats.Damaged.add(Fallback{1, c.Size, c.damaged})
	}
}
