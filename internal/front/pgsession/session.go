// Package pgsession is the front for PostgreSQL's clients: it turns the calls of package wire into
// those of a db.Conn, and has no rules of its own.
package pgsession

import (
	"context"

	"github.com/pgsearch/pgsearch/internal/db"
	"github.com/pgsearch/pgsearch/internal/db/settings"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
	"github.com/pgsearch/pgsearch/wire"
)

// session is a wire.Session.
type session struct {
	*db.Conn
	client wire.Client
	// reported holds the settings as the client last heard them.
	reported *settings.Profile
}

func (s *session) reportSettings() {
	current := s.Settings()
	current.Report(s.reported, s.client.SendParameter)
	s.reported = current
}

func (s *session) Query(ctx context.Context, sql string) error {
	defer s.reportSettings()
	s.CloseStatement("")
	s.ClosePortal("")
	return s.Exec(ctx, sql, output{s.client})
}

func (s *session) Parse(ctx context.Context, name, sql string, parameterOIDs []uint32) error {
	return s.Prepare(ctx, name, sql, parameterOIDs)
}

func (s *session) DescribeStatement(_ context.Context, name string) ([]uint32, wire.Result, error) {
	statement, err := s.Statement(name)
	if err != nil {
		return nil, wire.Result{}, err
	}
	oids := make([]uint32, len(statement.ParameterTypes))
	for i, t := range statement.ParameterTypes {
		oids[i] = t.OID()
	}
	return oids, wire.Result{Columns: statement.Columns}, nil
}

func (s *session) Bind(ctx context.Context, portal, name string, sent []wire.Parameter, binary []bool) error {
	statement, err := s.Statement(name)
	if err != nil {
		return err
	}
	types, values := statement.ParameterTypes, make([]any, len(sent))
	for i, parameter := range sent {
		switch {
		case parameter.Data == nil || len(sent) != len(types): // Conn.Bind refuses a wrong number
		case parameter.Binary:
			values[i], err = pgvalue.ParseBinary(types[i], parameter.Data)
		default:
			values[i], err = pgvalue.ParseText(types[i], string(parameter.Data), &s.Settings().Style)
		}
		if err != nil {
			return pgerr.From(err).WithDetail("In parameter $%d.", i+1)
		}
	}
	return s.Conn.Bind(ctx, portal, statement, values, binary)
}

func (s *session) DescribePortal(_ context.Context, name string) (wire.Result, error) {
	shape, err := s.Describe(name)
	return resultOf(shape), err
}

func (s *session) Execute(ctx context.Context, portal string, maxRows int64) error {
	defer s.reportSettings()
	suspended, err := s.Run(ctx, portal, maxRows, output{s.client})
	if suspended {
		return s.client.SendSuspended()
	}
	return err
}

func (s *session) Sync(ctx context.Context) error {
	defer s.reportSettings()
	return s.Conn.Sync(ctx)
}

func (s *session) Fail(error) {
	defer s.reportSettings()
	s.Conn.Fail()
}

func (s *session) Status() byte {
	switch open, failed := s.InBlock(); {
	case failed:
		return 'E'
	case open:
		return 'T'
	}
	return 'I'
}

func resultOf(shape db.Shape) wire.Result {
	return wire.Result{Columns: shape.Columns, Binary: shape.Binary}
}

// output is a client as a db.Output and a db.Copier.
type output struct{ wire.Client }

func (o output) Describe(shape db.Shape) error { return o.SendDescription(resultOf(shape)) }

func (o output) Rows(w db.Window) error {
	return o.SendRows(wire.Result{Columns: w.Columns, Binary: w.Binary, Notation: w.Notation}, w.Batch, w.From, w.To, w.Zone)
}

func (o output) Done(tag string) error { return o.SendComplete(tag) }
