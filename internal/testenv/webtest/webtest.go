// Package webtest serves any number of made-up hosts on one loopback port, for a crawler with
// --connect-to, and keeps each host's own log of requests.
package webtest

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"html"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// HTML is the Content-Type of a page.
const HTML = "text/html; charset=utf-8"

// A Web answers for every host name. It must be closed.
type Web struct {
	server *httptest.Server

	mu    sync.Mutex
	sites map[string]*Site
}

// New starts a web that speaks plain HTTP.
func New() *Web {
	w := unstarted()
	w.server.Start()
	return w
}

func unstarted() *Web {
	w := &Web{sites: map[string]*Site{}}
	w.server = httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { w.Site(r.Host).serve(out, r) }))
	w.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	return w
}

// Address is where to send the crawler's connections.
func (w *Web) Address() string { return w.server.Listener.Addr().String() }

// Close drops every connection, and waits for the handlers.
func (w *Web) Close() {
	w.server.CloseClientConnections()
	w.server.Close()
}

// Site returns a host, which starts with no pages.
func (w *Web) Site(host string) *Site {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sites[host] == nil {
		w.sites[host] = &Site{Host: host, paths: map[string]http.HandlerFunc{}, otherwise: http.NotFound}
	}
	return w.sites[host]
}

// A Site is one host. It may be changed while it is crawled.
type Site struct {
	Host string

	mu        sync.Mutex
	paths     map[string]http.HandlerFunc
	otherwise http.HandlerFunc
	log       []Request
}

// A Request is a line of a host's log. Status is 0 until the answer begins.
type Request struct {
	// Path includes the query.
	Path   string
	Time   time.Time
	Agent  string
	Status int
}

// URL spells a path of the site.
func (s *Site) URL(path string) string { return "https://" + s.Host + path }

// Set has a path, with any query, answered by a handler. A nil handler removes the path.
func (s *Site) Set(path string, handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paths[path] = handler
}

// Otherwise sets the handler for every other path.
func (s *Site) Otherwise(handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.otherwise = handler
}

// Page sets a page with some text and links, whose title is its path.
func (s *Site) Page(path, text string, links ...string) { s.Set(path, Page(path, text, links...)) }

// Text sets a file of plain text, such as robots.txt.
func (s *Site) Text(path, text string) { s.Set(path, File("text/plain", []byte(text))) }

func (s *Site) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	handler := s.paths[r.RequestURI]
	if handler == nil {
		handler = s.otherwise
	}
	s.log = append(s.log, Request{Path: r.RequestURI, Time: time.Now(), Agent: r.UserAgent()})
	logged := &loggedWriter{ResponseWriter: w, site: s, line: len(s.log) - 1}
	s.mu.Unlock()
	handler(logged, r)
}

type loggedWriter struct {
	http.ResponseWriter
	site  *Site
	line  int
	begun bool
}

func (w *loggedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *loggedWriter) WriteHeader(status int) {
	w.site.mu.Lock()
	w.site.log[w.line].Status, w.begun = status, true
	w.site.mu.Unlock()
	w.ResponseWriter.WriteHeader(status)
}

func (w *loggedWriter) Write(data []byte) (int, error) {
	if !w.begun {
		w.WriteHeader(http.StatusOK)
	}
	return w.ResponseWriter.Write(data)
}

// Log returns the requests so far, in order of arrival.
func (s *Site) Log() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.log)
}

// Asked counts the requests for paths that begin with a prefix.
func (s *Site) Asked(prefix string) int {
	return len(slices.DeleteFunc(s.Log(), func(r Request) bool { return !strings.HasPrefix(r.Path, prefix) }))
}

// LeastGap returns the least time between two requests.
func LeastGap(log []Request) time.Duration {
	least := time.Duration(math.MaxInt64)
	for i := 1; i < len(log); i++ {
		least = min(least, log[i].Time.Sub(log[i-1].Time))
	}
	return least
}

// File serves a body with an ETag, and answers conditional requests.
func File(contentType string, body []byte) http.HandlerFunc {
	sum := fnv.New64a()
	sum.Write(body)
	etag := fmt.Sprintf(`"%x"`, sum.Sum64())
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Etag", etag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	}
}

// Markup serves HTML as it is given.
func Markup(markup string) http.HandlerFunc { return File(HTML, []byte(markup)) }

// Page serves a page with a title, some text, and a menu of links.
func Page(title, text string, links ...string) http.HandlerFunc {
	var menu strings.Builder
	for _, link := range links {
		fmt.Fprintf(&menu, `<a href="%s">more</a> `, html.EscapeString(link))
	}
	return Markup(fmt.Sprintf(`<!doctype html><html lang="en"><title>%s</title><nav>%s</nav><main><p>%s</p></main>`,
		html.EscapeString(title), &menu, html.EscapeString(text)))
}

// Redirect answers 301.
func Redirect(to string) http.HandlerFunc { return Status(http.StatusMovedPermanently, "Location", to) }

// Status answers with no body, and with headers given as names and values.
func Status(status int, headers ...string) http.HandlerFunc {
	return With(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }, headers...)
}

// With adds headers, given as names and values, to a handler's answers.
func With(handler http.HandlerFunc, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Add(pair[0], pair[1])
		}
		handler(w, r)
	}
}

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
