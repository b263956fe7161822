package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"time"

	"github.com/klauspost/compress/gzhttp"
)

// built is what `npm run build` makes of the folder page.
//
//go:embed built
var built embed.FS

// contentPolicy lets the page run only its own files, write no markup from text, and be framed by no site.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

var servePage = gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	name := path.Join("built", r.URL.Path)
	if r.URL.Path == "/" {
		name = "built/index.html"
	}
	content, err := built.ReadFile(name)
	if err != nil || r.Method != http.MethodGet && r.Method != http.MethodHead {
		http.Error(w, "the search page is at /, queries are posted to /api/query, and logs are sent to /ingest/TABLE", http.StatusNotFound)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`W/"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}))
