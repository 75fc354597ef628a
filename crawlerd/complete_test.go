package crawlerd_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/webtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func gzipped(text string) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.Bytes()
}

func xml(text string) http.HandlerFunc { return webtest.File("application/xml", []byte(text)) }

func TestSitemapsOfEveryKind(t *testing.T) {
	s := only(t)
	s.home()
	s.Text("/robots.txt", "Sitemap: "+s.URL("/map.php"))
	index := "\n\n<?xml version='1.0'?><sitemapindex>"
	for _, path := range []string{"/bad.xml", "/gone.xml", "/list.txt.gz", "/decoded.xml.gz", "/rss", "/atom"} {
		index += "<sitemap><loc><![CDATA[" + s.URL(path) + "]]></loc></sitemap>"
	}
	s.Set("/map.php", webtest.Markup(index+"</sitemapindex>"))
	s.Set("/bad.xml", xml("<urlset><url><loc>"+s.URL("/early")+"</loc></url><url><lo"))
	s.Set("/list.txt.gz", webtest.File("application/gzip", gzipped(s.URL("/a")+"\r\n"+s.URL("/b")+"\n")))
	s.Set("/decoded.xml.gz", webtest.File("application/gzip", []byte("<urlset><url><loc>"+s.URL("/c")+"</loc><lastmod>2021-03-04</lastmod></url></urlset>")))
	s.Set("/rss", xml("<rss><channel><item><link>"+s.URL("/d")+"</link></item></channel></rss>"))
	s.Set("/atom", xml(`<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="`+s.URL("/e")+`"/></entry></feed>`))
	paths := []string{"/a", "/b", "/c", "/d", "/e", "/early"}
	s.pages(paths...)
	s.crawl()
	s.wantIndexed(append(paths, "/")...)
	s.wantLogged("/bad.xml", "unreadable", "1 URLs were read")
	s.wantLogged("/gone.xml", "not found", "404")
	if hits := s.hits("site:" + s.Host + "/c"); len(hits) != 1 || hits[0].GetUpdated().AsTime().Year() != 2021 {
		t.Errorf("the page that the sitemap dates is %v", hits)
	}
}

func TestRedirects(t *testing.T) {
	s, other := only(t), newSite(t)
	s.Text("/robots.txt", "User-agent: *\nDisallow: /banned")
	s.home("/out", "/a", "/old", "/new", "/cookie", "/self", "/ping", "/hop0", "/refresh")
	s.Set("/out", webtest.Redirect(other.URL("/")))
	s.Set("/a", webtest.Redirect("/banned"))
	s.Set("/old", webtest.Redirect("/new"))
	s.Set("/self", webtest.Redirect("/self"))
	s.Set("/ping", webtest.Redirect("/pong"))
	s.Set("/pong", webtest.Redirect("/ping"))
	s.Set("/refresh", webtest.Markup(`<meta http-equiv="refresh" content="0; url=/fresh"><p>Moved`))
	for i := range 20 {
		s.Set(fmt.Sprint("/hop", i), webtest.Redirect(fmt.Sprint("/hop", i+1)))
	}
	s.Set("/cookie", func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("seen"); err != nil {
			webtest.With(webtest.Redirect("/cookie"), "Set-Cookie", "seen=1")(w, r)
			return
		}
		webtest.Page("Cookie", "Let in")(w, r)
	})
	s.pages("/new", "/banned", "/fresh")
	s.crawl()
	s.wantIndexed("/", "/cookie", "/fresh", "/new")
	s.wantNeverAsked("/banned", "/hop11")
	other.wantNeverAsked("/")
	s.wantLogged("/old", "redirect", "301")
	s.wantLogged("/banned", "robots", "")
	s.wantLogged("/self", "over limit", "itself")
	s.wantLogged("/pong", "redirect", "loop")
	s.wantLogged("/hop11", "over limit", "10 redirects")
	if n := s.Asked("/new"); n != 1 {
		t.Errorf("the target of a redirect was fetched %d times", n)
	}
}

func TestASeedThatRedirectsToWWW(t *testing.T) {
	t.Parallel()
	bare, www := site{web.Site("example.com"), t}, site{web.Site("www.example.com"), t}
	bare.Otherwise(func(w http.ResponseWriter, r *http.Request) { webtest.Redirect(www.URL(r.RequestURI))(w, r) })
	www.numbered(1)
	_, err := crawls.StartCrawl(t.Context(), &musterv1.StartCrawlRequest{Agency: bare.Host, Urls: []string{"http://example.com/"}})
	bare.check(err)
	if crawl := bare.await(crawljob.Done); crawl.GetMovedTo() != www.Host {
		t.Fatalf("the crawl is %v", crawl)
	}
	www.await(crawljob.Done)
	bare.wantFound("site:"+www.Host, "/", "/page-0")
}

func TestCanonicalLinksAndDuplicates(t *testing.T) {
	s := only(t)
	naming := func(canonical, text string) http.HandlerFunc {
		return webtest.Markup(`<title>T</title><link rel="canonical" href="` + canonical + `"><p>` + text)
	}
	s.home("/p?utm_source=x", "/p?view=print", "/a", "/template", "/x/y.html", "/copy/of/it", "/it", "http://"+s.Host+"/both", "/both")
	s.Set("/p", naming("/p", "One"))
	s.Set("/p?view=print", naming("/p", "One, to print"))
	s.Set("/a", naming("/b", "Two"))
	s.Set("/b", webtest.Redirect("/a"))
	s.Set("/template", naming("/", "Three"))
	s.Set("/x/y.html", webtest.Markup(`<title>Y</title><base href="/docs/"><p>See the <a href="fees">fees</a>.`))
	s.Set("/it", webtest.Page("Same", "Four"))
	s.Set("/copy/of/it", webtest.Page("Same", "Four"))
	s.pages("/docs/fees", "/both")
	s.crawl()
	s.wantIndexed("/", "/a", "/both", "/docs/fees", "/it", "/p", "/template", "/x/y.html")
	s.wantLogged("/p?view=print", "canonical", "")
	s.wantLogged("/copy/of/it", "duplicate", "")
	if hits := s.hits("both"); len(hits) != 1 || hits[0].GetUrl() != s.URL("/both") {
		t.Errorf("a page on both schemes is %v", hits)
	}
}

func TestTrapsEndAndSaySo(t *testing.T) {
	s := only(t)
	s.set(&musterv1.CrawlSettings{PatternBudget: 5}, "pattern_budget")
	s.home("/grow/", "/list?page=1&from=x", "/events/2026-01", "/real")
	s.Page("/real", "Real", "/real/deeper")
	s.pages("/real/deeper")
	s.Otherwise(func(w http.ResponseWriter, r *http.Request) {
		var next string
		var year, month int
		switch n, _ := fmt.Sscanf(r.URL.Path, "/events/%d-%d", &year, &month); {
		case n == 2:
			next = fmt.Sprintf("/events/%d-%02d", year+month/12, month%12+1)
		case strings.HasPrefix(r.URL.Path, "/grow/"):
			next = "more/"
		case r.URL.Path == "/list":
			next = "/list?page=1&from=" + strings.NewReplacer("%", "%25", "&", "%26", "=", "%3D").Replace(r.URL.RawQuery)
		default:
			http.NotFound(w, r)
			return
		}
		webtest.Page(r.RequestURI, "Endless", next)(w, r)
	})
	s.crawl()
	s.wantFound("real", "/real", "/real/deeper")
	s.wantLogged("/grow/more/more/more/more/", "trap", `repeats the segment "more"`)
	s.wantLogged("/events/2026-07", "trap", "pattern_budget")
	if n := s.Asked("/list"); n > 6 {
		t.Errorf("the pager was followed %d times", n)
	}
}

func TestSoft404sAreNeitherIndexedNorFollowed(t *testing.T) {
	s := only(t)
	s.home("/real", "/missing", "/also/missing")
	s.pages("/real")
	s.Otherwise(func(w http.ResponseWriter, r *http.Request) {
		webtest.Page("Sorry", "We looked for "+r.URL.Path, "bred")(w, r)
	})
	s.crawl()
	s.wantIndexed("/", "/real")
	s.wantLogged("/missing", "soft 404", "paths that do not exist")
	s.wantNeverAsked("/bred", "/also/bred")

	// This one answers every wrong path with its home page.
	s = newSite(t)
	s.Otherwise(webtest.Page("Home", "Welcome", "/missing"))
	s.crawl()
	s.wantIndexed("/")
}

func TestRulesAndLimits(t *testing.T) {
	s := only(t)
	s.set(&musterv1.CrawlSettings{Include: []string{"/in/"}, Exclude: []string{"*.print$"}, MaxDepth: 2}, "include", "exclude", "max_depth")
	long := "/in/" + strings.Repeat("x", 2100)
	s.home("/in/a", "/in/a.print", "/out", "/in/logo.png", "/in/blob", "/in/large", "/in/endless", "/in/locked", long)
	s.Page("/in/a", "One", "/in/b")
	s.Page("/in/b", "Two", "/in/c")
	s.Set("/in/blob", webtest.File("application/octet-stream", []byte{0, 1, 2, 3}))
	s.Set("/in/large", webtest.With(webtest.File(webtest.HTML, gzipped("<p>"+strings.Repeat("a ", pageLimit))), "Content-Encoding", "gzip"))
	s.Set("/in/endless", endless(webtest.HTML, "<p>"))
	s.Set("/in/locked", webtest.Status(403))
	s.crawl()
	s.wantIndexed("/", "/in/a", "/in/b")
	s.wantNeverAsked("/in/a.print", "/out", "/in/logo.png", "/in/c", "/in/x")
	s.wantLogged("/in/a.print", "excluded", "*.print$")
	s.wantLogged("/out", "excluded", "no include rule")
	s.wantLogged("/in/c", "over limit", "max_depth")
	s.wantLogged("/in/blob", "unsupported type", "octet-stream")
	s.wantLogged("/in/large", "over limit", "200000 bytes")
	s.wantLogged("/in/endless", "over limit", "200000 bytes")
	s.wantLogged("/in/locked", "refused", "403")

	log, err := crawls.ListUrls(t.Context(), &musterv1.ListUrlsRequest{Domain: s.Host, ErrorsOnly: true})
	s.check(err)
	if records := log.GetRecords(); len(records) != 9 || !slices.ContainsFunc(records, func(r *musterv1.UrlRecord) bool { return strings.Contains(r.GetDetail(), "2048 characters") }) {
		t.Errorf("the error log is %v", records)
	}
}

func endless(contentType, start string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		for text := start; ; text = strings.Repeat("and on ", 5000) {
			if _, err := fmt.Fprint(w, text); err != nil {
				return
			}
		}
	}
}

func TestDocumentsFailAloneAndTakeTitlesFromLinks(t *testing.T) {
	s := only(t)
	s.Set("/", webtest.Markup(`<title>Forms</title><p>Get the <a href="/f1.pdf">Application for a fishing permit</a> or <a href="/f2.pdf">click here</a>.
		<a href="/damaged.pdf">d</a> <a href="/endless.pdf">e</a> <a href="/bad.docx">b</a> <a href="/notes.txt">n</a>`))
	pdf := func(data []byte) http.HandlerFunc { return webtest.File("application/pdf", data) }
	s.Set("/f1.pdf", pdf(webtest.PDF(0, "Check your eligi-\nbility for trout")))
	s.Set("/f2.pdf", pdf(webtest.PDF(0, "Hunting seasons\nDeer and elk")))
	s.Set("/damaged.pdf", pdf([]byte("%PDF-1.7\n1 0 obj [[[[ (")))
	s.Set("/endless.pdf", endless("application/pdf", "%PDF-1.7\n"))
	s.Set("/bad.docx", webtest.File("application/octet-stream", []byte("PK\x03\x04 and no more")))
	s.Text("/notes.txt", "Boat ramps\n\nOpen from May.")
	s.crawl()
	s.wantIndexed("/", "/f1.pdf", "/f2.pdf", "/notes.txt")
	for query, title := range map[string]string{"eligibility": "Application for a fishing permit", "elk": "f2.pdf", "ramps": "Boat ramps"} {
		if hits := s.hits(query); len(hits) != 1 || hits[0].GetTitle() != title {
			t.Errorf("%q finds %v, want the title %q", query, hits, title)
		}
	}
	s.wantLogged("/damaged.pdf", "unreadable", "")
	s.wantLogged("/bad.docx", "unreadable", "")
	s.wantLogged("/endless.pdf", "over limit", "2000000 bytes")
}

func TestLinksReachTheAgencysOtherDomainsOnly(t *testing.T) {
	s, sibling, stranger := only(t), newSite(t), newSite(t)
	_, err := admin.UpdateAgency(t.Context(), &musterv1.UpdateAgencyRequest{Agency: s.Host, AddScopes: []*musterv1.Scope{{Domain: sibling.Host}}})
	s.check(err)
	s.home(sibling.URL("/orphan"), stranger.URL("/orphan"))
	for _, other := range []site{sibling, stranger} {
		other.home()
		other.pages("/orphan")
		other.crawl()
	}
	s.crawl()
	testenv.Eventually(t, "the linked page is indexed", func() bool { return len(sibling.found("orphan")) == 1 })
	stranger.wantNeverAsked("/orphan")
}
