// Package example is a small made-up agency, the three web sites of Example County, for trying Muster
// without a network.
package example

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	// Agency is the example's id.
	Agency = "example"
	// Query has hits on all three sites.
	Query = "permit"
	// Suffix ends each site's host name. Names under .localhost are reserved for the machine itself (RFC 6761).
	Suffix = ".example.localhost"
)

// Each site's file defines a template for every page, named by its path.
//
//go:embed layout.html sites
var files embed.FS

var (
	heading = regexp.MustCompile(`<h1>(.*)</h1>`)
	summary = regexp.MustCompile(`<p class="lead">(.*)</p>`)
)

// Sites serves the example, and tells the sites apart by a request's host.
type Sites struct {
	// Homes has the URL of each site's home page.
	Homes []string

	pages map[string][]byte // by URL
}

// A page is what the layout is filled with. The HTML in it comes from the embedded files only.
type page struct {
	URL                     string
	Spanish                 bool
	Title, Summary, Content template.HTML
}

// New renders the sites for a server on the given port.
func New(port string) (*Sites, error) {
	s := &Sites{pages: map[string][]byte{}}
	origin := func(site string) string { return "http://" + net.JoinHostPort(site+Suffix, port) }
	for _, site := range []string{"health", "parks", "transport"} {
		source, err := template.New("layout.html").Funcs(template.FuncMap{"site": origin}).ParseFS(files, "layout.html", "sites/"+site+".html")
		if err == nil {
			err = s.add(origin(site), source)
		}
		if err != nil {
			return nil, fmt.Errorf("render the example's %s site: %w", site, err)
		}
	}
	return s, nil
}

func (s *Sites) add(origin string, source *template.Template) error {
	var urls []string
	for _, t := range source.Templates() {
		if !strings.HasPrefix(t.Name(), "/") {
			continue
		}
		var content, whole bytes.Buffer
		if err := t.Execute(&content, nil); err != nil {
			return err
		}
		title, lead := heading.FindSubmatch(content.Bytes()), summary.FindSubmatch(content.Bytes())
		if title == nil || lead == nil {
			return fmt.Errorf("%s needs a heading and a lead paragraph", t.Name())
		}
		p := page{origin + t.Name(), strings.HasPrefix(t.Name(), "/es/"), template.HTML(title[1]), template.HTML(lead[1]), template.HTML(content.String())}
		if err := source.Execute(&whole, p); err != nil {
			return err
		}
		s.pages[p.URL], urls = whole.Bytes(), append(urls, p.URL)
	}
	slices.Sort(urls)
	s.pages[origin+"/sitemap.txt"] = []byte(strings.Join(urls, "\n") + "\n")
	s.pages[origin+"/robots.txt"] = []byte("User-agent: *\nAllow: /\nSitemap: " + origin + "/sitemap.txt\n")
	s.Homes = append(s.Homes, origin+"/")
	return nil
}

func (s *Sites) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, ok := s.pages["http://"+r.Host+r.URL.Path]
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Etag", fmt.Sprintf(`"%x"`, xxhash.Sum64(body)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}
