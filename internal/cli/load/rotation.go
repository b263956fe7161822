package load

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"
)

// successors opens each new file that appears at a path. It polls in its own goroutine, because a
// log may be rotated several times while its reader is behind or waits for the server.
type successors struct {
	path    string
	stop    chan struct{}
	looking sync.WaitGroup

	mu      sync.Mutex
	newest  fs.FileInfo // its file is kept open, so that its inode cannot be reused
	waiting []*os.File  // oldest first
	lastNew time.Time
	// lastThere is when the path last had a file.
	lastThere time.Time
}

// watchSuccessors starts with some files, of which the last is at the path.
func watchSuccessors(path string, first []generation) *successors {
	s := &successors{path: path, stop: make(chan struct{}), newest: first[len(first)-1].info, lastThere: time.Now()}
	for _, g := range first {
		s.waiting = append(s.waiting, g.file)
	}
	s.looking.Go(func() {
		for {
			select {
			case <-s.stop:
				return
			case <-time.After(pollInterval):
				_ = s.look() // the reader calls look too, and reports an error that lasts
			}
		}
	})
	return s
}

func (s *successors) look() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	named, err := os.Stat(s.path)
	if err == nil && !os.SameFile(named, s.newest) {
		err = s.open()
	}
	if errors.Is(err, fs.ErrNotExist) { // between the rename and the new file
		return nil
	}
	s.lastThere = time.Now()
	return err
}

func (s *successors) open() error {
	file, err := os.Open(s.path)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	s.newest, s.waiting, s.lastNew = info, append(s.waiting, file), time.Now()
	return nil
}

// written returns how many of the waiting files have content, when the last appeared, and whether the log seems to have ended.
func (s *successors) written() (files int, lastNew time.Time, isGone bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.waiting {
		if info, err := file.Stat(); err != nil || info.Size() > 0 {
			files++
		}
	}
	return files, s.lastNew, time.Since(s.lastThere) >= goneTime
}

// next hands over the oldest waiting file, or returns nil.
func (s *successors) next() (file *os.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) > 0 {
		file, s.waiting = s.waiting[0], s.waiting[1:]
	}
	return file
}

func (s *successors) close() {
	close(s.stop)
	s.looking.Wait()
	for _, file := range s.waiting {
		_ = file.Close()
	}
}

var (
	compression = regexp.MustCompile(`\.(gz|zst|xz|bz2|lz4|tmp)$`)
	// rotation matches what is added to a name that is used again: app.log.1, app.log.old, app.log-20240305,
	// and before an extension, as in app-2024-03-05.1.log.
	rotation = regexp.MustCompile(`(?:\.(?:\d{1,3}|old)|[._-]\d{4}-?\d\d-?\d\d(?:[T_.-]?\d+)*)+(\.[a-z]+)?$`)
)

func withoutCompression(path string) string { return compression.ReplaceAllString(path, "") }

// stem returns the path of the log that a file is named like a rotated copy of, or else its own.
func stem(path string) string {
	folder, name := filepath.Split(withoutCompression(path))
	if live := rotation.ReplaceAllString(name, "$1"); live != "" && live[0] != '.' {
		return folder + live
	}
	return folder + name
}
