package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

func TestIndexBuild(t *testing.T) {
	s, segments := servertest.Start(t), t.TempDir()
	s.Connect().Run("CREATE TABLE logs (message STRING)",
		"INSERT INTO logs VALUES ('one')", "INSERT INTO logs VALUES ('two')", "INSERT INTO logs VALUES ('three')")
	build := func(input string, args ...string) (string, error) {
		var output strings.Builder
		root := newRootCommand()
		root.SetIn(strings.NewReader(input))
		root.SetOut(&output)
		root.SetErr(io.Discard)
		root.SetArgs(append([]string{"index", "build", "--table", filepath.Join(s.Config.Lake, "logs"), "--columns", "message", "--segments", segments}, args...))
		err := root.ExecuteContext(t.Context())
		return output.String(), err
	}
	succeed := func(input string, args ...string) string {
		t.Helper()
		output, err := build(input, args...)
		require.NoError(t, err)
		return output
	}

	files := strings.Fields(succeed("", "--list"))
	require.Len(t, files, 3)
	require.Contains(t, succeed("", filepath.Base(files[0])), "built 1 segments and kept 0")
	require.Contains(t, succeed("\ufeff"+files[0]+"\r\n\r\n"+files[1]+"\r\n"+files[1], "--files-from", "-"), "built 1 segments and kept 1")
	require.Contains(t, succeed("", "--files-from", "-"), "built 0 segments and kept 0")
	require.Contains(t, succeed("", "--ignore-removed", "gone.parquet"), "built 0 segments and kept 0")
	require.Equal(t, files[2]+"\n", succeed("", "--list"))
	require.Contains(t, succeed(""), "built 1 segments and kept 2")
	require.Empty(t, succeed("", "--list"))
	require.Len(t, strings.Fields(succeed("", "--list", "--tokenizer", "split")), 3)

	for want, args := range map[string][]string{
		"gone.parquet is not a data file": {"gone.parquet"},
		"from 3 to 10":                    {"--ngram-size", "2"},
		`column "mesage" does not exist`:  {"--columns", "mesage"},
		"delta, iceberg or parquet":       {"--table-format", "hudi"},
		"are required":                    {"--segments", ""},
	} {
		_, err := build("", args...)
		require.ErrorContains(t, err, want)
	}
}
