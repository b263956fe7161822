package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func (s source) explain(statement *pg.ExplainStmt) (any, error) {
	query, err := s.query(statement.Query)
	c := &Explain{Query: query}
	for _, node := range statement.Options {
		option := node.GetDefElem()
		switch value := strings.ToLower(constantText(option.Arg)); {
		case option.Defname == "analyze":
			c.Analyze = !slices.Contains([]string{"false", "off", "0"}, value)
		case option.Defname == "format" && value != "text":
			return nil, unsupported("EXPLAIN in the format %s", value)
		}
	}
	return c, err
}

// InsertedRows names the table of Insert.Returning. No statement can spell it.
const InsertedRows = "inserted\x00rows"

func (s source) insert(statement *pg.InsertStmt) (any, error) {
	switch {
	case statement.OnConflictClause != nil:
		return nil, unsupported("ON CONFLICT")
	case statement.SelectStmt == nil:
		row := pg.MakeListNode([]*pg.Node{{Node: &pg.Node_SetToDefault{SetToDefault: &pg.SetToDefault{Location: nowhere}}}})
		statement.SelectStmt = &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: &pg.SelectStmt{ValuesLists: []*pg.Node{row}}}}
	}
	if rows := statement.SelectStmt.GetSelectStmt(); statement.WithClause != nil {
		if rows.WithClause != nil {
			return nil, unsupported("WITH both before and inside an INSERT")
		}
		rows.WithClause = statement.WithClause
	}
	defaulted := markDefaults(statement.SelectStmt.GetSelectStmt().GetValuesLists())
	query, err := s.query(statement.SelectStmt)
	c := &Insert{Table: s.name(statement.Relation), Query: query, Defaulted: defaulted}
	if statement.ReturningList != nil {
		rows := &pg.RangeVar{Relname: InsertedRows, Location: nowhere, Alias: cmp.Or(statement.Relation.Alias, &pg.Alias{Aliasname: statement.Relation.Relname})}
		c.Returning = s.selectOf(&pg.SelectStmt{TargetList: statement.ReturningList, FromClause: []*pg.Node{rangeNode(rows)}})
	}
	for _, node := range statement.Cols {
		if node.GetResTarget().Indirection != nil {
			return nil, unsupported("inserting into a part of a column")
		}
		c.Columns = append(c.Columns, s.identifier(node.GetResTarget().Name, node.GetResTarget().Location))
	}
	return c, err
}

// markDefaults adds the columns that Insert.Defaulted describes. DEFAULT itself is planned as NULL.
func markDefaults(rows []*pg.Node) (places []int) {
	isDefault := func(row *pg.Node, place int) bool {
		items := row.GetList().Items
		return place < len(items) && items[place].GetSetToDefault() != nil
	}
	for place := 0; len(rows) > 0 && place < len(rows[0].GetList().Items); place++ {
		if slices.ContainsFunc(rows, func(row *pg.Node) bool { return isDefault(row, place) }) {
			places = append(places, place)
		}
	}
	for _, row := range rows {
		var marks []*pg.Node
		for _, place := range places {
			mark := &pg.A_Const{Val: &pg.A_Const_Boolval{Boolval: &pg.Boolean{Boolval: isDefault(row, place)}}, Location: nowhere}
			marks = append(marks, &pg.Node{Node: &pg.Node_AConst{AConst: mark}})
		}
		row.GetList().Items = slices.Insert(row.GetList().Items, 0, marks...)
	}
	return places
}

// The hidden columns of a lake table that say where a row is.
const (
	FileColumn = "pgsearch_file"
	RowColumn  = "pgsearch_row"
)

func (s source) delete(statement *pg.DeleteStmt) (*Delete, error) {
	if statement.ReturningList != nil {
		return nil, unsupported("RETURNING in DELETE")
	}
	table := statement.Relation
	// Naming the table as a WITH query would select positions that are not its own.
	for _, node := range statement.WithClause.GetCtes() {
		if node.GetCommonTableExpr().Ctename == table.Relname && table.Schemaname == "" {
			return nil, unsupported("a WITH query named as the table to delete from")
		}
	}
	alias := table.Relname
	if table.Alias != nil {
		alias = table.Alias.Aliasname
	}
	return &Delete{Table: s.name(table), Rows: s.selectOf(&pg.SelectStmt{
		WithClause:  statement.WithClause,
		TargetList:  []*pg.Node{columnTarget(nowhere, pg.MakeStrNode(alias), pg.MakeStrNode(FileColumn)), columnTarget(nowhere, pg.MakeStrNode(alias), pg.MakeStrNode(RowColumn))},
		FromClause:  append([]*pg.Node{rangeNode(table)}, statement.UsingClause...),
		WhereClause: statement.WhereClause,
	})}, nil
}

func (s source) truncate(statement *pg.TruncateStmt) (any, error) {
	if len(statement.Relations) > 1 {
		return nil, unsupported("truncating several tables at once")
	}
	c, err := s.delete(&pg.DeleteStmt{Relation: statement.Relations[0].GetRangeVar()})
	if err == nil {
		c.Truncate = true
	}
	return c, err
}

func (s source) copy(statement *pg.CopyStmt) (any, error) {
	switch {
	case statement.Filename != "" || statement.IsProgram:
		return nil, pgerr.New(pgerrcode.InsufficientPrivilege, "COPY cannot use the server's files or programs").
			WithHint(`Use STDIN or STDOUT, as psql's \copy does.`)
	case statement.WhereClause != nil:
		return nil, unsupported("WHERE in COPY")
	}
	options := make(map[string]string)
	for _, node := range statement.Options {
		option := node.GetDefElem()
		if _, repeated := options[option.Defname]; repeated {
			return nil, pgerr.New(pgerrcode.SyntaxError, "conflicting or redundant options")
		}
		options[option.Defname] = constantText(option.Arg)
	}

	locations := s.columnList(len(statement.Attlist))
	switch {
	case statement.IsFrom:
		c := &CopyFrom{Table: s.name(statement.Relation), Options: options}
		for i, name := range constantTexts(statement.Attlist) {
			c.Columns = append(c.Columns, s.identifier(name, locations[i]))
		}
		return c, nil
	case statement.Query != nil:
		query, err := s.query(statement.Query)
		return &CopyTo{query, options}, err
	}
	rows := &pg.SelectStmt{FromClause: []*pg.Node{rangeNode(statement.Relation)}}
	for i, column := range statement.Attlist {
		rows.TargetList = append(rows.TargetList, columnTarget(locations[i], column))
	}
	if rows.TargetList == nil {
		rows.TargetList = []*pg.Node{columnTarget(nowhere, pg.MakeAStarNode())}
	}
	return &CopyTo{s.selectOf(rows), options}, nil
}

func columnTarget(location int32, path ...*pg.Node) *pg.Node {
	return pg.MakeResTargetNodeWithVal(pg.MakeColumnRefNode(path, location), location)
}

func rangeNode(table *pg.RangeVar) *pg.Node {
	return &pg.Node{Node: &pg.Node_RangeVar{RangeVar: table}}
}

func (s source) drop(statement *pg.DropStmt) (any, error) {
	first := 2 // after DROP and the kind of object
	if statement.Concurrent {
		first++
	}
	if statement.MissingOk {
		first += 2
	}
	var names []Reference
	for i, location := range s.listAt(first, len(statement.Objects)) {
		names = append(names, s.dottedName(constantTexts(statement.Objects[i].GetList().GetItems()), location))
	}
	switch statement.RemoveType {
	case pg.ObjectType_OBJECT_TABLE:
		return &DropTable{names, statement.MissingOk, statement.Behavior == pg.DropBehavior_DROP_CASCADE}, nil
	case pg.ObjectType_OBJECT_INDEX:
		return &DropIndex{names, statement.MissingOk}, nil
	case pg.ObjectType_OBJECT_SCHEMA:
		if statement.Behavior == pg.DropBehavior_DROP_CASCADE {
			return nil, unsupported("DROP SCHEMA … CASCADE").WithHint("Drop its tables first.")
		}
		return &DropSchema{constantTexts(statement.Objects), statement.MissingOk}, nil
	}
	return nil, s.unsupportedStatement()
}

func createSchema(statement *pg.CreateSchemaStmt) (any, error) {
	if statement.Authrole != nil || statement.SchemaElts != nil {
		return nil, unsupported("CREATE SCHEMA with more than a name")
	}
	return &CreateSchema{statement.Schemaname, statement.IfNotExists}, nil
}
