package grammar

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Databricks' spellings are sought only in a statement that PostgreSQL's grammar has refused, so none that it takes changes
// its meaning. The parser is then shown a stand-in at the same place, whose node is mended afterwards.

// respelling has what is to be mended, by the location of the stand-in's node.
type respelling struct {
	text string
	// shown has the tokens for the parser so far.
	shown             []Token
	regexes, tryCasts map[int32]bool
	intervals         map[int32]string
	paths             map[int32]jsonPath
}

// jsonPath is what follows a column in attrs:user.names[0].
type jsonPath struct {
	colon Token
	steps []string
	// name is the last step that is no index.
	name string
}

func respell(text string, tokens []Token) *respelling {
	r := &respelling{text: text, regexes: map[int32]bool{}, tryCasts: map[int32]bool{}, intervals: map[int32]string{}, paths: map[int32]jsonPath{}}
	for len(tokens) > 0 {
		end := slices.IndexFunc(tokens, func(t Token) bool { return t.Is(";") }) + 1
		statement := tokens[:cmp.Or(end, len(tokens))]
		if isStandard(text, statement) {
			r.shown = append(r.shown, statement...)
		} else {
			r.show(statement)
		}
		tokens = tokens[len(statement):]
	}
	return r
}

func isStandard(text string, statement []Token) bool {
	if checkDepth(statement) != nil || slices.ContainsFunc(statement, func(t Token) bool { return strings.HasPrefix(t.Text, "`") }) {
		return false
	}
	_, err := pg.Parse(text[statement[0].Start:statement[len(statement)-1].End()])
	return err == nil
}

func (r *respelling) show(tokens []Token) {
	var subscripts []bool // of the brackets around the next token
	for len(tokens) > 0 {
		switch kind := tokens[0].Kind; {
		case kind == pg.Token_ASCII_40 || kind == pg.Token_ASCII_91:
			subscripts = append(subscripts, kind == pg.Token_ASCII_91 && !tokenAt(r.shown, len(r.shown)-1).Is("ARRAY"))
		case (kind == pg.Token_ASCII_41 || kind == pg.Token_ASCII_93) && len(subscripts) > 0:
			subscripts = subscripts[:len(subscripts)-1]
		}
		taken := r.replace(tokens, len(subscripts) > 0 && subscripts[len(subscripts)-1])
		if taken == 0 {
			r.shown, taken = append(r.shown, tokens[0]), 1
		}
		tokens = tokens[taken:]
	}
}

// replace shows a stand-in if tokens start with one of the spellings, and counts the tokens that it stands for.
func (r *respelling) replace(tokens []Token, inSubscript bool) (taken int) {
	first, previous := tokens[0], tokenAt(r.shown, len(r.shown)-1)
	show := func(kind pg.Token, text string) {
		r.shown = append(r.shown, Token{Kind: kind, Text: text, Start: first.Start, Keyword: true})
	}
	switch {
	case previous.Is("."):
	case first.Is("RLIKE") || first.Is("REGEXP"):
		operator, left := first, previous
		if previous.Is("NOT") {
			operator, left = previous, tokenAt(r.shown, len(r.shown)-2)
		}
		if endsOperand(left) && startsOperand(tokenAt(tokens, 1)) {
			r.regexes[int32(operator.Start)] = true
			show(pg.Token_ILIKE, "ILIKE") // which binds as tightly, unlike ~
			return 1
		}
	case (first.Is("TIMESTAMP") || first.Is("SYSTEM_TIME")) && startsWith(tokens[1:], "AS", "OF"):
		first.startsMoment = true
		r.shown = append(r.shown, first)
		return 1
	case first.Is("TRY_CAST") && tokenAt(tokens, 1).Is("("):
		r.tryCasts[int32(first.Start)] = true
		show(pg.Token_CAST, "CAST")
		return 1
	case slices.ContainsFunc(takesNoParentheses, first.Is) && tokenAt(tokens, 1).Is("(") && tokenAt(tokens, 2).Is(")"):
		show(first.Kind, first.Text)
		return 3
	case previous.Kind == pg.Token_INTERVAL:
		var value string
		if value, taken = intervalAt(tokens); taken > 0 {
			r.intervals[int32(first.Start)] = value
			show(pg.Token_SCONST, "''")
		}
	case first.Is(":") && !inSubscript && isName(previous):
		var path jsonPath
		if path, taken = pathAt(tokens); taken > 0 {
			r.paths[int32(r.shown[nameStart(r.shown, len(r.shown)-1)].Start)] = path
		}
	}
	return taken
}

var takesNoParentheses = []string{"CURRENT_TIMESTAMP", "CURRENT_DATE", "LOCALTIMESTAMP", "CURRENT_USER", "SESSION_USER", "CURRENT_CATALOG"}

func endsOperand(t Token) bool {
	return t.Text != "" && startsOperand(t) && !t.Is("(") && !t.isReserved || slices.ContainsFunc([]string{")", "]", "END", "NULL"}, t.Is)
}

func startsOperand(t Token) bool {
	return isName(t) && !t.isReserved || isNumber(t) || t.Kind == pg.Token_SCONST || t.Kind == pg.Token_USCONST || t.Kind == pg.Token_PARAM ||
		slices.ContainsFunc([]string{"(", "CASE", "CAST", "NULL", "ANY", "ALL", "CURRENT_USER"}, t.Is)
}

var intervalUnit = regexp.MustCompile(`^(?i)(year|month|week|day|hour|minute|second|millisecond|microsecond)s?$`)

// intervalAt reads amounts with their units, as in 1 DAY -2 HOURS. It leaves alone '1' DAY and '1:30' HOUR TO MINUTE, which PostgreSQL has.
func intervalAt(tokens []Token) (value string, length int) {
	var parts []string
	for {
		at, sign := length, ""
		if next := tokenAt(tokens, at); next.Is("-") || next.Is("+") {
			at, sign = at+1, next.Text
		}
		amount, unit := tokenAt(tokens, at), tokenAt(tokens, at+1)
		isPostgres := length == 0 && sign == "" && amount.Kind == pg.Token_SCONST && unit.Keyword
		if !isNumber(amount) && amount.Kind != pg.Token_SCONST || !intervalUnit.MatchString(unit.Text) || isPostgres {
			return strings.Join(parts, " "), length
		}
		parts, length = append(parts, sign+strings.Trim(amount.Text, "'")+" "+unit.Text), at+2
	}
}

// pathAt reads a colon and the path after it.
func pathAt(tokens []Token) (path jsonPath, length int) {
	path.colon, length = tokens[0], 1
	for {
		first, step := tokenAt(tokens, length), tokenAt(tokens, length+1)
		switch {
		case path.steps == nil && isName(first):
			step, length = first, length+1
		case path.steps != nil && first.Is(".") && isName(step):
			length += 2
		case first.Is("[") && (step.Kind == pg.Token_ICONST || step.Kind == pg.Token_SCONST) && tokenAt(tokens, length+2).Is("]"):
			length += 3
		case path.steps == nil:
			return path, 0
		default:
			return path, length
		}
		if path.steps = append(path.steps, step.key()); step.Kind != pg.Token_ICONST {
			path.name = step.key()
		}
	}
}

// key returns a name or a constant as the key of a JSON object, whose case counts.
func (t Token) key() string {
	if text, ok := t.StringValue(); ok {
		return text
	} else if spelled := t.spelling(); spelled[0] == '"' {
		return strings.ReplaceAll(spelled[1:len(spelled)-1], `""`, `"`)
	}
	return t.Text
}

// tryMark is in the Typemod of a try_cast's type, which the parser leaves at -1.
const tryMark = -2

// IsTry reports whether a cast is to give NULL for a value that it cannot convert.
func IsTry(cast *pg.TypeCast) bool { return cast.TypeName.Typemod == tryMark }

// javaWordEdge finds a \b, which means a backspace to PostgreSQL.
var javaWordEdge = regexp.MustCompile(`(^|[^\\])(\\\\)*\\[bB]`)

// mend is called for each node of the tree, before its children.
func (r *respelling) mend(node proto.Message) error {
	switch node := node.(type) {
	case *pg.A_Expr:
		if r.regexes[node.Location] {
			return r.mendRegex(node)
		}
	case *pg.TypeCast:
		if r.tryCasts[node.Location] {
			node.TypeName.Typemod = tryMark
		}
	case *pg.A_Const:
		if value, ok := r.intervals[node.Location]; ok && node.GetSval() != nil {
			node.GetSval().Sval = value
		}
	case *pg.ResTarget:
		if path, ok := r.pathAfter(node.Val); ok && node.Name == "" {
			node.Name = path.name
		}
	case *pg.Node:
		if path, ok := r.pathAfter(node); ok {
			delete(r.paths, node.GetColumnRef().Location)
			node.Node = path.of(&pg.Node{Node: node.Node}).Node
		}
	}
	return nil
}

func (r *respelling) mendRegex(node *pg.A_Expr) error {
	operator := node.Name[0].GetString_()
	if operator.Sval = strings.TrimSuffix(operator.Sval, "~*"); node.Kind == pg.A_Expr_Kind_AEXPR_ILIKE {
		node.Kind = pg.A_Expr_Kind_AEXPR_OP
	}
	if pattern := node.Rexpr.GetAConst(); javaWordEdge.MatchString(pattern.GetSval().GetSval()) {
		return pgerr.New(pgerrcode.FeatureNotSupported, `\b and \B are not supported in the pattern of RLIKE`).
			WithHint(`Write \y for the edge of a word, and \Y for no edge.`).At(Position(r.text, int(pattern.Location)))
	}
	return nil
}

func (r *respelling) pathAfter(node *pg.Node) (path jsonPath, ok bool) {
	if column := node.GetColumnRef(); column != nil {
		path, ok = r.paths[column.Location]
	}
	return path, ok
}

// of returns try_cast(column AS jsonb) #>> ARRAY['a', 'b']. Like Databricks, it gives text, also from text that holds JSON.
func (p jsonPath) of(column *pg.Node) *pg.Node {
	at := int32(p.colon.Start)
	jsonb := &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode("jsonb")}, Typemod: tryMark, Location: at}
	keys := &pg.A_ArrayExpr{Location: at}
	for _, step := range p.steps {
		keys.Elements = append(keys.Elements, pg.MakeAConstStrNode(step, at))
	}
	return pg.MakeAExprNode(pg.A_Expr_Kind_AEXPR_OP, []*pg.Node{pg.MakeStrNode("#>>")},
		&pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: column, TypeName: jsonb, Location: at}}},
		&pg.Node{Node: &pg.Node_AArrayExpr{AArrayExpr: keys}}, at)
}
