package grammar

import "strings"

// QuotedParts reports which of the first count parts of the dotted name at a location in text are in
// quotes, which a parse tree does not. A negative location is that of a name which the text lacks.
func QuotedParts(text string, location, count int) []bool {
	quoted := make([]bool, count)
	if location < 0 || location > len(text) {
		return quoted
	}
	text = text[location:]
	for i := range quoted {
		text = strings.TrimLeft(text, blanks)
		for isComment(text) {
			text = strings.TrimLeft(skipPiece(text), blanks)
		}
		quoted[i] = strings.HasPrefix(text, `"`) || strings.HasPrefix(text, `U&"`) || strings.HasPrefix(text, `u&"`)
		for i < count-1 && text != "" && text[0] != '.' {
			text = skipPiece(text)
		}
		text = strings.TrimPrefix(text, ".")
	}
	return quoted
}

const blanks = " \t\r\n\f\v"

func isComment(text string) bool {
	return strings.HasPrefix(text, "--") || strings.HasPrefix(text, "/*")
}

// skipPiece drops what text starts with: a comment, something in quotes, or else one byte.
func skipPiece(text string) string {
	switch {
	case text[0] == '"' || text[0] == '\'' || text[0] == '`':
		_, rest, _ := strings.Cut(text[1:], text[:1])
		return rest
	case strings.HasPrefix(text, "--"):
		return strings.TrimLeftFunc(text, func(c rune) bool { return c != '\n' && c != '\r' })
	case strings.HasPrefix(text, "/*"):
		text = text[2:]
		for depth := 1; depth > 0 && text != ""; {
			switch {
			case strings.HasPrefix(text, "/*"):
				depth, text = depth+1, text[2:]
			case strings.HasPrefix(text, "*/"):
				depth, text = depth-1, text[2:]
			default:
				text = text[1:]
			}
		}
		return text
	}
	return text[1:]
}
