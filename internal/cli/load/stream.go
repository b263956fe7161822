package load

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// streamUntilStopped starts again from the table's positions if another load has moved them, as one that
// was killed a moment ago still can. A pipe cannot be read again.
func (l *load) streamUntilStopped(ctx context.Context, inputs []input) (rows int64, _ error) {
	if l.options.Follow {
		if err := l.destination.readPositions(ctx); err != nil {
			return 0, err
		}
	}
	for {
		host, _ := os.Hostname() // without one, the paths still tell most logs apart
		l.positions = &positions{origin: cmp.Or(l.options.Source, host), values: maps.Clone(l.destination.committed), readers: map[string]string{}}
		n, err := l.stream(ctx, inputs)
		if rows += n; !errors.Is(err, errOvertaken) || slices.ContainsFunc(inputs, func(in input) bool { return !isFollowable(in) }) {
			return rows, err
		} else if ctx.Err() != nil {
			return rows, nil
		}
		l.options.Notify("Going on after the lines that another load of the same files has committed.")
		l.startsOver = false
	}
}

// stream reads the streams and followed files side by side, and the other files in turn. If one fails, all stop,
// and what they have read is still committed.
func (l *load) stream(ctx context.Context, inputs []input) (rows int64, err error) {
	abandoned := make(chan struct{})
	l.chunks, l.abandoned = make(chan chunk, 8), abandoned
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	readers, reading := errgroup.WithContext(ctx)
	var files []input
	for _, in := range inputs {
		if in.isStream() {
			readers.Go(func() error { return l.read(reading, in) })
		} else if !l.options.Follow || !isFollowable(in) {
			files = append(files, in)
		}
	}
	readers.Go(func() (err error) {
		for i := 0; i < len(files) && err == nil && reading.Err() == nil; i++ {
			err = l.read(reading, files[i])
		}
		return err
	})
	// Only paths that name pipes, each of which is one input, leave nothing to watch.
	if l.options.Follow && (len(inputs) != len(l.options.Paths) || slices.ContainsFunc(inputs, isFollowable)) {
		readers.Go(func() error {
			l.watch(reading, readers, inputs)
			return nil
		})
	}
	var readErr error
	go func() {
		readErr = readers.Wait()
		close(l.chunks)
	}()
	rows, err = l.commitPeriodically(ctx)
	if err != nil {
		close(abandoned)
		cancel()
		for errors.Is(err, errOvertaken) { // the readers must have ended before they start again
			if _, open := <-l.chunks; !open {
				break
			}
		}
		return rows, err
	}
	if errors.Is(readErr, context.Canceled) {
		return rows, nil
	}
	return rows, readErr
}

func (l *load) commitPeriodically(ctx context.Context) (rows int64, err error) {
	var (
		pending []byte
		reached = map[string]int64{}
		due     <-chan time.Time
	)
	for open := true; open; {
		var next chunk
		select {
		case next, open = <-l.chunks:
			if len(pending) == 0 {
				due = time.After(l.options.CommitInterval)
			}
			if pending = append(pending, next.rows...); next.position.name != "" {
				reached[next.position.name] = next.position.value
			}
			if open && len(pending) < maxCommitBytes {
				continue
			}
		case <-due:
		}
		if len(pending) > 0 {
			n, err := l.destination.copyPatiently(ctx, pending, reached)
			rows += n
			if err != nil {
				return rows, err
			}
		}
		pending, due = pending[:0], nil
		clear(reached)
	}
	return rows, nil
}
