package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploggrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	otellog "go.opentelemetry.io/otel/log"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/trace"

	"github.com/pgsearch/pgsearch/internal/server"
	"github.com/pgsearch/pgsearch/internal/server/servertest"
	"github.com/pgsearch/pgsearch/internal/test/env"
)

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(strings.TrimPrefix(address, "http://"))
	return port
}

func TestLogger(t *testing.T) {
	s := servertest.Start(t, withSenders)
	for i, flags := range []string{"--udp", "--tcp", "--tcp --octet-count", "--udp --rfc3164", "--tcp --rfc3164"} {
		env.Run(t, env.Program(t, "logger"), append(strings.Fields(flags),
			"--server", "127.0.0.1", "--port", portOf(s.SyslogAddr().String()), "--priority", "local3.err", "--tag", "backup", fmt.Sprint(i, "  é"))...)
	}
	awaitRows(t, s.Connect(), "SELECT DISTINCT level, source, fields->>'facility', message FROM logs WHERE event_time > now() - interval '1 hour' ORDER BY 4",
		"error|backup|local3|0  é", "error|backup|local3|1  é", "error|backup|local3|2  é", "error|backup|local3|3  é", "error|backup|local3|4  é")
}

// startDaemon runs a program that may have been unpacked anywhere. In its arguments and in the configuration,
// ROOT is that place and HOME a folder with the file input.log and the configuration as conf.
func startDaemon(t *testing.T, name, configuration string, args ...string) {
	program, home := env.Program(t, name), t.TempDir()
	places := strings.NewReplacer("ROOT", filepath.Join(program, "..", "..", ".."), "HOME", home)
	appendToLog(t, home, "conf", places.Replace(configuration))
	appendToLog(t, home, "input.log", `it's "quoted" \ é`+"\nsecond\n")
	for i := range args {
		args[i] = places.Replace(args[i])
	}
	daemon := exec.Command(program, args...) //nolint:noctx // it must end before the server does
	daemon.Env = append(os.Environ(), places.Replace("LD_LIBRARY_PATH=ROOT/usr/lib/syslog-ng"), "PGOPTIONS=-c synchronous_commit=off")
	daemon.Stdout, daemon.Stderr = t.Output(), t.Output()
	require.NoError(t, daemon.Start())
	t.Cleanup(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
	})
}

func twice(prefix string) []string { return []string{prefix + `it's "quoted" \ é`, prefix + "second"} }

// systemEvents has the columns of rsyslog's own definition that its default template fills, and some others.
const systemEvents = `CREATE TABLE SystemEvents (ID serial not null primary key, CustomerID bigint, ReceivedAt timestamp without time zone NULL,
	DeviceReportedTime timestamp without time zone NULL, Facility smallint NULL, Priority smallint NULL, FromHost varchar(60) NULL, Message text,
	InfoUnitID int NULL, SysLogTag varchar(60), SystemID int NULL)`

func TestRsyslog(t *testing.T) {
	certificate, key := env.Certificate(t)
	s := servertest.Start(t, withSenders)
	secure := servertest.Start(t, withSenders, func(c *server.Config) { c.TLSCert, c.TLSKey, c.RequireTLS = certificate, key, true })
	conn := s.Connect()
	conn.Run(systemEvents)
	startDaemon(t, "rsyslogd", fmt.Sprintf(`
		global(workDirectory="HOME" defaultNetstreamDriverCAFile="%s")
		module(load="imfile") module(load="omelasticsearch") module(load="ompgsql")
		input(type="imfile" file="HOME/input.log" tag="shop:" severity="warning")
		if $programname != "shop" then { action(type="omfile" file="/dev/stderr") stop }
		action(type="omfwd" target="127.0.0.1" port="%[2]s" protocol="udp")
		action(type="omfwd" target="127.0.0.1" port="%[2]s" protocol="tcp")
		action(type="omfwd" target="127.0.0.1" port="%[2]s" protocol="tcp" tcp_framing="octet-counted" template="RSYSLOG_SyslogProtocol23Format")
		action(type="omfwd" target="127.0.0.1" port="%s" protocol="tcp" tcp_framing="octet-counted" template="RSYSLOG_SyslogProtocol23Format"
			streamDriver="gtls" streamDriverMode="1" streamDriverAuthMode="anon")
		action(type="omelasticsearch" server="%s/ingest/bulk" bulkmode="on" searchIndex="shop" searchType="")
		action(type="ompgsql" server="127.0.0.1" port="%d" db="pgsearch" user="pgsearch" pass="none")`,
		certificate, portOf(s.SyslogAddr().String()), portOf(secure.SyslogAddr().String()), s.WebURL(), s.Port()),
		"-n", "-f", "HOME/conf", "-i", "HOME/pid", "-M", "ROOT/usr/lib/x86_64-linux-gnu/rsyslog")

	awaitRows(t, conn, "SELECT level, source, message FROM logs GROUP BY 1, 2, 3 HAVING count(*) >= 3 ORDER BY 3", twice("warning|shop|")...)
	awaitRows(t, secure.Connect(), "SELECT level, source, message FROM logs ORDER BY 3", twice("warning|shop|")...)
	awaitRows(t, conn, "SELECT level, message FROM bulk ORDER BY 2", twice("warning|")...)
	awaitRows(t, conn, "SELECT id, priority, message FROM systemevents ORDER BY 1", "1|4|"+twice("")[0], "2|4|second")
}

func TestSyslogNg(t *testing.T) {
	s := servertest.Start(t, withSenders)
	conn := s.Connect()
	conn.Run("CREATE TABLE messages (id serial, received timestamptz NOT NULL DEFAULT now(), datetime varchar(16), host varchar(32), program varchar(20), message varchar(200))")
	startDaemon(t, "syslog-ng", fmt.Sprintf(`@version: 3.38
		log {
			source { file("HOME/input.log" flags(no-parse) program-override("shop") default-priority(warning)); };
			destination { syslog("127.0.0.1" port(%s) transport("tcp")); };
			destination { network("127.0.0.1" port(%[1]s) persist-name("lines")); };
			destination { http(url("%s/ingest/lines") batch-lines(100) batch-timeout(50) body("$(format-json time=$ISODATE level=$LEVEL app=$PROGRAM message=$MESSAGE)")); };
			destination {
				sql(type(pgsql) host("127.0.0.1") port("%d") username("pgsearch") password("none") database("pgsearch") table("messages") flags(dont-create-tables)
					columns("datetime", "host", "program", "message") values("$R_DATE", "$HOST", "$PROGRAM", "$MESSAGE"));
			};
		};`, portOf(s.SyslogAddr().String()), s.WebURL(), s.Port()),
		"-F", "-f", "HOME/conf", "-R", "HOME/persist", "-p", "HOME/pid", "-c", "HOME/control", "--no-caps", "--module-path", "ROOT/usr/lib/syslog-ng/3.38")

	awaitRows(t, conn, "SELECT level, source, message FROM logs GROUP BY 1, 2, 3 HAVING count(*) >= 2 ORDER BY 3", twice("warning|shop|")...)
	awaitRows(t, conn, "SELECT level, source, message FROM lines ORDER BY 3", twice("warning|shop|")...)
	awaitRows(t, conn, "SELECT program, message FROM messages WHERE received <= now() ORDER BY id", twice("shop|")...)
}

func TestOpenTelemetryForGo(t *testing.T) {
	s := servertest.Start(t, withSenders)
	overHTTP, err := otlploghttp.New(t.Context(), otlploghttp.WithEndpointURL(s.WebURL()+"/ingest/traced/v1/logs"), otlploghttp.WithCompression(otlploghttp.GzipCompression))
	require.NoError(t, err)
	overGRPC, err := otlploggrpc.New(t.Context(), otlploggrpc.WithEndpointURL(s.WebURL()), otlploggrpc.WithCompressor("gzip"), otlploggrpc.WithHeaders(map[string]string{"table": "traced"}))
	require.NoError(t, err)
	provider := sdklog.NewLoggerProvider(sdklog.WithResource(resource.NewSchemaless(attribute.String("service.name", "api"))),
		sdklog.WithProcessor(sdklog.NewBatchProcessor(overHTTP)), sdklog.WithProcessor(sdklog.NewBatchProcessor(overGRPC)))

	var record otellog.Record
	record.SetTimestamp(time.Unix(1709633472, 0))
	record.SetSeverity(otellog.SeverityError2)
	record.SetBody(attribute.StringValue("refused"))
	record.AddAttributes(attribute.Int64Slice("ports", []int64{80, -1}), attribute.Bool("again", true))
	span := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{0xab, 15: 1}, SpanID: trace.SpanID{0xcd, 7: 2}})
	provider.Logger("db").Emit(trace.ContextWithSpanContext(t.Context(), span), record)
	require.NoError(t, provider.Shutdown(t.Context()))

	const want = `1709633472|error|refused|api|{"again": true, "ports": [80, -1], "span_id": "cd00000000000002", ` +
		`"trace_id": "ab000000000000000000000000000001", "service.name": "api", "otel.scope.name": "db"}`
	require.Equal(t, []string{want, want}, s.Connect().Lines(fmt.Sprintf(logRows, "traced")))
}

func TestSendersForNode(t *testing.T) {
	node := env.Program(t, "node")
	if exec.CommandContext(t.Context(), node, "-e", "require.resolve('pino-loki')").Run() != nil {
		env.Missing(t, "the Node module pino-loki")
	}
	s := servertest.Start(t, withSenders)
	env.Run(t, node, "testdata/senders.js", s.WebURL())
	awaitRows(t, s.Connect(), "SELECT message, lower(level), source, fields->>'order' FROM logs WHERE event_time > now() - interval '1 hour' ORDER BY 1",
		"elastic bulk|warn|shop|7", "elastic index|warn|shop|7", "otlp grpc|warn|shop|7", "otlp http|warn|shop|7", "otlp proto|warn|shop|7", "pino|warning|shop|7")
}
