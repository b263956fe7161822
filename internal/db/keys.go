package db

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/scan"
)

// keyCheck keeps a write from repeating a value of a primary or unique key. The values that it adds are held in
// memory, and sought in the files: at once in those that the write sees, and at its commit in those added meanwhile.
type keyCheck struct {
	scanner *scan.Scanner
	keys    [][]int
	// stored has the rows that are not in added. It is nil once some have been deleted or rolled back.
	stored *lake.Snapshot
	added  map[keyValue]bool
	bytes  int
	// hasForgotten says that added lacks some of the write's values.
	hasForgotten bool
}

type keyValue struct {
	key  int
	text string
}

// newKeyCheck returns nil for a table that has no key.
func newKeyCheck(scanner *scan.Scanner, base *lake.Snapshot) (*keyCheck, error) {
	keys, err := lake.KeysOf(base.Fields, base.Properties)
	if keys == nil {
		return nil, err
	}
	return &keyCheck{scanner: scanner, keys: keys, stored: base, added: map[keyValue]bool{}}, nil
}

// keyValueAt reports false if a part is NULL, since such a value equals no other.
func keyValueAt(key int, columns []*schema.Vector, row int) (_ keyValue, isWhole bool) {
	var text []byte
	for _, column := range columns {
		value := column.Value(row)
		switch value {
		case nil:
			return keyValue{}, false
		case 0.0: // also -0
			value = 0
		}
		text = fmt.Appendf(text, "%q", fmt.Sprint(value))
	}
	return keyValue{key, string(text)}, true
}

func (k *keyCheck) add(ctx context.Context, writer lake.Writer, batch *schema.Batch) (err error) {
	if k.stored == nil || k.bytes > maxKeyBytes {
		if k.stored, err = writer.Snapshot(ctx); err != nil {
			return err
		}
		k.hasForgotten, k.added, k.bytes = k.hasForgotten || len(k.added) > 0, map[keyValue]bool{}, 0
	}
	for key, places := range k.keys {
		var columns []*schema.Vector
		for _, place := range places {
			columns = append(columns, batch.Columns[place])
		}
		var firsts []any
		for row := range batch.Len {
			if value, isWhole := keyValueAt(key, columns, row); isWhole && k.added[value] {
				return k.errRepeated(writer.Base(), key)
			} else if isWhole {
				k.added[value], k.bytes, firsts = true, k.bytes+len(value.text)+keyEntryBytes, append(firsts, columns[0].Value(row))
			}
		}
		if firsts == nil {
			continue
		}
		if err := k.seek(ctx, k.stored, key, scan.And{
			scan.Compare{Column: places[0], Op: scan.GreaterOrEqual, Value: slices.MinFunc(firsts, schema.Compare)},
			scan.Compare{Column: places[0], Op: scan.LessOrEqual, Value: slices.MaxFunc(firsts, schema.Compare)},
		}); err != nil {
			return err
		}
	}
	return nil
}

// seek fails if a row that passes the filter has a value that was added.
func (k *keyCheck) seek(ctx context.Context, in *lake.Snapshot, key int, filter scan.Filter) error {
	if len(in.Files) == 0 {
		return nil
	}
	_, err := drain(ctx, k.scanner.Open(ctx, in, nil, scan.Request{Columns: k.keys[key], Filter: filter}), func(batch *schema.Batch) error {
		for row := range batch.Len {
			if value, isWhole := keyValueAt(key, batch.Columns, row); isWhole && k.added[value] {
				return k.errRepeated(in, key)
			}
		}
		return nil
	})
	return err
}

func (k *keyCheck) errRepeated(table *lake.Snapshot, key int) error {
	return pgerr.New(pgerrcode.UniqueViolation, "duplicate key value violates the unique constraint on (%s)",
		strings.Join(names.Of(names.At(table.Fields, k.keys[key])), ", "))
}

// checkRivals fails if a commit since the write began has added one of its values.
func (k *keyCheck) checkRivals(ctx context.Context, table lake.Writable, base *lake.Snapshot) error {
	_, isUnsure, err := table.ChangedSince(ctx, base, func(touched *lake.Snapshot) (_ bool, err error) {
		for key := 0; key < len(k.keys) && err == nil && len(k.added) > 0; key++ {
			err = k.seek(ctx, touched, key, nil)
		}
		return k.hasForgotten, err
	})
	if isUnsure && err == nil {
		return pgerr.New(pgerrcode.SerializationFailure, "could not check the table's keys against a concurrent change").
			WithHint("Nothing was changed. Run the transaction again.")
	}
	return err
}
