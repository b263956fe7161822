package db

import (
	"fmt"
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// assign gives a batch's columns the lake types of the first fields. The query has already cast
// them to those types' SQL forms, so what is left is JSON to nested values, and narrower ranges.
func assign(batch *schema.Batch, fields []schema.Field) (*schema.Batch, error) {
	assigned := &schema.Batch{Len: batch.Len, Columns: slices.Clone(batch.Columns)}
	for i, from := range batch.Columns {
		to := fields[i].Type
		if sameType(from.Type, to) {
			continue
		}
		column := schema.NewVector(to)
		encode := pgvalue.NewEncoder(from.Type.SQL(), false, nil)
		var text []byte
		for row := range batch.Len {
			var value any
			var err error
			if from.Type.Kind != schema.Void && !from.IsNull(row) {
				text, err = encode(text[:0], from, row)
				if err == nil {
					value, err = pgvalue.ParseText(to, string(text), nil)
				}
			}
			if err != nil {
				return nil, fmt.Errorf("column %q: %w", fields[i].Name, err)
			}
			column.Append(value)
		}
		assigned.Columns[i] = column
	}
	return assigned, nil
}

// sameType reports whether a vector of one type is also a vector of the other.
func sameType(a, b schema.Type) bool {
	return a.Kind == b.Kind && a.Precision == b.Precision && a.Scale == b.Scale && sameFields(a.Fields, b.Fields)
}

func sameFields(a, b []schema.Field) bool {
	return slices.EqualFunc(a, b, func(a, b schema.Field) bool { return a.Name == b.Name && sameType(a.Type, b.Type) })
}

func nulls(t schema.Type, n int) *schema.Vector {
	column := schema.NewVector(t)
	for range n {
		column.Append(nil)
	}
	return column
}
