package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// OpenFolder returns the table in a folder of the lake, or else the catalog's table of that name
// if that is stored in the lake too or a catalog wrote the folder. A catalog leaves a dropped table's
// files behind, and only it knows that another table has taken the name. It does no I/O.
func (c *REST) OpenFolder(id TableName, folder, lake string, footers *parquet.Cache, storeAt func(root string) store.FS) *Table {
	return newTable(&folderOrSuccessor{
		folder: fileSource{storeAt(folder), folder}, successor: c.sourceOf(id, storeAt), lake: lake,
	}, footers)
}

type folderOrSuccessor struct {
	folder    fileSource
	successor catalogSource
	lake      string
	// askAfter, in Unix nanoseconds, keeps a catalog that is down from slowing every query.
	askAfter atomic.Int64
}

func (s *folderOrSuccessor) withAllSnapshots() source {
	all := &folderOrSuccessor{folder: s.folder, successor: s.successor, lake: s.lake}
	all.successor.snapshots = "all"
	return all
}

func (s *folderOrSuccessor) newest(ctx context.Context, last mark) (mark, *metadata, error) {
	var ofFolder, ofSuccessor mark
	if last.isSuccessor {
		ofSuccessor = last
	} else {
		ofFolder = last
	}
	if ofFolder != (mark{}) && time.Now().UnixNano() < s.askAfter.Load() {
		return s.folder.newest(ctx, ofFolder)
	}
	successor, successorMetadata, failure := s.successor.newest(ctx, ofSuccessor)
	successor.isSuccessor = true
	switch {
	case failure == nil && (last.isSuccessor || store.Within(successorMetadata.root, s.lake)):
		return successor, successorMetadata, nil
	case errors.Is(failure, fs.ErrNotExist):
		return s.folder.newest(ctx, ofFolder)
	case last.isSuccessor || ctx.Err() != nil:
		return mark{}, nil, cmp.Or(failure, ctx.Err())
	}
	found, m, err := s.folder.newest(ctx, ofFolder)
	if failure == nil {
		if found.byCatalog {
			return successor, successorMetadata, nil
		}
		return found, m, err
	}
	// The catalog cannot or will not say. What held before still does, and a table that no catalog wrote needs none.
	s.askAfter.Store(time.Now().Add(catalogRest).UnixNano())
	if found.byCatalog && last == (mark{}) {
		return mark{}, nil, fmt.Errorf("its folder may be that of a dropped table: %w", failure)
	} else if found.byCatalog {
		slog.Warn("reading an Iceberg folder without knowing whether the catalog has replaced its table", "table", s.folder.location, "error", failure)
	}
	return found, m, err
}
