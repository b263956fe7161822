// Package web is the front for HTTP: it finds out which role a request is from, and serves it the search page,
// a query, or the taking of logs.
package web

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/front/ingest"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Handler serves the web address.
type Handler struct {
	DB       *db.DB
	Receiver *ingest.Receiver
	// StallTimeout is how long a query's client may take to send it, or to read more of the answer.
	StallTimeout time.Duration

	queries atomic.Int64
}

// crossOrigin keeps other sites from using the password that a browser remembers.
var crossOrigin = http.NewCrossOriginProtection()

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("Referrer-Policy", "same-origin") // a URL holds what was searched for
	_, needsPassword := h.DB.Verifier(auth.FirstRole)
	if crossOrigin.Check(r) != nil || !needsPassword && !isFromThisMachine(r) {
		http.Error(w, "the request's Host or Origin is another site", http.StatusForbidden)
		return
	}
	isShipment := ingest.Takes(r)
	if isShipment {
		w.Header().Set("X-Elastic-Product", "Elasticsearch") // its clients take no answer without, not even a refusal
	}
	switch login, err := h.identify(r, needsPassword); {
	case err != nil:
		http.Error(w, err.Error(), statusOfRefusal(w, err))
	case isShipment:
		h.serveShipment(w, r, login)
	case r.URL.Path == "/api/query":
		h.serveQuery(w, r, login)
	default:
		servePage(w, r)
	}
}

func (h *Handler) serveShipment(w http.ResponseWriter, r *http.Request, login db.Login) {
	conn, err := h.DB.Connect(login)
	if err != nil {
		http.Error(w, err.Error(), statusOfRefusal(w, err))
		return
	}
	defer conn.Close()
	h.Receiver.Serve(w, r, conn)
}

// statusOfRefusal also asks for a password, if another could help.
func statusOfRefusal(w http.ResponseWriter, err error) int {
	switch code := pgerr.Code(err); {
	case code == pgerrcode.CannotConnectNow:
		return http.StatusServiceUnavailable
	case !pgerrcode.IsInvalidAuthorizationSpecification(code):
		return http.StatusBadRequest
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="pgsearch", charset="UTF-8"`)
	return http.StatusUnauthorized
}

// isFromThisMachine guards a server without passwords against a site whose name has been made to mean 127.0.0.1.
func isFromThisMachine(r *http.Request) bool {
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	if address, err := netip.ParseAddr(host); host != "localhost" && (err != nil || !address.IsLoopback()) {
		return false
	}
	origin, err := url.Parse(r.Header.Get("Origin"))
	return err == nil && (origin.String() == "" || origin.Host == r.Host)
}

func (h *Handler) identify(r *http.Request, needsPassword bool) (db.Login, error) {
	login := db.Login{Role: auth.FirstRole}
	if client, err := netip.ParseAddrPort(r.RemoteAddr); err == nil {
		login.Address = net.TCPAddrFromAddrPort(client)
	}
	if needsPassword {
		role, password, isGiven := r.BasicAuth()
		if !isGiven {
			return login, pgerr.New(pgerrcode.InvalidAuthorizationSpecification, "give a role and its password, by HTTP basic authentication")
		} else if err := h.DB.CheckPassword(role, password); err != nil {
			h.DB.NoteRefusedLogin(role, login.Address, err)
			return login, err
		}
		login.Role = role
	}
	return login, nil
}
