package db

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

// positionPrefix starts the names of the counters that clients may move.
const positionPrefix = "position."

// loadOptions are those of COPY FROM that PostgreSQL lacks.
type loadOptions struct {
	dateFrom  string
	positions map[string]lake.Step
}

func splitCopyOptions(all map[string]string) (standard map[string]string, own loadOptions, _ error) {
	standard = maps.Clone(all)
	delete(standard, "date_from")
	delete(standard, "positions")
	own.dateFrom = all["date_from"]
	text, isGiven := all["positions"]
	if !isGiven {
		return standard, own, nil
	}
	var steps map[string][]int64
	isValid := json.Unmarshal([]byte(text), &steps) == nil
	own.positions = map[string]lake.Step{}
	for name, step := range steps {
		if isValid = isValid && len(step) == 2 && len(name) <= maxPositionName; isValid {
			own.positions[positionPrefix+name] = lake.Step{From: step[0], To: step[1]}
		}
	}
	if !isValid {
		return nil, own, pgerr.New(pgerrcode.InvalidParameterValue, `POSITIONS takes JSON such as {"name": [from, to]}, with names of up to %d bytes`, maxPositionName)
	}
	return standard, own, nil
}

func (x *execution) applyCopyOptions(ctx context.Context, o loadOptions, target *insertTarget) error {
	target.dateBy(o.dateFrom)
	if o.positions == nil {
		return nil
	} else if _, err := target.table.Writable(); err != nil { // a temporary table has no log to keep them in
		return err
	} else if err := x.conn.checkOutsideBlock("COPY with POSITIONS"); err != nil { // a savepoint would not undo them
		return err
	}
	write, err := x.conn.beginAppend(ctx, target.table, unshared)
	if err != nil {
		return err
	} else if write.counters != nil {
		return pgerr.New(pgerrcode.FeatureNotSupported, "a transaction can have only one COPY with POSITIONS")
	}
	write.counters = o.positions
	return nil
}

func (x *execution) planShowPositions(c *command.ShowPositions) action {
	columns := append(columnsOf(textType, "name"), columnsOf(bigintType, "position")...)
	return listing("SHOW", columns, func(ctx context.Context) (rows [][]any, _ error) {
		table, err := x.scope().Table(ctx, c.Table, auth.Append)
		if err != nil {
			return nil, err
		}
		writable, err := table.Writable()
		if err != nil {
			return nil, err
		}
		counters, err := writable.Counters(ctx, positionPrefix)
		for _, name := range slices.Sorted(maps.Keys(counters)) {
			rows = append(rows, []any{strings.TrimPrefix(name, positionPrefix), counters[name]})
		}
		return rows, inTable(table.Name, err)
	})
}
