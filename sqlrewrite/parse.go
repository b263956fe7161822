package sqlrewrite

import (
	pg_query "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/sql/grammar"
)

// NewQuery wraps the tree of a SELECT, whose locations count in text.
func NewQuery(tree *pg_query.Node, text string) *Query { return &Query{tree: tree, text: text} }

// ParseQuery parses a text that holds one query.
func ParseQuery(sql string) (*Query, error) {
	statement, err := grammar.ParseSelect(sql)
	if err != nil {
		return nil, err
	}
	return NewQuery(&pg_query.Node{Node: &pg_query.Node_SelectStmt{SelectStmt: statement}}, sql), nil
}
