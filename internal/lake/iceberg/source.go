package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// metadataName matches v7.metadata.json, which tables without a catalog have, and
// 00007-UUID.metadata.json, which catalogs write. Either may be compressed.
var metadataName = regexp.MustCompile(`^(?:v(\d+)|(\d+)-.*?|[^.].*?)(?:\.gz)?\.metadata\.json(?:\.gz)?$`)

// metadataSuffixes are the endings that writers give them.
var metadataSuffixes = [...]string{".metadata.json", ".gz.metadata.json", ".metadata.json.gz"}

// IsMetadata reports whether a file's name is that of a table's metadata.
func IsMetadata(name string) bool { return metadataName.MatchString(name) }

// Folder returns the folder of the table at a canonical location, which may be a metadata file.
func Folder(location string) string {
	if name := path.Base(location); IsMetadata(name) {
		return strings.TrimSuffix(strings.TrimSuffix(location, "/"+name), "/metadata")
	}
	return location
}

// fileSource finds metadata without a catalog. Its location is a table's folder or a metadata file.
type fileSource struct {
	store    store.FS
	location string
}

func (s fileSource) withAllSnapshots() source { return s }

func (s fileSource) newest(ctx context.Context, last mark) (found mark, _ *metadata, err error) {
	root := Folder(s.location)
	found.file = s.location
	if root == s.location {
		found, err = s.currentFile(ctx, last)
		if err != nil {
			return found, nil, err
		}
	}
	info, err := s.store.Stat(ctx, found.file)
	if errors.Is(err, fs.ErrNotExist) && last != (mark{}) {
		return s.newest(ctx, mark{}) // cleaned away, perhaps with its successor
	} else if err != nil {
		return found, nil, err
	}
	found.content = fmt.Sprint(info.Size, info.Modified.UnixNano(), info.Tag)
	if found.file == last.file && found.content == last.content {
		found.byCatalog = last.byCatalog
		return found, nil, nil
	}
	data, err := s.store.ReadFile(ctx, found.file)
	if err != nil {
		return found, nil, err
	}
	m, err := parseMetadata(data)
	if err != nil {
		return found, nil, fmt.Errorf("%s: %w", found.file, err)
	}
	if folder, _ := store.Canonical(m.property("write.metadata.path")); folder != "" && store.Within(found.file, folder) {
		root = canonical(m.Location) // the metadata lies where it was written, apart from the table
	}
	m.root, m.store = root, s.store
	_, isInPlace := store.Respell(canonical(m.Location), root)
	found.byCatalog = isInPlace && !isSequential(path.Base(found.file))
	return found, m, nil
}

// currentFile lists the metadata folder, unless a cheaper look shows that nothing is new.
func (s fileSource) currentFile(ctx context.Context, last mark) (found mark, err error) {
	folder := store.Join(s.location, "metadata")
	if !store.IsRemote(folder) {
		if info, err := s.store.Stat(ctx, folder); err == nil && time.Since(info.Modified) > clockTick {
			found.stamp = strconv.FormatInt(info.Modified.UnixNano(), 10)
		}
		if found.stamp != "" && found.stamp == last.stamp {
			return last, nil
		}
	} else if name := path.Base(last.file); isSequential(name) && s.lacksVersion(ctx, folder, versionOf(name)+1) {
		return last, nil
	}
	entries, err := s.store.List(ctx, folder)
	if err != nil {
		return found, err
	}
	name, err := s.choose(ctx, folder, highestVersions(entries))
	found.file = store.Join(folder, name)
	return found, err
}

// isSequential reports whether a metadata file is named as by a table without a catalog, whose next
// file's name can be foreseen.
func isSequential(name string) bool {
	parts := metadataName.FindStringSubmatch(name)
	return parts != nil && parts[1] != ""
}

// lacksVersion asks for every spelling at once, since any commit may change the compression.
func (s fileSource) lacksVersion(ctx context.Context, folder string, version int) bool {
	return store.Parallel(ctx, len(metadataSuffixes), len(metadataSuffixes), func(_ context.Context, i int) error {
		if _, err := s.store.Stat(ctx, store.Join(folder, fmt.Sprint("v", version, metadataSuffixes[i]))); !errors.Is(err, fs.ErrNotExist) {
			return fs.ErrExist // or it may, which a listing will show
		}
		return nil
	}) == nil
}

// versionOf returns the number in a metadata file's name, or -1.
func versionOf(name string) int {
	parts := metadataName.FindStringSubmatch(name)
	if version, err := strconv.Atoi(parts[1] + parts[2]); err == nil {
		return version
	}
	return -1
}

func highestVersions(entries []store.Info) (names []string) {
	highest := -1
	for _, entry := range entries {
		if !strings.Contains(entry.Name, ".metadata.json") || !IsMetadata(entry.Name) {
			continue
		}
		if version := versionOf(entry.Name); version > highest {
			highest, names = version, []string{entry.Name}
		} else if version == highest {
			names = append(names, entry.Name)
		}
	}
	return names
}

// choose does not guess between files of one version: all but one are of commits that failed.
func (s fileSource) choose(ctx context.Context, folder string, names []string) (string, error) {
	switch len(names) {
	case 0:
		return "", pgerr.New(pgerrcode.UndefinedTable, "no Iceberg metadata in %s: %w", folder, fs.ErrNotExist).
			WithHint("The location of an Iceberg table is its folder, or one of its .metadata.json files.")
	case 1:
		return names[0], nil
	}
	text, _ := s.store.ReadFile(ctx, store.Join(folder, "version-hint.text"))
	hint := strings.TrimSpace(string(text))
	if i := slices.IndexFunc(names, func(name string) bool {
		return name == hint || strings.HasPrefix(name, hint+".") || strings.HasPrefix(name, "v"+hint+".")
	}); i >= 0 {
		return names[i], nil
	}
	return "", pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, "cannot tell whether %s or %s is the current metadata", names[0], names[1]).
		WithHint("Only the table's catalog knows. Use --iceberg-catalog, or register the right file with CREATE TABLE ... USING ICEBERG LOCATION.")
}
