package iceberg

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"
	"golang.org/x/sync/semaphore"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// metadata is what a reader needs of a metadata file. iceberg-go's own type for it would bring its
// whole query engine along, and reads long defaults through float64.
type metadata struct {
	FormatVersion   int          `json:"format-version"`
	UUID            string       `json:"table-uuid"`
	Location        string       `json:"location"`
	Schemas         []jsonSchema `json:"schemas"`
	CurrentSchemaID int          `json:"current-schema-id"`
	Specs           []struct {
		ID     int32            `json:"spec-id"`
		Fields []partitionField `json:"fields"`
	} `json:"partition-specs"`
	// Snapshot ids are only compared, and some writers' do not fit an int64.
	CurrentSnapshotID json.Number    `json:"current-snapshot-id"`
	Snapshots         []jsonSnapshot `json:"snapshots"`
	// Refs has the branches and tags. Only VERSION AS OF decodes it.
	Refs json.RawMessage `json:"refs"`
	// SnapshotLog says which snapshot was the current one from when. Only TIMESTAMP AS OF decodes it.
	SnapshotLog         json.RawMessage `json:"snapshot-log"`
	Properties          map[string]any  `json:"properties"`
	DefaultSpecID       int32           `json:"default-spec-id"`
	UpdatedMilliseconds int64           `json:"last-updated-ms"`

	// Version 1 may have only these instead of the lists.
	Schema *jsonSchema      `json:"schema"`
	Spec   []partitionField `json:"partition-spec"`

	// root is where the table is now, and store reads it. The source sets both.
	root  string
	store store.FS
}

type partitionField struct {
	SourceID  int32  `json:"source-id"`
	ID        int    `json:"field-id"`
	Transform string `json:"transform"`
}

type jsonSnapshot struct {
	ID           json.Number     `json:"snapshot-id"`
	Sequence     int64           `json:"sequence-number"`
	Milliseconds int64           `json:"timestamp-ms"`
	ManifestList string          `json:"manifest-list"`
	Manifests    []string        `json:"manifests"` // in version 1, instead of ManifestList
	ParentID     json.Number     `json:"parent-snapshot-id"`
	SchemaID     json.Number     `json:"schema-id"`
	Summary      json.RawMessage `json:"summary"`
}

func parseMetadata(data []byte) (*metadata, error) {
	var text io.Reader = bytes.NewReader(data)
	if unpacked, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		text = unpacked
	}
	m := new(metadata)
	err := json.NewDecoder(io.LimitReader(text, maxMetadataBytes)).Decode(m)
	switch {
	case m.FormatVersion > newestFormat:
		return nil, unsupported("Iceberg format version %d is not supported; versions 1 to %d are", m.FormatVersion, newestFormat)
	case err != nil:
		return nil, damaged("the metadata cannot be read: %v", err)
	case m.FormatVersion < 1 || m.Location == "":
		return nil, damaged("the metadata has no format-version or no location")
	}
	if len(m.Schemas) == 0 && m.Schema != nil {
		m.Schemas, m.CurrentSchemaID = []jsonSchema{*m.Schema}, m.Schema.ID
	}
	return m, nil
}

// property returns "" for one that is missing, or that is not the string that it should be.
func (m *metadata) property(key string) string {
	text, _ := m.Properties[key].(string)
	return text
}

// currentSnapshot returns nil for a table that has none yet.
func (m *metadata) currentSnapshot() (*jsonSnapshot, error) {
	if m.CurrentSnapshotID == "" || m.CurrentSnapshotID == "-1" {
		return nil, nil
	}
	for i, snapshot := range m.Snapshots {
		if snapshot.ID == m.CurrentSnapshotID {
			return &m.Snapshots[i], nil
		}
	}
	return nil, damaged("the metadata lacks its current snapshot, %s", m.CurrentSnapshotID)
}

// layout is what gives manifests their meaning. Views share files only if their shapes are equal.
type layout struct {
	shape
	store   store.FS
	footers *parquet.Cache
	// decoding has the bytes of the files that are being read to resolve deletes.
	decoding *semaphore.Weighted
}

type shape struct {
	id string
	// root is the table's folder, and recorded is where its metadata says that it is.
	root, recorded string
	fields         []schema.Field
	// history has the columns of every schema, newest first, since deletes may compare a dropped column.
	history []schema.Field
	// nanoseconds has the ids of the timestamps that the table holds more finely than we do.
	nanoseconds map[int32]bool
	// defaultNanos has what is cut from their defaults.
	defaultNanos map[int32]int64
	specs        map[int32][]partitionField
}

func newLayout(m *metadata, footers *parquet.Cache) (*layout, error) {
	l := &layout{store: m.store, footers: footers, decoding: semaphore.NewWeighted(decodingBytes), shape: shape{
		id: cmp.Or(m.UUID, m.Location), root: m.root, recorded: canonical(m.Location),
		nanoseconds: make(map[int32]bool), defaultNanos: make(map[int32]int64), specs: map[int32][]partitionField{0: m.Spec},
	}}
	for _, spec := range m.Specs {
		l.specs[spec.ID] = spec.Fields
	}
	reader := schemaReader{names: make(map[int32][]string), nanoseconds: l.nanoseconds, defaultNanos: l.defaultNanos}
	if text := m.property("schema.name-mapping.default"); text != "" {
		var mapping ice.NameMapping
		if err := json.Unmarshal([]byte(text), &mapping); err != nil {
			return nil, damaged("the name mapping cannot be read: %v", err)
		}
		reader.mapped = true
		reader.addNames(mapping)
	}
	for _, s := range m.Schemas {
		fields, err := reader.fields(s.Fields, 0)
		switch {
		case s.ID != m.CurrentSchemaID:
			l.history = slices.Concat(fields, l.history)
		case err != nil:
			return nil, err
		default:
			l.fields = fields
		}
	}
	if l.fields == nil {
		return nil, damaged("the metadata lacks its current schema, %d", m.CurrentSchemaID)
	}
	l.history = slices.Concat(l.fields, l.history)
	return l, nil
}

// canonical leaves alone a location that we cannot reach, such as a moved table's first.
func canonical(location string) string {
	if clean, err := store.Canonical(location); err == nil {
		return clean
	}
	return strings.TrimSuffix(location, "/")
}

// resolve returns where a recorded path is now.
func (l *layout) resolve(path string) string {
	path = canonical(path)
	if store.Within(path, l.recorded) {
		return l.root + path[len(l.recorded):]
	}
	return path
}
