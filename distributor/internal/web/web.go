// Package web is what the results page and the console share: their styles and scripts, and the headers that keep a page safe.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"
)

//go:embed assets
var assets embed.FS

var sums = sync.OnceValue(func() map[string][sha256.Size]byte {
	all := map[string][sha256.Size]byte{}
	names, _ := fs.Glob(assets, "assets/*") // Embedded files can always be read.
	for _, name := range names {
		data, _ := assets.ReadFile(name)
		all[path.Base(name)] = sha256.Sum256(data)
	}
	return all
})

// Routes serves the assets. Their URLs change with them, so they are cached for good.
func Routes(mux *http.ServeMux) {
	mux.HandleFunc("GET /assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		data, err := assets.ReadFile("assets/" + r.PathValue("name"))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		File(w, mime.TypeByExtension(path.Ext(r.URL.Path)), Forever, data)
	})
	mux.HandleFunc("GET /assets/colour/{hex}", serveColour)
}

// Funcs are for templates that link to assets.
func Funcs() template.FuncMap {
	return template.FuncMap{
		"asset":     func(name string) string { return fmt.Sprintf("/assets/%s?v=%.6x", name, sums()[name]) },
		"integrity": integrity,
	}
}

func integrity(name string) string {
	sum := sums()[name]
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// Caching is the value of Cache-Control.
type Caching string

// The ways to cache.
const (
	Forever Caching = "public, max-age=31536000, immutable"
	Never   Caching = "no-store"
	Briefly Caching = "private, max-age=0"
)

// FileHeaders are for anything but a page. Opened by itself, even an uploaded SVG can then run nothing.
func FileHeaders(w http.ResponseWriter, mediaType string, caching Caching) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Cache-Control", string(caching))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; sandbox")
}

// File sends data with FileHeaders.
func File(w http.ResponseWriter, mediaType string, caching Caching, data []byte) {
	FileHeaders(w, mediaType, caching)
	_, _ = w.Write(data) // The caller may be gone.
}

// A Page is an HTML document, with what it may do.
type Page struct {
	HTML []byte
	// Script is the one asset that may run. Allowing all of this origin would allow the JSONP of /sayt.
	Script string
	// Leaves says that its forms may be redirected to other hosts.
	Leaves  bool
	Caching Caching
}

// Send writes the page.
func (p Page) Send(w http.ResponseWriter, status int) {
	forms := "'self'"
	if p.Leaves {
		forms += " https: http:"
	}
	FileHeaders(w, "text/html; charset=utf-8", p.Caching)
	w.Header().Set("Content-Security-Policy", strings.Join([]string{
		"default-src 'none'", "script-src '" + integrity(p.Script) + "'", "style-src 'self'", "img-src 'self'", "connect-src 'self'", "form-action " + forms,
		"base-uri 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'", "trusted-types page",
	}, "; "))
	// A visitor's query is not passed on to the site of a hit.
	w.Header().Set("Referrer-Policy", "strict-origin-when-cross-origin")
	w.WriteHeader(status)
	_, _ = w.Write(p.HTML) // The caller may be gone.
}

// Render runs a template to the end, so that a failure is never half a page.
func Render[T any](t *template.Template, data T) ([]byte, error) {
	var out bytes.Buffer
	err := t.Execute(&out, data)
	return out.Bytes(), err
}

// Origin returns the scheme and host by which a request came, perhaps through a proxy.
func Origin(r *http.Request) string {
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
