package grammar

import (
	"encoding/base64"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
)

// MomentOf returns the expression of a table's TIMESTAMP AS OF, or nil.
func MomentOf(table *pg.RangeVar) *pg.Node {
	text, ok := strings.CutPrefix(table.Relpersistence, momentMark)
	encoded, _ := base64.StdEncoding.DecodeString(text) // markMoment wrote it
	if moment := new(pg.Node); ok && proto.Unmarshal(encoded, moment) == nil {
		return moment
	}
	return nil
}

func markMoment(moment *pg.Node) (string, error) {
	encoded, err := proto.Marshal(moment)
	return momentMark + base64.StdEncoding.EncodeToString(encoded), err
}

// momentLength counts the tokens of the expression that tokens start with, which an alias may follow: operands, with
// operators between them. It is 0 if there is none.
func momentLength(tokens []Token) (length int) {
	for {
		for tokenAt(tokens, length).Is("-") {
			length++
		}
		operand := operandLength(tokens[length:])
		if operand == 0 {
			return 0
		}
		length += operand
		switch rest := tokens[length:]; {
		case startsWith(rest, "AT", "TIME", "ZONE"):
			length += 3
		case slices.ContainsFunc([]string{"+", "-", "*", "/", "||", "::"}, tokenAt(rest, 0).Is):
			length++
		default:
			return length
		}
	}
}

// operandLength reads a constant, a parameter, a type, a call, a literal after its type, or what is in parentheses.
func operandLength(tokens []Token) (length int) {
	first := tokenAt(tokens, 0)
	switch {
	case first.Is("("):
		return parenthesesLength(tokens)
	case !startsOperand(first) && !slices.ContainsFunc(takesNoParentheses, first.Is):
		return 0
	case !isName(first):
		return 1
	}
	length = nameEnd(tokens, 0)
	length += parenthesesLength(tokens[length:])
	if startsWith(tokens[length:], "WITH", "TIME", "ZONE") || startsWith(tokens[length:], "WITHOUT", "TIME", "ZONE") {
		length += 3
	}
	if tokenAt(tokens, length).Kind == pg.Token_SCONST {
		length++
	}
	for first.Kind == pg.Token_INTERVAL && (intervalUnit.MatchString(tokenAt(tokens, length).Text) || tokenAt(tokens, length).Is("TO")) {
		length++
	}
	return length
}

// parenthesesLength is 0 unless tokens start with a pair. It ends one early at what would nest clauses, which is then a syntax error.
func parenthesesLength(tokens []Token) int {
	depth := 0
	for i, token := range tokens {
		switch {
		case token.Is("("):
			depth++
		case depth == 0:
			return 0
		case token.Is(")"):
			depth--
		}
		if depth == 0 || token.Is(";") || startsWith(tokens[i:], "AS", "OF") {
			return i + 1
		}
	}
	return 0
}
