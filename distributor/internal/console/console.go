// Package console is the operator's web pages. They are drawn from the admin API, and change things only through it.
package console

import (
	"cmp"
	"embed"
	"html/template"
	"maps"
	"net/http"
	"net/url"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/distributor/internal/door"
	"github.com/muster-search/muster/distributor/internal/gateway"
	"github.com/muster-search/muster/distributor/internal/web"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	root    = "/console/"
	maxForm = 4 << 20
)

//go:embed pages
var pages embed.FS

type console struct {
	admin    gateway.Admin
	sessions sessions
	mux      *http.ServeMux
	failure  *template.Template
}

// Routes adds the console, for those who have the token.
func Routes(mux *http.ServeMux, admin gateway.Admin, token string) {
	c := &console{admin: admin, sessions: sessions(token), mux: http.NewServeMux(), failure: parse("failure")}
	const agency = "agencies/{agency}"
	page(c, "{$}", "overview", (*visit).overview, actions{"add": (*visit).addAgency})
	page(c, agency, "domains", (*visit).domains, actions{"crawl": (*visit).crawlSites, "remove": (*visit).removeScope})
	page(c, agency+"/best-bets", "bets", (*visit).bets, actions{"save": (*visit).saveBet, "remove": (*visit).removeBet, "import": (*visit).importBets})
	page(c, agency+"/synonyms", "synonyms", (*visit).synonyms, actions{"add": (*visit).addSynonyms, "remove": (*visit).removeSynonyms})
	page(c, agency+"/takedowns", "takedowns", (*visit).takedowns, actions{"block": (*visit).block, "unblock": (*visit).unblock})
	page(c, agency+"/analytics", "analytics", (*visit).analytics, nil)
	page(c, agency+"/results-page", "resultspage", (*visit).resultsPage, actions{"save": (*visit).saveResultsPage})
	page(c, "crawls", "crawls", (*visit).crawls, steering)
	page(c, "crawls/{domain}", "crawl", (*visit).crawl, steering)
	page(c, "url", "url", (*visit).missingPage, actions{"refetch": (*visit).refetch})
	page(c, "droplets", "droplets", (*visit).droplets, actions{"move": (*visit).move, "drain": (*visit).drain, "undrain": (*visit).drain})
	page(c, "", "failure", func(*visit) (struct{}, error) {
		return struct{}{}, status.Error(codes.NotFound, "the console has no such page")
	}, nil)
	c.file(agency+"/best-bets.csv", (*visit).betsCSV)
	c.file(agency+"/analytics.csv", (*visit).analyticsCSV)
	c.file("crawls/{domain}/errors.csv", (*visit).errorsCSV)
	c.file("timeline.svg", (*visit).timeline)
	c.mux.HandleFunc("POST "+root+"sign-out", signOut)

	// The cookie's SameSite is not enough: an agency's other hosts are the same site.
	mux.Handle(root, http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(c.guard(), maxForm)))
}

// A visit is one request, and the frame of the page that answers it.
type visit struct {
	*http.Request
	admin gateway.Admin

	Title, Section, Tab string
	// Agency is set on an agency's own pages.
	Agency        *musterv1.AgencySummary
	Notice, Error string
	// Values fill the page's forms: what was sent, if it was refused.
	Values url.Values
}

// An action is what a form's button does. It returns a notice of what was done.
type actions map[string]func(*visit) (string, error)

func parse(name string) *template.Template {
	funcs := web.Funcs()
	maps.Copy(funcs, formats)
	return template.Must(template.New("layout.html").Funcs(funcs).ParseFS(pages, "pages/layout.html", "pages/parts.html", "pages/"+name+".html"))
}

// page serves a page. Its forms are posted to its own URL, so that one that is refused is shown again as it was filled in.
func page[T any](c *console, path, name string, load func(*visit) (T, error), can actions) {
	t := parse(name)
	c.mux.HandleFunc(root+path, func(w http.ResponseWriter, r *http.Request) {
		v, code := &visit{Request: r, admin: c.admin, Values: url.Values{}, Notice: takeNotice(w, r)}, http.StatusOK
		if r.Method == http.MethodPost {
			notice, err := v.act(can)
			if err == nil {
				leaveNotice(w, notice)
				http.Redirect(w, r, r.URL.RequestURI(), http.StatusSeeOther)
				return
			}
			v.Values, v.Error, code = r.PostForm, message(err), door.Status(w, err)
		}
		content, err := load(v)
		if err != nil {
			c.fail(w, v, err)
			return
		}
		render(w, code, t, v, content)
	})
}

// file serves a download, which sets its headers only once it has something to send.
func (c *console) file(path string, write func(*visit, http.ResponseWriter) error) {
	c.mux.HandleFunc("GET "+root+path, func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Request: r, admin: c.admin}
		if err := write(v, w); err != nil && w.Header().Get("Content-Type") == "" {
			c.fail(w, v, err)
		} else if err != nil {
			panic(http.ErrAbortHandler) // Half a file must not look whole.
		}
	})
}

func (v *visit) act(can actions) (string, error) {
	if err := v.readForm(); err != nil {
		return "", err
	}
	if act := can[v.field("action")]; act != nil {
		return act(v)
	}
	return "", invalid("this page cannot do that")
}

func (c *console) fail(w http.ResponseWriter, v *visit, err error) {
	v.Title, v.Error = cmp.Or(v.Title, "This page cannot be shown"), message(err)
	render(w, door.Status(w, err), c.failure, v, struct{}{})
}

func render[T any](w http.ResponseWriter, code int, t *template.Template, v *visit, content T) {
	html, err := web.Render(t, struct {
		V    *visit
		Page T
	}{v, content})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	web.Page{HTML: html, Script: "console.js", Caching: web.Never}.Send(w, code)
}
