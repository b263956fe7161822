package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/lake/delta/deltatest"
	"github.com/pgsearch/pgsearch/internal/server"
	"github.com/pgsearch/pgsearch/internal/server/servertest"
	"github.com/pgsearch/pgsearch/internal/test/env"
)

// shareStandIn shares one local table as acme.ops.logs.
type shareStandIn struct {
	t             *testing.T
	url, location string
	// A URL is good while it has the present epoch. With expiresAfterRead, the next read begins another.
	epoch, queries                         atomic.Int64
	inDeltaFormat, expiresAfterRead, isCut atomic.Bool
	reading                                sync.Mutex
	// vector is the file of the table's one deletion vector.
	vector atomic.Pointer[string]
}

func (s *shareStandIn) signed(file string) string {
	return fmt.Sprintf("%s/files/%d%s", s.url, s.epoch.Load(), file)
}

func (s *shareStandIn) serveFile(w http.ResponseWriter, r *http.Request) {
	s.reading.Lock()
	defer s.reading.Unlock()
	if r.PathValue("epoch") != fmt.Sprint(s.epoch.Load()) {
		w.WriteHeader(http.StatusForbidden)
		return
	} else if s.expiresAfterRead.Swap(false) {
		s.epoch.Add(1)
	}
	http.ServeFileFS(w, r, os.DirFS(s.location), r.PathValue("file"))
}

func (s *shareStandIn) serveTable(w http.ResponseWriter, r *http.Request) {
	state, lines := deltatest.State(s.t, s.location), json.NewEncoder(w)
	w.Header().Set("Delta-Table-Version", strconv.FormatInt(state.Version, 10))
	if r.PathValue("call") != "query" {
		return
	}
	s.queries.Add(1)
	hasEnd := strings.Contains(strings.ToLower(r.Header.Get("Delta-Sharing-Capabilities")), "includeendstreamaction=true")
	w.Header().Set("Delta-Sharing-Capabilities", fmt.Sprintf("responseformat=%s;includeendstreamaction=%t", map[bool]string{true: "delta", false: "parquet"}[s.inDeltaFormat.Load()], hasEnd))
	answer := []jsonObject{{"protocol": jsonObject{"minReaderVersion": 1}}, {"metaData": state.Metadata}}
	if s.inDeltaFormat.Load() {
		answer = []jsonObject{{"protocol": jsonObject{"deltaProtocol": state.Protocol}}, {"metaData": jsonObject{"deltaMetadata": state.Metadata}}}
	}
	for _, entry := range state.Files() {
		add, id := *entry.Add, fmt.Sprintf("%x", sha256.Sum256([]byte(entry.Path)))
		add.Path = s.signed("/" + add.Path)
		file := jsonObject{"id": id, "url": add.Path, "size": add.Size, "partitionValues": add.PartitionValues, "stats": add.Stats}
		if s.inDeltaFormat.Load() {
			file = jsonObject{"id": id, "deltaSingleAction": jsonObject{"add": &add}}
		}
		if add.DeletionVector != nil {
			vector := *add.DeletionVector
			vector.StorageType, vector.PathOrInlineDv = "p", s.signed(strings.TrimPrefix(*s.vector.Load(), s.location))
			add.DeletionVector, file["deletionVectorFileId"] = &vector, "vector"
		}
		answer = append(answer, jsonObject{"file": file})
	}
	if s.isCut.Load() {
		answer = answer[:len(answer)-1]
	} else if hasEnd {
		answer = append(answer, jsonObject{"endStreamAction": jsonObject{}})
	}
	for _, line := range answer {
		_ = lines.Encode(line)
	}
}

func startShare(t *testing.T, location string) (_ *shareStandIn, profile string) {
	s, routes := &shareStandIn{t: t, location: location}, http.NewServeMux()
	listing := func(item jsonObject) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(jsonObject{"items": []jsonObject{item}})
		}
	}
	for pattern, serve := range map[string]http.HandlerFunc{
		"/shares": listing(jsonObject{"name": "acme"}), "/shares/acme/all-tables": listing(jsonObject{"name": "logs", "schema": "ops", "share": "acme"}),
		"/shares/acme/schemas/ops/tables/logs/{call}": s.serveTable,
	} {
		routes.HandleFunc("/sharing"+pattern, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer token" {
				w.WriteHeader(http.StatusUnauthorized)
			} else {
				serve(w, r)
			}
		})
	}
	routes.HandleFunc("/files/{epoch}/{file...}", s.serveFile)
	service := httptest.NewServer(routes)
	t.Cleanup(service.Close)
	s.url, profile = service.URL, filepath.Join(t.TempDir(), "acme.share")
	require.NoError(t, os.WriteFile(profile, fmt.Appendf(nil, `{"shareCredentialsVersion": 1, "endpoint": "%s/sharing/", "bearerToken": "token"}`, s.url), 0o600))
	return s, profile
}

func TestTheSharingStandInServesTheRealClient(t *testing.T) {
	_, location := providedTable(t, t.TempDir())
	_, profile := startShare(t, location)
	require.Equal(t, "ops logs 3 435 ['d0', 'd1', 'd2']\n", env.Run(t, catalogPython(t, "delta_sharing"), clientFile("sharing_client.py"), profile))
}

func TestASharedTableKeepsItsIndexWhileItsURLsChange(t *testing.T) {
	for _, inDeltaFormat := range []bool{false, true} {
		provider, location := providedTable(t, t.TempDir())
		share, profile := startShare(t, location)
		share.inDeltaFormat.Store(inDeltaFormat)
		s := servertest.Start(t, func(c *server.Config) { c.Shares = []string{profile} })
		requireIndexed(t, s.Connect())

		provider.Run("INSERT INTO logs VALUES (30, 'late', 'd3')")
		share.epoch.Add(1)
		s.Restart()
		c := s.Connect()
		awaitRows(t, c, "SELECT count(*) FROM ops.logs", "31")
		require.Equal(t, "27", c.Line("SELECT n FROM ops.logs WHERE search(message, md5('27'))"))
		require.Equal(t, "2", c.Line("SELECT files_skipped_by_index FROM pgsearch.last_scan"))

		before := share.queries.Load()
		share.expiresAfterRead.Store(true)
		require.Equal(t, "964", c.Line("SELECT sum(length(message)) FROM ops.logs"))
		require.Equal(t, before+1, share.queries.Load(), "one renewal serves all files")
		c.Fails(pgerrcode.FeatureNotSupported, "INSERT INTO ops.logs VALUES (1, 'x', 'd')")

		if inDeltaFormat {
			share.vector.Store(new(deltatest.SetDeletedRows(t, location, 0, 0)))
			require.Equal(t, "30", c.Line("SELECT count(message) FROM ops.logs WHERE message ~ '.'"))
		} else {
			provider.Run("INSERT INTO logs VALUES (31, 'later', 'd3')")
			share.isCut.Store(true)
			_, failure := outcomeOf(t, c, "SELECT count(*) FROM ops.logs")
			require.ErrorContains(t, failure, "cut short")
		}
	}
}
