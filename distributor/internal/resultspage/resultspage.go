// Package resultspage serves an agency's results page, at the URL and with the parameters of Search.gov's.
package resultspage

import (
	"context"
	_ "embed" // for the template
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"strconv"
	"time"

	"github.com/muster-search/muster/distributor/internal/door"
	"github.com/muster-search/muster/distributor/internal/web"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// maxParameters is small because each of a page's hundreds of links repeats them.
const maxParameters = 8 << 10

//go:embed page.html
var source string

var layout = template.Must(template.New("page").Funcs(web.Funcs()).Parse(source))

// Page is the results page of every agency.
type Page struct {
	Find door.Finder
	Now  func() time.Time
	// Depth is how many hits paging can reach.
	Depth int
}

// Routes adds the page and its parts, all under /search.
func (p Page) Routes(mux *http.ServeMux) {
	for path, serve := range map[string]func(http.ResponseWriter, *http.Request, *inquiry){
		"": p.serve, "/{$}": p.serve, "/docs": p.serve, "/stream": p.stream, "/advanced": toSearch, "/news": toSearch,
		"/logo": serveLogo, "/opensearch.xml": serveOpenSearch,
	} {
		mux.HandleFunc("GET /search"+path, func(w http.ResponseWriter, r *http.Request) {
			if len(r.URL.RawQuery) > maxParameters {
				http.Error(w, fmt.Sprintf("The search is too long: its URL is over the limit of %d KiB.", maxParameters>>10), http.StatusRequestURITooLong)
			} else if given, err := door.Read(r); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
			} else {
				serve(w, r, p.inquiry(given))
			}
		})
	}
}

func toSearch(w http.ResponseWriter, r *http.Request, q *inquiry) {
	http.Redirect(w, r, q.link(), http.StatusFound)
}

// answer returns the final answer, which is nil if nothing was asked, or else where the visitor should go.
func (p Page) answer(ctx context.Context, q *inquiry, referrer string, update func(*musterv1.SearchResponse) error) (found *musterv1.SearchResponse, redirect string, _ error) {
	if q.site == nil || q.query.Blank() {
		return nil, "", nil
	}
	// A visitor who searches from the page that a query is routed to has seen it.
	if redirect = q.site.Route(q.query.String()); redirect == referrer {
		redirect = ""
	} else if redirect != "" {
		update = nil
	}
	request, err := q.request(p.Now())
	if err == nil {
		found, err = q.site.Search(ctx, request, update)
	}
	if last := q.pages(found); redirect == "" && err == nil && q.page > last {
		redirect = q.link("page", strconv.Itoa(last))
	}
	return found, redirect, err
}

func (p Page) serve(w http.ResponseWriter, r *http.Request, q *inquiry) {
	found, redirect, err := p.answer(r.Context(), q, r.Referer(), nil)
	if redirect != "" {
		http.Redirect(w, r, redirect, http.StatusFound)
		return
	}
	v, status := q.view(found), http.StatusOK
	if q.site == nil {
		status = http.StatusNotFound
	} else if err != nil {
		status = door.Status(w, err)
		v.fail(err)
	}
	html, err := web.Render(layout, v)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	web.Page{HTML: html, Script: "results.js", Leaves: len(q.agency().GetControls().GetRoutedQueries()) > 0, Caching: web.Briefly}.Send(w, status)
}

// An event has the whole page as it now stands, or a URL to go to.
type event struct {
	HTML     string `json:"html,omitempty"`
	Redirect string `json:"redirect,omitempty"`
	Final    bool   `json:"final"`
}

func (p Page) stream(w http.ResponseWriter, r *http.Request, q *inquiry) {
	web.FileHeaders(w, "text/event-stream", web.Never)
	send := func(e event) error {
		data, _ := json.Marshal(e) // Strings always encode.
		fmt.Fprintf(w, "data: %s\n\n", data)
		return http.NewResponseController(w).Flush()
	}
	show := func(v *view, final bool) error {
		html, err := web.Render(layout, v)
		if err != nil {
			return err
		}
		return send(event{HTML: string(html), Final: final})
	}
	found, redirect, err := p.answer(r.Context(), q, r.Referer(), func(partial *musterv1.SearchResponse) error {
		if len(partial.GetHits()) == 0 {
			return nil // It would say that there are no results.
		}
		return show(q.view(partial), false)
	})
	v := q.view(found)
	if err != nil {
		v.fail(err)
	}
	// The script loads the page in the usual way if the stream ends early.
	if redirect != "" {
		_ = send(event{Redirect: redirect, Final: true})
	} else if q.site != nil {
		_ = show(v, true)
	}
}
