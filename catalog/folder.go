package catalog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// FormatVersion is the version of the state folder's layout and of the catalog's records.
const FormatVersion = 1

// guardedFormat is that of a state folder with rules. A release that knows none would show what they hide.
const guardedFormat = 2

func (c *Catalog) markGuarded() error {
	_, err := c.lock.WriteAt(fmt.Appendln(nil, guardedFormat), 0)
	return errors.Join(err, c.lock.Sync())
}

// reservedBytes must be free for Badger to be written to. It writes through sparse mappings,
// where a full disk is a SIGBUS and not an error. This covers a flush and a compaction.
const reservedBytes = 16 << 20

// claim locks the state folder's FORMAT file and checks the version in it.
func claim(stateFolder string) (*os.File, error) {
	if err := os.MkdirAll(stateFolder, 0o700); err != nil {
		return nil, fmt.Errorf("create the state folder: %w", err)
	}
	file, err := os.OpenFile(filepath.Join(stateFolder, "FORMAT"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the state folder: %w", err)
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = pgerr.New(pgerrcode.ObjectInUse, "the state folder %s is in use by another pgsearch", stateFolder).
			WithHint("Stop that server, or give this one its own folder with --state.")
	} else if err == nil {
		err = checkFormat(file, stateFolder)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func checkFormat(file *os.File, stateFolder string) error {
	text, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	if len(text) == 0 {
		_, err := fmt.Fprintln(file, FormatVersion)
		return errors.Join(err, file.Sync())
	}
	version, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return pgerr.New(pgerrcode.DataCorrupted, "%s holds no format version", file.Name()).
			WithHint("Check that --state names a pgsearch state folder.")
	}
	if version > guardedFormat {
		return pgerr.New(pgerrcode.FeatureNotSupported, "the state folder %s has format %d, and this pgsearch reads up to %d",
			stateFolder, version, guardedFormat).WithHint("Run a newer pgsearch, or use another folder with --state.")
	}
	return nil
}

func checkFreeSpace(folder string) error {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(folder, &disk); err != nil {
		return fmt.Errorf("look at the disk of %s: %w", folder, err)
	}
	if disk.Bavail*uint64(disk.Bsize) < reservedBytes {
		return pgerr.New(pgerrcode.DiskFull, "the disk of %s is full", folder).
			WithHint("Free at least %d MB on it.", reservedBytes>>20)
	}
	return nil
}

// removeEmptyLogs deletes the log files that a kill left before their first byte, which Badger
// refuses to open.
func removeEmptyLogs(folder string) error {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if suffix := filepath.Ext(entry.Name()); suffix != ".mem" && suffix != ".vlog" {
			continue
		}
		if info, statErr := entry.Info(); statErr == nil && info.Size() == 0 {
			err = errors.Join(err, os.Remove(filepath.Join(folder, entry.Name())))
		}
	}
	return err
}
