package grammar

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Parse parses the statements that tokens, all or some of those of text, spell. Locations in the
// trees are byte offsets in text.
func Parse(text string, tokens []Token) ([]*pg.Node, error) {
	trees, err := parseWith(text, tokens, nil)
	if pgerr.Code(err) == pgerrcode.SyntaxError {
		if respelled := respell(text, tokens); !slices.Equal(respelled.shown, tokens) {
			trees, err = parseWith(text, respelled.shown, respelled)
		}
	}
	return trees, err
}

// parseWith is given the respelling that the tokens come from, or nil.
func parseWith(text string, tokens []Token, respelled *respelling) ([]*pg.Node, error) {
	tokens, versions, moments := cutVersions(tokens)
	if err := versions.readMoments(text, moments, respelled); err != nil {
		return nil, err
	}
	trees, err := parseShown(text, tokens, versions, respelled)
	if err == nil && respelled != nil && len(respelled.paths) > 0 { // one did not follow a column
		colon := respelled.paths[slices.Min(slices.Collect(maps.Keys(respelled.paths)))].colon
		err = errSyntaxAt(text, colon)
	}
	return trees, cmp.Or(err, versions.refuseStray(text))
}

func errSyntaxAt(text string, token Token) *pgerr.Error {
	return pgerr.New(pgerrcode.SyntaxError, `syntax error at or near "%s"`, token.Text).At(Position(text, token.Start))
}

// parseShown parses tokens that PostgreSQL's grammar can take, and restores in the trees what they stand for.
func parseShown(text string, tokens []Token, versions versionClauses, respelled *respelling) ([]*pg.Node, error) {
	if err := checkDepth(tokens); err != nil {
		return nil, err
	}
	kept := bytes.Repeat([]byte{' '}, len(text))
	disguised := make(map[int32]bool)
	for i, token := range tokens {
		copy(kept[token.Start:], token.spelling())
		if isReservedName(tokens[i:]) {
			kept[token.Start] = '_'
			disguised[int32(token.Start)] = true
		}
	}
	parsed, err := pg.Parse(string(kept))
	if err != nil {
		return nil, syntaxError(err, string(kept), text)
	}
	if len(disguised)+len(versions) > 0 || respelled != nil {
		err = protorange.Range(parsed.ProtoReflect(), func(path protopath.Values) error {
			message, ok := path.Index(-1).Value.Interface().(protoreflect.Message)
			if !ok {
				return nil
			}
			restoreName(message.Interface(), disguised)
			versions.attach(message.Interface())
			if err := versions.refuseOn(message.Interface(), text); err != nil || respelled == nil {
				return err
			}
			return respelled.mend(message.Interface())
		})
	}
	trees := make([]*pg.Node, len(parsed.Stmts))
	for i, statement := range parsed.Stmts {
		trees[i] = statement.Stmt
	}
	return trees, err
}

// isReservedName reports whether tokens start with one of Databricks' two uses of a word that
// PostgreSQL reserves: the argument `case =>`, and the function array(1, 2). The parser is shown
// an ordinary name in its place.
func isReservedName(tokens []Token) bool {
	switch {
	case len(tokens) < 3:
		return false
	case tokens[0].Kind == pg.Token_CASE:
		return tokens[1].Kind == pg.Token_EQUALS_GREATER
	case tokens[0].Kind != pg.Token_ARRAY || tokens[1].Kind != pg.Token_ASCII_40:
		return false
	}
	subqueryStarts := []pg.Token{pg.Token_SELECT, pg.Token_WITH, pg.Token_VALUES, pg.Token_TABLE, pg.Token_ASCII_40}
	return !slices.Contains(subqueryStarts, tokens[2].Kind)
}

func restoreName(node proto.Message, disguised map[int32]bool) {
	switch node := node.(type) {
	case *pg.NamedArgExpr:
		if disguised[node.Location] {
			node.Name = "case"
		}
	case *pg.FuncCall:
		if disguised[node.Location] {
			node.Funcname[0].GetString_().Sval = "array"
		}
	}
}

// ParseSelect parses a text that holds one query.
func ParseSelect(text string) (*pg.SelectStmt, error) {
	tokens, err := Scan(text)
	if err != nil {
		return nil, err
	}
	trees, err := Parse(text, tokens)
	if err != nil {
		return nil, err
	}
	if len(trees) != 1 || trees[0].GetSelectStmt() == nil {
		return nil, pgerr.New(pgerrcode.SyntaxError, "expected one query")
	}
	return trees[0].GetSelectStmt(), nil
}
