package rest

import (
	"context"
	"net/http"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/pgsearch/pgsearch/internal/lake"
)

// statusLoginExpired is Iceberg's own status for a token that is too old.
const statusLoginExpired = 419

// login supplies the token for a catalog's requests.
type login struct {
	given string
	// grant is nil unless tokens are fetched.
	grant   *clientcredentials.Config
	fetched lake.Lazy[oauth2.Token]
}

func newLogin(c Config) *login {
	if c.Token != "" || c.Credential == "" {
		return &login{given: c.Token}
	}
	id, secret, found := strings.Cut(c.Credential, ":")
	if !found {
		id, secret = "", id
	}
	return &login{grant: &clientcredentials.Config{
		ClientID: id, ClientSecret: secret, Scopes: strings.Fields(c.Scope),
		TokenURL: c.TokenURL, AuthStyle: c.AuthStyle,
	}}
}

// token returns one without an AccessToken if the catalog is used without a login.
func (l *login) token(ctx context.Context) (oauth2.Token, error) {
	if l.grant == nil {
		return oauth2.Token{AccessToken: l.given}, nil
	}
	l.fetched.ClearIf(func(token oauth2.Token) bool { return !token.Valid() })
	return l.fetched.Get(ctx, func() (oauth2.Token, error) {
		token, err := l.grant.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: timeout}))
		if err != nil {
			return oauth2.Token{}, err
		}
		return *token, nil
	})
}

// authorized calls send with a token. A catalog may forget a token before its time, as when it
// restarts, so a refused one is replaced once.
func (l *login) authorized(ctx context.Context, send func(oauth2.Token) error) error {
	for isRetry := false; ; isRetry = true {
		token, err := l.token(ctx)
		if err != nil {
			return err
		}
		err = send(token)
		if StatusOf(err) != http.StatusUnauthorized || l.grant == nil || isRetry {
			return err
		}
		l.fetched.ClearIf(func(held oauth2.Token) bool { return held.AccessToken == token.AccessToken })
	}
}
