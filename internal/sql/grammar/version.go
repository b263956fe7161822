package grammar

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// PostgreSQL's grammar has no place for `t VERSION AS OF 12` or `(DESCRIBE HISTORY t)`, and none of its
// valid statements has those words. The parser is shown `t` and `(TABLE t)`, and what was cut is then put
// into the table's node: after a mark, in Relpersistence, which says nothing of a table that is read.
const constantMark, parameterMark, momentMark, historyMark, detailMark = "=", "$", "@", "#", "?"

// IsDetail reports whether a table stands for its DESCRIBE DETAIL.
func IsDetail(table *pg.RangeVar) bool { return table.Relpersistence == detailMark }

// HistoryOf reports whether a table stands for its DESCRIBE HISTORY, and returns the LIMIT of that.
func HistoryOf(table *pg.RangeVar) (limit int, ok bool) {
	digits, ok := strings.CutPrefix(table.Relpersistence, historyMark)
	if digits == "" || !ok {
		return math.MaxInt, ok
	}
	limit, _ = strconv.Atoi(digits) // descriptionAt has checked them
	return limit, true
}

// VersionOf returns the string constant or the parameter of a table's VERSION AS OF, or nil.
func VersionOf(table *pg.RangeVar) *pg.Node {
	if version, ok := strings.CutPrefix(table.Relpersistence, constantMark); ok {
		return pg.MakeAConstStrNode(version, table.Location)
	} else if digits, ok := strings.CutPrefix(table.Relpersistence, parameterMark); ok {
		number, _ := strconv.ParseInt(digits, 10, 32) // one that is too large stays too large
		return pg.MakeParamRefNode(int32(number), table.Location)
	}
	return nil
}

type versionClause struct {
	first Token
	// marked is what goes into the table's node.
	marked string
}

// versionClauses has a statement's clauses by the location of the name before each.
type versionClauses map[int32]versionClause

// cutVersions returns the tokens that the parser is to see, and the clauses. Moments has the expression
// of each TIMESTAMP AS OF as a query, for readMoments.
func cutVersions(tokens []Token) (rest []Token, _ versionClauses, moments []Token) {
	clauses, from := versionClauses{}, 0
	for i := 1; i+2 < len(tokens); i++ {
		if marked, nameEnd, end := descriptionAt(tokens, i); end > 0 && i > from {
			clauses[int32(tokens[i+2].Start)] = versionClause{tokens[i], marked}
			rest = append(append(rest, tokens[from:i]...), Token{Kind: pg.Token_TABLE, Text: "TABLE", Start: tokens[i].Start, Keyword: true})
			rest, from = append(rest, tokens[i+2:nameEnd]...), end
			continue
		}
		word, start := tokens[i-1], i-1
		if start > 1 && tokens[start-1].Kind == pg.Token_FOR {
			start--
		}
		if tokens[i].Kind != pg.Token_AS || tokens[i+1].Kind != pg.Token_OF || start <= from || !isName(tokens[start-1]) {
			continue
		}
		marked, length := momentMark, 0
		if word.Is("VERSION") || word.Is("SYSTEM_VERSION") {
			marked, length = versionAt(tokens[i+2:])
		} else if word.startsMoment {
			length = momentLength(tokens[i+2:])
		}
		if length == 0 {
			continue
		} else if marked == momentMark {
			moments = append(moments, Token{Kind: pg.Token_ASCII_59, Text: ";", Start: word.Start}, Token{Kind: pg.Token_SELECT, Text: "SELECT", Start: word.Start + 1})
			moments = append(moments, tokens[i+2:i+2+length]...)
		}
		clauses[int32(tokens[nameStart(tokens, start-1)].Start)] = versionClause{tokens[start], marked}
		rest, from = append(rest, tokens[from:start]...), i+2+length
	}
	if from == 0 {
		return tokens, nil, nil
	}
	return append(rest, tokens[from:]...), clauses, moments
}

// readMoments puts into the clauses of TIMESTAMP AS OF their expressions, which the queries select in order.
func (c versionClauses) readMoments(text string, queries []Token, respelled *respelling) error {
	if queries == nil {
		return nil
	}
	trees, err := parseShown(text, queries, nil, respelled)
	for _, location := range slices.Sorted(maps.Keys(c)) {
		clause := c[location]
		if clause.marked != momentMark || err != nil {
			continue
		} else if len(trees) == 0 || len(trees[0].GetSelectStmt().GetTargetList()) != 1 {
			return errSyntaxAt(text, clause.first)
		}
		clause.marked, err = markMoment(trees[0].GetSelectStmt().TargetList[0].GetResTarget().Val)
		c[location], trees = clause, trees[1:]
	}
	return err
}

// nameStart returns the place of the first part of the dotted name whose last part is at a place, and nameEnd the place after the last.
func nameStart(tokens []Token, last int) int {
	for last >= 2 && tokens[last-1].Is(".") {
		last -= 2
	}
	return last
}

func nameEnd(tokens []Token, first int) int {
	for tokenAt(tokens, first+1).Is(".") && isName(tokenAt(tokens, first+2)) {
		first += 2
	}
	return first + 1
}

// descriptionAt finds where the name and the whole end, if tokens[i] starts a DESCRIBE HISTORY or DETAIL in
// parentheses. Otherwise end is 0.
func descriptionAt(tokens []Token, i int) (marked string, afterName, end int) {
	if tokens[i-1].Kind != pg.Token_ASCII_40 || !tokens[i].Is("DESCRIBE") && !tokens[i].Is("DESC") || !isName(tokens[i+2]) {
		return "", 0, 0
	}
	afterName = nameEnd(tokens, i+2)
	switch end = afterName; {
	case tokens[i+1].Is("DETAIL"):
		marked = detailMark
	case tokens[i+1].Is("HISTORY"):
		marked = historyMark
		if _, err := strconv.Atoi(tokenAt(tokens, end+1).Text); err == nil && tokens[end].Is("LIMIT") {
			marked, end = historyMark+tokens[end+1].Text, end+2
		}
	}
	if marked == "" || !tokenAt(tokens, end).Is(")") {
		return "", 0, 0
	}
	return marked, afterName, end
}

func isName(t Token) bool { return t.Keyword || t.Kind == pg.Token_IDENT || t.Kind == pg.Token_UIDENT }

func isNumber(t Token) bool { return t.Kind == pg.Token_ICONST || t.Kind == pg.Token_FCONST }

// versionAt reads the version that tokens start with, and counts its tokens: 0 if there is none.
func versionAt(tokens []Token) (marked string, length int) {
	switch first := tokens[0]; {
	case isNumber(first):
		return constantMark + first.Text, 1
	case first.Is("-") && len(tokens) > 1 && isNumber(tokens[1]):
		return constantMark + "-" + tokens[1].Text, 2
	case first.Kind == pg.Token_PARAM:
		return first.Text, 1
	}
	if version, ok := tokens[0].StringValue(); ok {
		return constantMark + version, 1
	}
	return "", 0
}

// attach puts clauses into the tables that a node reads.
func (c versionClauses) attach(node proto.Message) {
	var items []*pg.Node
	switch node := node.(type) {
	case *pg.SelectStmt:
		items = node.FromClause
	case *pg.JoinExpr:
		items = []*pg.Node{node.Larg, node.Rarg}
	case *pg.RangeTableSample:
		items = []*pg.Node{node.Relation}
	case *pg.DeleteStmt:
		items = node.UsingClause
	case *pg.CopyStmt:
		if !node.IsFrom {
			c.attachTo(node.Relation)
		}
	}
	for _, item := range items {
		c.attachTo(item.GetRangeVar())
	}
}

func (c versionClauses) attachTo(table *pg.RangeVar) {
	if clause, ok := c[table.GetLocation()]; ok && table != nil {
		table.Relpersistence = clause.marked
		delete(c, table.Location)
	}
}

// refuseOn fails if a node, whose parent has been through attach, is a table with a clause left over.
func (c versionClauses) refuseOn(node proto.Message, text string) error {
	if table, ok := node.(*pg.RangeVar); ok {
		if clause, ok := c[table.Location]; ok {
			return pgerr.New(pgerrcode.FeatureNotSupported, "a version of a table can only be read").
				WithHint("Leave out AS OF to change the table as it is.").At(Position(text, clause.first.Start))
		}
	}
	return nil
}

// refuseStray fails if a clause did not follow a table's name.
func (c versionClauses) refuseStray(text string) error {
	if len(c) == 0 {
		return nil
	}
	first := c[slices.Min(slices.Collect(maps.Keys(c)))].first
	return errSyntaxAt(text, first).WithHint("VERSION AS OF and TIMESTAMP AS OF come right after the name of a table, before its alias.")
}
