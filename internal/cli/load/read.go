package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pgsearch/pgsearch/internal/data/logline"
	"github.com/pgsearch/pgsearch/internal/data/unpack"
)

// reading is an open input.
type reading struct {
	input
	raw io.Reader
	// again reads it from its start, unless it is a pipe.
	again io.ReaderAt
	// isLive says that it may go quiet and then go on.
	isLive bool
	// locate, if set, finds how far one of its texts has been loaded.
	locate func(reread func(visit func(string) bool)) *tracker
}

var errEnough = errors.New("enough has been read")

func (l *load) read(ctx context.Context, in input) error {
	r := reading{input: in, raw: l.options.Stdin, isLive: in.isStream()}
	if in.path != stdinPath {
		file, err := os.Open(in.path)
		if in.isFound && (errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist)) {
			l.options.Notify("Skipped: " + err.Error())
			return nil
		} else if err != nil {
			return err
		}
		defer file.Close()
		r.raw = file
	}
	if !in.isStream() {
		r.again, _ = r.raw.(io.ReaderAt)
	}
	return l.readTexts(ctx, r)
}

// block is the start of a text, or else a piece of the latest.
type block struct {
	start *unpack.Member
	text  string
}

// readTexts sends the rows of an input until it ends or ctx is done. Rows that it has already
// read are still sent then, unless the load is abandoned.
func (l *load) readTexts(ctx context.Context, r reading) error {
	blocks, done := make(chan block), make(chan struct{})
	defer close(done)
	var readErr error
	go func() {
		defer close(blocks)
		readErr = l.readBlocks(r, blocks, done)
	}()
	var current *text
	// After a stop, a stream gets a moment to deliver what is on its way.
	stop, deadline := ctx.Done(), (<-chan time.Time)(nil)
	for {
		var quiet <-chan time.Time
		if r.isLive && current != nil {
			quiet = time.After(quietTime)
		}
		var err error
		select {
		case next, more := <-blocks:
			switch {
			case !more:
				return cmp.Or(current.end(readErr == nil), r.explain(current, readErr))
			case next.start != nil:
				err = current.end(true)
				current = l.newText(r, *next.start)
			default:
				err = current.write(next.text)
			}
		case <-quiet:
			current.stream.Pause()
			err = current.send()
		case <-stop:
			stop, deadline = nil, time.After(quietTime)
		case <-deadline:
			return cmp.Or(current.end(false), ctx.Err())
		}
		if err != nil {
			return err
		}
	}
}

func (r reading) name(m unpack.Member) string {
	if r.path == stdinPath {
		return path.Join("stdin", m.Name)
	} else if m.Name != "" {
		return r.path + "/" + m.Name
	}
	return r.path
}

func (r reading) explain(current *text, err error) error {
	switch {
	case err == nil:
		return nil
	case current == nil || current.stream.Lines() == 0:
		return fmt.Errorf("%s: %w", r.name(unpack.Member{}), err)
	}
	return fmt.Errorf("%s, after line %d: %w", current.name, current.stream.Lines(), err)
}

func (l *load) readBlocks(r reading, blocks chan<- block, done <-chan struct{}) error {
	send := func(b block) bool {
		select {
		case blocks <- b:
			return true
		case <-done:
			return false
		}
	}
	size := readBytes
	if r.locate != nil { // there may be thousands at once
		size /= 8
	}
	return unpack.Each(io.TeeReader(r.raw, l.progress), 0, func(m unpack.Member) error {
		if m.IsBinary && (r.isFound || m.Name != "") {
			l.options.Notify("Skipped " + r.name(m) + ", which is not text.")
			return nil
		} else if !send(block{start: &m}) {
			return errEnough
		}
		return unpack.Blocks(m.Content, size, func(text string) bool { return send(block{text: text}) })
	})
}

// reread returns what reads a member anew, or nil.
func (r reading) reread(wanted unpack.Member) func(visit func(string) bool) {
	if r.again == nil {
		return nil
	}
	return func(visit func(string) bool) {
		// The first reading reports any error.
		_ = unpack.Each(io.NewSectionReader(r.again, 0, math.MaxInt64), 0, func(m unpack.Member) error {
			if m.Name != wanted.Name {
				return nil
			}
			return cmp.Or(unpack.Blocks(m.Content, readBytes, visit), errEnough)
		})
	}
}

// text is one that is being turned into rows.
type text struct {
	load    *load
	name    string
	stream  *logline.Stream
	encoder *encoder
	// tracker is set if the position is committed with the rows.
	tracker *tracker
}

func (l *load) newText(r reading, m unpack.Member) *text {
	o, name := l.options, r.name(m)
	t := &text{load: l, name: name, encoder: newEncoder(l.destination, cmp.Or(o.Source, r.source, name))}
	options := logline.Options{
		Zone: o.Zone, Order: o.DateOrder, Written: m.Written, Join: o.Join, NoFields: !l.destination.has[logline.FieldsColumn],
		IsTable: slices.Contains([]string{".csv", ".tsv"}, strings.ToLower(path.Ext(withoutCompression(name)))), Reread: r.reread(m),
	}
	if m.Name == "" && r.info != nil {
		options.Written = r.info.ModTime()
	}
	if r.locate != nil {
		t.tracker = r.locate(options.Reread)
		options.FirstLine = t.tracker.loaded + 1
	}
	t.stream = logline.NewStream(options, t.encoder.add)
	return t
}

func (t *text) write(block string) error {
	if t.tracker != nil {
		t.tracker.write(block)
	}
	t.stream.Write(block)
	return t.send()
}

// send passes the rows on. With a position, it holds them until they are exactly those before some line.
func (t *text) send() error {
	next := chunk{}
	if t.tracker != nil {
		line, isClean := t.stream.Settled()
		if t.tracker.advance(line - 1); !isClean {
			return nil
		}
		next.position = t.tracker.position()
	}
	return t.sendRows(next)
}

func (t *text) sendRows(next chunk) error {
	if len(t.encoder.rows) == 0 {
		return nil
	}
	next.rows = t.encoder.take()
	return t.load.send(next)
}

// end is for a text that is whole, or has been cut short. The unfinished line of a followed file waits for the next load.
func (t *text) end(isWhole bool) error {
	if t == nil {
		return nil
	}
	defer t.report()
	if t.tracker != nil && !isWhole {
		t.stream.Pause()
		return t.send()
	}
	if t.stream.End(); t.tracker == nil {
		return t.send()
	}
	t.tracker.end()
	return t.sendRows(chunk{position: t.tracker.position()})
}

func (t *text) report() {
	t.load.untimed.Add(t.stream.Untimed())
	for _, doubt := range t.stream.Doubts() {
		t.load.options.Notify(t.name + ": " + doubt)
	}
}
