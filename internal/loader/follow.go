package loader

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"
)

// markBytes is how much of what was read last is compared, to notice a file that was truncated
// and has grown again.
const markBytes = 256

// follower reads a growing file. It ends when the file has been rotated or truncated, or on stop.
type follower struct {
	stop <-chan struct{}
	path string

	mu         sync.Mutex
	file, next *os.File // next is where the log goes on
	offset     int64
	mark       []byte // the bytes before offset
	lastChange time.Time
	ended      bool
}

func (f *follower) Read(p []byte) (int, error) {
	for stopped := false; ; {
		if n, err := f.poll(p); n > 0 || err != nil {
			return n, err
		} else if stopped {
			return 0, io.EOF
		}
		select {
		case <-f.stop:
			stopped = true
		case <-time.After(pollInterval):
		}
	}
}

func (f *follower) poll(p []byte) (n int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended {
		return 0, io.EOF
	}
	n, err = f.file.ReadAt(p, f.offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	// Checking after the read shows that what was read belongs to the same content.
	truncated := !f.markHolds()
	if n > 0 && !truncated {
		f.offset, f.lastChange = f.offset+int64(n), time.Now()
		f.mark = append(f.mark, p[max(0, n-markBytes):n]...)
		f.mark = f.mark[max(0, len(f.mark)-markBytes):]
		return n, nil
	}
	if err := f.findNext(truncated); err != nil {
		return 0, err
	}
	if f.ended = truncated || f.writerHasMoved(); f.ended {
		return 0, io.EOF
	}
	return 0, nil
}

func (f *follower) markHolds() bool {
	present := make([]byte, len(f.mark))
	n, _ := f.file.ReadAt(present, f.offset-int64(len(present)))
	return bytes.Equal(present[:n], f.mark)
}

// findNext opens the path anew if it names another file now, or if this one starts over.
func (f *follower) findNext(truncated bool) error {
	if f.next != nil {
		return nil
	}
	if truncated {
		f.next, f.file = f.file, nil
		return nil
	}
	named, err := os.Stat(f.path)
	if err == nil {
		var open fs.FileInfo
		if open, err = f.file.Stat(); err == nil && !os.SameFile(named, open) {
			f.next, err = os.Open(f.path)
			f.lastChange = time.Now()
		}
	}
	if errors.Is(err, fs.ErrNotExist) { // between the rename and the new file
		return nil
	}
	return err
}

// writerHasMoved reports whether the log goes on in the next file. Until a program is told to
// reopen its log, it keeps writing to the renamed one.
func (f *follower) writerHasMoved() bool {
	if f.next == nil {
		return false
	}
	select {
	case <-f.stop:
		return true
	default:
	}
	next, err := f.next.Stat()
	if err != nil || time.Since(f.lastChange) < quietTime {
		return err != nil
	}
	named, err := os.Stat(f.path)
	return next.Size() > 0 || err == nil && !os.SameFile(named, next)
}

// handOver closes the file and returns the one to follow next, or nil.
func (f *follower) handOver() *os.File {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended = true; f.file != nil {
		_ = f.file.Close()
	}
	return f.next
}
