// Package lint holds the tests of the code's own structure.
package lint

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/test/env"
)

const module = "github.com/pgsearch/pgsearch/"

// layers lists the packages from the top down. One may import only those on later lines, and its
// own subfolders. A folder that is not listed belongs to its parent.
var layers = []string{
	"cmd/pgsearch bench internal/test/e2e",
	"internal/cli/demo internal/cli/load internal/server/servertest",
	"internal/server internal/cli/sample",
	"internal/front",
	"internal/db wire",
	"internal/db/ddl internal/sql/pgcatalog",
	"internal/db/settings",
	"internal/db/names",
	"internal/sql/command",
	"sqlrewrite internal/db/auth",
	"internal/sql/duck internal/upkeep internal/sql/copyformat internal/sql/grammar",
	"internal/sql/pgfunc internal/lake/warehouse scan",
	"catalog index",
	"internal/lake/iceberg internal/lake/unity internal/lake/sharing",
	"internal/lake/delta internal/lake/folder internal/lake/cloud internal/lake/rest",
	"internal/lake/laketest",
	"internal/lake/parquet",
	"internal/lake",
	"internal/sql/pgvalue",
	"internal/data/logline internal/data/jsonpath",
	"internal/data/nested internal/data/spool internal/data/unpack",
	"internal/data/match internal/data/numeric internal/lake/store",
	"internal/data/schema internal/data/rawjson",
	"internal/pgerr internal/test/env",
}

// confined lists imports that only some packages may have.
var confined = map[string][]string{
	"github.com/duckdb/":          {"internal/sql/duck", "bench"},
	"github.com/dgraph-io/badger": {"catalog"},
	"unsafe":                      {"internal/sql/duck"},
	module + "wire":               {"internal/front", "internal/server"},
}

// behindTheDoor lists what a front may reach only through package db.
var behindTheDoor = []string{"catalog", "index", "scan", "internal/lake", "internal/upkeep", "internal/sql/duck", "internal/db/ddl", "internal/db/names"}

func place(folder string) (owner string, layer int) {
	for ; folder != "."; folder = filepath.Dir(folder) {
		for i, line := range layers {
			if slices.Contains(strings.Fields(line), folder) {
				return folder, i
			}
		}
	}
	return "", -1
}

// eachSource visits the Go files that are no tests, by their paths in the project.
func eachSource(t *testing.T, visit func(name string, file *ast.File)) {
	root := env.ProjectPath()
	require.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Base(path) == "node_modules" {
			return filepath.SkipDir
		} else if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		visit(strings.TrimPrefix(path, root+"/"), file)
		return nil
	}))
}

func TestImportsGoDownward(t *testing.T) {
	eachSource(t, func(name string, file *ast.File) {
		for _, spec := range file.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			require.NoError(t, err)
			checkImport(t, name, imported)
		}
	})
}

func checkImport(t *testing.T, file, imported string) {
	owner, layer := place(filepath.Dir(file))
	if layer < 0 {
		t.Errorf("%s is in no layer", file)
	}
	if folder, own := strings.CutPrefix(imported, module); own {
		if other, otherLayer := place(folder); other != owner && otherLayer <= layer {
			t.Errorf("%s imports %s, which is not below it", file, folder)
		}
		if owner == "internal/front" && slices.ContainsFunc(behindTheDoor, func(inner string) bool { return strings.HasPrefix(folder, inner) }) {
			t.Errorf("%s imports %s, which a front may reach only through db", file, folder)
		}
	}
	for prefix, allowed := range confined {
		if strings.HasPrefix(imported, prefix) && !slices.Contains(allowed, owner) {
			t.Errorf("%s imports %s, which only %v may", file, imported, allowed)
		}
	}
}
