package deltalog

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// ErrTaken says that a rival committed the version first.
var ErrTaken = errors.New("another writer committed this version")

// IsUndecided reports whether a commit that failed with err may yet be part of the table.
func IsUndecided(err error) bool { return pgerr.Code(err) == pgerrcode.StatementCompletionUnknown }

// Commit writes a version. The actions must be unlike any rival's. An error other than ErrTaken
// means that nothing was committed, unless IsUndecided.
func (l *Log) Commit(ctx context.Context, version int64, actions []Action) error {
	data, err := Encode(actions)
	if err != nil {
		return err
	} else if err := ctx.Err(); err != nil {
		return err
	}
	// Once the write has begun, giving up would only leave its outcome unknown.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	location := l.commitLocation(version)
	w, err := l.store.Create(ctx, location, store.Exclusive)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	err = w.Commit()
	if err == nil && len(data) <= maxRememberedCommit {
		l.written.Store(&ownCommit{version, data})
	}
	if err == nil || errors.Is(err, store.ErrNotStored) {
		return err
	}
	return l.settle(ctx, location, data, err)
}

// ownCommit is a commit that this process wrote.
type ownCommit struct {
	version int64
	text    []byte
}

// isAllOf reports whether the commit, which may be nil, is all that a look found to be new.
func (c *ownCommit) isAllOf(seen Outlook) bool {
	return c != nil && seen.continues && seen.newest == c.version &&
		seen.next != nil && seen.next.version == c.version && seen.next.info.Size == int64(len(c.text))
}

// settle finds out what became of a commit whose write failed. Even "it exists" may be about our
// own file, if the store's client repeated a request whose answer was lost.
func (l *Log) settle(ctx context.Context, location string, ours []byte, failure error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	remote, taken := store.IsRemote(location), errors.Is(failure, fs.ErrExist)
	switch found, err := l.store.ReadFile(ctx, location); {
	case err == nil && !bytes.Equal(found, ours):
		return ErrTaken
	case err == nil && (remote || taken): // otherwise the file is visible, but not known to be synced
		return nil
	case errors.Is(err, fs.ErrNotExist) && !remote:
		return failure // otherwise the request may still arrive
	}
	return pgerr.New(pgerrcode.StatementCompletionUnknown, "the commit %s may or may not have been stored: %w", location, failure).
		WithHint("Look for the change in the table before you repeat it.")
}

// Clean removes the log files that only serve versions older than cutoff.
func (l *Log) Clean(ctx context.Context, cutoff time.Time) error {
	found, err := l.list(ctx)
	if err != nil {
		return err
	}
	expired := int64(-1)
	for _, file := range found.files {
		if version, suffix, ok := splitName(file.Name); ok && suffix == ".json" {
			if file.Modified.After(cutoff) {
				break
			}
			expired = version
		}
	}
	i := slices.IndexFunc(found.checkpoints, func(c checkpoint) bool { return c.version <= expired })
	if i < 0 {
		return nil
	}
	kept := found.checkpoints[i]
	if err := l.readCheckpoint(ctx, kept, NewState(l.root)); err != nil {
		return err // the files that would go are the only other record
	}
	var doomed []string
	for _, file := range found.files {
		version, suffix, ok := splitName(file.Name)
		if ok && (version < kept.version || version == kept.version && strings.HasSuffix(suffix, ".compacted.json")) {
			doomed = append(doomed, store.Join(l.folder, file.Name))
		}
	}
	return l.removeOldestFirst(ctx, doomed, found.newest)
}

// removeOldestFirst sees to it that a reader which still finds its own version does not take a missing
// next one for the log's end. Only where readers list what follows may some files go at once.
func (l *Log) removeOldestFirst(ctx context.Context, locations []string, newest int64) error {
	atOnce := 1
	if store.IsRemote(l.root) && len(locations) > 0 {
		if _, _, err := l.scan(ctx, newest); err == nil {
			atOnce = store.Overlap
		}
	}
	for some := range slices.Chunk(locations, atOnce) {
		if err := store.RemoveAll(ctx, l.store, some); err != nil {
			return err
		}
	}
	return nil
}
