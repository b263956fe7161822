package icebergtest

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// What a Catalog asks of its clients.
const (
	Warehouse  = "main"
	Credential = "reader:secret"
	Token      = "token-of-reader"
)

// Server is a REST catalog on loopback. It lists one name on each page.
type Server struct {
	URL string

	mutex    sync.Mutex
	tables   map[string]map[string]published // by namespace, with its levels joined as in URLs
	failures int
	// logins counts the tokens issued, of which the first revoked are refused with a status.
	logins, revoked, refusal int
	vend                     func() map[string]string
}

type published struct {
	Location string            `json:"metadata-location"`
	Metadata json.RawMessage   `json:"metadata"`
	Config   map[string]string `json:"config,omitempty"`
}

// StartCatalog starts an empty catalog.
func StartCatalog(t testing.TB) *Server {
	c := &Server{tables: make(map[string]map[string]published), refusal: http.StatusUnauthorized}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/oauth/tokens", c.issueToken)
	routes.Handle("GET /v1/config", c.guard(configure))
	routes.Handle("GET /v1/ws/1/namespaces", c.guard(c.listNamespaces))
	routes.Handle("GET /v1/ws/1/namespaces/{namespace}/tables", c.guard(c.listTables))
	routes.Handle("GET /v1/ws/1/namespaces/{namespace}/tables/{table}", c.guard(c.loadTable))
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	c.URL = server.URL
	return c
}

// Publish points a name at a table's newest metadata, or drops it if table is nil. Dots divide the
// namespace's levels.
func (c *Server) Publish(namespace, name string, table *Table) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	namespace = strings.ReplaceAll(namespace, ".", "\x1f")
	if c.tables[namespace] == nil {
		c.tables[namespace] = make(map[string]published)
	}
	delete(c.tables[namespace], name)
	if table != nil {
		c.tables[namespace][name] = published{Location: table.MetadataFile, Metadata: table.Metadata()}
	}
}

// Vend has each table come with the settings that a function returns, for the clients that ask for credentials.
func (c *Server) Vend(settings func() map[string]string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.vend = settings
}

// Fail answers the next n requests with a 503.
func (c *Server) Fail(n int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.failures = n
}

// Revoke has the tokens issued so far refused with a status, and returns how many there are.
func (c *Server) Revoke(status int) int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.revoked, c.refusal = c.logins, status
	return c.logins
}

func (c *Server) accepts(r *http.Request) bool {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	number, _ := strconv.Atoi(token)
	return token == Token || number > c.revoked
}

func (c *Server) issueToken(w http.ResponseWriter, r *http.Request) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if r.FormValue("grant_type") != "client_credentials" || r.FormValue("client_id")+":"+r.FormValue("client_secret") != Credential {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	c.logins++
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"access_token": strconv.Itoa(c.logins), "token_type": "bearer", "expires_in": 3600})
}

// guard checks the token, and sends what handle returns: a status or a body.
func (c *Server) guard(handle func(http.Header, *http.Request) any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		var answer any = c.refusal
		if c.failures > 0 {
			c.failures, answer = c.failures-1, http.StatusServiceUnavailable
		} else if c.accepts(r) {
			answer = handle(w.Header(), r)
		}
		if status, ok := answer.(int); ok {
			w.WriteHeader(status)
		} else {
			_ = json.NewEncoder(w).Encode(answer)
		}
	}
}

func configure(_ http.Header, r *http.Request) any {
	if r.FormValue("warehouse") != Warehouse {
		return http.StatusNotFound
	}
	return map[string]any{"defaults": map[string]string{"prefix": "old"}, "overrides": map[string]string{"prefix": "ws/1"}}
}

func pageOf[T any](r *http.Request, key string, items []T) any {
	n, _ := strconv.Atoi(r.FormValue("pageToken"))
	page := map[string]any{key: items[n:min(n+1, len(items))], "next-page-token": nil}
	if n+1 < len(items) {
		page["next-page-token"] = strconv.Itoa(n + 1)
	}
	return page
}

func (c *Server) listNamespaces(_ http.Header, r *http.Request) any {
	var children [][]string
	for _, namespace := range slices.Sorted(maps.Keys(c.tables)) {
		if levels := strings.Split(namespace, "\x1f"); strings.Join(levels[:len(levels)-1], "\x1f") == r.FormValue("parent") {
			children = append(children, levels)
		}
	}
	return pageOf(r, "namespaces", children)
}

func (c *Server) listTables(_ http.Header, r *http.Request) any {
	var identifiers []any
	for _, name := range slices.Sorted(maps.Keys(c.tables[r.PathValue("namespace")])) {
		identifiers = append(identifiers, map[string]any{"namespace": strings.Split(r.PathValue("namespace"), "\x1f"), "name": name})
	}
	return pageOf(r, "identifiers", identifiers)
}

func (c *Server) loadTable(header http.Header, r *http.Request) any {
	table, ok := c.tables[r.PathValue("namespace")][r.PathValue("table")]
	if !ok {
		return http.StatusNotFound
	}
	header.Set("ETag", strconv.Quote(table.Location))
	if r.Header.Get("If-None-Match") == header.Get("ETag") {
		return http.StatusNotModified
	}
	if c.vend != nil && r.Header.Get("X-Iceberg-Access-Delegation") == "vended-credentials" {
		table.Config = c.vend()
	}
	if r.FormValue("snapshots") == "refs" { // as if the table had no tag and no other branch
		var metadata map[string]any
		_ = json.Unmarshal(table.Metadata, &metadata)
		snapshots, _ := metadata["snapshots"].([]any)
		metadata["snapshots"] = snapshots[max(0, len(snapshots)-1):]
		table.Metadata, _ = json.Marshal(metadata)
	}
	return table
}
