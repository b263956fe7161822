package iceberg

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
)

// Detail implements lake.Detailed.
func (t *Table) Detail(ctx context.Context) (d lake.Detail, _ error) {
	_, m, err := t.source.newest(ctx, mark{})
	if err != nil {
		return d, err
	}
	l, err := newLayout(m, nil)
	if err != nil {
		return d, err
	}
	d.Properties = map[string]string{"format-version": strconv.Itoa(m.FormatVersion)}
	for key := range m.Properties {
		d.Properties[key] = m.property(key)
	}
	if d.Description = m.property("comment"); m.UpdatedMilliseconds > 0 {
		d.Modified = time.UnixMilli(m.UpdatedMilliseconds)
	}
	for _, field := range l.specs[m.DefaultSpecID] {
		switch name := pathOf(l.history, field.SourceID); field.Transform {
		case "void": // it has been dropped
		case "identity":
			d.PartitionBy = append(d.PartitionBy, name)
		default:
			d.PartitionBy = append(d.PartitionBy, field.Transform+"("+name+")")
		}
	}
	return d, nil
}

// pathOf returns the dotted name of the field with an id, or "".
func pathOf(fields []schema.Field, id int32) string {
	if i := slices.IndexFunc(fields, func(f schema.Field) bool { return f.ID == id }); i >= 0 {
		return fields[i].Name
	}
	for _, field := range fields {
		if inner := pathOf(field.Type.Fields, id); inner != "" {
			return field.Name + "." + inner
		}
	}
	return ""
}
