package delta

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
)

// clusteringDomain has the columns of Delta's own clustering, by their physical names.
const clusteringDomain = "delta.clustering"

// Detail implements lake.Detailed.
func (t *Table) Detail(ctx context.Context) (d lake.Detail, _ error) {
	var version int64
	if err := t.follow(ctx, func(v *view, state *deltalog.State) error {
		d, version = v.layout.detail(), state.Version
		for _, path := range gjson.Get(state.Domain(clusteringDomain), "clusteringColumns").Array() {
			d.ClusterBy = append(d.ClusterBy, logicalPath(v.layout.physical, v.layout.fields, path.Array()))
		}
		return nil
	}); err != nil {
		return d, err
	}
	history, err := t.log.History(ctx, version, 1)
	if err != nil {
		return d, err
	}
	newest, err := history(ctx)
	if len(newest) > 0 {
		d.Modified = newest[0].Time
	}
	return d, err
}

func logicalPath(physical, logical []schema.Field, path []gjson.Result) (name string) {
	for i, step := range path {
		place := findColumn(physical, step.String())
		if i > 0 {
			name += "."
		}
		if place < 0 {
			return name + step.String()
		}
		name, physical, logical = name+logical[place].Name, physical[place].Type.Fields, logical[place].Type.Fields
	}
	return name
}

// Detail implements lake.Detailed.
func (d *Unlogged) Detail(context.Context) (lake.Detail, error) {
	return d.write.base.layout.detail(), nil
}

func (l *layout) detail() lake.Detail {
	d := lake.Detail{
		Description: l.metadata.Description, PartitionBy: l.metadata.PartitionColumns, Properties: l.metadata.Configuration,
		ReaderVersion: l.protocol.MinReaderVersion, WriterVersion: l.protocol.MinWriterVersion,
		Features: slices.Concat(l.protocol.ReaderFeatures, l.protocol.WriterFeatures),
	}
	if created := l.metadata.CreatedTime; created != nil {
		d.Created = time.UnixMilli(*created)
	}
	for name := range features {
		if l.protocol.MinWriterVersion < featuresWriterVersion && l.supports(name) {
			d.Features = append(d.Features, name)
		}
	}
	slices.Sort(d.Features)
	d.Features = slices.Compact(d.Features)
	clustered, _ := l.clusterColumns() // if the property is wrong, it is shown as it is
	for _, place := range clustered {
		d.ClusterBy = append(d.ClusterBy, l.fields[place].Name)
	}
	d.Recreating, d.Lost = l.recreating(d.Features)
	return d
}

// derivedProperties are set by whoever creates a table or turns a feature on.
var derivedProperties = []string{maxColumnIDProperty, rowIDColumnProperty, rowVersionColumnProperty, firstStampedProperty, firstStampProperty}

func (l *layout) recreating(supported []string) (properties map[string]string, lost []string) {
	properties, lost = map[string]string{}, slices.Clone(l.rowRules)
	for _, key := range slices.Sorted(maps.Keys(l.metadata.Configuration)) {
		if _, _, err := checkProperties(map[string]string{key: l.property(key)}); err == nil {
			properties[key] = l.property(key)
		} else if !slices.Contains(derivedProperties, key) {
			lost = append(lost, "the property "+key)
		}
	}
	if slices.ContainsFunc(l.maxLengths, func(n int) bool { return n > 0 }) {
		lost = append(lost, "the lengths of strings")
	}
	fields := slices.DeleteFunc(slices.Clone(l.fields), func(f schema.Field) bool { return f.Type.Kind == schema.Void })
	if len(fields) < len(l.fields) {
		lost = append(lost, "the columns of type void")
	}
	anew, err := Definition{Fields: fields, Properties: properties}.layout()
	for _, feature := range supported {
		name, _, isKnown := findRule(featurePrefix + finalName(feature))
		if !isKnown {
			lost = append(lost, "the feature "+feature)
		} else if err == nil && !anew.supports(finalName(feature)) {
			properties[name] = "supported"
		}
	}
	return properties, lost
}
