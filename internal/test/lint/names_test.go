package lint

import (
	"go/ast"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// sharedNames may name a type in several packages.
var sharedNames = []string{
	// Each package's own of one kind of thing.
	"Config", "Options", "Reader", "Writer", "Server", "Handler", "Conn", "Rows", "Table", "Entry",
	// Released names.
	"Column", "Index", "Segment",
}

func TestTypesOfDifferentThingsHaveDifferentNames(t *testing.T) {
	owners := map[string]string{}
	eachSource(t, func(name string, file *ast.File) {
		ast.Inspect(file, func(node ast.Node) bool {
			if spec, ok := node.(*ast.TypeSpec); ok && spec.Name.IsExported() && !spec.Assign.IsValid() && !slices.Contains(sharedNames, spec.Name.Name) {
				if other := owners[spec.Name.Name]; other != "" {
					t.Errorf("%s and %s both have a type %s", other, name, spec.Name)
				}
				owners[spec.Name.Name] = name
			}
			return true
		})
	})
	require.Equal(t, "catalog/catalog.go", owners["Catalog"])
}

func TestOnlyAuthDecidesOnAPrivilege(t *testing.T) {
	// Besides auth, these define, store, parse or show roles and grants.
	allowed := []string{"internal/db/auth", "catalog", "internal/sql/command", "internal/sql/pgcatalog"}
	eachSource(t, func(name string, file *ast.File) {
		if slices.Contains(allowed, filepath.Dir(name)) || name == "internal/db/ddl/roles.go" || name == "internal/db/ddl/grants.go" {
			return
		}
		ast.Inspect(file, func(node ast.Node) bool {
			if selector, ok := node.(*ast.SelectorExpr); ok && (selector.Sel.Name == "Allows" || selector.Sel.Name == "Superuser") {
				t.Errorf("%s uses %s, and should ask an auth.Actor", name, selector.Sel)
			}
			return true
		})
	})
}
