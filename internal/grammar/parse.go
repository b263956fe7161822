package grammar

import (
	"bytes"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Parse parses the statements that tokens, all or some of those of text, spell. Locations in the
// trees are byte offsets in text.
func Parse(text string, tokens []Token) ([]*pg.Node, error) {
	if err := checkDepth(tokens); err != nil {
		return nil, err
	}
	kept := bytes.Repeat([]byte{' '}, len(text))
	caseArguments := make(map[int32]bool)
	for i, token := range tokens {
		copy(kept[token.Start:], token.Text)
		// The grammar takes no reserved word as an argument's name, and search_word needs `case =>`.
		if token.Kind == pg.Token_CASE && i+1 < len(tokens) && tokens[i+1].Kind == pg.Token_EQUALS_GREATER {
			kept[token.Start] = '_'
			caseArguments[int32(token.Start)] = true
		}
	}
	parsed, err := pg.Parse(string(kept))
	if err != nil {
		return nil, syntaxError(err, string(kept), text)
	}
	if len(caseArguments) > 0 {
		err = protorange.Range(parsed.ProtoReflect(), func(path protopath.Values) error {
			restoreCaseName(path, caseArguments)
			return nil
		})
	}
	trees := make([]*pg.Node, len(parsed.Stmts))
	for i, statement := range parsed.Stmts {
		trees[i] = statement.Stmt
	}
	return trees, err
}

func restoreCaseName(path protopath.Values, locations map[int32]bool) {
	if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
		if argument, ok := message.Interface().(*pg.NamedArgExpr); ok && locations[argument.Location] {
			argument.Name = "case"
		}
	}
}
