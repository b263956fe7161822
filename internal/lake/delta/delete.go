package delta

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Delete drops a file that loses all its rows unread, and writes any other anew.
func (x *txn) Delete(ctx context.Context, rows map[*lake.File]*roaring64.Bitmap) error {
	return x.step(func() error {
		if err := x.base.layout.checkDeletable(); err != nil {
			return err
		}
		var files []liveFile
		var doomed []*roaring64.Bitmap
		found := 0
		for _, f := range x.liveFiles() {
			if positions, affected := rows[f.file]; affected {
				found++
				if !positions.IsEmpty() {
					files, doomed = append(files, f), append(doomed, positions)
				}
			}
		}
		if found != len(rows) {
			return pgerr.New(pgerrcode.InternalError, "rows to delete are in a file that the transaction does not see")
		}
		for s, err := range x.sources(ctx, files, doomed) {
			if err == nil {
				err = x.deleteFrom(ctx, s)
			}
			if err != nil {
				return err
			}
		}
		return x.uploads.await(ctx)
	})
}

func (l *layout) checkDeletable() error {
	if l.enabled(appendOnly, appendOnlyProperty) {
		return pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, "rows cannot be deleted, because %s is set", appendOnlyProperty)
	}
	return nil
}

func (x *txn) deleteFrom(ctx context.Context, s source) error {
	if s.content == nil {
		x.dropped = append(x.dropped, s.liveFile)
		return nil
	}
	// Readers of the feed take added and removed files for inserts and deletes, which is right
	// only as long as no row is copied.
	if x.base.layout.enabled(changeDataFeed, changeDataFeedProperty) {
		return refuse("deleting some rows of a file", changeDataFeed)
	}
	isNew, first := slices.Contains(x.added, s.liveFile) && !x.copies[s.liveFile], len(x.added)
	err := x.rewrite(ctx, []liveFile{s.liveFile}, only(s), rowOrder{mark: s.mark()})
	if x.copies == nil {
		x.copies = map[liveFile]bool{}
	}
	for _, f := range x.added[first:] {
		x.copies[f] = !isNew
	}
	return err
}
