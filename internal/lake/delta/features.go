package delta

import (
	"maps"
	"slices"
	"strings"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// Protocol versions. From the last of each kind on, features are listed by name.
const (
	mappingReaderVersion  = 2
	featuresReaderVersion = 3
	featuresWriterVersion = 7
)

// The table features that the code refers to.
const (
	appendOnly           = "appendOnly"
	changeDataFeed       = "changeDataFeed"
	checkpointProtection = "checkpointProtection"
	clustering           = "clustering"
	columnMapping        = "columnMapping"
	deletionVectors      = "deletionVectors"
	domainMetadata       = "domainMetadata"
	inCommitTimestamp    = "inCommitTimestamp"
	invariants           = "invariants"
	rowTracking          = "rowTracking"
	timestampNtz         = "timestampNtz"
	typeWidening         = "typeWidening"
	variantType          = "variantType"
)

// feature describes a table feature that pgsearch knows.
type feature struct {
	// readers says that readers must know it too.
	readers bool
	// since is the writer version that implies it, or 0 if it must be listed.
	since int32
}

// features has all that can be read, and that either are honoured when writing or are refused for
// just the operations on which they bear.
var features = map[string]feature{
	appendOnly: {since: 2}, invariants: {since: 2}, "checkConstraints": {since: 3},
	changeDataFeed: {since: 4}, "generatedColumns": {since: 4}, "identityColumns": {since: 6},
	"allowColumnDefaults": {}, checkpointProtection: {}, clustering: {}, domainMetadata: {},
	"icebergCompatV1": {}, "icebergCompatV2": {}, inCommitTimestamp: {}, rowTracking: {},

	columnMapping: {readers: true, since: 5}, deletionVectors: {readers: true}, timestampNtz: {readers: true},
	typeWidening: {readers: true}, "v2Checkpoint": {readers: true}, "vacuumProtocolCheck": {readers: true},
	"variantShredding": {readers: true}, variantType: {readers: true},
}

// finalName returns the name that a feature has since it left preview.
func finalName(name string) string { return strings.TrimSuffix(name, "-preview") }

func unknownFeatures(names []string) string {
	unknown := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, known := features[finalName(name)]
		return known
	})
	return strings.Join(unknown, ", ")
}

// supports reports whether the table's protocol allows a feature. Most need a property as well.
func (l *layout) supports(name string) bool {
	if version := l.protocol.MinWriterVersion; version < featuresWriterVersion {
		return features[name].since != 0 && features[name].since <= version
	}
	return slices.ContainsFunc(slices.Concat(l.protocol.WriterFeatures, l.protocol.ReaderFeatures),
		func(listed string) bool { return finalName(listed) == name })
}

func (l *layout) checkReadable() error {
	for _, name := range l.protocol.ReaderFeatures {
		if isCatalogFeature(name) {
			return unsupported("the Delta feature %s needs --unity-catalog: %w", name, ErrCatalogManaged)
		}
	}
	if unknown := unknownFeatures(l.protocol.ReaderFeatures); unknown != "" {
		return unsupported("reading needs a Delta feature that is not supported: %s", unknown)
	}
	if version := l.protocol.MinReaderVersion; version > featuresReaderVersion {
		return unsupported("Delta reader version %d is not supported", version)
	}
	if provider := l.metadata.Format.Provider; provider != "" && !strings.EqualFold(provider, "parquet") {
		return unsupported("data files in the format %q are not supported", provider)
	}
	return nil
}

// checkWritable refuses a table that pgsearch must not change in any way.
func (l *layout) checkWritable() error {
	if unknown := unknownFeatures(l.protocol.WriterFeatures); unknown != "" {
		return refuse("writing", unknown)
	}
	if version := l.protocol.MinWriterVersion; version > featuresWriterVersion {
		return unsupported("Delta writer version %d is not supported", version)
	}
	for _, version := range []string{"V1", "V2"} {
		if l.enabled("icebergCompat"+version, "delta.enableIcebergCompat"+version) {
			return refuse("writing", "icebergCompat"+version)
		}
	}
	return nil
}

// checkAppendable refuses a table that makes demands on new rows which pgsearch cannot meet.
func (l *layout) checkAppendable() error {
	rules := slices.Clone(l.rowRules)
	for _, key := range slices.Sorted(maps.Keys(l.metadata.Configuration)) {
		if name, ok := strings.CutPrefix(strings.ToLower(key), "delta.constraints."); ok {
			rules = append(rules, "checkConstraints ("+name+")")
		}
	}
	if len(rules) > 0 {
		return refuse("adding rows", strings.Join(rules, ", "))
	}
	return l.checkStorable()
}

// checkStorable refuses a schema for which no data file can be written.
func (l *layout) checkStorable() error {
	if len(l.storedColumns) == 0 {
		return unsupported("the table has no column to store in data files")
	}
	for _, field := range pick(l.fields, l.storedColumns) {
		if holdsVoid(field) {
			return unsupported("column %q cannot be written, because a part of it is of type void", field.Name)
		}
	}
	return nil
}

func holdsVoid(field schema.Field) bool {
	return field.Type.Kind == schema.Void || slices.ContainsFunc(field.Type.Fields, holdsVoid)
}

func refuse(operation, needed string) error {
	return unsupported("%s needs a Delta feature that is not supported: %s", operation, needed).
		WithHint("pgsearch can read this table. Make the change with an engine that has the feature.")
}
