package deltatest

import (
	"encoding/binary"
	"hash/crc32"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// Log returns the log of a local table.
func Log(table string) *deltalog.Log {
	return deltalog.New(store.Local{}, parquet.NewCache(1<<20), table)
}

// State reads the newest state of a local table.
func State(t testing.TB, table string) *deltalog.State {
	t.Helper()
	state, _, err := Log(table).Load(t.Context())
	require.NoError(t, err)
	return state
}

// Commit adds a version to a table.
func Commit(t testing.TB, table string, actions ...deltalog.Action) {
	t.Helper()
	require.NoError(t, Log(table).Commit(t.Context(), State(t, table).Version+1, actions))
}

// Alter commits a change to a copy of a table's metadata.
func Alter(t testing.TB, table string, change func(*deltalog.Metadata)) {
	t.Helper()
	metadata := State(t, table).Metadata
	if metadata.Configuration == nil {
		metadata.Configuration = map[string]string{}
	}
	change(metadata)
	Commit(t, table, deltalog.Action{Metadata: metadata})
}

// Bitmap returns a deletion vector's bytes, without a frame.
func Bitmap(t testing.TB, positions ...uint64) []byte {
	t.Helper()
	bitmap, err := roaring64.BitmapOf(positions...).ToPortableBytes()
	require.NoError(t, err)
	return append(binary.LittleEndian.AppendUint32(nil, 1681511377), bitmap...)
}

// AppendFrame adds a deletion vector to the content of a file of them, and returns its descriptor
// without a path.
func AppendFrame(t testing.TB, file []byte, positions ...uint64) ([]byte, *deltalog.DeletionVector) {
	t.Helper()
	if len(file) == 0 {
		file = []byte{1}
	}
	data := Bitmap(t, positions...)
	descriptor := &deltalog.DeletionVector{Offset: new(int32(len(file))), SizeInBytes: int32(len(data)), Cardinality: int64(len(positions))}
	file = append(binary.BigEndian.AppendUint32(file, uint32(len(data))), data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(data)), descriptor
}

// SetDeletedRows commits a deletion vector for the table's nth file, and returns the vector's file.
func SetDeletedRows(t testing.TB, table string, nth int, positions ...uint64) string {
	t.Helper()
	content, vector := AppendFrame(t, nil, positions...)
	location := filepath.Join(table, "deletion_vector_"+uuid.NewString()+".bin")
	require.NoError(t, os.WriteFile(location, content, 0o666))
	vector.StorageType, vector.PathOrInlineDv = "p", (&url.URL{Scheme: "file", Path: location}).String()

	before := State(t, table).Files()[nth]
	after := *before.Add
	after.DeletionVector = vector
	Commit(t, table, deltalog.Action{Add: &after}, deltalog.Action{Remove: before.Removal(time.Now().UnixMilli(), true)})
	return location
}
