package web

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// question is the body of a request to /api/query.
type question struct {
	SQL        *string           `json:"sql"`
	Parameters []json.RawMessage `json:"parameters"`
	Settings   map[string]string `json:"settings"`
}

// serveQuery gives each request a connection of its own. A client that leaves cancels its statement.
func (h *Handler) serveQuery(w http.ResponseWriter, r *http.Request, login db.Login) {
	a := newAnswer(w, h.StallTimeout)
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		a.refuse(http.StatusMethodNotAllowed, malformed("a query is sent with POST"))
		return
	}
	defer h.queries.Add(-1)
	if h.queries.Add(1) > int64(h.DB.MaxConnections) {
		a.refuse(http.StatusServiceUnavailable, pgerr.New(pgerrcode.TooManyConnections, "sorry, too many clients already"))
		return
	}
	q, status, err := h.readQuestion(w, r)
	if err != nil {
		a.refuse(status, err)
		return
	}
	for name, value := range q.Settings {
		login.Settings = append(login.Settings, command.Assignment{Name: name, Values: []string{value}})
	}
	login.OnNotice = a.notice
	conn, err := h.DB.Connect(login)
	if err != nil {
		a.refuse(statusOfRefusal(w, err), err)
		return
	}
	defer conn.Close()
	err = q.run(r.Context(), conn, a)
	if isOpen, _ := conn.InBlock(); isOpen && err == nil {
		err = pgerr.New(pgerrcode.InvalidTransactionState, "the request left its transaction open, so that was rolled back").WithHint("End it with COMMIT.")
	}
	a.end(conn, err)
}

func malformed(format string, args ...any) error {
	return pgerr.New(pgerrcode.ProtocolViolation, format, args...).WithHint(`Post {"sql": "SELECT $1", "parameters": ["text"]}.`)
}

func (h *Handler) readQuestion(w http.ResponseWriter, r *http.Request) (q question, status int, _ error) {
	tooLarge := pgerr.New(pgerrcode.ProgramLimitExceeded, "a request may have %d MiB", maxQueryBytes>>20)
	if r.ContentLength > maxQueryBytes {
		return q, http.StatusRequestEntityTooLarge, tooLarge
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(h.StallTimeout)) // every connection of the server has deadlines
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxQueryBytes))
	if _, is := errors.AsType[*http.MaxBytesError](err); is {
		return q, http.StatusRequestEntityTooLarge, tooLarge
	} else if err != nil {
		return q, http.StatusBadRequest, malformed("the request could not be read: %v", err)
	}
	_ = control.SetReadDeadline(time.Time{}) // or the wait for the client's leaving would end the statement
	if !utf8.Valid(body) {
		return q, http.StatusBadRequest, pgerr.New(pgerrcode.CharacterNotInRepertoire, "the request is not in UTF-8")
	} else if err := json.Unmarshal(body, &q); err != nil {
		return q, http.StatusBadRequest, malformed("the request is not the JSON of a query: %v", err)
	} else if q.SQL == nil {
		return q, http.StatusBadRequest, malformed(`the request has no "sql"`)
	}
	return q, http.StatusOK, nil
}

func (q question) run(ctx context.Context, conn *db.Conn, a *answer) error {
	// The parser would stop at a NUL, and run the start of a statement for the whole.
	if _, err := pgvalue.ParseText(schema.Of(schema.String), *q.SQL, nil); err != nil {
		return err
	} else if len(q.Parameters) == 0 {
		return conn.Exec(ctx, *q.SQL, a)
	} else if err := conn.Prepare(ctx, "", *q.SQL, nil); err != nil {
		return err
	}
	statement, err := conn.Statement("")
	values := make([]any, len(q.Parameters))
	for i := 0; err == nil && i < len(values) && len(values) == len(statement.ParameterTypes); i++ { // Bind refuses a wrong number
		if values[i], err = parameterOf(statement.ParameterTypes[i], q.Parameters[i], &conn.Settings().Style); err != nil {
			err = pgerr.From(err).WithDetail("In parameter $%d.", i+1)
		}
	}
	if err != nil {
		return err
	} else if err := conn.Bind(ctx, "", statement, values, nil); err != nil {
		return err
	} else if statement.Columns != nil {
		_ = a.Describe(db.Shape{Columns: statement.Columns}) // it cannot fail
	}
	if _, err := conn.Run(ctx, "", 0, a); err != nil {
		return err
	}
	return conn.Sync(ctx)
}

// parameterOf reads a string as a type's text. Any other JSON is its own text, and an array can stand for one.
func parameterOf(t schema.Type, given json.RawMessage, style *pgvalue.Style) (_ any, err error) {
	text := string(given)
	var items []json.RawMessage
	switch {
	case text == "null":
		return nil, nil
	case t.Kind == schema.List && json.Unmarshal(given, &items) == nil:
		values := make([]any, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			values[i], err = parameterOf(t.Element(), items[i], style)
		}
		return values, err
	case given[0] == '"':
		_ = json.Unmarshal(given, &text) // the request has been parsed
	}
	return pgvalue.ParseText(t, text, style)
}
