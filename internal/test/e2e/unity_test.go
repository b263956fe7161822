package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/lake/cloud"
	"github.com/pgsearch/pgsearch/internal/lake/cloud/cloudtest"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltatest"
	"github.com/pgsearch/pgsearch/internal/lake/iceberg"
	"github.com/pgsearch/pgsearch/internal/lake/iceberg/icebergtest"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/lake/unity"
	"github.com/pgsearch/pgsearch/internal/server"
	"github.com/pgsearch/pgsearch/internal/server/servertest"
	"github.com/pgsearch/pgsearch/internal/test/env"
)

type jsonObject = map[string]any

// unityStandIn has the catalog main with the schema ops. It lists one table on each page.
type unityStandIn struct {
	mutex  sync.Mutex
	tables map[string]jsonObject
	// staged has the files of a managed table's ratified commits.
	staged    map[int64]string
	isPreview bool
	vend      func() jsonObject
}

func (u *unityStandIn) change(change func()) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	change()
}

func (u *unityStandIn) publish(name, location string, more jsonObject) {
	table := jsonObject{"name": name, "table_id": "id-" + name, "table_type": "EXTERNAL", "data_source_format": "DELTA", "storage_location": location}
	maps.Copy(table, more)
	u.change(func() { u.tables[name] = table })
}

func (u *unityStandIn) commits(fileKey, newestKey string) jsonObject {
	var commits []jsonObject
	for version, file := range u.staged {
		commits = append(commits, jsonObject{"version": version, fileKey: file})
	}
	return jsonObject{"commits": commits, newestKey: slices.Max(slices.Collect(maps.Keys(u.staged))), "metadata": jsonObject{"table-uuid": "id-logs"}}
}

func startUnity(t *testing.T) (*unityStandIn, *servertest.Server) {
	u, routes := &unityStandIn{tables: map[string]jsonObject{}}, http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request) jsonObject{
		"/schemas": func(*http.Request) jsonObject { return jsonObject{"schemas": []jsonObject{{"name": "ops"}}} },
		"/tables": func(r *http.Request) jsonObject {
			names := slices.Sorted(maps.Keys(u.tables))
			if n, _ := strconv.Atoi(r.FormValue("page_token")); n < len(names) && r.FormValue("catalog_name")+"."+r.FormValue("schema_name") == "main.ops" {
				return jsonObject{"tables": []jsonObject{u.tables[names[n]]}, "next_page_token": strconv.Itoa(n + 1)}
			}
			return jsonObject{}
		},
		"/tables/{name}":               func(r *http.Request) jsonObject { return u.tables[r.PathValue("name")[len("main.ops."):]] },
		"/temporary-table-credentials": func(*http.Request) jsonObject { return u.vend() },
		"/delta/preview/commits":       func(*http.Request) jsonObject { return u.commits("file_name", "latest_table_version") },
		"/delta/v1/catalogs/main/schemas/ops/tables/logs": func(*http.Request) jsonObject {
			if u.isPreview {
				return nil
			}
			return u.commits("file-name", "latest-table-version")
		},
	} {
		routes.HandleFunc("/api/2.1/unity-catalog"+pattern, func(w http.ResponseWriter, r *http.Request) {
			u.change(func() {
				if r.Header.Get("Authorization") != "Bearer token" {
					w.WriteHeader(http.StatusUnauthorized)
				} else if body := answer(r); body == nil {
					w.WriteHeader(http.StatusNotFound)
				} else {
					_ = json.NewEncoder(w).Encode(body)
				}
			})
		})
	}
	service := httptest.NewServer(routes)
	t.Cleanup(service.Close)
	return u, servertest.Start(t, func(c *server.Config) { c.Unity = unity.Config{URL: service.URL, Name: "main", Token: "token"} })
}

// providedTable writes a table of three files, in a lake of its own. Row n holds the id md5(n).
func providedTable(t *testing.T, lake string) (provider *servertest.Conn, location string) {
	provider = servertest.Start(t, func(c *server.Config) { c.Lake = lake }).Connect()
	provider.Run("CREATE TABLE logs (n BIGINT, message STRING, day STRING) PARTITIONED BY (day)")
	for file := range 3 {
		provider.Run(fmt.Sprintf("INSERT INTO logs SELECT n, md5(n::text), 'd%d' FROM generate_series(%d, %d) n", file, file*10, file*10+9))
	}
	return provider, store.Join(lake, "logs")
}

func requireIndexed(t *testing.T, c *servertest.Conn) {
	t.Helper()
	awaitRows(t, c, "SELECT count(*) FROM ops.logs", "30")
	c.Run("CREATE SEARCH INDEX idx ON ops.logs (message) OPTIONS (refresh = 'manual')")
	require.Equal(t, "17|d1", c.Line("SELECT n, day FROM ops.logs WHERE search(message, md5('17'))"))
	require.Equal(t, "1", c.Line("SELECT files_read FROM pgsearch.last_scan"))
}

func TestUnityCatalogsTablesAreServedUnlessItHasRules(t *testing.T) {
	u, s := startUnity(t)
	_, location := providedTable(t, t.TempDir())
	u.publish("logs", "file://"+location, nil)
	u.publish("filtered", location, jsonObject{"row_filter": jsonObject{"function_name": "main.ops.own"}})
	u.publish("viewed", "", jsonObject{"table_type": "VIEW", "data_source_format": nil})
	c := s.Connect()
	requireIndexed(t, c)
	require.Contains(t, c.Fails(pgerrcode.FeatureNotSupported, "TABLE ops.filtered").Message, "row filter main.ops.own")
	c.Fails(pgerrcode.FeatureNotSupported, "TABLE ops.viewed")
	c.Fails(pgerrcode.FeatureNotSupported, "DELETE FROM ops.logs")
	c.Fails(pgerrcode.FeatureNotSupported, "DROP TABLE ops.logs")
	require.Equal(t, "10", c.Line("SELECT count(*) FROM ops.logs VERSION AS OF 1"))

	u.publish("logs", "file://"+location, jsonObject{"columns": []jsonObject{{"name": "message", "mask": jsonObject{"function_name": "main.ops.hide"}}}})
	awaitFailure(t, c, pgerrcode.FeatureNotSupported, "TABLE ops.logs")
	c.Fails(pgerrcode.FeatureNotSupported, "SELECT count(*) FROM ops.logs VERSION AS OF 1")
}

func TestACatalogManagedTableEndsWhereItsCatalogSays(t *testing.T) {
	for _, isPreview := range []bool{false, true} {
		u, s := startUnity(t)
		_, location := providedTable(t, t.TempDir())
		features, files := []string{"catalogManaged"}, deltatest.State(t, location).Files()
		deltatest.Commit(t, location, deltalog.Action{Protocol: &deltalog.Protocol{MinReaderVersion: 3, MinWriterVersion: 7, ReaderFeatures: features, WriterFeatures: features}})
		log := filepath.Join(location, deltalog.Folder)
		require.NoError(t, os.Mkdir(filepath.Join(log, "_staged_commits"), 0o777))
		stageRemoval := func(name string, file *deltalog.Entry) {
			line, err := json.Marshal(deltalog.Action{Remove: file.Removal(1, true)})
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(log, name), line, 0o666))
		}
		const five, six = "00000000000000000005.a.json", "00000000000000000006.b.json"
		stageRemoval("_staged_commits/"+five, files[0])
		stageRemoval("_staged_commits/"+six, files[1])
		stageRemoval(deltalog.CommitName(6), files[2]) // by a writer that passed the catalog by
		u.change(func() { u.isPreview, u.staged = isPreview, map[int64]string{5: five} })
		u.publish("logs", location, jsonObject{"table_type": "MANAGED"})

		c := s.Connect()
		awaitRows(t, c, "SELECT count(*) FROM ops.logs", "20")
		u.change(func() { u.staged[6] = six })
		require.Equal(t, *files[2].PartitionValues["day"], c.Line("SELECT DISTINCT day FROM ops.logs"))
	}
}

// shortKeys returns the bucket's keys, once they are no longer the process's own, and counts how often it is called.
func (l s3Lake) shortKeys() (vend func() (id, secret string, expires int64), count *atomic.Int64) {
	secret, count := os.Getenv("AWS_SECRET_ACCESS_KEY"), new(atomic.Int64)
	l.Setenv("AWS_SECRET_ACCESS_KEY", "of no use")
	return func() (string, string, int64) {
		count.Add(1)
		return os.Getenv("AWS_ACCESS_KEY_ID"), secret, time.Now().Add(time.Second).UnixMilli()
	}, count
}

func (l s3Lake) requireRenewal(count *atomic.Int64, read func()) {
	first := count.Load()
	awaitTrue(l.T, "new keys", func() bool {
		read()
		return count.Load() > first+1
	})
	// Keys that storage refuses are renewed before their time.
	var hasRefused atomic.Bool
	l.proxy.Reset(func(_ int, r cloudtest.Exchange) cloudtest.Fault {
		if r.Method != http.MethodPut && !strings.HasSuffix(r.Path, ".metadata.json") && !hasRefused.Swap(true) {
			return cloudtest.Forbidden
		}
		return cloudtest.None
	})
	read()
	require.True(l, hasRefused.Load())
}

func (l s3Lake) unityKeys() {
	_, location := providedTable(l.T, l.folder)
	vend, count := l.shortKeys()
	u, s := startUnity(l.T)
	u.change(func() {
		u.vend = func() jsonObject {
			id, secret, expires := vend()
			return jsonObject{"aws_temp_credentials": jsonObject{"access_key_id": id, "secret_access_key": secret}, "expiration_time": expires}
		}
	})
	u.publish("logs", location, nil)
	c := s.Connect()
	requireIndexed(l.T, c)
	l.requireRenewal(count, func() { require.Equal(l, "435", c.Line("SELECT sum(n) FROM ops.logs")) })
}

// catalogPython returns the interpreter that has other projects' clients of catalogs.
func catalogPython(t *testing.T, module string) string {
	t.Setenv("PGSEARCH_TEST_PYTHON", os.Getenv("PGSEARCH_TEST_CATALOG_PYTHON"))
	return env.Python(t, module)
}

func (l s3Lake) icebergKeys() {
	catalog, b := icebergtest.StartCatalog(l.T), icebergtest.New(l.T, l.folder, 2, icebergLogs)
	b.Store = cloud.NewRouter()
	b.Commit(icebergFile(b, nil, 1, "first"))
	vend, count := l.shortKeys()
	catalog.Vend(func() map[string]string {
		id, secret, expires := vend()
		return map[string]string{
			"s3.access-key-id": id, "s3.secret-access-key": secret, "s3.session-token-expires-at-ms": fmt.Sprint(expires),
			"s3.endpoint": os.Getenv("AWS_ENDPOINT_URL"), "s3.region": "us-east-1",
		}
	})
	catalog.Publish("ops", "logs", b)
	c := servertest.Start(l.T, func(c *server.Config) {
		c.IcebergCatalog = iceberg.RESTConfig{URL: catalog.URL, Warehouse: icebergtest.Warehouse, Credential: icebergtest.Credential}
	}).Connect()
	l.requireRenewal(count, func() {
		b.Commit(icebergFile(b, nil, 2, "later"))
		catalog.Publish("ops", "logs", b)
		require.Equal(l, "first|later", c.Line("SELECT min(message), max(message) FROM ops.logs"))
	})
	require.Equal(l, "[('ops', 'logs')] True\n", env.Run(l.T, catalogPython(l.T, "pyiceberg"), clientFile("iceberg_client.py"), catalog.URL, icebergtest.Warehouse, icebergtest.Token))
}
