// Package web is the front for HTTP: it finds out which role a request is from, and passes it on with that role's Conn.
package web

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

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
}

// crossOrigin keeps other sites from using the password that a browser remembers.
var crossOrigin = http.NewCrossOriginProtection()

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_, needsPassword := h.DB.Verifier(auth.FirstRole)
	if crossOrigin.Check(r) != nil || !needsPassword && !isFromThisMachine(r) {
		http.Error(w, "the request's Host or Origin is another site", http.StatusForbidden)
		return
	} else if !ingest.Takes(r) {
		http.Error(w, "logs are sent to /ingest/TABLE", http.StatusNotFound)
		return
	}
	w.Header().Set("X-Elastic-Product", "Elasticsearch") // its clients take no answer without, not even a refusal
	conn, err := h.logIn(r, needsPassword)
	if pgerr.Code(err) == pgerrcode.CannotConnectNow {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	} else if err != nil {
		w.Header().Set("WWW-Authenticate", `Basic realm="pgsearch", charset="UTF-8"`)
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	defer conn.Close()
	h.Receiver.Serve(w, r, conn)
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

func (h Handler) logIn(r *http.Request, needsPassword bool) (*db.Conn, error) {
	login := db.Login{Role: auth.FirstRole}
	if client, err := netip.ParseAddrPort(r.RemoteAddr); err == nil {
		login.Address = net.TCPAddrFromAddrPort(client)
	}
	if needsPassword {
		role, password, isGiven := r.BasicAuth()
		if !isGiven {
			return nil, errors.New("give a role and its password, by HTTP basic authentication")
		} else if err := h.DB.CheckPassword(role, password); err != nil {
			h.DB.NoteRefusedLogin(role, login.Address, err)
			return nil, err
		}
		login.Role = role
	}
	return h.DB.Connect(login)
}
