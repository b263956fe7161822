package deltalog

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

func TestResolve(t *testing.T) {
	for _, c := range []struct{ folder, reference, want string }{
		{"/t", "a+b%20c%2520", "/t/a+b c%20"},
		{"/t", "./at=10:30/f", "/t/at=10:30/f"},
		{"/t", "a:b/f", "/t/a:b/f"},
		{"/t", "../u/f", "/u/f"},
		{"/t", "/u//f", "/u/f"},
		{"/t", "file:///u/f", "/u/f"},
		{"/t", "s3a://b/u/f%20", "s3://b/u/f "},
		{"/t", "dbfs:/mnt/f", "dbfs:/mnt/f"},
		{"s3://b/t", "f", "s3://b/t/f"},
		{"s3://b/t", "/u/f", "s3://b/u/f"},
		{"/t", "100%", ""},
		{"/t", "", ""},
	} {
		got, err := Resolve(c.folder, c.reference)
		require.Equal(t, c.want, got)
		require.Equal(t, c.want == "", isDamage(err), c.reference)
	}
}

var header = []Action{{Protocol: &Protocol{MinReaderVersion: 1}}, {Metadata: &Metadata{ID: "t"}}}

func adds(paths ...string) (actions []Action) {
	for _, p := range paths {
		actions = append(actions, Action{Add: &Add{Path: p}})
	}
	return actions
}

func parquetOf(t *testing.T, fields []schema.Field, rows ...[]any) []byte {
	var types []schema.Type
	for _, field := range fields {
		types = append(types, field.Type)
	}
	var file bytes.Buffer
	w, err := parquet.NewWriter(&file, fields)
	require.NoError(t, err)
	require.NoError(t, w.Write(schema.NewBatch(types, rows...)))
	require.NoError(t, w.Close())
	return file.Bytes()
}

func record(name string, fields ...schema.Field) schema.Field {
	return schema.Field{Name: name, Type: schema.Type{Kind: schema.Struct, Fields: fields}}
}

func scalar(name string, kind schema.Kind) schema.Field {
	return schema.Field{Name: name, Type: schema.Of(kind)}
}

func load(t *testing.T, files map[string][]byte) (*State, error) {
	l := New(store.Local{}, parquet.NewCache(1<<20), t.TempDir())
	require.NoError(t, os.MkdirAll(l.folder+"/_sidecars", 0o777))
	for name, content := range files {
		require.NoError(t, os.WriteFile(store.Join(l.folder, name), content, 0o666))
	}
	state, _, err := l.Load(t.Context())
	return state, err
}

func TestKindsOfCheckpoint(t *testing.T) {
	text := func(actions ...Action) []byte {
		data, err := Encode(actions)
		require.NoError(t, err)
		return data
	}
	columns := func(actions ...Action) []byte {
		var file bytes.Buffer
		require.NoError(t, Checkpoint{Actions: actions}.write(&file))
		return file.Bytes()
	}
	name := func(version int, suffix string) string { return fmt.Sprintf("%020d.%s", version, suffix) }
	const uuid = "checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11"
	const part1, part2 = "checkpoint.0000000001.0000000002.parquet", "checkpoint.0000000002.0000000002.parquet"
	first, second := text(append(adds("a"), header...)...), text(adds("b")...)
	withSidecar := text(append(header, Action{Sidecar: &Sidecar{Path: "file:/moved/_sidecars/s%201.parquet"}})...)
	classicWithSidecar := parquetOf(t,
		[]schema.Field{record("protocol", scalar("minReaderVersion", schema.Int32)), record("metaData", scalar("id", schema.String)), record("sidecar", scalar("path", schema.String))},
		[]any{[]any{int64(3)}, nil, nil}, []any{nil, []any{"t"}, nil}, []any{nil, nil, []any{"s.parquet"}})

	for title, c := range map[string]struct {
		files   map[string][]byte
		refusal string
	}{
		"multi-part": {files: map[string][]byte{name(1, part1): columns(header...), name(1, part2): columns(adds("a", "b")...)}},
		"incomplete multi-part": {files: map[string][]byte{
			name(0, "json"): first, name(1, "json"): second, name(1, part1): columns(header...), "_last_checkpoint": []byte(`{"version":1,"parts":2}`)}},
		"only an incomplete one": {map[string][]byte{name(1, "json"): second, name(1, part1): columns(header...)}, "version 0 is missing"},
		"V2":                     {files: map[string][]byte{name(1, uuid+".json"): withSidecar, "_sidecars/s 1.parquet": columns(adds("a", "b")...)}},
		"classic name":           {files: map[string][]byte{name(1, "checkpoint.parquet"): classicWithSidecar, "_sidecars/s.parquet": columns(adds("a", "b")...)}},
		"lost sidecar":           {map[string][]byte{name(1, uuid+".json"): withSidecar}, "s 1.parquet is missing"},
		"damaged, with commits": {files: map[string][]byte{
			name(0, uuid+".parquet"): columns(append(adds("a"), header...)...), name(1, "json"): second, name(1, "checkpoint.parquet"): nil}},
		"damaged, without": {map[string][]byte{name(1, "checkpoint.parquet"): []byte("PAR1 cut")}, "checkpoint.parquet"},
		"no commits": {files: map[string][]byte{
			name(0, "json"): first, name(1, "json"): second, name(2, "crc"): nil, name(2, "json.tmp"): nil, name(2, name(3, "compacted.json")): nil}},
	} {
		t.Run(title, func(t *testing.T) {
			state, err := load(t, c.files)
			if c.refusal != "" {
				require.ErrorContains(t, err, c.refusal)
				require.True(t, isDamage(err))
				return
			}
			require.NoError(t, err)
			var live []string
			for _, file := range state.Files() {
				live = append(live, path.Base(file.Location))
			}
			require.Equal(t, []string{"a", "b"}, live)
			require.EqualValues(t, 1, state.Version)
		})
	}
}

func TestEmptyDeletionVectorIsNone(t *testing.T) {
	state := NewState("/t")
	require.NoError(t, state.apply([]Action{{Add: &Add{Path: "a", DeletionVector: &DeletionVector{Offset: new(int32(0))}}}}))
	require.Nil(t, state.Files()[0].DeletionVector)
}

func TestStatisticsAsStruct(t *testing.T) {
	stats := record("stats_parsed", scalar("numRecords", schema.Int64), record("maxValues", scalar("at", schema.Timestamp)))
	state, err := load(t, map[string][]byte{"00000000000000000000.checkpoint.parquet": parquetOf(t,
		[]schema.Field{record("protocol", scalar("minReaderVersion", schema.Int32)), record("metaData", scalar("id", schema.String)), record("add", scalar("path", schema.String), stats)},
		[]any{[]any{int64(1)}, nil, nil}, []any{nil, []any{"t"}, nil}, []any{nil, nil, []any{"a", []any{int64(7), []any{int64(1000)}}}})})
	require.NoError(t, err)
	require.Regexp(t, `"at": "1970-01-01T00:00:00.001(000)?(Z|\+00:00)".*"numRecords": 7`, state.Files()[0].Stats)
}
