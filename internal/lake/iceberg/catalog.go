package iceberg

import (
	"cmp"
	"context"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgerrcode"
	"golang.org/x/oauth2"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/rest"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// RESTConfig says how to reach an Iceberg REST catalog.
type RESTConfig struct {
	// URL is the catalog's base, without /v1.
	URL       string
	Warehouse string
	// Token is a bearer token. Otherwise Credential, as CLIENT_ID:SECRET, gets one by OAuth2 for
	// Scope from TokenURL. Those default to "catalog" and the catalog's own endpoint.
	Token, Credential, TokenURL, Scope string
	// Delegate, if set, has the catalog asked for credentials.
	Delegate store.Delegate
}

// REST is a client of the read-only part of the REST protocol. It is safe for concurrent use.
type REST struct {
	config  RESTConfig
	service *rest.Service
	routes  lake.Lazy[routes]
}

// routes is what the catalog's own configuration says about its URLs.
type routes struct{ base, separator string }

// TableName names a table in a catalog.
type TableName struct {
	Namespace []string `json:"namespace"`
	Name      string   `json:"name"`
}

// Schema joins the levels of the namespace with dots.
func (id TableName) Schema() string { return strings.Join(id.Namespace, ".") }

// NewREST does no I/O.
func NewREST(c RESTConfig) *REST {
	c.URL = strings.TrimRight(c.URL, "/")
	return &REST{config: c, service: rest.New(rest.Config{
		Name: "the Iceberg catalog", Hint: "Check the server's --iceberg-token or --iceberg-credential.", Token: c.Token, Credential: c.Credential,
		TokenURL: cmp.Or(c.TokenURL, c.URL+"/v1/oauth/tokens"), Scope: cmp.Or(c.Scope, "catalog"), AuthStyle: oauth2.AuthStyleInParams,
	})}
}

func (c *REST) loadRoutes(ctx context.Context) (routes, error) {
	return c.routes.Get(ctx, func() (routes, error) {
		var settings struct{ Defaults, Overrides map[string]string }
		query := url.Values{}
		if c.config.Warehouse != "" {
			query.Set("warehouse", c.config.Warehouse)
		}
		if _, err := c.service.JSON(ctx, rest.Inquiry{URL: c.config.URL + "/v1/config", Query: query}, &settings); err != nil {
			return routes{}, err
		}
		setting := func(name string) string { return cmp.Or(settings.Overrides[name], settings.Defaults[name]) }
		separator, _ := url.PathUnescape(cmp.Or(setting("namespace-separator"), "%1F"))
		return routes{strings.TrimRight(c.config.URL+"/v1/"+setting("prefix"), "/") + "/namespaces", separator}, nil
	})
}

func (r routes) tables(namespace []string) string {
	return r.base + "/" + url.PathEscape(strings.Join(namespace, r.separator)) + "/tables"
}

// page is part of a list of namespaces or of tables.
type page struct {
	Namespaces  [][]string  `json:"namespaces"`
	Identifiers []TableName `json:"identifiers"`
	Next        string      `json:"next-page-token"`
}

func (c *REST) list(ctx context.Context, address string, query url.Values) (all page, _ error) {
	err := rest.Pages(ctx, c.service, rest.Inquiry{URL: address, Query: query}, "pageToken", func(p page) string {
		all.Namespaces, all.Identifiers = append(all.Namespaces, p.Namespaces...), append(all.Identifiers, p.Identifiers...)
		return p.Next
	})
	return all, err
}

// Tables lists the tables of the wanted schemas, leaving out namespaces that the catalog refuses.
// After an error it returns those that it has found.
func (c *REST) Tables(ctx context.Context, isWanted func(schema string) bool) (tables []TableName, _ error) {
	r, err := c.loadRoutes(ctx)
	if err != nil {
		return nil, err
	}
	top, err := c.list(ctx, r.base, url.Values{})
	for level := top.Namespaces; len(level) > 0 && err == nil; {
		contents := make([]page, len(level))
		err = store.Parallel(ctx, parallelRequests, len(level), func(ctx context.Context, i int) (err error) {
			contents[i], err = c.contentsOf(ctx, r, level[i], isWanted(strings.Join(level[i], ".")))
			return err
		})
		level = nil
		for _, found := range contents {
			tables, level = append(tables, found.Identifiers...), append(level, found.Namespaces...)
		}
	}
	return tables, err
}

// contentsOf returns the namespaces in a namespace and, if they are wanted, its tables.
func (c *REST) contentsOf(ctx context.Context, r routes, namespace []string, withTables bool) (_ page, err error) {
	var tables, children page
	if withTables {
		tables, err = c.list(ctx, r.tables(namespace), url.Values{})
	}
	if err == nil && len(namespace) < maxNamespaceDepth {
		children, err = c.list(ctx, r.base, url.Values{"parent": {strings.Join(namespace, r.separator)}})
	}
	if rest.IsRefusal(err) {
		err = nil
	}
	// A catalog without levels may ignore the parent.
	return page{Identifiers: tables.Identifiers, Namespaces: slices.DeleteFunc(children.Namespaces, func(child []string) bool {
		return len(child) <= len(namespace) || !slices.Equal(child[:len(namespace)], namespace)
	})}, err
}

// Location returns a URL that stands for a table. It holds no secret.
func (c *REST) Location(id TableName) string {
	return rest.WithoutSecrets(c.config.URL, id.Schema(), id.Name)
}

// Open returns a table of the catalog, whose files are read through the Store for its folder. It does no I/O.
func (c *REST) Open(id TableName, footers *parquet.Cache, storeAt func(root string) store.FS) *Table {
	return newTable(c.sourceOf(id, storeAt), footers)
}

func (c *REST) sourceOf(id TableName, storeAt func(root string) store.FS) catalogSource {
	return catalogSource{catalog: c, id: id, storeAt: storeAt, withholdsKeys: new(atomic.Bool)}
}

type catalogSource struct {
	catalog *REST
	id      TableName
	storeAt func(root string) store.FS
	// snapshots says which the catalog is to send. By default they are those of branches and tags.
	snapshots string
	// withholdsKeys says that the catalog has refused to give credentials.
	withholdsKeys *atomic.Bool
}

func (s catalogSource) withAllSnapshots() source {
	s.snapshots = "all"
	return s
}

func (s catalogSource) newest(ctx context.Context, last mark) (found mark, _ *metadata, _ error) {
	loaded, stamp, err := s.load(ctx, last.stamp)
	found.file, found.stamp = loaded.Location, stamp
	switch {
	case rest.StatusOf(err) == http.StatusNotModified && last.stamp != "":
		return last, nil, nil
	case rest.StatusOf(err) == http.StatusNotFound:
		return found, nil, pgerr.New(pgerrcode.UndefinedTable, "the Iceberg catalog has no such table: %w", fs.ErrNotExist)
	case err != nil, found.file == last.file && found.file != "":
		return found, nil, err
	}
	m, err := parseMetadata(loaded.Metadata)
	if err != nil {
		return found, nil, err
	}
	m.root, err = store.Canonical(m.Location)
	if err != nil {
		return found, nil, err
	}
	m.store = s.storeFor(m.root, loaded)
	return found, m, nil
}
