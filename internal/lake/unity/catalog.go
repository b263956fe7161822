// Package unity reads the tables of a Unity Catalog, as its api/all.yaml and api/delta.yaml describe the service.
package unity

import (
	"context"
	"net/url"
	"strings"
	"sync"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/rest"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

const (
	apiPath = "/api/2.1/unity-catalog"
	// parallelRequests hides the latency of listing many schemas.
	parallelRequests = 8
)

// Config names a catalog. URL may end with the API's own path or not.
type Config struct{ URL, Name, Token string }

// Metastore is a lake.TableSource of one catalog.
type Metastore struct {
	base, name string
	service    *rest.Service
	files      store.FS
	delegate   store.Delegate
	footers    *parquet.Cache
}

// New does no I/O. Files serves the tables for which the catalog has no credentials to give.
func New(c Config, files store.FS, delegate store.Delegate, footers *parquet.Cache) *Metastore {
	return &Metastore{
		base: strings.TrimSuffix(strings.TrimRight(c.URL, "/"), apiPath) + apiPath, name: c.Name, files: files, delegate: delegate, footers: footers,
		service: rest.New(rest.Config{Name: "Unity Catalog", Hint: "Check the server's --unity-token, and its grants in the catalog.", Token: c.Token}),
	}
}

// page is part of a list of schemas or of tables.
type page struct {
	Schemas, Tables []tableInfo
	Next            string `json:"next_page_token"`
}

func (m *Metastore) list(ctx context.Context, what string, query url.Values) (all []tableInfo, _ error) {
	query.Set("catalog_name", m.name)
	err := rest.Pages(ctx, m.service, rest.Inquiry{URL: m.base + "/" + what, Query: query}, "page_token", func(p page) string {
		all = append(append(all, p.Schemas...), p.Tables...)
		return p.Next
	})
	return all, err
}

// Offers implements lake.TableSource. It leaves out the schemas that the catalog refuses.
func (m *Metastore) Offers(ctx context.Context, isWanted func(schema string) bool) (offers []lake.Offer, _ error) {
	schemas, err := m.list(ctx, "schemas", url.Values{})
	if err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	err = store.Parallel(ctx, parallelRequests, len(schemas), func(ctx context.Context, i int) error {
		schema := schemas[i].Name
		if !isWanted(schema) {
			return nil
		}
		tables, err := m.list(ctx, "tables", url.Values{"schema_name": {schema}})
		mutex.Lock()
		defer mutex.Unlock()
		for _, info := range tables {
			offer := lake.Offer{
				Schema: schema, Name: info.Name, Format: "delta", Location: rest.WithoutSecrets(m.base, "tables", m.name+"."+schema+"."+info.Name),
				Table: &table{catalog: m, schema: schema, name: info.Name},
			}
			if info.Format == parquetFormat {
				offer.Format = "parquet"
			}
			offers = append(offers, offer)
		}
		if rest.IsRefusal(err) {
			return nil
		}
		return err
	})
	return offers, err
}
