package delta

import (
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// checkRows refuses values that the table's schema, or Delta itself, has no place for.
func (l *layout) checkRows(batch *schema.Batch) error {
	for column := range l.fields {
		field, values := &l.fields[column], batch.Columns[column]
		for row := range batch.Len {
			if err := checkValue(field.Name, field, values, row); err != nil {
				return err
			}
		}
		for row := 0; l.maxLengths[column] > 0 && row < batch.Len; row++ {
			if !values.IsNull(row) && utf8.RuneCount(values.Bytes(row)) > l.maxLengths[column] {
				return pgerr.New(pgerrcode.StringDataRightTruncationDataException,
					"value too long for column %q, which holds %d characters", field.Name, l.maxLengths[column])
			}
		}
	}
	return nil
}

// checkPartitions refuses values that cannot name a partition.
func (l *layout) checkPartitions(batch *schema.Batch) error {
	values := make([]any, len(l.partitionColumns))
	for row := 0; row < batch.Len && len(values) > 0; row++ {
		if l.readPartition(batch, row, values) {
			if _, err := l.formatPartition(values); err != nil {
				return err
			}
		}
	}
	return nil
}

// readPartition puts a row's partition values in place of those of the row before, and reports whether they differ.
func (l *layout) readPartition(batch *schema.Batch, row int, values []any) (differ bool) {
	for i, column := range l.partitionColumns {
		if value := batch.Columns[column].Value(row); value != values[i] {
			values[i], differ = value, true
		}
	}
	return differ
}

func checkValue(column string, field *schema.Field, v *schema.Vector, row int) error {
	if v.IsNull(row) {
		switch {
		case !field.NotNull:
			return nil
		case field.Name != column:
			return nullViolation(column).WithDetail("Its part %q cannot be NULL.", field.Name)
		}
		return nullViolation(column)
	}
	first, end := row, row+1
	switch field.Type.Kind {
	case schema.Void:
		if v.Type.Kind != schema.Void {
			return pgerr.New(pgerrcode.DatatypeMismatch, "column %q is of type void, and holds only NULL", column)
		}
	case schema.Date:
		return checkFinite(column, v.Ints[row], schema.InfiniteDate)
	case schema.Timestamp, schema.TimestampNTZ:
		return checkFinite(column, v.Ints[row], schema.InfiniteTimestamp)
	case schema.List, schema.Map:
		first, end = int(v.Offsets[row]), int(v.Offsets[row+1])
	}
	for i := range field.Type.Fields {
		for item := first; item < end; item++ {
			if err := checkValue(column, &field.Type.Fields[i], v.Children[i], item); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkFinite(column string, value, infinity int64) error {
	if value >= infinity || value <= -infinity {
		return pgerr.New(pgerrcode.DatetimeFieldOverflow, "column %q cannot hold infinity, which Delta does not have", column)
	}
	return nil
}

func nullViolation(column string) *pgerr.Error {
	return pgerr.New(pgerrcode.NotNullViolation, "null value in column %q violates not-null constraint", column)
}
