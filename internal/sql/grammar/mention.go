package grammar

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Mention is a place where a query names a table or a function without its schema.
type Mention struct {
	Name       string
	IsFunction bool
	// Start is an offset in the query's text.
	Start int
}

// BareMentions lists them in the order of the text, and leaves out the names of WITH queries.
func BareMentions(query *pg.SelectStmt) (mentions []Mention) {
	_ = protorange.Range(query.ProtoReflect(), func(path protopath.Values) error { // which never fails
		switch node := nodeOf(path.Index(-1).Value).(type) {
		case *pg.FuncCall:
			if len(node.Funcname) == 1 {
				mentions = append(mentions, Mention{node.Funcname[0].GetString_().GetSval(), true, int(node.Location)})
			}
		case *pg.RangeVar:
			if node.Schemaname == "" && !isWithQuery(node.Relname, path.Values) {
				mentions = append(mentions, Mention{node.Relname, false, int(node.Location)})
			}
		}
		return nil
	})
	slices.SortFunc(mentions, func(a, b Mention) int { return a.Start - b.Start })
	return mentions
}

func nodeOf(value protoreflect.Value) any {
	if message, ok := value.Interface().(protoreflect.Message); ok {
		return message.Interface()
	}
	return nil
}

// isWithQuery reports whether a WITH of one of the ancestors gives the name. Without RECURSIVE, one of its queries
// sees only those before it.
func isWithQuery(name string, ancestors []protoreflect.Value) bool {
	var within *pg.CommonTableExpr
	for _, ancestor := range slices.Backward(ancestors) {
		switch node := nodeOf(ancestor).(type) {
		case *pg.CommonTableExpr:
			within = node
		case *pg.SelectStmt:
			for _, item := range node.WithClause.GetCtes() {
				if query := item.GetCommonTableExpr(); query == within && !node.WithClause.Recursive {
					break
				} else if query.Ctename == name {
					return true
				}
			}
		}
	}
	return false
}
