package pgfunc

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

func init() {
	quote := func(env *Env, types []schema.Type, args []any) (any, error) {
		return formatValue(env, 'L', types[0], args[0])
	}
	register(
		inGo("format", takes(Text, Any), Text, formatText).variadic().seeingNulls().that(Prints),
		inGo("quote_literal", takes(Any), Text, quote).that(Prints),
		inGo("quote_nullable", takes(Any), Text, quote).seeingNulls().that(Prints),
	)
}

// formatValue writes a value as a string (s), an identifier (I) or a literal (L).
func formatValue(env *Env, style byte, t schema.Type, value any) (string, error) {
	switch {
	case value == nil && style == 'I':
		return "", pgerr.New(pgerrcode.NullValueNotAllowedDataException, "null values cannot be formatted as an SQL identifier")
	case value == nil && style == 'L':
		return "NULL", nil
	case value == nil:
		return "", nil
	}
	text, err := outputText(&env.Style, t, value)
	switch style {
	case 'I':
		text = QuoteIdentifier(text)
	case 'L':
		text = "'" + strings.ReplaceAll(text, "'", "''") + "'"
		if strings.Contains(text, `\`) {
			text = "E" + strings.ReplaceAll(text, `\`, `\\`)
		}
	}
	return text, err
}

// formatSpecifier matches what follows a %: position, flags, a width or * and its position, type.
var formatSpecifier = regexp.MustCompile(`^(?:(\d+)\$)?(-*)(?:(\d+)|(\*)(?:(\d+)\$)?)?(?s:(.?))`)

// formatter hands out the arguments of format(). Argument 0 is the template.
type formatter struct {
	env   *Env
	types []schema.Type
	args  []any
	last  int
}

func formatText(env *Env, types []schema.Type, args []any) (any, error) {
	rest, found := args[0].(string)
	if !found {
		return nil, nil
	}
	f := formatter{env: env, types: types, args: args}
	var out strings.Builder
	for {
		var text string
		text, rest, found = strings.Cut(rest, "%")
		out.WriteString(text)
		if !found {
			return out.String(), nil
		}
		rest, found = strings.CutPrefix(rest, "%")
		if found {
			out.WriteByte('%')
			continue
		}
		specifier := formatSpecifier.FindStringSubmatch(rest)
		rest = rest[len(specifier[0]):]
		text, err := f.expand(specifier)
		if err == nil {
			err = CheckResultBytes(int64(out.Len() + len(text)))
		}
		if err != nil {
			return nil, err
		}
		out.WriteString(text)
	}
}

func (f *formatter) expand(specifier []string) (string, error) {
	position, leftAligned, star, starPosition, style := specifier[1], specifier[2] != "", specifier[4], specifier[5], specifier[6]
	if style == "" {
		return "", invalidArgument("unterminated format() type specifier")
	}
	if style != "s" && style != "I" && style != "L" {
		return "", invalidArgument(`unrecognized format() type specifier "%s"`, style)
	}
	widthText := specifier[3]
	if star != "" {
		var err error
		if widthText, err = f.take(starPosition, 's'); err != nil {
			return "", err
		}
	}
	parsed, err := pgvalue.ParseText(Int4, cmp.Or(widthText, "0"), nil)
	if err != nil {
		return "", err
	}
	width := parsed.(int64)
	text, err := f.take(position, style[0])
	if err != nil {
		return "", err
	}
	spaces, err := repeatText(" ", max(width, -width)-charCount(text))
	if leftAligned || width < 0 {
		return text + spaces, err
	}
	return spaces + text, err
}

// take formats the argument at a position, or else the one after the last that was taken.
func (f *formatter) take(position string, style byte) (string, error) {
	f.last++
	if position != "" {
		f.last, _ = strconv.Atoi(position) // too many digits give the largest int
	}
	switch {
	case f.last == 0:
		return "", invalidArgument("format specifies argument 0, but arguments are numbered from 1")
	case f.last >= len(f.args):
		return "", invalidArgument("too few arguments for format()")
	}
	return formatValue(f.env, style, f.types[f.last], f.args[f.last])
}
