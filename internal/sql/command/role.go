package command

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func createRole(statement *pg.CreateRoleStmt) (any, error) {
	c := &DefineRole{Name: statement.Role, Create: true}
	if statement.StmtType == pg.RoleStmtType_ROLESTMT_USER {
		c.Login = new(true)
	}
	err := c.setOptions(statement.Options)
	if c.Login == nil { // a password implies LOGIN, its only use here
		c.Login = new(c.Password != nil)
	}
	return c, err
}

func alterRole(statement *pg.AlterRoleStmt) (any, error) {
	c := &DefineRole{Name: statement.Role.Rolename}
	if statement.Role.Roletype == pg.RoleSpecType_ROLESPEC_PUBLIC {
		c.Name = "public"
	}
	return c, c.setOptions(statement.Options)
}

func (c *DefineRole) setOptions(options []*pg.Node) error {
	for _, node := range options {
		option := node.GetDefElem()
		switch enabled := option.Arg.GetBoolean(); {
		case option.Arg.GetParamRef() != nil: // which only this build of the parser lets through
			return pgerr.New(pgerrcode.SyntaxError, "a role's options cannot be parameters")
		case option.Defname == "password":
			c.Password = new(constantText(option.Arg))
		case option.Defname == "superuser":
			c.Superuser = new(enabled.GetBoolval())
		case option.Defname == "canlogin":
			c.Login = new(enabled.GetBoolval())
		case option.Defname == "inherit":
			c.Inherit = new(enabled.GetBoolval())
		case option.Defname == "addroleto" && c.Create:
			c.MemberOf = roleNames(option.Arg.GetList().Items)
		case option.Defname == "rolemembers" && c.Create:
			c.Members = roleNames(option.Arg.GetList().Items)
		case enabled != nil && !enabled.Boolval: // it asks for what every role has already
		default:
			return unsupported("the role option %s", option.Defname).WithHint("Roles take PASSWORD, LOGIN, SUPERUSER, INHERIT and IN ROLE.")
		}
	}
	return nil
}

func dropRole(statement *pg.DropRoleStmt) any {
	return &DropRole{IfExists: statement.MissingOk, Names: roleNames(statement.Roles)}
}

func roleNames(nodes []*pg.Node) (names []string) {
	for _, node := range nodes {
		names = append(names, node.GetRoleSpec().Rolename)
	}
	return names
}

// changeAttributes leaves any other ALTER ROLE to PostgreSQL's grammar.
func (r *reader) changeAttributes() any {
	if len(r.tokens) < 4 || !r.tokens[2].Is("ATTRIBUTES") || !r.tokens[3].Is("(") {
		return nil
	}
	c := &ChangeAttributes{Role: r.role()}
	if !r.labels("ATTRIBUTES", &c.Labels) {
		r.failExpecting("SET or UNSET")
	}
	return c
}

func (r *reader) role() string { return r.identifier().Name }
