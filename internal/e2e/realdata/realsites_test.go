package realdata_test

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/muster-search/muster/internal/controls"
	"github.com/muster-search/muster/internal/e2e"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/webtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// archiveMarks are what the archive of usa.gov added to keep crawlers away.
var archiveMarks = regexp.MustCompile(`<meta name="robots" content="noindex" ?/?>|Crawl-delay: \d+`)

// realFiles returns the files of the five real sites by host and path.
func realFiles(t *testing.T) map[string][]byte {
	files := map[string][]byte{}
	for _, name := range []string{"doe-osc", "pages.nist.gov", "www.usa.gov"} {
		packed, err := os.Open(filepath.Join(testenv.Data(t, "gov-html"), name+".tar.zst"))
		if err != nil {
			t.Fatal(err)
		}
		defer packed.Close()
		inflated, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1))
		if err != nil {
			t.Fatal(err)
		}
		defer inflated.Close()
		for archive := tar.NewReader(inflated); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			if err == nil {
				files[header.Name] = make([]byte, header.Size)
				_, err = io.ReadFull(archive, files[header.Name])
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	return files
}

func fileOf(files map[string][]byte, name string) string {
	if files[name] == nil {
		return path.Join(name, "index.html")
	}
	return name
}

func serveFiles(files map[string][]byte) http.HandlerFunc {
	types := map[string]string{".txt": "text/plain", ".xml": "application/xml"}
	return func(w http.ResponseWriter, r *http.Request) {
		name := fileOf(files, r.Host+r.URL.Path)
		body := files[name]
		if body == nil {
			http.NotFound(w, r)
			return
		}
		if r.Host == "www.usa.gov" {
			body = archiveMarks.ReplaceAll(body, nil)
		}
		w.Header().Set("Content-Type", cmp.Or(types[path.Ext(name)], webtest.HTML))
		_, _ = w.Write(body) // The crawler may have hung up.
	}
}

var realSites = []struct {
	host, seed string
	// pages is somewhat fewer than the seed leads to.
	pages uint32
	// A phrase from the middle of one page.
	page, phrase string
	// Phrases of the site's banner, menus and footer.
	chrome []string
}{
	{"www.usa.gov", "/", 1250, "/doctors", "Order prescription refills", []string{"Skip to main content", "Official websites use", "Share This Page"}},
	{"osc.gov", "/Pages/default.html", 130, "/Pages/USERRA-FilingComplaint.html", "you may file a formal complaint", []string{"skip the main", "KEEP CONNECTED"}},
	{"www.directives.doe.gov", "/", 1900, "/directives-documents/5400-series/5400-4.html", "Hazardous Substance Pollution", []string{"Personal tools", "only in current section"}},
	{"pages.nist.gov", "/fipy/en/stable/", 480, "/fipy/en/stable/generated/examples.diffusion.html", "Solve the Poisson equation", []string{"Previous topic", "Laboratory Programs", "Show Source"}},
	{"www.energy.gov", "/technologytransitions/office-technology-transitions.html", 140,
		"/technologytransitions/articles/lab-and-beyond-celebrating-impact-our-national-labs.html", "1,800 new inventions", []string{"You are here", "Skip to main content"}},
}

func TestRealSitesAreOneAgency(t *testing.T) {
	t.Parallel()
	web, files := webtest.New(), realFiles(t)
	t.Cleanup(web.Close)
	distributor := e2e.Start(t, "distributor", "--config", e2e.PatientConfig(t))
	e2e.Start(t, "shardd", "--join", distributor.Gossip)
	e2e.Start(t, "shardd", "--join", distributor.Gossip)
	distributor.AwaitDroplets(2)
	e2e.Start(t, "crawlerd", "--nats", distributor.NATS, "--delay", "0", "--connect-to", web.Address())

	// The race detector makes 200 MB of HTML take minutes, so it gets the first pages of each site.
	const sample = 30
	crawl := []string{"crawl", "--agency", "gov", "--wait"}
	for _, site := range realSites {
		served := web.Site(site.host)
		served.Otherwise(serveFiles(files))
		crawl = append(crawl, served.URL(site.seed))
		if testenv.Race() {
			distributor.Must("domain", "add", site.host, "--seeds", site.page, "--max-pages", strconv.Itoa(sample), "--exclude", "*.pdf")
		}
	}
	distributor.Must(crawl...)

	pages := map[string]uint32{}
	for _, shard := range e2e.JSON[[]struct {
		Domain string
		Pages  uint32
	}](distributor, "shard", "list") {
		pages[shard.Domain] += shard.Pages
	}
	for _, site := range realSites {
		if got := pages[site.host]; testenv.Race() && got != sample || !testenv.Race() && got < site.pages {
			t.Errorf("%s has %d pages", site.host, got)
		}
		found := distributor.Search("gov", `"`+site.phrase+`"`)
		if !found.GetCoverage().GetComplete() || !slices.ContainsFunc(found.GetHits(), func(hit *musterv1.Hit) bool {
			return hit.GetUrl() == "https://"+site.host+site.page && strings.Contains(hit.GetSnippet(), site.phrase)
		}) {
			t.Errorf("%q gave %v, want %s", site.phrase, found, site.page)
		}
		for _, phrase := range site.chrome {
			if !bytes.Contains(bytes.ToLower(files[fileOf(files, site.host+site.page)]), []byte(strings.ToLower(phrase))) {
				t.Errorf("%s does not say %q", site.page, phrase)
			}
			if found := distributor.Search(site.host, `"`+phrase+`"`); found.GetTotal() > 0 {
				t.Errorf("%q matches %d pages of %s, such as %v", phrase, found.GetTotal(), site.host, found.GetHits()[0])
			}
			// The phrase's words are common enough to match, and would draw the snippet to a menu.
			for _, hit := range distributor.Search(site.host, phrase).GetHits() {
				if strings.Contains(hit.GetSnippet(), phrase) {
					t.Errorf("the snippet of %s is %q", hit.GetUrl(), hit.GetSnippet())
				}
			}
		}
	}
	domains := map[string]bool{}
	for _, hit := range distributor.Search("gov", "contact office").GetHits() {
		domains[hit.GetDomain()] = true
	}
	if len(domains) < 2 {
		t.Errorf("a common query found only %v", domains)
	}
	checkTitles(t, distributor)
	if n := web.Site("www.usa.gov").Asked("/site-index"); n > 0 {
		t.Errorf("%d requests for what robots.txt disallows", n)
	}
}

// checkTitles searches the whole agency for each title that only one page has.
func checkTitles(t *testing.T, s *e2e.Server) {
	conn := s.Conn()
	export, err := musterv1.NewAdminServiceClient(conn).ExportPages(t.Context(), &musterv1.ExportPagesRequest{Agency: "gov"})
	s.Check(err)
	byTitle := map[string][]*musterv1.Page{}
	for {
		part, err := export.Recv()
		if errors.Is(err, io.EOF) {
			break
		}
		s.Check(err)
		for _, page := range part.GetPages() {
			byTitle[controls.Key(page.GetTitle())] = append(byTitle[controls.Key(page.GetTitle())], page)
		}
	}
	unique, first := 0, 0
	for title, pages := range byTitle {
		if title == "" || len(pages) > 1 {
			continue
		}
		found, err := musterv1.NewSearchServiceClient(conn).Search(t.Context(), &musterv1.SearchRequest{Agency: "gov", Query: pages[0].GetTitle(), PageSize: 1})
		s.Check(err)
		if unique++; len(found.GetHits()) > 0 && found.GetHits()[0].GetUrl() == pages[0].GetUrl() {
			first++
		}
	}
	if t.Logf("%d of %d unique titles put their page first", first, unique); unique < 50 || first*100 < unique*95 {
		t.Error("that is under 95%")
	}
}
