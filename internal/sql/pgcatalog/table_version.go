package pgcatalog

import (
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

func init() { define("pgsearch.table_version(text) int8", tableVersion) }

// tableVersion gives NULL for what has no versions, and -1 for a table that has none yet.
func tableVersion(c *System, args []any) (any, error) {
	name, err := command.ParseReference(args[0].(string))
	if err != nil {
		return nil, err
	}
	table, view, err := c.Scope().TableOrView(c.ctx, name, auth.Read)
	if err != nil || view != nil {
		return nil, err
	}
	snapshot, err := table.Snapshot(c.ctx)
	if err != nil {
		return nil, err
	}
	if snapshot.Revision == -1 {
		return snapshot.Revision, nil
	}
	// The version is cheap to keep now, and a client that asks for it is about to read it.
	if _, err = table.SnapshotAt(c.ctx, strconv.FormatInt(snapshot.Revision, 10)); pgerr.Code(err) == pgerrcode.FeatureNotSupported {
		return nil, nil
	}
	return snapshot.Revision, err
}
