package delta

import (
	"cmp"
	"context"

	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
)

// checkpointInterval is Spark's default for a small table. A checkpoint costs time in proportion
// to the files and tombstones, so with many it is delta-rs's, or longer still.
func (v *view) checkpointInterval() int64 {
	interval := 10
	if tombstones := v.fileActions - len(v.entries); tombstones >= 20_000 {
		interval = 500
	} else if v.fileActions >= 1000 {
		interval = 100
	}
	return int64(cmp.Or(max(v.layout.integer(checkpointIntervalProperty, 0), 0), interval))
}

// checkpoint writes a checkpoint of the newest version.
func (t *Table) checkpoint(ctx context.Context) error {
	var c deltalog.Checkpoint
	var l *layout
	err := t.follow(ctx, func(now *view, state *deltalog.State) error {
		l, c.Version, c.Actions = now.layout, state.Version, state.Actions()
		return l.checkWritable()
	})
	if err != nil {
		return err
	}
	c.OmitStats = l.isSet(statsAsJSONProperty, "false")
	if l.isSet(statsAsStructProperty, "true") {
		c.Parsed = append(c.Parsed, l.parsedStats())
		if len(l.partitionColumns) > 0 {
			c.Parsed = append(c.Parsed, l.parsedPartition())
		}
	}
	return t.log.WriteCheckpoint(ctx, c)
}

func record(name string, fields ...schema.Field) schema.Field {
	return schema.Field{Name: name, Type: schema.Type{Kind: schema.Struct, Fields: fields}}
}

func (l *layout) parsedPartition() deltalog.ParsedField {
	fields := pick(l.physical, l.partitionColumns)
	for i := range fields {
		fields[i].NotNull = false
	}
	return deltalog.ParsedField{Field: record("partitionValues_parsed", fields...), Value: func(add *deltalog.Add) any {
		values := make([]any, len(fields))
		for i, column := range l.partitionColumns {
			values[i], _ = parsePartitionValue(fields[i].Type, l.partitionText(add.PartitionValues, column)) // the view has checked it
		}
		return values
	}}
}

func (l *layout) parsedStats() deltalog.ParsedField {
	stats := record("stats_parsed",
		schema.Field{Name: "numRecords", Type: schema.Of(schema.Int64)}, schema.Field{Name: "tightBounds", Type: schema.Of(schema.Bool)})
	stored := pick(l.physical, l.storedColumns)
	for _, name := range []string{"minValues", "maxValues", "nullCount"} {
		if fields := statsFields(stored, name == "nullCount"); len(fields) > 0 {
			stats.Type.Fields = append(stats.Type.Fields, record(name, fields...))
		}
	}
	return deltalog.ParsedField{Field: stats, Value: func(add *deltalog.Add) any { return statsValue(stats.Type, gjson.Parse(add.Stats)) }}
}

// statsFields mirrors the columns that can have bounds, or counts of NULLs.
func statsFields(columns []schema.Field, counts bool) (fields []schema.Field) {
	for _, column := range columns {
		switch kind := column.Type.Kind; {
		case kind == schema.Struct:
			if parts := statsFields(column.Type.Fields, counts); len(parts) > 0 {
				fields = append(fields, record(column.Name, parts...))
			}
		case column.Type.Nested() || kind == schema.Void:
		case counts:
			fields = append(fields, schema.Field{Name: column.Name, Type: schema.Of(schema.Int64)})
		case kind != schema.Binary && kind != schema.Bool:
			fields = append(fields, schema.Field{Name: column.Name, Type: column.Type})
		}
	}
	return fields
}

// statsValue converts statistics as they were recorded. What does not fit its type becomes unknown.
func statsValue(t schema.Type, recorded gjson.Result) any {
	switch {
	case t.Kind == schema.Struct && recorded.IsObject():
		parts, values := recorded.Map(), make([]any, len(t.Fields))
		for i, field := range t.Fields {
			values[i] = statsValue(field.Type, parts[field.Name])
		}
		return values
	case t.Kind == schema.String && recorded.Type == gjson.String:
		return recorded.Str
	case t.Kind != schema.Struct && t.Kind != schema.String:
		if value, ok := parsePartitionValue(t, cmp.Or(recorded.Str, recorded.Raw)); ok {
			return value
		}
	}
	return nil
}
