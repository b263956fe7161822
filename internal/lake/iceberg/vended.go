package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/pgsearch/pgsearch/internal/lake/rest"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// loadedTable is the catalog's answer for a table.
type loadedTable struct {
	Location    string            `json:"metadata-location"`
	Metadata    json.RawMessage   `json:"metadata"`
	Config      map[string]string `json:"config"`
	Credentials []struct {
		Prefix string
		Config map[string]string
	} `json:"storage-credentials"`
}

// load returns the answer's ETag too. If that equals tag, the error has status 304.
func (s catalogSource) load(ctx context.Context, tag string) (loaded loadedTable, _ string, _ error) {
	c := s.catalog
	r, err := c.loadRoutes(ctx)
	if err != nil {
		return loaded, "", err
	}
	q := rest.Inquiry{URL: r.tables(s.id.Namespace) + "/" + url.PathEscape(s.id.Name), Query: url.Values{"snapshots": {cmp.Or(s.snapshots, "refs")}}, Header: http.Header{}}
	if tag != "" {
		q.Header.Set("If-None-Match", tag)
	}
	const delegation = "X-Iceberg-Access-Delegation"
	asksForKeys := c.config.Delegate != nil && !s.withholdsKeys.Load()
	if asksForKeys {
		q.Header.Set(delegation, "vended-credentials")
	}
	header, err := c.service.JSON(ctx, q, &loaded)
	if status := rest.StatusOf(err); asksForKeys && (status == http.StatusBadRequest || status == http.StatusForbidden) {
		// A login may be allowed the metadata and no credentials. The server's own then serve.
		q.Header.Del(delegation)
		header, err = c.service.JSON(ctx, q, &loaded)
		s.withholdsKeys.Store(err == nil)
	}
	return loaded, header.Get("ETag"), err
}

// keysFor returns the credentials for a folder: those with the longest prefix, over those of the configuration.
func (t loadedTable) keysFor(root string) store.Keys {
	settings, longest := map[string]string{}, -1
	var best map[string]string
	for _, given := range t.Credentials {
		if prefix := store.CanonicalOrSame(given.Prefix); (strings.HasPrefix(root, prefix) || strings.HasPrefix(root, given.Prefix)) && len(given.Prefix) > longest {
			best, longest = given.Config, len(given.Prefix)
		}
	}
	maps.Copy(settings, t.Config)
	maps.Copy(settings, best)
	_, host, _ := strings.Cut(root, "@")
	host, _, _ = strings.Cut(host, "/")
	account, _, _ := strings.Cut(host, ".")
	ofAccount := func(name string) string {
		return cmp.Or(settings[name+"."+host], settings[name+"."+account], settings[name])
	}
	expires, _ := strconv.ParseInt(cmp.Or( // one that is missing is 0
		settings["s3.session-token-expires-at-ms"], ofAccount("adls.sas-token-expires-at-ms"), settings["gcs.oauth2.token-expires-at"], settings["expiration-time"]), 10, 64)
	return store.Keys{
		AccessKeyID: settings["s3.access-key-id"], SecretAccessKey: settings["s3.secret-access-key"], SessionToken: settings["s3.session-token"],
		Region: cmp.Or(settings["client.region"], settings["s3.region"]), Endpoint: settings["s3.endpoint"],
		AzureSAS: ofAccount("adls.sas-token"), GoogleToken: settings["gcs.oauth2.token"], Expires: rest.Instant(expires),
	}
}

// storeFor reads a table's folder with the catalog's credentials, if it gave any, and all else with the server's.
func (s catalogSource) storeFor(root string, loaded loadedTable) store.FS {
	own, keys := s.storeAt(root), loaded.keysFor(root)
	if keys.IsEmpty() || !store.IsRemote(root) || s.catalog.config.Delegate == nil {
		return own
	}
	ring := store.NewKeyring(func(ctx context.Context) (store.Keys, error) {
		again, _, err := s.load(ctx, "")
		return again.keysFor(root), err
	})
	ring.Offer(keys)
	vended := s.catalog.config.Delegate.WithKeys(ring)
	return store.Router(func(location string) (store.FS, error) {
		if store.Within(location, root) {
			return vended, nil
		}
		return own, nil
	})
}
