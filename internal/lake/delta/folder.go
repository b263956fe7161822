package delta

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Neighbours describes what is known to use a table's folder besides the table.
type Neighbours struct {
	// Inside has the locations under the folder that belong to something else.
	Inside []string
	// Shared says that another table's files may lie anywhere among this one's.
	Shared bool
}

// SetNeighbours gives the table a way to learn what Vacuum must spare. Call it before any other method.
func (t *Table) SetNeighbours(find func() Neighbours) { t.neighbours = find }

// HoldsTable reports whether a folder's entries include the metadata of a Delta, Iceberg or Hudi
// table, or of a Spark stream's output.
func HoldsTable(entries []store.Info) bool { return slices.ContainsFunc(entries, isTableMetadata) }

func isTableMetadata(entry store.Info) bool {
	return entry.IsFolder && slices.Contains([]string{deltalog.Folder, "metadata", ".hoodie", "_spark_metadata"}, entry.Name)
}

func isHidden(name string) bool {
	return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") || name == "lost+found"
}

var (
	isAlphanumeric = regexp.MustCompile(`^[a-zA-Z0-9]+$`).MatchString
	// isDataFileName matches the names that fileWriter gives.
	isDataFileName = regexp.MustCompile(`^part-[0-9a-f-]{36}\.zstd\.parquet$`).MatchString
	// isDeltaFileName matches those that Spark, delta-rs, Trino and Delta Kernel give: a UUID after a known prefix.
	isDeltaFileName = regexp.MustCompile(`^((part-|cdc-)?(\d+-)?|deletion_vector_|\d{8}_\d{6}_\d{5}_\w{5}[-_])` +
		`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(.*\.parquet|\.bin)?$`).MatchString
)

// isDataFolder reports whether Delta's writers would make a folder of that name for this table.
func (l *layout) isDataFolder(name string) bool {
	if key, _, isPartition := strings.Cut(name, "="); isPartition {
		unescaped, _ := url.PathUnescape(key)
		return slices.ContainsFunc(l.partitionColumns, func(place int) bool { return strings.EqualFold(l.physical[place].Name, unescaped) })
	}
	const defaultPrefixLength = 2
	hasPrefixes := l.isMapped() || l.supports(deletionVectors) || l.isSet("delta.randomizeFilePrefixes", "true")
	return name == "_change_data" || hasPrefixes && len(name) == l.integer("delta.randomPrefixLength", defaultPrefixLength) && isAlphanumeric(name)
}

// usedFolders returns those in which a state has files, live or removed.
func (t *Table) usedFolders(state *deltalog.State) map[string]bool {
	used := map[string]bool{}
	for _, file := range append(liveFiles(state), state.Tombstones()...) {
		location, _ := deltalog.Resolve(t.root, file.Path) // the state has resolved it before
		used[store.Parent(location)] = true
	}
	return used
}

// checkEmpty refuses to make a table among other files, which a VACUUM by any engine would delete.
func (t *Table) checkEmpty(ctx context.Context) error {
	entries, err := t.store.List(ctx, t.root)
	entries = slices.DeleteFunc(entries, func(e store.Info) bool {
		return e.Name == deltalog.Folder || e.Name == "lost+found" || !e.IsFolder && strings.HasPrefix(e.Name, ".")
	})
	used, innerErr := store.HoldsFiles(ctx, t.store, t.root, entries)
	if used || errors.Is(err, syscall.ENOTDIR) {
		return pgerr.New(pgerrcode.DuplicateFile, "cannot create a table in %s, which exists and is not an empty folder", t.root).
			WithDetail("VACUUM deletes the files in a table's folder that are not the table's.").
			WithHint("Choose an empty folder. To read what is there, register it with CREATE TABLE ... USING ... LOCATION, without columns.")
	}
	return cmp.Or(err, innerErr)
}

// ForeignFolder returns a folder under the table's that holds another table, or files that are
// not where this one keeps its own. It returns "" if there is none.
func (t *Table) ForeignFolder(ctx context.Context) (string, error) {
	used := map[string]bool{}
	var l *layout
	state, _, err := t.log.Load(ctx)
	if err == nil {
		used = t.usedFolders(state)
		l, err = newLayout(state.Protocol, state.Metadata)
	}
	isDamaged := err != nil
	if isDamaged { // its folder can still be looked through, and our files be told by their names
		l = &layout{protocol: new(deltalog.Protocol), metadata: new(deltalog.Metadata)}
	}
	type note struct{ isOwn, inHidden bool }
	var foreign string
	visit := func(at store.Branch[note], entries []store.Info) (inner []store.Branch[note], _ error) {
		if at.Location == t.root {
			if err := t.addStagedFolders(ctx, entries, used); err != nil {
				return nil, err
			}
		}
		hasFiles := slices.ContainsFunc(entries, func(e store.Info) bool {
			return !e.IsFolder && !isHidden(e.Name) && (!isDamaged || !isDataFileName(e.Name))
		})
		if at.Location != t.root && HoldsTable(entries) || hasFiles && !at.Note.isOwn && !at.Note.inHidden && !used[at.Location] {
			if found, err := store.HoldsFiles(ctx, t.store, at.Location, entries); !found {
				return nil, err
			}
			foreign = at.Location
			return nil, fs.SkipAll
		}
		for _, e := range entries {
			if e.IsFolder && !e.IsLink && e.Name != deltalog.Folder {
				inner = append(inner, store.Branch[note]{Location: store.Join(at.Location, e.Name), Note: note{
					isOwn: at.Note.isOwn && l.isDataFolder(e.Name), inHidden: at.Note.inHidden || isHidden(e.Name) || isTableMetadata(e),
				}})
			}
		}
		return inner, nil
	}
	if err := store.Walk(ctx, t.store, visit, store.Branch[note]{Location: t.root, Note: note{isOwn: true}}); foreign == "" {
		return "", err
	}
	return foreign, nil
}
