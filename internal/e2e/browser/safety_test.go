package browser_test

import (
	"fmt"
	"html"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/muster-search/muster/internal/e2e"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/webtest"
)

// markup would make an element of the class "planted" in text, in an attribute, or in a title.
const markup = `zebra "'></title><i class=planted>x`

func TestMarkupStaysTextAndOtherSitesChangeNothing(t *testing.T) {
	t.Parallel()
	web := webtest.New()
	t.Cleanup(web.Close)
	escaped, site := html.EscapeString(markup), web.Site("zoo.gov")
	site.Set("/", webtest.Markup(fmt.Sprintf(`<title>%s</title><meta name="keywords" content="%[1]s"><meta property="og:image" content="javascript:alert(1)">
		<link rel="canonical" href="javascript:alert(1)"><p>%[1]s <a href="javascript:alert(1)">a</a> <a href="/odd">b</a> <a href="/away">c</a> <a href="/plain">d</a>`, escaped)))
	site.Set("/odd", webtest.File("image/"+markup, []byte{0}))
	site.Set("/away", webtest.Redirect("javascript:alert(1)"))
	site.Page("/plain", "A plain zebra and an x.")
	s := e2e.Start(t, "up", "--connect-to", web.Address(), "--delay", "0s", "--config", e2e.PatientConfig(t))
	s.Must("crawl", "--agency", "zoo", "http://zoo.gov/", "--wait")
	s.Must("agency", "change", "zoo", "--name", markup)
	s.Must("best-bet", "add", "zoo", "http://zoo.gov/"+markup, "--title", markup, "--description", markup)
	s.Must("synonym", "add", "zoo", markup, "okapi")

	b := newTab(t, s, web.Address())
	inert := func(shown string) {
		t.Helper()
		b.awaitText(shown)
		if evaluate[bool](b, `Boolean(document.querySelector(".planted, a[href]:not([href^='/'], [href^='#'], [href^='http'])"))`) {
			t.Errorf("markup or a script link in %s", evaluate[string](b, "document.documentElement.outerHTML"))
		}
	}
	b.open("/search?affiliate=zoo&query=zebra")
	inert("2 results")
	b.await(fmt.Sprintf(`[".bets h3", ".bets p:last-child", "#hits", "#filters"].every(part => document.querySelector(part).textContent.includes(%q))`, markup))
	b.tabTo("Search zebra", "zebr")
	inert("planted")
	b.await(`suggestions.textContent.includes("<i class")`)
	b.press(markup[4:], kb.Enter)
	inert("results for " + markup)
	b.open("/search?affiliate=zoo&tags=" + url.QueryEscape(markup) + "&hl=" + url.QueryEscape(markup) + "&query=" + url.QueryEscape(markup))
	inert("Topic: " + markup)

	// A click goes straight to its page, and is counted.
	b.open("/search?affiliate=zoo&query=plain")
	b.tabTo("/plain", kb.Enter)
	b.await(`location.href === "http://zoo.gov/plain"`)
	testenv.Eventually(t, "the click is counted", func() bool { return strings.Contains(s.Must("analytics", "zoo", "--csv"), "plain,1,0,1,100%") })

	b.signIn(s.Token)
	for path, shown := range map[string]string{
		"": markup, "agencies/zoo": markup, "agencies/zoo/synonyms": markup + ", okapi", "agencies/zoo/analytics": "Top queries", "agencies/zoo/results-page": markup,
		"agencies/zoo/best-bets": "Remove", "crawls/zoo.gov": "class=planted", "url?url=http://zoo.gov/odd": "class=planted", "url?url=http://zoo.gov/away": "not in the index",
		"url?url=" + url.QueryEscape(markup): "class=planted", "agencies/" + url.PathEscape(markup): "class=planted", "droplets?find=" + url.QueryEscape(markup): "0 to 0",
	} {
		b.open("/console/" + path)
		inert(shown)
	}

	// The first page is the same site as the console, and so gets the cookie sent. The second is not.
	forged := webtest.Markup(`<form method="post" action="` + b.base + `/console/agencies/zoo/takedowns">
		<input name="action" value="block"><input name="url" value="http://zoo.gov/"><button>Send</button></form>`)
	for _, host := range []string{web.Address(), "other.gov"} {
		web.Site(host).Set("/", forged)
		b.open("http://" + host + "/")
		b.tabTo("Send", kb.Enter)
		b.awaitText("cross-origin request")
	}
	if s.Search("zoo", "zebra").GetTotal() != 2 {
		t.Error("another site took a page down")
	}
}
