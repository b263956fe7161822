// Package icebergtest writes Iceberg tables and serves them from a REST catalog, for tests. The
// manifests are written by iceberg-go.
package icebergtest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake/laketest"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// Table is a table being written. Changes to it show at the next Commit.
type Table struct {
	// Folder is where the files go, and Recorded is where the metadata says that they are.
	Folder, Recorded string
	Store            store.FS
	Properties       map[string]string
	// Manifests are those of the last snapshot, newest first.
	Manifests []ice.ManifestFile
	// Snapshots is the metadata's list, and Refs its branches and tags. A snapshot's id counts from 1.
	Snapshots []map[string]any
	Refs      map[string]any
	// Log is the snapshot log, to which a Commit adds its own.
	Log []map[string]any
	// MetadataFile is the location of the newest one.
	MetadataFile string

	t               testing.TB
	id              string
	format          int
	schemas         []json.RawMessage
	specs           []ice.PartitionSpec
	sequence, names int64
}

// New starts an unpartitioned table of a format version, with fields in the specification's JSON.
func New(t testing.TB, folder string, format int, fields string) *Table {
	table := &Table{
		Folder: folder, Recorded: folder, Store: store.Local{}, Properties: map[string]string{},
		t: t, id: uuid.NewString(), format: format, specs: []ice.PartitionSpec{ice.NewPartitionSpecID(0)},
	}
	table.SetSchema(fields)
	return table
}

// SetSchema adds a schema and makes it current.
func (b *Table) SetSchema(fields string) {
	b.schemas = append(b.schemas, fmt.Appendf(nil, `{"type": "struct", "schema-id": %d, "fields": [%s]}`, len(b.schemas), fields))
}

// PartitionBy adds a partition spec for the files that follow: the identity of a field, or none if it is 0.
func (b *Table) PartitionBy(field int) {
	var fields []ice.PartitionField
	if field != 0 {
		fields = []ice.PartitionField{{SourceIDs: []int{field}, FieldID: 1000 + field, Name: fmt.Sprint("p", field), Transform: ice.IdentityTransform{}}}
	}
	b.specs = append(b.specs, ice.NewPartitionSpecID(len(b.specs), fields...))
}

// write stores a new file and returns its recorded path.
func (b *Table) write(pattern string, data []byte) string {
	b.names++
	name := fmt.Sprintf(pattern, b.names)
	require.NoError(b.t, store.WriteFile(b.t.Context(), b.Store, store.Join(b.Folder, name), store.Exclusive, data))
	return store.Join(b.Recorded, name)
}

// Describe returns the manifest entry of a file in a partition of the current spec.
func (b *Table) Describe(content ice.ManifestEntryContent, format ice.FileFormat, path string, partition any, rows, size int) *ice.DataFileBuilder {
	spec, values := b.specs[len(b.specs)-1], map[int]any{}
	for _, field := range spec.Fields() {
		values[field.FieldID] = partition
	}
	file, err := ice.NewDataFileBuilder(spec, content, path, format, values, nil, nil, int64(rows), int64(size))
	require.NoError(b.t, err)
	return file
}

// File writes a Parquet file.
func (b *Table) File(content ice.ManifestEntryContent, partition any, fields []schema.Field, rows ...[]any) *ice.DataFileBuilder {
	data := laketest.Parquet(b.t, fields, rows...)
	return b.Describe(content, ice.ParquetFile, b.write("data/%d.parquet", data), partition, len(rows), len(data))
}

// Vector writes a deletion vector, in a Puffin file that has no footer.
func (b *Table) Vector(partition any, target ice.DataFile, positions ...uint64) *ice.DataFileBuilder {
	vector := bytes.NewBufferString("\xD1\xD3\x39\x64")
	_, err := roaring64.BitmapOf(positions...).WritePortableTo(vector)
	require.NoError(b.t, err)
	data := append(binary.BigEndian.AppendUint32([]byte("PFA1"), uint32(vector.Len())), vector.Bytes()...)
	data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(vector.Bytes()))
	return b.Describe(ice.EntryContentPosDeletes, ice.PuffinFile, b.write("data/%d.puffin", data), partition, len(positions), len(data)).
		ReferencedDataFile(target.FilePath()).ContentOffset(4).ContentSizeInBytes(int64(len(data) - 4))
}

// Commit adds files to the table in a new snapshot.
func (b *Table) Commit(files ...ice.DataFile) {
	b.sequence++
	for _, file := range files {
		b.Manifests = append([]ice.ManifestFile{b.writeManifest(file)}, b.Manifests...)
	}
	var list bytes.Buffer
	require.NoError(b.t, ice.WriteManifestList(b.format, &list, b.sequence, nil, &b.sequence, 0, b.Manifests))
	snapshot := map[string]any{"snapshot-id": b.sequence, "timestamp-ms": b.sequence, "manifest-list": b.write("metadata/snap-%d.avro", list.Bytes())}
	if b.format > 1 {
		snapshot["sequence-number"] = b.sequence
	}
	snapshot["schema-id"], snapshot["summary"] = len(b.schemas)-1, map[string]string{"operation": "append", "added-data-files": fmt.Sprint(len(files))}
	if b.sequence > 1 {
		snapshot["parent-snapshot-id"] = b.sequence - 1
	}
	b.Log = append(b.Log, map[string]any{"snapshot-id": b.sequence, "timestamp-ms": b.sequence * 1000})
	if b.Snapshots = append(b.Snapshots, snapshot); b.Refs == nil {
		b.Refs = map[string]any{}
	}
	metadata, err := json.Marshal(map[string]any{
		"format-version": b.format, "table-uuid": b.id, "location": b.Recorded, "properties": b.Properties,
		"schemas": b.schemas, "current-schema-id": len(b.schemas) - 1, "partition-specs": b.specs,
		"last-column-id": 1000, "last-sequence-number": b.sequence, "snapshots": b.Snapshots, "refs": b.Refs, "current-snapshot-id": b.sequence,
		"snapshot-log": b.Log, "default-spec-id": len(b.specs) - 1,
	})
	require.NoError(b.t, err)
	b.MetadataFile = store.Join(b.Folder, "metadata", fmt.Sprintf("v%d.metadata.json", b.sequence))
	require.NoError(b.t, store.WriteFile(b.t.Context(), b.Store, b.MetadataFile, store.Exclusive, metadata))

	// Read back, the manifests have the sequence numbers that the list gave them.
	b.Manifests, err = ice.ReadManifestList(&list)
	require.NoError(b.t, err)
}

func (b *Table) writeManifest(file ice.DataFile) ice.ManifestFile {
	var current ice.Schema
	require.NoError(b.t, json.Unmarshal(b.schemas[len(b.schemas)-1], &current))
	content := ice.ManifestContentDeletes
	if file.ContentType() == ice.EntryContentData {
		content = ice.ManifestContentData
	}
	var data bytes.Buffer
	w, err := ice.NewManifestWriter(b.format, &data, b.specs[file.SpecID()], &current, b.sequence, ice.WithManifestWriterContent(content))
	require.NoError(b.t, err)
	require.NoError(b.t, w.Add(ice.NewManifestEntry(ice.EntryStatusADDED, &b.sequence, nil, nil, file)))
	require.NoError(b.t, w.Close())
	manifest, err := w.ToManifestFile(b.write("metadata/%d-m0.avro", data.Bytes()), int64(data.Len()), ice.WithManifestFileContent(content))
	require.NoError(b.t, err)
	return manifest
}

// Metadata returns the content of MetadataFile.
func (b *Table) Metadata() []byte {
	data, err := b.Store.ReadFile(b.t.Context(), b.MetadataFile)
	require.NoError(b.t, err)
	return data
}
