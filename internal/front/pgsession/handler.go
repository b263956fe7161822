package pgsession

import (
	"context"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/wire"
)

// Handler is the wire.Handler of a database.
type Handler struct{ *db.DB }

// Open implements wire.Handler.
func (h Handler) Open(_ context.Context, client wire.Client) (wire.Session, error) {
	startup := client.Startup()
	assignments, err := parseStartupOptions(startup["options"])
	if err != nil {
		return nil, err
	}
	for key, value := range startup {
		if key != "user" && key != "database" && key != "options" {
			assignments = append(assignments, command.Assignment{Name: key, Values: []string{value}})
		}
	}
	conn, err := h.Connect(db.Login{
		Role: startup["user"], Database: startup["database"], Settings: assignments,
		ProcessID: client.ProcessID(), Address: client.RemoteAddr(), ServerAddress: client.LocalAddr(), OffersTLS: client.OffersTLS(),
		OnNotice: client.SendNotice, OnTerminate: client.Terminate,
	})
	if err != nil {
		return nil, err
	}
	s := &session{Conn: conn, client: client}
	s.reportSettings()
	return s, nil
}

// parseStartupOptions reads "-c name=value --name=value", in which a backslash protects a space.
func parseStartupOptions(options string) (assignments []command.Assignment, err error) {
	const protectedSpace = "\x00" // no startup message can hold it
	for word := range strings.FieldsSeq(strings.NewReplacer(`\\`, `\`, `\ `, protectedSpace).Replace(options)) {
		word = strings.TrimPrefix(strings.TrimPrefix(word, "--"), "-c")
		if word == "" {
			continue
		}
		name, value, found := strings.Cut(strings.ReplaceAll(word, protectedSpace, " "), "=")
		if !found {
			return nil, pgerr.New(pgerrcode.SyntaxError, "the startup option %q is not of the form -c name=value", name)
		}
		name = strings.ReplaceAll(name, "-", "_")
		assignments = append(assignments, command.Assignment{Name: name, Values: []string{value}})
	}
	return assignments, nil
}
