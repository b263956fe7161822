package load

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// markBytes is how much of what was read last is compared, to notice a file that was truncated
// and has grown again.
const markBytes = 256

// follower reads a growing file. It ends when the file has been rotated or truncated or deleted, and
// fails on stop.
type follower struct {
	stop       <-chan struct{}
	successors *successors

	mu               sync.Mutex
	file             *os.File
	offset           int64
	mark             []byte // the bytes before offset
	lastChange       time.Time
	ended, truncated bool
}

func (f *follower) Read(p []byte) (int, error) {
	for stopped := false; ; {
		if n, err := f.poll(p); n > 0 || err != nil {
			return n, err
		} else if stopped {
			return 0, context.Canceled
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
	// Look for rotation before reading: the other way round, a line written in between would be lost.
	lookErr := f.successors.look()
	moved := f.writerHasMoved()
	n, err = f.file.ReadAt(p, f.offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	// Look for truncation after reading, or the bytes read could be from the middle of new content.
	f.truncated = !f.markHolds()
	if n > 0 && !f.truncated {
		f.offset, f.lastChange = f.offset+int64(n), time.Now()
		f.mark = append(f.mark, p[max(0, n-markBytes):n]...)
		f.mark = f.mark[max(0, len(f.mark)-markBytes):]
		return n, nil
	}
	f.ended = f.truncated || moved
	if f.ended {
		return 0, io.EOF
	}
	return 0, lookErr
}

func (f *follower) markHolds() bool {
	present := make([]byte, len(f.mark))
	n, _ := f.file.ReadAt(present, f.offset-int64(len(present)))
	return bytes.Equal(present[:n], f.mark)
}

// writerHasMoved reports whether the log goes on in a later file, or has ended. Until a program is told to
// reopen its log, it keeps writing to the renamed one.
func (f *follower) writerHasMoved() bool {
	written, lastNew, isGone := f.successors.written()
	quiet := min(time.Since(f.lastChange), time.Since(lastNew))
	return written > 1 || written == 1 && quiet >= quietTime || isGone && quiet >= goneTime
}

// handOver ends the reading and returns the file to follow next, or nil.
func (f *follower) handOver() *os.File {
	f.mu.Lock()
	defer f.mu.Unlock()
	wasLeft := !f.ended // as one that is no text is
	if f.ended = true; f.truncated {
		return f.file
	}
	if _ = f.file.Close(); wasLeft {
		return nil
	}
	return f.successors.next()
}
