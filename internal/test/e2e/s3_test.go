package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/lake/cloud"
	"github.com/pgsearch/pgsearch/internal/lake/cloud/cloudtest"
	"github.com/pgsearch/pgsearch/internal/lake/iceberg/icebergtest"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/server"
	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

// s3Lake is one test's part of the bucket.
type s3Lake struct {
	*testing.T
	proxy  *cloudtest.Proxy
	folder string
}

func TestS3(t *testing.T) {
	proxy := cloudtest.StartS3(t)
	for name, test := range map[string]func(s3Lake){
		"lifecycle": s3Lake.lifecycle, "rivals": s3Lake.rivals, "faults": s3Lake.faults,
		"needle": s3Lake.needle, "segments": s3Lake.sharedSegments, "iceberg": s3Lake.iceberg,
		"refused": s3Lake.refusedCommits, "gap": s3Lake.gap, "traffic": s3Lake.traffic,
		"catalog": s3Lake.sharedCatalog, "unity": s3Lake.unityKeys, "vended": s3Lake.icebergKeys,
	} {
		t.Run(name, func(t *testing.T) {
			proxy.Reset(nil)
			test(s3Lake{t, proxy, store.Join(cloudtest.Bucket, name)})
		})
	}
}

func (l s3Lake) connect(options ...func(*server.Config)) *servertest.Conn {
	return servertest.Start(l.T, append(options, func(c *server.Config) { c.Lake = l.folder })...).Connect()
}

// fill adds one file for each number from 0 to last. Row n holds the id md5(n).
func (l s3Lake) fill(c *servertest.Conn, last, rows int) {
	for file := range last + 1 {
		c.Run(fmt.Sprintf(`INSERT INTO logs SELECT n, 'request ' || md5(n::text) || ' served' FROM generate_series(%d, %d) n`, file*rows, (file+1)*rows-1))
	}
}

const (
	s3CreateTable = "CREATE TABLE logs (n bigint, message text)"
	s3CreateIndex = "CREATE SEARCH INDEX idx ON logs (message) OPTIONS (refresh = 'manual')"
	s3Needle      = "SELECT n FROM logs WHERE search(message, md5('1234'))"
)

// parquetReads returns the requests that read data files.
func (l s3Lake) parquetReads() (reads []cloudtest.Exchange) {
	for _, r := range l.proxy.Requests() {
		if r.Method == http.MethodGet && strings.HasSuffix(r.Path, ".parquet") {
			reads = append(reads, r)
		}
	}
	return reads
}

func (l s3Lake) lifecycle() {
	c := l.connect()
	c.Run("CREATE TABLE logs (day date, message text) PARTITIONED BY (day)")
	_, err := c.PgConn().CopyFrom(l.Context(), strings.NewReader("2024-03-10,Connection refused\n2024-03-11,all is well\n"), "COPY logs FROM STDIN CSV")
	require.NoError(l, err)
	c.Run(s3CreateIndex)
	require.Equal(l, "2024-03-10", c.Line("SELECT day FROM logs WHERE isearch(message, 'connection refused')"))
	require.Equal(l, "2|1", c.Line("SELECT files_total, files_read FROM pgsearch.last_scan"))

	elsewhere := servertest.Start(l.T).Connect()
	elsewhere.Run("CREATE TABLE remote USING DELTA LOCATION '" + strings.Replace(l.folder, "s3:", "s3a:", 1) + "/logs'")
	c.Run("DELETE FROM logs WHERE day < '2024-03-11'")
	require.Equal(l, "all is well", elsewhere.Line("SELECT message FROM remote"))
	require.Equal(l, "all is well", l.connect().Line("SELECT message FROM logs"), "a server without a record discovers it")

	c.Run("BEGIN", "DROP TABLE logs", "CREATE TABLE logs PARTITIONED BY (n) AS SELECT 1 AS n, 'anew' AS message", s3CreateIndex, "COMMIT")
	require.Equal(l, "1|anew", elsewhere.Line("SELECT * FROM remote TIMESTAMP AS OF now()"))
	require.Equal(l, "0|idx|1", c.Line("SELECT count(*) FROM logs WHERE search(message, 'anywhere')")+"|"+c.Line("SELECT indexes_used, files_total FROM pgsearch.last_scan"))

	c.Run("DROP TABLE logs")
	left, err := cloud.NewRouter().List(l.Context(), l.folder+"/logs/_delta_log")
	require.NoError(l, err)
	require.Empty(l, left)
}

func (l s3Lake) rivals() {
	const commits = 4
	writers := []*servertest.Conn{l.connect(), l.connect()}
	writers[0].Run(s3CreateTable)
	failures := make([]error, len(writers))
	var racing sync.WaitGroup
	for i, c := range writers {
		racing.Go(func() {
			for n := 0; n < commits && failures[i] == nil; n++ {
				_, failures[i] = c.Exec(l.Context(), "INSERT INTO logs VALUES ($1, 'row')", i*commits+n)
			}
		})
	}
	racing.Wait()
	for i, c := range writers {
		require.NoError(l, failures[i])
		require.Equal(l, "8|8", c.Line("SELECT count(*), count(DISTINCT n) FROM logs"))
	}
}

func (l s3Lake) faults() {
	c := l.connect()
	c.Run(s3CreateTable)
	l.proxy.Reset(func(n int, _ cloudtest.Exchange) cloudtest.Fault {
		return [...]cloudtest.Fault{cloudtest.Unavailable, cloudtest.None, cloudtest.LostAnswer, cloudtest.Slow, cloudtest.None, cloudtest.CutBody, cloudtest.None}[n%7]
	})
	l.fill(c, 3, 500)
	c.Run(s3CreateIndex)
	require.Equal(l, "1234", c.Line(s3Needle))
	require.Equal(l, "2000|2000", c.Line("SELECT count(*), count(DISTINCT n) FROM logs"))

	var requests atomic.Int32
	l.proxy.Reset(func(int, cloudtest.Exchange) cloudtest.Fault {
		if requests.Add(1) <= 4 {
			return cloudtest.Unavailable
		}
		return cloudtest.None
	})
	require.Equal(l, "1234", c.Line(s3Needle))

	l.proxy.Reset(func(int, cloudtest.Exchange) cloudtest.Fault { return cloudtest.Stall })
	c.Run("SET statement_timeout = 100")
	c.Fails("57014", s3Needle)
	l.proxy.Reset(nil)
	c.Run("RESET statement_timeout")
	require.Equal(l, "1234", c.Line(s3Needle))
}

func (l s3Lake) needle() {
	c := l.connect()
	c.Run(s3CreateTable)
	l.fill(c, 39, 10_000)
	c.Run(s3CreateIndex)
	var files, tableBytes int
	require.NoError(l, c.QueryRow(l.Context(), "SELECT files_total, table_bytes FROM pgsearch.indexes").Scan(&files, &tableBytes))
	require.Equal(l, 40, files)
	c.Run(s3Needle)

	l.proxy.Reset(nil)
	require.Equal(l, "200000", c.Line("SELECT n FROM logs WHERE search(message, md5('200000'))"))
	requests, bytes := l.proxy.Requests(), 0
	for _, r := range requests {
		bytes += r.Bytes
	}
	l.Logf("%d requests read %d of %d bytes", len(requests), bytes, tableBytes)
	require.LessOrEqual(l, len(requests), 10)
	require.Less(l, bytes, tableBytes/50)
}

func (l s3Lake) sharedSegments() {
	sharing := func(c *server.Config) { c.Segments = l.folder + "-segments" }
	first, second := l.connect(sharing), l.connect(sharing)
	first.Run(s3CreateTable)
	l.fill(first, 3, 500)
	first.Run(s3CreateIndex)

	l.proxy.Reset(nil)
	second.Run(s3CreateIndex)
	require.Empty(l, l.parquetReads(), "the segments are adopted, not built")
	require.Equal(l, "4|4", second.Line("SELECT files_total, files_indexed FROM pgsearch.indexes"))
	require.Equal(l, "1234", second.Line(s3Needle))
	require.Equal(l, "1", second.Line("SELECT files_read FROM pgsearch.last_scan"))

	first.Run("REFRESH INDEX idx FULL", "DROP INDEX idx")
	require.Equal(l, "1234", second.Line(s3Needle), "one server's clean-up changes no answer of another")
}

func (l s3Lake) iceberg() {
	b := icebergtest.New(l.T, l.folder+"/ops/frozen", 2, icebergLogs)
	b.Store, b.Recorded = cloud.NewRouter(), strings.Replace(b.Folder, "s3:", "s3a:", 1)
	b.Commit(icebergFile(b, nil, 1, "first"))
	c := l.connect()
	require.Equal(l, "first", c.Line("SELECT message FROM ops.frozen"))
	b.Commit(icebergFile(b, nil, 2, "second"))
	require.Equal(l, "second", c.Line("SELECT message FROM ops.frozen WHERE n = 2"))
}

// files returns the names in a folder of the lake.
func (l s3Lake) files(folder string) (names []string) {
	infos, err := cloud.NewRouter().List(l.Context(), store.Join(l.folder, folder))
	require.NoError(l, err)
	for _, info := range infos {
		names = append(names, info.Name)
	}
	return names
}

func (l s3Lake) refusedCommits() {
	c := l.connect()
	c.Run(s3CreateTable)
	answerCommits := func(faults ...cloudtest.Fault) {
		l.proxy.Reset(func(_ int, r cloudtest.Exchange) (fault cloudtest.Fault) {
			if r.Method == http.MethodPut && strings.HasSuffix(r.Path, ".json") && len(faults) > 0 {
				fault, faults = faults[0], faults[1:]
			}
			return fault
		})
	}
	const insert = "INSERT INTO logs VALUES (1, 'row')"
	for fault, code := range map[cloudtest.Fault]string{cloudtest.Invalid: "58030", cloudtest.NotImplemented: "0A000", cloudtest.Forbidden: "42501"} {
		answerCommits(cloudtest.TimedOut, fault)
		c.Fails(code, insert)
		require.Equal(l, []string{"_delta_log"}, l.files("logs"))
	}
	answerCommits(cloudtest.Unavailable, cloudtest.Invalid)
	c.Fails("40003", insert)
	answerCommits(cloudtest.LostAnswer, cloudtest.Invalid)
	c.Run(insert)
	require.Equal(l, "1", c.Line("SELECT count(*) FROM logs"))
}

func (l s3Lake) gap() {
	reader, writer := l.connect(), l.connect()
	writer.Run(s3CreateTable)
	require.Equal(l, "0", reader.Line("SELECT count(*) FROM logs"))
	l.fill(writer, 1, 1)
	require.NoError(l, cloud.NewRouter().Remove(l.Context(), l.folder+"/logs/_delta_log/00000000000000000001.json"))
	reader.Fails("XX001", "INSERT INTO logs VALUES (1, 'row')")
	reader.Fails("XX001", "SELECT count(*) FROM logs")
}
