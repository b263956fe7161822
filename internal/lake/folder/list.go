package folder

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/errgroup"

	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// isHidden is Spark's rule, which leaves out _SUCCESS, _temporary and checksum files.
func isHidden(info store.Info) bool {
	return strings.HasPrefix(info.Name, ".") || strings.HasSuffix(info.Name, "._COPYING_") ||
		strings.HasPrefix(info.Name, "_") && (!info.IsFolder || !strings.Contains(info.Name, "="))
}

func (t *Table) list(ctx context.Context) (files []listed, err error) {
	if path.Ext(t.root) == ".parquet" { // Spark names folders so too
		if info, err := t.store.Stat(ctx, t.root); err == nil && !info.IsFolder {
			return []listed{{"", info.Size, info.Modified.UnixNano()}}, nil
		}
	}
	var found sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	var walk func(folder string, depth int) error
	walk = func(folder string, depth int) (err error) {
		defer pgerr.Recover(&err)
		if depth > maxDepth {
			return pgerr.New(pgerrcode.ProgramLimitExceeded, "%s has more than %d levels of folders", t.root, maxDepth)
		}
		infos, err := t.store.List(ctx, store.Join(t.root, folder))
		for _, info := range slices.DeleteFunc(infos, isHidden) {
			name := path.Join(folder, info.Name)
			descend := func() error { return walk(name, depth+1) }
			if !info.IsFolder {
				found.Lock()
				files = append(files, listed{name, info.Size, info.Modified.UnixNano()})
				found.Unlock()
			} else if err = ctx.Err(); err == nil && !group.TryGo(descend) {
				err = descend()
			}
			if err != nil {
				break
			}
		}
		return err
	}
	group.Go(func() error { return walk("", 0) })
	err = group.Wait()
	slices.SortFunc(files, func(a, b listed) int { return strings.Compare(a.path, b.path) })
	return files, err
}
