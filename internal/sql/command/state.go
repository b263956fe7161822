package command

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func transaction(statement *pg.TransactionStmt) (any, error) {
	if statement.Chain {
		return nil, unsupported("AND CHAIN")
	}
	switch statement.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN:
		return &Begin{"BEGIN", transactionModes("", statement.Options)}, nil
	case pg.TransactionStmtKind_TRANS_STMT_START:
		return &Begin{"START TRANSACTION", transactionModes("", statement.Options)}, nil
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT:
		return &Commit{}, nil
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return &Rollback{}, nil
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		return &SetSavepoint{statement.SavepointName}, nil
	case pg.TransactionStmtKind_TRANS_STMT_RELEASE:
		return &Release{statement.SavepointName}, nil
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return &RollbackTo{statement.SavepointName}, nil
	}
	return nil, unsupported("two-phase commit")
}

// transactionModes converts ISOLATION LEVEL, READ ONLY and DEFERRABLE, which the grammar names as
// the settings that they are.
func transactionModes(prefix string, options []*pg.Node) (modes []Assignment) {
	for _, node := range options {
		option := node.GetDefElem()
		modes = append(modes, Assignment{prefix + option.Defname, []string{constantText(option.Arg)}})
	}
	return modes
}

// onlyHour is the modifier of INTERVAL '…' HOUR, a bit from PostgreSQL's datetime.h.
var onlyHour = []string{strconv.Itoa(1 << 10)}

func set(statement *pg.VariableSetStmt) (any, error) {
	c := &Set{Tag: "SET", Local: statement.IsLocal,
		Assignments: []Assignment{{strings.ToLower(statement.Name), constantTexts(statement.Args)}}}
	switch {
	case statement.Kind == pg.VariableSetKind_VAR_RESET_ALL:
		return &ResetAll{}, nil
	case statement.Kind == pg.VariableSetKind_VAR_RESET:
		c.Tag = "RESET"
	case statement.Name == "TRANSACTION":
		c.Assignments, c.Local = transactionModes("", statement.Args), true
	case statement.Name == "SESSION CHARACTERISTICS":
		c.Assignments = transactionModes("default_", statement.Args)
	case statement.Kind == pg.VariableSetKind_VAR_SET_MULTI, statement.Kind == pg.VariableSetKind_VAR_SET_CURRENT:
		return nil, unsupported("this form of SET")
	case len(statement.Args) == 1 && statement.Args[0].GetTypeCast() != nil:
		// SET TIME ZONE INTERVAL counts east of Greenwich, unlike the same offset as a string.
		span := c.Assignments[0].Values[0]
		if _, err := strconv.ParseFloat(span, 64); err == nil && slices.Equal(constantTexts(statement.Args[0].GetTypeCast().TypeName.Typmods), onlyHour) {
			span += " hours"
		}
		c.Assignments[0].Values[0] = "INTERVAL '" + span + "'"
	}
	return c, nil
}

func discard(statement *pg.DiscardStmt) any {
	switch statement.Target {
	case pg.DiscardMode_DISCARD_ALL:
		return &DiscardAll{}
	case pg.DiscardMode_DISCARD_TEMP:
		return &DiscardTemporary{}
	}
	return &Ignored{strings.ReplaceAll(statement.Target.String(), "_", " ")}
}

// Bits of DeclareCursorStmt.Options, from PostgreSQL's parsenodes.h.
const (
	cursorBinary = 0x01
	cursorHold   = 0x20
)

func (s source) declare(statement *pg.DeclareCursorStmt) (any, error) {
	query, err := s.query(statement.Query)
	return &Declare{Name: statement.Portalname, Query: query,
		Hold: statement.Options&cursorHold != 0, Binary: statement.Options&cursorBinary != 0}, err
}

func fetch(statement *pg.FetchStmt) (any, error) {
	if statement.Direction != pg.FetchDirection_FETCH_FORWARD || statement.HowMany < 0 {
		return nil, pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, "cursor can only scan forward")
	}
	c := &Fetch{Name: statement.Portalname, Count: statement.HowMany, Move: statement.Ismove}
	if c.Count >= math.MaxInt32 { // the parser's form of ALL
		c.Count = math.MaxInt64
	}
	return c, nil
}

func (s source) prepare(statement *pg.PrepareStmt) (any, error) {
	inner, err := s.convert(statement.Query)
	c := &Prepare{Name: statement.Name, Statement: Statement{inner, s.statement}}
	for _, node := range statement.Argtypes {
		declared := node.GetTypeName()
		name := constantText(declared.Names[len(declared.Names)-1])
		if declared.ArrayBounds != nil {
			name = "_" + name
		}
		builtin, known := schema.ByName(name)
		if !known {
			return nil, pgerr.New(pgerrcode.UndefinedObject, "type %q does not exist", name)
		}
		c.ParameterOIDs = append(c.ParameterOIDs, builtin.OID)
	}
	return c, err
}

func (s source) execute(statement *pg.ExecuteStmt) any {
	c, values := &Execute{Name: statement.Name, Count: len(statement.Params)}, new(pg.SelectStmt)
	for _, argument := range statement.Params {
		values.TargetList = append(values.TargetList, pg.MakeResTargetNodeWithVal(argument, nowhere))
	}
	if values.TargetList != nil {
		c.Arguments = s.selectOf(values)
	}
	return c
}
