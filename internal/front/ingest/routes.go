package ingest

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// exchange is one request and its answer.
type exchange struct {
	receiver *Receiver
	writer   http.ResponseWriter
	request  *http.Request
	conn     *db.Conn
	table    string
}

// The paths of each protocol, under a table's or by themselves.
const (
	otlpPath = "v1/logs"
	lokiPath = "loki/api/v1/push"
	bulkPath = "_bulk"
	grpcPath = "opentelemetry.proto.collector.logs.v1.LogsService/Export"
)

// segments tolerates doubled and trailing slashes, which come of joining a base URL and a path.
func segments(r *http.Request) []string {
	parts := strings.FieldsFunc(r.URL.EscapedPath(), func(c rune) bool { return c == '/' })
	for i, part := range parts {
		parts[i], _ = url.PathUnescape(part) // it has just been escaped
	}
	return parts
}

// Takes reports whether a request is for Serve.
func Takes(r *http.Request) bool {
	parts := segments(r)
	path := strings.Join(parts, "/")
	return len(parts) > 1 && parts[0] == "ingest" || path == otlpPath || path == lokiPath || path == bulkPath || path == grpcPath
}

// Serve answers a request that it Takes, with the rights of a connection.
func (r *Receiver) Serve(w http.ResponseWriter, request *http.Request, conn *db.Conn) {
	x := &exchange{receiver: r, writer: w, request: request, conn: conn, table: cmp.Or(request.Header.Get("table"), DefaultTable)}
	parts := segments(request)
	if parts[0] == "ingest" {
		x.table, parts = parts[1], parts[2:]
	}
	path := strings.Join(parts, "/")
	switch sends := request.Method == http.MethodPost || request.Method == http.MethodPut; {
	case path == "" && sends:
		x.serveLines()
	case path == "ready": // Loki's
		_, _ = w.Write([]byte("ready\n"))
	case path != otlpPath && path != lokiPath && path != grpcPath:
		x.serveElastic(parts, sends)
	case !sends:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "logs are sent with POST", http.StatusMethodNotAllowed)
	case path == otlpPath:
		x.serveOTLP()
	case path == lokiPath:
		x.serveLoki()
	default:
		x.serveGRPC()
	}
}

func (x *exchange) store(protocol string, decode func(*Intake) error) (Receipt, error) {
	receipt, err := x.receiver.Store(x.request.Context(), x.conn, Load{Protocol: protocol, Table: x.table, Decode: decode})
	if receipt.Status == http.StatusServiceUnavailable {
		x.writer.Header().Set("Retry-After", "1")
	}
	return receipt, err
}

// statusOf gives 503, which every shipper retries, unless the same request would surely fail again.
func statusOf(err error) int {
	switch code := pgerr.Code(err); {
	case err == nil:
		return http.StatusOK
	case errors.Is(err, fs.ErrPermission), code == pgerrcode.UndefinedTable: // the server's own access, and a table just dropped
	case code == pgerrcode.InsufficientPrivilege, code == pgerrcode.ReadOnlySQLTransaction:
		return http.StatusForbidden
	case pgerrcode.IsProgramLimitExceeded(code):
		return http.StatusRequestEntityTooLarge
	case db.IsLasting(err), pgerrcode.IsSyntaxErrororAccessRuleViolation(code):
		return http.StatusBadRequest
	}
	return http.StatusServiceUnavailable
}

// describe is an error as a shipper's log should show it.
func describe(err error) string {
	failure := pgerr.From(err)
	return strings.ToValidUTF8(strings.TrimSpace(failure.Message+" (SQLSTATE "+failure.Code+"). "+failure.Hint), "?")
}

func (x *exchange) mediaType() string {
	kind, _, _ := mime.ParseMediaType(x.request.Header.Get("Content-Type"))
	return kind
}

func (x *exchange) client() string {
	host, _, _ := net.SplitHostPort(x.request.RemoteAddr)
	return host
}

func (x *exchange) reply(status int, contentType string, body []byte) {
	x.writer.Header().Set("Content-Type", contentType)
	x.writer.WriteHeader(status)
	_, _ = x.writer.Write(body) // a sender that has left will send again
}

func (x *exchange) replyJSON(status int, value any) {
	body, _ := json.Marshal(value) // it has nothing that can fail
	x.reply(status, "application/json", append(body, '\n'))
}
