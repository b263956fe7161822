package db

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
)

// Prepared is a statement made by Prepare or PREPARE. It keeps no plan: each Bind plans again, with
// the tables, privileges and values of that moment.
type Prepared struct {
	statement      command.Statement // with a nil Command if it is empty
	ParameterTypes []schema.Type
	Columns        []schema.Column
}

// parameters holds a statement's parameter types, and their values if it is bound.
type parameters struct {
	types  []schema.Type
	values []any
	bound  bool
	// binary is what Bind asked for the result's columns.
	binary []bool
}

// Prepare checks and describes one statement, and keeps it under a name. The empty name can be used
// again without closing it. An OID of 0 leaves a parameter's type to be inferred.
func (c *Conn) Prepare(ctx context.Context, name, sql string, parameterOIDs []uint32) error {
	return c.call(ctx, func(ctx context.Context) error {
		if name == "" {
			c.CloseStatement(name)
		}
		statements, err := command.Parse(sql)
		if err != nil {
			return c.recordFailure(command.Censored(sql), err)
		}
		if len(statements) > 1 {
			return pgerr.New(pgerrcode.SyntaxError, "cannot insert multiple commands into a prepared statement")
		}
		return c.prepare(ctx, name, append(statements, command.Statement{})[0], parameterOIDs)
	})
}

func (c *Conn) prepare(ctx context.Context, name string, statement command.Statement, parameterOIDs []uint32) error {
	if err := c.checkRoomFor(name, statement); err != nil {
		return err
	}
	declared := make([]schema.Type, len(parameterOIDs))
	for i, oid := range parameterOIDs {
		if oid == 0 || oid == pgtype.UnknownOID {
			continue
		}
		builtin, known := schema.ByOID(oid)
		if !known {
			return pgerr.New(pgerrcode.FeatureNotSupported, "the type of parameter $%d, with OID %d, is not supported", i+1, oid)
		}
		declared[i] = builtin.Type
	}
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	p, err := c.newPortal(ctx, statement, parameters{types: declared})
	if err != nil {
		return err
	}
	defer p.close()
	types := slices.Clone(p.execution.parameters.types)
	for i := range types {
		types[i] = types[i].SQL() // one that nothing determines is text
	}
	c.statements[name] = &Prepared{statement: statement, ParameterTypes: types, Columns: p.shape.Columns}
	return nil
}

func (c *Conn) checkRoomFor(name string, statement command.Statement) error {
	if name == "" {
		return nil
	}
	if c.statements[name] != nil {
		return pgerr.New(pgerrcode.DuplicatePreparedStatement, "prepared statement %q already exists", name)
	}
	size := len(name) + len(statement.Text)
	for otherName, other := range c.statements {
		size += len(otherName) + len(other.statement.Text)
	}
	if len(c.statements) >= maxPreparedStatements || size > maxPreparedBytes {
		return pgerr.New(pgerrcode.ConfigurationLimitExceeded, "a connection may keep %d prepared statements, of %d MB together",
			maxPreparedStatements, maxPreparedBytes>>20).WithHint("Free some with DEALLOCATE.")
	}
	return nil
}

// Statement finds a prepared statement.
func (c *Conn) Statement(name string) (*Prepared, error) {
	if statement := c.statements[name]; statement != nil {
		return statement, nil
	}
	return nil, pgerr.New(pgerrcode.InvalidSQLStatementName, "prepared statement %q does not exist", name)
}

// Bind plans a statement with a value for each parameter, as a portal for Run. The empty name can be used
// again without closing it. Binary has no entry, one for all result columns, or one for each.
func (c *Conn) Bind(ctx context.Context, portalName string, statement *Prepared, values []any, binary []bool) error {
	return c.call(ctx, func(ctx context.Context) error {
		if portalName == "" {
			c.ClosePortal(portalName)
		}
		if len(values) != len(statement.ParameterTypes) {
			return pgerr.New(pgerrcode.ProtocolViolation,
				"bind message supplies %d parameters, but prepared statement requires %d", len(values), len(statement.ParameterTypes))
		}
		ctx, cancel := c.withTimeout(ctx)
		defer cancel()
		if statement.Columns == nil {
			binary = nil
		}
		p, err := c.newPortal(ctx, statement.statement, parameters{statement.ParameterTypes, values, true, binary})
		if err != nil {
			return err
		}
		p.shape.Binary = slices.Clone(binary)
		if err := cmp.Or(statement.checkSameResult(p.shape.Columns), p.shape.checkFormats()); err != nil {
			p.close()
			return err
		}
		return c.addPortal(portalName, p)
	})
}

func (s Shape) checkFormats() error {
	if len(s.Binary) > 1 && len(s.Columns) > 0 && len(s.Binary) != len(s.Columns) {
		return pgerr.New(pgerrcode.ProtocolViolation, "bind message has %d result formats but query has %d columns", len(s.Binary), len(s.Columns))
	}
	return nil
}

// checkSameResult refuses to send other types than were described. Drivers know this message,
// and prepare the statement again.
func (p *Prepared) checkSameResult(columns []schema.Column) error {
	if _, isFetch := p.statement.Command.(*command.Fetch); isFetch {
		return nil // its cursor may be declared later
	}
	if !slices.EqualFunc(p.Columns, columns, func(a, b schema.Column) bool {
		return a.Name == b.Name && a.Type.OID() == b.Type.OID()
	}) {
		return pgerr.New(pgerrcode.FeatureNotSupported, "cached plan must not change result type")
	}
	return nil
}

// Describe returns the shape of a portal's rows.
func (c *Conn) Describe(portalName string) (Shape, error) {
	p, err := c.findPortal(portalName)
	if err != nil {
		return Shape{}, err
	}
	return p.shape, nil
}

// Run runs a portal to its end, or suspends it after maxRows rows if that is not 0.
func (c *Conn) Run(ctx context.Context, portalName string, maxRows int64, out Output) (suspended bool, err error) {
	err = c.call(ctx, func(ctx context.Context) error {
		p, err := c.findPortal(portalName)
		if err != nil {
			return err
		}
		ctx, cancel := c.withTimeout(ctx)
		defer cancel()
		var tag string
		tag, suspended, err = c.advance(ctx, p, maxRows, out)
		if suspended || err != nil {
			return err
		}
		return out.Done(tag)
	})
	return suspended, err
}

// CloseStatement forgets a prepared statement, if there is one of the name.
func (c *Conn) CloseStatement(name string) { delete(c.statements, name) }
