// Package sharing reads the tables of a Delta Sharing server, as PROTOCOL.md in github.com/delta-io/delta-sharing defines it.
package sharing

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/rest"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// newestProfile is the version of profile files that brought OAuth2.
const newestProfile = 2

// Recipient is a lake.TableSource of all that a profile gives.
type Recipient struct {
	endpoint string
	service  *rest.Service
	delegate store.Delegate
}

// Open reads a profile file.
func Open(file string, delegate store.Delegate) (*Recipient, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var profile struct {
		ShareCredentialsVersion                                             int
		Endpoint, BearerToken, TokenEndpoint, ClientID, ClientSecret, Scope string
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &profile); err != nil {
		return nil, fmt.Errorf("%s is no profile, which is JSON: %w", file, err)
	}
	config := rest.Config{Name: "the sharing server", Hint: "The profile's token may have expired. Ask the provider for a new one.", Token: profile.BearerToken}
	if profile.ClientID != "" {
		config.Credential, config.TokenURL, config.Scope = profile.ClientID+":"+profile.ClientSecret, profile.TokenEndpoint, profile.Scope
	}
	switch endpoint, err := url.Parse(profile.Endpoint); {
	case profile.ShareCredentialsVersion > newestProfile:
		return nil, fmt.Errorf("%s has shareCredentialsVersion %d, and this pgsearch reads up to %d", file, profile.ShareCredentialsVersion, newestProfile)
	case err != nil || endpoint.Host == "":
		return nil, errors.New(file + " has no URL as its endpoint")
	case config.Token == "" && config.TokenURL == "":
		return nil, errors.New(file + " has neither a bearerToken nor a clientId with its tokenEndpoint")
	}
	return &Recipient{strings.TrimRight(profile.Endpoint, "/"), rest.New(config), delegate}, nil
}

// item is a share or a table.
type item struct{ Name, Schema, Share string }

type page struct {
	Items         []item
	NextPageToken string
}

func (r *Recipient) list(ctx context.Context, path string) (items []item, _ error) {
	err := rest.Pages(ctx, r.service, rest.Inquiry{URL: r.endpoint + path}, "pageToken", func(p page) string {
		items = append(items, p.Items...)
		return p.NextPageToken
	})
	return items, err
}

// Offers implements lake.TableSource. A table whose name is in several shares has SHARE.SCHEMA as its schema.
func (r *Recipient) Offers(ctx context.Context, isWanted func(schema string) bool) (offers []lake.Offer, _ error) {
	shares, err := r.list(ctx, "/shares")
	if err != nil {
		return nil, err
	}
	var tables []item
	count := map[item]int{}
	for _, share := range shares {
		listed, err := r.list(ctx, "/shares/"+url.PathEscape(share.Name)+"/all-tables")
		if err != nil { // without all, a name could be given to the wrong one
			return nil, err
		}
		for _, t := range listed {
			count[item{Name: t.Name, Schema: t.Schema}]++
			t.Share = cmp.Or(t.Share, share.Name)
			tables = append(tables, t)
		}
	}
	for _, t := range tables {
		schema := t.Schema
		if count[item{Name: t.Name, Schema: t.Schema}] > 1 {
			schema = t.Share + "." + schema
		}
		if isWanted(schema) {
			address := r.endpoint + "/shares/" + url.PathEscape(t.Share) + "/schemas/" + url.PathEscape(t.Schema) + "/tables/" + url.PathEscape(t.Name)
			offers = append(offers, lake.Offer{Schema: schema, Name: t.Name, Format: "delta", Location: rest.WithoutSecrets(address), Table: r.newTable(address)})
		}
	}
	return offers, nil
}
