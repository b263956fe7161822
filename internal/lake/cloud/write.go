package cloud

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// writerKey names the metadata that tells our own object from a rival's.
const writerKey = "pgsearchwriter"

var errRivalWriter = errors.New("another writer is at work on the same name")

// Create gathers the file on local disk, so that a failed upload can be sent again.
func (s *objects) Create(ctx context.Context, location string, mode store.Mode) (store.Writer, error) {
	o, err := s.object(ctx, location)
	if err != nil {
		return nil, err
	}
	spool, err := os.CreateTemp("", "pgsearch-upload")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(spool.Name()) // so that a crash leaves nothing behind
	return &writer{object: o, ctx: ctx, spool: spool, mode: mode, id: rand.Text()}, nil
}

type writer struct {
	object
	ctx   context.Context
	spool *os.File
	size  int64
	mode  store.Mode
	id    string
}

func (w *writer) Write(data []byte) (int, error) {
	n, err := w.spool.Write(data)
	w.size += int64(n)
	return n, err
}

func (w *writer) Abort() { _ = w.spool.Close() }

func (w *writer) Commit() error {
	defer w.Abort()
	return w.retry(w.ctx, "write", func(try *attempt) error {
		try.watchdog.Reset(try.patience + time.Duration(w.size/slowestUpload)*time.Second)
		err := w.bucket.Upload(try, w.key, io.NewSectionReader(w.spool, 0, w.size), &blob.WriterOptions{
			ContentType: "application/octet-stream", BufferSize: uploadPartBytes, MaxConcurrency: parallelUploads,
			IfNotExist: w.mode == store.Exclusive, Metadata: map[string]string{writerKey: w.id},
		})
		if gcerrors.Code(err) == gcerrors.FailedPrecondition {
			return w.settle(try)
		}
		return err
	})
}

// settle finds out who took the name. It may be an earlier try of ours whose answer was lost, and
// to report that as a conflict would have the caller commit the same rows twice.
func (w *writer) settle(try *attempt) error {
	found, err := w.bucket.Attributes(try, w.key)
	switch {
	case gcerrors.Code(err) == gcerrors.NotFound:
		return errRivalWriter
	case err == nil && found.Metadata[writerKey] != w.id:
		return fs.ErrExist
	}
	return err
}
