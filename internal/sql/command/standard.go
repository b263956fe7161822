package command

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// source is the text that a tree of PostgreSQL's grammar came from.
type source struct {
	whole     string // which the tree's locations refer to
	statement string
	tokens    []grammar.Token // of the statement
}

func (s source) convertOrRefuse(tree *pg.Node) any {
	command, err := s.convert(tree)
	if err != nil {
		return &Refused{err}
	}
	return command
}

func (s source) convert(tree *pg.Node) (any, error) {
	switch node := tree.Node.(type) {
	case *pg.Node_SelectStmt:
		if c := s.selectInto(tree); c != nil {
			return c, nil
		}
		query, err := s.query(tree)
		return &Select{query}, err
	case *pg.Node_ExplainStmt:
		return s.explain(node.ExplainStmt)
	case *pg.Node_InsertStmt:
		return s.insert(node.InsertStmt)
	case *pg.Node_DeleteStmt:
		return s.delete(node.DeleteStmt)
	case *pg.Node_TruncateStmt:
		return s.truncate(node.TruncateStmt)
	case *pg.Node_CopyStmt:
		return s.copy(node.CopyStmt)
	case *pg.Node_DropStmt:
		return s.drop(node.DropStmt)
	case *pg.Node_CreateSchemaStmt:
		return createSchema(node.CreateSchemaStmt)
	case *pg.Node_TransactionStmt:
		return transaction(node.TransactionStmt)
	case *pg.Node_VariableSetStmt:
		return set(node.VariableSetStmt)
	case *pg.Node_VariableShowStmt:
		return &Show{strings.ToLower(node.VariableShowStmt.Name)}, nil
	case *pg.Node_DiscardStmt:
		return discard(node.DiscardStmt), nil
	case *pg.Node_LockStmt:
		return s.lock(node.LockStmt)
	case *pg.Node_UnlistenStmt:
		return &Ignored{"UNLISTEN"}, nil
	case *pg.Node_DeclareCursorStmt:
		return s.declare(node.DeclareCursorStmt)
	case *pg.Node_FetchStmt:
		return fetch(node.FetchStmt)
	case *pg.Node_ClosePortalStmt:
		return &Close{node.ClosePortalStmt.Portalname}, nil
	case *pg.Node_PrepareStmt:
		return s.prepare(node.PrepareStmt)
	case *pg.Node_ExecuteStmt:
		return s.execute(node.ExecuteStmt), nil
	case *pg.Node_DeallocateStmt:
		return &Deallocate{node.DeallocateStmt.Name}, nil
	case *pg.Node_CreateRoleStmt:
		return createRole(node.CreateRoleStmt)
	case *pg.Node_AlterRoleStmt:
		return alterRole(node.AlterRoleStmt)
	case *pg.Node_DropRoleStmt:
		return dropRole(node.DropRoleStmt), nil
	case *pg.Node_IndexStmt:
		return s.createIndex(node.IndexStmt)
	case *pg.Node_ReindexStmt:
		return nil, unsupported("REINDEX").WithHint("Use REFRESH INDEX name FULL.")
	case *pg.Node_CreateTableAsStmt: // CREATE TABLE is an extension
		return nil, unsupported("a materialized view")
	case *pg.Node_VacuumStmt: // as is VACUUM. Files have their statistics from the start.
		return &Ignored{"ANALYZE"}, nil
	}
	return nil, s.unsupportedStatement()
}

// ErrPlainIndex refuses an index of one of PostgreSQL's kinds.
var ErrPlainIndex = unsupported("CREATE INDEX").WithHint("Use CREATE SEARCH INDEX name ON table (column).")

// createIndex takes the spelling that pg_get_indexdef gives a search index.
func (s source) createIndex(statement *pg.IndexStmt) (any, error) {
	if statement.Unique {
		return s.uniqueIndex(statement)
	} else if statement.AccessMethod != "search" {
		return &CreateIndex{Table: s.name(statement.Relation), Plain: true}, nil
	}
	plain := statement.Idxname != "" && statement.WhereClause == nil && statement.IndexIncludingParams == nil
	// The index's name stands before ON, and in a plain index the columns are a list of names.
	index := s.tokens[slices.IndexFunc(s.tokens, func(t grammar.Token) bool { return t.Kind == pg.Token_ON })-1]
	columns := s.columnList(len(statement.IndexParams))
	c := &CreateIndex{Index: Reference{Object: s.identifier(statement.Idxname, int32(index.Start))}, Table: s.name(statement.Relation),
		IfNotExists: statement.IfNotExists, Options: make(map[string]string)}
	for i, node := range statement.IndexParams {
		plain = plain && node.GetIndexElem().Name != ""
		c.Columns = append(c.Columns, s.identifier(node.GetIndexElem().Name, columns[i]))
	}
	for _, node := range statement.Options {
		c.Options[node.GetDefElem().Defname] = constantText(node.GetDefElem().Arg)
	}
	if !plain {
		return nil, ErrPlainIndex
	}
	return c, nil
}

// unsupportedStatement names the statement by its first words.
func (s source) unsupportedStatement() error {
	tokens, words := s.tokens, s.tokens[0].Text
	if len(tokens) > 1 && (tokens[0].Is("CREATE") || tokens[0].Is("ALTER") || tokens[0].Is("DROP")) {
		words += " " + tokens[1].Text
	}
	return unsupported("%s", strings.ToUpper(words))
}

func (s source) query(tree *pg.Node) (*sqlrewrite.Query, error) {
	switch statement := tree.GetSelectStmt(); {
	case statement == nil:
		return nil, unsupported("a statement other than a query in this place")
	case statement.IntoClause != nil:
		return nil, pgerr.New(pgerrcode.SyntaxError, "SELECT ... INTO is not allowed here")
	}
	return sqlrewrite.NewQuery(tree, s.whole), nil
}

func (s source) selectOf(statement *pg.SelectStmt) *sqlrewrite.Query {
	statement.Op, statement.LimitOption = pg.SetOperation_SETOP_NONE, pg.LimitOption_LIMIT_OPTION_DEFAULT
	return sqlrewrite.NewQuery(&pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: statement}}, s.whole)
}

// constantText spells an option's or a setting's value.
func constantText(node *pg.Node) string {
	switch value := node.GetNode().(type) {
	case *pg.Node_String_:
		return value.String_.Sval
	case *pg.Node_Integer:
		return strconv.Itoa(int(value.Integer.Ival))
	case *pg.Node_Float:
		return value.Float.Fval
	case *pg.Node_Boolean:
		return strconv.FormatBool(value.Boolean.Boolval)
	case *pg.Node_AStar:
		return "*"
	case *pg.Node_List:
		return strings.Join(constantTexts(value.List.Items), ",")
	case *pg.Node_TypeCast:
		return constantText(value.TypeCast.Arg)
	case *pg.Node_AConst:
		if number := value.AConst.GetIval(); number != nil {
			return strconv.Itoa(int(number.Ival))
		}
		return value.AConst.GetSval().GetSval() + value.AConst.GetFval().GetFval()
	}
	return ""
}

func constantTexts(nodes []*pg.Node) (texts []string) {
	for _, node := range nodes {
		texts = append(texts, constantText(node))
	}
	return texts
}

// uniqueIndex takes one that says no more than UNIQUE (columns) does.
func (s source) uniqueIndex(statement *pg.IndexStmt) (any, error) {
	c := &CreateIndex{Table: s.name(statement.Relation), Unique: true}
	for _, node := range statement.IndexParams {
		column := node.GetIndexElem().Name
		if column == "" || statement.WhereClause != nil || statement.NullsNotDistinct || statement.AccessMethod != "btree" {
			return nil, unsupported("this form of CREATE UNIQUE INDEX").WithHint("A key is a list of columns, and holds for all rows.")
		}
		c.Columns = append(c.Columns, sqlrewrite.Identifier{Name: column})
	}
	return c, nil
}
