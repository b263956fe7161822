package lake

import (
	"context"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Versioned is a Table of a format that keeps its earlier states.
type Versioned interface {
	Table
	// Pin reads the version that VERSION AS OF names.
	Pin(ctx context.Context, version string) (*Pinned, error)
	// VersionAt returns, for Pin, the version that was the newest at a time.
	VersionAt(ctx context.Context, at time.Time) (string, error)
	// History lists at most limit versions: the current one, and then the others from new to old.
	History(ctx context.Context, limit int) (History, error)
	// Additions lists those of the commits after one version, up to another, oldest first. The version -1 comes
	// before all. Their files are in terms of the snapshot, which is the newest.
	Additions(ctx context.Context, after, until int64) (*Snapshot, []Addition, error)
}

// Addition is the new rows of one commit: those of Files, less one for each equal row of Replaced.
type Addition struct {
	Version         int64
	Files, Replaced []*File
}

// Pinned is the state of a table at a named version.
type Pinned struct {
	Snapshot *Snapshot
	// Holds reports whether the name still means that state. The table may have been replaced, or
	// have forgotten the version.
	Holds func(ctx context.Context) (bool, error)
}

// History gives the next few versions at each call, and none at the end.
type History func(ctx context.Context) ([]Revision, error)

// Revision tells how a version came about.
type Revision struct {
	Version int64
	Time    time.Time
	// Info is JSON with the keys of Delta's commitInfo. Any may be missing or of an unexpected type.
	Info []byte
}

// NoSuchVersion is the error for a version that a table does not have.
func NoSuchVersion(version any) *pgerr.Error {
	return pgerr.New(pgerrcode.UndefinedObject, "version %v does not exist", version).WithHint("DESCRIBE HISTORY lists the versions.")
}

// VersionTooOld is the error for a version whose files have been deleted.
func VersionTooOld(version any, cause error) *pgerr.Error {
	return pgerr.New(pgerrcode.SnapshotTooOld, "version %v can no longer be read: %v", version, cause).
		WithHint("A version lasts until VACUUM, or another engine's cleanup, deletes its files. Read a later one.")
}

// NoVersionAt is the error for a time before a table's first version.
func NoVersionAt(at time.Time) *pgerr.Error {
	return pgerr.New(pgerrcode.UndefinedObject, "there is no version at or before %s", SpellTime(at)).WithHint("DESCRIBE HISTORY lists the versions.")
}

// SpellTime is for errors.
func SpellTime(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05.999999+00") }
