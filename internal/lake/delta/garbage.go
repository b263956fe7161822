package delta

import (
	"context"
	"log/slog"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/pgsearch/pgsearch/internal/lake/delta/deletion"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// sweep finds the files that a table no longer needs. A file that the log has removed is surely
// the table's. One that the log does not mention was left by a failed writer, or its tombstone has
// been dropped, or it is someone else's; it goes only where nothing suggests the last.
type sweep struct {
	*Table
	layout *layout
	around Neighbours
	cutoff time.Time
	// retention is the one that the cutoff comes from.
	retention time.Duration
	// unmentionedAge is how old a file must be besides, if the log does not mention it.
	unmentionedAge time.Duration

	// listed has the locations of all files that were seen, and doomed those not yet spared.
	listed map[string]bool
	doomed []listedFile
	// needed has the listed files that a version within the retention needs. A needed file that was
	// not listed may have been, under another spelling, so neededNames has its folded last name.
	needed, neededNames map[string]bool
	// removed has the files whose tombstones have expired.
	removed map[string]bool
	// hasUndated says that a tombstone lacks its time, which only its commit tells.
	hasUndated bool
	// created is when the table was made.
	created time.Time
	// hasForeignFiles says that the table was made without a look at its folder, which others use.
	hasForeignFiles bool
}

type listedFile struct {
	location     string
	modified     time.Time
	inDataFolder bool
}

// garbage returns the files to delete.
func (s *sweep) garbage(ctx context.Context) (locations []string, err error) {
	s.listed, s.needed, s.neededNames, s.removed = map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	// In this order, a file that is found is in an open transaction, or in the log, or garbage.
	if err := store.Walk(ctx, s.store, s.visit, store.Branch[bool]{Location: s.root, Note: true}); err != nil {
		return nil, err
	}
	for location := range s.uncommitted.Range {
		s.need(location.(string))
	}
	if err := s.readState(ctx); err != nil {
		return nil, err
	}
	if err := s.findForeignFiles(ctx); err != nil {
		return nil, err
	}
	isShared := s.around.Shared || s.hasForeignFiles
	s.spare(func(f listedFile) bool {
		return !f.modified.Before(s.cutoff) || s.isUnmentioned(f) && (isShared && !s.isOurs(f) || time.Since(f.modified) < s.unmentionedAge)
	})
	if err := s.lookBehindCheckpoints(ctx); err != nil {
		return nil, err
	}
	for _, f := range s.doomed {
		locations = append(locations, f.location)
	}
	return locations, nil
}

// visit leaves out links, other tables, and what is hidden. A folder's note says whether Delta keeps data in it.
func (s *sweep) visit(folder store.Branch[bool], entries []store.Info) (inner []store.Branch[bool], _ error) {
	if folder.Location != s.root && HoldsTable(entries) {
		return nil, nil
	}
	isDataFolder := folder.Note
	for _, entry := range entries {
		location := store.Join(folder.Location, entry.Name)
		switch {
		case entry.IsLink || isTableMetadata(entry) || slices.Contains(s.around.Inside, location):
		case entry.IsFolder:
			if isData := s.layout.isDataFolder(entry.Name); isData || !isHidden(entry.Name) {
				inner = append(inner, store.Branch[bool]{Location: location, Note: isDataFolder && isData})
			}
		// An unfinished file of ours is in use for as long as its transaction is open.
		case !isHidden(entry.Name) || store.IsUnfinished(entry.Name) && time.Since(entry.Modified) > defaultFileRetention:
			s.listed[location] = true
			s.doomed = append(s.doomed, listedFile{location, entry.Modified, isDataFolder})
		}
	}
	return inner, nil
}

func (s *sweep) need(location string) {
	if s.listed[location] {
		s.needed[location] = true
		return
	}
	s.neededNames[foldedName(location)] = true
	s.neededNames[foldedName(store.Resolved(location))] = true
}

func (s *sweep) isNeeded(f listedFile) bool {
	return s.needed[f.location] || s.neededNames[foldedName(f.location)]
}

func (s *sweep) isUnmentioned(f listedFile) bool { return !s.removed[f.location] }

func (s *sweep) spare(isKept func(listedFile) bool) { s.doomed = slices.DeleteFunc(s.doomed, isKept) }

// foldedName is the same for all last names that some disk takes for one.
func foldedName(location string) string {
	return cases.Fold().String(norm.NFD.String(path.Base(location)))
}

// eachLocation visits the data files and deletion vector files of log entries.
func (s *sweep) eachLocation(files []*deltalog.Remove, visit func(location string)) error {
	for _, file := range files {
		location, err := deltalog.Resolve(s.root, file.Path)
		if err != nil {
			return err
		}
		visit(location)
		if file.DeletionVector == nil {
			continue
		}
		location, err = deletion.Location(s.root, file.DeletionVector)
		if err != nil {
			return err
		} else if location != "" {
			visit(location)
		}
	}
	return nil
}

func liveFiles(state *deltalog.State) (files []*deltalog.Remove) {
	for _, live := range state.Files() {
		files = append(files, &deltalog.Remove{Path: live.Path, DeletionVector: live.DeletionVector})
	}
	return files
}

// readState spares the files that the newest state needs, and those outside the table's own folders.
func (s *sweep) readState(ctx context.Context) error {
	// The state that queries use has forgotten tombstones that a long retention may need.
	state, _, err := s.log.Load(ctx)
	if err != nil {
		return err
	}
	if l, err := newLayout(state.Protocol, state.Metadata); err != nil {
		return err
	} else if err := l.checkWritable(); err != nil {
		return err
	}
	var expired []*deltalog.Remove
	needed := liveFiles(state)
	for _, tombstone := range state.Tombstones() {
		switch {
		case tombstone.DeletionTimestamp == 0:
			s.hasUndated = true
		case tombstone.DeletionTimestamp > s.cutoff.UnixMilli():
			needed = append(needed, tombstone)
		default:
			expired = append(expired, tombstone)
		}
	}
	if err := s.eachLocation(needed, s.need); err != nil {
		return err
	}
	if err := s.eachLocation(expired, func(location string) { s.removed[location] = true }); err != nil {
		return err
	}
	used := s.usedFolders(state)
	s.spare(func(f listedFile) bool {
		folder := store.Parent(f.location)
		isFormerPartition := used[folder] && strings.Contains(path.Base(folder), "=")
		return s.isNeeded(f) || s.isUnmentioned(f) && !f.inDataFolder && !isFormerPartition
	})
	return nil
}

// lookBehindCheckpoints spares the files that are needed though their tombstones have been dropped.
func (s *sweep) lookBehindCheckpoints(ctx context.Context) error {
	if !slices.ContainsFunc(s.doomed, s.isUnmentioned) {
		return nil
	}
	isLonger := s.outlastsTombstones(s.layout)
	if !isLonger && !s.hasUndated && !s.mayLackTombstones(ctx) {
		return nil
	}
	removals, isComplete, err := s.log.RemovalsSince(ctx, s.cutoff)
	if err != nil {
		return err
	}
	if err := s.eachLocation(removals, s.need); err != nil {
		return err
	}
	s.spare(s.isNeeded)
	if isLonger && !isComplete {
		slog.Warn("VACUUM keeps the files that the log does not mention, because the log is shorter than RETAIN", "table", s.root)
		s.spare(s.isUnmentioned)
	}
	return nil
}

// outlastsTombstones reports whether a checkpoint under a layout drops tombstones from after the cutoff.
func (s *sweep) outlastsTombstones(l *layout) bool {
	own, err := l.duration(fileRetentionProperty, defaultFileRetention)
	return err != nil || s.retention > own
}

// mayLackTombstones asks the state at the cutoff, which costs far less than every commit since. A
// tombstone went too soon only if the retention was shorter then, or its file was still live.
func (s *sweep) mayLackTombstones(ctx context.Context) bool {
	then, err := s.log.StateAt(ctx, s.cutoff)
	if err != nil || s.outlastsTombstones(&layout{metadata: then.Metadata}) {
		return true
	}
	wasLive := map[string]bool{}
	err = s.eachLocation(liveFiles(then), func(location string) { wasLive[foldedName(location)] = true })
	return err != nil || slices.ContainsFunc(s.doomed, func(f listedFile) bool { return s.isUnmentioned(f) && wasLive[foldedName(f.location)] })
}

// findForeignFiles looks for other programs' files, if a pgsearch that did not check the folder made the table.
func (s *sweep) findForeignFiles(ctx context.Context) error {
	if !slices.ContainsFunc(s.doomed, s.isUnmentioned) {
		return nil
	}
	info, stored, err := s.log.FirstCommit(ctx)
	if created := s.layout.metadata.CreatedTime; created != nil {
		s.created = time.UnixMilli(*created)
	}
	if err != nil || gjson.GetBytes(info, "engineInfo").Str != "pgsearch" {
		return err
	}
	// The first commit knows better: some writers reset createdTime when they replace the schema.
	s.created = time.UnixMilli(min(gjson.GetBytes(info, "timestamp").Int(), stored.UnixMilli()))
	i := slices.IndexFunc(s.doomed, func(f listedFile) bool {
		return s.isUnmentioned(f) && !s.isOurs(f) && (!isDeltaFileName(path.Base(f.location)) || f.modified.UnixMilli() <= s.created.UnixMilli())
	})
	if i >= 0 && !gjson.GetBytes(info, "inEmptyFolder").Bool() {
		s.hasForeignFiles = true
		slog.Warn("VACUUM spares other programs' files in the table's folder, and keeps the whole log until they are moved away",
			"table", s.root, "file", s.doomed[i].location)
	}
	return nil
}

// isOurs reports whether pgsearch wrote the file for this table.
func (s *sweep) isOurs(f listedFile) bool {
	name := path.Base(f.location)
	return (isDataFileName(name) || store.IsUnfinished(name)) && f.modified.After(s.created.Add(-maxClockSkew))
}
