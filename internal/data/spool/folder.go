// Package spool keeps rows on disk while nobody is ready to take them.
package spool

import (
	"os"
	"sync/atomic"
	"syscall"
)

// Folder is where buffers put their files. It is safe for concurrent use.
type Folder struct {
	Path string
	used atomic.Int64
}

// hasRoom reports whether the buffers together take less of the disk than is still free on it.
func (f *Folder) hasRoom() bool {
	var disk syscall.Statfs_t
	return syscall.Statfs(f.Path, &disk) == nil && uint64(f.used.Load())+reservedBytes < disk.Bavail*uint64(disk.Bsize)
}

// Take accounts for bytes that someone else puts into the folder, or reports that they have no room.
func (f *Folder) Take(bytes int64) bool {
	fits := f.hasRoom()
	if fits {
		f.used.Add(bytes)
	}
	return fits
}

// Give undoes Take.
func (f *Folder) Give(bytes int64) { f.used.Add(-bytes) }

// create returns a file without a name, so that a crash leaves nothing behind.
func (f *Folder) create() (*os.File, error) {
	file, err := os.CreateTemp(f.Path, "rows")
	if err == nil {
		_ = os.Remove(file.Name())
	}
	return file, err
}
