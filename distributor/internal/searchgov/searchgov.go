// Package searchgov serves Search.gov's API, so that a front end written for it needs only another host name.
// docs/searchgov.md lists the differences.
package searchgov

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/muster-search/muster/distributor/internal/door"
)

// API is Search.gov's.
type API struct {
	Find door.Finder
	Now  func() time.Time
}

// Routes adds the paths of both search.usa.gov and api.gsa.gov, with or without a last slash or ".json".
func (a API) Routes(mux *http.ServeMux) {
	for _, route := range []struct {
		method, paths string
		serve         http.HandlerFunc
	}{
		{http.MethodGet, "/api/v2/search/i14y /technology/searchgov/v2/results/i14y", a.results(documents)},
		{http.MethodGet, "/api/v2/search", a.results(blended)},
		{http.MethodGet, "/api/v2/search/docs", a.results(collection)},
		{http.MethodGet, "/sayt /technology/searchgov/v1/suggestions", a.typeAhead},
		{http.MethodPost, "/api/v2/click /technology/searchgov/v2/clicks", a.click(true)},
		{http.MethodPost, "/clicked", a.click(false)},
		{http.MethodGet, "/healthcheck /up", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "OK") }},
	} {
		for path := range strings.FieldsSeq(route.paths) {
			for _, ending := range []string{"", "/{$}", ".json"} {
				mux.Handle(route.method+" "+path+ending, anyOrigin(route.serve))
				mux.Handle(http.MethodOptions+" "+path+ending, anyOrigin(preflight(route.method)))
			}
		}
	}
}

func anyOrigin(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		next(w, r)
	}
}

func preflight(method string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Methods", method)
		w.Header()["Access-Control-Allow-Headers"] = r.Header.Values("Access-Control-Request-Headers")
		w.Header().Set("Access-Control-Max-Age", "7200")
	}
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The caller may be gone.
}

func writeErrors(w http.ResponseWriter, status int, messages ...string) {
	writeJSON(w, status, map[string][]string{"errors": messages})
}

// array keeps an empty list from being null.
func array[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// orNull keeps an empty value from being "".
func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
