// Package load sends log files and streams to a running server, a row for each line.
package load

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsearch/pgsearch/internal/data/logline"
)

// Options says what to load, and where.
type Options struct {
	Server *pgconn.Config
	// Table is a name or schema.name, each taken as it is.
	Table string
	// Paths are files, folders, patterns, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Source, if set, is recorded instead of each file's path.
	Source string

	// Follow keeps reading files as they grow, and after they are rotated, from where the last load stopped.
	Follow bool
	// FromStart has it read them from their first lines.
	FromStart bool
	// Join adds the lines of a stack trace to the entry that they continue.
	Join bool
	// NoIndex leaves a table without a search index as it is.
	NoIndex bool
	// Zone is for times that name none.
	Zone      *time.Location
	DateOrder logline.DateOrder
	// CommitInterval is how long the rows of a stream wait for others to share a commit.
	CommitInterval time.Duration

	// Progress is told the size of the input, or -1 for streams, and returns what counts bytes read.
	Progress func(total int64) io.Writer
	// Notify is told what was created, and of troubles that do not end the load.
	Notify func(message string)
}

// Run loads the input and returns the number of rows committed, also with an error.
//
// Plain files go in as one commit, or not at all. If an input is a pipe or is followed, rows are
// committed as they come, and cancelling ctx commits what was read and is no error.
func Run(ctx context.Context, o Options) (rows int64, err error) {
	o.Notify = onceEach(o.Notify)
	if err := checkTableIsNoFile(&o); err != nil {
		return 0, err
	}
	inputs, err := findInputs(&o)
	if err != nil {
		return 0, err
	}
	d := &destination{options: &o}
	defer d.close()
	if err := d.prepare(ctx); err != nil {
		return 0, err
	}
	l := &load{options: &o, destination: d, startsOver: o.FromStart}
	if o.Follow && slices.ContainsFunc(o.Paths, func(path string) bool { return path != stdinPath }) || slices.ContainsFunc(inputs, input.isStream) {
		l.progress = o.Progress(-1)
		rows, err = l.streamUntilStopped(ctx, inputs)
	} else {
		var total int64
		for _, in := range inputs {
			total += in.info.Size()
		}
		l.progress = o.Progress(total)
		rows, err = l.atOnce(ctx, inputs)
	}
	if untimed := l.untimed.Load(); untimed > 0 && rows > 0 && d.has[logline.TimeColumn] {
		o.Notify(english.Plural(int(untimed), "line", "") + " had no time. Such a line gets that of the line before, or else the time of loading.")
	}
	return rows, err
}

// onceEach drops repeats, since following looks at the same files again and again, and lets any goroutine notify.
func onceEach(notify func(string)) func(string) {
	var mutex sync.Mutex
	said := map[string]bool{}
	return func(message string) {
		mutex.Lock()
		defer mutex.Unlock()
		if !said[message] {
			notify(message)
		}
		if strings.HasPrefix(message, "Skipped") {
			said[message] = true
		}
	}
}

type load struct {
	options     *Options
	destination *destination
	progress    io.Writer
	untimed     atomic.Int64
	positions   *positions
	// startsOver says to ignore the positions of earlier loads.
	startsOver bool

	// chunks goes from the readers to the sender, until that closes abandoned.
	chunks    chan chunk
	abandoned <-chan struct{}
}

// chunk is whole rows in COPY's text format, and the position that they lead up to if their file has one.
type chunk struct {
	rows     []byte
	position position
}

func (l *load) send(next chunk) error {
	select {
	case l.chunks <- next:
		if next.position.name != "" {
			l.positions.note(next.position)
		}
		return nil
	case <-l.abandoned:
		return context.Canceled
	}
}

func (l *load) atOnce(ctx context.Context, inputs []input) (rows int64, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l.chunks, l.abandoned = make(chan chunk, 8), ctx.Done()
	var readErr error
	go func() {
		defer close(l.chunks)
		for i := 0; i < len(inputs) && readErr == nil; i++ {
			readErr = cmp.Or(l.read(ctx, inputs[i]), ctx.Err())
		}
	}()
	rowsOut, rowsIn := io.Pipe()
	defer rowsOut.Close()
	failed := make(chan error, 1)
	go func() {
		for chunk := range l.chunks {
			if _, err := rowsIn.Write(chunk.rows); err != nil {
				return
			}
		}
		failed <- readErr
		rowsIn.CloseWithError(readErr) // an error fails the COPY
	}()
	// An interrupt fails the COPY through its input. Dropping the connection instead could report
	// as failed a commit that goes through.
	rows, err = l.destination.copy(context.WithoutCancel(ctx), rowsOut, nil)
	select {
	case cause := <-failed:
		return rows, cmp.Or(cause, err)
	default:
		return rows, err
	}
}
