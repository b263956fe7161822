package delta

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// Staged is a table that lacks only its log. Its data files are in its folder, where another table may still be, and
// its first commit waits there under a hidden name. So after a crash it can be published or discarded.
type Staged struct {
	store          store.FS
	root, location string
	commit         []byte
}

const stagedPrefix = ".staged-"

func stagedLocation(folder, tableID string) string {
	return store.Join(folder, stagedPrefix+tableID)
}

// Stage copies a draft, whose write has just had a Savepoint, to a folder. What a failure leaves, FindStaged finds.
func (d *Unlogged) Stage(ctx context.Context, s store.FS, folder string) error {
	actions, err := d.firstCommit()
	if err != nil {
		return err
	}
	commit, err := deltalog.Encode(actions)
	if err != nil {
		return err
	}
	// A store that ignores conditional writes must say so now, and not once the table is decided.
	if err := store.WriteFile(ctx, s, stagedLocation(folder, d.write.base.snapshot.TableID), store.Exclusive, commit); err != nil {
		return err
	}
	table, files := d.write.table, filesOf(d.write.liveFiles())
	return store.Parallel(ctx, parallelCopies, len(files), func(ctx context.Context, i int) error {
		return copyFile(ctx, table.store, files[i], s, folder+strings.TrimPrefix(files[i].Location, table.root))
	})
}

func copyFile(ctx context.Context, from store.FS, file *lake.File, to store.FS, location string) error {
	reader, err := from.Open(ctx, file.Location)
	if err != nil {
		return err
	}
	defer reader.Close()
	writer, err := to.Create(ctx, location, store.Replace)
	if err != nil {
		return err
	}
	defer writer.Abort()
	buffer := make([]byte, min(file.Size, copyBytes))
	for done := int64(0); done < file.Size; done += copyBytes {
		part := buffer[:min(file.Size-done, copyBytes)]
		if err := errors.Join(ctx.Err(), reader.ReadRanges(ctx, store.Range{Offset: done, Into: part})); err != nil {
			return err
		} else if _, err := writer.Write(part); err != nil {
			return err
		}
	}
	return writer.Commit()
}

// FindStaged returns nil if the folder has no staged table with the id.
func FindStaged(ctx context.Context, s store.FS, folder, tableID string) (*Staged, error) {
	location := stagedLocation(folder, tableID)
	commit, err := s.ReadFile(ctx, location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return &Staged{store: s, root: folder, location: location, commit: commit}, err
}

// addStagedFolders adds those with files that a crash kept from replacing the table. Entries are those of its folder.
func (t *Table) addStagedFolders(ctx context.Context, entries []store.Info, folders map[string]bool) error {
	for _, entry := range entries {
		id, isStaged := strings.CutPrefix(entry.Name, stagedPrefix)
		if !isStaged {
			continue
		}
		staged, err := FindStaged(ctx, t.store, t.root, id)
		if err != nil {
			return err
		} else if staged != nil {
			for _, file := range staged.Files() {
				folders[store.Parent(file)] = true
			}
		}
	}
	return nil
}

// Files returns the locations of the data files, and last that of the commit.
func (s *Staged) Files() (locations []string) {
	gjson.ForEachLine(string(s.commit), func(action gjson.Result) bool {
		location, err := deltalog.Resolve(s.root, action.Get("add.path").String())
		if err == nil && store.Within(location, s.root) && isDataFileName(path.Base(location)) {
			locations = append(locations, location)
		}
		return true
	})
	return append(locations, s.location)
}

// Publish starts the log, unless the folder has one.
func (s *Staged) Publish(ctx context.Context) error {
	err := store.WriteFile(ctx, s.store, store.Join(s.root, deltalog.Folder, deltalog.CommitName(0)), store.Exclusive, s.commit)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return s.store.Remove(ctx, s.location)
}

// Discard deletes the files, and the partitions' folders that are then empty.
func (s *Staged) Discard(ctx context.Context) error {
	files := s.Files()
	if err := store.RemoveAll(ctx, s.store, files[:len(files)-1]); err != nil {
		return err
	}
	for _, file := range files {
		for folder := store.Parent(file); !store.IsRemote(folder) && len(folder) > len(s.root); folder = store.Parent(folder) {
			_ = s.store.Remove(ctx, folder) // which fails for one that has files
		}
	}
	return s.store.Remove(ctx, s.location)
}
