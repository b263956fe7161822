// Package rest calls the HTTP services that list tables: with a login, a few tries, and errors that have a SQLSTATE.
package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

const (
	// timeout bounds one try at a request, unless that sets its own.
	timeout, tries = 10 * time.Second, 3
	// pause is the wait before the second try. Later ones wait longer.
	pause = 100 * time.Millisecond
	// maxAnswerBytes allows for the metadata of an Iceberg table with many thousands of snapshots.
	maxAnswerBytes = 256 << 20
	// maxPages ends a list that goes in circles.
	maxPages = 10_000
)

// Config describes a service.
type Config struct {
	// Name is how errors call it, and Hint what they say if it refuses access.
	Name, Hint string
	// Token is a bearer token. Otherwise Credential, as CLIENT_ID:SECRET, gets one by OAuth2 for Scope from TokenURL.
	Token, Credential, TokenURL, Scope string
	AuthStyle                          oauth2.AuthStyle
}

// Service is safe for concurrent use.
type Service struct {
	config Config
	login  *login
}

// New does no I/O.
func New(c Config) *Service { return &Service{c, newLogin(c)} }

// A redirect must not carry the token to another address.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Inquiry is a request that may be repeated.
type Inquiry struct {
	// Method is GET if it is empty.
	Method, URL string
	Query       url.Values
	Header      http.Header
	// Body, if set, is sent as JSON.
	Body    any
	Timeout time.Duration
}

// statusError is an answer other than 200.
type statusError struct {
	status  int
	message string
}

func (e statusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", e.status, http.StatusText(e.status), e.message), ": ")
}

// StatusOf returns the HTTP status behind an error, or 0.
func StatusOf(err error) int {
	answer, _ := errors.AsType[statusError](err)
	if login, ok := errors.AsType[*oauth2.RetrieveError](err); ok && !isPassing(login.Response.StatusCode) || answer.status == statusLoginExpired {
		return http.StatusUnauthorized
	}
	return answer.status
}

// isPassing reports whether a request that got this status, or none, may work later.
func isPassing(status int) bool {
	return status == 0 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// IsRefusal reports whether the service works, but will not show or do one thing.
func IsRefusal(err error) bool {
	status := StatusOf(err)
	return status == http.StatusBadRequest || status == http.StatusForbidden || status == http.StatusNotFound
}

// JSON decodes an answer, and returns its header.
func (s *Service) JSON(ctx context.Context, q Inquiry, into any) (header http.Header, _ error) {
	err := s.Do(ctx, q, func(h http.Header, body io.Reader) error {
		header = h
		return json.NewDecoder(io.LimitReader(body, maxAnswerBytes)).Decode(into)
	})
	return header, err
}

// Pages asks for each page of a list, by the token that visit takes from the one before.
func Pages[Page any](ctx context.Context, s *Service, q Inquiry, parameter string, visit func(Page) (next string)) error {
	query := url.Values{}
	maps.Copy(query, q.Query)
	for range maxPages {
		var page Page
		q.Query = query
		if _, err := s.JSON(ctx, q, &page); err != nil {
			return err
		}
		next := visit(page)
		if next == "" {
			return nil
		}
		query.Set(parameter, next)
	}
	return pgerr.New(pgerrcode.ProgramLimitExceeded, "a list of %s has more than %d pages", s.config.Name, maxPages)
}

// Do passes a successful answer to read, once for each try.
func (s *Service) Do(ctx context.Context, q Inquiry, read func(http.Header, io.Reader) error) error {
	for try := 1; ; try++ {
		err := s.login.authorized(ctx, func(token oauth2.Token) error { return send(ctx, q, token, read) })
		switch status := StatusOf(err); {
		case err == nil || ctx.Err() != nil:
			return ctx.Err()
		case status == http.StatusUnauthorized, status == http.StatusForbidden:
			return pgerr.New(pgerrcode.InsufficientPrivilege, "%s refused access: %w", s.config.Name, err).WithHint("%s", s.config.Hint)
		case try == tries, !isPassing(status):
			return pgerr.New(pgerrcode.IOError, "%s failed: %w", s.config.Name, err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(try) * pause):
		}
	}
}

func send(ctx context.Context, q Inquiry, token oauth2.Token, read func(http.Header, io.Reader) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(q.Timeout, timeout))
	defer cancel()
	var body []byte
	if q.Body != nil {
		if body, err = json.Marshal(q.Body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, q.Method, strings.TrimSuffix(q.URL+"?"+q.Query.Encode(), "?"), bytes.NewReader(body))
	if err != nil {
		return err
	}
	if maps.Copy(request.Header, q.Header); body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if token.AccessToken != "" {
		token.SetAuthHeader(request)
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status says enough
		return statusError{response.StatusCode, cmp.Or(gjson.GetBytes(text, "error.message").Str, gjson.GetBytes(text, "message").Str)}
	}
	return read(response.Header, response.Body)
}

// WithoutSecrets returns a URL, with more parts of a path, that may be shown.
func WithoutSecrets(base string, parts ...string) string {
	address, _ := url.Parse(base) // it has been used
	address.User = nil
	return address.JoinPath(parts...).String()
}

// Instant returns the time of some milliseconds since 1970, or the zero time for none.
func Instant(milliseconds int64) time.Time {
	if milliseconds <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds)
}
