package load

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pgsearch/pgsearch/internal/data/unpack"
)

// watcher follows the logs that the paths name, now or later. A log is a live file and its rotated copies, and
// goes by the live file's path.
type watcher struct {
	*load
	readers *errgroup.Group
	// seen has each file as it was when its log's reader last started.
	seen map[string]fs.FileInfo

	mutex sync.Mutex
	// isRead has the logs that have had a reader, and says whether they still do.
	isRead map[string]bool
}

func (l *load) watch(ctx context.Context, readers *errgroup.Group, inputs []input) {
	w := &watcher{load: l, readers: readers, isRead: map[string]bool{}}
	for isFirst := true; ; isFirst = false {
		w.startReaders(ctx, inputs, isFirst)
		select {
		case <-ctx.Done():
			return
		case <-time.After(quietTime):
		}
		inputs, _ = findInputs(l.options) // a file is missing while it is rotated
	}
}

func (w *watcher) startReaders(ctx context.Context, inputs []input, isFirst bool) {
	logs, changed, seen := map[string][]input{}, map[string]bool{}, map[string]fs.FileInfo{}
	for _, in := range inputs {
		if !isFollowable(in) {
			continue
		}
		log, before := w.logOf(in.path), w.seen[in.path]
		logs[log], seen[in.path] = append(logs[log], in), before
		if before == nil || before.Size() != in.info.Size() || !before.ModTime().Equal(in.info.ModTime()) {
			changed[log] = true
		}
	}
	w.seen = seen
	for log := range changed {
		if w.isReading(log) {
			continue
		}
		for _, in := range logs[log] {
			w.seen[in.path] = in.info
		}
		w.setReading(log, true)
		isNamed := isFirst && slices.ContainsFunc(logs[log], func(in input) bool { return !in.isFound })
		w.readers.Go(func() error {
			defer w.setReading(log, false)
			defer w.positions.release(log)
			err := w.readLog(ctx, log, logs[log])
			if err == nil || ctx.Err() != nil {
				return nil
			} else if isNamed && errors.Is(err, fs.ErrPermission) {
				return err
			}
			w.options.Notify("Skipped until it changes: " + err.Error())
			return nil
		})
	}
}

func isFollowable(in input) bool { return !in.isStream() && in.path != stdinPath }

func (w *watcher) isReading(log string) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.isRead[log]
}

func (w *watcher) setReading(log string, is bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.isRead[log] = is
}

// logOf returns the log that a file belongs to. A name with a number or a date is a copy only beside one without.
func (w *watcher) logOf(path string) string {
	live := stem(path)
	if live == path {
		return path
	}
	w.mutex.Lock()
	_, isKnown := w.isRead[live]
	w.mutex.Unlock()
	if _, err := os.Stat(live); err == nil || isKnown {
		return live
	}
	return withoutCompression(path)
}

// generation is an open file of a log.
type generation struct {
	input
	file *os.File
	// isWanted is false for a copy that the paths do not name.
	isWanted bool
}

func (g generation) isPacked() bool {
	return unpack.IsPacked(unpack.Buffered(io.NewSectionReader(g.file, 0, math.MaxInt64)))
}

// readLog reads what is left of the copies, and then follows the live file until it is gone.
func (w *watcher) readLog(ctx context.Context, log string, named []input) error {
	all, err := w.openGenerations(log, named)
	for _, g := range all {
		defer g.file.Close()
	}
	if err != nil || len(all) == 0 {
		return err
	}
	chosen := w.choose(log, all)
	// The program may still be writing to the last copy.
	growing := len(chosen)
	if growing > 0 && chosen[growing-1].path == log {
		for growing > max(len(chosen)-2, 0) && !chosen[growing-1].isPacked() {
			growing--
		}
	}
	var later *successors
	if growing < len(chosen) {
		later = watchSuccessors(log, chosen[growing:])
		defer later.close()
	}
	for _, g := range chosen[:growing] {
		r := reading{input: g.input, raw: g.file, again: g.file, locate: w.locator(log, true)}
		if err := w.readTexts(ctx, r); ctx.Err() != nil {
			return nil
		} else if err != nil {
			w.options.Notify("Skipped the rest: " + err.Error())
		}
	}
	if later == nil {
		return nil
	}
	return w.follow(ctx, log, chosen[growing:], later)
}

func (w *watcher) locator(log string, mayBeKnown bool) func(func(func(string) bool)) *tracker {
	return func(reread func(func(string) bool)) *tracker {
		if !mayBeKnown || w.startsOver {
			return w.positions.claim(log, nil)
		}
		return w.positions.claim(log, w.positions.matching(log, reread))
	}
}

// follow reads the files that were there at the start, and then those that take the log's path.
func (w *watcher) follow(ctx context.Context, log string, first []generation, later *successors) (err error) {
	in := input{path: log, isFound: first[len(first)-1].isFound}
	file := later.next()
	for file != nil && err == nil {
		f := &follower{stop: ctx.Done(), successors: later, file: file, lastChange: time.Now()}
		r := reading{input: in, raw: f, again: file, isLive: true, locate: w.locator(log, false)}
		if len(first) > 0 && first[0].file == file {
			if r.locate = w.locator(log, true); len(first) > 1 {
				r.input = first[0].input
			}
			first = first[1:]
		}
		err = w.readTexts(ctx, r)
		if file = f.handOver(); w.logOf(log) != log { // it has turned out to be a copy, of a log that has its own reader
			break
		}
	}
	if file != nil {
		_ = file.Close()
	}
	return err
}

// openGenerations opens all at once, since the next rotation renames them. The oldest comes first.
func (w *watcher) openGenerations(log string, named []input) (all []generation, _ error) {
	for _, path := range append([]string{log}, w.copiesOf(log)...) {
		i := slices.IndexFunc(named, func(in input) bool { return in.path == path })
		if path == log && i < 0 { // only its copies were asked for
			continue
		}
		file, err := os.Open(path)
		if err != nil && (i < 0 || errors.Is(err, fs.ErrNotExist)) {
			continue
		} else if err != nil {
			return all, err
		}
		info, err := file.Stat()
		if err != nil || !info.Mode().IsRegular() || slices.ContainsFunc(all, func(g generation) bool { return os.SameFile(g.info, info) }) {
			_ = file.Close()
			continue
		}
		all = append(all, generation{input{path: path, info: info, isFound: i < 0 || named[i].isFound}, file, i >= 0})
	}
	slices.SortStableFunc(all, func(a, b generation) int {
		switch log {
		case a.path:
			return 1
		case b.path:
			return -1
		}
		return a.info.ModTime().Compare(b.info.ModTime())
	})
	return all, nil
}

// copiesOf also looks beside the file that a link leads to, which is where Kubernetes rotates.
func (w *watcher) copiesOf(log string) (copies []string) {
	lives := []string{log}
	if target, err := filepath.EvalSymlinks(log); err == nil && target != log {
		lives = append(lives, target)
	}
	for _, live := range lives {
		entries, _ := os.ReadDir(filepath.Dir(live)) // a folder may let a file be opened and not be listed
		for _, entry := range entries {
			path := filepath.Join(filepath.Dir(live), entry.Name())
			if path == live || entry.Name()[0] != filepath.Base(live)[0] || w.logOf(path) != live || w.isReading(path) {
				continue
			}
			// While both are there, the compressed one is unfinished.
			if plain := withoutCompression(path); plain == path || !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == filepath.Base(plain) }) {
				copies = append(copies, path)
			}
		}
	}
	return copies
}

// choose adds to the named files the copies that have lines which the live file had after the last load.
func (w *watcher) choose(log string, all []generation) (chosen []generation) {
	live := all[len(all)-1]
	hasOthers := slices.ContainsFunc(all, func(g generation) bool { return !g.isWanted })
	if live.path == log && hasOthers && !w.startsOver && len(w.positions.free(log)) > 0 {
		isKnown := func(g generation) bool {
			return len(w.positions.matching(log, reading{again: g.file}.reread(unpack.Member{}))) > 0
		}
		// The last that is known may have grown since, even if the live file is known too.
		isCaughtUp := isKnown(live)
		for i := len(all) - 2; i >= 0; i-- {
			known := isKnown(all[i])
			if !all[i].isWanted && (known || !isCaughtUp) {
				all[i].isWanted, all[i].source = true, log
			}
			if known || isCaughtUp {
				break
			}
		}
	}
	for _, g := range all {
		if g.isWanted {
			chosen = append(chosen, g)
		}
	}
	return chosen
}
