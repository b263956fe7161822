package bind

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

const appendedName = "appended"

// TailedNamespace is what a Namespace must also be for pgsearch.appended.
type TailedNamespace interface {
	// Appended returns the rows that a table gained after the first version, up to the second if there is one.
	Appended(table string, versions []int64) (*tree.Relation, error)
}

// appendedCall returns nil unless an item of FROM is that function by itself.
func appendedCall(node *pg.RangeFunction) *pg.FuncCall {
	call := node.Functions[0].GetList().Items[0].GetFuncCall()
	if len(call.GetFuncname()) != 2 || len(node.Functions) > 1 || node.Ordinality || len(node.Coldeflist) > 0 {
		return nil
	} else if namespace, name := qualified(call.Funcname); namespace != "pgsearch" || name != appendedName {
		return nil
	}
	return call
}

// appended binds the call as a table, so that conditions reach its scan and the table's rules hold.
func (b *binder) appended(s *scope, call *pg.FuncCall, alias *pg.Alias) (tree.FromItem, *item) {
	given := b.arguments(s.enter(inFromFunction, 0), call)
	b.at(call.Location)
	tailed, ok := b.Namespace.(TailedNamespace)
	if !ok || len(given.names) > 0 || len(given.values) < 2 || len(given.values) > 3 {
		b.check(noFunction("pgsearch."+appendedName, given, false))
	}
	table := b.folded(b.argumentOf("pgsearch.appended", given.values[0], pgfunc.Text))
	if table.Form != tree.Constant || table.IsNull() {
		b.fail(pgerrcode.FeatureNotSupported, "the table of pgsearch.appended must be a constant, since it decides the columns")
	}
	versions := tree.Map(given.values[1:], func(e *tree.Expr) int64 {
		switch e = b.folded(b.argumentOf("pgsearch.appended", e, pgfunc.Int8)); {
		case varies(e):
			b.check(pgerr.New(pgerrcode.FeatureNotSupported, "a version of pgsearch.appended must be a constant or a parameter").
				WithHint("pgsearch.table_version gives the newest."))
		case e.IsNull():
			b.fail(pgerrcode.NullValueNotAllowedDataException, "a version of pgsearch.appended must not be null")
		}
		version, _ := e.Value.(int64)
		return version
	})
	relation, err := tailed.Appended(table.Value.(string), versions)
	b.check(err)
	source, it := b.itemFor(relation, appendedName, false)
	it.namespace = ""
	return source, b.aliased(it, alias)
}
