package browser_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/muster-search/muster/internal/e2e"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/webtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	resultsPage = "/search?affiliate=nih"
	agencyPage  = "/console/agencies/nih.gov"
	emblem      = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 40 40" width="40" height="40"><path d="M15 5h10v10h10v10H25v10H15V25H5V15h10z" fill="#20558a"/></svg>`
)

// withMedQuAD has MedQuAD as one agency, and as another some made-up sites that have been crawled.
func withMedQuAD(t *testing.T) *e2e.Server {
	web := webtest.New()
	t.Cleanup(web.Close)
	s := e2e.Start(t, "up", "--droplets", "3", "--disk", "2GB", "--connect-to", web.Address(), "--delay", "100ms", "--config", e2e.PatientConfig(t))
	crawl := []string{"crawl", "--agency", "parks.gov"}
	for host, pages := range map[string]int{"www.parks.gov": 60, "trails.parks.gov": 25, "permits.parks.gov": 12} {
		site, links := web.Site(host), []string{"/gone", "/moved", "/private/plans"}
		site.Text("/robots.txt", "User-agent: *\nDisallow: /private/")
		site.Set("/moved", webtest.Redirect("/0"))
		for i := range pages {
			links = append(links, fmt.Sprint("/", i))
			site.Page(fmt.Sprint("/", i), fmt.Sprintf("Trail %d of %s is open.", i, host))
		}
		site.Page("/", "Welcome to "+host, links...)
		crawl = append(crawl, "http://"+host+"/")
	}
	s.Must(crawl...)
	s.Must("import", "--agency", "nih.gov", testenv.Data(t, "medquad/pages.jsonl"))
	s.Must("agency", "change", "nih.gov", "--add-alias", "nih", "--name", "Health Information", "--colour", "#20558a", "--logo", e2e.WriteFile(t, "logo.svg", emblem), "--home-url", "https://www.nih.gov/")
	s.Must("best-bet", "add", "nih", "https://www.niddk.nih.gov/health-information/diabetes", "--title", "Diabetes: start here", "--description", "Symptoms, tests, treatment and daily life with diabetes.")
	s.Must("synonym", "add", "nih", "NCI", "National Cancer Institute")
	s.Must("url", "block", "https://www.cancer.gov/drafts/", "--folder")
	s.Must("crawl", "status", "parks.gov", "--wait")
	return s
}

func TestOnMedQuAD(t *testing.T) {
	t.Parallel()
	s := withMedQuAD(t)
	for _, part := range []struct {
		name string
		run  func(*tab, *e2e.Server)
	}{{"VisitorByKeyboard", visitorByKeyboard}, {"WithoutJavaScript", withoutJavaScript}, {"OperatorByKeyboard", operatorByKeyboard}, {"Accessibility", accessibility}} {
		t.Run(part.name, func(t *testing.T) { part.run(newTab(t, s, ""), s) })
	}
}

func (b *tab) hits() []string {
	return evaluate[[]string](b, `[...document.querySelectorAll("#hits h3 a")].map(link => link.href)`)
}

func visitorByKeyboard(b *tab, s *e2e.Server) {
	const open = `document.activeElement.ariaExpanded === "true"`
	b.open(resultsPage)
	evaluate[bool](b, "window.loadedOnce = true")
	b.tabTo("Search Health", "diabe")
	b.await(open)
	b.press(kb.ArrowDown, kb.Escape)
	b.await(`query.value === "diabe" && suggestions.hidden`)
	b.press("t")
	b.await(open)
	b.press(kb.ArrowDown, kb.ArrowDown, kb.ArrowUp)
	b.await(`query.value === "diabetes" && document.getElementById(query.getAttribute("aria-activedescendant")).textContent === "diabetes"`)
	b.audit("type-ahead")
	b.press(kb.Enter)
	b.awaitText("Diabetes: start here")
	first := b.hits()
	if len(first) != 20 || first[0] != s.Search("nih", "diabetes").GetHits()[0].GetUrl() {
		b.t.Fatalf("the hits are %q", first)
	}

	b.tabTo("Next", kb.Enter)
	b.await(`document.activeElement.matches("h1") && document.title.endsWith("page 2") && location.search.includes("page=2")`)
	if second := b.hits(); len(second) != 20 || slices.Contains(first, second[0]) {
		b.t.Errorf("the second page has %q", second)
	}
	b.tabTo("Filter", kb.Enter)
	b.await(`document.activeElement.id === "filters"`)
	b.tabTo("www.niddk.nih.gov", kb.Enter)
	b.awaitText("Site: www.niddk.nih.gov")
	if hits := b.hits(); len(hits) == 0 || slices.ContainsFunc(hits, func(url string) bool { return !strings.Contains(url, "www.niddk.nih.gov") }) {
		b.t.Errorf("within one site the hits are %q", hits)
	}
	b.tabTo("Remove filter", kb.Enter)
	b.await(`!document.querySelector(".chips") && window.loadedOnce`)
	if hits := b.hits(); !slices.Equal(hits, first) {
		b.t.Errorf("without the filter the hits are %q", hits)
	}
	evaluate[bool](b, "history.back(), true")
	b.awaitText("Site: www.niddk.nih.gov")
}

func withoutJavaScript(b *tab, _ *e2e.Server) {
	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		b.t.Fatal(err)
	}
	b.open(resultsPage)
	b.tabTo("Search Health", "leukemai", kb.Enter)
	b.awaitText("Showing results for leukemia")
	b.tabTo("Page 2", kb.Enter)
	b.awaitText("leukemia, page 2")
	b.tabTo("Español", kb.Enter)
	b.awaitText("leukemia, página 2")
	b.await(`!query.hasAttribute("role")`)
}

func operatorByKeyboard(b *tab, s *e2e.Server) {
	b.open("/console/")
	b.tabTo("Admin token", "a guess", kb.Enter)
	b.awaitText("That is not the admin token")
	b.signIn(s.Token)
	b.tabTo("Health Information", kb.Enter)
	b.awaitText("Crawl sites")
	b.tabTo("Best bets", kb.Enter)
	b.awaitText("Add a best bet")
	b.tabTo("URL", "javascript:alert(1)", kb.Tab, "Flu shots", kb.Tab, "Where to get one.", kb.Tab, "jab, grippe", kb.Enter)
	b.awaitText("is not an http or https URL")
	b.audit("best-bet-refused")
	// Tab selects a field's text, and the other fields are as they were typed.
	b.tabTo("URL", "https://www.cdc.gov/flu/", kb.Enter)
	b.awaitText("Saved the best bet Flu shots")
	if bets := s.Search("nih", "grippe").GetBestBets(); len(bets) != 1 || bets[0].GetDescription() != "Where to get one." {
		b.t.Errorf("the best bets are %v", bets)
	}

	holder := func() string {
		shards := s.Shards()
		return shards[slices.IndexFunc(shards, func(shard e2e.ListedShard) bool { return shard.Domain == "www.cancer.gov" })].Droplets[0]
	}
	from, total := holder(), s.Search("nih", "cancer").GetTotal()
	b.tabTo("Droplets", kb.Enter)
	b.awaitText("Update live")
	b.tabTo("Where to move www.cancer.gov", kb.ArrowDown)
	to := evaluate[string](b, "document.activeElement.value")
	b.press(kb.Tab, kb.Enter)
	b.awaitText("Moved www.cancer.gov from " + from + " to " + to)
	if now := holder(); now != to || now == from || s.Search("nih", "cancer").GetTotal() != total {
		b.t.Errorf("the shard is on %s after a move from %s to %s", now, from, to)
	}
	b.tabTo("Sign out", kb.Enter)
	b.awaitText("Admin token")
}

func accessibility(b *tab, s *e2e.Server) {
	search := musterv1.NewSearchServiceClient(s.Conn())
	for i, query := range []string{"qwxz", "parkingpermits", "asthma in children", "high blood pressure", "breast cancer", "stroke"} {
		for n := range 3 * (i + 1) {
			if s.Search("nih", query).GetTotal() > 0 && n%2 == 0 {
				_, err := search.Click(b.t.Context(), &musterv1.ClickRequest{Agency: "nih", Query: query})
				s.Check(err)
			}
		}
	}
	visit := func(pages map[string]string) {
		for name, path := range pages {
			b.open(path)
			b.audit(name)
		}
	}
	visit(map[string]string{
		"results": resultsPage + "&query=diabetes", "results-spanish": resultsPage + "&query=asthmma&locale=es&domain=www.nhlbi.nih.gov",
		"no-results": resultsPage + "&query=qwxz&tbs=w", "refused": resultsPage + "&query=flu&since_date=x", "unknown": "/search?affiliate=nasa", "sign-in": "/console/",
	})
	b.signIn(s.Token)
	visit(map[string]string{
		"agencies": "/console/", "domains": agencyPage, "analytics": agencyPage + "/analytics", "best-bets": agencyPage + "/best-bets",
		"synonyms": agencyPage + "/synonyms", "takedowns": agencyPage + "/takedowns", "appearance": agencyPage + "/results-page",
		"crawls": "/console/crawls", "crawl": "/console/crawls/www.parks.gov", "droplets": "/console/droplets", "not-found": "/console/nothing",
		"missing-page": "/console/url?url=" + url.QueryEscape("http://www.parks.gov/private/plans"),
	})
	if code, _ := s.Get(agencyPage); code != http.StatusUnauthorized {
		b.t.Errorf("without the cookie: %d", code)
	}
}
