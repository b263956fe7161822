package web

import (
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// answer is a db.Output that writes JSON Lines.
type answer struct {
	writer       http.ResponseWriter
	stallTimeout time.Duration
	started      time.Time
	pending      []byte
	encoders     []pgvalue.Encoder
	tag          string
	rows         int64

	mutex   sync.Mutex // notices may come from any goroutine
	notices []string
}

func newAnswer(w http.ResponseWriter, stallTimeout time.Duration) *answer {
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("Cache-Control", "no-store")
	return &answer{writer: w, stallTimeout: stallTimeout, started: time.Now(), notices: []string{}}
}

var errClientGone = pgerr.New(pgerrcode.ConnectionFailure, "the client has left, or has stopped reading")

type object = map[string]any

func (a *answer) add(line object) {
	text, _ := json.Marshal(line) // it has nothing that can fail
	a.pending = append(append(a.pending, text...), '\n')
}

// Describe implements db.Output.
func (a *answer) Describe(shape db.Shape) error {
	names, types := []string{}, []string{}
	for _, column := range shape.Columns {
		names, types = append(names, column.Name), append(types, column.Type.String())
	}
	a.add(object{"columns": names, "types": types})
	a.encoders = nil
	return nil
}

// Rows implements db.Output.
func (a *answer) Rows(w db.Window) (err error) {
	for _, column := range w.Columns[len(a.encoders):] {
		a.encoders = append(a.encoders, pgfunc.NewJSONEncoder(column.Type, w.Style))
	}
	for row := w.From; row < w.To; row++ {
		line := append(a.pending, '[') //nolint:gocritic // a row that fails must leave no part of itself
		for i, encode := range a.encoders {
			if i > 0 {
				line = append(line, ',')
			}
			if line, err = encode(line, w.Batch.Columns[i], row); err != nil {
				return err
			}
		}
		a.pending = append(line, "]\n"...) //nolint:gocritic // as above
		a.rows++
	}
	return nil
}

// AwaitRoom implements db.Output.
func (a *answer) AwaitRoom() error {
	control := http.NewResponseController(a.writer)
	_ = control.SetWriteDeadline(time.Now().Add(a.stallTimeout)) // every connection of the server has deadlines
	defer control.SetWriteDeadline(time.Time{})                  //nolint:errcheck // likewise
	_, err := a.writer.Write(a.pending)
	if a.pending = a.pending[:0]; err == nil {
		err = control.Flush()
	}
	if err != nil {
		return errClientGone
	}
	return nil
}

// Done implements db.Output.
func (a *answer) Done(tag string) error {
	a.tag = tag
	return nil
}

func (a *answer) notice(_ string, notice *pgerr.Error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if len(a.notices) < maxNotices {
		a.notices = append(a.notices, notice.Message)
	}
}

// refuse answers a request that ran nothing.
func (a *answer) refuse(status int, err error) {
	a.writer.WriteHeader(status)
	a.end(nil, err)
}

// end writes the last line.
func (a *answer) end(conn *db.Conn, err error) {
	if err != nil {
		failure := pgerr.From(err)
		a.add(object{"error": struct {
			Code     string `json:"sqlstate"`
			Message  string `json:"message"`
			Detail   string `json:"detail,omitempty"`
			Hint     string `json:"hint,omitempty"`
			Position int    `json:"position,omitempty"`
		}{failure.Code, failure.Message, failure.Detail, failure.Hint, failure.Position}})
	} else {
		a.mutex.Lock()
		a.add(object{"done": object{
			"tag": a.tag, "rows": a.rows, "milliseconds": float64(time.Since(a.started).Microseconds()) / 1000, "scans": scansOf(conn), "notices": a.notices,
		}})
		a.mutex.Unlock()
	}
	_ = a.AwaitRoom() // there is nobody left to tell
}

func scansOf(conn *db.Conn) []object {
	scans := []object{}
	for _, s := range conn.LastScans() {
		scan := object{"table": s.String(), "indexes": append([]string{}, s.IndexesUsed...), "why_no_index": append([]string{}, s.WhyNoIndex...)}
		if !s.IsConcealed {
			scan["files_read"], scan["files_total"], scan["bytes_read"], scan["table_bytes"] = s.FilesRead, s.FilesTotal, s.BytesRead, s.BytesTotal
		}
		scans = append(scans, scan)
	}
	return scans
}
