package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/lake/store/storetest"
	"github.com/pgsearch/pgsearch/internal/server"
	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

func withSenders(c *server.Config) {
	c.Web, c.Syslog, c.HTTP = "127.0.0.1:0", "127.0.0.1:0", "127.0.0.1:0"
}

type webReply struct {
	status int
	header http.Header
	body   string
}

// call takes headers as names and values in turn.
func call(t *testing.T, method, url, body string, headers ...string) webReply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return webReply{response.StatusCode, response.Header, string(text)}
}

func post(t *testing.T, want int, url, body string, headers ...string) string {
	t.Helper()
	reply := call(t, http.MethodPost, url, body, headers...)
	require.Equal(t, want, reply.status, reply.body)
	return reply.body
}

func metricsOf(t *testing.T, s *servertest.Server) string {
	return call(t, http.MethodGet, "http://"+s.HTTPAddr().String()+"/metrics", "").body
}

const (
	jsonType = "application/json"
	logRows  = "SELECT extract(epoch FROM event_time)::bigint, level, message, source, fields FROM %s ORDER BY message"
)

func TestLinesOverHTTPMakeASearchableTable(t *testing.T) {
	s := servertest.Start(t, withSenders)
	url, conn := s.WebURL()+"/ingest/ops.x%22;%20DROP", s.Connect()
	require.JSONEq(t, `{"rows": 2, "untimed": 0}`, post(t, http.StatusOK, url+"?join&timezone=Europe/Berlin&source=cron",
		gzippedLog(t, "2024-03-05 11:11:12 ERROR a\r\n\tat b\r\n"+`{"ts":1709633473,"msg":"c","user":"ann"}`), "Content-Encoding", "gzip"))
	post(t, http.StatusOK, url, `{"ts":1709633474,"msg":"d","service":"api"}`)
	require.Equal(t, []string{
		"1709633472|ERROR|2024-03-05 11:11:12 ERROR a\n\tat b|cron|NULL", `1709633473|NULL|c|cron|{"user": "ann"}`, `1709633474|NULL|d|api|{"service": "api"}`,
	}, conn.Lines(fmt.Sprintf(logRows, `ops."x""; DROP"`)))
	require.Equal(t, "1", conn.Line("SELECT count(*) FROM pgsearch.indexes"))

	require.Contains(t, post(t, http.StatusBadRequest, url+"?timezone=Nowhere", "x"), "22023")
	post(t, http.StatusBadRequest, url, "not gzip", "Content-Encoding", "gzip")
	post(t, http.StatusBadRequest, s.WebURL()+"/ingest/..%2Fout", "x")
	conn.Run("CREATE TABLE prices (amount int)")
	post(t, http.StatusBadRequest, s.WebURL()+"/ingest/prices", "x")
}

func TestARecordWithABadFieldIsKeptAndCounted(t *testing.T) {
	s := servertest.Start(t, withSenders)
	base := s.WebURL() + "/ingest/logs"
	require.Equal(t, "{}", post(t, http.StatusOK, base+"//v1/logs/", `{"resourceLogs":[{"scopeLogs":[{"logRecords":[
		{"timeUnixNano":"soon","observedTimeUnixNano":1709633472000000000,"severityNumber":14,"body":{"stringValue":"a"},"spanId":"xyz","unknown":1,
		 "traceId":"5B8EFFF798038103D269B633813FC60C","attributes":[{"key":"n","value":{"intValue":"9007199254740993"}}]}]}],
		"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"api"}}]}}]}`, "Content-Type", "application/json; charset=utf-8"))
	post(t, http.StatusNoContent, base+"/loki/api/v1/push", `{"streams":[{"stream":{"job":"web"},"values":[["soon","{\"ts\":1709633473,\"msg\":\"b\"}",{"k":"v"}]]}]}`,
		"Content-Type", jsonType)
	require.Equal(t, []string{
		`1709633472|warn|a|api|{"n": 9007199254740993, "span_id": "xyz", "trace_id": "5b8efff798038103d269b633813fc60c", "service.name": "api", "timeUnixNano": "soon"}`,
		`1709633473|NULL|b|web|{"k": "v", "job": "web", "timestamp": "soon"}`,
	}, s.Connect().Lines(fmt.Sprintf(logRows, "logs")))
	require.Contains(t, metricsOf(t, s), `pgsearch_ingest_malformed_rows_total{protocol="loki"} 1`)

	require.Contains(t, post(t, http.StatusBadRequest, base+"/v1/logs", "[", "Content-Type", jsonType), `"code":3`)
	post(t, http.StatusBadRequest, base+"/v1/logs", "\x0a\x7f", "Content-Type", "application/x-protobuf")
	post(t, http.StatusOK, base+"/v1/logs", "", "Content-Type", "application/x-protobuf")
}

func protobufField(number protowire.Number, parts ...string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), strings.Join(parts, "")))
}

// No package of these shippers is to be had. The requests and the bytes that they look for are those of their source.
func TestTheHandshakesOfShippers(t *testing.T) {
	s := servertest.Start(t, withSenders)
	base := s.WebURL() + "/ingest/logs"
	for request, want := range map[string]string{
		"GET ": `"number":"8.`, "GET /": `"build_flavor":"default"`, "HEAD /": "", "GET /_license": `"status":"active"`, "GET /_xpack": `"features"`,
		"HEAD /_index_template/filebeat": "", "PUT /_ilm/policy/filebeat": "acknowledged", "GET /_ingest/pipeline/p": "{",
		"GET /_cluster/health": `"green"`, "GET /ready": "ready",
	} {
		method, path, _ := strings.Cut(request, " ")
		reply := call(t, method, base+path, "")
		require.Equal(t, http.StatusOK, reply.status, request)
		require.Contains(t, reply.body, want, request)
		require.Equal(t, "Elasticsearch", reply.header.Get("X-Elastic-Product"))
	}

	const document = `{"@timestamp":"2024-03-05T10:11:12.000Z","message":"%s","host":{"name":"web"}}` + "\n"
	fluentBit := post(t, http.StatusOK, base+"/_bulk", `{"create":{"_index":"fluent-bit"}}`+"\n"+fmt.Sprintf(document, "a"), "Content-Type", "application/x-ndjson")
	require.Contains(t, fluentBit, `"errors":false,"items":[{"create":{"status":201`)
	logstash := post(t, http.StatusOK, base+"/app/_bulk?filter_path=errors,items.*.error,items.*.status",
		gzippedLog(t, `{"delete":{"_id":"1"}}`+"\n"+`{"index":{"_id":null}}`+"\n"+fmt.Sprintf(document, "b")), "Content-Encoding", "gzip")
	require.Regexp(t, `"errors":true,"items":\[{"delete":{"status":400,"error":{.*}}},{"index":{"status":201`, logstash)
	post(t, http.StatusBadRequest, base+"/_bulk", `{"index":{}}`+"\n"+fmt.Sprintf(document, "lost")+"no action\n")

	seconds := string(protowire.AppendVarint([]byte{8}, 1709633472))
	vector := protobufField(1, protobufField(1, `{app="a \"b\"", level="warn"}`),
		protobufField(2, protobufField(1, seconds), protobufField(2, "c"), protobufField(3, protobufField(1, "k"), protobufField(2, "v"))))
	post(t, http.StatusNoContent, base+"/loki/api/v1/push", string(snappy.Encode(nil, []byte(vector))),
		"Content-Type", "application/x-protobuf", "Content-Encoding", "snappy", "X-Scope-OrgID", "team")

	require.Equal(t, []string{
		`1709633472|NULL|a|web|{"host": {"name": "web"}, "_index": "fluent-bit"}`, `1709633472|NULL|b|web|{"host": {"name": "web"}, "_index": "app"}`,
		`1709633472|warn|c|a "b"|{"k": "v", "app": "a \"b\"", "level": "warn", "tenant": "team"}`,
	}, s.Connect().Lines(fmt.Sprintf(logRows, "logs")))
}

func TestSendersHaveLoginsAndPrivileges(t *testing.T) {
	s := servertest.Start(t, withSenders)
	url := s.WebURL() + "/ingest/logs"
	post(t, http.StatusForbidden, url, "x", "Host", "rebound.example")
	post(t, http.StatusForbidden, url, "x", "Origin", "http://other.example")
	post(t, http.StatusOK, url, "first")

	admin := s.Connect()
	admin.Run("ALTER ROLE pgsearch PASSWORD 'admin'", "CREATE ROLE shipper PASSWORD 'secret'")
	as := func(login string) string { return strings.Replace(url, "://", "://"+login+"@", 1) }
	post(t, http.StatusUnauthorized, url, "x")
	post(t, http.StatusUnauthorized, as("shipper:wrong"), "x")
	post(t, http.StatusForbidden, as("shipper:secret"), "x")
	admin.Run("GRANT INSERT ON logs TO shipper")
	post(t, http.StatusOK, as("shipper:secret"), "second")
	post(t, http.StatusForbidden, as("shipper:secret")+"_new", "x")
	post(t, http.StatusForbidden, as("shipper:secret"), "x", "Origin", "http://other.example")
	admin.Run("ALTER ROLE shipper PASSWORD 'changed'")
	post(t, http.StatusUnauthorized, as("shipper:secret"), "x")
	require.Equal(t, []string{"first", "second"}, admin.Lines("SELECT message FROM logs ORDER BY 1"))
}

func TestAPolicyChecksWhatASenderSends(t *testing.T) {
	s := servertest.Start(t, withSenders)
	url, admin := s.WebURL()+"/ingest/logs", s.Connect()
	post(t, http.StatusOK, url, "first")
	admin.Run("ALTER ROLE pgsearch PASSWORD 'admin'", "CREATE ROLE shipper PASSWORD 'secret'", "GRANT INSERT ON logs TO shipper",
		"ALTER TABLE logs ENABLE ROW LEVEL SECURITY", "CREATE POLICY own ON logs FOR INSERT WITH CHECK (message LIKE 'own%')")
	url = strings.Replace(url, "://", "://shipper:secret@", 1)
	post(t, http.StatusForbidden, url, "own, but beside a forged one\nforged")
	post(t, http.StatusOK, url, "own")
	require.Equal(t, []string{"first", "own"}, admin.Lines("SELECT message FROM logs ORDER BY 1"))
}

func TestALargeBodyIsRefusedOnEveryRoute(t *testing.T) {
	s := servertest.Start(t, withSenders)
	bomb := gzippedLog(t, strings.Repeat("\n", 64<<20+1))
	for _, path := range []string{"", "/v1/logs", "/loki/api/v1/push", "/_bulk"} {
		post(t, http.StatusRequestEntityTooLarge, s.WebURL()+"/ingest/logs"+path, bomb, "Content-Encoding", "gzip")
	}
	post(t, http.StatusRequestEntityTooLarge, s.WebURL()+"/ingest/logs", bomb)
	post(t, http.StatusRequestEntityTooLarge, s.WebURL()+"/ingest/logs/loki/api/v1/push", string(protowire.AppendVarint(nil, 1<<30)))
	require.Equal(t, "0", s.Connect().Line("SELECT count(*) FROM logs"))
}

func TestAPassingFaultIsRetriedAndLosesNothing(t *testing.T) {
	files := storetest.New(store.Local{})
	s := servertest.Start(t, withSenders, func(c *server.Config) { c.Store = files })
	url, conn := s.WebURL()+"/ingest/logs", s.Connect()
	post(t, http.StatusOK, url, "a")
	conn.Run("SET synchronous_commit = off")

	files.FailFrom(0, syscall.EIO)
	reply := call(t, http.MethodPost, url, "refused")
	require.Equal(t, http.StatusServiceUnavailable, reply.status)
	require.NotEmpty(t, reply.header.Get("Retry-After"))
	sendSyslog(t, "tcp", s, "<14>b\n")
	files.Reset()
	conn.Run("INSERT INTO logs (message) VALUES ('c')")
	awaitMessages(t, conn, "a", "b", "c")
}

func TestSendersShareCommits(t *testing.T) {
	s := servertest.Start(t, withSenders)
	const senders, each = 16, 5
	var sending sync.WaitGroup
	for range senders {
		sending.Go(func() {
			for range each {
				if response, err := http.Post(s.WebURL()+"/ingest/logs", "text/plain", strings.NewReader("line")); err == nil { //nolint:noctx // it ends with the server
					_ = response.Body.Close()
				}
			}
		})
	}
	sending.Wait()
	conn := s.Connect()
	require.Equal(t, fmt.Sprint(senders*each), conn.Line("SELECT count(*) FROM logs"))
	require.Equal(t, "t", conn.Line("SELECT count(*) < $1 FROM (DESCRIBE HISTORY logs) h WHERE operation = 'WRITE'", senders*each))
}

func TestInsertsThatDoNotWaitShareCommitsAndOutliveAStop(t *testing.T) {
	s := servertest.Start(t)
	conn := s.Connect()
	conn.Run("CREATE TABLE logs (id serial, message text)", "SET synchronous_commit = off")
	for range 200 {
		conn.Run("INSERT INTO logs (message) VALUES ('line')")
	}
	require.Equal(t, "200", s.Connect().Line("SELECT count(DISTINCT id) FROM logs"))
	require.Equal(t, "t", conn.Line("SELECT count(*) < 100 FROM (DESCRIBE HISTORY logs) h"))
	conn.Run("INSERT INTO logs (message) VALUES ('last')")
	s.Restart()
	s.Connect().Run("INSERT INTO logs (message) VALUES ('after')")
	require.Equal(t, "202", s.Connect().Line("SELECT count(DISTINCT id) FROM logs"))
}

func sendSyslog(t *testing.T, network string, s *servertest.Server, text string) {
	conn, err := new(net.Dialer).DialContext(t.Context(), network, s.SyslogAddr().String())
	require.NoError(t, err)
	_, err = io.Copy(conn, bytes.NewReader([]byte(text)))
	require.NoError(t, err)
	require.NoError(t, conn.Close())
}

// awaitRows waits for a table that a sender creates, and then for as many rows as are wanted.
func awaitRows(t *testing.T, conn *servertest.Conn, query string, want ...string) {
	t.Helper()
	var got []string
	awaitTrue(t, fmt.Sprintf("the rows %q", want), func() bool {
		if _, err := conn.Exec(t.Context(), query); err == nil {
			got = conn.Lines(query)
		}
		return len(got) >= len(want)
	})
	require.Equal(t, want, got)
}

func awaitMessages(t *testing.T, conn *servertest.Conn, want ...string) {
	t.Helper()
	awaitRows(t, conn, "SELECT message FROM logs ORDER BY 1", want...)
}

func TestSyslogActsAsItsRole(t *testing.T) {
	s := servertest.Start(t, withSenders, func(c *server.Config) { c.SyslogRole = "relay" })
	conn := s.Connect()
	conn.Run("CREATE TABLE logs (message text)", "CREATE ROLE relay")
	sendSyslog(t, "tcp", s, "7 <14>a\nb\n\n<14>c\r\nno priority")
	awaitTrue(t, "a refusal", func() bool { return strings.Contains(metricsOf(t, s), `protocol="syslog",status="403"`) })
	require.Equal(t, "0", conn.Line("SELECT count(*) FROM logs"))
	conn.Run("GRANT INSERT ON logs TO relay")
	awaitMessages(t, conn, "<14>a\nb", "<14>c", "no priority")

	config := s.Config
	config.State, config.Syslog, config.SyslogRole = t.TempDir(), "0.0.0.0:0", ""
	_, err := server.Start(t.Context(), config)
	require.ErrorContains(t, err, "--syslog-role")
}
