package deltalog

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// Folder is the name of the log's folder in a table.
const Folder = "_delta_log"

// hintName is the file that tells the version of a recent checkpoint.
const hintName = "_last_checkpoint"

const versionDigits = 20

// checkpointSuffix matches what follows the version, and captures the number of parts.
var checkpointSuffix = regexp.MustCompile(
	`^\.checkpoint\.(?:parquet|\d{10}\.(\d{10})\.parquet|[0-9a-fA-F-]{36}\.(?:json|parquet))$`)

// CommitName returns that of a version's file.
func CommitName(version int64) string { return fmt.Sprintf("%020d.json", version) }

// splitName parts the name of a log file into its version and the rest.
func splitName(name string) (version int64, suffix string, ok bool) {
	if len(name) <= versionDigits {
		return 0, "", false
	}
	number, err := strconv.ParseUint(name[:versionDigits], 10, 62)
	return int64(number), name[versionDigits:], err == nil
}

// checkpoint is the files that together hold one version's state, sidecars aside.
type checkpoint struct {
	version int64
	files   []store.Info
}

// listing is what the log's folder held at some time. Commits that were made meanwhile may be
// missing from it, even if later ones are not.
type listing struct {
	// newest is the highest version, or -1; newestName is a file of it, the commit if possible.
	newest     int64
	newestName string
	// checkpoints has the complete ones, newest first.
	checkpoints []checkpoint
	files       []store.Info
}

func (l *Log) list(ctx context.Context) (listing, error) {
	files, err := l.store.List(ctx, l.folder)
	return listingOf(files), err
}

func listingOf(files []store.Info) listing {
	found := listing{newest: -1, files: files}
	parts := map[[2]int64][]store.Info{}
	for _, file := range files {
		version, suffix, ok := splitName(file.Name)
		if !ok || file.IsFolder {
			continue
		}
		if suffix != ".json" {
			match := checkpointSuffix.FindStringSubmatch(suffix)
			if match == nil {
				continue
			}
			whole := []store.Info{file}
			if count, err := strconv.ParseInt(match[1], 10, 64); err == nil {
				key := [2]int64{version, count}
				parts[key] = append(parts[key], file)
				whole = parts[key]
				if int64(len(whole)) != count {
					continue
				}
			}
			found.checkpoints = append(found.checkpoints, checkpoint{version, whole})
		}
		if version > found.newest || version == found.newest && suffix == ".json" {
			found.newest, found.newestName = version, file.Name
		}
	}
	slices.SortStableFunc(found.checkpoints, func(a, b checkpoint) int { return cmp.Compare(b.version, a.version) })
	return found
}

// namesFrom returns the files of a version and all later ones, with only their names, and says how
// many names it went through.
func (l *Log) namesFrom(ctx context.Context, version int64) (files []store.Info, count int, _ error) {
	after := strings.TrimSuffix(CommitName(version), ".json")
	names, err := l.store.NamesAfter(ctx, l.folder, after)
	for _, name := range names {
		if name >= after {
			files = append(files, store.Info{Name: name})
		}
	}
	return files, len(names), err
}

// listRecent may leave out what precedes the checkpoint that _last_checkpoint names, and then says so.
// Object storage lists a thousand names at a time, and a busy table's log has millions.
func (l *Log) listRecent(ctx context.Context) (found listing, isPartial bool, err error) {
	if !store.IsRemote(l.root) {
		found, err = l.list(ctx)
		return found, false, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The two ways race, so that a short log takes no more round trips for it.
	var recent listing
	if err := store.Parallel(ctx, 2, 2, func(ctx context.Context, i int) error {
		if i == 0 {
			found, err = l.list(ctx)
			cancel()
		} else if recent = l.listFromHint(ctx); len(recent.checkpoints) > 0 {
			cancel()
		}
		return nil
	}); err != nil {
		return listing{}, false, err
	}
	if err != nil && len(recent.checkpoints) > 0 {
		return recent, true, nil
	}
	return found, false, err
}

// listFromHint returns a listing with one checkpoint, or with none if the hint is of no use.
func (l *Log) listFromHint(ctx context.Context) listing {
	hint, _ := l.store.ReadFile(ctx, store.Join(l.folder, hintName))
	version := gjson.GetBytes(hint, "version").Int()
	if version < longLog {
		return listing{}
	}
	names, _, err := l.namesFrom(ctx, version)
	found := listingOf(names)
	if err != nil || len(found.checkpoints) == 0 {
		return listing{}
	}
	found.checkpoints = found.checkpoints[:1]
	files := found.checkpoints[0].files
	if store.Parallel(ctx, store.Overlap, len(files), func(ctx context.Context, i int) (err error) {
		files[i], err = l.store.Stat(ctx, store.Join(l.folder, files[i].Name))
		return err
	}) != nil {
		return listing{}
	}
	return found
}
