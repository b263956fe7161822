package scan

import (
	"math"
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// schedule holds a scan's remaining work, under Scan.mu.
//
// Work comes in short steps: prune some files, open one, or read one morsel. A worker never
// blocks on the consumer. It ends when the output is full, and Next starts another, so a stalled
// scan has no goroutine and a few batches.
type schedule struct {
	// later has the tranches that are not begun, and is nil before the first. visited counts the files
	// of the present one's list that a step has taken.
	later      []tranche
	list       *shortlist
	visited    int
	candidates []*candidate
	parts      []part
	runs       []*run

	// running counts the steps under way. Of those, waiting use no core, and pruning are pruneSteps.
	running, waiting, pruning int
	// reserved sums up the scan's reservations.
	reserved int64
	// hugeFiles counts the open files that have huge pages.
	hugeFiles int
	// steps and morsels count what has been started, pruning aside.
	steps, morsels int
	// cautious says to read further ahead only step by step: the first pages may fill a limit, and a
	// consumer that has paused may do so again.
	cautious, paused bool
	// leeway is how much further a cautious scan of object storage has come to read ahead, and promised
	// counts the rows of the opened files that are sure to match.
	leeway   int
	promised int64
	// searched counts the morsels that were filtered, and fruitful those that had a match. guesses counts
	// the windows that were fetched whole in the mere hope of one.
	searched, fruitful, guesses int
}

// A step does its work without the lock, counting into stats. It returns what to do under the
// lock afterwards, also when it fails.
type step func(stats *Stats) (finish func(), err error)

// task is a step, or none, and whether it waits for the network and so needs no core.
type task struct {
	step  step
	waits bool
}

func (s *Scan) startWorkers() {
	for next := s.takeStep(); next.step != nil; next = s.takeStep() {
		go s.work(next, math.MaxInt)
	}
}

// workFirst takes the first steps in the consumer's goroutine. They are all that a needle needs, and
// waking a thread and then the consumer would add a twentieth to its time.
func (s *Scan) workFirst() {
	next := s.takeStep()
	s.mu.Unlock()
	defer s.mu.Lock()
	s.work(next, needleSteps)
}

// work leaves what follows so many steps to another goroutine.
func (s *Scan) work(next task, steps int) {
	var counts Stats
	for ; next.step != nil && steps > 0; steps-- {
		counts = Stats{}
		finish, err := perform(next.step, &counts)
		if err != nil {
			s.stop(err)
		}
		next = s.finishStep(next, finish, &counts)
	}
	if next.step != nil {
		go s.work(next, math.MaxInt)
	}
}

func perform(next step, counts *Stats) (finish func(), err error) {
	defer pgerr.Recover(&err)
	return next(counts)
}

// finishStep records the end of a worker's step and returns its next, if any.
func (s *Scan) finishStep(done task, finish func(), counts *Stats) (next task) {
	var err error
	s.mu.Lock()
	defer func() {
		if err != nil {
			s.stop(err) // before a waiting consumer can take the silence for the end
		}
		if s.running == 0 || len(s.output.ready) > 0 {
			s.progress.Broadcast()
		}
		s.mu.Unlock()
	}()
	defer pgerr.Recover(&err)
	s.countTask(done, -1)
	s.counts.add(counts)
	if finish != nil {
		finish()
	}
	s.output.flushIfLate()
	next = s.takeStep()
	s.startWorkers()
	return next
}

// takeStep returns a step for one more worker, unless there is no room or no work.
func (s *Scan) takeStep() (next task) {
	switch {
	case s.ctx.Err() != nil, s.paused, s.sequential && s.running > 0:
	case s.remote:
		next = s.chooseRemoteStep()
	case s.hasRoom():
		next.step = s.chooseStep()
	}
	if next.step != nil {
		s.countTask(next, 1)
	}
	return next
}

func (s *Scan) countTask(t task, change int) {
	s.running += change
	if t.waits {
		s.waiting += change
	} else {
		s.pool.running.Add(int64(change))
	}
}

// hasCore reports whether a step that computes may start.
func (s *Scan) hasCore() bool {
	computing := s.running - s.waiting
	return computing+len(s.output.ready) <= s.pool.size && (computing == 0 || s.pool.hasIdle())
}

func (s *Scan) hasRoom() bool {
	switch {
	case s.hugeFiles > 0:
		return s.running == 0 && len(s.output.ready) == 0
	case s.cautious && s.running > (s.steps+s.visited/localPruneFiles)/stepsPerExtraWorker:
		return false
	}
	return s.hasCore()
}

// chooseStep finishes open files before it opens more, and splits one only when none is left.
func (s *Scan) chooseStep() step {
	for i := len(s.runs) - 1; i >= 0; i-- {
		switch r := s.runs[i]; {
		case r.busy:
		case r.hasWork():
			return s.readStep(r)
		default:
			s.endRun(r)
		}
	}
	if s.nextCandidate() != nil {
		return s.openStep(0)
	}
	if s.hasFilesToPrune() {
		return s.pruneStep()
	} else if s.needsTranche() {
		return s.listStep()
	}
	if r := s.splitRun(); r != nil {
		return s.readStep(r)
	}
	return nil
}

// nextCandidate drops the first candidates while they are of no use, and returns the next, if any.
func (s *Scan) nextCandidate() *candidate {
	for ; (s.summing == nil || s.mayOpenCandidate()) && len(s.candidates) > 0; s.candidates[0], s.candidates = nil, s.candidates[1:] {
		if c := s.candidates[0]; s.wants(s.bestOf(c)) {
			return c
		}
	}
	return nil
}

func (s *Scan) hasFilesToPrune() bool {
	return s.list != nil && s.visited < s.list.size && s.wants(s.list.visit(s.visited).best)
}

// needsTranche waits for all other work to end, since that may fill the limit.
func (s *Scan) needsTranche() bool {
	return s.running == 0 && len(s.runs) == 0 && (s.later == nil || len(s.later) > 0 && s.wants(s.later[0].best))
}

// listStep begins the next tranche.
func (s *Scan) listStep() step {
	tranches := s.later
	return func(stats *Stats) (func(), error) {
		if tranches == nil {
			tranches = s.tranches(s.indexCtx, stats)
		}
		list, err := s.shortlist(s.indexCtx, tranches[0], stats)
		return func() { s.later, s.list, s.visited = tranches[1:], list, 0 }, err
	}
}

// wantsMorsel keeps one whose rows were selected, since they have counted towards the limit.
func (s *Scan) wantsMorsel(m morsel) bool { return m.selected != nil || s.wants(m.best) }

func (s *Scan) bestOf(c *candidate) sortKey {
	if s.summing != nil {
		return s.summing.prospects[c.place]
	} else if s.order == nil {
		return nil
	}
	return s.order.best(fileBounds(c.File, s.order.Column))
}

func (s *Scan) pruneStep() step {
	size := localPruneFiles
	if s.remote {
		size = remotePruneFiles
	}
	if s.limit > 0 {
		size = min(size, s.visited+1)
	}
	list, from, to := s.list, s.visited, min(s.visited+size, s.list.size)
	s.visited = to
	s.pruning++
	return func(stats *Stats) (func(), error) {
		counted := 0
		kept := slices.DeleteFunc(s.prune(s.indexCtx, list, list.places(from, to), stats), func(c *candidate) bool {
			onlyCounts := len(s.needed) == 0 && c.Deletes == nil && !s.mustOpen(c)
			if onlyCounts {
				s.countUse(c, stats)
				counted += s.claim(int(c.Rows))
			}
			return onlyCounts
		})
		return func() {
			s.pruning--
			s.candidates = append(s.candidates, kept...)
			s.emit(piece{Batch: &schema.Batch{Len: counted}, matched: counted})
		}, nil
	}
}

// openStep opens the first candidate, and reserves some bytes for that.
func (s *Scan) openStep(bytes int64) step {
	f := &openFile{candidate: s.candidates[0]}
	s.candidates[0], s.candidates = nil, s.candidates[1:]
	s.steps++
	s.reserve(&f.held, bytes)
	f.needsData = s.mustOpen(f.candidate)
	if p, ok := s.bestOf(f.candidate).(*prospect); ok && f.Rows >= 0 && f.known[s.root.id].sure.isEveryRow() && !p.improves() {
		f.needsData = false // only its deleted rows are to be counted
	}
	if f.known[s.root.id].sure.isEveryRow() {
		s.promised += max(0, f.Rows)
	}
	return func(stats *Stats) (func(), error) {
		if f.needsData {
			s.countUse(f.candidate, stats)
		} else {
			stats.FilesCounted++
		}
		morsels, parts, err := s.open(f, stats)
		return func() {
			s.parts, f.searched = append(s.parts, parts...), len(parts) > 0
			s.beginFile(f, morsels)
		}, err
	}
}

func (s *Scan) readStep(r *run) step {
	s.steps++
	s.morsels++
	r.busy, r.requested = true, max(1, r.requested)
	last := len(r.morsels) == 1 && len(s.candidates) == 0 && s.visited == s.list.size
	r.needle = r.file.narrowed && !s.remote && (s.morsels <= needleMorsels || last) && s.pool.size > 1 && s.pool.running.Load() <= int64(s.running)
	m, arrived := r.morsels[0], !s.remote || r.supplied > 0 || r.file.needsNoFetch()
	return func(*Stats) (func(), error) {
		found, err := r.read(&m, arrived)
		return func() {
			r.busy = false
			if m.selected != nil {
				r.morsels[0] = m
				return
			}
			s.learnFrom(found)
			s.emit(found)
			s.emitTallies(r, false)
			r.file.searched = true
			r.dropMorsel()
			if len(r.morsels) == 0 {
				s.endRun(r)
			}
		}, err
	}
}

func (s *Scan) emit(p piece) {
	s.counts.RowsMatched += int64(p.matched)
	if p.Batch != nil && p.Len > 0 {
		s.output.push(p)
	}
}

// splitRun gives the second half of the longest run to a new one, or returns nil.
func (s *Scan) splitRun() *run {
	if s.summing != nil && s.cautious && s.searched < s.summing.leaders {
		return nil // their first morsels may settle it
	}
	var longest *run
	for _, r := range s.runs {
		if longest == nil || r.spare() > longest.spare() {
			longest = r
		}
	}
	if longest == nil || longest.spare() == 0 {
		return nil
	}
	taken := (longest.spare() + 1) / 2
	if s.remote && !longest.file.needsNoFetch() {
		taken = max(taken, min(longest.spare(), remoteReadAhead)) // a window's pages share requests
	}
	at := len(longest.morsels) - taken
	tail := longest.morsels[at:]
	if !s.wants(tail[0].best) {
		return nil
	}
	longest.morsels = longest.morsels[:at]
	return s.beginRun(longest.file, tail)
}

func (s *Scan) beginFile(f *openFile, morsels []morsel) {
	if f.huge {
		s.hugeFiles++
	}
	s.reserveHeld(f)
	if r := s.beginRun(f, morsels); len(morsels) == 0 {
		s.endRun(r)
	}
}

func (s *Scan) beginRun(f *openFile, morsels []morsel) *run {
	f.runs++
	r := &run{scan: s, file: f, morsels: morsels}
	s.runs = append(s.runs, r)
	return r
}

// closeRun frees what a run has read. It can go on afterwards.
func (s *Scan) closeRun(r *run) {
	s.emitTallies(r, true)
	r.close()
	s.reserve(&r.fetched, 0)
	s.reserve(&r.decoded, 0)
}

func (s *Scan) endRun(r *run) {
	s.runs = slices.DeleteFunc(s.runs, func(other *run) bool { return other == r })
	s.closeRun(r)
	r.file.runs--
	if r.file.runs > 0 {
		return
	}
	r.file.close(&s.counts)
	s.reserve(&r.file.held, 0)
	if !r.file.searched {
		s.learnFrom(piece{})
	}
	if r.file.huge {
		s.hugeFiles--
		if s.hugeFiles == 0 {
			s.giveTurn()
		}
	}
}
