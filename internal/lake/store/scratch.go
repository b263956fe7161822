package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Scratch is Local for files that need not outlive the process, so it syncs nothing. It accounts for their bytes.
type Scratch struct {
	Local
	// Take is asked before files grow, and may refuse. Give is told of bytes that are free again.
	Take func(bytes int64) error
	Give func(bytes int64)

	sizes sync.Map // by location
}

// blockBytes is what even an empty file is taken to cost.
const blockBytes = 4 << 10

// Create implements FS, for a location that is new. The file is visible as it grows.
func (s *Scratch) Create(_ context.Context, location string, _ Mode) (Writer, error) {
	if err := os.MkdirAll(filepath.Dir(location), 0o700); err != nil {
		return nil, err
	} else if err := s.Take(blockBytes); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(location, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		s.Give(blockBytes)
		return nil, err
	}
	return &scratchWriter{scratch: s, file: file, size: blockBytes}, nil
}

// Remove implements FS.
func (s *Scratch) Remove(ctx context.Context, location string) error {
	if size, isCounted := s.sizes.LoadAndDelete(location); isCounted {
		s.Give(size.(int64))
	}
	return s.Local.Remove(ctx, location)
}

type scratchWriter struct {
	scratch *Scratch
	file    *os.File
	size    int64
	isKept  bool
}

func (w *scratchWriter) Write(p []byte) (int, error) {
	if err := w.scratch.Take(int64(len(p))); err != nil {
		return 0, err
	}
	w.size += int64(len(p))
	return w.file.Write(p)
}

func (w *scratchWriter) Commit() error {
	w.scratch.sizes.Store(w.file.Name(), w.size)
	w.isKept = true
	return w.file.Close()
}

func (w *scratchWriter) Abort() {
	if err := w.file.Close(); !w.isKept && !errors.Is(err, fs.ErrClosed) {
		_ = os.Remove(w.file.Name())
		w.scratch.Give(w.size)
	}
}
