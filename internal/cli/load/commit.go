package load

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsearch/pgsearch/internal/data/logline"
)

var errOvertaken = errors.New("another load has committed lines of the same files")

// copy sends rows in COPY's text format as one commit, with the positions that they lead up to.
func (d *destination) copy(ctx context.Context, rows io.Reader, reached map[string]int64) (int64, error) {
	var names []string
	for column, name := range logline.ColumnNames {
		if d.has[column] {
			names = append(names, name)
		}
	}
	options := "DATE_FROM " + logline.ColumnNames[logline.TimeColumn]
	if len(reached) > 0 {
		steps := map[string][2]int64{}
		for name, value := range reached {
			steps[name] = [2]int64{d.committed[name], value}
		}
		text, _ := json.Marshal(steps) // it has nothing that can fail
		options += ", POSITIONS '" + strings.ReplaceAll(string(text), "'", "''") + "'"
	}
	tag, err := d.conn.CopyFrom(ctx, rows, fmt.Sprintf("COPY %s (%s) FROM STDIN (%s)", d.table.Sanitize(), strings.Join(names, ", "), options))
	if err == nil && len(reached) > 0 {
		maps.Copy(d.committed, reached)
	}
	return tag.RowsAffected(), err
}

func (d *destination) readPositions(ctx context.Context) error {
	result := d.conn.ExecParams(ctx, "SHOW POSITIONS ON "+d.table.Sanitize(), nil, nil, nil, nil).Read()
	if result.Err != nil {
		return result.Err
	}
	d.committed = map[string]int64{}
	for _, row := range result.Rows {
		d.committed[string(row[0])], _ = strconv.ParseInt(string(row[1]), 10, 64) // a bigint
	}
	return nil
}

// copyOnce is copy, but takes positions that have been reached already for a commit whose answer was lost.
func (d *destination) copyOnce(ctx context.Context, rows []byte, reached map[string]int64) (int64, error) {
	n, err := d.copy(ctx, bytes.NewReader(rows), reached)
	if len(reached) == 0 || codeOf(err) != pgerrcode.ObjectNotInPrerequisiteState {
		return n, err
	} else if err := d.readPositions(ctx); err != nil {
		return 0, err
	}
	for name, value := range reached {
		if d.committed[name] != value {
			return 0, errOvertaken
		}
	}
	return int64(bytes.Count(rows, []byte("\n"))), nil
}

// copyPatiently tries until the server takes the rows or refuses them for good. Cancelling ctx
// does not interrupt an attempt, but makes the next one the last.
func (d *destination) copyPatiently(ctx context.Context, rows []byte, reached map[string]int64) (n int64, err error) {
	for delay := pollInterval; ; delay = min(2*delay, maxRetryDelay) {
		isLast := ctx.Err() != nil
		if d.conn == nil {
			d.conn, err = pgconn.ConnectConfig(context.WithoutCancel(ctx), d.options.Server)
		}
		if d.conn != nil {
			n, err = d.copyOnce(context.WithoutCancel(ctx), rows, reached)
		}
		if err == nil || isLast || !isTemporary(err) {
			return n, err
		}
		d.close()
		d.options.Notify(fmt.Sprintf("Could not commit, trying again in %s: %v", delay, err))
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
}

// isTemporary reports whether the same rows may be accepted later.
func isTemporary(err error) bool {
	code := codeOf(err)
	return code == "" && !errors.Is(err, errOvertaken) || pgerrcode.IsConnectionException(code) || pgerrcode.IsOperatorIntervention(code) ||
		pgerrcode.IsTransactionRollback(code) || pgerrcode.IsInsufficientResources(code) || code == pgerrcode.IOError
}
