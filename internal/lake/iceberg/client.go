package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func newClient(c CatalogConfig) *http.Client {
	client := &http.Client{Timeout: catalogTimeout}
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: catalogTimeout})
	switch {
	case c.Token != "":
		client.Transport = &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: c.Token})}
	case c.Credential != "":
		id, secret, found := strings.Cut(c.Credential, ":")
		if !found {
			id, secret = "", id
		}
		login := clientcredentials.Config{
			ClientID: id, ClientSecret: secret, Scopes: []string{cmp.Or(c.Scope, "catalog")},
			TokenURL: cmp.Or(c.TokenURL, c.URL+"/v1/oauth/tokens"), AuthStyle: oauth2.AuthStyleInParams,
		}
		client.Transport = &oauth2.Transport{Source: login.TokenSource(ctx)}
	}
	// The transport would hand the token to whatever host a redirect names.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return client
}

// statusError is an answer other than 200.
type statusError struct {
	status  int
	message string
}

func (e statusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", e.status, http.StatusText(e.status), e.message), ": ")
}

// statusOf returns the HTTP status behind an error, or 0.
func statusOf(err error) int {
	if login, ok := errors.AsType[*oauth2.RetrieveError](err); ok && login.Response.StatusCode < http.StatusInternalServerError {
		return http.StatusUnauthorized
	}
	answer, _ := errors.AsType[statusError](err)
	return answer.status
}

// isRefusal reports whether the catalog works, but will not show one namespace.
func isRefusal(err error) bool {
	status := statusOf(err)
	return status == http.StatusBadRequest || status == http.StatusForbidden || status == http.StatusNotFound
}

// get decodes an answer and returns its ETag. If that equals tag, the error has status 304.
func (c *Catalog) get(ctx context.Context, address string, query url.Values, tag string, into any) (string, error) {
	if len(query) > 0 {
		address += "?" + query.Encode()
	}
	for try := 1; ; try++ {
		newTag, err := c.getOnce(ctx, address, tag, into)
		switch status := statusOf(err); {
		case err == nil || ctx.Err() != nil:
			return newTag, ctx.Err()
		case status == http.StatusUnauthorized, status == http.StatusForbidden:
			return "", pgerr.New(pgerrcode.InsufficientPrivilege, "the Iceberg catalog refused access: %w", err).
				WithHint("Check the server's --iceberg-token or --iceberg-credential.")
		case try == catalogTries, status != 0 && status != http.StatusTooManyRequests && status < http.StatusInternalServerError:
			return "", pgerr.New(pgerrcode.IOError, "the Iceberg catalog failed: %w", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(try) * catalogPause):
		}
	}
}

func (c *Catalog) getOnce(ctx context.Context, address, tag string, into any) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	if tag != "" {
		request.Header.Set("If-None-Match", tag)
	}
	response, err := c.client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body := json.NewDecoder(io.LimitReader(response.Body, maxMetadataBytes))
	if response.StatusCode != http.StatusOK {
		var failure struct{ Error struct{ Message string } }
		_ = body.Decode(&failure) // a proxy's answer has no such body
		return "", statusError{response.StatusCode, failure.Error.Message}
	}
	return response.Header.Get("ETag"), body.Decode(into)
}
